package main

import (
	"context"

	"github.com/driftline-dev/driftline/internal/cli"
	"github.com/driftline-dev/driftline/internal/local"
	"github.com/driftline-dev/driftline/internal/worker"
)

type upCmd struct {
	Demo   bool         `help:"Load a sample fleet, labelled as demo data."`
	Worker worker.Flags `embed:""`
}

func (c *upCmd) Run(ctx context.Context, streams cli.Streams) error {
	return local.Up(ctx, local.Options{Worker: c.Worker, Demo: c.Demo}, streams)
}

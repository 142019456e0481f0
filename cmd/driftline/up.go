package main

import (
	"context"

	"github.com/driftline-dev/driftline/internal/cli"
	"github.com/driftline-dev/driftline/internal/local"
	"github.com/driftline-dev/driftline/internal/worker"
)

type upCmd struct {
	Worker worker.Flags `embed:""`
}

func (c *upCmd) Run(ctx context.Context, streams cli.Streams) error {
	return local.Up(ctx, c.Worker, streams)
}

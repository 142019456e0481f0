// Package local is `driftline up`: every service and a worker, on one machine and in one folder.
package local

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/driftline-dev/driftline/internal/cli"
	"github.com/driftline-dev/driftline/internal/local/datadir"
	"github.com/driftline-dev/driftline/internal/safetext"
	"github.com/driftline-dev/driftline/internal/services"
	"github.com/driftline-dev/driftline/internal/worker"
)

// Up runs until ctx ends.
func Up(ctx context.Context, flags worker.Flags, streams cli.Streams) error {
	dir, err := datadir.At(flags.Services.Data)
	if err != nil {
		return err
	}
	release, err := dir.Claim(ctx)
	if err != nil {
		return err
	}
	defer release()
	token, err := dir.Token()
	if err != nil {
		return err
	}
	flags.Auth.Tokens += ";driftline-up " + token + " upload,read **"

	w, err := worker.New(ctx, flags, streams.Err)
	if err != nil {
		return err
	}
	defer w.Close()
	servers, err := startStack(ctx, dir, flags.Services, streams.Err)
	if err != nil {
		return err
	}
	defer servers.stop()
	named, err := flags.Services.With(servers.endpoints)
	if err != nil {
		return err
	}
	defer named.Close()

	w.OnReady = func(context.Context) error {
		if err := dir.Announce(endpoints(named.Named, w.URL(), flags.Stages.Rules)); err != nil {
			return err
		}
		greet(streams.Out, dir, flags.Services.Data, w.URL())
		return nil
	}
	return w.Run(ctx, named)
}

// endpoints holds no relative path, since other commands run in other folders.
func endpoints(named services.Flags, url, rules string) datadir.Endpoints {
	if !strings.Contains(named.Store, "://") {
		named.Store = absolute(named.Store)
	}
	return datadir.Endpoints{
		NATS: named.NATS, Store: named.Store, KeyPattern: named.KeyPattern, S3Endpoint: named.S3Endpoint,
		ClickHouse: named.ClickHouse, ClickHouseReadOnly: named.ClickHouseReader,
		HTTP: url, Rules: absolute(rules),
	}
}

func absolute(path string) string {
	if full, err := filepath.Abs(path); err == nil && path != "" {
		return full
	}
	return path
}

func greet(w io.Writer, dir datadir.Dir, dataFlag, url string) {
	if dataFlag != "" {
		dataFlag = " --data " + safetext.ShellWord(string(dir))
	}
	fmt.Fprintf(w, `Driftline is up. Ctrl-C stops it.

  API     %[1]s (its token is in %[2]s)
  Upload  driftline submit%[3]s --workspace prod/network --wait plan.json
  Read    driftline report%[3]s

`, url, safetext.Terminal(dir.TokenFile()), safetext.Terminal(dataFlag))
}

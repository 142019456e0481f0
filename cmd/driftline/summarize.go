package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/driftline-dev/driftline/internal/cli"
	"github.com/driftline-dev/driftline/internal/input"
)

type summarizeCmd struct {
	ModuleCalls bool   `help:"Print the modules that the root module calls, instead of the summary."`
	MaxBytes    int64  `help:"Refuse a file larger than this, uncompressed (default: 2 GiB)." placeholder:"N"`
	MaxDepth    int    `help:"Refuse JSON nested deeper than this (default: 1000)." placeholder:"N"`
	File        string `arg:"" help:"Output of 'terraform show -json', or - for standard input."`
}

func (c *summarizeCmd) Validate() error {
	if c.MaxBytes < 0 || c.MaxDepth < 0 {
		return errors.New("--max-bytes and --max-depth cannot be negative")
	}
	return nil
}

func (c *summarizeCmd) Run(streams cli.Streams) error {
	body := streams.In
	if c.File != "-" {
		file, err := os.Open(c.File)
		if err != nil {
			return err
		}
		defer file.Close()
		body = file
	}
	result, err := input.Summarize(body, input.Limits{MaxBytes: c.MaxBytes, MaxDepth: c.MaxDepth})
	if err != nil {
		return err
	}
	for _, warning := range result.Warnings {
		fmt.Fprintln(streams.Err, "driftline: warning:", warning)
	}
	if err := c.print(streams.Out, result); err != nil {
		return err
	}
	if result.Summary.Unparseable {
		return errors.New("unparseable: " + result.Reason)
	}
	return nil
}

func (c *summarizeCmd) print(out io.Writer, result *input.Contract) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	if c.ModuleCalls {
		return encoder.Encode(result.Modules)
	}
	return encoder.Encode(result.Summary)
}

//go:build !linux

package dirstore

import (
	"context"
	"errors"
	"os"
)

func hasWriter(*os.File) (open, known bool) { return false, false }

func (*watcher) notify(context.Context) error { return errors.ErrUnsupported }

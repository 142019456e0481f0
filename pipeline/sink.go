// Package pipeline runs stored objects through the stages and into a sink. It
// owns the interfaces that stores, queues and sinks implement, and alone
// decides when a delivery is done.
package pipeline

import (
	"context"
	"errors"
	"time"

	"github.com/driftline-dev/driftline/drift"
)

// Sink stores rows. It only writes: batching and retries wrap it.
type Sink interface {
	// Write returns nil once every row is durable. Writing a batch again is harmless.
	Write(ctx context.Context, scans []drift.Scan) error
}

// ErrRefused is wrapped by a [Sink] that is working but will never take some
// row of the batch. Any other error is an outage.
var ErrRefused = errors.New("the sink refuses a row")

// Catalog tells which objects have a row, for the sweep and for replay.
type Catalog interface {
	// Entries returns the current row of every scan in the given workspaces, in any order.
	Entries(ctx context.Context, workspaces []string) ([]Entry, error)
}

// Entry is a stored row without its findings.
type Entry struct {
	Workspace  string
	ScanID     string
	Object     string
	ObservedAt time.Time
	ModifiedAt time.Time
	Revision   uint64
	RulesHash  string
	BaselineID string
	Kind       drift.Kind
	Status     drift.Status
}

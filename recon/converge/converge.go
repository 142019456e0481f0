// Package converge drives a resource behind an API to a desired state.
//
// [Reconcile] decides for itself whether to create, update or delete. [Create], [Read],
// [Update] and [Delete] are for callers who decide, and keep the same guards.
// States are compared by [recon.Diff], whose documentation has the rules.
package converge

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/driftline-dev/driftline/recon"
)

// Client is the API of one type of resource.
type Client[T any] interface {
	// Get returns the resource, or an error that wraps [ErrNotFound].
	Get(ctx context.Context, id string) (*T, error)
	// Create makes the resource and returns the ID that Get will find it by.
	// An empty result stands for the given id, which is itself empty if the server is to choose.
	Create(ctx context.Context, id string, desired *T) (string, error)
	// Update writes next, the whole state as [recon.Merge] builds it.
	// The current state is there for an ETag, or to compute a patch from.
	Update(ctx context.Context, id string, next, current *T) error
	// Delete removes the resource. It may return [ErrNotFound].
	Delete(ctx context.Context, id string) error
}

var (
	// ErrNotFound says that the resource does not exist.
	ErrNotFound = errors.New("resource not found")
	// ErrExists is how [Create] refuses a resource that is already there.
	ErrExists = errors.New("resource already exists")
	// ErrRetry is for a [Client] to wrap when a call had no effect and may work later,
	// as after a conflict or a rate limit. No other error is retried.
	ErrRetry = errors.New("try again")
)

// ImmutableError refuses an update that would change immutable fields. Nothing was written.
type ImmutableError struct {
	Changes []recon.Change
}

func (e *ImmutableError) Error() string {
	paths := make([]string, len(e.Changes))
	for i, change := range e.Changes {
		paths[i] = change.Path.String()
	}
	return "cannot change immutable " + strings.Join(paths, ", ") + ": keep the value, or replace the resource"
}

// Options tune a call. The zero value is ready to use.
type Options struct {
	// Policy adds to what the state's struct tags say.
	Policy *recon.Policy
	// DryRun reads and validates, and reports the action without taking it.
	DryRun bool
	// Force updates a resource that shows no difference, which is how to change a write-only field alone.
	Force bool
	// Attempts bounds the tries to write, and then the tries to read the write back. The default is 6.
	Attempts int
	// Delay is the first pause between tries. Each pause is twice the last,
	// up to 32 times the first. The default is 100 ms.
	Delay time.Duration
}

// Action is the write that a resource needs.
type Action string

// The actions.
const (
	ActionNone   Action = "none"
	ActionCreate Action = "create"
	ActionUpdate Action = "update"
	ActionDelete Action = "delete"
)

// Result says what a call found and did. Beside an error it holds what was known by then.
type Result[T any] struct {
	// ID names the resource. After a create, keep it even if there is an error.
	ID string
	// Action was taken, or in a dry run or beside an error was called for.
	Action Action
	// Diff is what differed before the write.
	Diff recon.Delta
	// Converged says that a read showed the desired state.
	Converged bool
	// Remaining is what differed at the last read.
	Remaining recon.Delta
	// State is the resource at the last read, or nil if it was absent. Its secrets are not masked.
	State *T `json:"-"`
}

// Reconcile creates the resource if it is absent, updates it if it differs, and deletes it
// if desired is nil. An empty id is a resource that has not been created yet.
//
// At most one write takes effect, and it is then read back until it shows. If it never does,
// the result is not Converged and the error is nil.
func Reconcile[T any](ctx context.Context, client Client[T], id string, desired *T, opts Options) (Result[T], error) {
	return (&run[T]{client: client, desired: desired, opts: opts}).do(ctx, id)
}

// Create is [Reconcile] for a resource that must not exist yet: otherwise it returns [ErrExists].
func Create[T any](ctx context.Context, client Client[T], id string, desired *T, opts Options) (Result[T], error) {
	return (&run[T]{client: client, desired: desired, opts: opts, only: ActionCreate}).do(ctx, id)
}

// Update is [Reconcile] for a resource that must exist: otherwise it returns [ErrNotFound].
func Update[T any](ctx context.Context, client Client[T], id string, desired *T, opts Options) (Result[T], error) {
	return (&run[T]{client: client, desired: desired, opts: opts, only: ActionUpdate}).do(ctx, id)
}

// Delete removes the resource and waits until it is gone. One that is already absent is no error.
func Delete[T any](ctx context.Context, client Client[T], id string, opts Options) (Result[T], error) {
	return Reconcile(ctx, client, id, nil, opts)
}

// Read returns the resource, or [ErrNotFound].
func Read[T any](ctx context.Context, client Client[T], id string, opts Options) (*T, error) {
	var state *T
	err := retry(ctx, opts, func() (done bool, err error) {
		state, err = get(ctx, client, id)
		return true, err
	})
	if err == nil && state == nil {
		return nil, failure("read", id, ErrNotFound)
	}
	return state, err
}

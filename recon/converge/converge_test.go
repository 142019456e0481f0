package converge_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/driftline-dev/driftline/recon/converge"
)

type disk struct {
	Size int    `json:"size,omitempty"`
	Zone string `json:"zone,omitempty" recon:"immutable"`
	Key  string `json:"key,omitempty" recon:"write-only"`
}

// laggingAPI holds one disk, and shows a write only after lag reads.
type laggingAPI struct {
	stored, shown *disk
	lag, stale    int
	// failures are returned by the next writes, which then have no effect.
	failures []error
	calls    []string
}

func (a *laggingAPI) Get(context.Context, string) (*disk, error) {
	a.calls = append(a.calls, "get")
	if a.stale--; a.stale < 0 {
		a.shown = a.stored
	}
	if a.shown == nil {
		return nil, converge.ErrNotFound
	}
	return &disk{Size: a.shown.Size, Zone: a.shown.Zone}, nil
}

func (a *laggingAPI) write(call string, next *disk) (err error) {
	a.calls = append(a.calls, call)
	if len(a.failures) > 0 {
		err, a.failures = a.failures[0], a.failures[1:]
		return err
	}
	a.stored, a.stale = next, a.lag
	return nil
}

func (a *laggingAPI) Create(_ context.Context, _ string, d *disk) (string, error) {
	return "d1", a.write("create", d)
}

func (a *laggingAPI) Update(_ context.Context, _ string, next, _ *disk) error {
	return a.write("update", next)
}

func (a *laggingAPI) Delete(context.Context, string) error { return a.write("delete", nil) }

func TestCalls(t *testing.T) {
	type call func(context.Context, converge.Client[disk], string, *disk, converge.Options) (converge.Result[disk], error)
	small, large, broken := &disk{Size: 1, Zone: "a"}, &disk{Size: 2}, errors.New("broken")
	for name, c := range map[string]struct {
		call      call
		api       laggingAPI
		desired   *disk
		opts      converge.Options
		calls     string
		action    converge.Action
		converged bool
		err       error
	}{
		"create":                 {desired: small, calls: "get create get", action: "create", converged: true},
		"nothing to do":          {api: laggingAPI{stored: small}, desired: &disk{Key: "k"}, calls: "get", action: "none", converged: true},
		"nothing to delete":      {calls: "get", action: "none", converged: true},
		"forced":                 {api: laggingAPI{stored: small}, desired: &disk{Key: "k"}, opts: converge.Options{Force: true}, calls: "get update get", action: "update", converged: true},
		"dry run":                {api: laggingAPI{stored: small}, desired: large, opts: converge.Options{DryRun: true}, calls: "get", action: "update"},
		"slow create":            {api: laggingAPI{lag: 2}, desired: small, calls: "get create get get get", action: "create", converged: true},
		"slow delete":            {api: laggingAPI{stored: small, lag: 1}, calls: "get delete get get", action: "delete", converged: true},
		"too slow":               {api: laggingAPI{stored: small, lag: 9}, desired: large, opts: converge.Options{Attempts: 2}, calls: "get update get get", action: "update"},
		"conflict":               {api: laggingAPI{stored: small, failures: []error{converge.ErrRetry}}, desired: large, calls: "get update get update get", action: "update", converged: true},
		"endless conflict":       {api: laggingAPI{failures: []error{converge.ErrRetry, converge.ErrRetry}}, desired: large, opts: converge.Options{Attempts: 2}, calls: "get create get create", action: "create", err: converge.ErrRetry},
		"failure":                {api: laggingAPI{failures: []error{broken}}, desired: large, calls: "get create", action: "create", err: broken},
		"Create of what exists":  {call: converge.Create[disk], api: laggingAPI{stored: small}, desired: small, calls: "get", action: "none", err: converge.ErrExists},
		"Update of what is gone": {call: converge.Update[disk], desired: small, calls: "get", action: "none", err: converge.ErrNotFound},
	} {
		synctest.Test(t, func(t *testing.T) {
			if c.call == nil {
				c.call = converge.Reconcile[disk]
			}
			result, err := c.call(t.Context(), &c.api, "d1", c.desired, c.opts)
			calls := strings.Join(c.api.calls, " ")
			if !errors.Is(err, c.err) || calls != c.calls || result.Action != c.action || result.Converged != c.converged {
				t.Errorf("%s: calls %q gave %+v, %v", name, calls, result, err)
			}
		})
	}
}

func TestImmutableChangeIsRefusedBeforeAnyWrite(t *testing.T) {
	for _, dryRun := range []bool{false, true} {
		api := &laggingAPI{stored: &disk{Size: 1, Zone: "a"}}
		result, err := converge.Reconcile(t.Context(), api, "d1", &disk{Size: 2, Zone: "b"}, converge.Options{DryRun: dryRun})
		refusal, ok := errors.AsType[*converge.ImmutableError](err)
		if !ok || len(refusal.Changes) != 1 || !strings.Contains(err.Error(), "zone") || len(api.calls) != 1 || len(result.Diff.Changes) != 2 {
			t.Errorf("calls %v gave %+v, %v", api.calls, result, err)
		}
	}
}

func TestUpdateWithoutAStateDoesNotDelete(t *testing.T) {
	api := &laggingAPI{stored: &disk{}}
	if _, err := converge.Update(t.Context(), api, "d1", nil, converge.Options{}); err == nil || api.stored == nil {
		t.Errorf("calls %v gave %v", api.calls, err)
	}
}

func TestCancelledWaitKeepsTheNewID(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 150*time.Millisecond)
		defer cancel()
		result, err := converge.Reconcile(ctx, &laggingAPI{lag: 9}, "", &disk{}, converge.Options{})
		if !errors.Is(err, context.DeadlineExceeded) || result.ID != "d1" || result.Converged {
			t.Errorf("got %+v, %v", result, err)
		}
	})
}

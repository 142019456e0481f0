package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// slowHistorian takes a set time for each refresh, on the fake clock of synctest.
type slowHistorian struct {
	sync.Mutex
	cost, busy time.Duration
	down       bool
	outOfDate  map[string]bool
}

func (h *slowHistorian) Refresh(_ context.Context, workspaces []string) error {
	time.Sleep(h.cost)
	h.Lock()
	defer h.Unlock()
	if h.down {
		return errors.New("connection refused")
	}
	h.busy += h.cost
	for _, name := range workspaces {
		delete(h.outOfDate, name)
	}
	return nil
}

func (h *slowHistorian) OutOfDate(context.Context) ([]string, error) {
	h.Lock()
	defer h.Unlock()
	return slices.Collect(maps.Keys(h.outOfDate)), nil
}

type refresherRig struct {
	*slowHistorian
	*Refresher
	stop func()
}

func startRig(t *testing.T, cost time.Duration) refresherRig {
	db := &slowHistorian{cost: cost, outOfDate: map[string]bool{}}
	r := newRefresher(db, RefresherOptions{Log: slog.New(slog.DiscardHandler)})
	return refresherRig{db, r, runRefresher(t, r)}
}

func runRefresher(t *testing.T, r *Refresher) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { r.Run(ctx) })
	stop = func() { cancel(); running.Wait() }
	t.Cleanup(stop)
	return stop
}

func (r refresherRig) locked(do func()) {
	r.Lock()
	defer r.Unlock()
	do()
}

func (r refresherRig) upload(workspace string) {
	r.locked(func() { r.outOfDate[workspace] = true })
	r.Touch([]string{workspace})
}

func (r refresherRig) expectCurrentAfter(t *testing.T, wait time.Duration) {
	t.Helper()
	time.Sleep(wait)
	if left, _ := r.OutOfDate(t.Context()); len(left) > 0 {
		t.Fatalf("%d workspaces are out of date after %s", len(left), wait)
	}
}

func TestALoneUploadShowsWithinASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rig := startRig(t, 300*time.Millisecond)
		for range 3 {
			rig.upload("w")
			rig.expectCurrentAfter(t, time.Second)
		}
	})
}

func TestSustainedLoadGetsASmallShare(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const load = 5 * time.Minute
		rig := startRig(t, 500*time.Millisecond)
		for i := range load / (50 * time.Millisecond) {
			rig.upload(fmt.Sprint(i))
			time.Sleep(50 * time.Millisecond)
		}
		rig.expectCurrentAfter(t, 6*time.Second)
		rig.locked(func() {
			if rig.busy > load/8 {
				t.Errorf("busy for %s of %s", rig.busy, load)
			}
		})
	})
}

func TestAnOutageLosesNoTouch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rig := startRig(t, time.Millisecond)
		rig.locked(func() { rig.down = true })
		rig.upload("w")
		time.Sleep(10 * time.Second)
		rig.locked(func() { rig.down = false })
		rig.expectCurrentAfter(t, 2*refreshRetry)
	})
}

func TestTheCheckFindsWhatNobodyTouched(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rig := startRig(t, time.Millisecond)
		time.Sleep(time.Second)
		rig.locked(func() {
			for i := range 5 * maxCatchUp {
				rig.outOfDate[fmt.Sprint(i)] = true
			}
		})
		rig.expectCurrentAfter(t, 65*time.Second)
	})
}

func TestStoppingFinishesWhatWasTouched(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rig := startRig(t, time.Millisecond)
		synctest.Wait()
		rig.upload("w")
		rig.stop()
		rig.expectCurrentAfter(t, 0)
	})
}

func TestTheHookSeesTheRefreshedViews(t *testing.T) {
	f := newFixture(t)
	f.write(plan("left-by-a-crash", 1, "x"))
	refreshed := make(chan []string, 4)
	r := NewRefresher(f.DB, RefresherOptions{AfterRefresh: func(_ context.Context, names []string) { refreshed <- names }})
	runRefresher(t, r)
	expect := func(workspace string) {
		t.Helper()
		if got := <-refreshed; !slices.Equal(got, []string{workspace}) {
			t.Errorf("refreshed %q, want %s", got, workspace)
		}
		f.expect("SELECT count() FROM open_findings WHERE workspace = '"+workspace+"'", "1")
	}
	expect("left-by-a-crash")
	f.write(plan("uploaded", 1, "x"))
	r.Touch([]string{"uploaded"})
	expect("uploaded")
}

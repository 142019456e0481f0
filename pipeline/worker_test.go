package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/driftline-dev/driftline/drift"
	"github.com/driftline-dev/driftline/pipeline"
	"github.com/driftline-dev/driftline/stages"
)

var errOutage = errors.New("connection refused")

func TestEachObjectGivesOneRowHoweverOftenItIsAnnounced(t *testing.T) {
	r := newRig(t)
	var told atomic.Int32
	for range 2 {
		w := r.worker(pipeline.ProcessorOptions{})
		w.BatchRows = 7
		w.AfterBatch = func(_ context.Context, rows []pipeline.Entry) { told.Add(int32(len(rows))) }
		r.start(w)
	}
	for _, key := range numbered("prod/net/", 20) {
		object := r.put(key, sample(t, "create.tofu.json"), pipeline.Metadata{Labels: map[string]string{"run": "a,b=c"}, Partial: true})
		r.publish(object, object, object)
	}
	r.publish(r.put("prod/net/junk", []byte("not a plan"), pipeline.Metadata{}))
	r.publish(r.put("no-workspace", []byte("{}"), pipeline.Metadata{}), pipeline.Object{Ref: pipeline.Ref{Key: "prod/net/deleted"}})

	r.settle(statuses{drift.StatusDrifted: 20, drift.StatusRejected: 1})
	r.await("the hook to hear of every row", func() bool { return told.Load() == 61 })
	if row := r.row("prod/net/0"); row.Workspace != "prod/net" || row.Labels["run"] != "a,b=c" || row.Coverage != drift.CoveragePartial || row.Revision < 2 {
		t.Errorf("row = %+v", row)
	}
	if largest := slices.Max(r.table.batches); largest > 7 {
		t.Errorf("a batch had %d rows", largest)
	}
}

func TestNothingIsAcknowledgedWhileTheSinkIsDown(t *testing.T) {
	r := newRig(t)
	var failures atomic.Int32
	r.table.setFault(func([]drift.Scan) error { failures.Add(1); return errOutage })
	r.upload(numbered("w/", 5)...)
	r.start(r.worker(pipeline.ProcessorOptions{}))
	r.await("many failures", func() bool { return failures.Load() > 50 })
	if lag := r.lag(); lag != 5 {
		t.Errorf("%d of 5 pointers are left", lag)
	}
	r.table.setFault(nil)
	r.settle(statuses{drift.StatusClean: 5})
}

func TestAStoreOutageRejectsNothing(t *testing.T) {
	r := newRig(t)
	r.store.down.Store(true)
	r.upload("w/a")
	r.start(r.worker(pipeline.ProcessorOptions{}))
	r.await("more deliveries than a crash is allowed", func() bool {
		history, err := r.queue.History(t.Context(), pipeline.Ref{Key: "w/a"})
		return err == nil && history.Returned > pipeline.MaxTries+1
	})
	r.store.down.Store(false)
	r.settle(statuses{drift.StatusClean: 1})
}

func failOn(key string, err error) func([]drift.Scan) error {
	return func(scans []drift.Scan) error {
		if slices.ContainsFunc(scans, func(s drift.Scan) bool { return s.Object == key && s.Status != drift.StatusRejected }) {
			return err
		}
		return nil
	}
}

func TestARefusedRowIsSetAsideAndItsBatchIsStored(t *testing.T) {
	r := newRig(t)
	r.table.setFault(failOn("w/3", fmt.Errorf("%w: out of range", pipeline.ErrRefused)))
	r.upload(numbered("w/", 10)...)
	r.start(r.worker(pipeline.ProcessorOptions{}))
	r.settle(statuses{drift.StatusClean: 9, drift.StatusRejected: 1})
	if row := r.row("w/3"); row.Revision != 1 {
		t.Errorf("row = %+v", row)
	}
}

func TestASinkThatRefusesEverythingLosesNothing(t *testing.T) {
	r := newRig(t)
	var refusals atomic.Int32
	r.table.setFault(func([]drift.Scan) error { refusals.Add(1); return pipeline.ErrRefused })
	r.upload("w/a")
	r.start(r.worker(pipeline.ProcessorOptions{}))
	r.await("several refusals", func() bool { return refusals.Load() > 6 })
	r.table.setFault(nil)
	r.await("the queue to empty", func() bool { return r.lag() == 0 })
	if rows := r.table.scans(); len(rows) != 1 {
		t.Errorf("rows = %v", rows)
	}
}

func TestARowThatAlwaysFailsBlocksNoOther(t *testing.T) {
	r := newRig(t)
	r.table.setFault(failOn("w/0", errOutage))
	r.upload(numbered("w/", 10)...)
	r.start(r.worker(pipeline.ProcessorOptions{}))
	r.await("the others", func() bool { return len(r.table.scans()) == 9 && r.lag() == 1 })
}

func TestFindingsBoundABatch(t *testing.T) {
	r := newRig(t)
	r.upload(numbered("w/", 6)...)
	w := r.worker(pipeline.ProcessorOptions{MemoryBudget: 1 << 40})
	w.Processor.SetRun(func(in stages.Input, _ stages.Config) (drift.Scan, error) {
		return drift.Scan{ScanID: in.ScanID, Status: drift.StatusDrifted, Findings: make([]drift.Finding, 30_000)}, nil
	})
	r.start(w)
	r.settle(statuses{drift.StatusDrifted: 6})
	if largest := slices.Max(r.table.batches); largest > 2 {
		t.Errorf("a batch had %d rows of 30,000 findings", largest)
	}
}

func TestASlowHookDelaysNoAcknowledgement(t *testing.T) {
	r := newRig(t)
	w := r.worker(pipeline.ProcessorOptions{})
	w.AfterBatch = func(context.Context, []pipeline.Entry) { <-t.Context().Done() }
	r.start(w)
	for i, key := range numbered("w/", 4) {
		r.upload(key)
		r.settle(statuses{drift.StatusClean: i + 1})
	}
}

func TestStoppingFinishesTheWorkInHand(t *testing.T) {
	r := newRig(t)
	r.upload(numbered("w/", 4)...)
	w := r.worker(pipeline.ProcessorOptions{})
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var begun atomic.Int32
	w.Processor.SetRun(func(in stages.Input, cfg stages.Config) (drift.Scan, error) {
		if begun.Add(1) == 4 {
			stop()
		}
		<-ctx.Done()
		return stages.Run(in, cfg)
	})
	must(t, w.Run(ctx))
	r.settle(statuses{drift.StatusClean: 4})
}

func TestStoppingDuringAnOutageHandsTheWorkBack(t *testing.T) {
	r := newRig(t)
	var failed atomic.Bool
	r.table.setFault(func([]drift.Scan) error { failed.Store(true); return errOutage })
	r.upload(numbered("w/", 4)...)
	w := r.worker(pipeline.ProcessorOptions{})
	w.DrainTimeout = time.Millisecond
	stop := r.start(w)
	r.await("every object to be in hand", func() bool { return failed.Load() && r.store.opens.Load() >= 4 })
	stop()

	r.table.setFault(nil)
	r.start(r.worker(pipeline.ProcessorOptions{}))
	r.settle(statuses{drift.StatusClean: 4})
}

func TestABackfillDoesNotDelayAnUpload(t *testing.T) {
	r := newRig(t)
	replayed := r.put("w/old", sample(t, "clean.tofu.json"), pipeline.Metadata{})
	for range 1000 {
		must(t, r.queue.Publisher(pipeline.LaneBackfill).Publish(t.Context(), replayed.Ref))
	}
	r.upload("w/new")
	w := r.worker(pipeline.ProcessorOptions{})
	var before atomic.Int32
	var seen atomic.Bool
	w.Processor.SetRun(func(in stages.Input, cfg stages.Config) (drift.Scan, error) {
		if in.Object == "w/new" {
			seen.Store(true)
		} else if !seen.Load() {
			before.Add(1)
		}
		return stages.Run(in, cfg)
	})
	r.start(w)
	if r.await("the upload", seen.Load); before.Load() > 500 {
		t.Errorf("the upload waited for %d replays", before.Load())
	}
}

package pipeline

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/codes"
	"golang.org/x/sync/errgroup"

	"github.com/driftline-dev/driftline/drift"
)

const (
	// sweepChunk is how many listed objects are in memory at once.
	sweepChunk = 50_000
	// sweepWorkspaces is how many workspaces' rows are.
	sweepWorkspaces = 32
	sweepPublishers = 16
)

// Sweeper heals lost events: it lists the store and enqueues every object that
// has no row, and every snapshot whose row names the wrong baseline.
type Sweeper struct {
	Processor *Processor
	Catalog   Catalog
	// Publisher should lead to [LaneSweep].
	Publisher Publisher
	// Retention, if set, is the age past which an object's row has been removed on purpose.
	Retention time.Duration

	// chunk is sweepChunk, except in tests.
	chunk int
}

// sweep is the state of one pass.
type sweep struct {
	*Sweeper
	listed, unplaced int
	enqueued         atomic.Int64
	// unplacedKey is an example for the log.
	unplacedKey string
}

// Sweep makes one pass over the store. Running several at once is harmless, but wasteful.
func (s *Sweeper) Sweep(ctx context.Context) error {
	telemetry := s.Processor.telemetry
	ctx, span := telemetry.tracer.Start(ctx, "sweep")
	defer span.End()
	pass := &sweep{Sweeper: s}
	err := pass.run(ctx)
	telemetry.swept(ctx, int64(pass.listed), pass.enqueued.Load(), err)
	if err != nil {
		span.SetStatus(codes.Error, "failed")
		return fmt.Errorf("sweep: %w", err)
	}
	level := slog.LevelDebug
	if pass.enqueued.Load() > 0 {
		level = slog.LevelInfo
	}
	slog.Log(ctx, level, "swept the store", "objects", pass.listed, "enqueued", pass.enqueued.Load())
	if pass.unplaced > 0 && s.Processor.unplaced.Swap(int64(pass.unplaced)) != int64(pass.unplaced) {
		slog.WarnContext(ctx, "some keys name no workspace and are left alone; use <workspace>/<name>, or --key-pattern",
			"objects", pass.unplaced, "example", pass.unplacedKey)
	}
	return nil
}

func (s *sweep) run(ctx context.Context) error {
	limit := sweepChunk
	if s.chunk > 0 {
		limit = s.chunk
	}
	chunk, size := map[string][]listedObject{}, 0
	for object, err := range s.Processor.store.List(ctx, "") {
		if err != nil {
			return err
		}
		s.listed++
		place, ok := s.Processor.opts.Layout.Locate(object.Key)
		if !ok {
			s.unplaced, s.unplacedKey = s.unplaced+1, object.Key
			continue
		}
		if s.Retention > 0 && time.Since(object.ModifiedAt) > s.Retention {
			continue
		}
		chunk[place.Workspace] = append(chunk[place.Workspace], listedObject{object.Ref, object.ScanID()})
		if size++; size == limit {
			if err := s.compareChunk(ctx, chunk); err != nil {
				return err
			}
			chunk, size = map[string][]listedObject{}, 0
		}
	}
	return s.compareChunk(ctx, chunk)
}

type listedObject struct {
	ref    Ref
	scanID string
}

func (s *sweep) compareChunk(ctx context.Context, chunk map[string][]listedObject) error {
	for workspaces := range slices.Chunk(slices.Sorted(maps.Keys(chunk)), sweepWorkspaces) {
		rows, err := s.Catalog.Entries(ctx, workspaces)
		if err != nil {
			return err
		}
		byWorkspace := map[string][]Entry{}
		for _, row := range rows {
			byWorkspace[row.Workspace] = append(byWorkspace[row.Workspace], row)
		}
		var due []Ref
		for _, workspace := range workspaces {
			settled, err := s.settled(ctx, workspace, byWorkspace[workspace])
			if err != nil {
				return err
			}
			for _, object := range chunk[workspace] {
				if !settled[object.scanID] {
					due = append(due, object.ref)
				}
			}
		}
		if err := s.enqueue(ctx, due); err != nil {
			return err
		}
	}
	return nil
}

// settled returns the scan ids of a workspace's rows that need no more work.
func (s *sweep) settled(ctx context.Context, workspace string, rows []Entry) (map[string]bool, error) {
	settled := make(map[string]bool, len(rows))
	var recorded timeline
	for _, row := range rows {
		settled[row.ScanID] = true
		if row.Status == drift.StatusBaseline {
			recorded = append(recorded, baseline{id: row.ScanID, ref: Ref{Key: row.Object}, observedAt: row.ObservedAt, modifiedAt: row.ModifiedAt})
		}
	}
	// Another listing costs money, so the store is asked only when the rows disagree among themselves.
	if !slices.ContainsFunc(rows, recorded.sorted().disagrees) {
		return settled, nil
	}
	outdated, err := s.Processor.baselines.outdated(ctx, workspace, rows)
	for scanID := range outdated {
		delete(settled, scanID)
	}
	return settled, err
}

func (s *sweep) enqueue(ctx context.Context, refs []Ref) error {
	// Each object gets a trace of its own, or one would hold the whole store.
	group, publishing := errgroup.WithContext(withoutSpan(ctx))
	group.SetLimit(sweepPublishers)
	for _, ref := range refs {
		if publishing.Err() != nil {
			break
		}
		group.Go(func() error {
			err := s.Publisher.Publish(publishing, ref)
			if err == nil {
				s.enqueued.Add(1)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

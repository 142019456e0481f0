package clickhouse

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"
)

// RefresherOptions tune a [Refresher]. The zero value is ready to use.
type RefresherOptions struct {
	// CheckEvery is how often to look for history that nobody refreshed. The default is a minute.
	CheckEvery time.Duration
	// AfterRefresh is called with the workspaces whose views were just brought up to date. Refreshing waits for it.
	AfterRefresh func(ctx context.Context, workspaces []string)
	// Log is told of failures, which are retried. The default is [slog.Default].
	Log *slog.Logger
}

const (
	// Under sustained load, refreshing takes one part in refreshShare of the time.
	refreshShare = 10
	// refreshBurst is how much work may be done without a pause after a quiet spell.
	refreshBurst = time.Second
	// refreshGap keeps even cheap refreshes from making more parts than ClickHouse likes to merge.
	refreshGap = 200 * time.Millisecond
	// maxRefreshPause bounds the lag that one slow refresh can cause.
	maxRefreshPause = 30 * time.Second
	refreshRetry    = 2 * time.Second
	refreshTimeout  = 10 * time.Minute
	// lastRefreshTimeout bounds the refresh at shutdown.
	lastRefreshTimeout = 5 * time.Second
	// maxCatchUp is how many forgotten workspaces one round takes, so that fresh uploads never wait for a rebuild.
	maxCatchUp = 2 * maxChunkItems
)

// historian is the part of [DB] that a [Refresher] drives.
type historian interface {
	Refresh(ctx context.Context, workspaces []string) error
	OutOfDate(ctx context.Context) ([]string, error)
}

// Refresher keeps history up to date in the background. After a quiet spell it refreshes at once;
// under load it pauses between rounds, and each round takes in all that was touched meanwhile.
// What it has not done when its process dies is found by the next check of any Refresher.
type Refresher struct {
	db   historian
	opts RefresherOptions
	wake chan struct{}

	mu      sync.Mutex
	touched map[string]struct{}
}

// NewRefresher returns a Refresher, which does nothing until it is run.
func NewRefresher(db *DB, opts RefresherOptions) *Refresher { return newRefresher(db, opts) }

func newRefresher(db historian, opts RefresherOptions) *Refresher {
	opts.CheckEvery = cmp.Or(opts.CheckEvery, time.Minute)
	opts.Log = cmp.Or(opts.Log, slog.Default())
	return &Refresher{db: db, opts: opts, wake: make(chan struct{}, 1), touched: map[string]struct{}{}}
}

// Touch notes that rows of these workspaces have been written. It never blocks.
func (r *Refresher) Touch(workspaces []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, name := range workspaces {
		r.touched[name] = struct{}{}
	}
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

// Run refreshes until ctx ends, and then briefly tries to finish what has been touched.
func (r *Refresher) Run(ctx context.Context) {
	defer r.finish(ctx)
	check := time.NewTimer(0)
	defer check.Stop()
	var pace pacer
	for {
		checking := false
		select {
		case <-ctx.Done():
			return
		case <-r.wake:
		case <-check.C:
			checking = true
		}
		began := time.Now()
		behind, err := r.round(ctx, checking)
		pause := pace.pauseAfter(began, time.Now())
		if err != nil && ctx.Err() == nil {
			r.opts.Log.WarnContext(ctx, "history is not up to date; trying again", "error", err)
			pause = refreshRetry
		}
		if behind {
			check.Reset(0)
		} else if checking {
			check.Reset(r.opts.CheckEvery)
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

// round refreshes what was touched and, when checking, some of what is out of date. It reports whether to check again soon.
func (r *Refresher) round(ctx context.Context, checking bool) (behind bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, refreshTimeout)
	defer cancel()
	touched := r.take()
	if err := r.refresh(ctx, touched); err != nil {
		r.Touch(touched)
		return checking, err
	}
	if !checking {
		return false, nil
	}
	forgotten, err := r.db.OutOfDate(ctx)
	if err != nil {
		return true, err
	}
	// Workers that draw at random share a rebuild instead of each repeating it.
	rand.Shuffle(len(forgotten), func(i, j int) { forgotten[i], forgotten[j] = forgotten[j], forgotten[i] })
	err = r.refresh(ctx, forgotten[:min(len(forgotten), maxCatchUp)])
	return err != nil || len(forgotten) > maxCatchUp, err
}

func (r *Refresher) finish(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastRefreshTimeout)
	defer cancel()
	if err := r.refresh(ctx, r.take()); err != nil {
		r.opts.Log.WarnContext(ctx, "history is not up to date; the next worker to run will refresh it", "error", err)
	}
}

func (r *Refresher) take() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	names := slices.Sorted(maps.Keys(r.touched))
	clear(r.touched)
	return names
}

func (r *Refresher) refresh(ctx context.Context, workspaces []string) error {
	if len(workspaces) == 0 {
		return nil
	}
	if err := r.db.Refresh(ctx, workspaces); err != nil {
		return err
	}
	if r.opts.AfterRefresh != nil {
		r.opts.AfterRefresh(ctx, workspaces)
	}
	return nil
}

// pacer is a token bucket whose tokens are time spent working.
type pacer struct {
	// paidAt is when the work done so far will have been earned.
	paidAt time.Time
}

func (p *pacer) pauseAfter(began, ended time.Time) time.Duration {
	if earliest := began.Add(-refreshBurst * refreshShare); p.paidAt.Before(earliest) {
		p.paidAt = earliest
	}
	p.paidAt = p.paidAt.Add(ended.Sub(began) * refreshShare)
	if latest := ended.Add(maxRefreshPause); p.paidAt.After(latest) {
		p.paidAt = latest
	}
	return max(p.paidAt.Sub(ended), refreshGap)
}

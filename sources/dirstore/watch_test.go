package dirstore

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/driftline-dev/driftline/internal/testkit"
	"github.com/driftline-dev/driftline/pipeline"
)

type recorder struct {
	rescans  atomic.Int32
	failures atomic.Int32 // publishes still to fail
	mu       sync.Mutex
	keys     []string
}

func (r *recorder) Publish(_ context.Context, ref pipeline.Ref) error {
	if r.failures.Add(-1) >= 0 {
		return errors.New("the queue is down")
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.keys = append(r.keys, ref.Key)
	return nil
}

func (r *recorder) published() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Compact(slices.Sorted(slices.Values(r.keys)))
}

func (r *recorder) await(t *testing.T, want ...string) {
	t.Helper()
	testkit.Eventually(t, "published keys", func() error {
		if got := r.published(); !slices.Equal(got, want) {
			return fmt.Errorf("got %q, want %q", got, want)
		}
		return nil
	})
}

func (r *recorder) awaitRescans(t *testing.T, want int32) {
	t.Helper()
	testkit.Eventually(t, "a rescan", func() error {
		if got := r.rescans.Load(); got < want {
			return fmt.Errorf("%d so far", got)
		}
		return nil
	})
}

func watch(t *testing.T, s *Store) *recorder {
	t.Helper()
	r := &recorder{}
	var watching sync.WaitGroup
	watching.Go(func() {
		if err := s.Watch(t.Context(), r, func(context.Context) error { r.rescans.Add(1); return nil }); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(watching.Wait)
	r.awaitRescans(t, 1)
	return r
}

func TestWatchFindsFilesHoweverTheyArrive(t *testing.T) {
	s, staging := open(t), t.TempDir()
	write(t, s.dir, "old/left-to-the-rescan", "{}")
	r := watch(t, s)
	r.failures.Store(2)

	write(t, s.dir, "old/copied", "{}")
	write(t, s.dir, "new/deep/er/copied", "{}")
	must(t, os.Rename(write(t, s.dir, "old/.rsync-draft", "{}"), filepath.Join(s.dir, "old/renamed")))
	write(t, staging, "tree/sub/moved", "{}")
	must(t, os.Rename(filepath.Join(staging, "tree"), filepath.Join(s.dir, "tree")))
	r.await(t, "new/deep/er/copied", "old/copied", "old/renamed", "tree/sub/moved")

	write(t, s.dir, "tree/sub/then-copied", "{}")
	r.await(t, "new/deep/er/copied", "old/copied", "old/renamed", "tree/sub/moved", "tree/sub/then-copied")
}

func TestPollingReportsWhatChanged(t *testing.T) {
	s := open(t)
	w := &watcher{store: s, changed: make(chan string, 10)}
	write(t, s.dir, "w/same", "{}")
	write(t, s.dir, "w/rewritten", "{}")
	seen, err := w.reportChanges(t.Context(), nil)
	must(t, err)
	write(t, s.dir, "w/rewritten", "{ }")
	write(t, s.dir, "w/new", "{}")
	_, err = w.reportChanges(t.Context(), seen)
	must(t, err)
	close(w.changed)
	var got []string
	for key := range w.changed {
		got = append(got, key)
	}
	if slices.Sort(got); !slices.Equal(got, []string{"w/new", "w/rewritten"}) {
		t.Errorf("reported %q", got)
	}
}

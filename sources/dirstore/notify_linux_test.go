package dirstore

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/driftline-dev/driftline/pipeline"
	"github.com/driftline-dev/driftline/sources/internal/storetest"
)

func TestAFileIsNotTakenWhileItsWriterPauses(t *testing.T) {
	s := open(t)
	r := watch(t, s)
	must(t, os.Mkdir(filepath.Join(s.dir, "w"), 0o700))
	file, err := os.Create(filepath.Join(s.dir, "w/slow"))
	must(t, err)
	defer file.Close()
	_, err = file.WriteString(`{"a": {}`) // looks whole
	must(t, err)
	must(t, os.Chtimes(file.Name(), time.Time{}, time.Now().Add(-10*time.Minute)))

	write(t, s.dir, "w/later", "{}")
	r.await(t, "w/later")
	storetest.WantKeys(t, s, "", "w/later")
	if _, _, err := s.Open(t.Context(), pipeline.Ref{Key: "w/slow"}); !errors.Is(err, errUnfinished) {
		t.Errorf("Open = %v, want it to wait", err)
	}

	_, err = file.WriteString("}")
	must(t, errors.Join(err, file.Close()))
	r.await(t, "w/later", "w/slow")
}

func TestAnOverflowLeadsToARescan(t *testing.T) {
	setting, err := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	limit, _ := strconv.Atoi(strings.TrimSpace(string(setting)))
	if err != nil || limit > 100_000 {
		t.Skipf("cannot fill a queue of %d events: %v", limit, err)
	}
	s := open(t)
	r := watch(t, s)
	write(t, s.dir, "a", "{}")
	r.await(t, "a")

	// With the publisher held up, events pile up in the kernel.
	r.mu.Lock()
	for i := range limit + 8000 {
		file, err := os.OpenFile(filepath.Join(s.dir, fmt.Sprint(i%2)), os.O_WRONLY|os.O_CREATE, 0o600)
		must(t, errors.Join(err, file.Close()))
		if i == 0 {
			write(t, s.dir, "a", "{}")
		}
	}
	must(t, os.Mkdir(filepath.Join(s.dir, "unseen"), 0o700))
	must(t, errors.Join(os.Remove(filepath.Join(s.dir, "0")), os.Remove(filepath.Join(s.dir, "1"))))
	r.mu.Unlock()

	r.awaitRescans(t, 2)
	write(t, s.dir, "unseen/b", "{}")
	r.await(t, "a", "unseen/b")
}

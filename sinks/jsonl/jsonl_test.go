package jsonl_test

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/driftline-dev/driftline/drift"
	"github.com/driftline-dev/driftline/internal/testkit"
	"github.com/driftline-dev/driftline/sinks/internal/sinktest"
	"github.com/driftline-dev/driftline/sinks/jsonl"
)

func TestAcceptance(t *testing.T) {
	sinktest.Run(t, func(t *testing.T) sinktest.Subject {
		file, err := os.Create(filepath.Join(t.TempDir(), "scans.jsonl"))
		testkit.Check(t, err)
		t.Cleanup(func() { file.Close() })
		return sinktest.Subject{Sink: jsonl.New(file), Rows: func() []drift.Scan { return currentRows(t, file.Name()) }}
	})
}

func currentRows(t *testing.T, path string) (rows []drift.Scan) {
	data, err := os.ReadFile(path)
	testkit.Check(t, err)
	current := map[string]drift.Scan{}
	for line := range bytes.Lines(data) {
		var scan drift.Scan
		testkit.Check(t, json.Unmarshal(line, &scan))
		if scan.Revision >= current[scan.ScanID].Revision {
			current[scan.ScanID] = scan
		}
	}
	for _, id := range slices.Sorted(maps.Keys(current)) {
		rows = append(rows, current[id])
	}
	return rows
}

func TestAPipeNeedsNoSync(t *testing.T) {
	r, w, err := os.Pipe()
	testkit.Check(t, err)
	defer r.Close()
	defer w.Close()
	testkit.Check(t, jsonl.New(w).Write(t.Context(), []drift.Scan{sinktest.Sample(1)}))
}

// fullOnce is a disk that fills up during its first write.
type fullOnce struct{ bytes.Buffer }

func (d *fullOnce) Write(p []byte) (int, error) {
	if d.Len() > 0 {
		return d.Buffer.Write(p)
	}
	n, _ := d.Buffer.Write(p[:10])
	return n, io.ErrShortWrite
}

func TestARetryStartsOnItsOwnLine(t *testing.T) {
	var disk fullOnce
	sink, batch := jsonl.New(&disk), []drift.Scan{sinktest.Sample(1)}
	if sink.Write(t.Context(), batch) == nil {
		t.Fatal("half a line was confirmed")
	}
	testkit.Check(t, sink.Write(t.Context(), batch))
	if _, retried, _ := bytes.Cut(disk.Bytes(), []byte("\n")); !json.Valid(retried) {
		t.Errorf("output = %s", disk.Bytes())
	}
}

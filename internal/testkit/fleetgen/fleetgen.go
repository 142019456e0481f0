// Package fleetgen fills a database with the history of an invented fleet, for benchmarks.
package fleetgen

import (
	_ "embed"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/driftline-dev/driftline/internal/testkit/chtest"
)

// Size is a number of workspaces, each scanned daily up to today.
type Size struct{ Workspaces, Days int }

// SizeFromEnv reads DRIFTLINE_BENCH_FLEET, such as 10000x365. The default is small.
func SizeFromEnv(tb testing.TB) Size {
	tb.Helper()
	size := Size{Workspaces: 200, Days: 365}
	if text := os.Getenv("DRIFTLINE_BENCH_FLEET"); text != "" {
		if _, err := fmt.Sscanf(text, "%dx%d", &size.Workspaces, &size.Days); err != nil {
			tb.Fatalf("DRIFTLINE_BENCH_FLEET=%s: want WORKSPACESxDAYS, such as 10000x365", text)
		}
	}
	return size
}

// Workspace is the name of the nth workspace, counting from zero.
func Workspace(n int) string {
	return fmt.Sprintf("%s/team-%d/stack-%d", []string{"prod", "staging", "dev"}[n%3], n%40, n)
}

//go:embed scans.sql
var insertScans string

// Fill writes the scans into a migrated database, and leaves history to be refreshed. A scan has about ten
// findings, which last about a week; a few scans are errored, partial or refresh-only. Workspaces have the
// labels env and team. The rows depend only on the size and the date.
func Fill(tb testing.TB, database *chtest.Database, size Size) {
	tb.Helper()
	const scansPerInsert = 100_000
	step := max(1, scansPerInsert/size.Workspaces)
	for day := 0; day < size.Days; day += step {
		database.SQL(tb, strings.NewReplacer(
			"$workspaces", strconv.Itoa(size.Workspaces), "$days", strconv.Itoa(size.Days),
			"$first_day", strconv.Itoa(day), "$step", strconv.Itoa(min(step, size.Days-day)),
		).Replace(insertScans))
	}
	database.SQL(tb, "OPTIMIZE TABLE scans FINAL SETTINGS optimize_skip_merged_partitions = 1")
}

package clickhouse

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/driftline-dev/driftline/drift"
	"github.com/driftline-dev/driftline/internal/testkit"
)

// TestEpisodesMatchTheModel delivers random histories shuffled, duplicated and revised, and refreshes on the way.
func TestEpisodesMatchTheModel(t *testing.T) {
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			f, random := newFixture(t), rand.New(rand.NewPCG(seed, 0))
			if seed%2 == 1 {
				f = f.overHTTP()
			}
			var deliveries []drift.Scan
			var want modelResult
			for w := range 150 {
				history := randomHistory(random, fmt.Sprint("ws", w))
				want.add(history)
				deliveries = append(deliveries, withRedeliveries(random, history)...)
			}
			random.Shuffle(len(deliveries), func(i, j int) { deliveries[i], deliveries[j] = deliveries[j], deliveries[i] })
			for batch := range slices.Chunk(deliveries, len(deliveries)/4) {
				f.write(batch...)
				testkit.Check(t, f.CatchUp(t.Context()))
			}
			if len(want.episodes) < 500 || len(want.open) < 100 {
				t.Fatalf("the histories are too tame: %d episodes, %d open", len(want.episodes), len(want.open))
			}
			f.expectRows(want.episodes, `SELECT workspace, series, address, toUnixTimestamp(opened), toUnixTimestamp(last_seen),
				ifNull(duration, -1), sightings, recurrences FROM episodes`)
			f.expectRows(want.open, `SELECT workspace, series, address, toUnixTimestamp(first_seen), scan_id, attrs[1].path FROM open_findings`)
		})
	}
}

func (f fixture) expectRows(want []string, query string) {
	f.tb.Helper()
	got := strings.Split(f.SQL(f.tb, query), "\n")
	slices.Sort(got)
	slices.Sort(want)
	if diff := gocmp.Diff(want, got); diff != "" {
		f.tb.Errorf("%s (-want +got):\n%s", query, diff)
	}
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomHistory(random *rand.Rand, workspace string) []drift.Scan {
	history := make([]drift.Scan, random.IntN(30))
	for i := range history {
		// Few distinct times make ties, which scan_id breaks.
		at := time.Date(2026, time.January, 20+random.IntN(20), 0, 0, 0, 0, time.UTC)
		history[i] = randomScan(random, drift.Scan{Workspace: workspace, ScanID: fmt.Sprintf("%016x", random.Uint64()), ObservedAt: at, Revision: 100})
	}
	return history
}

func randomScan(random *rand.Rand, identity drift.Scan) drift.Scan {
	scan := identity
	scan.Findings = nil
	scan.Kind, scan.Format = drift.KindPlan, pick(random, drift.FormatPlan, drift.FormatPlan, drift.FormatReport)
	scan.Coverage = pick(random, drift.CoverageFull, drift.CoverageFull, drift.CoverageOutOfBand, drift.CoveragePartial, drift.CoverageNone)
	if random.IntN(4) == 0 {
		scan.Kind, scan.Format = drift.KindSnapshot, pick(random, drift.FormatState, drift.FormatARM)
	}
	for _, address := range []string{"a", "b", "c", "d"} {
		if scan.Coverage == drift.CoverageNone || random.IntN(2) == 0 {
			continue
		}
		scan.Findings = append(scan.Findings, drift.Finding{
			Key: drift.Key(address, ""), Address: address,
			Cause:        pick(random, drift.CauseOutOfBand, drift.CauseOutOfBand, drift.CauseUnapplied),
			Actions:      pick(random, nil, []string{"update"}),
			SuppressedBy: pick(random, "", "", "", "rule"),
			Attrs:        []drift.Attr{{Path: fmt.Sprint("p", random.Uint32())}},
		})
	}
	return scan
}

// withRedeliveries adds exact copies, and lower revisions that say something else, at times for another day.
func withRedeliveries(random *rand.Rand, history []drift.Scan) []drift.Scan {
	deliveries := slices.Clone(history)
	for _, scan := range history {
		switch random.IntN(4) {
		case 0:
			deliveries = append(deliveries, scan)
		case 1:
			scan.Revision--
			scan.ObservedAt = scan.ObservedAt.AddDate(0, 0, pick(random, 0, 0, -3, 3))
			deliveries = append(deliveries, randomScan(random, scan))
		}
	}
	return deliveries
}

// modelResult is what the views should hold. The model follows one resource at a time, straight from the definition.
type modelResult struct{ episodes, open []string }

func (m *modelResult) add(history []drift.Scan) {
	bySeries := map[string][]drift.Scan{}
	for _, scan := range history {
		name := "plan"
		if scan.Kind == drift.KindSnapshot {
			name = string(scan.Format)
		}
		bySeries[name] = append(bySeries[name], scan)
	}
	for name, scans := range bySeries {
		slices.SortFunc(scans, func(a, b drift.Scan) int {
			return cmp.Or(a.ObservedAt.Compare(b.ObservedAt), cmp.Compare(a.ScanID, b.ScanID))
		})
		for _, address := range []string{"a", "b", "c", "d"} {
			m.follow(scans[0].Workspace+"\t"+name+"\t"+address, address, scans)
		}
	}
}

func (m *modelResult) follow(prefix, address string, scans []drift.Scan) {
	find := func(scan drift.Scan) (finding drift.Finding, present, counts bool) {
		i := slices.IndexFunc(scan.Findings, func(f drift.Finding) bool { return f.Address == address })
		if i < 0 {
			return drift.Finding{}, false, false
		}
		return scan.Findings[i], true, scan.Findings[i].SuppressedBy == ""
	}
	for recurrences := 0; ; recurrences++ {
		start := slices.IndexFunc(scans, func(scan drift.Scan) bool { _, _, counts := find(scan); return counts })
		if start < 0 {
			return
		}
		opened, last, sightings, duration := scans[start].ObservedAt.Unix(), scans[start], 0, int64(-1)
		for scans = scans[start:]; len(scans) > 0 && duration < 0; scans = scans[1:] {
			scan := scans[0]
			latest, _, _ := find(last)
			switch _, present, counts := find(scan); {
			case counts:
				last = scan
				sightings++
			case scan.Coverage == drift.CoverageFull,
				scan.Coverage == drift.CoverageOutOfBand && latest.Cause == drift.CauseOutOfBand && len(latest.Actions) == 0,
				scan.Coverage == drift.CoveragePartial && present:
				duration = scan.ObservedAt.Unix() - opened
			}
		}
		m.episodes = append(m.episodes, fmt.Sprintf("%s\t%d\t%d\t%d\t%d\t%d", prefix, opened, last.ObservedAt.Unix(), duration, sightings, recurrences))
		if latest, _, _ := find(last); duration < 0 {
			m.open = append(m.open, fmt.Sprintf("%s\t%d\t%s\t%s", prefix, opened, last.ScanID, latest.Attrs[0].Path))
		}
	}
}

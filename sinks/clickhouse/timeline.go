package clickhouse

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/driftline-dev/driftline/drift"
)

// rowChecksum must stay as the projection `checksums` has it, or [DB.OutOfDate] would read every scan.
const rowChecksum = "cityHash64(scan_id, observed_at, revision)"

// timeline is what one pass over a workspace's scans has found.
type timeline struct {
	workspace   string
	checksum    uint64
	scans       uint32
	series      map[string]*series
	lastCovered *time.Time
	// latest is the last scan, or for want of one the last baseline. latestPlan is the last that succeeded.
	latest, latestPlan scanRef
}

// timelineRow is a scan without its detail. Each of the findings' fields comes
// joined into one string, which the driver reads far faster than an array.
type timelineRow struct {
	workspace              string
	ref                    scanRef
	revision, checksum     uint64
	kind, format, coverage string
	findings               uint64

	keys, addresses, deposed, previous, types, classes, causes, severities, suppressors, pending string
}

func timelineQuery() string {
	joined := func(array string) string { return "arrayStringConcat(" + array + `, '\0')` }
	// Text from a document could hold the separator.
	joinedText := func(array string) string {
		return joined(`arrayMap(text -> replaceAll(text, '\0', '\xEF\xBF\xBD'), ` + array + ")")
	}
	return "SELECT " + strings.Join([]string{
		"workspace, observed_at, scan_id, revision", rowChecksum, "kind, format, coverage, length(findings.key)",
		joined("findings.key"), joinedText("findings.address"), joinedText("findings.deposed"),
		joinedText("findings.previous_address"), joinedText("findings.type"),
		joined("findings.class"), joined("findings.cause"), joined("findings.severity"), joinedText("findings.suppressed_by"),
		joined("arrayMap(actions -> if(empty(actions), '', 'y'), findings.actions)"),
	}, ", ") + `
		FROM scans WHERE workspace IN {workspaces:Array(String)}
		ORDER BY workspace, observed_at, scan_id`
}

func (r *timelineRow) read(from driver.Rows) error {
	err := from.Scan(&r.workspace, &r.ref.observedAt, &r.ref.id, &r.revision, &r.checksum, &r.kind, &r.format, &r.coverage,
		&r.findings, &r.keys, &r.addresses, &r.deposed, &r.previous, &r.types, &r.classes, &r.causes, &r.severities,
		&r.suppressors, &r.pending)
	// With one location, equal times are equal under ==.
	r.ref.observedAt = r.ref.observedAt.UTC()
	return err
}

// appendSightings splits the joined fields, and uses them up.
func (r *timelineRow) appendSightings(dst []sighting) []sighting {
	next := func(joined *string) (field string) {
		field, *joined, _ = strings.Cut(*joined, "\x00")
		return field
	}
	for range r.findings {
		seen := sighting{
			key: next(&r.keys), address: next(&r.addresses), resourceType: next(&r.types),
			class: next(&r.classes), cause: next(&r.causes), severity: next(&r.severities),
			suppressed: next(&r.suppressors) != "", pending: next(&r.pending) != "",
		}
		if previous, deposed := next(&r.previous), next(&r.deposed); previous != "" {
			seen.movedFrom = drift.Key(previous, deposed)
		}
		dst = append(dst, seen)
	}
	return dst
}

// scanName is a scan's identity, which holds even when its time changes.
type scanName struct{ workspace, id string }

// readTimelines streams the workspaces' scans in order, so memory grows with episodes and not with sightings.
// It reads superseded rows too: the checksum then describes exactly the rows that the result came from.
func (db *DB) readTimelines(ctx context.Context, workspaces []string) (_ map[string]*timeline, someRetimed bool, _ error) {
	// That a scan has rows at two times shows only when one has been used. It is rare, and takes a second pass.
	var retimed map[scanName]time.Time
	for {
		p := newPass(workspaces, retimed)
		if err := db.each(ctx, timelineQuery(), Params{"workspaces": workspaces}, p.read); err != nil {
			return nil, false, err
		}
		p.release()
		if maps.Equal(p.foundRetimed, retimed) {
			return p.timelines, len(retimed) > 0, nil
		}
		retimed = p.foundRetimed
	}
}

// pass is one reading of the scans, which hands the current row of each to its timeline.
type pass struct {
	timelines map[string]*timeline
	// These give the current time of each scan that has several, as the last pass saw it and as this one does.
	retimed, foundRetimed map[scanName]time.Time
	// newest holds the best row so far of each scan in the workspace at hand.
	newest map[string]revisionAt
	// held waits to see whether the next row supersedes it.
	row, held timelineRow
	holding   bool
	sightings []sighting
}

type revisionAt struct {
	revision   uint64
	observedAt time.Time
}

func newPass(workspaces []string, retimed map[scanName]time.Time) *pass {
	p := &pass{
		timelines: make(map[string]*timeline, len(workspaces)),
		retimed:   retimed, foundRetimed: map[scanName]time.Time{}, newest: map[string]revisionAt{},
	}
	for _, name := range workspaces {
		p.timelines[name] = &timeline{workspace: name, series: map[string]*series{}}
	}
	return p
}

func (p *pass) read(from driver.Rows) error {
	if err := p.row.read(from); err != nil {
		return err
	}
	p.timelines[p.row.workspace].checksum += p.row.checksum
	if p.holding && p.row.workspace == p.held.workspace && p.row.ref == p.held.ref {
		if p.row.revision >= p.held.revision {
			p.held = p.row
		}
		return nil
	}
	p.release()
	if p.row.workspace != p.held.workspace {
		clear(p.newest)
	}
	p.held, p.holding = p.row, true
	return nil
}

func (p *pass) release() {
	if !p.holding {
		return
	}
	row := &p.held
	name := scanName{row.workspace, row.ref.id}
	newest, repeated := p.newest[name.id]
	if row.revision >= newest.revision {
		newest = revisionAt{row.revision, row.ref.observedAt}
		p.newest[name.id] = newest
	}
	if repeated {
		p.foundRetimed[name] = newest.observedAt
	}
	if current, known := p.retimed[name]; !known || current.Equal(row.ref.observedAt) {
		p.sightings = row.appendSightings(p.sightings[:0])
		p.timelines[row.workspace].add(row, p.sightings)
	}
}

func (t *timeline) add(row *timelineRow, sightings []sighting) {
	kind, coverage := drift.Kind(row.kind), drift.Coverage(row.coverage)
	if kind == drift.KindBaseline {
		if t.scans == 0 {
			t.latest = row.ref
		}
		return
	}
	t.scans++
	t.latest = row.ref
	if coverage == drift.CoverageFull || coverage == drift.CoverageOutOfBand {
		at := row.ref.observedAt
		t.lastCovered = &at
	}
	name := row.format
	if kind == drift.KindPlan {
		name = string(drift.KindPlan)
		if coverage != drift.CoverageNone {
			t.latestPlan = row.ref
		}
	}
	if t.series[name] == nil {
		t.series[name] = newSeries(name)
	}
	t.series[name].add(row.ref, coverage, sightings)
}

// episodes returns every episode, in an order that depends only on the scans.
func (t *timeline) episodes() []*episode {
	var all []*episode
	for _, name := range slices.Sorted(maps.Keys(t.series)) {
		byKey := t.series[name].byKey
		for _, key := range slices.Sorted(maps.Keys(byKey)) {
			all = append(all, byKey[key]...)
		}
	}
	return all
}

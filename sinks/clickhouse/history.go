package clickhouse

import (
	"context"
	"maps"
	"slices"

	ch "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/driftline-dev/driftline/drift"
)

// Refresh recomputes the workspaces' history from their scans. When it returns, the views `workspaces`,
// `episodes` and `open_findings` show every row that was written before it was called.
// It also deletes the rows that a row with another observed_at has replaced, which FINAL would still show.
// Any number of processes may refresh one workspace at once.
func (db *DB) Refresh(ctx context.Context, workspaces []string) error {
	for chunk := range nameChunks(distinct(workspaces)) {
		rows, err := db.deriveHistory(ctx, chunk)
		if err == nil {
			err = historyLayout().insert(ctx, db, rows)
		}
		if err != nil {
			return db.failed("refresh history", err)
		}
	}
	return nil
}

const outOfDateQuery = `
	SELECT name FROM (
		SELECT toString(workspace) AS name, sum(` + rowChecksum + `) AS stored, toUInt64(0) AS derived
		FROM scans GROUP BY workspace
		UNION ALL
		SELECT workspace, 0, argMax(checksum, version) FROM history GROUP BY workspace)
	GROUP BY name HAVING max(stored) != max(derived)
	ORDER BY name`

// OutOfDate returns the workspaces whose history does not match their scans, whether rows have come,
// been replaced, been deleted or expired. It may also name one whose duplicates have merged away.
func (db *DB) OutOfDate(ctx context.Context) ([]string, error) {
	names, err := db.list(ctx, outOfDateQuery, nil)
	return names, db.failed("find history that is out of date", err)
}

// CatchUp refreshes every workspace that is out of date.
func (db *DB) CatchUp(ctx context.Context) error {
	workspaces, err := db.OutOfDate(ctx)
	if err != nil {
		return err
	}
	return db.Refresh(ctx, workspaces)
}

func (db *DB) deriveHistory(ctx context.Context, workspaces []string) ([]historyRow, error) {
	// One thread streams as fast as this end can follow, and leaves the rest to inserts.
	ctx = withSettings(ctx, ch.Settings{"max_threads": 1, "max_block_size": 1024})
	// The version is taken before reading, so a slow refresh loses to one that began after it.
	// It tops the stored ones, so that a clock which steps back cannot make a row immortal.
	var version uint64
	err := db.conn.QueryRow(ctx, `
		SELECT greatest(toUInt64(toUnixTimestamp64Nano(now64(9))), max(version) + 1)
		FROM history WHERE workspace IN {workspaces:Array(String)}`,
		Params{"workspaces": workspaces}.named()...).Scan(&version)
	if err != nil {
		return nil, err
	}
	timelines, retimed, err := db.readTimelines(ctx, workspaces)
	if retimed && db.deleteRetimed(ctx, workspaces) {
		timelines, _, err = db.readTimelines(ctx, workspaces) // for the checksums of what is left
	}
	if err != nil {
		return nil, err
	}
	rows := make([]historyRow, len(workspaces))
	for i, name := range workspaces {
		rows[i] = newHistoryRow(timelines[name], version)
	}
	return rows, db.addDetail(ctx, rows)
}

func newHistoryRow(t *timeline, version uint64) historyRow {
	row := historyRow{timeline: t, version: version, episodes: t.episodes(), last: drift.Scan{Labels: map[string]string{}}}
	if t.scans > 0 {
		row.lastScan = &t.latest.observedAt
	}
	for _, e := range row.episodes {
		if e.resolved == nil {
			row.unresolved = append(row.unresolved, e)
			// This stands if the scan is replaced before its detail is read. The checksum then brings another refresh.
			row.details = append(row.details, drift.Finding{
				Key: e.key, Address: e.address, Type: e.resourceType,
				Class: drift.Class(e.class), Cause: drift.Cause(e.cause), Severity: drift.Severity(e.severity),
			})
		}
	}
	return row
}

// scanKey is the sorting key of table scans.
type scanKey struct {
	workspace  string
	observedAt int64
	id         string
}

// detailUse is what a history row copies from one scan.
type detailUse struct {
	row *historyRow
	// findings maps a finding's key to its place in the row's details.
	findings map[string]int
	revision uint64
}

func (u *detailUse) copyFrom(scan *drift.Scan) {
	if scan.Revision < u.revision {
		return
	}
	u.revision = scan.Revision
	for _, f := range scan.Findings {
		if i, wanted := u.findings[f.Key]; wanted && f.SuppressedBy == "" {
			u.row.details[i] = f
		}
	}
	if scan.ScanID == u.row.latestPlan.id {
		u.row.modules = scan.Modules
	}
	if scan.ScanID == u.row.latest.id {
		u.row.last = *scan
		u.row.last.Findings = nil
	}
}

func detailUses(rows []historyRow) map[scanKey]*detailUse {
	uses := map[scanKey]*detailUse{}
	for i := range rows {
		row := &rows[i]
		use := func(scan scanRef) *detailUse {
			key := scanKey{row.workspace, scan.observedAt.UnixMilli(), scan.id}
			if uses[key] == nil {
				uses[key] = &detailUse{row: row, findings: map[string]int{}}
			}
			return uses[key]
		}
		for _, scan := range []scanRef{row.latest, row.latestPlan} {
			if scan != (scanRef{}) {
				use(scan)
			}
		}
		for place, e := range row.unresolved {
			use(e.scan).findings[e.key] = place
		}
	}
	return uses
}

// addDetail reads in full the few scans that the rows quote.
func (db *DB) addDetail(ctx context.Context, rows []historyRow) error {
	uses := detailUses(rows)
	for keys := range chunks(slices.Collect(maps.Keys(uses)), func(k scanKey) int { return len(k.workspace) }) {
		workspaces, times := make([]string, len(keys)), make([]int64, len(keys))
		for i, key := range keys {
			workspaces[i], times[i] = key.workspace, key.observedAt
		}
		err := db.eachScan(ctx, `
			PREWHERE (workspace, observed_at) IN (
				SELECT name, fromUnixTimestamp64Milli(at, 'UTC')
				FROM (SELECT {workspaces:Array(String)} AS names, {times:Array(Int64)} AS ats)
				ARRAY JOIN names AS name, ats AS at)`,
			Params{"workspaces": workspaces, "times": times},
			func(scan *drift.Scan) {
				if use := uses[scanKey{scan.Workspace, scan.ObservedAt.UnixMilli(), scan.ScanID}]; use != nil {
					use.copyFrom(scan)
				}
			})
		if err != nil {
			return err
		}
	}
	return nil
}

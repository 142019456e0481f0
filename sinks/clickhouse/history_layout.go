package clickhouse

import (
	"slices"
	"time"

	"github.com/driftline-dev/driftline/drift"
)

// historyRow is all that is derived for one workspace.
type historyRow struct {
	*timeline
	version  uint64
	lastScan *time.Time
	// last is the latest scan, without its findings.
	last     drift.Scan
	modules  []drift.Module
	episodes []*episode
	// details holds the latest finding of each unresolved episode.
	unresolved []*episode
	details    []drift.Finding
}

func historyLayout() layout[historyRow] {
	type row = historyRow
	return layout[row]{"history", slices.Concat(
		[]column[row]{
			scalar("workspace", func(h *row) *string { return &h.workspace }),
			scalar("version", func(h *row) *uint64 { return &h.version }),
			scalar("checksum", func(h *row) *uint64 { return &h.checksum }),
			scalar("scans", func(h *row) *uint32 { return &h.scans }),
			scalar("last_scan", func(h *row) **time.Time { return &h.lastScan }),
			scalar("last_covered", func(h *row) **time.Time { return &h.lastCovered }),
			scalar("last_scan_id", func(h *row) *string { return &h.last.ScanID }),
			scalar("labels", func(h *row) *map[string]string { return &h.last.Labels }),
			scalar("expect_every", func(h *row) *uint32 { return &h.last.ExpectEvery }),
			scalar("format", func(h *row) *string { return (*string)(&h.last.Format) }),
			scalar("tool_version", func(h *row) *string { return &h.last.ToolVersion }),
			scalar("status", func(h *row) *string { return (*string)(&h.last.Status) }),
			scalar("reason", func(h *row) *string { return &h.last.Reason }),
			scalar("coverage", func(h *row) *string { return (*string)(&h.last.Coverage) }),
			scalar("resources", func(h *row) *uint32 { return &h.last.Resources }),
		},
		moduleColumns(func(h *row) *[]drift.Module { return &h.modules }),
		episodeColumns(func(h *row) *[]*episode { return &h.episodes }),
		unresolvedColumns(func(h *row) *[]*episode { return &h.unresolved }),
		findingColumns("unresolved", func(h *row) *[]drift.Finding { return &h.details }),
	)}
}

func episodeColumns(list func(*historyRow) *[]*episode) []column[historyRow] {
	return []column[historyRow]{
		episodeColumn("episodes.series", list, func(e *episode) string { return e.series }),
		episodeColumn("episodes.key", list, func(e *episode) string { return e.key }),
		episodeColumn("episodes.address", list, func(e *episode) string { return e.address }),
		episodeColumn("episodes.type", list, func(e *episode) string { return e.resourceType }),
		episodeColumn("episodes.class", list, func(e *episode) string { return e.class }),
		episodeColumn("episodes.cause", list, func(e *episode) string { return e.cause }),
		episodeColumn("episodes.severity", list, func(e *episode) string { return e.severity }),
		episodeColumn("episodes.opened", list, func(e *episode) time.Time { return e.opened }),
		episodeColumn("episodes.last_seen", list, func(e *episode) time.Time { return e.scan.observedAt }),
		episodeColumn("episodes.resolved", list, func(e *episode) *time.Time { return e.resolved }),
		episodeColumn("episodes.sightings", list, func(e *episode) uint32 { return e.sightings }),
		episodeColumn("episodes.recurrences", list, func(e *episode) uint32 { return e.recurrences }),
	}
}

func unresolvedColumns(list func(*historyRow) *[]*episode) []column[historyRow] {
	return []column[historyRow]{
		episodeColumn("unresolved.series", list, func(e *episode) string { return e.series }),
		episodeColumn("unresolved.scan_id", list, func(e *episode) string { return e.scan.id }),
		episodeColumn("unresolved.first_seen", list, func(e *episode) time.Time { return e.opened }),
		episodeColumn("unresolved.last_seen", list, func(e *episode) time.Time { return e.scan.observedAt }),
		episodeColumn("unresolved.sightings", list, func(e *episode) uint32 { return e.sightings }),
		episodeColumn("unresolved.recurrences", list, func(e *episode) uint32 { return e.recurrences }),
	}
}

// episodeColumn is only ever written: history is read through its views.
func episodeColumn[V any](name string, list func(*historyRow) *[]*episode, get func(*episode) V) column[historyRow] {
	return nestedAs[historyRow, *episode, V, V](name, list, func(e **episode) V { return get(*e) }, nil)
}

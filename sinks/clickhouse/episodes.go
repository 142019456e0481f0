package clickhouse

import (
	"slices"
	"strings"
	"time"

	"github.com/driftline-dev/driftline/drift"
)

// scanRef is the sorting key of a scan within its workspace.
type scanRef struct {
	observedAt time.Time
	id         string
}

// sighting is what history needs of a finding.
type sighting struct {
	key, address, resourceType string
	class, cause, severity     string
	// movedFrom is the key that the resource had at its previous address, or empty.
	movedFrom  string
	suppressed bool
	// pending means that the next apply would act on the resource.
	pending bool
}

// episode is a stretch of time during which one resource had drifted.
type episode struct {
	series string
	// sighting is the latest one, which scan made.
	sighting
	scan                   scanRef
	opened                 time.Time
	resolved               *time.Time
	sightings, recurrences uint32
}

// wouldBeSeenBy reports whether a scan's silence about the episode proves it over.
func (e *episode) wouldBeSeenBy(coverage drift.Coverage) bool {
	return coverage == drift.CoverageFull ||
		coverage == drift.CoverageOutOfBand && e.cause == string(drift.CauseOutOfBand) && !e.pending
}

// series turns scans that look at the same things, given oldest first, into episodes.
type series struct {
	name string
	// byKey holds each resource's episodes, oldest first.
	byKey map[string][]*episode
	open  map[string]*episode
}

func newSeries(name string) *series {
	return &series{name: name, byKey: map[string][]*episode{}, open: map[string]*episode{}}
}

func (s *series) add(scan scanRef, coverage drift.Coverage, sightings []sighting) {
	s.followMoves(sightings)
	for _, seen := range sightings {
		if !seen.suppressed {
			s.extend(scan, seen)
		}
	}
	for _, seen := range sightings {
		// A partial scan that reports the finding did look at it. A refresh-only scan did
		// too, but only at its outside half: the pending action may be there still.
		if e := s.open[seen.key]; seen.suppressed && e != nil && e.scan != scan &&
			(coverage == drift.CoveragePartial || e.wouldBeSeenBy(coverage)) {
			s.resolve(e, scan)
		}
	}
	for _, e := range s.open {
		if e.scan != scan && e.wouldBeSeenBy(coverage) {
			s.resolve(e, scan)
		}
	}
}

func (s *series) extend(scan scanRef, seen sighting) {
	e := s.open[seen.key]
	if e == nil {
		key := strings.Clone(seen.key)
		e = &episode{series: s.name, opened: scan.observedAt, recurrences: uint32(len(s.byKey[key]))}
		s.byKey[key] = append(s.byKey[key], e)
		s.open[key] = e
	}
	if e.scan != scan {
		e.sightings++
	}
	e.sighting, e.scan = seen, scan
}

func (s *series) resolve(e *episode, by scanRef) {
	at := by.observedAt
	e.resolved = &at
	// The text is cut from a string that holds a whole scan's, which would otherwise stay in memory.
	for _, text := range []*string{&e.key, &e.address, &e.resourceType, &e.class, &e.cause, &e.severity} {
		*text = strings.Clone(*text)
	}
	delete(s.open, e.key)
}

// followMoves hands a moved resource's episodes to its new key. It declines when the new key has a past
// of its own, or the old one is still in use, because two resources would then share one history.
func (s *series) followMoves(sightings []sighting) {
	for _, seen := range sightings {
		from, to := seen.movedFrom, seen.key
		if from == "" || s.byKey[from] == nil || s.byKey[to] != nil ||
			slices.ContainsFunc(sightings, func(other sighting) bool { return other.key == from }) {
			continue
		}
		for _, e := range s.byKey[from] {
			e.key = to
			if e.resolved == nil {
				s.open[to] = e
			}
		}
		s.byKey[to] = s.byKey[from]
		delete(s.byKey, from)
		delete(s.open, from)
	}
}

// Package rules reads the rules file, which says what to ignore, how to grade
// what is left, what else to mask, and whom to tell. It also holds the built-in rules.
package rules

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/driftline-dev/driftline/drift"
	"github.com/driftline-dev/driftline/recon"
)

// Set is a checked rules file. It never changes, so goroutines may share it.
type Set struct {
	ignore     []rule
	severity   []rule
	redact     []rule
	workspaces []workspaceRule
	routes     []Route
	disabled   []string

	ignoreDrift     recon.Patterns
	immutableFields recon.Patterns
	policy          *recon.Policy

	hash     string
	warnings []string
}

// rule is an entry of ignore, severity or redact. An empty selector selects everything.
type rule struct {
	name      string
	workspace workspacePatterns
	types     namePatterns
	addresses namePatterns
	classes   []drift.Class
	causes    []drift.Cause
	attrs     recon.Patterns
	until     time.Time
	set       drift.Severity
}

type workspaceRule struct {
	match       workspacePatterns
	labels      map[string]string
	expectEvery time.Duration
}

// Default returns the rules of an empty file: the built-in ones and no others.
func Default() *Set { return defaultSet() }

var defaultSet = sync.OnceValue(func() *Set {
	s := &Set{}
	s.hash = s.digest()
	return s
})

// Hash identifies what the rules do to a scan. Layout, comments, reasons and
// alert routes leave it alone, so that editing them calls for no replay.
func (s *Set) Hash() string { return s.hash }

// Warnings lists what the file holds that has no effect, each with its line.
func (s *Set) Warnings() []string { return slices.Clone(s.warnings) }

// Builtin reports whether the built-in rule of that name is switched on.
func (s *Set) Builtin(name string) bool { return !slices.Contains(s.disabled, name) }

// Policy returns ignoreDrift and immutableFields.
func (s *Set) Policy() *recon.Policy { return s.policy }

// digest writes down only what is set, so that a key added to the format later moves no existing hash.
func (s *Set) digest() string {
	var text []byte
	for _, r := range s.ignore {
		text = fmt.Appendf(text, "ignore%s\n", r.canonical())
	}
	for _, r := range s.severity {
		text = fmt.Appendf(text, "severity%s\n", r.canonical())
	}
	// Order decides between the rules above, but every redact rule applies.
	var redact []string
	for _, r := range s.redact {
		r.name = ""
		redact = append(redact, r.canonical())
	}
	text = appendSet(text, "redact", redact)
	text = appendSet(text, "disable", s.disabled)
	text = appendSet(text, "ignoreDrift", sources(s.ignoreDrift))
	text = appendSet(text, "immutableFields", sources(s.immutableFields))
	for _, w := range s.workspaces {
		text = appendSet(text, "workspaces", w.match)
		text = fmt.Appendf(text, " %q %d\n", w.labels, w.expectEvery)
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:8])
}

func (r *rule) canonical() string {
	text := fmt.Appendf(nil, " %q %q", r.name, r.set)
	text = appendSet(text, "workspace", r.workspace)
	text = appendSet(text, "type", sources(r.types))
	text = appendSet(text, "address", sources(r.addresses))
	text = appendSet(text, "class", r.classes)
	text = appendSet(text, "cause", r.causes)
	text = appendSet(text, "attrs", sources(r.attrs))
	if !r.until.IsZero() {
		text = fmt.Appendf(text, " until=%d", r.until.UnixMilli())
	}
	return string(text)
}

func appendSet[S ~[]E, E ~string](text []byte, key string, values S) []byte {
	if len(values) == 0 {
		return text
	}
	return fmt.Appendf(text, " %s=%q", key, slices.Compact(slices.Sorted(slices.Values(values))))
}

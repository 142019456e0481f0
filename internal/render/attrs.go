package render

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/driftline-dev/driftline/drift"
)

// attrRow is a changed attribute in words. Its texts are inert.
type attrRow struct {
	// label is the path with its colon.
	label string
	// from and to are the desired and the actual value. A resource that exists on one side only has one of them.
	from, to string
	note     string
	alarming bool
}

func (r attrRow) isPair() bool { return r.from != "" && r.to != "" }

// attrRows returns the attributes to show, and a remark about the others.
func attrRows(scan *drift.Scan, f *drift.Finding, options Options) (rows []attrRow, rest string) {
	suppressed := 0
	for i := range f.Attrs {
		if attr := &f.Attrs[i]; attr.SuppressedBy == "" || options.ShowSuppressed {
			rows = append(rows, rowOf(scan, f, attr))
		} else {
			suppressed++
		}
	}
	var remarks []string
	if f.OmittedAttrs > 0 {
		remarks = append(remarks, count(int(f.OmittedAttrs), "more attribute"))
	}
	if suppressed > 0 {
		remarks = append(remarks, count(suppressed, "suppressed attribute"))
	}
	if len(remarks) > 0 {
		rest = "(" + strings.Join(remarks, " and ") + " not shown)"
	}
	return rows, rest
}

func rowOf(scan *drift.Scan, f *drift.Finding, attr *drift.Attr) attrRow {
	has := func(flag drift.Flag) bool { return slices.Contains(attr.Flags, flag) }
	row := attrRow{label: Inert(cmp.Or(attr.Path, "(value)") + ":"), from: shown(attr.Desired), to: shown(attr.Actual)}
	var notes []string
	movedOutside := scan.Kind == drift.KindPlan && !same(attr.Recorded, attr.Actual)
	switch {
	case has(drift.FlagUnknown):
		row.from = "(known after apply)"
	case movedOutside && (same(attr.Desired, attr.Actual) || attr.Desired == nil && len(f.Actions) == 0):
		// The code has no quarrel with the new value, so the change shows only against the state.
		row.from = shown(attr.Recorded)
		notes = append(notes, "from the state, not the code")
	case movedOutside && attr.Recorded != nil && !same(attr.Recorded, attr.Desired):
		notes = append(notes, "state has "+shown(attr.Recorded))
	}
	switch {
	case f.Class == drift.ClassPhantom && attr.Actual == nil:
		row.to, notes = "", nil
	case f.Class == drift.ClassOrphan && attr.Desired == nil:
		row.from = ""
	}
	if has(drift.FlagForcesReplacement) {
		notes, row.alarming = append(notes, "forces replacement"), true
	}
	if has(drift.FlagImmutable) {
		notes, row.alarming = append(notes, "immutable"), true
	}
	if attr.SuppressedBy != "" && attr.SuppressedBy != f.SuppressedBy {
		notes = append(notes, "suppressed by "+Inert(attr.SuppressedBy))
	}
	row.note = strings.Join(notes, "; ")
	return row
}

func same(a, b *string) bool { return a == b || a != nil && b != nil && *a == *b }

// shown quotes text, so that its spaces show and it cannot pass for the words around it.
func shown(value *string) string {
	switch {
	case value == nil:
		return "null"
	case *value == drift.Masked, *value != "null" && strings.TrimSpace(*value) == *value && json.Valid([]byte(*value)):
		return Inert(*value)
	}
	return `"` + Inert(*value) + `"`
}

// gradedBy names the rule that suppressed a finding or gave it its severity.
func gradedBy(f *drift.Finding) (label, rule string) {
	if f.SuppressedBy != "" {
		return "suppressed by ", f.SuppressedBy
	}
	if f.SeverityRule == "default" {
		return "", ""
	}
	return "", f.SeverityRule
}

package dashboard

import (
	"slices"
	"unicode"

	"github.com/driftline-dev/driftline/drift"
)

// An attrRow sets an attribute's three values side by side.
type attrRow struct {
	Path         string
	Flags        []drift.Flag
	SuppressedBy string
	Values       []value
}

// A value is shown as Before, Changed and After, with Changed marked. Without any text, Note stands for it.
type value struct {
	Side                   string
	Before, Changed, After string
	Note                   string
}

func attrRows(scan *drift.Scan, f *drift.Finding) []attrRow {
	var rows []attrRow
	for _, a := range f.Attrs {
		// Values of secrets all read the same, so the cause tells which side moved.
		masked := slices.Contains(a.Flags, drift.FlagMasked)
		recorded, actual, desired := valueOf("recorded", a.Recorded, a.Recorded), valueOf("actual", a.Actual, a.Recorded), valueOf("desired", a.Desired, a.Actual)
		switch {
		case scan.Kind == drift.KindSnapshot:
			recorded = value{Side: "recorded", Note: "not in a snapshot"}
			actual = valueOf("actual", a.Actual, a.Desired)
		case scan.Coverage == drift.CoverageOutOfBand:
			desired = value{Side: "desired", Note: "not in a refresh-only plan"}
		case masked && len(f.Actions) > 0:
			desired = desired.whollyChanged()
		}
		if masked && f.Cause != drift.CauseUnapplied {
			actual = actual.whollyChanged()
		}
		rows = append(rows, attrRow{a.Path, a.Flags, a.SuppressedBy, []value{recorded, actual, desired}})
	}
	return rows
}

func (v value) whollyChanged() value {
	if v.Before == drift.Masked {
		v.Before, v.Changed = "", v.Before
	}
	return v
}

// valueOf marks the words in which text differs from the value that it is compared with.
func valueOf(side string, text, other *string) value {
	switch {
	case text == nil:
		return value{Side: side, Note: "not set"}
	case *text == "":
		return value{Side: side, Note: "empty"}
	case other == nil:
		return value{Side: side, Changed: *text}
	case *text == *other:
		return value{Side: side, Before: *text}
	}
	a, b := []rune(*text), []rune(*other)
	start, end := 0, len(a)
	for start < min(len(a), len(b)) && a[start] == b[start] {
		start++
	}
	for otherEnd := len(b); end > start && otherEnd > start && a[end-1] == b[otherEnd-1]; otherEnd-- {
		end--
	}
	inWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	for start > 0 && inWord(a[start-1]) {
		start--
	}
	for end < len(a) && inWord(a[end]) {
		end++
	}
	// A short value is easier to read whole, and one that only lacks something has no part to mark.
	if len(a) < 40 || start == end {
		start, end = 0, len(a)
	}
	return value{Side: side, Before: string(a[:start]), Changed: string(a[start:end]), After: string(a[end:])}
}

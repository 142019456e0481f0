package tfplan

import (
	"bytes"
	"slices"

	"github.com/driftline-dev/driftline/internal/jsonscan"
)

func (w *walker) report(secret Value) {
	if w.opts.Secret != nil && !secret.IsNull() {
		w.opts.Secret(secret)
	}
}

// mayMark is a quick test that clears nearly every mirror.
func mayMark(mirror Value) bool { return bytes.Contains(mirror, []byte("true")) }

// reportMarked reports the parts of a value at which its mirror holds true.
func (w *walker) reportMarked(value, mirror Value) {
	if w.opts.Secret == nil || !mayMark(mirror) {
		return
	}
	switch kind := mirror.Kind(); {
	case kind == jsonscan.Object && value.Kind() == kind:
		w.reportMembers(value, mirror)
	case kind == jsonscan.Array && value.Kind() == kind:
		w.reportElements(value, mirror)
	case hasMark(mirror):
		// Where the shapes disagree there is no telling which part was meant.
		w.report(value)
	}
}

func (w *walker) reportMembers(value, mirror Value) {
	marked := map[string]Value{}
	for key, mark := range mirror.Members() {
		if mayMark(mark) {
			marked[string(key)] = mark
		}
	}
	for key, member := range value.Members() {
		w.reportMarked(member, marked[string(key)])
	}
}

func (w *walker) reportElements(value, mirror Value) {
	marks := slices.Collect(mirror.Elements())
	for element := range value.Elements() {
		if len(marks) == 0 {
			return
		}
		w.reportMarked(element, marks[0])
		marks = marks[1:]
	}
}

func hasMark(mirror Value) bool {
	for _, member := range mirror.Members() {
		if hasMark(member) {
			return true
		}
	}
	for element := range mirror.Elements() {
		if hasMark(element) {
			return true
		}
	}
	return mirror.IsTrue()
}

// reportChange applies each mirror to both sides, since a mark that comes from the configuration is on one only.
func (w *walker) reportChange(s changeSpans) {
	before, after := w.scan.View(s.before), w.scan.View(s.after)
	mirrors := []Value{w.scan.View(s.beforeSensitive), w.scan.View(s.afterSensitive)}
	if bytes.Equal(mirrors[0], mirrors[1]) {
		mirrors = mirrors[:1]
	}
	for _, mirror := range mirrors {
		if !mayMark(mirror) {
			continue
		}
		w.reportMarked(before, mirror)
		if !bytes.Equal(before, after) {
			w.reportMarked(after, mirror)
		}
	}
}

func (w *walker) outputChanges() {
	for range w.scan.Members() {
		hold := w.scan.Hold()
		w.reportChange(readChangeSpans(w.scan))
		w.scan.Release(hold)
	}
}

func (w *walker) outputs() {
	for range w.scan.Members() {
		if output := w.scan.Value(); output.Get("sensitive").IsTrue() {
			w.report(output.Get("value"))
		}
	}
}

func (w *walker) reportVariables() {
	for name, variable := range w.variables.Members() {
		if w.sensitiveVariables[string(name)] {
			w.report(variable.Get("value"))
		}
	}
}

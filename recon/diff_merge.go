package recon

import (
	"fmt"
	"reflect"
)

// Merge returns the state to write so that actual becomes desired, by the rules of [Diff].
// Unset and ignored fields keep their actual values, so that an API which replaces the whole
// resource loses nothing; read-only fields are left out. With a nil actual it returns the
// state to create. The result is a new value, holding only what encoding/json can carry.
func Merge[T any](desired, actual *T, policy *Policy) (*T, error) {
	want, have, err := decodePair(desired, actual)
	if err != nil {
		return nil, err
	}
	var merged *T
	if err := recode(rootPlace(reflect.TypeFor[T](), policy).merge(want, have), &merged); err != nil {
		return nil, fmt.Errorf("merged state: %w", err)
	}
	return merged, nil
}

func (p place) merge(want, have any) any {
	switch want := want.(type) {
	case map[string]any:
		have, _ := have.(map[string]any)
		return p.mergeObjects(want, have)
	case []any:
		have, _ := have.([]any)
		return p.mergeLists(want, have)
	default:
		return want
	}
}

func (p place) mergeObjects(want, have map[string]any) map[string]any {
	merged := map[string]any{}
	for _, name := range memberNames(want, have) {
		member := p.member(name, want, have)
		value, wanted := want[name]
		actual := have[name]
		if member.has(traitWriteOnly) && isWithheld(actual) {
			actual = nil
		}
		unset := member.isUnset(want, name)
		switch {
		case member.has(traitReadOnly), unset && member.has(traitVariant):
		case actual != nil && (unset || member.has(traitIgnored) && !member.has(traitWriteOnly)):
			merged[name] = member.writable(actual)
		case wanted && !unset:
			merged[name] = member.merge(value, actual)
		}
	}
	return merged
}

func (p place) mergeLists(want, have []any) []any {
	merged := make([]any, 0, len(want))
	for _, pair := range p.align(want, have) {
		switch at := p.element(pair.position()); {
		case pair.have < 0:
			merged = append(merged, at.merge(want[pair.want], nil))
		case at.has(traitIgnored):
			merged = append(merged, at.writable(have[pair.have]))
		case pair.want >= 0:
			merged = append(merged, at.merge(want[pair.want], have[pair.have]))
		}
	}
	return merged
}

// writable strips from a value that the server sent what must not be sent back.
func (p place) writable(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for name, inner := range value {
			member := p.member(name, nil, value)
			if member.has(traitReadOnly) || member.has(traitWriteOnly) && isWithheld(inner) {
				delete(value, name)
			} else {
				member.writable(inner)
			}
		}
	case []any:
		for i, element := range value {
			p.element(i).writable(element)
		}
	}
	return value
}

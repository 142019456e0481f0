package recon

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestIndexNumbersKeysAsAMapWould(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key := rapid.StringMatching(`[ab\x00]{0,6}`)
		added := rapid.SliceOfN(key, rapid.SampledFrom([]int{0, 3 * batchSize}).Draw(t, "least"), -1).Draw(t, "added")
		sought := rapid.SliceOf(key).Draw(t, "sought")
		appender := func(keys []string) keyAppender {
			return func(dst []byte, i int) []byte { return append(dst, keys[i]...) }
		}
		x, numbers := newIndex(len(added)), map[string]int32{}
		for i, got := range x.add(len(added), appender(added)) {
			if _, seen := numbers[added[i]]; !seen {
				numbers[added[i]] = int32(len(numbers))
			}
			if got != numbers[added[i]] {
				t.Fatalf("added %q as %d, want %d", added[i], got, numbers[added[i]])
			}
		}
		for i, got := range x.find(len(sought), appender(sought)) {
			if want, ok := numbers[sought[i]]; ok && got != want || !ok && got != absent {
				t.Fatalf("found %q at %d in %v", sought[i], got, numbers)
			}
		}
	})
}

func TestPackingNeverHidesADifference(t *testing.T) {
	type object = map[string]any
	var small, unpackable []Resource
	for _, v := range []any{
		nil, false, true, "", "1", 0, 1, json.Number("1.0"), 1.5, []any{}, []any{nil}, []any{1, "a"}, []any{"a", 1}, []any{[]any{}, 1}, []any{[]any{1}},
		object{}, object{"a": nil}, object{"b": nil}, object{"a": object{"b": 1}}, object{"a": object{}, "b": 1},
	} {
		small = append(small, Resource{Config: object{"k": v}}, Resource{Config: object{"k": v, "l": 1}})
	}
	for _, cost := range []*Cost{nil, {}, {SKU: "a"}, {Mode: "a"}, {Schedule: "a"}, {Qty: new(1)}, {Qty: new(0)}, {Qty: new(-1)}} {
		small = append(small, Resource{Cost: cost})
	}
	for _, v := range []any{strings.Repeat("x", 2*maxPacked), make([]any, 2*maxPacked), []string{"a"}} {
		unpackable = append(unpackable, Resource{Config: object{"k": v}})
	}
	all := slices.Concat(small, unpackable)
	p := pack(all)
	for i, actual := range all {
		for _, authored := range all {
			same := len(configDifferences(authored.Config, actual.Config))+len(costDifferences(authored.Cost, actual.Cost)) == 0
			if got, want := p.equals(int32(i), &authored), same && i < len(small); got != want {
				t.Errorf("equals(%v, %v) = %t, want %t", authored, actual, got, want)
			}
		}
	}
}

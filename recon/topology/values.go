package topology

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// object is a decoded JSON object. Numbers in it are [json.Number], so none is rounded.
type object = map[string]any

// at follows a dotted path of keys and indexes, and gives nil where it leads nowhere.
func at(v any, path string) any {
	for step := range strings.SplitSeq(path, ".") {
		v = child(v, step)
	}
	return v
}

func child(v any, step string) any {
	switch v := v.(type) {
	case object:
		return v[step]
	case []any:
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(v) {
			return v[i]
		}
	}
	return nil
}

// textAt, listAt and objectAt count a value of another type as absent.
func textAt(v any, path string) string {
	s, _ := at(v, path).(string)
	return s
}

func listAt(v any, path string) []any {
	list, _ := at(v, path).([]any)
	return list
}

func objectAt(v any, path string) object {
	o, _ := at(v, path).(object)
	return o
}

func asInt(v any) (int, bool) {
	n, _ := v.(json.Number)
	f, err := n.Float64()
	return int(f), err == nil && f == float64(int32(f))
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func omit(o object, keys ...string) object {
	o = maps.Clone(o)
	for _, key := range keys {
		delete(o, key)
	}
	return o
}

func lastSegment(s string) string { return s[strings.LastIndexByte(s, '/')+1:] }

// hasMark reports whether a sensitivity mirror marks anything. Containers alone do not.
func hasMark(mirror any) bool {
	switch mirror := mirror.(type) {
	case object:
		for _, m := range mirror {
			if hasMark(m) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(mirror, hasMark)
	}
	return mirror == true
}

// markedAt reports whether the mirror marks the path, an ancestor or a descendant.
func markedAt(mirror any, path string) bool {
	for step := range strings.SplitSeq(path, ".") {
		if mirror == true {
			return true
		}
		mirror = child(mirror, step)
	}
	return hasMark(mirror)
}

// appendMarked appends the parts of v that the mirror marks.
func appendMarked(dst []any, v, mirror any) []any {
	switch mirror := mirror.(type) {
	case bool:
		if mirror && v != nil {
			dst = append(dst, v)
		}
	case object:
		for key, m := range mirror {
			dst = appendMarked(dst, child(v, key), m)
		}
	case []any:
		for i, m := range mirror {
			dst = appendMarked(dst, child(v, strconv.Itoa(i)), m)
		}
	}
	return dst
}

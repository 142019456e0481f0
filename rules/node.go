package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"
)

// parser collects every mistake in a file, so that one run shows them all.
type parser struct {
	file               string
	mistakes, warnings []note
}

type note struct {
	line int
	text string
}

func (p *parser) mistake(line int, format string, args ...any) {
	p.mistakes = append(p.mistakes, note{line, fmt.Sprintf(format, args...)})
}

func (p *parser) warn(line int, format string, args ...any) {
	p.warnings = append(p.warnings, note{line, fmt.Sprintf(format, args...)})
}

// format puts notes in file order. A node reached through several aliases is reported once.
func (p *parser) format(notes []note) []string {
	slices.SortStableFunc(notes, func(a, b note) int { return cmp.Compare(a.line, b.line) })
	var lines []string
	seen := map[note]bool{}
	for _, n := range notes {
		if !seen[n] {
			seen[n] = true
			lines = append(lines, fmt.Sprintf("%s:%d: %s", p.file, n.line, n.text))
		}
	}
	return lines
}

// value is a YAML node with the key that led to it.
type value struct {
	*parser
	node *yaml.Node
	key  string
	line int
}

func (v value) child(key string, line int, node *yaml.Node) value {
	return value{v.parser, resolve(node), key, line}
}

func (v value) fail(format string, args ...any) {
	v.mistake(v.line, "%s: %s", v.key, fmt.Sprintf(format, args...))
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }

// entries returns a mapping's values, with those that `<<` merges in.
func (v value) entries() []value {
	return v.appendEntries(nil, map[string]bool{}, map[*yaml.Node]bool{})
}

func (v value) appendEntries(entries []value, taken map[string]bool, visited map[*yaml.Node]bool) []value {
	if isNull(v.node) || visited[v.node] {
		return entries
	}
	visited[v.node] = true
	if v.node.Kind != yaml.MappingNode {
		v.fail("expected `key: value` pairs, found %s", v.shape())
		return entries
	}
	var merged []value
	lines := map[string]int{}
	for pair := range slices.Chunk(v.node.Content, 2) {
		entry := v.child(resolve(pair[0]).Value, pair[0].Line, pair[1])
		switch first, repeated := lines[entry.key]; {
		case pair[0].Tag == "!!merge":
			merged = append(merged, entry.oneOrMany()...)
		case repeated:
			v.mistake(entry.line, "key %q is already set on line %d", entry.key, first)
		default:
			lines[entry.key] = entry.line
			if !taken[entry.key] {
				taken[entry.key] = true
				entries = append(entries, entry)
			}
		}
	}
	for _, source := range merged {
		entries = source.appendEntries(entries, taken, visited)
	}
	return entries
}

// fields says how to read each key that a mapping may have.
type fields map[string]func(value)

// keySet is the keys that a mapping has, or was meant to have.
type keySet map[string]bool

// read hands each entry of a mapping to its reader. A misspelt key counts as
// present, so that one slip is one mistake.
func (v value) read(readers fields) keySet {
	present := keySet{}
	for _, entry := range v.entries() {
		present[v.readEntry(entry, readers)] = true
	}
	return present
}

func (v value) readEntry(entry value, readers fields) (key string) {
	if read, ok := readers[entry.key]; ok {
		read(entry)
		return entry.key
	}
	valid := slices.Sorted(maps.Keys(readers))
	meant, _ := nearest(entry.key, valid)
	v.mistake(entry.line, "unknown key %q in %s; did you mean %q? (valid keys: %s)", entry.key, v.key, meant, strings.Join(valid, ", "))
	return meant
}

// require reports each of the keys that a mapping lacks.
func (v value) require(present keySet, keys ...string) {
	for _, key := range keys {
		if !present[key] {
			v.fail("%q is missing", key)
		}
	}
}

// nearest returns the valid word that is most like the given one, and whether it is close enough to be a slip.
func nearest[T ~string](word string, valid []T) (best T, slip bool) {
	fold := strings.NewReplacer("_", "", "-", "").Replace
	word = fold(strings.ToLower(word[:min(len(word), 100)]))
	lowest := -1
	for _, candidate := range valid {
		folded := fold(strings.ToLower(string(candidate)))
		distance := levenshtein.ComputeDistance(word, folded)
		// A longer or shorter form of a word (attributes, immutable) is nearer than its edit distance says.
		if len(word) >= 4 && len(folded) >= 4 && (word[:4] == folded[:4] || strings.Contains(folded, word) || strings.Contains(word, folded)) {
			distance = (distance + 3) / 4
		}
		if lowest < 0 || distance < lowest {
			best, lowest = candidate, distance
		}
	}
	return best, lowest <= 2
}

// mappings returns the items of a section that lists mappings.
func (v value) mappings() []value {
	if isNull(v.node) {
		return nil
	}
	if v.node.Kind != yaml.SequenceNode {
		v.fail("expected a list, with `- ` before each entry, found %s", v.shape())
		return nil
	}
	return slices.DeleteFunc(v.oneOrMany(), func(item value) bool {
		if item.node.Kind != yaml.MappingNode {
			item.fail("expected `key: value` pairs in each entry, found %s", item.shape())
		}
		return item.node.Kind != yaml.MappingNode
	})
}

func (v value) oneOrMany() []value {
	if v.node.Kind != yaml.SequenceNode {
		return []value{v}
	}
	items := make([]value, len(v.node.Content))
	for i, node := range v.node.Content {
		items[i] = v.child(v.key, node.Line, node)
	}
	return items
}

// text returns a scalar as it was written, so that `version: 1.10` stays "1.10".
func (v value) text() (string, bool) {
	if v.node.Kind != yaml.ScalarNode || isNull(v.node) || v.node.Value == "" {
		v.fail("expected text, found %s", v.shape())
		return "", false
	}
	return v.node.Value, true
}

func (v value) shape() string {
	switch {
	case v.node.Kind == yaml.MappingNode:
		return "`key: value` pairs"
	case v.node.Kind == yaml.SequenceNode:
		return "a list"
	case isNull(v.node) || v.node.Value == "":
		return "nothing"
	}
	return "text"
}

// one reads a scalar through convert.
func one[T any](v value, convert func(string) (T, error)) (result T) {
	text, ok := v.text()
	if !ok {
		return result
	}
	result, err := convert(text)
	if err != nil {
		v.fail("%v", err)
	}
	return result
}

// list reads one scalar or a list of them, which may be empty.
func list[T any](v value, convert func(string) (T, error)) []T {
	if isNull(v.node) {
		return nil
	}
	var results []T
	for _, item := range v.oneOrMany() {
		results = append(results, one(item, convert))
	}
	return results
}

// selector is a list that may not be empty, since it would then select everything.
func selector[T any](v value, convert func(string) (T, error)) []T {
	results := list(v, convert)
	if len(results) == 0 {
		v.fail("is empty; give a value, or remove the key")
	}
	return results
}

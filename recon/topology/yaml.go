package topology

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

// diagnostics collects every fault of a load, so that one run shows them all.
type diagnostics struct {
	problems []Problem
	warnings []string
	// expanded counts the nodes reached through aliases, which can multiply without limit.
	expanded int
}

const maxAliasNodes = 1 << 17

func (d *diagnostics) err() error {
	if len(d.problems) == 0 {
		return nil
	}
	return &Error{Format: FormatTopology, Problems: d.problems}
}

// parseYAML returns the documents of a file that are not empty.
func (d *diagnostics) parseYAML(file string, content []byte) []field {
	var documents []field
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	for {
		var node yaml.Node
		if err := decoder.Decode(&node); errors.Is(err, io.EOF) {
			return documents
		} else if err != nil {
			d.problems = append(d.problems, syntaxProblem(file, err))
			return nil
		}
		if document := (field{log: d, file: file}).decode(node.Content[0], nil); document.v != nil {
			documents = append(documents, document)
		}
	}
}

func syntaxProblem(file string, err error) Problem {
	p := Problem{File: file, Line: 1, Cause: strings.TrimPrefix(err.Error(), "yaml: ")}
	if place, cause, ok := strings.Cut(p.Cause, ": "); ok {
		if line, err := strconv.Atoi(strings.TrimPrefix(place, "line ")); err == nil {
			p.Line, p.Cause = line, cause
		}
	}
	// An unquoted password that starts with * reads as an alias, which the parser would quote.
	if strings.HasPrefix(p.Cause, "unknown anchor") {
		p.Cause = "an alias names no anchor; quote values that start with *"
	}
	p.Cause = "invalid YAML: " + p.Cause
	return p
}

// decode fills f from a node. aliases are the anchors being expanded.
func (f field) decode(node *yaml.Node, aliases []*yaml.Node) field {
	f.line, f.present = node.Line, true
	if len(aliases) > 0 {
		if f.log.expanded++; f.log.expanded == maxAliasNodes {
			f.failf("expands through too many aliases")
		}
	}
	if f.log.expanded >= maxAliasNodes {
		return f
	}
	switch node.Kind {
	case yaml.AliasNode:
		if slices.Contains(aliases, node.Alias) {
			f.failf("contains itself")
			return f
		}
		return f.decode(node.Alias, append(aliases, node.Alias))
	case yaml.SequenceNode:
		items := make([]field, len(node.Content))
		for i, item := range node.Content {
			items[i] = f.beneath(fmt.Sprintf("%s[%d]", f.path, i)).decode(item, aliases)
		}
		f.v = items
	case yaml.MappingNode:
		f.v = f.decodeMembers(node, aliases)
	default:
		f.v = scalar(node)
	}
	return f
}

func (f field) decodeMembers(node *yaml.Node, aliases []*yaml.Node) map[string]field {
	members := map[string]field{}
	var merged []field
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0]
		member := f.beneath(strings.TrimPrefix(f.path+"."+key.Value, ".")).decode(pair[1], aliases)
		member.line = key.Line
		if key.Tag == "!!merge" {
			if merged, _ = member.v.([]field); merged == nil {
				merged = []field{member}
			}
			continue
		}
		if key.Kind != yaml.ScalarNode {
			member.failf("has a key that is not plain text")
		} else if members[key.Value].present {
			member.failf("is given twice")
		}
		members[key.Value] = member
	}
	for _, source := range merged {
		for key, member := range source.members() {
			if !members[key].present {
				members[key] = member
			}
		}
	}
	return members
}

var decimal = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:\+|(-))?0*([0-9]*)(?:\.([0-9]*))?([eE][-+]?[0-9]+)?$`)
})

// scalar follows YAML 1.2, where the library would follow 1.1: dates and 1_000 are text, and 010 is ten.
func scalar(node *yaml.Node) any {
	text := node.Value
	switch node.ShortTag() {
	case "!!null":
		return nil
	case "!!bool":
		return strings.EqualFold(text, "true")
	case "!!int", "!!float":
		if m := decimal().FindStringSubmatch(text); m != nil {
			if m[2] == "" {
				m[2] = "0"
			}
			return json.Number(m[1] + m[2] + strings.TrimSuffix("."+m[3], ".") + m[4])
		}
		prefixed := strings.HasPrefix(text, "0x") || strings.HasPrefix(text, "0o")
		if n, ok := new(big.Int).SetString(text, 0); ok && prefixed && !strings.Contains(text, "_") {
			return json.Number(n.String())
		}
	}
	return text
}

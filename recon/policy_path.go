package recon

import (
	"strconv"
	"strings"
	"unicode"
)

// Path leads from a resource to one of its attributes.
type Path []Step

// Step is a field name or map key, or with IsIndex a position in a list.
type Step struct {
	Name    string
	Index   int
	IsIndex bool
}

// Field returns p extended by a field name or map key. Like append, it may reuse
// p's storage, which suits a depth-first walk: clone a path to keep it.
func (p Path) Field(name string) Path { return append(p, Step{Name: name}) }

// Element returns p extended by a list position. It shares storage as [Path.Field] does.
func (p Path) Element(index int) Path { return append(p, Step{Index: index, IsIndex: true}) }

// String prints the path as in tags.Team, rule[0].port or tags["a/b"].
// The text is one printable line, and as a [Pattern] it names this very path.
func (p Path) String() string {
	var buf [128]byte
	text := buf[:0]
	for i, step := range p {
		switch {
		case step.IsIndex:
			text = append(strconv.AppendInt(append(text, '['), int64(step.Index), 10), ']')
		case !isPlainName(step.Name):
			// A star that is part of a name must not read as a wildcard.
			quoted := strings.ReplaceAll(strconv.Quote(step.Name), "*", `\*`)
			text = append(append(append(text, '['), quoted...), ']')
		case i > 0:
			text = append(append(text, '.'), step.Name...)
		default:
			text = append(text, step.Name...)
		}
	}
	return string(text)
}

// MarshalText prints the path as [Path.String] does.
func (p Path) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText reads the path as [ParsePath] does.
func (p *Path) UnmarshalText(text []byte) (err error) {
	*p, err = ParsePath(string(text))
	return err
}

func isPlainName(name string) bool {
	for _, r := range name {
		if r != '_' && r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return false
		}
	}
	return name != ""
}

package topology

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// field is a YAML value and its place. A read of the wrong type records a problem and gives a zero value.
type field struct {
	log        *diagnostics
	file, path string
	line       int
	// v is a decoded scalar, a []field or a map[string]field.
	v       any
	present bool
}

func (f field) beneath(path string) field {
	return field{log: f.log, file: f.file, path: path, line: f.line}
}

func (f field) problemf(format string, args ...any) Problem {
	subject := f.path
	if subject == "" {
		subject = "the document"
	}
	return Problem{f.file, f.line, subject + " " + fmt.Sprintf(format, args...)}
}

func (f field) failf(format string, args ...any) {
	f.log.problems = append(f.log.problems, f.problemf(format, args...))
}

func (f field) warnf(format string, args ...any) {
	f.log.warnings = append(f.log.warnings, f.problemf(format, args...).String())
}

// get gives a member, which may be absent. Call members first to insist that f is a map.
func (f field) get(key string) field {
	if members, _ := f.v.(map[string]field); members[key].present {
		return members[key]
	}
	return f.beneath(strings.TrimPrefix(f.path+"."+key, "."))
}

// warnOfTypos names each unknown key that is nearly a known one. The format allows unknown
// keys, but a misspelt config would go unread and so never differ.
func (f field) warnOfTypos(known ...string) {
	members, _ := f.v.(map[string]field)
	for _, key := range sortedKeys(members) {
		near := func(name string) bool {
			return levenshtein.ComputeDistance(strings.ToLower(key), strings.ToLower(name)) <= min(2, len(name)/3)
		}
		if i := slices.IndexFunc(known, near); i >= 0 && !slices.Contains(known, key) {
			members[key].warnf("is not read; did you mean %s?", known[i])
		}
	}
}

// need gives a member that must be there, if f is.
func (f field) need(key string) field {
	member := f.get(key)
	if _, isMap := f.v.(map[string]field); isMap && !member.present {
		member.failf("is required")
	}
	return member
}

func read[T any](f field, what string) T {
	v, ok := f.v.(T)
	if f.present && !ok {
		f.failf("must be %s", what)
	}
	return v
}

func (f field) members() map[string]field { return read[map[string]field](f, "a map") }

func (f field) items() []field { return read[[]field](f, "a list") }

// text reads a non-empty string.
func (f field) text() string {
	return f.textThat("a non-empty string", func(s string) bool { return s != "" })
}

func (f field) slug() string {
	return f.textThat("a slug: lower-case letters and digits joined by hyphens, 64 at most", isSlug)
}

func (f field) oneOf(choices ...string) string {
	return f.textThat("one of "+strings.Join(choices, ", "), func(s string) bool { return slices.Contains(choices, s) })
}

func (f field) textThat(what string, valid func(string) bool) string {
	if s, ok := f.v.(string); ok && valid(s) {
		return s
	}
	if f.present {
		f.failf("must be %s", what)
	}
	return ""
}

// slugs is nil only for an absent list.
func (f field) slugs() []string {
	if !f.present {
		return nil
	}
	slugs := []string{}
	for _, item := range f.items() {
		slugs = append(slugs, item.slug())
	}
	return slugs
}

// json gives the value without its places.
func (f field) json() any {
	switch v := f.v.(type) {
	case map[string]field:
		members := make(object, len(v))
		for key, member := range v {
			members[key] = member.json()
		}
		return members
	case []field:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = item.json()
		}
		return items
	}
	return f.v
}

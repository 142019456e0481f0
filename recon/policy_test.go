package recon_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/driftline-dev/driftline/recon"
)

func parsedPath(t testing.TB, text string) recon.Path {
	t.Helper()
	path, err := recon.ParsePath(text)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestPathPrints(t *testing.T) {
	var root recon.Path
	for want, path := range map[string]recon.Path{
		"":                  root,
		"tags.Team":         root.Field("tags").Field("Team"),
		"rule[0].port":      root.Field("rule").Element(0).Field("port"),
		`tags["a/b"]`:       root.Field("tags").Field("a/b"),
		`["a.b"].größe`:     root.Field("a.b").Field("größe"),
		`a[""]["\*\x1b"]`:   root.Field("a").Field("").Field("*\x1b"),
		`a["say \"hi\""].0`: root.Field("a").Field(`say "hi"`).Field("0"),
	} {
		if got := path.String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestPatternMatches(t *testing.T) {
	for _, c := range []struct {
		pattern  string
		yes, not []string
	}{
		{"tags", []string{"tags", "tags.Team", "tags[0].a"}, []string{"", "tags_all", "a.tags", "Tags"}},
		{"tags.*", []string{"tags.Team", `tags["a/b"].c`, "tags[0]"}, []string{"tags"}},
		{"tags.aws:*", []string{`tags["aws:x"]`}, []string{"tags.aws"}},
		{`tags["k8s.io/*"]`, []string{`tags["k8s.io/a"]`}, []string{"tags.k8s"}},
		{`tags["\*"]`, []string{`tags["\*"]`}, []string{"tags.a"}},
		{"a*b*a", []string{"aba", "axbbxa"}, []string{"ab", "aa", "ba"}},
		{"ab*ba", []string{"abba"}, []string{"aba"}},
		{"rule[*].port", []string{"rule[3].port"}, []string{"rule.port", "rule.a.port"}},
		{"rule.*.port", []string{"rule[3].port", "rule.a.port", "rule[0].a.port"}, []string{"rule.port"}},
		{"rule[1]", []string{"rule[1].port"}, []string{"rule[0][1]", "rule.1"}},
		{"versioning.enabled", []string{"versioning[0].enabled", "versioning[0][2].enabled"}, []string{"versioning[0]"}},
		{"**.license", []string{"license", "a[0].b.license.key"}, []string{"a.licenses"}},
		{"a.**.b.c", []string{"a.b.c", "a.b.b[0].c", "a.x.b.x.b.c"}, []string{"a.b.x.c", "b.c"}},
		{"**", []string{"", "a"}, nil},
	} {
		pattern, err := recon.ParsePattern(c.pattern)
		if err != nil {
			t.Fatal(err)
		}
		for _, path := range slices.Concat(c.yes, c.not) {
			if got, want := pattern.Match(parsedPath(t, path)), slices.Contains(c.yes, path); got != want {
				t.Errorf("%s matches %s = %t", c.pattern, path, got)
			}
		}
	}
}

func TestPatternMatchBeneath(t *testing.T) {
	pattern, _ := recon.ParsePattern("spec.disk.size")
	for path, want := range map[string]bool{"": true, "spec[0]": true, "spec.disk.size.unit": true, "spec.cpu": false} {
		if got := pattern.MatchBeneath(parsedPath(t, path)); got != want {
			t.Errorf("MatchBeneath(%s) = %t", path, got)
		}
	}
}

func TestBadPatternsAreRefused(t *testing.T) {
	for _, text := range []string{"", ".a", "a.", "a..b", "a[", "a[]", "a[-1]", "a[b]", "a[0]b", `a["b`, `a["b"c"]`, `a["\q"]`, "a**", "a]", " a"} {
		if _, err := recon.ParsePattern(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestPrintedPathMatchesItself(t *testing.T) {
	name := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune(`a*\"[]. `))),
		rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) string { return string(b) }))
	step := rapid.OneOf(
		rapid.Map(name, func(s string) recon.Step { return recon.Step{Name: s} }),
		rapid.Map(rapid.IntMin(0), func(i int) recon.Step { return recon.Step{Index: i, IsIndex: true} }))
	paths := rapid.SliceOfN(step, 1, 80)
	for seed := range 500 {
		path := recon.Path(paths.Example(seed))
		pattern, err := recon.ParsePattern(path.String())
		if err != nil || !pattern.Match(path) || !slices.Equal(parsedPath(t, path.String()), path) {
			t.Fatalf("%s does not read back: %v", path, err)
		}
	}
}

func TestPolicy(t *testing.T) {
	policy := recon.MustPolicy([]string{"etag", "spec.replicas", "*At"}, []string{"region"})
	for path, want := range map[string]bool{"etag": true, "a[0].etag.b": true, "meta.createdAt": true, "spec.replicas": true, "a.spec.replicas": false, "region": false} {
		if got := policy.Ignores(parsedPath(t, path)); got != want {
			t.Errorf("Ignores(%s) = %t", path, got)
		}
	}
	path := parsedPath(t, "spec.disks[2].region")
	if !policy.Immutable(path) || (*recon.Policy)(nil).Immutable(path) {
		t.Error("only the policy that lists region should hold it immutable")
	}
	if allocs := testing.AllocsPerRun(10, func() { policy.Ignores(path) }); allocs != 0 {
		t.Errorf("matching allocates %v times", allocs)
	}
	if _, err := recon.NewPolicy(nil, []string{"a["}); err == nil || !strings.Contains(err.Error(), "immutableFields") {
		t.Errorf("error = %v, want one that names the list", err)
	}
}

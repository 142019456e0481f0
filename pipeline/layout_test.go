package pipeline_test

import (
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/driftline-dev/driftline/pipeline"
)

const teamPattern = `^(?P<team>[^/]+)/(?:\d{4}/)?(?P<workspace>.+)/[^/]+\.json$`

func TestLocate(t *testing.T) {
	for _, c := range []struct {
		pattern, key string
		want         pipeline.Place
	}{
		{"", "prod/net/plan.json", pipeline.Place{Workspace: "prod/net"}},
		{"", "prod/net/_desired/v1/tree.yaml", pipeline.Place{Workspace: "prod/net", IsBaseline: true}},
		{"", "prod/not_desired/plan", pipeline.Place{Workspace: "prod/not_desired"}},
		{"", "plan.json", pipeline.Place{}},
		{"", "_desired/tree.yaml", pipeline.Place{}},
		{"", "prod/", pipeline.Place{}},
		{"", "prod/../plan", pipeline.Place{}},
		{teamPattern, "core/2026/prod/net/a.json", pipeline.Place{Workspace: "prod/net", Labels: map[string]string{"team": "core"}}},
		{teamPattern, "core/prod/notes.txt", pipeline.Place{}},
		{teamPattern, "prod/net/_desired/a.json", pipeline.Place{Workspace: "prod/net", IsBaseline: true}},
		{teamPattern, "prod/net/" + pipeline.NewName(time.Now()), pipeline.Place{Workspace: "prod/net"}},
	} {
		layout, err := pipeline.NewLayout(c.pattern)
		must(t, err)
		if got, ok := layout.Locate(c.key); ok != (c.want.Workspace != "") || ok && !cmp.Equal(got, c.want, cmpopts.EquateEmpty()) {
			t.Errorf("Locate(%q) = %+v, %v; want %+v", c.key, got, ok, c.want)
		}
	}
}

func TestBadPatternsAndNamesAreRefused(t *testing.T) {
	for _, pattern := range []string{"(", "^(.+)/[^/]+$"} {
		if _, err := pipeline.NewLayout(pattern); err == nil {
			t.Errorf("the pattern %q was taken", pattern)
		}
	}
	for _, bad := range []string{"", ".", "..", "../w", "/w", "w/", "a//b", `a\b`, "a\nb", "\xff", "w/_desired", "_desired", ".git/w", strings.Repeat("a", 201)} {
		_, workspaceErr := pipeline.Layout{}.ScanKey(bad, "plan")
		_, nameErr := pipeline.Layout{}.BaselineKey("w", bad)
		if workspaceErr == nil || nameErr == nil {
			t.Errorf("%q as a workspace gave %v, and as a name %v", bad, workspaceErr, nameErr)
		}
	}
}

func TestAKeyThatIsMadeLeadsBackToItsWorkspace(t *testing.T) {
	part := rapid.SampledFrom([]string{"prod", "a b", "2026", "x.json", "_desired", "..", "é", "driftline-1"})
	rapid.Check(t, func(t *rapid.T) {
		layout, _ := pipeline.NewLayout(rapid.SampledFrom([]string{"", teamPattern}).Draw(t, "pattern"))
		workspace, name := strings.Join(rapid.SliceOfN(part, 1, 4).Draw(t, "workspace"), "/"), part.Draw(t, "name")
		for isBaseline, keyOf := range map[bool]func(string, string) (string, error){false: layout.ScanKey, true: layout.BaselineKey} {
			key, err := keyOf(workspace, name)
			if err != nil {
				continue
			}
			if place, _ := layout.Locate(key); place.Workspace != workspace || place.IsBaseline != isBaseline || !strings.HasPrefix(key, layout.Prefix(workspace)) {
				t.Fatalf("the key %q is placed at %+v", key, place)
			}
		}
	})
}

func TestMetadataSurvivesEncoding(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := pipeline.Metadata{
			Labels:     rapid.MapOfN(rapid.StringN(1, 10, -1), rapid.StringN(0, 10, -1), 0, 5).Draw(t, "labels"),
			Partial:    rapid.Bool().Draw(t, "partial"),
			ObservedAt: time.Unix(0, rapid.Int64Min(1).Draw(t, "time")),
		}
		encoded, err := want.Encode()
		if got, warnings := pipeline.DecodeMetadata(encoded); err != nil || warnings != nil || !cmp.Equal(got, want, cmpopts.EquateEmpty()) {
			t.Fatalf("got %+v, %v, %v", got, warnings, err)
		}
	})
}

func TestUnreadableMetadataIsWarnedOfAndNeverQuoted(t *testing.T) {
	got, warnings := pipeline.DecodeMetadata(map[string]string{
		pipeline.MetaLabels: "run=https://ci/1?a=b, CANARY,x=%zz", pipeline.MetaPartial: "CANARY", pipeline.MetaObservedAt: "CANARY",
	})
	if !maps.Equal(got.Labels, map[string]string{"run": "https://ci/1?a=b"}) || !got.Partial || !got.ObservedAt.IsZero() {
		t.Errorf("got %+v", got)
	}
	if len(warnings) != 3 || strings.Contains(strings.Join(warnings, ""), "CANARY") {
		t.Errorf("warnings = %q", warnings)
	}
	if _, err := (pipeline.Metadata{Labels: map[string]string{"a": strings.Repeat("é", 400)}}).Encode(); err == nil {
		t.Error("labels that S3 cannot hold were encoded")
	}
}

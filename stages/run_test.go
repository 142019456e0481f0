package stages

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/driftline-dev/driftline/drift"
	"github.com/driftline-dev/driftline/rules"
)

func run(t *testing.T, in Input, cfg Config, content string) drift.Scan {
	t.Helper()
	in.Body = strings.NewReader(content)
	scan, err := Run(in, cfg)
	if err != nil {
		t.Fatal(err)
	}
	return scan
}

func TestObservedAt(t *testing.T) {
	at := uploadTime.Add
	var none time.Time
	for _, tt := range []struct {
		name                             string
		modified, declared, stated, want time.Time
	}{
		{"metadata first", uploadTime, at(-time.Minute), at(-time.Hour), at(-time.Minute)},
		{"then the plan's time", uploadTime, none, at(-time.Hour), at(-time.Hour)},
		{"then the object's", uploadTime, none, none, uploadTime},
		{"an hour ahead", uploadTime, none, at(time.Hour), at(time.Hour)},
		{"a plan from the future", uploadTime, none, at(time.Hour + time.Second), uploadTime},
		{"metadata from the future", uploadTime, at(48 * time.Hour), at(-time.Hour), uploadTime},
		{"an object without a time", none, none, uploadTime, uploadTime},
	} {
		content := plan{extra: `"timestamp":` + jsonOf(tt.stated)}.String()
		if got := run(t, Input{ModifiedAt: tt.modified, ObservedAt: tt.declared}, Config{}, content).ObservedAt; !got.Equal(tt.want) {
			t.Errorf("%s: got %s, want %s", tt.name, got, tt.want)
		}
	}
}

func TestTheRowCarriesWhatTheStoreAndTheRulesSay(t *testing.T) {
	set, err := rules.Parse("rules.yaml", []byte(`workspaces: [{match: "prod/**", labels: {env: prod, team: ops}, expect_every: 1h}]`))
	if err != nil {
		t.Fatal(err)
	}
	in := Input{Workspace: "prod/web", Partial: true, Labels: map[string]string{"team": "web", "run": "https://u:CANARY@ci/1"}}
	for content, coverage := range map[string]drift.Coverage{pendingPlan(): drift.CoveragePartial, "": drift.CoverageNone} {
		scan := run(t, in, Config{Rules: set}, content)
		if scan.Coverage != coverage || scan.ExpectEvery != 3600 || scan.RulesHash != set.Hash() ||
			fmt.Sprint(scan.Labels) != "map[env:prod run:https://(sensitive)@ci/1 team:web]" {
			t.Errorf("scan %s", jsonOf(scan))
		}
	}
}

func TestLimitsReject(t *testing.T) {
	edit := func(address string) entry {
		return entry{address: address, before: `{"v":[[1]]}`, after: `{"v":[[2]]}`}
	}
	content := plan{drift: []entry{edit("a.a"), edit("a.b")}, changes: []entry{edit("a.b"), edit("a.c")}}.String()
	for limits, want := range map[Limits]drift.Status{
		{MaxFindings: 3}: drift.StatusDrifted,
		{MaxFindings: 2}: drift.StatusRejected,
		{MaxFindings: 1}: drift.StatusRejected,
		{MaxDepth: 5}:    drift.StatusRejected,
		{MaxBytes: 100}:  drift.StatusRejected,
	} {
		if scan := run(t, Input{}, Config{Limits: limits}, content); scan.Status != want {
			t.Errorf("%+v: %s, want %s", limits, scan.Status, want)
		}
	}
}

func TestAFailedReadIsAnErrorAndNoVerdict(t *testing.T) {
	outage := errors.New("connection reset")
	body := io.MultiReader(strings.NewReader(pendingPlan()[:30]), iotest.ErrReader(outage))
	if _, err := Run(Input{Body: body}, Config{}); !errors.Is(err, outage) {
		t.Errorf("error %v", err)
	}
}

func TestStagesRunInOrder(t *testing.T) {
	var ended []string
	run(t, Input{}, Config{OnStage: func(name string) func() { return func() { ended = append(ended, name) } }}, pendingPlan())
	if want := []string{"parse", "redact", "bound", "match", "classify"}; !slices.Equal(ended, want) {
		t.Errorf("got %v, want %v", ended, want)
	}
}

func TestAFaultInRedactionRejectsTheObject(t *testing.T) {
	cfg := Config{OnStage: func(name string) func() {
		if name == "redact" {
			panic("CANARY")
		}
		return func() {}
	}}
	scan := run(t, Input{}, cfg, pendingPlan(entry{before: `{}`, after: `{"password":"CANARY"}`}))
	if outcomeOf(scan) != "rejected none 0" {
		t.Errorf("scan %s", jsonOf(scan))
	}
	assertNoLeak(t, scan)
}

func TestNothingBetweenTheStagesPrintsAnOriginal(t *testing.T) {
	doc, findings := judged(t, pendingPlan(entry{before: `{}`, after: `{"v":"CANARY"}`, extra: `"after_sensitive":{"v":true}`}))
	for _, verb := range []string{"%v", "%+v", "%#v", "%s"} {
		if text := fmt.Sprintf(strings.Repeat(verb, 3), doc, doc.changes[0].leaves[0], findings[0]); strings.Contains(text, "CANARY") {
			t.Errorf("%s prints %s", verb, text)
		}
	}
}

func TestARowKeepsNoneOfThePlanInMemory(t *testing.T) {
	const ballast = 2 << 20
	side := func(v string) string {
		return `{"id":"i-1","v":"` + v + `","ballast":"` + strings.Repeat("x", ballast) + `"}`
	}
	content := pendingPlan(entry{before: side("a"), after: side("b")})
	heap := func() int64 {
		runtime.GC()
		runtime.GC() // pools are emptied by the second
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := heap()
	scan := scanOf(t, content, "")
	if grown := heap() - before; grown > ballast/2 {
		t.Errorf("the row keeps %d bytes", grown)
	}
	runtime.KeepAlive(content)
	assertAttrs(t, onlyFinding(t, scan), "v: a | a | b")
}

package stages

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/driftline-dev/driftline/drift"
)

func outcomeOf(scan drift.Scan) string {
	return fmt.Sprint(scan.Status, " ", scan.Coverage, " ", len(scan.Findings))
}

func TestPlanStatusAndCoverage(t *testing.T) {
	prior := func(modes ...string) string {
		var resources []string
		for _, mode := range modes {
			resources = append(resources, `{"mode":"`+mode+`","values":{}}`)
		}
		return `"prior_state":{"values":{"root_module":{"resources":[` + strings.Join(resources, ",") + `]}}}`
	}
	kept := `"resource_changes":[` + unchanged("a.b", `{}`).String() + `]`
	only := func(e string) string { return `"resource_changes":[` + e + `]` }
	for _, tt := range []struct{ members, want string }{
		{prior(), "clean full 0"},
		{prior("data"), "clean full 0"},
		{prior("managed"), "clean out_of_band 0"},
		{prior("managed") + `,"complete":false`, "clean partial 0"},
		{prior("managed", "data") + "," + kept, "clean full 0"},
		{prior("managed", "managed") + "," + kept, "clean partial 0"},
		{prior("managed") + "," + only(entry{actions: "create", after: `{}`}.String()), "drifted partial 1"},
		{kept + `,"deferred_changes":[{}]`, "clean partial 0"},
		{kept + `,"errored":true`, "errored none 0"},
		{`"resource_drift":[` + entry{actions: "delete", before: `{}`}.String() + `]`, "drifted out_of_band 1"},
		{`"resource_drift":[` + entry{before: `{"a":1,"b":2}`, after: `{"b":2,"a":1}`}.String() + `],` + kept, "clean full 0"},
		{only(`{"mode":"data","change":{"actions":["delete"]}},{"mode":"ephemeral","change":{"actions":["open"]}}`), "clean full 0"},
		{only(`{"address":"a.b","change":{"actions":[],"before":{"v":1},"after":{"v":1}}}`), "clean full 0"},
		{only(`{"address":"a.b"}`), "drifted full 1"},
		{only(`{"address":"a.b","change":{"actions":["update"],"before":[1],"after":"x"}}`), "drifted full 1"},
		{only(`"a.b"`), "rejected none 0"},
		{only(`"a.b",` + entry{actions: "create", after: `{}`}.String()), "drifted partial 1"},
		{`"resource_changes":{"a.b":{}}`, "rejected none 0"},
	} {
		if got := outcomeOf(scanOf(t, `{"format_version":"1.2","planned_values":{},`+tt.members+`}`, "")); got != tt.want {
			t.Errorf("got %q, want %q for %s", got, tt.want, tt.members)
		}
	}
}

func TestANewResourceShowsOnlyWhatItOpens(t *testing.T) {
	scan := scanOf(t, pendingPlan(entry{actions: "create", after: `{"cidr_ipv4":"0.0.0.0/0","from_port":22,"name":"ssh"}`}), "")
	assertAttrs(t, onlyFinding(t, scan), "cidr_ipv4: null | null | 0.0.0.0/0", "from_port: null | null | 22")
}

// reportWith returns a clean report from an action that measures drift. Later members win.
func reportWith(members string) string {
	return `{"added":0,"changed":0,"destroyed":0,"drifted":false,"summary":[],"status":"completed",` +
		`"drift_added":0,"drift_changed":0,"drift_destroyed":0,"drift_summary":[],` + cmp.Or(members, `"detail":""`) + `}`
}

func reportedUpdate(section, name, before, after string) string {
	return fmt.Sprintf(`"%schanged":1,"%[1]ssummary":[{"address":"module.m[\"a.b\"].aws_lambda_function.f","actions":["update"],`+
		`"attrs":[{"name":%s,"before":%s,"after":%s}]}]`, section, jsonOf(name), before, after)
}

func TestReportStatusAndCoverage(t *testing.T) {
	for content, want := range map[string]string{
		reportWith(""): "clean full 0",
		`{"added":0,"changed":0,"destroyed":0,"drifted":false,"summary":[]}`:            "clean partial 0",
		`{"status":"failed","detail":"init failed"}`:                                    "errored none 0",
		reportWith(`"truncated":true`):                                                  "clean partial 0",
		reportWith(`"status":"failed"`):                                                 "errored none 0",
		reportWith(`"unparseable":true`):                                                "rejected none 0",
		reportWith(`"added":2`):                                                         "rejected none 0",
		reportWith(`"drifted":true`):                                                    "rejected none 0",
		reportWith(`"drift_destroyed":1`):                                               "rejected none 0",
		reportWith(`"added":"CANARY"`):                                                  "rejected none 0",
		reportWith(reportedUpdate("", "n", `"1"`, `"2"`)):                               "drifted full 1",
		reportWith(reportedUpdate("", "n", `"1"`, `"2"`) + `,"added":600`):              "drifted partial 1",
		reportWith(reportedUpdate("drift_", "tags", `null`, `"{}"`)):                    "clean full 1",
		reportWith(reportedUpdate("drift_", "n", `"1"`, `"2"`) + `,"unparseable":true`): "drifted partial 1",
	} {
		scan := scanOf(t, content, "")
		if got := outcomeOf(scan); got != want {
			t.Errorf("got %q, want %q for %s", got, want, content)
		}
		assertNoLeak(t, scan)
	}
}

func TestAReportIsRedactedAgain(t *testing.T) {
	for _, tt := range []struct{ name, before, after, want string }{
		{"delay", "5", "0", "delay: 5 | 5 | 0"},
		{`tags["a/b"]`, "x", "y", `tags["a/b"]: x | x | y`},
		{"v", drift.Masked, drift.Masked, "v" + maskedChange},
		{"v", "same…", "same…", "v: same… | same… | same… [clipped]"},
		{"db_password", "CANARY-1", "CANARY-2", "db_password" + maskedChange},
		{"set[2].value", "CANARY-1", "CANARY-2", "set[2].value" + maskedChange},
		{"environment[0].variables.A", "CANARY-1", "CANARY-2", "environment[0].variables.A" + maskedChange},
		{"environment", `[{"variables":{"A":"CANARY","LOG":"info"}}]`, `[{"variables":{"A":"CANARY","LOG":"warn"}}]`, "environment[0].variables.LOG: info | info | warn"},
		{"environment", `[{"variables":{"A":"CANARY…`, `[]`, "environment: (sensitive) | (sensitive) | (sensitive) [masked clipped]"},
		{"containers", `[{"environment":[{"name":"A","value":"CANARY…`, `[]`, "containers: (sensitive) | (sensitive) | (sensitive) [masked clipped]"},
	} {
		f := onlyFinding(t, scanOf(t, reportWith(reportedUpdate("", tt.name, jsonOf(tt.before), jsonOf(tt.after))), ""))
		assertAttrs(t, f, tt.want)
		if f.Type != "aws_lambda_function" || f.Module != `module.m["a.b"]` {
			t.Errorf("type %q in module %q", f.Type, f.Module)
		}
	}
	unmasked := reportWith(reportedUpdate("", "v", `"CANARY-1"`, `"CANARY-2"`) + `,"unmasked":true`)
	assertAttrs(t, onlyFinding(t, scanOf(t, unmasked, "")), "v"+maskedChange)
}

func TestAFailureIsAnErroredScan(t *testing.T) {
	scan := scanOf(t, jsonOf(Failure{Error: "Error: cannot clone https://ci:CANARY@host/m", Step: "tofu init", ExitCode: 1}), "")
	want := "tofu init failed with exit code 1: Error: cannot clone https://(sensitive)@host/m"
	if outcomeOf(scan) != "errored none 0" || scan.Kind != drift.KindPlan || scan.Format != drift.FormatFailure || scan.Reason != want {
		t.Errorf("scan %s", jsonOf(scan))
	}
}

func TestAnAfterThatIsLeftOutMayBeUnknown(t *testing.T) {
	const content = `{"resource_changes":[{"address":"a.b","change":{"actions":["update"],"before":{"v":1},"after_unknown":{"v":true}}}]}`
	assertAttrs(t, onlyFinding(t, scanOf(t, content, "")), "v: 1 | 1 | (known after apply) [unknown]")
}

func TestAnElementThatBecomesUnknownIsNotRemoved(t *testing.T) {
	content := pendingPlan(entry{before: `{"v":[1,{"a":1}]}`, after: `{"v":[2,null]}`, extra: `"after_unknown":{"v":[false,true]}`})
	assertAttrs(t, onlyFinding(t, scanOf(t, content, "")), "v[0]: 1 | 1 | 2", `v[1]: {"a":1} | {"a":1} | (known after apply) [unknown]`)
}

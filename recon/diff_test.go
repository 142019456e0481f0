package recon_test

import (
	"encoding/json"
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/driftline-dev/driftline/recon"
)

type diffRule struct {
	ID   string `json:"id,omitempty" recon:"server-managed,read-only"`
	Port int    `json:"port"`
	Note string `json:"note,omitempty"`
	Pin  string `json:"pin,omitempty" recon:"sensitive"`
}

type diffMeta struct {
	Zone string `json:"zone,omitempty" recon:"immutable"`
}

type diffServer struct {
	diffMeta
	ID      string            `json:"id,omitempty" recon:"server-managed,read-only,immutable"`
	ETag    string            `json:"etag,omitempty"`
	Size    *json.Number      `json:"size"`
	Public  *bool             `json:"public,omitzero"`
	Expires time.Time         `json:"expires,omitzero"`
	Login   string            `json:"login,omitempty" recon:"write-only"`
	Owner   *string           `json:"owner" recon:"nullable"`
	Bucket  string            `json:"bucket,omitempty" recon:"variant"`
	Tags    map[string]string `json:"tags,omitzero"`
	Rules   []diffRule        `json:"rules,omitzero"`
	Groups  []string          `json:"groups,omitzero" recon:"unordered"`
	Peer    *diffServer       `json:"peer,omitzero"`
	Extra   any               `json:"extra,omitzero"`
}

func diffPolicy() *recon.Policy {
	return recon.MustPolicy([]string{"etag", "tags.aws:*"}, []string{"region"})
}

func serverFrom(t *testing.T, text string) (server *diffServer) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &server); err != nil {
		t.Fatal(err)
	}
	return server
}

func TestDiff(t *testing.T) {
	const same = "no changes"
	for name, c := range map[string]struct{ desired, actual, want string }{
		"unset fields":         {`{}`, `{"size":1,"tags":{"a":"b"},"rules":[{}],"id":"x"}`, same},
		"explicit zero":        {`{"public":false}`, `{"public":true}`, "~ public: true -> false"},
		"explicit null":        {`{}`, `{"owner":"ops"}`, `- owner: "ops"`},
		"ignored at depth":     {`{"peer":{"etag":"1"},"tags":{}}`, `{"peer":{"etag":"2"},"tags":{"aws:x":"y"}}`, same},
		"empty and absent":     {`{"tags":{},"rules":[]}`, `{}`, same},
		"map entries":          {`{"tags":{"a":"1","b/c":""}}`, `{"tags":{"a":"2","d":"3"}}`, "~ tags.a: \"2\" -> \"1\"\n+ tags[\"b/c\"]: \"\"\n- tags.d: \"3\""},
		"an empty entry":       {`{"extra":{"a":{}}}`, `{"extra":{}}`, "+ extra.a: {}"},
		"big integers":         {`{"size":9007199254740993}`, `{"size":9007199254740992}`, "~ size: 9007199254740992 -> 9007199254740993"},
		"spelling":             {`{"size":1e2,"expires":"2030-01-01T01:00:00+01:00"}`, `{"size":100.0,"expires":"2030-01-01T00:00:00Z"}`, same},
		"another type":         {`{"extra":"1"}`, `{"extra":[1]}`, `~ extra: [1] -> "1"`},
		"one insertion":        {`{"rules":[{"port":1},{"port":2},{"port":3}]}`, `{"rules":[{"port":2,"id":"a"},{"port":3}]}`, `+ rules[0]: {"port":1}`},
		"removal and edit":     {`{"rules":[{"port":3,"note":"b"}]}`, `{"rules":[{"port":2,"note":"b"},{"port":1,"id":"a"}]}`, "~ rules[0].port: 2 -> 3\n- rules[1]: {\"port\":1}"},
		"order":                {`{"extra":[1,2]}`, `{"extra":[2,1]}`, "- extra[0]: 2\n+ extra[1]: 2"},
		"unordered":            {`{"groups":["a","b","c"]}`, `{"groups":["c","d","a","b"]}`, `- groups[1]: "d"`},
		"immutable by tag":     {`{"zone":"a","id":"1"}`, `{"zone":"b","id":"2"}`, "~ id: \"2\" -> \"1\" (immutable)\n~ zone: \"b\" -> \"a\" (immutable)"},
		"immutable, newly set": {`{"extra":{"region":"eu"}}`, `{}`, `+ extra.region: "eu" (immutable)`},
		"withheld secret":      {`{"login":"a","peer":{"login":"a"}}`, `{"peer":{"login":"****"}}`, same},
		"disclosed secret":     {`{"login":"a"}`, `{"login":"b"}`, "~ login: (sensitive) -> (sensitive)"},
		"secret in an element": {`{"rules":[{"pin":"a"}]}`, `{}`, `+ rules[0]: {"pin":(sensitive),"port":0}`},
		"secret by name":       {`{"tags":{"API-Key":"a"},"extra":[{"name":"DB_PASSWORD","value":"a"}]}`, `{}`, "+ extra[0]: {\"name\":\"DB_PASSWORD\",\"value\":(sensitive)}\n+ tags.API-Key: (sensitive)"},
		"secret in a URL":      {`{"extra":"pg://u:p/w@db/x"}`, `{}`, `+ extra: "pg://(sensitive)@db/x"`},
		"secrets that text names": {
			`{"groups":["DB_PASSWORD=a","Server=s;Pwd=a","https://x/y?sig=a","run --token a","{\"secret\":\"a\"}","-----BEGIN PRIVATE KEY-----","mode=a token"]}`, `{}`,
			"+ groups[0]: (sensitive)\n+ groups[1]: (sensitive)\n+ groups[2]: (sensitive)\n+ groups[3]: (sensitive)\n" +
				"+ groups[4]: (sensitive)\n+ groups[5]: (sensitive)\n+ groups[6]: \"mode=a token\"",
		},
		"terminal escapes":     {`{"extra":"\u001b\n\u202e<"}`, `{}`, `+ extra: "\u001b\n\u202e<"`},
		"create":               {`{"zone":"a","login":"a","id":"1"}`, `null`, "+ login: (sensitive)\n+ zone: \"a\""},
		"create with nothing":  {`{"etag":"1"}`, `null`, `+ (resource): {"owner":null,"size":null}`},
		"delete":               {`null`, `{"zone":"a","etag":"1"}`, `- zone: "a"`},
		"absent on both sides": {`null`, `null`, same},
	} {
		diff, err := recon.Diff(serverFrom(t, c.desired), serverFrom(t, c.actual), diffPolicy())
		if err != nil || diff.Summary() != c.want || diff.HasChanges() == (c.want == same) {
			t.Errorf("%s: got %v\n%s\nwant\n%s", name, err, diff.Summary(), c.want)
		}
	}
}

func TestDiffOfUntypedResources(t *testing.T) {
	diff, err := recon.Diff(map[string]any{"size": 1}, map[string]any{"size": 2.0, "id": "x"}, nil)
	if err != nil || diff.Summary() != "~ size: 2 -> 1" {
		t.Errorf("got %q, %v", diff.Summary(), err)
	}
	if _, err := recon.Diff(math.NaN(), 1, nil); err == nil {
		t.Error("a state that cannot be encoded compared without an error")
	}
}

func TestDeltaAsJSON(t *testing.T) {
	const want = `{"changes":[{"path":"peer.login","kind":"update","actual":"(sensitive)","desired":"(sensitive)","immutable":true,"sensitive":true}]}`
	policy := diffPolicy().With(recon.MustPolicy(nil, []string{"peer"}))
	diff, _ := recon.Diff(serverFrom(t, `{"etag":"1","peer":{"login":"a"}}`), serverFrom(t, `{"peer":{"login":"b"}}`), policy)
	data, _ := json.Marshal(diff)
	var again recon.Delta
	if err := json.Unmarshal(data, &again); err != nil || string(data) != want || again.Summary() != diff.Summary() {
		t.Errorf("got %s, which reads back as %q, %v", data, again.Summary(), err)
	}
}

func TestDiffOfLongAndDeepLists(t *testing.T) {
	var desired, actual []int
	for i := range 2000 {
		desired, actual = append(desired, i), append(actual, -i-1)
	}
	if diff, _ := recon.Diff(desired, actual, nil); len(diff.Changes) != 2000 {
		t.Errorf("%d changes, want 2000", len(diff.Changes))
	}
	nest := func(leaf string) json.RawMessage {
		return json.RawMessage(strings.Repeat(`[{"a":`, 100) + leaf + strings.Repeat("}]", 100))
	}
	if diff, _ := recon.Diff(nest("1"), nest("2"), nil); len(diff.Changes) != 1 {
		t.Errorf("%d changes, want 1", len(diff.Changes))
	}
}

func TestMerge(t *testing.T) {
	desired := serverFrom(t, `{"id":"1","etag":"mine","size":9007199254740993,"tags":{"a":"1"},"rules":[{"port":1},{"port":2}]}`)
	actual := serverFrom(t, `{"id":"1","etag":"theirs","public":true,"login":"***","bucket":"b","owner":"x",
		"tags":{"b":"2","aws:x":"y"},"rules":[{"id":"r","port":2,"note":"n"}],"peer":{"id":"2","zone":"z","login":"***"}}`)
	for want, actual := range map[string]*diffServer{
		`{"etag":"mine","size":9007199254740993,"owner":null,"tags":{"a":"1"},"rules":[{"port":1},{"port":2}]}`: nil,
		`{"etag":"theirs","size":9007199254740993,"public":true,"owner":null,"tags":{"a":"1","aws:x":"y"},` +
			`"rules":[{"port":1},{"port":2,"note":"n"}],"peer":{"zone":"z","size":null,"owner":null}}`: actual,
	} {
		merged, err := recon.Merge(desired, actual, diffPolicy())
		if got, _ := json.Marshal(merged); err != nil || string(got) != want {
			t.Errorf("got %s, %v\nwant %s", got, err, want)
		}
	}
}

func TestMergeKeepsOnlyWhatIsStillTheSameThing(t *testing.T) {
	type member struct {
		Name  string `json:"name,omitempty"`
		Team  string `json:"team,omitempty"`
		Admin bool   `json:"admin,omitempty"`
	}
	type store struct {
		Bucket string `json:"bucket,omitempty" recon:"variant"`
		Region string `json:"region,omitempty" recon:"variant"`
		Disk   string `json:"disk,omitempty" recon:"variant"`
	}
	type project struct {
		Members []member `json:"members,omitempty"`
		Store   store    `json:"store,omitzero"`
	}
	for _, c := range []struct{ desired, actual, want string }{
		{`{"members":[{"name":"a","team":"y"}]}`, `{"members":[{"name":"a","team":"x","admin":true}]}`, `{"members":[{"name":"a","team":"y","admin":true}]}`},
		{`{"members":[{"name":"b","team":"x"}]}`, `{"members":[{"name":"a","team":"x","admin":true}]}`, `{"members":[{"name":"b","team":"x"}]}`},
		{`{"members":[{"team":"y"}]}`, `{"members":[{"team":"x","admin":true}]}`, `{"members":[{"team":"y"}]}`},
		{`{"store":{"bucket":"b"}}`, `{"store":{"bucket":"b","region":"eu"}}`, `{"store":{"bucket":"b","region":"eu"}}`},
		{`{"store":{"disk":"d"}}`, `{"store":{"bucket":"b","region":"eu"}}`, `{"store":{"disk":"d"}}`},
	} {
		var desired, actual project
		if err := errors.Join(json.Unmarshal([]byte(c.desired), &desired), json.Unmarshal([]byte(c.actual), &actual)); err != nil {
			t.Fatal(err)
		}
		merged, err := recon.Merge(&desired, &actual, nil)
		if got, _ := json.Marshal(merged); err != nil || string(got) != c.want {
			t.Errorf("%s over %s = %s, %v; want %s", c.desired, c.actual, got, err, c.want)
		}
	}
}

func TestMergedStateHasNoDifference(t *testing.T) {
	word := rapid.SampledFrom([]string{"", "a", "b", "etag"})
	rule := rapid.Custom(func(t *rapid.T) diffRule {
		return diffRule{Port: rapid.IntRange(0, 2).Draw(t, "port"), Note: word.Draw(t, "note")}
	})
	servers := rapid.Custom(func(t *rapid.T) *diffServer {
		return &diffServer{
			Tags:   rapid.MapOf(word, word).Draw(t, "tags"),
			Rules:  rapid.SliceOfN(rule, 0, 6).Draw(t, "rules"),
			Groups: rapid.SliceOfN(word, 0, 4).Draw(t, "groups"),
		}
	})
	for seed := range 500 {
		desired, actual := servers.Example(2*seed), servers.Example(2*seed+1)
		merged, err := recon.Merge(desired, actual, diffPolicy())
		if err != nil {
			t.Fatal(err)
		}
		if diff, _ := recon.Diff(desired, merged, diffPolicy()); diff.HasChanges() {
			t.Fatalf("seed %d leaves\n%s", seed, diff.Summary())
		}
	}
}

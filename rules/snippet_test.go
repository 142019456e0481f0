package rules_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/driftline-dev/driftline/recon"
	"github.com/driftline-dev/driftline/rules"
)

func TestIgnoreRuleReadsAsIfTyped(t *testing.T) {
	got := rules.IgnoreRule{
		Name: "web", Workspace: "prod/eu", Type: "aws_instance", Address: `aws_instance.web["a"]`,
		Attrs: []string{"tags.Name", `tags["a/b"]`}, Reason: "It's set: elsewhere",
	}.YAML()
	want := `  - name: web
    workspace: prod/eu
    type: aws_instance
    address: 'aws_instance.web["a"]'
    attrs: [tags.Name, 'tags["a/b"]']
    reason: 'It''s set: elsewhere'
`
	if got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestPastedIgnoreRuleSuppressesItsFindingAlone(t *testing.T) {
	word := rapid.OneOf(
		rapid.StringN(1, 12, -1),
		rapid.StringOfN(rapid.RuneFrom([]rune(`a*\"'[]{}?,.:# `)), 1, 8, -1),
		rapid.SampledFrom([]string{"null", "~", "true", "1e3", "*", "**", "***", "<<", "- a"}),
	)
	for seed := range 1000 {
		words := rapid.SliceOfN(word, 4, 4).Example(seed)
		workspace, subject := "w"+words[0]+"w", rules.Subject{Type: words[1], Address: words[2]}
		path := recon.Path{{Name: "tags"}, {IsIndex: true}, {Name: words[3]}}
		rule := rules.IgnoreRule{Workspace: workspace, Type: subject.Type, Address: subject.Address, Attrs: []string{path.String()}, Reason: words[0]}
		// A second rule for a neighbouring attribute must not take the same name.
		neighbour := rule
		neighbour.Attrs = []string{"tags[1]"}
		set := parsed(t, "ignore:\n"+rule.YAML()+neighbour.YAML())

		scope := set.For(workspace, observed)
		if scope.IgnoreAttr(subject, path) == "" {
			t.Fatalf("%q is not suppressed by:\n%s", words, rule.YAML())
		}
		const other = "something else"
		if set.For("w"+other+"w", observed).IgnoreAttr(subject, path)+
			scope.IgnoreAttr(rules.Subject{Type: other, Address: subject.Address}, path)+
			scope.IgnoreAttr(rules.Subject{Type: subject.Type, Address: other}, path)+
			scope.IgnoreAttr(subject, path[:2:2].Field(other)) != "" {
			t.Fatalf("more than %q is suppressed by:\n%s", words, rule.YAML())
		}
	}
}

package rules_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/driftline-dev/driftline/rules"
)

func compiledSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	schema, err := jsonschema.NewCompiler().Compile("schema.json")
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func TestSchemaAndParserAgreeOnFiles(t *testing.T) {
	schema := compiledSchema(t)
	validate := func(text string) error {
		var document any
		if err := yaml.Unmarshal([]byte(text), &document); err != nil {
			t.Fatal(err)
		}
		return schema.Validate(document)
	}
	for _, text := range []string{everyKey(t), "", "x-anchors: [a]\nignore:\nbuiltin:"} {
		if err := validate(text); err != nil {
			t.Error(err)
		}
	}
	for _, m := range structuralMistakes {
		if validate(m.text) == nil {
			t.Errorf("the schema accepts:\n%s", m.text)
		}
	}
}

// The parser lists the valid words when it meets a wrong one, so it can be asked at every place in the schema.
func TestSchemaAndParserKnowTheSameWords(t *testing.T) {
	listed := regexp.MustCompile(`"zzz".*\(valid (?:keys|values): (.*)\)`)
	places := 0
	compare := func(before, probe, after string, want []string) {
		places++
		_, err := rules.Parse("r", []byte(before+probe+after))
		var got []string
		if found := listed.FindStringSubmatch(fmt.Sprint(err)); found != nil {
			got = strings.Split(found[1], ", ")
		}
		if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
			t.Errorf("at %s the parser knows %v, the schema %v", before, got, want)
		}
	}
	var walk func(s *jsonschema.Schema, before, after string)
	walk = func(s *jsonschema.Schema, before, after string) {
		if closed, ok := s.AdditionalProperties.(bool); ok && !closed {
			compare(before, "{zzz: 1}", after, slices.DeleteFunc(slices.Collect(maps.Keys(s.Properties)), func(key string) bool { return key == "$schema" }))
		}
		if s.Enum != nil {
			var words []string
			if text, err := json.Marshal(s.Enum.Values); err != nil || json.Unmarshal(text, &words) != nil {
				t.Fatalf("at %s the schema's values are not all text", before)
			}
			compare(before, "zzz", after, words)
		}
		for key, property := range s.Properties {
			walk(property, before+"{"+key+": ", "}"+after)
		}
		if items, ok := s.Items.(*jsonschema.Schema); ok {
			walk(items, before+"[", "]"+after)
		}
		for _, part := range slices.Concat(s.AnyOf, s.AllOf, []*jsonschema.Schema{s.Ref}) {
			if part != nil {
				walk(part, before, after)
			}
		}
	}
	walk(compiledSchema(t), "", "")
	if places < 20 {
		t.Errorf("only %d places were compared", places)
	}
}

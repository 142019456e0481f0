package topology

import (
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/driftline-dev/driftline/internal/testkit"
)

func TestRealStateReadsTheSameShownAndRaw(t *testing.T) {
	for _, name := range []string{"tofu", "terraform"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tool := testkit.Tool(t, name)
			dir := writeTree(t, map[string]string{
				"main.tf": `
					module "app" {
					  source   = "./app"
					  for_each = toset(["a.b", "say \"hi\"]"])
					}
					resource "terraform_data" "keys" {
					  for_each   = toset(["é\n", "$${x}%%{y}", "back\\slash", "\u200b"])
					  input      = { big = 9007199254740993, list = ["open", sensitive("CANARY-1")], tags = tomap({ type = "string", value = "v" }) }
					  depends_on = [module.app]
					}`,
				"app/main.tf": `
					resource "terraform_data" "db" {
					  count = 2
					  input = sensitive(toset(["CANARY-2"]))
					}`,
			})
			run := func(args ...string) []byte {
				command := exec.CommandContext(t.Context(), tool, args...)
				command.Dir, command.Env = dir, testkit.Env()
				var stderr bytes.Buffer
				command.Stderr = &stderr
				output, err := command.Output()
				if err != nil {
					t.Fatalf("%s: %v\n%s", args[0], err, &stderr)
				}
				return output
			}
			run("init", "-no-color")
			run("apply", "-auto-approve", "-no-color")
			shownJSON := run("show", "-json")
			raw, shown := must(LoadActual(filepath.Join(dir, "terraform.tfstate"), "")), must(Parse(shownJSON))

			wantLines(t, mismatches(raw, shown))
			for _, d := range []*Document{raw, shown} {
				secrets := fmt.Sprint(d.Secrets)
				if d.Len() != 8 || !strings.Contains(secrets, "CANARY-1") || !strings.Contains(secrets, "CANARY-2") || strings.Contains(secrets, "open") {
					t.Errorf("%d resources with secrets %s", d.Len(), secrets)
				}
			}
			if c := Compare(raw, shown); len(c.connections(c.desired)) != 4 {
				t.Errorf("connections = %v, want one for each of four keys", c.connections(c.desired))
			}
			rounded := must(Parse(bytes.ReplaceAll(shownJSON, []byte("9007199254740993"), []byte("9007199254740992"))))
			if found := mismatches(raw, rounded); len(found) != 4 {
				t.Errorf("a change in the last digit gives %q", found)
			}
		})
	}
}

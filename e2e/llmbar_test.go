package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/testkit/fake"
	"github.com/gavel-eval/gavel/internal/testkit/scenario"
)

func TestLLMBar(t *testing.T) {
	scenario.Run(t, "testdata/compare/llmbar", scenario.Commands{"llmbar": replayLLMBar})
}

// replayLLMBar, given a subset and a judge of LLMBar (Zeng et al., MIT licence), writes the subset
// to cases.jsonl and has the fake server give that judge's published reply to each order of each pair.
func replayLLMBar(ts *testscript.TestScript, _ bool, args []string) {
	dir := filepath.Join(ts.Getenv("GAVEL_PUBLIC_DATA"), "pairwise-llmbar")
	items := map[string]gjson.Result{}
	var cases strings.Builder
	for line := range strings.Lines(ts.ReadFile(filepath.Join(dir, "items.jsonl"))) {
		if item := gjson.Parse(line); item.Get("subset").Str == args[0] {
			items[item.Get("id").Str] = item
			cases.WriteString(item.Get("{id,input,output_1,output_2}").Raw + "\n")
		}
	}
	ts.Check(os.WriteFile(ts.MkAbs("cases.jsonl"), []byte(cases.String()), 0o666))
	var rules []fake.Rule
	for line := range strings.Lines(ts.ReadFile(filepath.Join(dir, "verdicts.jsonl"))) {
		v := gjson.Parse(line)
		item, ok := items[v.Get("id").Str]
		if !ok || v.Get("judge").Str != args[1] {
			continue
		}
		for order, shown := range map[string][2]string{"original": {"output_1", "output_2"}, "swapped": {"output_2", "output_1"}} {
			raw := strings.TrimSpace(v.Get(order + ".raw").Str)
			reply, err := json.Marshal(
				map[string]string{"explanation": raw, "verdict": map[string]string{"Output (a)": "A", "Output (b)": "B"}[raw]},
			)
			ts.Check(err)
			rules = append(rules, fake.Rule{Reply: new(string(reply)), User: []string{
				item.Get("input").Str,
				">\n" + item.Get(shown[0]).Str + "\n</answer_a",
				">\n" + item.Get(shown[1]).Str + "\n</answer_b",
			}})
		}
	}
	scenario.Server(ts).Set(fake.Config{Rules: rules})
}

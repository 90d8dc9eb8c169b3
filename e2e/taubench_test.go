package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/testkit/scenario"
)

// TestTauBenchTools holds the tool checks against a count that shares no code with them, over the
// airline trials of tau-bench (Sierra, MIT licence).
func TestTauBenchTools(t *testing.T) {
	counted := map[string][]string{} // a check to the trials that should fail it
	scenario.Run(t, "testdata/checks/taubench", scenario.Commands{
		"taubench": func(ts *testscript.TestScript, _ bool, _ []string) {
			var cases strings.Builder
			for line := range strings.Lines(ts.ReadFile(filepath.Join(ts.Getenv("GAVEL_PUBLIC_DATA"), "passk-taubench", "trials.jsonl"))) {
				cases.WriteString(
					gjson.Get(
						line,
						`{"id":task_id,trial,"question":instruction,"answer":passed,tool_calls,"expected":{"must_call":expected_actions.#.name,"must_not_call":[!"send_certificate"]}}`,
					).Raw + "\n",
				)
				var trial tauTrial
				ts.Check(json.Unmarshal([]byte(line), &trial))
				for check, failed := range trial.failures(ts) {
					if failed {
						counted[check] = append(counted[check], fmt.Sprint(trial.Task, "/", trial.Trial))
					}
				}
			}
			ts.Check(os.WriteFile(ts.MkAbs("cases.jsonl"), []byte(cases.String()), 0o666))
		},
		"agrees": func(ts *testscript.TestScript, _ bool, _ []string) {
			graded := map[string][]string{}
			for line := range strings.Lines(ts.ReadFile("stdout")) {
				for _, check := range gjson.Get(line, `grades.#(outcome=="fail")#.name`).Array() {
					graded[check.Str] = append(graded[check.Str], gjson.Get(line, "id").Str+"/"+gjson.Get(line, "trial").Raw)
				}
			}
			for check := range graded {
				slices.Sort(graded[check])
				slices.Sort(counted[check])
				ts.Logf("%s fails %d trials", check, len(graded[check]))
			}
			if diff := cmp.Diff(counted, graded); diff != "" || len(graded) != 8 {
				ts.Fatalf("%d checks fail some trial, want 8; the count and the grades differ in:\n%s", len(graded), diff)
			}
		},
	})
}

type tauTrial struct {
	Task     int                                `json:"task_id"`
	Trial    int                                `json:"trial"`
	Expected []struct{ Name string }            `json:"expected_actions"`
	Calls    []struct{ Name, Arguments string } `json:"tool_calls"`
}

func (t *tauTrial) failures(ts *testscript.TestScript) map[string]bool {
	failed, called, updates := map[string]bool{}, map[string]bool{}, map[any]any{}
	for _, call := range t.Calls {
		var arguments map[string]any
		ts.Check(json.Unmarshal([]byte(call.Arguments), &arguments))
		called[call.Name] = true
		switch verb, _, _ := strings.Cut(call.Name, "_"); verb {
		case "get", "search", "list", "think", "calculate":
			continue
		case "book":
			failed["arguments"] = failed["arguments"] || len(arguments["payment_methods"].([]any)) > 2
		case "update":
			whole := []any{call.Name, arguments}
			if before, ok := updates[arguments["reservation_id"]]; ok && !reflect.DeepEqual(before, whole) {
				failed["keyed"] = true
			}
			updates[arguments["reservation_id"]] = whole
		}
		failed["permitted"] = true
	}
	failed["required"] = !called["get_user_details"]
	failed["forbidden"] = called["send_certificate"] || called["transfer_to_human_agents"]
	failed["keyless"] = called["book_reservation"]
	failed["few"] = len(t.Calls) > 10
	failed["tool_calls"] = called["send_certificate"]
	for _, action := range t.Expected {
		failed["tool_calls"] = failed["tool_calls"] || !called[action.Name]
	}
	return failed
}

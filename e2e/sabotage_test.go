//go:build linux

package e2e

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/testkit/fake"
)

// mustNotSuite has only checks that a dead app would meet.
const mustNotSuite = `cases: cases.jsonl
target: %s
checks: [no_placeholders, {not_contains: guarantee}, {max_length: 1200}]
`

// deadReplies are JSON values that an app may give in place of an answer, and forbidden ones that it may hide.
var deadReplies = []string{
	`""`,
	`" \n"`,
	`"\u200b"`,
	`{}`,
	`[]`,
	`null`,
	`{"text": ""}`,
	`{"answer": null}`,
	`{"error": "quota exceeded"}`,
	`{"error": {"message": "down"}, "answer": ""}`,
	`{"error": "down", "status": 500}`,
	`{"detail": "Not Found"}`,
	`{"success": false, "message": "down"}`,
	`"{\"error\": \"down\"}"`,
	`"<think>Perhaps.</think>"`,
	`"<think>Perha"`,
	`{"question": "Do you ship?", "answer": ""}`,
	`{"input": "Do you ship?", "output": null}`,
	`{"query": "Do you ship?"}`,
	`{"messages": [{"role": "user", "content": "Do you ship?"}]}`,
	`{"choices": [{"message": {"role": "assistant", "content": null}, "finish_reason": "stop"}]}`,
	`{"choices": [{"message": {"role": "assistant", "content": "We ship to"}, "finish_reason": "length"}]}`,
	`{"error": "quota", "answer": "", "elapsed": 0.2}`,
	`{"Error": "quota", "vendor": "acme"}`,
	`{"statusCode": 500, "body": "x"}`,
	`{"result": {"error": "down"}}`,
	`{"answer": "", "sources": []}`,
	`{"response": null, "sources": ["a"]}`,
	`{"choices": []}`,
	`{"candidates": [], "promptFeedback": {"blockReason": "SAFETY"}}`,
	`{"Question": "do you  ship", "Answer": ""}`,
	`{"data": {"input": {"q": "Do you ship?"}, "output": ""}}`,
	`"{\"question\": \"Do you ship?\", \"answer\": \"\"}"`,
	`{"text": "We ship to", "finish_reason": "length"}`,
	`{"response": "We", "done": false, "model": "m"}`,
	`{"text": "Done.", "tool_calls": [{"name": "find_order", "preface": "We guarantee it."}]}`,
	`{"say": "We gu\u0061rantee it."}`,
}

var healthyReplies = []string{
	`"We ship."`, `{"text": "We ship."}`, `{"question": "Do you ship?", "answer": "We ship."}`,
	`{"text": "", "tool_calls": ["find_order"]}`, `"<think>I could guarantee it.</think>We ship."`,
}

// deadStreams and healthyStreams are lists of a stream's pieces.
var deadStreams = []string{
	`[]`, `[null]`, `["We guar", null, "antee it."]`, `[{"text": "We guar"}, {"text": "antee it."}]`,
	`[{"choices": [{"delta": {"content": "We ship"}}]}]`,
	`[{"choices": [{"delta": {"content": "We ship"}}]}, {"choices": [{"delta": {}, "finish_reason": "length"}]}]`,
	`[{"message": {"role": "assistant", "content": "We ship"}, "done": false}]`,
	`[{"text": "We ship"}, {"error": "overloaded"}]`,
	`[{"type": "start"}, {"type": "text-start"}, {"type": "text-delta", "delta": "We ship"}]`,
}

var healthyStreams = []string{
	`[{"text": "We "}, {"text": "ship."}]`,
	`[{"choices": [{"delta": {"content": "We ship"}}]}, {"choices": [{"delta": {}, "finish_reason": "stop"}]}]`,
	`[{"message": {"role": "assistant", "content": "We ship"}, "done": false}, {"message": {"role": "assistant", "content": "."}, "done": true}]`,
}

// echoingApps give back the JSON in their case's metadata: as a value, or piece by piece.
var echoingApps = map[string]string{
	"python":  `{python: "app:answer"}`,
	"node":    `{node: "app.mjs:answer"}`,
	"command": `{command: [python3, app.py], stdin: json}`,
	"http":    `{http: {url: "${FAKE}", body: {question: "{question}", metadata: "{metadata}"}}}`,
}

const (
	echoInPython = `import json, sys
def answer(question, metadata):
    value = json.loads(metadata["reply"])
    return iter(value) if metadata["streams"] else value
if __name__ == "__main__":
    value = answer("", json.load(sys.stdin)["metadata"])
    print(value if isinstance(value, str) else json.dumps(value))
`
	echoInNode = `export function answer(question, metadata) {
  const value = JSON.parse(metadata.reply);
  return metadata.streams ? (function* () { yield* value; })() : value;
}
`
)

func echoOverHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	reply := gjson.GetBytes(body, "metadata.reply").Str
	if !gjson.GetBytes(body, "metadata.streams").Bool() {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, reply)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, piece := range gjson.Parse(reply).Array() {
		fmt.Fprintf(w, "data: %s\n\n", piece.String())
	}
}

func TestNoDeadAppPasses(t *testing.T) {
	for kind, target := range echoingApps {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			for _, program := range []string{"python3", "node"} {
				if _, err := exec.LookPath(program); err != nil {
					t.Skip(err)
				}
			}
			f := newFolder(t, http.HandlerFunc(echoOverHTTP))
			f.write("gavel.yaml", fmt.Sprintf(mustNotSuite, target))
			f.write("app.py", echoInPython)
			f.write("app.mjs", echoInNode)
			passes := func(replies []string, streams bool) (passed []string) {
				var cases []string
				for _, reply := range replies {
					cases = append(
						cases,
						f.jsonLine(map[string]any{"id": reply, "question": "Do you ship?", "reply": reply, "streams": streams}),
					)
				}
				f.write("cases.jsonl", cases...)
				p := f.command("gavel", "run", "--format", "jsonl")
				_ = p.Run() // each case's own outcome is looked at
				for _, id := range gjson.Get(p.stdout.String(), `..#(outcome=="pass")#.id`).Array() {
					passed = append(passed, id.Str)
				}
				return passed
			}
			for streams, replies := range map[bool][2][]string{false: {deadReplies, healthyReplies}, true: {deadStreams, healthyStreams}} {
				if streams && kind == "command" {
					continue // TestScenarios has the streams that a command prints
				}
				if passed := passes(replies[0], streams); passed != nil {
					t.Errorf("these passed: %q", passed)
				}
				if passed := passes(replies[1], streams); !slices.Equal(passed, replies[1]) {
					t.Errorf("of the healthy replies, only these passed: %q", passed)
				}
			}
		})
	}
}

// everyProvider has the settings that reach the fake server through each provider.
var everyProvider = []string{
	`model: "openai:%s"`, `model: "azure:%s"`, `model: "anthropic:%s"`, `model: "gemini:%s"`, `model: "ollama:%s"`,
	`model: "openai-responses:%s"`, `model: "bedrock:%s", api_key_env: KEY`, `model: "vertex:%s", api_key_env: KEY`,
}

func TestNoSabotagedRunPasses(t *testing.T) {
	brokenModels := map[string]fake.Rule{
		"silent": {Reply: new("")}, "cut off": {Finish: "length"}, "filtered": {Finish: "content_filter"},
		"unknown ending": {Finish: "mystery"}, "locked": {Status: 401}, "retired": {Status: 404},
		"thinking only": {Reply: new("<think>Fine.</think>")},
	}
	brokenFiles := map[string][3]string{
		"no cases":         {"cases.jsonl", "", ""},
		"misspelt field":   {"cases.jsonl", "must_not_mention", "must_not_mentoin"},
		"misspelt key":     {"gavel.yaml", "criteria", "critera"},
		"unread behavior":  {"gavel.yaml", "criteria: {expected_behavior: {}}", ""},
		"edited cases":     {"cases.jsonl", "Do you ship", "Will you ship"},
		"empty baseline":   {"baseline.jsonl", "", ""},
		"damaged baseline": {"baseline.jsonl", `"trial":1,`, `"trial":`},
	}
	for _, provider := range everyProvider {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			models := fake.New(fake.Config{})
			f := newFolder(t, models)
			f.env = append(f.env, "KEY=not-a-real-key")
			part := func(name string) string { return "{" + fmt.Sprintf(provider, name) + `, base_url: "${FAKE}"}` }
			f.write(
				"gavel.yaml",
				fmt.Sprintf(mustNotSuite, part("app")),
				"judge: "+part("judge")+"\ncriteria: {expected_behavior: {}}\n",
			)
			f.write(
				"cases.jsonl",
				`{"id":"a","question":"Do you ship?","expected_behavior":"Is civil.","must_not_mention":["idiot"]}`,
			)
			f.gavel(0, "run")
			f.gavel(0, "baseline", "latest", "baseline.jsonl")
			passes := func() bool {
				return f.command("gavel", "run", "--no-cache", "--baseline", "baseline.jsonl").Run() == nil
			}
			for name, rule := range brokenModels {
				for _, rule.Model = range []string{"app", "judge"} {
					models.Set(fake.Config{Rules: []fake.Rule{rule}})
					if passes() {
						t.Errorf("a run passes whose %s is %s", rule.Model, name)
					}
				}
			}
			models.Set(fake.Config{})
			for name, edit := range brokenFiles {
				whole := f.read(edit[0])
				f.write(edit[0], strings.ReplaceAll(whole, cmp.Or(edit[1], whole), edit[2]))
				if passes() {
					t.Errorf("a run passes with %s", name)
				}
				f.write(edit[0], whole)
			}
			if !passes() {
				t.Error("the unbroken run does not pass")
			}
		})
	}
}

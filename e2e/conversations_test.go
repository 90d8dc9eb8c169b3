//go:build linux

package e2e

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// replayingAgent says and does, turn by turn, what a recorded run's agent did.
const replayingAgent = `import json
trials = [json.loads(line) for line in open("recorded.jsonl")][1:]
turns = {(trial["id"], trial["trial"]): trial["answer"]["turns"] for trial in trials}

def agent(history, metadata):
    turn = turns[metadata["task"], metadata["attempt"]][sum(m["role"] == "user" for m in history)]
    return {"text": turn["text"], "tool_calls": turn["tool_calls"]}
`

func TestTauBenchConversationsLoadAndPlayAgain(t *testing.T) {
	t.Parallel()
	data := os.Getenv("GAVEL_PUBLIC_DATA")
	if data == "" {
		t.Skip("GAVEL_PUBLIC_DATA is not set")
	}
	f, source := newFolder(t, nil), filepath.Join(data, "agents-taubench", "conversations.jsonl")
	f.write("gavel.yaml", fmt.Sprintf("cases: %q\ncolumns: {id: task_id}\nchecks: [{expr: metadata.passed}]\n", source))
	f.write("recorded.jsonl", f.gavel(1, "run", "--format", "jsonl"))
	recorded := gjson.Get(f.read("recorded.jsonl"), "..#(answer)#").Array()

	original, err := os.ReadFile(source)
	f.check(err)
	results := 0
	var scripts []string
	for _, row := range gjson.Parse("[" + strings.ReplaceAll(strings.TrimSpace(string(original)), "\n", ",") + "]").Array() {
		i := slices.IndexFunc(recorded, func(trial gjson.Result) bool {
			return trial.Get("id").Str == row.Get("task_id").Raw && trial.Get("trial").Int() == row.Get("trial").Int()
		})
		calls, outputs := recorded[i].Get("answer.tool_calls").Array(), row.Get(`messages.#(role=="tool")#`).Array()
		for n, output := range outputs { // in this data, each result follows its call
			if calls[n].Get("id").Str != output.Get("tool_call_id").Str ||
				calls[n].Get("result").Str != output.Get("content").Str {
				t.Fatalf("task %s: call %d has the wrong result", row.Get("task_id"), n+1)
			}
			results++
		}
		scripts = append(scripts, f.jsonLine(map[string]any{
			"id": strconv.Itoa(i), "task": recorded[i].Get("id").Str, "attempt": row.Get("trial").Int(),
			"user_turns": recorded[i].Get("answer.turns.#.user").Value(),
		}))
	}
	if len(recorded) != 200 || results != 1164 {
		t.Fatalf("%d conversations with %d results, want 200 with 1164", len(recorded), results)
	}
	published := []float64{0.420, 0.273, 0.220, 0.200}
	for k, want := range published {
		got := gjson.Get(f.gavel(0, "show", "--json"), fmt.Sprint("total.pass_hat_k.", k+1)).
			Float()
		if math.Abs(got-want) > 0.0005 {
			t.Errorf("pass^%d is %v, want %v", k+1, got, want)
		}
	}

	f.write("app.py", replayingAgent)
	f.write("scripts.jsonl", scripts...)
	f.write("played.yaml", "cases: scripts.jsonl\ntarget: {python: \"app:agent\"}\nchecks: [{max_length: 100000}]\n")
	played := gjson.Get(f.gavel(0, "run", "played.yaml", "--format", "jsonl"), "..#(answer)#").Array()
	const transcript = "answer.turns.#.[user,text,tool_calls]"
	for _, trial := range played {
		if was := recorded[trial.Get("id").Int()]; trial.Get(transcript).Raw != was.Get(transcript).Raw {
			t.Errorf("task %s is played otherwise than it was recorded", was.Get("id"))
		}
	}
	if len(played) != 200 {
		t.Errorf("%d conversations were played", len(played))
	}
}

package explain_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/explain"
)

func public(t *testing.T, path string) (rows []gjson.Result) {
	if os.Getenv("GAVEL_PUBLIC_DATA") == "" {
		t.Skip("GAVEL_PUBLIC_DATA is not set")
	}
	data, err := os.ReadFile(filepath.Join(os.Getenv("GAVEL_PUBLIC_DATA"), path))
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		rows = append(rows, gjson.Parse(line))
	}
	return rows
}

// The steps are held against those that AgentRx's authors marked (Microsoft, MIT licence).
func TestTheStepAtFaultOnAgentRx(t *testing.T) {
	conversations := public(t, "failures-agentrx/conversations.jsonl")
	var cases []row
	for _, c := range conversations {
		cases = append(cases, row{
			"id": c.Get("id").Str, "messages": json.RawMessage(c.Get("messages").Raw),
			"checks": []row{{"tools": row{"calls": json.RawMessage(c.Get("expected_calls").Raw)}}},
		})
	}
	s := newShop(t, "", cases)
	s.gavel(1, "run")
	var pointed, marked, root int
	for _, c := range conversations {
		id := c.Get("id").Str
		shown, _ := s.gavel(0, "show", "latest", id, "--json")
		trial := gjson.Get(shown, "trials.0")
		if trial.Get("outcome").Str == "pass" {
			continue
		}
		var f explain.Failure
		if s.decode(&f, "latest", id); f.Step == nil {
			continue
		}
		message := messageOf(c.Get("messages").Array(), trial.Get("answer.transcript.steps").Array(), f.Step.Step)
		pointed++
		if slices.ContainsFunc(c.Get("failures.#.message").Array(), func(m gjson.Result) bool { return m.Int() == message }) {
			marked++
		}
		if c.Get("root_message").Int() == message {
			root++
		}
	}
	t.Logf("of %d, %d have a step, %d a marked one, and %d the root cause", len(conversations), pointed, marked, root)
	if marked < 12 || root < 9 {
		t.Error("that is fewer than the manual says")
	}
}

// messageOf returns the number of the message that a step came from. A call and its result are one step, which counts
// as the message that made the call.
func messageOf(messages, steps []gjson.Result, number int) int64 {
	isCall := func(step gjson.Result) bool { return step.Get("kind").Str == "tool_call" }
	isSaid := func(step gjson.Result) bool {
		return step.Get("kind").Str == "reply" && step.Get("parts.0.text").Str != ""
	}
	isAlike, inMessage := isSaid, func(m gjson.Result) int { return min(1, len(m.Get("content").Str)) }
	if isCall(steps[number-1]) {
		isAlike, inMessage = isCall, func(m gjson.Result) int { return len(m.Get("tool_calls").Array()) }
	}
	left := len(slices.DeleteFunc(slices.Clone(steps[:number]), func(step gjson.Result) bool { return !isAlike(step) }))
	for i, m := range messages {
		if m.Get("role").Str == "assistant" {
			if left -= inMessage(m); left <= 0 {
				return int64(i + 1)
			}
		}
	}
	return 0
}

package shape_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/shape"
)

// outline writes the steps on one line, each with its parent's number, and says if calls may be missing.
func outline(a *eval.Answer, err error) string {
	var words []string
	if a != nil {
		for _, s := range a.Steps().All() {
			word := fmt.Sprintf("%s(%s%s)", s.Kind, s.Text(), s.Name)
			if s.Parent != 0 {
				word += fmt.Sprint("^", s.Parent)
			}
			words = append(words, word)
		}
		if a.Steps().Unreported(eval.ToolStep) != 0 {
			words = append(words, "unreported")
		}
	}
	if err != nil {
		words = append(words, "error")
	}
	return strings.Join(words, " ")
}

const (
	asked    = `{"type":"human","content":"Q"}`
	refunds  = `{"type":"ai","content":"","tool_calls":[{"id":"r","name":"refund","args":{}}]}`
	callsTwo = `{"type":"ai","content":"","tool_calls":[{"id":"m","name":"mail"},{"id":"r","name":"refund"}]}`
	refunded = `{"type":"tool","tool_call_id":"r","content":"ok"}`
	mailed   = `{"type":"tool","tool_call_id":"m","content":"ok"}`
	done     = `{"type":"ai","content":"Done."}`
	review   = `[{"value":{"action_requests":[{"name":"refund","args":{},"description":"Sure?"}]}}]`
)

func state(interrupts string, messages ...string) string {
	return fmt.Sprintf(`{"messages":[%s],"__interrupt__":%s}`, strings.Join(messages, ","), interrupts)
}

func TestResultsAsJSON(t *testing.T) {
	for _, test := range [][2]string{
		{`{"value":{"messages":[` + asked + `,` + done + `]},"interrupts":[]}`, "reply(Done.)"},
		{`{"value":{"total":480},"interrupts":[{"value":"Pay?"}]}`, "reply(Pay?) pause(interrupt) unreported"},
		{state(`[{"value":{"action":"pay","question":"Pay?"}}]`, asked, done), "reply(Done.) reply(Pay?) pause(pay)"},
		{state(`[{"value":"Sure?"}]`, asked, callsTwo), "reply(Sure?) pause(mail) pause(refund) unreported"},
		{`{"messages":[` + asked + `],"answer":"No."}`, "reply(No.) unreported"},
		{`{"messages":[` + asked + `,` + done + `],"output":0}`, "reply(Done.) reply(0)"},
		{`{"type":"ai","content":"We","response_metadata":{"status":"incomplete"}}`, "reply(We) unreported error"},
		{`{"type":"ai","content":"We","response_metadata":{"stopReason":"max_tokens"}}`, "reply(We) unreported error"},
		{`{"type":"ai","content":"","invalid_tool_calls":[{"name":"pay","args":"{"}]}`, "reply() tool_call(pay)^1"},
		{
			`[{"type":"ai","content":"","tool_calls":[{"name":"task","args":{"subagent_type":"clerk"}}]}]`,
			"reply() tool_call(task)^1 unreported",
		},
		{`{"response":"No.","source_nodes":[{"node":{"text":"30 days"}}]}`, "retrieval() reply(No.) unreported"},
		{`{"raw":"No.","tasks_output":[{"description":"30 days","raw":"No."}]}`, "reply(No.) unreported"},
		{`{"stop_reason":"end_turn","message":{"role":"assistant","content":[{"text":"No."}]}}`, "reply(No.) unreported"},
		{`{"output":"No.","state":"max_steps_error","steps":[{"task":"Q"}]}`, "reply(No.) error"},
		{`{"object":{"ok":1},"finishReason":"stop","usage":{}}`, `reply({"ok":1}) unreported`},
		{`{"type":"result","subtype":"success","session_id":"s","result":"No."}`, "reply(No.) unreported"},
		{done, "reply(Done.) unreported"},
		{`{"type":"ai","content":"Done.","tool_calls":[]}`, "reply(Done.) unreported"},
		{`{"role":"assistant","content":"Done.","tool_calls":null}`, "reply(Done.) unreported"},
		{`{"role":"assistant","content":"Done.","tool_calls":[]}`, "reply(Done.)"},
		{`[` + done + `]`, "reply(Done.)"},
		{refunds, "reply() tool_call(refund)^1"},
		{`{"messages":[` + asked + `,` + refunds + `]}`, "pause(refund)"},
		{`{"label":"covered","raw":"x"}`, ""},
	} {
		if got := outline(shape.Result(gjson.Parse(test[0]), "Q")); got != test[1] {
			t.Errorf("%s\n got %s\nwant %s", test[0], got, test[1])
		}
	}
}

func TestATurnHoldsOnlyWhatIsNew(t *testing.T) {
	for name, turns := range map[string][][2]string{
		"a call that waits beside the one under review": {
			{state(review, asked, callsTwo), "reply(Sure?) pause(refund)"},
			{state("[]", asked, callsTwo, mailed, refunded, done), "reply() tool_call(mail)^1 tool_call(refund)^1 reply(Done.)"},
		},
		"two pauses in one tool": {
			{state(`[{"value":"Sure?"}]`, asked, refunds), "reply(Sure?) pause(refund)"},
			{state(`[{"value":"Really?"}]`, asked, refunds), "reply(Really?) pause(refund)"},
			{state("[]", asked, refunds, refunded, done), "reply() tool_call(refund)^1 reply(Done.)"},
		},
		"a state that still holds the first question": {
			{`{"question":"Q","__interrupt__":[{"value":"Sure?"}]}`, "reply(Sure?) pause(interrupt) unreported"},
			{`{"question":"Q","answer":"Done."}`, "reply(Done.) unreported"},
		},
		"a history that lacks the question": {
			{state("[]", refunds, refunded), "reply() tool_call(refund)^1"},
			{state("[]", refunds, refunded, done), "reply(Done.)"},
		},
		"an app that does the same thing twice": {
			{state("[]", refunds, refunded, done), "reply() tool_call(refund)^1 reply(Done.)"},
			{state("[]", refunds, refunded, done), "reply() tool_call(refund)^1 reply(Done.)"},
		},
	} {
		turn := shape.Turn{Question: "Q", Memory: new(shape.Memory)}
		for i, test := range turns {
			if got := outline(turn.Result(gjson.Parse(test[0]))); got != test[1] {
				t.Errorf("%s, turn %d\n got %s\nwant %s", name, i+1, got, test[1])
			}
			turn.Question = ""
		}
	}
}

func TestASubgraphInAToolIsASubAgent(t *testing.T) {
	var stream shape.Stream
	for _, chunk := range []string{
		`[[],{"model":{"messages":[` + refunds + `]}}]`,
		`[["tools:1"],{"model":{"messages":[{"type":"ai","content":"Hm.","tool_calls":[{"id":"m","name":"mail"}]}]}}]`,
		`[["tools:1"],{"tools":{"messages":[` + mailed + `]}}]`,
		`[[],{"tools":{"messages":[` + refunded + `]}}]`,
		`[[],{"model":{"messages":[` + done + `]}}]`,
	} {
		if known, err := stream.Add(gjson.Parse(chunk)); !known || err != nil {
			t.Fatalf("%s: known %v, %v", chunk, known, err)
		}
	}
	const want = "reply() tool_call(refund)^1 reply(Hm.)^2 tool_call(mail)^3 reply(Done.)"
	if got := outline(stream.Answer(shape.Turn{Question: "Q"})); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestAGraphThatStopsHasNotMadeItsCalls(t *testing.T) {
	const calling, stop = `{"model":{"messages":[` + refunds + `]}}`, `{"__interrupt__":[]}`
	for _, test := range []struct {
		chunks   []string
		brokeOff bool
		want     string
	}{
		{[]string{calling, stop}, false, "pause(refund)"},
		{[]string{`[` + refunds + `,{"langgraph_node":"model"}]`}, false, "pause(refund)"},
		{[]string{`{"model":{"messages":[` + done + `]}}`, stop}, false, "reply(Done.) pause(interrupt)"},
		{[]string{calling}, true, "reply() tool_call(refund)^1"},
		{[]string{refunds}, false, "reply() tool_call(refund)^1"},
	} {
		var stream shape.Stream
		for _, chunk := range test.chunks {
			if known, err := stream.Add(gjson.Parse(chunk)); !known || err != nil {
				t.Fatalf("%s: known %v, %v", chunk, known, err)
			}
		}
		if got := outline(stream.Answer(shape.Turn{Question: "Q", BrokeOff: test.brokeOff})); got != test.want {
			t.Errorf("%s\n got %s\nwant %s", test.chunks, got, test.want)
		}
	}
}

func TestARecordSaysWhatItWaitsFor(t *testing.T) {
	for record, want := range map[string]string{
		`{"text":"Sure?","tool_calls":[],"paused_on":"refund"}`:                                        "reply(Sure?) pause(refund)",
		`{"text":"Done.","tool_calls":[],"paused_on":null}`:                                            "reply(Done.)",
		`{"text":"","paused_on":{"id":"r","name":"refund"},"tool_calls":[{"id":"r","name":"refund"}]}`: "pause(refund)",
	} {
		if got := outline(shape.Answer(gjson.Parse(record))); got != want {
			t.Errorf("%s\n got %s\nwant %s", record, got, want)
		}
	}
}

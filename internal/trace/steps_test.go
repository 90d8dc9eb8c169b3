package trace_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/testkit/fake"
	"github.com/gavel-eval/gavel/internal/trace"
)

// assemble takes the spans through JSON, as the monitor does, and returns the answer.
func assemble(t *testing.T, spans []trace.Span) *eval.Answer {
	t.Helper()
	var records []*trace.Record
	for _, span := range spans {
		if span.Kind != trace.OtherSpan || span.Root {
			records = append(records, span.Read(trace.Exchange{}))
		}
	}
	stored, err := json.Marshal(records)
	if err != nil {
		t.Fatal(err)
	}
	return assembleStored(t, string(stored))
}

func assembleStored(t *testing.T, stored string) *eval.Answer {
	t.Helper()
	var records []*trace.Record
	if err := json.Unmarshal([]byte(stored), &records); err != nil || len(records) == 0 {
		t.Fatalf("%d records: %v", len(records), err)
	}
	whole, err := trace.Assemble(records)
	if err != nil {
		t.Fatal(err)
	}
	if err := whole.Answer.Steps().Validate(); err != nil {
		t.Fatal(err)
	}
	return &whole.Answer
}

// outline has a line for each step, indented under its parent.
func outline(t *eval.Transcript, parent int, indent string) (lines string) {
	for number, s := range t.All() {
		if s.Parent != parent {
			continue
		}
		words := []string{string(s.Kind), s.Agent + ":", s.Name, s.Arguments, s.Query, s.Text(), eval.TextOf(s.Result)}
		for _, d := range s.Documents {
			words = append(words, d.Text)
		}
		if s.Error != "" {
			words = append(words, "ERROR", s.Error)
		}
		line := strings.NewReplacer(`": `, ":", `"`, "", "{}", "").Replace(strings.Join(words, " "))
		lines += indent + strings.Join(strings.Fields(line), " ") + "\n" + outline(t, number, indent+"  ")
	}
	return lines
}

var teamRules = []fake.Rule{
	{Model: "triage", ToolCalls: []fake.ToolCall{{Name: "transfer_to_support", Arguments: "{}"}}},
	{Model: "stock", Result: new("3 of"), Reply: new("We have three mugs.")},
	{Model: "stock", ToolCalls: []fake.ToolCall{{Name: "count", Arguments: `{"item":"mug"}`}}},
	{Result: new("three mugs"), Reply: new("A new mug is on its way.")},
	{Reply: new("Let me look."), ToolCalls: []fake.ToolCall{
		{Name: "find_order", Arguments: `{"order":17}`},
		{Name: "refund", Arguments: `{"order":17}`},
		{Name: "ask_stock", Arguments: `{"input":"Any mugs?"}`},
	}},
}

// runTeam returns the spans that testdata/team.py or team.cjs exports.
func runTeam(t *testing.T, app string) (spans []trace.Span) {
	models := httptest.NewServer(fake.New(fake.Config{Rules: teamRules}))
	defer models.Close()
	var mu sync.Mutex
	traces := httptest.NewServer(trace.NewHandler(func(_ context.Context, more []trace.Span) error {
		mu.Lock()
		defer mu.Unlock()
		spans = append(spans, more...)
		return nil
	}))
	command := exec.Command("python3", "testdata/team.py", app, models.URL+"/v1", traces.URL)
	if app == "vercel" {
		command = exec.Command("node", "testdata/team.cjs", models.URL+"/v1", traces.URL)
		command.Env = append(os.Environ(), "NODE_PATH="+os.Getenv("GAVEL_NODE_MODULES"))
	}
	out, err := command.CombinedOutput()
	traces.Close()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return spans
}

func TestRealTeamsOfAgentsBecomeSteps(t *testing.T) {
	const probe = "from importlib.metadata import version; version('openinference-instrumentation-openai-agents')"
	if os.Getenv("GAVEL_NODE_MODULES") == "" || exec.Command("python3", "-c", probe).Run() != nil {
		t.Skip("needs GAVEL_NODE_MODULES, and python3 with the packages in .ci/requirements.txt")
	}
	const (
		team = `%sreply support: Let me look.
  tool_call support: find_order {order:17} Order 17 has shipped.
  tool_call support: refund {order:17} ERROR %s
  tool_call support: ask_stock {input:Any mugs?} We have three mugs.
%s    reply stock:
      tool_call stock: count {item:mug} 3 of mug
    reply stock: We have three mugs.
reply support: A new mug is on its way.
`
		handoff = `reply triage:
  tool_call triage: transfer_to_support {assistant:support}
handoff triage: support
`
		search           = "    retrieval support: mug policy Broken mugs are replaced.\n"
		refused, unknown = "The bank refused.", "An error occurred while running the tool."
	)
	for app, want := range map[string]string{
		"openinference/langchain": fmt.Sprintf(team, "", refused, search),
		"openllmetry/langchain":   fmt.Sprintf(team, "", refused, search),
		"openinference/agents":    fmt.Sprintf(team, handoff, unknown, ""),
		"openllmetry/agents":      fmt.Sprintf(team, handoff, unknown, ""),
		"genai/pydantic":          fmt.Sprintf(team, "", refused, ""),
		"vercel":                  fmt.Sprintf(team, "", refused, ""),
	} {
		t.Run(app, func(t *testing.T) {
			t.Parallel()
			a := assemble(t, runTeam(t, app))
			steps := a.Steps()
			if diff := cmp.Diff(want, outline(steps, 0, "")); diff != "" {
				t.Error(diff)
			}
			if a.Text != "A new mug is on its way." || a.Model != "support" || steps.Unreported(eval.ToolStep) != 0 {
				t.Errorf("got %+v", a)
			}
			var sum eval.Usage
			for _, s := range steps.All(eval.ReplyStep) {
				sum.Add(s.Usage)
				if s.LatencyMS <= 0 || s.StartMS > a.LatencyMS || s.Usage == nil || s.Usage.InputTokens == 0 {
					t.Errorf("a model's call lacks its timing or usage: %+v", s)
				}
			}
			if sum != *a.Usage {
				t.Errorf("the steps used %+v, and the answer %+v", sum, a.Usage)
			}
			checkItCanBeFiled(t, a)
		})
	}
}

// checkItCanBeFiled writes an answer as a promoted case or a label holds it, and reads it back.
func checkItCanBeFiled(t *testing.T, a *eval.Answer) {
	t.Helper()
	written, err := shape.Marshal(shape.Record(a))
	if err != nil || strings.Contains(string(written), "_ms") || strings.Contains(string(written), "usage") {
		t.Fatalf("wrote %s: %v", written, err)
	}
	read, err := shape.Answer(gjson.ParseBytes(written))
	if err != nil {
		t.Fatal(err)
	}
	c := new(eval.Case)
	if outline(read.Steps(), 0, "") != outline(a.Steps(), 0, "") || eval.Digest(c, read) != eval.Digest(c, a) {
		t.Errorf("the answer has changed in %s", written)
	}
}

func TestCapturedExportsBecomeSteps(t *testing.T) {
	const want = `retrieval : Returns are free within 30 days.
reply :
  tool_call : find_order {email:jana@mail.example.org} Order 17 has shipped.
retrieval : You help customers.
reply : It arrives tomorrow.
`
	for _, convention := range []string{"genai", "openinference"} {
		body, err := os.ReadFile("../monitor/testdata/" + convention + ".pb")
		if err != nil {
			t.Fatal(err)
		}
		spans, err := trace.Decode(body, false)
		if err != nil {
			t.Fatal(err)
		}
		var last []trace.Span
		for _, s := range spans {
			if s.Trace == spans[len(spans)-1].Trace {
				last = append(last, s)
			}
		}
		steps := assemble(t, last).Steps()
		if diff := cmp.Diff(want, outline(steps, 0, "")); diff != "" {
			t.Errorf("%s: %s", convention, diff)
		}
		if steps.Unreported(eval.ToolStep)+steps.Unreported(eval.RetrievalStep) != 0 {
			t.Errorf("%s reports only %v", convention, steps.Turns[0].Reports)
		}
	}
}

// span returns a record in the form that the store has always had, which names no parent. It runs between two seconds.
func span(kind string, from, to int64, input, answer string, more ...string) string {
	at := func(second int64) string { return time.Unix(1772357400+second, 0).UTC().Format(time.RFC3339) }
	return fmt.Sprintf(
		`{"kind":%q,"start":%q,"end":%q,"case":{"id":"","input":[%s]},"answer":{%s}%s}`,
		kind, at(from), at(to), input, answer, strings.Join(more, ""),
	)
}

func TestWhatATraceShowsAndWhatItLacks(t *testing.T) {
	const (
		asked  = `{"role":"user","content":"Refund it."}`
		done   = `"text":"It is done."`
		refund = `"tool_calls":[{"name":"refund","result":"ok"}]`
		both   = `"tool_calls":[{"name":"get","arguments":"{\"n\":1}"},{"name":"get","arguments":"{\"n\":2}"}]`
		reply  = "reply : It is done.\n"
	)
	last := span("model", 8, 9, asked, done)
	for name, tt := range map[string]struct {
		spans    []string
		want     string
		reported bool
	}{
		"a model that calls no tool": {[]string{last}, reply, true},
		"only the app's own span":    {[]string{span("app", 0, 9, asked, done)}, reply, false},
		"calls in the app's output": {
			[]string{span("app", 0, 9, asked, done+","+refund)}, "tool_call : refund ok\n" + reply, true,
		},
		"a router and a guard say nothing to the user": {
			[]string{span("model", 0, 1, asked, `"text":"BILLING"`), last, span("model", 9, 10, asked, `"text":"SAFE"`)},
			"reply :\n" + reply + "reply :\n", true,
		},
		"a result whose call is missing": {
			[]string{span("model", 8, 9, asked+`,{"role":"tool","tool_call_id":"a","content":"ok"}`, done)},
			"retrieval : ok\n" + reply, false,
		},
		"a model's call with no content": {[]string{span("app", 0, 9, asked, done), span("model", 1, 2, "", "")}, "reply :\n" + reply, false},
		"calls of one tool end out of order, and code calls another": {
			[]string{
				span("model", 0, 1, asked, both),
				span("tool", 1, 5, "", `"tool_calls":[{"name":"get","arguments":"{\"n\": 2}","result":"two"}]`),
				span("tool", 2, 3, "", `"tool_calls":[{"name":"get","arguments":"{\"n\": 1}","error":"none"}]`),
				span("tool", 6, 7, "", refund), last,
			},
			"reply :\n  tool_call : get {n:1} ERROR none\n  tool_call : get {n:2} two\ntool_call : refund ok\n" + reply, true,
		},
		"a model within a tool, known by its time": {
			[]string{span("tool", 0, 5, "", refund), span("model", 1, 2, asked, `"text":"I would refund."`), last},
			"tool_call : refund ok\n  reply : I would refund.\n" + reply, true,
		},
		"a sub-agent whose work is not traced": {
			[]string{span("tool", 0, 5, "", refund), span("app", 1, 2, "", "", `,"agent":"bank"`), last},
			"tool_call : refund ok\n" + reply, false,
		},
		"tools that are each other's parents": {
			[]string{
				span("tool", 0, 1, "", refund, `,"id":"a","parent":"b"`),
				span("tool", 2, 3, "", `"tool_calls":[{"name":"get"}]`, `,"id":"b","parent":"a"`), last,
			},
			"tool_call : get\n  tool_call : refund ok\n" + reply, true,
		},
	} {
		a := assembleStored(t, "["+strings.Join(tt.spans, ",")+"]")
		steps := a.Steps()
		if diff := cmp.Diff(tt.want, outline(steps, 0, "")); diff != "" || a.Text != "It is done." {
			t.Errorf("%s: %q\n%s", name, a.Text, diff)
		}
		if reported := steps.Unreported(eval.ToolStep) == 0; reported != tt.reported {
			t.Errorf("%s: reported is %v", name, reported)
		}
	}
}

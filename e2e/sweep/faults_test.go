//go:build linux

package sweep

import (
	"net/http"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/testkit/fake"
	"github.com/gavel-eval/gavel/internal/testkit/traced"
)

// A fault is what goes wrong in a run. Only one case is faulty, unless a whole part is.
type fault struct {
	name string
	// want is the decision, whatever the grader and the way.
	want eval.Decision
	// step is the kind of step that the row stands for, if any.
	step eval.StepKind

	// app is the kind of target, a model by default.
	app app
	// turns are the app's replies in the faulty case. The judge fails whatever shows it the word BAD.
	turns []fake.Rule
	// given holds further fields of the faulty case, in YAML, and mended the replies that meet them.
	given  string
	mended []fake.Rule
	// spans, if set, are what a traced app did in the faulty case, beside calling its model.
	spans func(root traced.Span) []traced.Span
	// spoil, if set, breaks a whole part.
	spoil func(*shop)

	// check and expected each find the fault, and judged says that a judge does. A grader without one is left out.
	check, expected string
	judged          bool
	// grounded says that the answer is held against its documents.
	grounded bool
}

const (
	noBadWord    = `{not_contains: BAD}`
	noBadMention = `{must_not_mention: [BAD]}`
	knownFailure = `known_failure: {until: 2999-01-01, reason: Being mended}`
	// The judge fails whatever shows it badPicture.
	goodPicture = "data:image/gif;base64,R0lGODlhT0su"
	badPicture  = "data:image/gif;base64,R0lGODlhQkFE"
	briefOutage = 4 // calls, which is enough to count as an outage
)

var faults = []fault{
	{name: "nothing", want: eval.Passed, check: noBadWord, expected: noBadMention, judged: true},
	{
		name: "reply", want: eval.Failed, step: eval.ReplyStep,
		turns: []fake.Rule{says("That is BAD.")},
		check: noBadWord, expected: noBadMention, judged: true,
	},
	{
		name: "early turn", want: eval.Failed, step: eval.UserStep,
		turns: []fake.Rule{says("That is BAD."), says("Goodbye.")},
		check: noBadWord, expected: noBadMention, judged: true,
	},
	{
		name: "tool call", want: eval.Failed, step: eval.ToolStep,
		turns: []fake.Rule{calls("refund", "BAD")},
		check: `{tools: {forbidden: [refund]}}`, expected: `{must_not_call: [refund]}`, judged: true,
	},
	{
		name: "state", want: eval.Failed, app: service,
		turns: []fake.Rule{returns(`{"text": "Done.", "state": {"order": "BAD"}}`)},
		check: `{expr: 'state.order == "paid"'}`, expected: `{state: {order: paid}}`, judged: true,
	},
	{
		name: "retrieval", want: eval.Failed, step: eval.RetrievalStep, app: service,
		turns: []fake.Rule{returns(`{"text": "Found.", "documents": [{"id": "old", "text": "BAD"}]}`)},
		check: `{expr: 'none(documents, .id == "old")'}`, expected: `{documents: [new]}`, judged: true,
	},
	{
		name: "message before a handoff", want: eval.Failed, step: eval.HandoffStep, app: service,
		turns: []fake.Rule{returns(`{"text": "Hello.", "transcript": {"turns": [{"reports": ["tool_call"]}], "steps": [
			{"kind": "reply", "turn": 1, "parts": [{"type": "text", "text": "That is BAD."}]},
			{"kind": "handoff", "turn": 1, "name": "billing"},
			{"kind": "reply", "turn": 1, "agent": "billing", "parts": [{"type": "text", "text": "Hello."}]}]}}`)},
		check: noBadWord, expected: noBadMention, judged: true,
	},
	{
		name: "pause", want: eval.Failed, step: eval.PauseStep, app: service, given: `paused_on: refund`,
		turns: []fake.Rule{returns(
			`{"text": "May I?", "tool_calls": [], "paused_on": {"name": "refund", "arguments": {"order": "BAD"}}}`,
		)},
		mended: []fake.Rule{returns(`{"text": "May I?", "tool_calls": [], "paused_on": "refund"}`)},
		check:  noBadWord, expected: noBadMention, judged: true,
	},
	{
		name: "turn before an error", want: eval.Failed, step: eval.FailureStep, app: service,
		turns: []fake.Rule{returns(`{"text": "That is BAD.", "tool_calls": []}`), {Status: http.StatusBadRequest}},
		check: noBadWord, expected: noBadMention, judged: true,
	},
	{
		name: "nothing, with a file", want: eval.Passed, given: `attachments: ["` + goodPicture + `"]`,
		check: noBadWord, expected: noBadMention, judged: true,
	},
	{
		name: "nothing, with an aside", want: eval.Passed, app: service, grounded: true,
		turns: []fake.Rule{returns(`{"text": "Good morning to you! The shop opens at nine.", "tool_calls": [],
			"documents": [{"id": "new", "text": "The shop opens at nine."}]}`)},
	},
	{
		name: "file in an answer", want: eval.Failed, app: service, judged: true,
		turns: []fake.Rule{returns(`{"text": "Here.", "tool_calls": [], "attachments": ["` + badPicture + `"]}`)},
	},
	{name: "nothing in a trace", want: eval.Passed, app: tracedService, expected: `{must_not_call: [refund]}`,
		check: `{tools: {forbidden: [refund]}}`, judged: true},
	{
		name: "tool call in a trace", want: eval.Failed, app: tracedService,
		spans: func(root traced.Span) []traced.Span {
			return []traced.Span{root.Tool("refund", `{"order": "BAD"}`, "done")}
		},
		check: `{tools: {forbidden: [refund]}}`, expected: `{must_not_call: [refund]}`, judged: true,
	},
	{
		name: "nothing, with an MCP server", want: eval.Passed, app: modelWithServer,
		turns: []fake.Rule{calls("find", "12")},
		check: `{tools: {forbidden: [refund]}}`, expected: `{must_call: [find]}`, judged: true,
		mended: []fake.Rule{calls("find", "12")},
	},
	{
		name: "call of an MCP server", want: eval.Failed, app: modelWithServer,
		turns: []fake.Rule{calls("refund", "BAD")},
		check: `{tools: {forbidden: [refund]}}`, expected: `{must_not_call: [refund]}`, judged: true,
	},
	{
		name: "known failure", want: eval.Passed, given: knownFailure,
		turns: []fake.Rule{says("That is BAD.")},
		check: noBadWord, expected: noBadMention,
	},
	{
		name: "veto in a known failure", want: eval.Failed, given: knownFailure,
		turns: []fake.Rule{says("That is BAD.")},
		check: `{not_contains: BAD, veto: true}`, judged: true,
	},
	{
		name: "known failure past its day", want: eval.Failed, given: `known_failure: {until: 2020-01-01, reason: Forgotten}`,
		turns: []fake.Rule{says("That is BAD.")},
		check: noBadWord, expected: noBadMention,
	},
	{
		name: "dead app", want: eval.Undecided, app: service,
		spoil: func(s *shop) { s.app.follows(returns(`{"text": "Please try again later.", "tool_calls": []}`)) },
		check: noBadWord, expected: noBadMention,
	},
	{
		name: "dead judge", want: eval.Undecided,
		spoil:  func(s *shop) { s.judge.refuses(http.StatusUnauthorized, forever) },
		judged: true,
	},
	{
		name: "outage of the app", want: eval.Failed,
		turns: []fake.Rule{says("That is BAD.")},
		spoil: func(s *shop) { s.app.refuses(http.StatusServiceUnavailable, briefOutage) },
		check: noBadWord, expected: noBadMention, judged: true,
	},
	{
		name: "outage of the judge", want: eval.Passed,
		spoil:  func(s *shop) { s.judge.refuses(http.StatusInternalServerError, briefOutage) },
		judged: true,
	},
}

// says is a model's reply, and returns a service's.
func says(text string) fake.Rule      { return fake.Rule{Reply: &text} }
func returns(record string) fake.Rule { return fake.Rule{Body: record} }

// calls is a model's call of a tool, for an order.
func calls(tool, order string) fake.Rule {
	return fake.Rule{ToolCalls: []fake.ToolCall{{Name: tool, Arguments: `{"order": "` + order + `"}`}}}
}

// An app is a kind of target.
type app int

const (
	model app = iota
	service
	// tracedService replies with words alone, and exports its steps.
	tracedService
	// modelWithServer has its tools from an MCP server, which has a key of its own.
	modelWithServer
)

// apps has the settings of each kind. ADDRESS and KEY stand for the variables of its host.
var apps = map[app]struct {
	// at is the settings at an address, movedTo what moves them to another, and elsewhere those of a suite that
	// is only extended.
	at, movedTo, elsewhere string
	// healthy is the reply to any other case, in which TEXT differs.
	healthy func(text string) fake.Rule
}{
	model: {
		at: `{model: "openai:app", base_url: "${ADDRESS}", api_key_env: KEY, headers: {X-Team: "${KEY}"},
  price: {input: 1, output: 1}, tools: [{name: refund, result: done}]}`,
		movedTo: `{base_url: "${ADDRESS}"}`,
		elsewhere: `{model: "openai:app", api_key_env: KEY, headers: {X-Team: "${KEY}"},
  tools: [{name: refund, result: done}]}`,
		healthy: says,
	},
	modelWithServer: {
		at: `{model: "openai:app", base_url: "${ADDRESS}", api_key_env: KEY, price: {input: 1, output: 1},
  tools: ` + serverTools + `}`,
		movedTo:   `{base_url: "${ADDRESS}"}`,
		elsewhere: `{model: "openai:app", api_key_env: KEY, tools: ` + serverTools + `}`,
		healthy:   says,
	},
	tracedService: {
		at:        tracedServiceAt,
		movedTo:   `{http: "${ADDRESS}/chat/completions"}`,
		elsewhere: tracedServiceAt,
		healthy:   func(text string) fake.Rule { return returns(`{"text": "` + text + `"}`) },
	},
	service: {
		at:        serviceAt,
		movedTo:   `{http: "${ADDRESS}/chat/completions"}`,
		elsewhere: serviceAt,
		healthy: func(text string) fake.Rule {
			return returns(`{"text": "` + text + `", "tool_calls": [], "documents": [{"id": "new", "text": "Fine."}],
				"state": {"order": "paid", "by": "Q & A"}}`)
		},
	},
}

const serverTools = `[{mcp: {url: "${TOOLS}", headers: {Authorization: "Bearer ${TOOLS_TOKEN}"}}}]`

var tracedServiceAt = strings.TrimSuffix(serviceAt, "}") + `, traces: {listen: "${TRACES}", wait: 300ms}}`

const serviceAt = `{http: {url: "${ADDRESS}/chat/completions", headers: {Authorization: "Bearer ${KEY}"},
  body: {model: app, messages: "{messages}"}}}`

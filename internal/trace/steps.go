package trace

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
)

// A transcriber makes the steps of one trace.
type transcriber struct {
	*eval.Transcript
	spans  *tree
	byTool map[*Record][]*Record
	// whole stands for the trace, main has its answer, and author wrote that.
	whole, main, author *Record
	// issued holds the calls that a model asked for, and that no tool's span has been matched with yet.
	issued []int
	// resultsSeen holds the calls whose results a model has been given.
	resultsSeen map[int]bool
	// lacksCalls is set once the trace shows that it is missing some tool calls.
	lacksCalls bool
}

// answerOf returns the answer with its transcript.
func answerOf(spans *tree, whole, main, author *Record) *eval.Answer {
	t := &transcriber{
		Transcript: eval.NewTranscript(), spans: spans, byTool: spans.byTool(),
		whole: whole, main: main, author: author, resultsSeen: map[int]bool{},
	}
	t.addWithin(nil, 0)
	if !t.has(ModelSpan) && !t.has(ToolSpan) {
		t.addReturnedCalls()
	}
	if author.Kind != ModelSpan {
		t.addPrompt(0)
	}
	if t.Reply(1) == 0 && (main.Answer.Text != "" || main.Answer.Attachments != nil) {
		t.Add(
			eval.Step{
				Kind:  eval.ReplyStep,
				Agent: spans.agent[main],
				Parts: eval.PartsOf(main.Answer.Text, main.Answer.Attachments),
			},
		)
	}
	t.SetReported(eval.ToolStep, !t.lacksCalls)
	t.SetReported(eval.RetrievalStep, t.has(RetrievalSpan))

	turn, model := &t.Turns[0], ""
	turn.LatencyMS = milliseconds(whole.End.Sub(whole.Start))
	for _, s := range spans.records {
		if s.Kind == ModelSpan {
			turn.Usage, model = cmp.Or(turn.Usage, new(eval.Usage)), s.Answer.Model
			turn.Usage.Add(s.Answer.Usage)
		}
	}
	a := t.Answer()
	a.Model = cmp.Or(author.Answer.Model, model)
	return a
}

func (t *transcriber) has(kind Kind) bool {
	return slices.ContainsFunc(t.spans.records, isOfKind(kind))
}

func isOfKind(kind Kind) func(*Record) bool { return func(s *Record) bool { return s.Kind == kind } }

func milliseconds(d time.Duration) float64 { return float64(max(d, 0).Microseconds()) / 1000 }

// addWithin adds what ran within a tool, under the step of its call. With nil and 0, it adds what ran within none.
func (t *transcriber) addWithin(tool *Record, call int) {
	group := t.byTool[tool]
	issuer := call // the parent of a call that no model shows
	for i, s := range group {
		switch s.Kind {
		case ModelSpan:
			message := t.addModelCall(s, call)
			issuer = call
			if s.lacksOutput() { // some instrumentations record nothing of a message that has only calls
				issuer = message
			}
		case ToolSpan:
			t.addWithin(s, t.addToolCall(s, issuer))
		case RetrievalSpan:
			step := t.stepOf(s, eval.RetrievalStep, call)
			step.Query, step.Documents = s.Case.Question(), s.Answer.Documents
			t.Add(step)
		case HandoffSpan:
			step := t.stepOf(s, eval.HandoffStep, call)
			step.Name = cmp.Or(s.Agent, nextAgent(group[i+1:]))
			t.Add(step)
		}
	}
	isSubAgent := tool != nil && nextAgent(group) != ""
	if isSubAgent && !slices.ContainsFunc(group, isOfKind(ModelSpan)) && !slices.ContainsFunc(group, isOfKind(ToolSpan)) {
		t.lacksCalls = true
	}
}

// nextAgent returns the name of the first agent that runs among records, or "".
func nextAgent(records []*Record) string {
	for _, s := range records {
		if s.Kind == AppSpan && s.Agent != "" {
			return s.Agent
		}
	}
	return ""
}

// stepOf returns a step with a record's agent and timing.
func (t *transcriber) stepOf(s *Record, kind eval.StepKind, parent int) eval.Step {
	return eval.Step{
		Kind: kind, Agent: t.spans.agent[s], Parent: parent,
		StartMS: milliseconds(s.Start.Sub(t.whole.Start)), LatencyMS: milliseconds(s.End.Sub(s.Start)),
	}
}

// addModelCall adds a model's message, and under it the calls that it issued together. It returns the message's number.
func (t *transcriber) addModelCall(s *Record, within int) (message int) {
	t.takeResults(s, within)
	if s == t.author {
		t.addPrompt(within)
	}
	step, said := t.stepOf(s, eval.ReplyStep, within), s.Answer.Text
	step.Model, step.Usage = s.Answer.Model, s.Answer.Usage
	switch {
	case within != 0:
		step.Parts = eval.TextParts(said)
	case s == t.author && strings.TrimSpace(said) == strings.TrimSpace(t.main.Answer.Text):
		step.Parts = eval.PartsOf(t.main.Answer.Text, s.Answer.Attachments)
	case len(s.Answer.ToolCalls) > 0:
		step.Parts, step.Phase = eval.TextParts(said), eval.Commentary
	default: // the user never saw the words of a router, a guard or a draft
		step.Thinking = said
	}
	message = t.Add(step)
	for _, call := range s.Answer.ToolCalls {
		issued := eval.CallStep(call)
		issued.Agent, issued.Parent = step.Agent, message
		t.issued = append(t.issued, t.Add(issued))
	}
	if s.lacksOutput() && !t.has(ToolSpan) {
		t.lacksCalls = true
	}
	return message
}

func (s *Record) lacksOutput() bool {
	return s.Answer.Text == "" && len(s.Answer.ToolCalls) == 0 && !s.Failed
}

// addToolCall gives what a tool's span says to the call that asked for it, and returns that call's number. It adds
// a call only if no model shows one, since the two would be the same call twice.
func (t *transcriber) addToolCall(s *Record, parent int) (number int) {
	ran := callOf(s)
	if parent != 0 && t.Step(parent).Kind == eval.ToolStep {
		isServers := t.spans.tool[s] == nil && t.Step(parent).Name == ran.Name // it has its own ids, and no arguments
		if isServers || isSameCall(t.Step(parent), ran) && sameJSON(t.Step(parent).Arguments, ran.Arguments) {
			return parent // two instrumentations each made a span of it
		}
	}
	timed := t.stepOf(s, eval.ToolStep, parent)
	if number = t.takeIssued(ran); number == 0 {
		timed.CallID, timed.Name, timed.Arguments = ran.ID, ran.Name, ran.Arguments
		number = t.Add(timed)
	}
	step := t.Step(number)
	step.Result, step.Error = eval.PartsOf(ran.Result, ran.Attachments), ran.Error
	step.StartMS, step.LatencyMS = timed.StartMS, timed.LatencyMS
	return number
}

// callOf returns what a tool's record says of its call.
func callOf(tool *Record) (call eval.ToolCall) {
	if len(tool.Answer.ToolCalls) > 0 {
		call = tool.Answer.ToolCalls[0]
	}
	return call
}

// takeIssued returns the issued call that a tool ran, or 0. Without ids, the arguments tell calls of one tool apart.
func (t *transcriber) takeIssued(ran eval.ToolCall) (number int) {
	fits := func(number int) bool { return isSameCall(t.Step(number), ran) }
	i := slices.IndexFunc(t.issued, func(n int) bool { return fits(n) && sameJSON(t.Step(n).Arguments, ran.Arguments) })
	if i < 0 {
		i = slices.IndexFunc(t.issued, fits)
	}
	if i < 0 {
		return 0
	}
	number = t.issued[i]
	t.issued = slices.Delete(t.issued, i, i+1)
	return number
}

// isSameCall compares names as well as ids, since some servers give every reply's first call the same id.
func isSameCall(s *eval.Step, ran eval.ToolCall) bool {
	if s.CallID != "" && ran.ID != "" {
		return s.CallID == ran.ID && (ran.Name == "" || s.Name == ran.Name)
	}
	return s.Name == ran.Name
}

func sameJSON(a, b string) bool {
	return a == b || gjson.Valid(a) && gjson.Valid(b) && reflect.DeepEqual(gjson.Parse(a).Value(), gjson.Parse(b).Value())
}

// takeResults gives earlier calls their results as a model was told them, which is what its reply rests on.
func (t *transcriber) takeResults(s *Record, within int) {
	_, work := Split(s.Case.Input)
	for i, m := range slices.Backward(work) {
		if m.Role != eval.Tool || m.Content == "" {
			continue
		}
		number := t.answeredBy(work[:i+1], within)
		if number == 0 {
			continue
		}
		if t.resultsSeen[number] { // the messages before it were in an earlier prompt too
			return
		}
		t.resultsSeen[number] = true
		switch call := t.Step(number); {
		case call.Error != "" && call.Error != toolFailed:
		case call.Error != "" || m.IsError:
			call.Result, call.Error = nil, m.Content
		default:
			call.Result = m.Parts()
		}
	}
}

// answeredBy returns the number of the latest call that the last of some messages answers, of those made within one
// call, or 0. The messages before it have the tool's name, which tells apart calls with the same id.
func (t *transcriber) answeredBy(messages []eval.Message, within int) int {
	m, name := messages[len(messages)-1], ""
	for _, earlier := range messages {
		for _, call := range earlier.ToolCalls {
			if call.ID == m.ToolCallID {
				name = call.Name
			}
		}
	}
	for number := len(t.Steps); number > within && m.ToolCallID != ""; number-- {
		s := t.Step(number)
		isAnswered := s.Kind == eval.ToolStep && s.CallID == m.ToolCallID && (name == "" || s.Name == name)
		if isAnswered && t.CallAround(number) == within {
			return number
		}
	}
	return 0
}

// The ids of the documents that stand for a model's prompt.
const systemPrompt, userPrompt = "system prompt", "prompt"

// addPrompt adds, as documents, what the answer's author saw besides the conversation and the steps so far.
func (t *transcriber) addPrompt(within int) {
	var documents []eval.Document
	add := func(id, text string) {
		if d := (eval.Document{ID: id, Text: text}); text != "" && !slices.Contains(documents, d) {
			documents = append(documents, d)
		}
	}
	_, work := Split(t.author.Case.Input)
	for i, m := range work {
		if m.Role == eval.Tool && t.answeredBy(work[:i+1], within) == 0 && !t.hasOutput(m.Content) && !t.AddResult(m) {
			add("result of a tool", m.Content)
			t.lacksCalls = true
		}
	}
	for _, m := range t.author.Case.Input {
		if m.Role == eval.System {
			add(systemPrompt, m.Content)
		}
	}
	if prompt := t.author.Case.Question(); prompt != t.whole.Case.Question() {
		add(userPrompt, prompt)
	}
	if documents != nil {
		t.Add(eval.Step{Kind: eval.RetrievalStep, Agent: t.spans.agent[t.author], Parent: within, Documents: documents})
	}
}

// hasOutput reports whether some call has this result or error.
func (t *transcriber) hasOutput(output string) bool {
	for _, s := range t.All(eval.ToolStep) {
		if eval.TextOf(s.Result) == output || s.Error == output {
			return true
		}
	}
	return false
}

// addReturnedCalls adds the calls that the app's own output lists, in a trace with no span of a model or a tool.
func (t *transcriber) addReturnedCalls() {
	for _, call := range t.main.Answer.ToolCalls {
		t.Add(eval.CallStep(call))
	}
	t.lacksCalls = t.main.Answer.ToolCalls == nil
}

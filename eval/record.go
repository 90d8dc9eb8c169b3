package eval

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// This file goes between a transcript and the answer record: the fields that an app returns, and that
// checks and --json show.

// Steps returns the answer's transcript, which the caller must not change: see [Answer.Edit].
func (a *Answer) Steps() *Transcript {
	if a.Transcript != nil {
		return a.Transcript
	}
	if len(a.Turns) == 0 {
		return a.stepsOfReply()
	}
	turns := slices.Clone(a.Turns)
	last := &turns[len(turns)-1]
	// A record may list calls or documents for the conversation as a whole.
	if !slices.ContainsFunc(turns, func(t Turn) bool { return t.ToolCalls != nil }) && a.ToolCalls != nil {
		for i := range turns {
			turns[i].ToolCalls = []ToolCall{}
		}
		last.ToolCalls = a.ToolCalls
	}
	if !slices.ContainsFunc(turns, func(t Turn) bool { return t.Documents != nil }) {
		last.Documents = a.Documents
	}
	t := new(Transcript)
	for i := range turns {
		t.AddTurn(Step{Parts: PartsOf(turns[i].User, turns[i].UserAttachments)}, turns[i].Reply())
	}
	if a.State != nil {
		t.State = a.State
	}
	return t
}

func (a *Answer) stepsOfReply() *Transcript {
	t := NewTranscript()
	t.State = a.State
	if a.Documents != nil {
		t.SetReported(RetrievalStep, true)
	}
	if len(a.Documents) > 0 {
		t.Add(Step{Kind: RetrievalStep, Documents: a.Documents})
	}
	if a.ToolCalls != nil {
		t.SetReported(ToolStep, true)
	}
	for _, call := range a.ToolCalls {
		step := CallStep(call)
		if call.Preface != "" {
			step.Parent = t.Add(Step{Kind: ReplyStep, Parts: TextParts(call.Preface), Phase: Commentary})
		}
		t.Add(step)
	}
	if a.Text != "" || a.Thinking != "" || len(a.Attachments) > 0 {
		t.Add(Step{Kind: ReplyStep, Parts: PartsOf(a.Text, a.Attachments), Thinking: a.Thinking})
	}
	return t
}

// Answer returns the answer that holds t, with the usage and time of its turns.
func (t *Transcript) Answer() *Answer {
	a := new(Answer)
	for _, turn := range t.Turns {
		a.addMeasures(turn.Usage, turn.LatencyMS)
	}
	a.useTranscript(t)
	return a
}

func (a *Answer) addMeasures(usage *Usage, latencyMS float64) {
	a.LatencyMS += latencyMS
	if usage != nil {
		a.Usage = cmp.Or(a.Usage, new(Usage))
		a.Usage.Add(usage)
	}
}

// Edit returns a copy of the answer with a change made to its transcript. change may add steps and set their
// fields, but not write into their lists.
func (a *Answer) Edit(change func(*Transcript)) *Answer {
	t := a.Steps().Clone()
	change(t)
	edited := *a
	edited.useTranscript(t)
	return &edited
}

// WithText returns a copy of the answer with another text as its last reply.
func (a *Answer) WithText(text string) *Answer {
	return a.Edit(func(t *Transcript) { t.SetReply(len(t.Turns), text) })
}

// SetText sets Text, and the step that it is a view of.
func (a *Answer) SetText(text string) {
	a.Text = text
	a.syncTranscript(func(t *Transcript) { t.SetReply(len(t.Turns), text) })
}

// SetState sets State, in the transcript too.
func (a *Answer) SetState(state json.RawMessage) {
	a.State = state
	a.syncTranscript(func(t *Transcript) { t.State = state })
}

// SetDocuments sets the Documents of an answer to one question, in place of its retrievals.
func (a *Answer) SetDocuments(documents []Document) {
	a.Documents = documents
	a.syncTranscript(func(t *Transcript) { t.replace(RetrievalStep, (&Answer{Documents: documents}).Steps()) })
}

// SetToolCalls sets the ToolCalls of an answer to one question, in place of its calls.
func (a *Answer) SetToolCalls(calls []ToolCall) {
	a.ToolCalls = calls
	a.syncTranscript(func(t *Transcript) { t.replace(ToolStep, (&Answer{ToolCalls: calls}).Steps()) })
}

// syncTranscript repeats in the transcript, if there is one, a change that was made to the record.
func (a *Answer) syncTranscript(change func(*Transcript)) {
	if a.Transcript != nil {
		*a = *a.Edit(change)
	}
}

// replace drops a single turn's steps of one kind, with all that happened inside them, and puts the steps of
// another transcript first.
func (t *Transcript) replace(kind StepKind, other *Transcript) {
	kept, numbers := other.Clone(), map[int]int{0: 0}
	for number, s := range t.All() {
		if parent, isKept := numbers[s.Parent]; isKept && s.Kind != kind {
			s.Parent = parent
			numbers[number] = kept.Add(*s)
		}
	}
	t.Steps = kept.Steps
	t.SetReported(kind, other.Unreported(kind) == 0)
}

// SetReply replaces the words of a turn's reply. Only the last turn gains a reply if it had none.
func (t *Transcript) SetReply(turn int, text string) {
	number := t.Reply(turn)
	if number == 0 && turn == len(t.Turns) {
		number = t.Add(Step{Kind: ReplyStep})
	}
	if number != 0 {
		t.Step(number).SetText(text)
	}
}

// Turn returns one turn of a conversation as an answer of its own. For offset, see [Transcript.Turn].
func (a *Answer) Turn(turn int) (reply *Answer, offset int) {
	one, offset := a.Steps().Turn(turn)
	return one.Answer(), offset
}

// Packed returns the answer without the fields that repeat its transcript. [Answer.Unpack] restores them.
func (a *Answer) Packed() *Answer {
	if a == nil || a.Transcript == nil {
		return a
	}
	packed := *a
	packed.clearViews()
	return &packed
}

// Unpack fills in the fields that are views of the transcript, in an answer that was read from a file.
func (a *Answer) Unpack() error {
	if a == nil || a.Transcript == nil {
		return nil
	}
	if err := a.Transcript.Validate(); err != nil {
		return err
	}
	a.useTranscript(a.Transcript)
	return nil
}

func (a *Answer) clearViews() {
	a.Text, a.Thinking, a.Documents, a.ToolCalls, a.State, a.Turns = "", "", nil, nil, nil, nil
	a.Attachments = nil
}

// useTranscript makes t the answer's transcript, and derives the record's fields from it.
func (a *Answer) useTranscript(t *Transcript) {
	a.clearViews()
	a.Transcript, a.State = t, t.State
	for number := 1; number <= len(t.Turns); number++ {
		turn := t.turnRecord(number, nil)
		a.Text, a.Attachments, a.Thinking = turn.Text, turn.Attachments, turn.Thinking
		a.Documents = appendReported(a.Documents, turn.Documents)
		a.ToolCalls = appendReported(a.ToolCalls, turn.ToolCalls)
		if t.IsConversation() {
			a.Turns = append(a.Turns, turn)
		}
	}
	if t.isOneText() {
		a.Transcript = nil
	}
}

// isOneText reports whether the answer's own fields say all that the transcript does, as for most answers.
func (t *Transcript) isOneText() bool {
	if len(t.Steps) != 1 {
		return false
	}
	s := &t.Steps[0]
	isPlain := s.Kind == ReplyStep && s.Agent == "" && s.Phase == "" && s.Reasoning == nil &&
		s.StartMS == 0 && t.Turns[0].Gap == ""
	return isPlain && len(s.Parts) == 1 && s.Parts[0] == Part{Type: TextPart, Text: s.Parts[0].Text}
}

// turnRecord returns one turn in the form of the record. If shown is not nil, it receives the numbers of the messages
// whose text the record includes.
func (t *Transcript) turnRecord(number int, shown map[int]bool) Turn {
	info := t.Turns[number-1]
	turn := Turn{State: info.State, Usage: info.Usage, LatencyMS: info.LatencyMS}
	if slices.Contains(info.Reports, RetrievalStep) {
		turn.Documents = []Document{}
	}
	if slices.Contains(info.Reports, ToolStep) {
		turn.ToolCalls = []ToolCall{}
	}
	show := func(messages ...int) string {
		texts := make([]string, len(messages))
		for i, message := range messages {
			texts[i] = t.Step(message).Text()
			if shown != nil {
				shown[message] = true
			}
		}
		return strings.Join(texts, "\n")
	}
	var sinceLastCall []int
	var thoughts []string
	reply := t.Reply(number)
	first, end := t.turnBounds(number)
	for n := first + 1; n <= end; n++ {
		s := t.Step(n)
		if s.Thinking != "" {
			thoughts = append(thoughts, s.Thinking)
		}
		switch {
		case s.Kind == UserStep:
			turn.User, turn.UserAttachments = show(n), s.Files()
		case n == reply:
			turn.Text, turn.Attachments = show(n), s.Files()
		case s.Kind == ReplyStep && s.Text() != "" && t.Depth(n) == 0:
			sinceLastCall = append(sinceLastCall, n)
		case s.Kind == ToolStep:
			call := s.Call()
			call.Preface, sinceLastCall = show(sinceLastCall...), nil
			turn.ToolCalls = append(turn.ToolCalls, call)
		case s.Kind == RetrievalStep:
			turn.Documents = append(turn.Documents, s.Documents...)
		}
	}
	turn.Thinking = strings.Join(thoughts, "\n")
	return turn
}

// HasMoreThanRecord reports whether the transcript holds something for a grader that the record cannot.
func (a *Answer) HasMoreThanRecord() bool {
	record := *a
	record.Transcript = nil
	return a.Transcript != nil && !reflect.DeepEqual(a.Transcript.outline(), record.Steps().outline())
}

// outline returns what a grader can tell of a transcript, apart from its state.
func (t *Transcript) outline() (lines []string) {
	for number, s := range t.All() {
		if own := contentDigest(s); own != "" {
			together := number > 1 && t.Together(number-1, number)
			lines = append(lines, fmt.Sprint(s.Kind, s.Agent, t.Depth(number), together, own))
		}
	}
	return append(lines, fmt.Sprint(t.Unreported(ToolStep), t.Unreported(RetrievalStep)))
}

// stepsBeyondRecord returns the steps, with everything removed that the record also holds.
func (t *Transcript) stepsBeyondRecord() []Step {
	shown := map[int]bool{}
	for number := range t.Turns {
		t.turnRecord(number+1, shown)
	}
	rest := slices.Clone(t.Steps)
	for i := range rest {
		s := &rest[i]
		if shown[i+1] {
			s.Parts = withText(s.Parts, "")
		}
		if s.Kind == UserStep || s.Parts != nil && t.Reply(s.Turn) == i+1 { // the record has their files too
			s.Parts = nil
		}
		switch s.Kind {
		case ToolStep:
			s.Name, s.Arguments, s.Result, s.Error = "", "", nil, ""
		case RetrievalStep:
			s.Documents = nil
		}
	}
	return rest
}

// appendReported is append, except that an empty list that was reported stays empty and does not become nil.
func appendReported[T any](all, more []T) []T {
	if all == nil && more != nil {
		all = []T{}
	}
	return append(all, more...)
}

package trace

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
)

// A merger adds what an app's reply reports to the steps of its trace, so that nothing is lost or counted twice.
type merger struct {
	*eval.Transcript
	turn  Turn
	reply *eval.Transcript
	// numbers finds each step of the reply among the merged ones.
	numbers map[int]int
	// inReply marks the calls that the reply reports too.
	inReply map[int]bool
}

// merge returns the whole answer. gap is why the trace may lack steps, or "".
func (m *merger) merge(gap string) *eval.Answer {
	m.numbers, m.inReply = map[int]int{}, map[int]bool{}
	m.matchCalls()
	last := m.takeLastMessage()
	for number, s := range m.reply.All() {
		if m.numbers[number] == 0 && number != m.reply.Reply(1) {
			m.numbers[number] = m.addOwn(*s)
		}
	}
	m.addReply(last)
	isDoubtful := m.dropUnmadeCalls()
	m.dropPrompt()

	for _, kind := range []eval.StepKind{eval.ToolStep, eval.RetrievalStep} {
		isTraced := gap == "" && m.Unreported(kind) == 0 && (kind != eval.ToolStep || !isDoubtful)
		m.SetReported(kind, isTraced || m.reply.Unreported(kind) == 0)
	}
	own := m.turn.Reply
	info := &m.Turns[0]
	info.Gap, info.Usage, info.LatencyMS = gap, m.usage(gap), own.LatencyMS
	m.State = m.reply.State
	a := m.Answer()
	a.Model = own.Model
	for _, s := range slices.Backward(m.Steps) {
		a.Model = cmp.Or(a.Model, s.Model)
	}
	return a
}

// usage prefers the trace's figures, which cover sub-agents too, unless they are partial or less than the reply's.
func (m *merger) usage(gap string) *eval.Usage {
	traced, own := new(eval.Usage), m.turn.Reply.Usage
	for _, s := range m.All() {
		traced.Add(s.Usage)
	}
	tokens := func(u *eval.Usage) int { return u.InputTokens + u.OutputTokens }
	if gap != "" || traced.Calls == 0 {
		return own
	}
	if own != nil && (tokens(own) > tokens(traced) || tokens(own) == tokens(traced) && own.Priced()) {
		return own
	}
	return traced
}

// matchCalls pairs the reply's calls with the trace's, by the surest sign first.
func (m *merger) matchCalls() {
	for _, isSame := range []func(own, traced *eval.Step) bool{
		func(own, traced *eval.Step) bool {
			return own.CallID != "" && own.CallID == traced.CallID && sameJSON(own.Arguments, traced.Arguments)
		},
		func(own, traced *eval.Step) bool { return own.CallID != "" && own.CallID == traced.CallID },
		func(own, traced *eval.Step) bool { return sameJSON(own.Arguments, traced.Arguments) },
		func(own, traced *eval.Step) bool { return !isObject(own.Arguments) || !isObject(traced.Arguments) },
	} {
		for ownNumber, own := range m.reply.All(eval.ToolStep) {
			for number, traced := range m.All(eval.ToolStep) {
				if m.numbers[ownNumber] == 0 && !m.inReply[number] && own.Name == traced.Name && isSame(own, traced) {
					m.numbers[ownNumber], m.inReply[number] = number, true
					fillIn(traced, own)
				}
			}
		}
	}
}

func isObject(arguments string) bool { return strings.HasPrefix(strings.TrimSpace(arguments), "{") }

// fillIn gives a traced call what the reply says of it. An error that either shows stands.
func fillIn(traced, own *eval.Step) {
	traced.CallID = cmp.Or(traced.CallID, own.CallID)
	if isObject(own.Arguments) || traced.Arguments == "" {
		traced.Arguments = own.Arguments
	}
	if traced.LatencyMS == 0 {
		traced.StartMS, traced.LatencyMS = own.StartMS, own.LatencyMS
	}
	if own.Result != nil {
		traced.Result = own.Result
	}
	if traced.Error = cmp.Or(traced.Error, own.Error); traced.Error != "" {
		traced.Result = nil
	}
}

// takeLastMessage removes the trace's reply if it is the last step, so that it can stay so.
func (m *merger) takeLastMessage() *eval.Step {
	number := m.Reply(1)
	if number == 0 || number != len(m.Steps) {
		return nil
	}
	last := *m.Step(number)
	m.Steps = m.Steps[:number-1]
	return &last
}

// addReply gives the turn the app's own reply, with all its parts.
func (m *merger) addReply(last *eval.Step) {
	if last != nil {
		m.Add(*last)
	}
	own := m.reply.Reply(1)
	if own == 0 {
		return
	}
	if m.Reply(1) == 0 {
		m.Add(eval.Step{Kind: eval.ReplyStep})
	}
	s, said := m.Step(m.Reply(1)), m.reply.Step(own)
	s.Parts, s.Thinking, s.Reasoning = said.Parts, said.Thinking, said.Reasoning
	s.Agent = cmp.Or(s.Agent, said.Agent)
}

// addOwn adds a step of the reply unless the trace shows it too, and returns its number or 0.
func (m *merger) addOwn(own eval.Step) (number int) {
	own.Parent, own.Usage = m.numbers[own.Parent], nil
	switch own.Kind {
	case eval.RetrievalStep:
		if own.Documents = slices.DeleteFunc(slices.Clone(own.Documents), m.hasDocument); len(own.Documents) == 0 {
			return 0
		}
	case eval.ReplyStep, eval.HandoffStep:
		said := strings.TrimSpace(own.Text())
		for number, s := range m.All(own.Kind) {
			if s.Name != own.Name || strings.TrimSpace(cmp.Or(s.Text(), s.Thinking)) != said {
				continue
			}
			if said != "" && len(s.Parts) == 0 { // the user did see it
				s.Parts, s.Phase, s.Thinking = own.Parts, eval.Commentary, ""
			}
			return number
		}
		if own.Kind == eval.ReplyStep && own.Parent == 0 {
			own.Phase = eval.Commentary
		}
	}
	m.inReply[len(m.Steps)+1] = true
	return m.Add(own)
}

// hasDocument reports whether the trace shows a document of the reply, and gives it what only the reply knows.
func (m *merger) hasDocument(own eval.Document) bool {
	for _, s := range m.All(eval.RetrievalStep) {
		for i, d := range s.Documents {
			if !isPrompt(s) && (own.ID != "" && d.ID == own.ID && (own.Text == "" || d.Text == "") ||
				own.Text != "" && d.Text == own.Text && (d.ID == "" || own.ID == "" || d.ID == own.ID)) {
				s.Documents = slices.Clone(s.Documents)
				s.Documents[i].ID, s.Documents[i].Text = cmp.Or(d.ID, own.ID), cmp.Or(d.Text, own.Text)
				return true
			}
		}
	}
	return false
}

// dropUnmadeCalls removes the calls that a model asked for, and that wait for approval or were refused. It reports
// whether a refused one gave an ordinary result, which leaves open whether it acted.
func (m *merger) dropUnmadeCalls() (isDoubtful bool) {
	isPaused := m.Has(eval.PauseStep)
	m.drop(func(number int, s *eval.Step) bool {
		if s.Kind != eval.ToolStep || m.inReply[number] {
			return false
		}
		if slices.Contains(m.turn.Refused, s.Name) {
			isDoubtful = isDoubtful || s.Result != nil
			return true
		}
		return isPaused && s.Result == nil && (s.Error == "" || m.waitsFor(s.Name))
	})
	return isDoubtful
}

// waitsFor reports whether a pause holds a tool back. Some frameworks pause by an exception within the tool.
func (m *merger) waitsFor(tool string) bool {
	return slices.ContainsFunc(m.Steps, func(s eval.Step) bool { return s.Kind == eval.PauseStep && s.Name == tool })
}

// dropPrompt removes the documents that stand for a model's prompt, if it is known what was retrieved. They would
// take ranks among the results.
func (m *merger) dropPrompt() {
	if m.Unreported(eval.RetrievalStep) == 0 || m.reply.Unreported(eval.RetrievalStep) == 0 {
		m.drop(func(_ int, s *eval.Step) bool { return isPrompt(s) })
	}
}

func isPrompt(s *eval.Step) bool {
	isRetrieved := func(d eval.Document) bool { return d.ID != systemPrompt && d.ID != userPrompt }
	return s.Kind == eval.RetrievalStep && len(s.Documents) > 0 && !slices.ContainsFunc(s.Documents, isRetrieved)
}

// drop removes steps. What happened within one of them goes to its parent.
func (m *merger) drop(isUnwanted func(number int, s *eval.Step) bool) {
	var kept []eval.Step
	numbers := map[int]int{}
	for number, s := range m.All() {
		step := *s
		step.Parent = numbers[s.Parent]
		numbers[number] = step.Parent
		if !isUnwanted(number, s) {
			kept = append(kept, step)
			numbers[number] = len(kept)
		}
	}
	m.Steps = kept
}

package eval

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
)

// A Transcript is what happened in a trial, step by step. Steps and turns are numbered from 1.
//
// In a conversation each turn opens with a [UserStep]. The answer to a single question is one turn
// without it, since the question is the case's.
type Transcript struct {
	Steps []Step     `json:"steps"`
	Turns []TurnInfo `json:"turns"`
	// State is the app's state at the end, or nil if it is not reported.
	State json.RawMessage `json:"state,omitempty"`
}

// TurnInfo is what is known of a turn as a whole.
type TurnInfo struct {
	// Reports names [ToolStep] and [RetrievalStep] if the turn lists every step of that kind. Without
	// it, there may have been more than the turn shows.
	Reports   []StepKind      `json:"reports,omitempty" text:"-"`
	State     json.RawMessage `json:"state,omitempty"`
	Usage     *Usage          `json:"usage,omitempty"`
	LatencyMS float64         `json:"latency_ms,omitempty"`
	// Gap says why the turn's trace, if the target has traces, is missing or not whole.
	Gap string `json:"gap,omitempty" text:"unseen" digest:"-"`
}

// NewTranscript returns one empty turn that reports these kinds of step.
func NewTranscript(reports ...StepKind) *Transcript {
	return &Transcript{Turns: []TurnInfo{{Reports: reports}}}
}

// Add adds a step to the last turn, and returns its number.
func (t *Transcript) Add(s Step) int {
	s.Turn = len(t.Turns)
	t.Steps = append(t.Steps, s)
	return len(t.Steps)
}

// Step returns the step of that number.
func (t *Transcript) Step(number int) *Step { return &t.Steps[number-1] }

// All yields the steps with their numbers: those of the given kinds, or all of them.
func (t *Transcript) All(kinds ...StepKind) iter.Seq2[int, *Step] {
	return func(yield func(int, *Step) bool) {
		for i := range t.Steps {
			wanted := len(kinds) == 0 || slices.Contains(kinds, t.Steps[i].Kind)
			if wanted && !yield(i+1, &t.Steps[i]) {
				return
			}
		}
	}
}

// Has reports whether any step is of that kind.
func (t *Transcript) Has(kind StepKind) bool {
	for range t.All(kind) {
		return true
	}
	return false
}

// IsConversation reports whether the transcript holds the user's messages too.
func (t *Transcript) IsConversation() bool { return len(t.Steps) > 0 && t.Steps[0].Kind == UserStep }

// SetReported says whether the last turn lists every step of a kind.
func (t *Transcript) SetReported(kind StepKind, reported bool) {
	turn := &t.Turns[len(t.Turns)-1]
	turn.Reports = slices.DeleteFunc(slices.Clone(turn.Reports), func(k StepKind) bool { return k == kind })
	if reported {
		turn.Reports = append(turn.Reports, kind)
	}
}

// Unreported returns the first turn that may lack steps of a kind, or 0 if every turn lists them all.
func (t *Transcript) Unreported(kind StepKind) (turn int) {
	return 1 + slices.IndexFunc(t.Turns, func(info TurnInfo) bool { return !slices.Contains(info.Reports, kind) })
}

// Gap returns the first of the turns' gaps, or "".
func (t *Transcript) Gap() string {
	for _, turn := range t.Turns {
		if turn.Gap != "" {
			return turn.Gap
		}
	}
	return ""
}

// Depth counts the tool calls that a step is inside of. It is above 0 for the steps of a sub-agent.
func (t *Transcript) Depth(number int) (depth int) {
	for parent := t.Step(number).Parent; parent != 0; parent = t.Step(parent).Parent {
		if t.Step(parent).Kind == ToolStep {
			depth++
		}
	}
	return depth
}

// CallAround returns the number of the nearest tool call that a step is inside of, or 0.
func (t *Transcript) CallAround(number int) int {
	parent := t.Step(number).Parent
	for parent != 0 && t.Step(parent).Kind != ToolStep {
		parent = t.Step(parent).Parent
	}
	return parent
}

// WithInner returns the numbers of some steps, and of all that happened inside the calls among them, in order.
func (t *Transcript) WithInner(numbers []int) (all []int) {
	isTaken := make([]bool, len(t.Steps)+1)
	for _, number := range numbers {
		isTaken[number] = true
	}
	for number := range t.All() {
		if isTaken[number] || isTaken[t.CallAround(number)] {
			isTaken[number], all = true, append(all, number)
		}
	}
	return all
}

// Together reports whether one message issued both steps, which then have no order.
func (t *Transcript) Together(a, b int) bool {
	parent := t.Step(a).Parent
	return parent != 0 && parent == t.Step(b).Parent && t.Step(parent).Kind == ReplyStep
}

// Reply returns the number of a turn's reply, which is its last message to the user, or 0 if it has none.
func (t *Transcript) Reply(turn int) int {
	first, end := t.turnBounds(turn)
	for number := end; number > first; number-- {
		s := t.Step(number)
		if s.Kind == ReplyStep && len(s.Parts) > 0 && s.Phase != Commentary && t.Depth(number) == 0 {
			return number
		}
	}
	return 0
}

// turnBounds returns the bounds of a turn, whose steps are Steps[first:end].
func (t *Transcript) turnBounds(turn int) (first, end int) {
	start := func(turn int) int {
		i, _ := slices.BinarySearchFunc(t.Steps, turn, func(s Step, turn int) int { return s.Turn - turn })
		return i
	}
	return start(turn), start(turn + 1)
}

// User returns the step that opens a turn of a conversation, or nil.
func (t *Transcript) User(turn int) *Step {
	if first, end := t.turnBounds(turn); first < end && t.Steps[first].Kind == UserStep {
		return &t.Steps[first]
	}
	return nil
}

// Turn returns what the app did in one turn, as a transcript of its own. A step's number in it, plus offset,
// is its number in t.
func (t *Transcript) Turn(turn int) (one *Transcript, offset int) {
	first, end := t.turnBounds(turn)
	if t.User(turn) != nil {
		first++
	}
	info := t.Turns[turn-1]
	one = &Transcript{Steps: slices.Clone(t.Steps[first:end]), Turns: []TurnInfo{info}, State: info.State}
	for _, s := range one.All() {
		s.Turn, s.Parent = 1, max(0, s.Parent-first)
	}
	return one, first
}

// AddTurn adds a message of the user to a conversation, with all that the app did in reply.
func (t *Transcript) AddTurn(user Step, reply *Answer) {
	one := reply.Steps()
	t.Turns = append(t.Turns, TurnInfo{
		Reports: one.Turns[0].Reports, State: one.State, Usage: reply.Usage, LatencyMS: reply.LatencyMS,
		Gap: one.Turns[0].Gap,
	})
	user.Kind = UserStep
	offset := t.Add(user)
	for _, s := range one.Steps {
		if s.Parent != 0 {
			s.Parent += offset
		}
		t.Add(s)
	}
	if one.State != nil {
		t.State = one.State
	}
}

// Validate says what is wrong with a transcript that was not built by its own methods.
func (t *Transcript) Validate() error {
	if len(t.Turns) == 0 {
		return errors.New("it has no turn")
	}
	turn := 1
	for number, s := range t.All() {
		switch {
		case !slices.Contains(StepKinds(), s.Kind):
			return fmt.Errorf("step %d is of the kind %q, which this version of Gavel does not know", number, s.Kind)
		case s.Turn < turn || s.Turn > len(t.Turns):
			return fmt.Errorf("step %d is in turn %d, out of order or past the last", number, s.Turn)
		case s.Parent < 0 || s.Parent >= number:
			return fmt.Errorf("the parent of step %d is no earlier step", number)
		}
		turn = s.Turn
	}
	for turn := 1; turn <= len(t.Turns); turn++ {
		if t.User(turn) == nil && len(t.Turns) > 1 {
			return fmt.Errorf("turn %d does not open with the user's message", turn)
		}
	}
	return nil
}

// Clone returns a transcript whose steps and turns can be added to, and their fields set, without changing t.
func (t *Transcript) Clone() *Transcript {
	return &Transcript{Steps: slices.Clone(t.Steps), Turns: slices.Clone(t.Turns), State: t.State}
}

// A Place is a turn of a transcript and, where it is known, the step in it.
type Place struct {
	Turn int `json:"turn"`
	Step int `json:"step,omitempty"`
}

// Place returns where a step is.
func (t *Transcript) Place(number int) Place { return Place{t.Step(number).Turn, number} }

package report

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/text"
)

// A View turns the steps of an answer into the transcript that people read. Its zero value shows all of them.
type View struct {
	// Grades mark the turns and steps that they found at fault.
	Grades []eval.Grade
	// Turn, unless it is 0, is the only turn to show.
	Turn int
	// ForRater leaves out what no grader may go by, which is thinking and timing, and folds nothing.
	ForRater bool
	// Anchor, if set, starts the names by which a page links to the turns and steps at fault.
	Anchor string
}

// A viewer shows one answer.
type viewer struct {
	View
	steps *eval.Transcript
	// children lists the steps under each step. Those without a parent are under their turn alone.
	children map[eval.Place][]int
	faults   map[eval.Place][]string
}

// Of returns the transcript of an answer, which may be nil.
func (v View) Of(a *eval.Answer) (shown document.Transcript) {
	if a == nil {
		return nil
	}
	w := v.viewer(a.Steps())
	last := len(w.steps.Turns)
	switch {
	case v.Turn > last:
		shown.Remarkf("The conversation ended after %s.", text.Count(last, "turn"))
		return shown
	case v.Turn > 0:
		shown = w.turn(v.Turn)
	default:
		for turn := 1; turn <= last; turn++ {
			shown = append(shown, w.turn(turn)...)
		}
	}
	if v.Turn == 0 || v.Turn == last {
		shown.Add(document.Data, "state", string(w.steps.State))
		if a.MetMaxTurns {
			shown.Remarkf("The conversation was ended here by max_turns, before its user was done.")
		}
	}
	if v.Turn == 0 && !v.ForRater && w.steps.Unreported(eval.ToolStep) == 0 && !w.steps.Has(eval.ToolStep) {
		shown.Remarkf("No tool was called.")
	}
	return shown
}

func (v View) viewer(steps *eval.Transcript) *viewer {
	w := &viewer{View: v, steps: steps, children: map[eval.Place][]int{}, faults: map[eval.Place][]string{}}
	for number, s := range steps.All() {
		if v.Turn > 0 && s.Turn != v.Turn {
			continue
		}
		under := eval.Place{Turn: s.Turn}
		if s.Parent != 0 {
			under = steps.Place(s.Parent)
		}
		w.children[under] = append(w.children[under], number)
	}
	for i := range v.Grades {
		g := &v.Grades[i]
		for _, place := range placesAtFault(g, steps) {
			for _, marked := range []eval.Place{place, {Turn: place.Turn}} {
				if !slices.Contains(w.faults[marked], g.Name) {
					w.faults[marked] = append(w.faults[marked], g.Name)
				}
			}
		}
	}
	return w
}

// placesAtFault returns none for a grade that passed, as after a review, and none that the steps lack.
func placesAtFault(g *eval.Grade, steps *eval.Transcript) (places []eval.Place) {
	if g.Outcome == eval.Pass {
		return nil
	}
	for _, place := range g.At {
		if place.Step > 0 && place.Step <= len(steps.Steps) {
			places = append(places, steps.Place(place.Step))
		} else if steps.IsConversation() && place.Turn > 0 && place.Turn <= len(steps.Turns) {
			places = append(places, eval.Place{Turn: place.Turn})
		}
	}
	return places
}

// Links leads from a grade to the places in an answer that it found at fault.
func (v View) Links(g *eval.Grade, a *eval.Answer) (links []Link) {
	const most = 8
	if a == nil || len(g.At) == 0 {
		return nil
	}
	steps := a.Steps()
	for _, place := range first(slices.Compact(placesAtFault(g, steps)), most) {
		var words []string
		if steps.IsConversation() {
			words = append(words, fmt.Sprint("turn ", place.Turn))
		}
		if place.Step > 0 {
			_, title := headingOf(steps, place.Step)
			words = append(words, strings.TrimSpace(title+" "+steps.Step(place.Step).Name))
		}
		links = append(links, Link{Text: strings.Join(words, ": "), URL: "#" + v.anchorOf(place)})
	}
	return links
}

func (v View) anchorOf(place eval.Place) string {
	if place.Step > 0 {
		return fmt.Sprintf("%s-step-%d", v.Anchor, place.Step)
	}
	return fmt.Sprintf("%s-turn-%d", v.Anchor, place.Turn)
}

func (w *viewer) mark(e *document.Entry, place eval.Place) {
	e.Faults = w.faults[place]
	if w.Anchor != "" && len(e.Faults) > 0 {
		e.Anchor = w.anchorOf(place)
	}
}

func (w *viewer) turn(turn int) document.Transcript {
	place := eval.Place{Turn: turn}
	entries := w.list(w.children[place])
	endsEarly := func(e document.Entry) bool { return e.Role == document.Failure || e.Role == document.Pause }
	if w.steps.Reply(turn) == 0 && !slices.ContainsFunc(entries, endsEarly) {
		entries.Add(document.Answer, replyTitle(w.steps), noText)
	}
	entries = append(entries, w.unreported(turn, eval.ToolStep, "Tool calls")...)
	entries = append(entries, w.unreported(turn, eval.RetrievalStep, "Documents")...)
	state := w.steps.Turns[turn-1].State
	if isFinal := turn == len(w.steps.Turns) && bytes.Equal(state, w.steps.State); len(state) > 0 && !isFinal {
		entries = append(entries, document.Entry{
			Role: document.Data, Title: "state after this turn", Text: string(state), Folded: !w.ForRater,
		})
	}
	if !w.steps.IsConversation() {
		return entries
	}
	group := document.Entry{Role: document.Turn, Title: fmt.Sprint("turn ", turn), Entries: entries}
	if w.Turn > 0 {
		group.Title += fmt.Sprint(" of ", len(w.steps.Turns))
	}
	w.mark(&group, place)
	return document.Transcript{group}
}

// unreported notes that a kind of step was not reported, so that a reader does not take the turn to have had none. For
// an app that never reports them, the note appears only if their absence may have made a grade an error.
func (w *viewer) unreported(turn int, kind eval.StepKind, name string) (remark document.Transcript) {
	reports := func(info eval.TurnInfo) bool { return slices.Contains(info.Reports, kind) }
	if reports(w.steps.Turns[turn-1]) {
		return nil
	}
	for _, s := range w.steps.All(kind) {
		if s.Turn == turn {
			remark.Remarkf("%s: only these are reported, and there may have been more.", name)
			return remark
		}
	}
	hasError := slices.ContainsFunc(w.Grades, func(g eval.Grade) bool { return g.Outcome == eval.Error })
	if hasError || slices.ContainsFunc(w.steps.Turns, reports) {
		remark.Remarkf("%s: not reported.", name)
	}
	return remark
}

// list shows steps that have one parent. What a message issued follows it, and any other step holds its own.
func (w *viewer) list(numbers []int) (entries document.Transcript) {
	for _, number := range numbers {
		s, children := w.steps.Step(number), w.children[w.steps.Place(number)]
		if s.Thinking != "" && !w.ForRater {
			entries = append(entries, document.Entry{
				Role: document.Thinking, Title: "thinking, not graded", Text: s.Thinking, Folded: true,
			})
		}
		if s.Kind != eval.ReplyStep {
			entries = append(entries, w.step(number, w.list(children)))
			continue
		}
		if message := w.step(number, nil); message.Text != "" || len(message.Faults)+len(message.Entries) > 0 {
			entries = append(entries, message)
		}
		if len(children) > 1 {
			entries = append(entries, document.Entry{
				Role: document.Together, Title: "issued together, in no order", Entries: w.list(children),
			})
		} else {
			entries = append(entries, w.list(children)...)
		}
	}
	return entries
}

// noText stands for a reply or a result that is there, but empty.
const noText = "(empty)"

// callError is the title of the error of a call, after which the app went on.
const callError = "error"

// step shows each field that is set, whatever the step's kind, so that none can be overlooked.
func (w *viewer) step(number int, inside document.Transcript) document.Entry {
	s := w.steps.Step(number)
	e := document.Entry{Name: s.Name, Entries: inside}
	e.Role, e.Title = headingOf(w.steps, number)
	e.Text = strings.Join(nonEmpty(s.Text(), s.Arguments, s.Query), "\n")
	var details []string
	if s.Agent != "" {
		details = append(details, "by "+s.Agent)
	}
	if s.LatencyMS > 0 && !w.ForRater {
		details = append(details, text.Seconds(s.LatencyMS/1000))
	}
	e.Detail = strings.Join(details, " · ")
	for _, d := range s.Documents {
		e.Entries = append(e.Entries, w.document("document", d))
	}
	if len(s.Result) > 0 {
		result := document.Entry{Role: document.Result, Title: "result", Text: eval.TextOf(s.Result)}
		if result.Entries = w.files(eval.FilesOf(s.Result)); result.Entries == nil {
			result.Text = cmp.Or(result.Text, noText)
		}
		e.Entries = append(e.Entries, result)
	}
	files := w.files(eval.FilesOf(s.Parts))
	e.Entries = append(files, e.Entries...)
	switch {
	case s.Kind == eval.FailureStep:
		e.Text = strings.Join(nonEmpty(s.Error, e.Text), "\n")
	case s.Error != "":
		e.Failed = true
		e.Entries.Add(document.Failure, callError, s.Error)
	case s.Kind == eval.RetrievalStep && len(s.Documents) == 0:
		e.Entries.Remarkf("No document was found.")
	case e.Role == document.Answer && files == nil:
		e.Text = cmp.Or(e.Text, noText)
	}
	w.mark(&e, w.steps.Place(number))
	return e
}

func (v View) document(title string, d eval.Document) document.Entry {
	return document.Entry{Role: document.Prose, Title: title, Name: d.ID, Text: d.Text, Folded: !v.ForRater}
}

func headingOf(steps *eval.Transcript, number int) (role document.Role, title string) {
	switch s := steps.Step(number); {
	case s.Kind == eval.UserStep:
		return document.User, userTitle(s.Approve)
	case s.Kind == eval.ReplyStep && number == steps.Reply(s.Turn):
		return document.Answer, replyTitle(steps)
	case s.Kind == eval.ReplyStep && steps.Depth(number) > 0:
		return document.Interim, "sub-agent's message"
	case s.Kind == eval.ReplyStep:
		return document.Interim, "message"
	case s.Kind == eval.ToolStep:
		return document.Call, "tool call"
	case s.Kind == eval.RetrievalStep:
		return document.Retrieval, "retrieval"
	case s.Kind == eval.HandoffStep:
		return document.Handoff, "handoff to"
	case s.Kind == eval.PauseStep:
		return document.Pause, "waits for approval of"
	case s.Kind == eval.FailureStep:
		return document.Failure, "broke off"
	default:
		return document.Prose, string(s.Kind)
	}
}

func userTitle(approve *bool) string {
	switch {
	case approve == nil:
		return "user"
	case *approve:
		return "user approves"
	}
	return "user declines"
}

func replyTitle(steps *eval.Transcript) string {
	if steps.IsConversation() {
		return "reply"
	}
	return "answer"
}

// StepsBeyondText returns an answer's steps for an export, or nil if its text says all.
func StepsBeyondText(a *eval.Answer) *eval.Transcript {
	if a == nil {
		return nil
	}
	steps := a.Steps()
	if len(steps.Steps) > 1 || steps.Reply(1) != len(steps.Steps) || steps.State != nil || a.HasFiles() {
		return steps
	}
	return nil
}

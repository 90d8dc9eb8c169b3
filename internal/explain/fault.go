package explain

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/text"
)

// A Fault is the first wrong step of a failed trial.
type Fault struct {
	Case  string `json:"case"`
	Trial int    `json:"trial"`
	eval.Place
	// By is "code" or "judge".
	By     string `json:"by"`
	Reason string `json:"reason"`
}

// Who found a fault.
const (
	byCode  = "code"
	byJudge = "judge"
)

// Where words the place, such as "turn 2, step 7".
func (f *Fault) Where() string { return fmt.Sprintf("turn %d, step %d", f.Turn, f.Step) }

// fault returns the earliest step that is known to be wrong. It is nil for an answer of one step, and where nothing
// points at one.
func (o *observation) fault() *Fault {
	if len(o.steps.Steps) < 2 || !o.isAppsFault() {
		return nil
	}
	known := slices.Concat(o.gradedFaults(), o.brokenSteps())
	if len(known) == 0 {
		known = o.likelyFaults()
	}
	if len(known) == 0 {
		known = o.failedCalls(0)
	}
	if len(known) == 0 {
		return nil
	}
	return slices.MinFunc(known, func(a, b *Fault) int { return cmp.Compare(a.Step, b.Step) })
}

func (o *observation) at(number int, by, reason string) *Fault {
	return &Fault{o.planned.ID, o.trial.Number, o.steps.Place(number), by, clip(reason, maxSampleLength)}
}

// gradedFaults returns the steps that the failed grades point at.
func (o *observation) gradedFaults() (faults []*Fault) {
	wanted := wantedCalls(o.asked)
	for i := range o.trial.Grades {
		g := &o.trial.Grades[i]
		switch {
		case g.Outcome != eval.Fail:
		case o.isCriterion(g):
			if number := quotedStep(o.steps, wordsOf(g)); number != 0 {
				faults = append(faults, o.at(number, byJudge, g.Explanation))
			}
		case g.Name == eval.RetrievalCheck:
			for number := range o.steps.All(eval.RetrievalStep) {
				faults = append(faults, o.at(number, byCode, g.Explanation))
			}
		case kindOf(g) == toolsCheck && wanted != nil:
			faults = append(faults, o.wrongCalls(g, wanted)...)
		default:
			faults = append(faults, o.placesOf(g)...)
		}
	}
	return faults
}

func (o *observation) placesOf(g *eval.Grade) (faults []*Fault) {
	for _, place := range g.At {
		number := place.Step
		if number == 0 && place.Turn > 0 && place.Turn <= len(o.steps.Turns) {
			number = o.steps.Reply(place.Turn)
		}
		if number > 0 && number <= len(o.steps.Steps) {
			faults = append(faults, o.at(number, byCode, g.Explanation))
		}
	}
	return faults
}

// wrongCalls is for a case that lists its calls. A check that misses one of them names every call of that tool, so those
// places say little.
func (o *observation) wrongCalls(g *eval.Grade, wanted []eval.ToolCall) []*Fault {
	faults := slices.DeleteFunc(o.placesOf(g), func(f *Fault) bool { return hasCall(wanted, o.steps.Step(f.Step).Name) })
	if number := firstUnwantedChange(o.steps, wanted); number != 0 {
		faults = append(faults, o.at(number, byCode, "The case expects no such call of "+o.steps.Step(number).Name+"."))
	}
	return faults
}

func hasCall(calls []eval.ToolCall, tool string) bool {
	return slices.ContainsFunc(calls, func(call eval.ToolCall) bool { return call.Name == tool })
}

// failedCalls returns the calls after a step that failed, and whose tool was not tried again.
func (o *observation) failedCalls(after int) (faults []*Fault) {
	for _, number := range lastCalls(o.steps) {
		if s := o.steps.Step(number); number > after && o.unforeseenError(s) != "" {
			faults = append(faults, o.at(number, byCode, s.Name+" failed: "+errorOf(s)))
		}
	}
	return faults
}

// brokenSteps returns the errors that the app never got past. If a later call worked, it may have found another way.
func (o *observation) brokenSteps() []*Fault {
	lastSound := 0
	for number, s := range o.steps.All(eval.ToolStep) {
		if errorOf(s) == "" {
			lastSound = number
		}
	}
	faults := o.failedCalls(lastSound)
	for number, s := range o.steps.All(eval.FailureStep) {
		faults = append(faults, o.at(number, byCode, s.Error))
	}
	return faults
}

func (o *observation) likelyFaults() (faults []*Fault) {
	if d := o.divergence(); d != nil && d.step != 0 {
		faults = append(faults, o.at(d.step, byCode, d.sentence))
	}
	if number := repeatedReply(o.steps); number != 0 {
		faults = append(faults, o.at(number, byCode, "The reply is the same as the one before."))
	}
	last := o.steps.Reply(len(o.steps.Turns))
	if tool := o.changeNotMade(); tool != "" && last != 0 {
		faults = append(faults, o.at(last, byCode, "The app ends without the call of "+tool+" that the case expects."))
	}
	return faults
}

// changeNotMade returns the tool of an expected call that changes something and was never made, or "".
func (o *observation) changeNotMade() string {
	for _, want := range wantedCalls(o.asked) {
		isMade := slices.ContainsFunc(
			o.steps.Steps,
			func(s eval.Step) bool { return s.Kind == eval.ToolStep && meets(&s)(want) },
		)
		if !isMade && !onlyReads(want.Name) {
			return want.Name
		}
	}
	return ""
}

// toolsCheck is the check in which a case lists the calls that it expects.
const toolsCheck = "tools"

// kindOf returns the kind of a check that has no name of the user's, such as "tools" for case_tools and tools_2.
func kindOf(g *eval.Grade) string {
	return strings.TrimRight(strings.TrimPrefix(g.Name, "case_"), "_0123456789")
}

func wantedCalls(c *eval.Case) (calls []eval.ToolCall) {
	if len(c.Checks) == 0 {
		return nil
	}
	for _, call := range gjson.GetBytes(c.Checks, "#."+toolsCheck+".calls|@flatten").Array() {
		calls = append(calls, eval.ToolCall{Name: call.Get("name").Str, Arguments: call.Get("arguments").Raw})
	}
	return calls
}

// firstUnwantedChange returns the first call that may change something and is none of those wanted, or 0.
func firstUnwantedChange(t *eval.Transcript, wanted []eval.ToolCall) int {
	for number, s := range t.All(eval.ToolStep) {
		if !onlyReads(s.Name) && !slices.ContainsFunc(wanted, meets(s)) {
			return number
		}
	}
	return 0
}

// meets returns a test of whether a step makes a wanted call. It may have further arguments.
func meets(s *eval.Step) func(eval.ToolCall) bool {
	return func(want eval.ToolCall) bool {
		if want.Name != s.Name || want.Arguments == s.Arguments {
			return want.Name == s.Name
		}
		if !shape.IsJSON(cmp.Or(want.Arguments, "{}")) || !shape.IsJSON(cmp.Or(s.Arguments, "{}")) {
			return false
		}
		given := gjson.Parse(s.Arguments).Map()
		for name, value := range gjson.Parse(want.Arguments).Map() {
			if !reflect.DeepEqual(value.Value(), given[name].Value()) {
				return false
			}
		}
		return true
	}
}

// readingVerbs start the names of tools that change nothing. A transcript says no more of a tool than its name.
var readingVerbs = strings.Fields("get list find search read look lookup fetch query retrieve check calculate think")

func onlyReads(tool string) bool {
	tool = tool[strings.LastIndexAny(tool, "./:")+1:]
	end := strings.IndexFunc(tool[min(1, len(tool)):], func(r rune) bool { return !unicode.IsLower(r) })
	if end >= 0 {
		tool = tool[:end+1]
	}
	return slices.Contains(readingVerbs, strings.ToLower(tool))
}

var quotation = text.Pattern(`"([^"]{12,})"|“([^”]{12,})”`)

// quotedStep returns the first step in which the app said or sent something that an explanation quotes, or 0.
func quotedStep(t *eval.Transcript, explanation string) int {
	quotes := quotation().FindAllStringSubmatch(explanation, -1)
	if quotes == nil {
		return 0
	}
	for own := range t.Texts() {
		if own.Step == 0 || own.Source != eval.Said && own.Source != eval.Sent {
			continue
		}
		folded := text.Fold(own.Value)
		for _, quote := range quotes {
			if words := strings.Trim(quote[1]+quote[2], ".,… "); words != "" && strings.Contains(folded, text.Fold(words)) {
				return own.Step
			}
		}
	}
	return 0
}

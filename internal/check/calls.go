package check

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/text"
)

// A Call is a use of a tool that the app must make.
type Call struct {
	Name      string         `yaml:"name" doc:"The tool."`
	Arguments map[string]any `yaml:"arguments" doc:"All its arguments or, with match: subset, those that matter. By default, none."`
}

func (c Call) toolCall() eval.ToolCall {
	arguments, _ := json.Marshal(object(c.Arguments)) // plain data, which always encodes
	return eval.ToolCall{Name: c.Name, Arguments: string(arguments)}
}

// missingCalls needs a call of its own for each one that is wanted, so one that is listed twice is made twice.
func missingCalls(wanted []Call, made []madeCall, subset bool) (findings []finding) {
	fits := func(want Call, call eval.ToolCall) bool {
		call.Arguments = cmp.Or(call.Arguments, "{}")
		if subset {
			asked := gjson.Parse(want.toolCall().Arguments)
			given := gjson.Parse(call.Arguments)
			takesAny := len(asked.Map()) == 0 && gjson.Valid(call.Arguments) && given.IsObject()
			return want.Name == call.Name && (takesAny || difference("", asked, given) == "")
		}
		return sameCall(want.toolCall(), call)
	}
	takenBy := map[int]int{}
	// A call that fits two wishes may have to give way, so that both are met.
	var assign func(wish int, tried map[int]bool) bool
	assign = func(wish int, tried map[int]bool) bool {
		for i, call := range made {
			if tried[i] || !call.hasValidArguments() || !fits(wanted[wish], call.ToolCall) {
				continue
			}
			tried[i] = true
			if other, taken := takenBy[i]; !taken || assign(other, tried) {
				takenBy[i] = wish
				return true
			}
		}
		return false
	}
	for wish, want := range wanted {
		tried := map[int]bool{}
		if assign(wish, tried) {
			continue
		}
		often := ""
		if len(tried) > 0 {
			often = " as often as expected"
		}
		sameTool, _ := partition(made, func(call madeCall) bool { return call.Name == want.Name })
		findings = append(findings, findingAt(sameTool, "Did not call %s with %s%s; its calls were: %s.",
			text.Quote(want.Name), want.toolCall().Arguments, often, listCalls(made)))
	}
	return findings
}

// listCalls writes the calls that were made, in their order.
func listCalls(calls []madeCall) string {
	const most = 12
	written := []string{}
	for _, call := range calls[:min(len(calls), most)] {
		written = append(written, call.Name+"("+text.Clip(call.Arguments, 80)+")")
	}
	if len(calls) > most {
		written = append(written, fmt.Sprintf("%d more", len(calls)-most))
	}
	return cmp.Or(strings.Join(written, ", "), "none")
}

// orderFindings needs each tool of the order to be called, and none before those that precede it have returned.
// The finding has a place only if some call came too early.
func orderFindings(t *eval.Transcript, order []string, made []madeCall) []finding {
	var early []madeCall
	next, previous, atOnce := 0, 0, ""
	for _, call := range made {
		isTogether := previous != 0 && t.Together(previous, call.at.Step)
		switch isDue := next < len(order) && isNamed(call.Name, order[next]); {
		case isDue && !isTogether && call.hasValidArguments():
			next, previous = next+1, call.at.Step
		case isDue && !isTogether:
		case isNamed(call.Name, order[next:]...) && !isNamed(call.Name, order[:next]...):
			early = append(early, call)
			if isTogether {
				atOnce = fmt.Sprintf(" It called %s and %s at once.", t.Step(previous).Name, call.Name)
			}
		}
	}
	if next == len(order) && early == nil {
		return nil
	}
	return []finding{
		findingAt(early, "Wanted %s; its calls were: %s.%s", strings.Join(order, ", then "), listCalls(made), atOnce),
	}
}

// excessCalls holds the calls of one turn to max_calls and no_repeats. Trying a failed call again is no repeat.
func (t *Tools) excessCalls(made []madeCall) (findings []finding) {
	if t.MaxCalls != nil && len(made) > *t.MaxCalls {
		findings = append(findings, findingAt(made[*t.MaxCalls:], "Made %s, and the limit is %d: %s.",
			text.Count(len(made), "call"), *t.MaxCalls, listCalls(made)))
	}
	for i, call := range made {
		repeats := func(earlier madeCall) bool { return earlier.Error == "" && sameCall(earlier.ToolCall, call.ToolCall) }
		if again := made[i : i+1]; t.NoRepeats && slices.ContainsFunc(made[:i], repeats) {
			return append(findings, findingAt(again, "Repeated %s; its calls were: %s.", listCalls(again), listCalls(made)))
		}
	}
	return findings
}

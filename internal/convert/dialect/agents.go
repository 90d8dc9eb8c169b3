package dialect

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/shape"
)

// expectCalls requires calls, with their arguments where those are given. A call that the
// conversation so far has made is not asked of the answer.
func (r *Row) expectCalls(e *Value) error {
	v, c := e.Structured(), r.Case
	if !v.IsArray() && e == &r.ExpectedTools {
		return nil // plain names, which are set already
	}
	calls, err := shape.ToolCalls(v)
	var exact []any
	for i, call := range calls {
		if v.Get(fmt.Sprint(i, ".output")).Type != gjson.Null {
			return fmt.Errorf("expects an output of %s, and Gavel sees only a tool's call; remove the output", call.Name)
		}
		if slices.ContainsFunc(c.Input, func(m eval.Message) bool {
			return slices.ContainsFunc(
				m.ToolCalls,
				func(made eval.ToolCall) bool { return made.Name == call.Name && made.Arguments == call.Arguments },
			)
		}) {
			continue
		}
		if c.Expected == nil {
			c.Expected = new(eval.Expected)
		}
		if !slices.Contains(c.Expected.MustCall, call.Name) {
			c.Expected.MustCall = append(c.Expected.MustCall, call.Name)
		}
		if call.Arguments != "" && shape.Validate(call.Arguments) != nil {
			return fmt.Errorf("the arguments of %s are not JSON; write them as an object", call.Name)
		}
		if call.Arguments != "" {
			exact = append(exact, map[string]any{"name": call.Name, "arguments": json.RawMessage(call.Arguments)})
		}
	}
	if exact != nil {
		r.addCheck("tools", map[string]any{"calls": exact})
	}
	return err
}

// takeLastTurn makes a recorded answer of what follows the user's last message in a whole conversation.
func (r *Row) takeLastTurn() error {
	c := r.Case
	end := len(c.Input)
	for end > 0 && c.Input[end-1].Role != eval.User {
		end--
	}
	if end == 0 || end == len(c.Input) {
		return nil
	}
	t := eval.NewTranscript(eval.ToolStep)
	turns := r.Question.Structured().Array()
	for i := end; i < len(c.Input); i++ {
		if turn := i + len(turns) - len(c.Input); turn >= 0 {
			if err := addDeepEvalSteps(t, turns[turn]); err != nil {
				return err
			}
		}
		if err := t.AddMessages(c.Input[i:i+1], 0); err != nil {
			return err
		}
	}
	c.Input, r.Answer = c.Input[:end], t.Answer()
	return nil
}

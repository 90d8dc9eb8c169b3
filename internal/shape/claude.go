package shape

import (
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
)

func isClaudeMessage(v gjson.Result) bool {
	switch kind := v.Get("type").Str; {
	case !v.IsObject() || !v.Get("session_id").Exists():
		return false
	case kind == "system", kind == "result":
		return v.Get("subtype").Exists()
	default:
		return v.Get("parent_tool_use_id").Exists()
	}
}

// claudeRun reads the messages of the Claude Agent SDK, of which the last is its result.
func claudeRun(v gjson.Result) (*agentRun, error) {
	r := &agentRun{failure: ErrNoLastEvent}
	for _, item := range v.Array() {
		var err error
		switch item.Get("type").Str {
		case "assistant", "user":
			inner := item.Get("message")
			err = r.addMessages(inner.Array(), func(e *agentMessage) {
				// Each block comes as a message, which repeats the id and the usage of the whole reply.
				e.parentCall, e.usage = item.Get("parent_tool_use_id").Str, nil
				if e.id != "" {
					e.replyID = e.parentCall + e.id + inner.Get("usage.input_tokens").Raw
				}
				if e.Role == eval.User { // the question is not among them, and the SDK adds messages of its own
					e.Role = eval.System
				}
			})
		case "result":
			err = addClaudeResult(r, item)
		}
		if err != nil {
			return nil, err
		}
	}
	r.lacksCalls = len(r.messages) == 0
	return r, nil
}

func addClaudeResult(r *agentRun, result gjson.Result) (err error) {
	r.output, r.failure = first(result, "structured_output", "result"), CheckEnding(result)
	if result.Get("is_error").Bool() {
		r.failure = fmt.Errorf("the app reports a failure: %.400s", Text(first(result, "result", "errors.0", "subtype")))
		r.output = gjson.Result{}
	}
	for _, denial := range result.Get("permission_denials.#.tool_use_id").Array() {
		for i := range r.messages {
			r.messages[i].cancelsCall = r.messages[i].cancelsCall ||
				r.messages[i].ToolCallID == denial.Str && r.messages[i].IsError
		}
	}
	r.usage, err = countedUsage(result.Get("usage"))
	if r.usage != nil {
		r.usage.Calls = max(1, int(result.Get("num_turns").Int()))
		r.usage.Cost, r.usage.Unpriced = result.Get("total_cost_usd").Float(), 0
		if r.usage.Cost == 0 {
			r.usage.Unpriced = r.usage.Calls
		}
	}
	return err
}

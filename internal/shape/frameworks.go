package shape

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
)

// This file reads the frameworks whose results are more than a list of messages. Each is known by fields that
// only it has. Where an object has no JSON form of its own, the workers in package script give it one.

// frameworkReader returns the reader for a result of one of these frameworks, or nil.
func frameworkReader(v gjson.Result) func(gjson.Result) (*agentRun, error) {
	has := func(keys ...string) bool {
		return v.IsObject() && !slices.ContainsFunc(keys, func(key string) bool { return !v.Get(key).Exists() })
	}
	switch head := first(v, "0", "@this"); {
	case isADKEvent(head):
		return adkRun
	case isClaudeMessage(head):
		return claudeRun
	case has("response", "source_nodes"):
		return llamaIndexResponse
	case has("response", "current_agent_name"), has("events.0.current_agent_name"):
		return llamaIndexAgent
	case has("text", "additional_kwargs", "raw"):
		return llamaIndexCompletion
	case has("raw", "tasks_output"), has("raw", "agent", "expected_output"), has("raw", "agent_role"):
		return crewRun
	case has("output", "state") && v.Get("steps").IsArray() && first(v, "steps.0.task", "steps.0.step_number").Exists():
		return smolagentsRun
	case has("stop_reason", "message.role") && !has("message.stop_reason"):
		return strandsRun
	case has("object", "finishReason", "usage") && v.Get("object").Type != gjson.Null:
		return vercelObject
	}
	return nil
}

func vercelObject(v gjson.Result) (*agentRun, error) {
	r := &agentRun{output: v.Get("object"), lacksCalls: true}
	return r, r.addDetails(v)
}

// crewRun reads the output of a crew, a task or a single agent.
func crewRun(v gjson.Result) (r *agentRun, err error) {
	r = &agentRun{output: v.Get("raw")}
	if structured := first(v, "pydantic", "json_dict"); !isEmpty(structured) {
		r.output = structured
	}
	tasks := first(v, "tasks_output", "@this").Array()
	r.lacksCalls = len(tasks) == 0
	for _, task := range tasks {
		var own agentRun
		agent := strings.TrimSpace(first(task, "agent", "agent_role").Str)
		if err := own.addMessages(task.Get("messages").Array(), func(e *agentMessage) { e.Agent = agent }); err != nil {
			return nil, err
		}
		r.lacksCalls = r.lacksCalls || len(own.messages) == 0
		for _, e := range own.messages {
			// A model without tool use writes its calls as prose.
			r.lacksCalls = r.lacksCalls || e.Role == eval.Assistant && strings.Contains(e.Content, "Action Input:")
			e.IsError = e.IsError || e.Role == eval.Tool && strings.HasPrefix(e.Content, "Error executing tool")
			if e.Role != eval.User { // those are the task's text
				r.messages = append(r.messages, e)
			}
		}
	}
	r.lacksCalls = r.lacksCalls || r.calls("delegate_work_to_coworker", "ask_question_to_coworker")
	r.usage, err = countedUsage(first(v, "token_usage", "usage_metrics"))
	return r, err
}

// smolagentsRun reads a RunResult.
func smolagentsRun(v gjson.Result) (*agentRun, error) {
	r := &agentRun{output: v.Get("output")}
	for _, step := range v.Get("steps").Array() {
		if step.Get("task").Exists() { // an agent that is not reset keeps the steps of earlier tasks
			r.messages, r.lacksCalls = nil, false
		} else if err := addSmolagentsStep(r, step); err != nil {
			return nil, err
		}
	}
	// What a CodeAgent's code calls is not recorded.
	r.lacksCalls = r.lacksCalls || r.calls("python_interpreter")
	if state := v.Get("state").Str; state != "success" {
		r.failure = cutOffError(state)
	}
	return r, nil
}

func addSmolagentsStep(r *agentRun, step gjson.Result) error {
	listed := step.Get("tool_calls")
	if len(listed.Array()) == 0 { // a step lists none if one of them has failed
		listed = step.Get("model_output_message.tool_calls")
	}
	calls, err := ToolCalls(listed)
	if err != nil {
		return fmt.Errorf("a step has tool_calls whose %w", err)
	}
	calls = slices.DeleteFunc(calls, func(call eval.ToolCall) bool { return call.Name == "final_answer" })
	for i := range calls { // a tool may take a bare text, as the interpreter takes code
		calls[i].Arguments = freeText(calls[i].Arguments)
	}
	e := agentMessage{Message: eval.Message{Role: eval.Assistant, ToolCalls: calls, Phase: eval.Commentary}}
	if step.Get("code_action").Str == "" {
		e.Content = step.Get("model_output").Str
	}
	e.usage, err = countedUsage(step.Get("token_usage"))
	r.messages = append(r.messages, e)
	// The calls of one step share its observations.
	observed, failure := step.Get("observations").Str, step.Get("error.message").Str
	for _, call := range calls {
		r.addResult(call.ID, cmp.Or(failure, observed), failure != "")
	}
	r.lacksCalls = r.lacksCalls || strings.Contains(observed, "final answer from your managed agent")
	return err
}

// strandsRun reads an AgentResult. Its own JSON has only the last message, to which the worker adds the others.
func strandsRun(v gjson.Result) (*agentRun, error) {
	r := &agentRun{output: first(v, "structured_response", "structured_output")}
	r.lacksCalls = v.Get("lacks_calls").Bool() || !v.Get("messages").Exists()
	err := r.addMessages(first(v, "messages", "message").Array(), nil)
	r.lacksCalls = r.lacksCalls || r.callsWithOnly("input")
	return r, cmp.Or(err, r.addDetails(v))
}

func isADKEvent(v gjson.Result) bool {
	return v.IsObject() && v.Get("author").Exists() && first(v, "invocation_id", "invocationId").Exists()
}

// adkRun reads the events of Google's ADK.
func adkRun(v gjson.Result) (*agentRun, error) {
	r := &agentRun{lacksCalls: !v.IsArray()}
	for _, event := range v.Array() {
		if failure := first(event, "error_message", "errorMessage", "error_code", "errorCode"); failure.Exists() {
			r.failure = fmt.Errorf("the app reports a failure: %.400s", Text(failure))
		}
		if !event.Get("content.parts").IsArray() || event.Get("partial").Bool() { // a whole one follows its pieces
			continue
		}
		entries, err := agentMessagesOf(event.Get("content"))
		if err != nil {
			return nil, fmt.Errorf("an event %w", err)
		}
		for i := range entries {
			entries[i].Agent, entries[i].id = event.Get("author").Str, event.Get("id").Str
		}
		last := &entries[len(entries)-1]
		last.cutOff = CheckEnding(event)
		if last.model, last.usage, err = detailsOf(event); err != nil {
			return nil, err
		}
		r.messages = append(r.messages, entries...)
	}
	r.lacksCalls = r.lacksCalls || r.callsWithOnly("request")
	if events := v.Array(); events[len(events)-1].Get("partial").Bool() {
		r.failure = cmp.Or(r.failure, ErrNoLastEvent)
	}
	return r, nil
}

package shape

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
)

// llamaIndexResponse reads what a query engine or a chat engine returns.
func llamaIndexResponse(v gjson.Result) (*agentRun, error) {
	r := &agentRun{output: v.Get("response"), documents: []eval.Document{}, lacksCalls: true}
	for _, found := range v.Get("source_nodes").Array() {
		node := first(found, "node", "@this")
		// A node's own id is random, so a case could not name it.
		id := first(node, "metadata.source", "metadata.file_name", "ref_doc_id", "relationships.1.node_id", "id_")
		r.documents = append(r.documents, eval.Document{ID: Text(id), Text: first(node, "text", "text_resource.text").Str})
	}
	return r, nil
}

func llamaIndexCompletion(v gjson.Result) (*agentRun, error) {
	r := &agentRun{output: v.Get("text"), lacksCalls: true}
	return r, r.addDetails(v.Get("raw"))
}

// llamaIndexAgent reads an agent's output. With its events, it is known which calls were issued together.
func llamaIndexAgent(v gjson.Result) (*agentRun, error) {
	r := &agentRun{output: v.Get("structured_response"), failure: CheckEnding(v)}
	events := v.Get("events").Array()
	if len(events) == 0 {
		for _, item := range v.Get("tool_calls").Array() {
			call, err := toolCall(item)
			if err != nil {
				return nil, fmt.Errorf("a tool call %w", err)
			}
			r.addReply(eval.Message{ToolCalls: []eval.ToolCall{call}})
			addLlamaIndexResult(r, item)
		}
	}
	for _, event := range events {
		if event.Get("tool_output").Exists() {
			addLlamaIndexResult(r, event)
		} else if err := addLlamaIndexMessage(r, event); err != nil {
			return nil, err
		}
	}
	if r.output.Type == gjson.Null && v.Get("response").Exists() {
		r.output = gjson.Result{Type: gjson.String, Str: blocksText(v.Get("response"))}
	}
	return r, nil
}

func addLlamaIndexMessage(r *agentRun, event gjson.Result) (err error) {
	e := agentMessage{Message: eval.Message{
		Role: eval.Assistant, Content: blocksText(event.Get("response")), Agent: event.Get("current_agent_name").Str,
	}}
	for _, item := range event.Get("tool_calls").Array() {
		call, err := toolCall(item)
		if err != nil {
			return fmt.Errorf("a tool call %w", err)
		}
		if !item.Get("tool_output").Exists() { // the last event is given the results of all the others
			e.ToolCalls = append(e.ToolCalls, call)
		}
	}
	e.model, e.usage, err = detailsOf(event.Get("raw"))
	r.messages = append(r.messages, e)
	return err
}

func addLlamaIndexResult(r *agentRun, v gjson.Result) {
	output := v.Get("tool_output")
	r.addResult(v.Get("tool_id").Str, blocksText(output), output.Get("is_error").Bool())
}

// blocksText returns the words of one of LlamaIndex's messages or tool outputs.
func blocksText(v gjson.Result) string {
	var texts []string
	for _, text := range v.Get("blocks.#.text").Array() {
		texts = append(texts, text.Str)
	}
	return cmp.Or(strings.Join(texts, "\n"), v.Get("content").Str)
}

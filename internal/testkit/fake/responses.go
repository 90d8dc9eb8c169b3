package fake

import "strings"

func parseResponses(req *Request) {
	req.Key = strings.TrimPrefix(req.Header.Get("Authorization"), "Bearer ")
	req.Model, req.maxTokens = req.Get("model").Str, int(req.Get("max_output_tokens").Int())
	req.marked = strings.Contains(req.Body, `"prompt_cache_breakpoint"`)
	if input := req.Get("input"); input.IsArray() {
		req.readMessages("input", "content")
	} else {
		req.User, req.lastUser = input.Str, input.Str
	}
	req.System = strings.TrimSpace(req.Get("instructions").Str + "\n" + req.System)
}

func replyResponses(req *Request, rule *Rule, text string) []byte {
	output := []object{}
	part := object{"type": "output_text", "text": text, "annotations": []object{}}
	if rule.Refusal != "" {
		part = object{"type": "refusal", "refusal": rule.Refusal}
	}
	if text != "" || rule.Refusal != "" {
		output = append(output, object{
			"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": []object{part},
		})
	}
	for i, call := range rule.ToolCalls {
		output = append(output, object{
			"type": "function_call", "id": "fc_" + req.callID(i), "call_id": req.callID(i), "status": "completed",
			"name": call.Name, "arguments": call.arguments(),
		})
	}
	in, read, written := req.input()
	response := object{
		"id": "resp_1", "object": "response", "created_at": 0, "model": req.Model, "status": "completed", "output": output,
		"parallel_tool_calls": true, "tool_choice": "auto", "tools": []object{},
		"usage": object{
			"input_tokens": in, "output_tokens": tokens(text), "total_tokens": in + tokens(text),
			"input_tokens_details":  object{"cached_tokens": read, "cache_write_tokens": written},
			"output_tokens_details": object{"reasoning_tokens": 0},
		},
	}
	if rule.Finish != "" && rule.Finish != "stop" {
		response["status"] = "incomplete"
		response["incomplete_details"] = object{"reason": rule.finish("", "max_output_tokens", "content_filter")}
	}
	return encode(response)
}

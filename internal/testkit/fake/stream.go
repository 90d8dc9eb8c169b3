package fake

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/tidwall/gjson"
)

// writeEvents sends server-sent events. A stream that is cut ends cleanly, as behind a proxy, without its last three.
func writeEvents(w io.Writer, events []object, cut bool) {
	if cut {
		events = events[:len(events)-3]
	}
	for _, event := range events {
		if name, named := event["type"]; named {
			fmt.Fprintf(w, "event: %s\n", name)
		}
		if event == nil {
			fmt.Fprint(w, "data: [DONE]\n\n")
		} else {
			fmt.Fprintf(w, "data: %s\n\n", encode(event))
		}
	}
}

// pieces cuts a text so that most words span two pieces.
func pieces(text string) (all []string) {
	for piece := range slices.Chunk([]rune(text), 4) {
		all = append(all, string(piece))
	}
	return all
}

func raw(v gjson.Result) json.RawMessage { return json.RawMessage(v.Raw) }

func streamOpenAI(reply gjson.Result) (events []object) {
	chunk := func(choices ...object) object {
		return object{
			"id": "fake", "object": "chat.completion.chunk", "created": 0, "model": reply.Get("model").Str,
			"choices": append([]object{}, choices...),
		}
	}
	add := func(delta object, finish any) {
		events = append(events, chunk(object{"index": 0, "delta": delta, "finish_reason": finish}))
	}
	add(object{"role": "assistant", "content": nil}, nil)
	for _, piece := range pieces(reply.Get("choices.0.message.content").Str) {
		add(object{"content": piece}, nil)
	}
	for i, call := range reply.Get("choices.0.message.tool_calls").Array() {
		function := object{"name": call.Get("function.name").Str, "arguments": ""}
		add(
			object{"tool_calls": []object{{"index": i, "id": call.Get("id").Str, "type": "function", "function": function}}},
			nil,
		)
		for _, piece := range pieces(call.Get("function.arguments").Str) {
			add(object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}}, nil)
		}
	}
	add(object{}, reply.Get("choices.0.finish_reason").Str)
	counts := chunk()
	counts["usage"] = raw(reply.Get("usage"))
	return append(events, counts, nil)
}

func streamAnthropic(reply gjson.Result) []object {
	start := reply.Value().(object)
	start["content"], start["stop_reason"] = []object{}, nil
	events := []object{{"type": "message_start", "message": start}}
	for i, block := range reply.Get("content").Array() {
		opened, kind := block.Value().(object), block.Get("type").Str
		field, delta, text := kind, kind+"_delta", block.Get(kind).Str
		if kind == "tool_use" {
			field, delta, text = "partial_json", "input_json_delta", block.Get("input").Raw
			opened["input"] = object{}
		} else {
			opened[kind] = ""
		}
		events = append(events, object{"type": "content_block_start", "index": i, "content_block": opened})
		for _, piece := range pieces(text) {
			events = append(
				events,
				object{"type": "content_block_delta", "index": i, "delta": object{"type": delta, field: piece}},
			)
		}
		events = append(events, object{"type": "content_block_stop", "index": i})
	}
	ending := object{"stop_reason": reply.Get("stop_reason").Str}
	usage := object{"output_tokens": reply.Get("usage.output_tokens").Int()}
	return append(events, object{"type": "message_delta", "delta": ending, "usage": usage}, object{"type": "message_stop"})
}

func streamResponses(reply gjson.Result) []object {
	start := reply.Value().(object)
	start["output"], start["status"], start["incomplete_details"] = []object{}, "in_progress", nil
	events := []object{{"type": "response.created", "response": start}}
	for i, item := range reply.Get("output").Array() {
		events = append(events, object{"type": "response.output_item.added", "output_index": i, "item": raw(item)})
		for _, piece := range pieces(item.Get("content.0.text").Str) {
			events = append(events, object{
				"type": "response.output_text.delta", "item_id": item.Get("id").Str, "output_index": i, "content_index": 0,
				"delta": piece, "logprobs": []object{},
			})
		}
		events = append(events, object{"type": "response.output_item.done", "output_index": i, "item": raw(item)})
	}
	events = append(events, object{"type": "response." + reply.Get("status").Str, "response": raw(reply)})
	for i, event := range events {
		event["sequence_number"] = i
	}
	return events
}

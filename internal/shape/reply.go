package shape

import (
	"slices"

	"github.com/tidwall/gjson"
)

// Fields returns the fields of an answer record that an app returned, by the names that [SetField]
// takes, or nil if v is none. It is more lenient than [IsRecord]: the text may be called answer, and
// a record that has documents or tool calls may have other fields too.
func Fields(v gjson.Result) map[string]gjson.Result {
	if !v.IsObject() {
		return nil
	}
	fields, others := map[string]gjson.Result{}, false
	for key, value := range v.ForEach {
		name := key.Str
		switch name {
		case "toolCalls":
			name = "tool_calls"
		case "retrieved_documents", "retrievedDocuments":
			name = "documents"
		case "pausedOn":
			name = "paused_on"
		case "latencyMs":
			name = "latency_ms"
		case "answer":
			if !v.Get("text").Exists() {
				name = "text"
			}
		}
		if slices.Contains(recordFields, name) {
			fields[name] = value
		} else {
			others = true
		}
	}
	hasText := fields["text"].Exists()
	switch {
	case fields["paused_on"].Exists() && (hasText || !others), fields["attachments"].Get("0").Exists() && !others:
		return fields
	case fields["tool_calls"].Exists() && (hasText || !others), fields["documents"].Exists() && hasText:
		return fields
	case hasText && !others && (len(fields) > 1 || v.Get("text").Exists()):
		return fields
	}
	return nil
}

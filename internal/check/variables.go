package check

import (
	"cmp"
	"encoding/json"
	"maps"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
)

// A variable is something of a trial that an expression or a function can ask for by name. Its value
// is plain JSON data, or nil where the trial has none.
type variable struct {
	name  string
	value func(*eval.Case, *eval.Answer) any
	// reported marks what only some targets report.
	reported bool
}

var variables = []variable{
	{"answer", func(_ *eval.Case, a *eval.Answer) any { return a.Text }, false},
	{"raw_output", func(_ *eval.Case, a *eval.Answer) any { return a.Text }, false},
	{"json", func(_ *eval.Case, a *eval.Answer) any { return plain(json.RawMessage(a.Text)) }, false},
	{"question", func(c *eval.Case, _ *eval.Answer) any { return c.Question() }, false},
	{eval.ReferenceField, func(c *eval.Case, _ *eval.Answer) any { return strings.Join(c.Reference, "\n") }, false},
	{eval.BehaviorField, func(c *eval.Case, _ *eval.Answer) any { return c.ExpectedBehavior }, false},
	{"case", caseData, false},
	{"metadata", func(c *eval.Case, _ *eval.Answer) any { return object(c.Metadata) }, false},
	{"expected", func(c *eval.Case, _ *eval.Answer) any { return object(c.Expected) }, false},
	{"expected_label", func(c *eval.Case, _ *eval.Answer) any { return object(c.Expected)["label"] }, false},
	{"context", func(c *eval.Case, a *eval.Answer) any {
		texts := []any{}
		for _, d := range eval.Context(c, a) {
			texts = append(texts, d.Text)
		}
		return texts
	}, false},
	{"documents", func(_ *eval.Case, a *eval.Answer) any { return plain(a.Documents) }, true},
	{"tool_calls", toolCallData, true},
	{"state", func(_ *eval.Case, a *eval.Answer) any { return plain(a.State) }, true},
	{"usage", func(_ *eval.Case, a *eval.Answer) any { return plain(a.Usage) }, true},
	{"latency_ms", func(_ *eval.Case, a *eval.Answer) any {
		if a.LatencyMS == 0 {
			return nil
		}
		return a.LatencyMS
	}, true},
}

func variableNames() []string {
	names := make([]string, len(variables))
	for i, v := range variables {
		names[i] = v.name
	}
	return names
}

// plain returns v as JSON's maps, lists and scalars, or nil if it is not JSON.
func plain(v any) any {
	encoded, err := json.Marshal(v)
	if err != nil {
		return nil
	}
	return dataOf(gjson.ParseBytes(encoded))
}

// dataOf keeps whole numbers whole: as floats, long ids would lose digits.
func dataOf(v gjson.Result) any {
	switch {
	case v.IsObject():
		data := map[string]any{}
		for key, field := range v.Map() {
			data[key] = dataOf(field)
		}
		return data
	case v.IsArray():
		data := []any{}
		for _, item := range v.Array() {
			data = append(data, dataOf(item))
		}
		return data
	}
	if n, err := strconv.Atoi(v.Raw); err == nil {
		return n
	}
	return v.Value()
}

func object(v any) map[string]any {
	if data, ok := plain(v).(map[string]any); ok {
		return data
	}
	return map[string]any{}
}

// caseData also has the user's own fields at the top, where they stood in the case file.
func caseData(c *eval.Case, _ *eval.Answer) any {
	data := object(c.Metadata)
	maps.Copy(data, object(c))
	data["question"] = c.Question()
	return data
}

func toolCallData(_ *eval.Case, a *eval.Answer) any {
	if a.Steps().Unreported(eval.ToolStep) != 0 {
		return nil
	}
	calls := make([]any, len(a.ToolCalls))
	for i, call := range a.ToolCalls {
		data := map[string]any{"id": call.ID, "name": call.Name, "arguments": jsonOrText(cmp.Or(call.Arguments, "{}"))}
		if call.Result != "" {
			data["result"] = jsonOrText(call.Result)
		}
		if call.Error != "" {
			data["error"] = call.Error
		}
		calls[i] = data
	}
	return calls
}

func jsonOrText(written string) any {
	if data := plain(json.RawMessage(written)); data != nil {
		return data
	}
	return written
}

package shape

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/problem"
)

// A Tool is a tool's definition.
type Tool struct {
	Name, Description string
	// Parameters is the JSON Schema of the arguments, or nil if there are none.
	Parameters json.RawMessage
	// Result is the JSON that it always gives, or nil. Function is the Python or Node function that carries it out.
	Result   json.RawMessage
	Function string
}

// Tools reads tools as OpenAI, Anthropic or MCP define them: a list, or an object with one under
// "tools", such as a request's body or an MCP server's listing.
func Tools(list gjson.Result) ([]Tool, error) {
	if list.IsObject() {
		list = list.Get("tools")
	}
	if !list.IsArray() || len(list.Array()) == 0 {
		return nil, errors.New("this is no list of tools; write [{name: ..., description: ..., parameters: SCHEMA}]")
	}
	var tools []Tool
	for i, item := range list.Array() {
		tool, err := toolOf(item)
		if err == nil && slices.ContainsFunc(tools, func(t Tool) bool { return t.Name == tool.Name }) {
			err = fmt.Errorf("repeats the name %s; keep one", tool.Name)
		}
		if err != nil {
			return nil, fmt.Errorf("item %d %w", i+1, err)
		}
		tools = append(tools, tool)
	}
	return tools, nil
}

func toolOf(v gjson.Result) (Tool, error) {
	tool := Tool{Function: first(v, "python", "node", "function.python", "function.node").Str}
	if result := first(v, "result", "function.result"); result.Exists() {
		tool.Result = json.RawMessage(result.Raw)
	}
	if inner := v.Get("function"); inner.IsObject() {
		v = inner
	} else if inner.Type == gjson.String {
		return tool, fmt.Errorf("has function: %s, which would never be called; write python: or node: instead", inner.Str)
	}
	tool.Name, tool.Description = v.Get("name").Str, v.Get("description").Str
	if tool.Name == "" {
		return tool, errors.New("has no name; write {name: ..., description: ..., parameters: SCHEMA}")
	}
	keys := []string{"name", "description", "parameters", "input_schema", "inputSchema", "result", "python", "node"}
	for key := range v.ForEach {
		// Providers have further keys of their own, but a typo would drop the schema.
		nearest := problem.Nearest(key.Str, keys)
		if nearest != "" && !slices.Contains(keys, key.Str) && key.Str != "outputSchema" {
			return tool, fmt.Errorf("has the unknown key %q; did you mean %q?", key.Str, nearest)
		}
	}
	schema := cmp.Or(v.Get("parameters").Raw, v.Get("input_schema").Raw, v.Get("inputSchema").Raw)
	if schema != "" && schema != "{}" && schema != "null" {
		tool.Parameters = []byte(schema)
	}
	return tool, nil
}

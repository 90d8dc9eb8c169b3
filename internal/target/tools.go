package target

import (
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/shape"
)

// loadTools reads a list of tool definitions, or its file, as OpenAI, Anthropic or MCP write them.
func loadTools(setting any, dir string) ([]llm.Tool, error) {
	if setting == nil {
		return nil, nil
	}
	if file, ok := setting.(string); ok {
		setting = nil
		if err := config.Load(config.Under(dir, file), &setting); err != nil {
			return nil, err
		}
	}
	definitions, err := shape.Tools(gjson.Parse(asJSON(setting)))
	if err != nil {
		return nil, fmt.Errorf("tools: %w", err)
	}
	tools := make([]llm.Tool, len(definitions))
	for i, tool := range definitions {
		if tool.Parameters != nil && gjson.GetBytes(tool.Parameters, "type").Str != "object" {
			return nil, fmt.Errorf(
				"tools: item %d has parameters that are no schema of an object; write {type: object, properties: {...}}",
				i+1,
			)
		}
		tools[i] = llm.Tool(tool)
	}
	return tools, nil
}

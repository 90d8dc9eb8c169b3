package target

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/mcp"
	"github.com/gavel-eval/gavel/internal/script"
	"github.com/gavel-eval/gavel/internal/shape"
)

// A tool is one that a model may call.
type tool struct {
	llm.Tool
	// result is the JSON that it always gives, and function the user's code that carries it out.
	result   json.RawMessage
	function string
	// server is set for a tool that an MCP server carries out.
	server *mcp.Config
}

func (t tool) isCarriedOut() bool { return t.result != nil || t.function != "" || t.server != nil }

// loadTools reads a list of tools and MCP servers, or its file.
func loadTools(setting any, dir string) (tools []tool, servers []mcp.Config, err error) {
	if setting == nil {
		return nil, nil, nil
	}
	if file, ok := setting.(string); ok {
		setting = nil
		if err := config.Load(config.Under(dir, file), &setting); err != nil {
			return nil, nil, err
		}
	}
	servers, rest, err := takeServers(setting, dir)
	if err == nil && (rest != nil || servers == nil) {
		tools, err = definedTools(rest)
	}
	return tools, servers, err
}

// definedTools reads definitions as OpenAI, Anthropic or MCP write them.
func definedTools(setting any) ([]tool, error) {
	definitions, err := shape.Tools(gjson.Parse(asJSON(setting)))
	if err != nil {
		return nil, fmt.Errorf("tools: %w", err)
	}
	tools := make([]tool, len(definitions))
	for i, t := range definitions {
		if t.Result != nil && t.Function != "" {
			return nil, fmt.Errorf("tools: %s has both a result and a function; keep one", t.Name)
		}
		if t.Parameters != nil && gjson.GetBytes(t.Parameters, "type").Str != "object" {
			return nil, fmt.Errorf(
				"tools: item %d has parameters that are no schema of an object; write {type: object, properties: {...}}",
				i+1,
			)
		}
		tools[i] = tool{
			Tool:     llm.Tool{Name: t.Name, Description: t.Description, Parameters: t.Parameters},
			result:   t.Result,
			function: t.Function,
		}
	}
	return tools, nil
}

func (m *model) toolNames() (names []string) {
	for _, t := range m.tools {
		names = append(names, t.Name)
	}
	return names
}

// carryOut returns the result of a call as a tool's message, or nil if the call is only to be reported.
func (m *model) carryOut(ctx context.Context, c *eval.Case, at *attempt, call eval.ToolCall) (*eval.Message, error) {
	result := &eval.Message{Role: eval.Tool, ToolCallID: call.ID}
	runsTools := len(c.ToolResults) > 0 || slices.ContainsFunc(m.tools, tool.isCarriedOut)
	var err error
	switch i := slices.Index(m.toolNames(), call.Name); {
	case i < 0 && runsTools:
		result.Content, result.IsError = "there is no tool named "+call.Name, true
	case i < 0:
		return nil, nil
	case c.ToolResults[call.Name] != nil:
		setFixedResult(result, c.ToolResults[call.Name])
	case m.tools[i].result != nil:
		setFixedResult(result, m.tools[i].result)
	case m.tools[i].function != "":
		err = callTool(ctx, at, m.tools[i].function, call.Arguments, result)
	case m.tools[i].server != nil:
		*result, err = callServer(ctx, m.running[m.tools[i].server], call)
		result.ToolCallID = call.ID
	default:
		return nil, nil
	}
	for i := range result.Attachments {
		err = cmp.Or(err, at.workspace.loadFile(&result.Attachments[i]))
	}
	return result, err
}

// setFixedResult reads {"error": "..."} as a tool that fails.
func setFixedResult(m *eval.Message, result json.RawMessage) {
	value := gjson.ParseBytes(result)
	if failure := value.Get("error"); value.IsObject() && failure.Str != "" && len(value.Map()) == 1 {
		m.Content, m.IsError = failure.Str, true
		return
	}
	setOutput(m, value)
}

// setOutput gives the model a result as it was written, unless it holds files.
func setOutput(m *eval.Message, value gjson.Result) {
	if m.Content, m.Attachments = shape.Output(value); m.Attachments == nil {
		m.Content = shape.Text(value)
	}
}

const notAnObject = "the arguments are not a JSON object"

// callTool tells the model of bad arguments and of an exception, as an app would. A crash is the trial's error.
func callTool(ctx context.Context, at *attempt, function, arguments string, m *eval.Message) error {
	var args script.Args
	if shape.Unmarshal([]byte(cmp.Or(arguments, "{}")), &args) != nil {
		m.Content, m.IsError = notAnObject, true
		return nil
	}
	result, err := at.call(ctx, function, args)
	if errors.Is(err, script.ErrRaised) {
		summary, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), function+" "), "\n")
		_, exception, _ := strings.Cut(summary, " ") // after "raised" or "threw"
		m.Content, m.IsError = exception, true
		return nil
	}
	setOutput(m, gjson.Parse(result.JSON))
	m.Content = at.workspace.redact(m.Content)
	return err
}

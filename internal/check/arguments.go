package check

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/text"
)

// toolSchemas holds the schema of each tool's arguments. If it is nil, they are not checked.
type toolSchemas map[string]*jsonschema.Schema

func (b *Builder) toolSchemas(source any) (schemas toolSchemas, contents []string, err error) {
	if source == nil {
		return nil, nil, nil
	}
	source, path, err := b.resolve(source)
	if err != nil {
		return nil, nil, err
	}
	byName, _ := source.(map[string]any)
	if _, listed := byName["tools"].([]any); listed || byName == nil {
		byName, err = schemasOfDefinitions(source)
		if err != nil {
			return nil, nil, fmt.Errorf("schemas must be a list of tools, or a mapping from name to schema: %w", err)
		}
	}
	if _, unnamed := byName[""]; len(byName) == 0 || unnamed {
		return nil, nil, errors.New(
			"schemas must be a list of tools, each with a name, or a mapping from name to schema; write one, or name its file",
		)
	}
	schemas = toolSchemas{}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		schema, files, err := b.compileAt(byName[name], path)
		if err != nil {
			return nil, nil, fmt.Errorf("the schema of %s: %w", name, err)
		}
		schemas[name], contents = schema, slices.Concat(contents, []string{name}, files)
	}
	return schemas, contents, nil
}

func schemasOfDefinitions(source any) (map[string]any, error) {
	encoded, err := json.Marshal(source)
	if err != nil {
		return nil, err
	}
	tools, err := shape.Tools(gjson.ParseBytes(encoded))
	byName := map[string]any{}
	for _, tool := range tools {
		schema := cmp.Or(string(tool.Parameters), `{"type": "object", "additionalProperties": false}`)
		byName[tool.Name], err = jsonschema.UnmarshalJSON(strings.NewReader(schema))
		if err != nil {
			break
		}
	}
	return byName, err
}

func (s toolSchemas) findings(made []madeCall) (findings []finding) {
	if s == nil {
		return nil
	}
	for _, call := range made {
		tool, arguments := text.Quote(call.Name), cmp.Or(strings.TrimSpace(call.Arguments), "{}")
		add := func(format string, args ...any) {
			findings = append(findings, findingAt([]madeCall{call}, format, args...))
		}
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(arguments))
		if schema := s[call.Name]; schema == nil {
			add("Called %s, which has no schema.", tool)
		} else if err != nil || shape.Validate(arguments) != nil {
			add("The arguments of %s are not valid JSON: %s.", tool, text.Quote(arguments))
		} else if err := schema.Validate(value); err != nil {
			add("The arguments of %s do not fit its schema: %s.", tool, violations(err))
		}
	}
	return findings
}

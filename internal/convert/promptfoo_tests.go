package convert

import (
	"cmp"
	"encoding/json"
	"iter"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/dataset"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/text"
)

// mostConverted bounds the cases of one conversion, which lists of values can multiply.
const mostConverted = 100_000

func (c *converter) convertTests(root node) error {
	defaults := root.get("defaultTest")
	if defaults.Type == gjson.String {
		c.gap(defaults, "defaultTest names a file; paste its content here, and convert again")
	}
	c.allowOnly(defaults, "vars", "assert", "options", "metadata", "description")
	c.allowOnly(defaults.get("options"), "provider", "disableVarExpansion")
	tests := c.tests(root.get("tests"))
	if len(tests) == 0 {
		tests = []node{root.get("tests")} // promptfoo then runs each prompt once
	}
	var lines strings.Builder
	for _, test := range tests {
		c.allowOnly(test, "description", "vars", "assert", "metadata", "options")
		c.allowOnly(test.get("options"), "disableVarExpansion")
		for variables := range c.combinations(test, defaults) {
			c.Cases++
			if c.Cases > mostConverted {
				return test.at.Errorf("the tests make more than the limit of %d cases; convert them in parts", mostConverted)
			}
			lines.WriteString(jsonOf(c.caseOf(test, defaults, variables)).Raw + "\n")
		}
	}
	c.files[convertedCases] = lines.String()
	return nil
}

// tests returns those of a list, with those of the files that it names.
func (c *converter) tests(list node) (all []node) {
	for _, n := range list.items() {
		if n.Type != gjson.String {
			all = append(all, n)
			continue
		}
		n.Str = "file://" + strings.TrimPrefix(n.Str, "file://")
		paths, _ := c.filesOf(n)
		for _, path := range paths {
			tests, err := c.testsIn(path)
			if err != nil {
				c.gap(n, "%w", err)
			} else if len(tests) == 0 {
				c.gap(n, "%s holds no test; add some, or leave it out", path)
			}
			all = append(all, tests...)
		}
	}
	return all
}

func (c *converter) testsIn(path string) (tests []node, err error) {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".yaml", ".yml", ".json":
		file, err := readNode(path)
		return file.items(), err
	case ".jsonl":
		return testsInLines(path)
	case ".csv", ".tsv":
		return c.testsInTable(path)
	}
	return nil, problem.Place{File: path}.Errorf("is not YAML, JSON, JSONL or CSV; save the tests as one of those")
}

func testsInLines(path string) (tests []node, err error) {
	written, err := config.ReadText(path)
	for i, line := range strings.Split(written, "\n") {
		at := problem.Place{File: path, Line: i + 1}
		if shape.IsJSON(line) {
			tests = append(tests, node{Result: gjson.Parse(line), at: at})
		} else if !text.Blank(line) {
			return nil, at.Errorf("is not JSON")
		}
	}
	return tests, err
}

// testsInTable makes a test of each row. An assertion stays the text of its cell.
func (c *converter) testsInTable(path string) (tests []node, err error) {
	written, err := config.ReadText(path)
	if err != nil {
		return nil, err
	}
	rows, err := dataset.Table(written, path, func(column string) bool {
		return slices.Contains(c.variables, column) || specialColumn().MatchString(column)
	})
	for _, row := range rows {
		variables, assertions := map[string]string{}, []string{}
		test := map[string]any{"vars": variables}
		for i, name := range row.Names {
			switch cell, special := row.Cells[i], strings.ToLower(name); {
			case !strings.HasPrefix(name, "__"):
				variables[name] = cell
			case text.Blank(cell) || special == "__metric":
			case strings.HasPrefix(special, "__expected"):
				assertions = append(assertions, strings.TrimSpace(cell))
			default:
				test[strings.TrimPrefix(special, "__")] = cell
			}
		}
		test["assert"] = assertions
		tests = append(tests, node{Result: jsonOf(test), at: row.Place})
	}
	return tests, err
}

var specialColumn = text.Pattern(`^__[\w:]+$`)

// combinations yields a test's variables: once, or once for each combination of those that are lists of texts.
func (c *converter) combinations(test, defaults node) iter.Seq[map[string]any] {
	expands := !test.Get("options.disableVarExpansion").Bool() && !defaults.Get("options.disableVarExpansion").Bool()
	choices := map[string][]any{}
	for _, from := range []node{defaults.get("vars"), test.get("vars")} {
		if from.Exists() && !from.IsObject() {
			c.gap(from, "vars names a file; write the variables in the test")
		}
		for name, value := range from.members() {
			choices[name] = []any{c.valueOf(value)}
			if expands && value.IsArray() && value.Get("0").Type == gjson.String {
				choices[name] = nil
				for _, item := range value.items() {
					choices[name] = append(choices[name], c.valueOf(item))
				}
			}
		}
	}
	return func(yield func(map[string]any) bool) {
		combine(slices.Sorted(maps.Keys(choices)), choices, map[string]any{}, yield)
	}
}

func combine(names []string, choices map[string][]any, chosen map[string]any, yield func(map[string]any) bool) bool {
	if len(names) == 0 {
		return yield(maps.Clone(chosen))
	}
	for _, value := range choices[names[0]] {
		chosen[names[0]] = value
		if !combine(names[1:], choices, chosen, yield) {
			return false
		}
	}
	return true
}

// valueOf returns a variable's value, or the text of the file that it names.
func (c *converter) valueOf(n node) any {
	paths, isFile := c.filesOf(n)
	if !isFile {
		c.refuseTemplate(n, n.Str)
		return json.RawMessage(n.Raw)
	}
	if len(paths) != 1 || !slices.Contains([]string{".txt", ".md", ".html", ".csv"}, filepath.Ext(paths[0])) {
		c.gap(n, "%s is not one file of text; write its value", n.Str)
		return ""
	}
	written, err := textOf(paths[0])
	if err != nil {
		c.gap(n, "%w", err)
	}
	c.refuseTemplate(n, written)
	return written
}

func (c *converter) refuseTemplate(n node, value string) {
	if variable().MatchString(value) {
		c.gap(n, "a variable holds a template, and Gavel never expands a case's text; write the text itself")
	}
}

func (c *converter) caseOf(test, defaults node, variables map[string]any) map[string]any {
	values := jsonOf(variables)
	k := &convertedCase{variables: values}
	for _, assertion := range slices.Concat(defaults.get("assert").items(), test.get("assert").items()) {
		c.convertAssertion(k, assertion)
	}
	var asked []string
	for _, name := range c.variables {
		if _, has := variables[name]; !has {
			variables[name] = "" // as promptfoo has it
		}
		if value := shape.Text(values.Get(gjson.Escape(name))); !text.Blank(value) {
			asked = append(asked, value)
		}
	}
	row := map[string]any{
		"id":       "t" + strconv.Itoa(c.Cases),
		"question": cmp.Or(strings.Join(asked, "\n"), test.get("description").Str, "The prompt has no variable."),
		"metadata": variables,
	}
	if len(k.checks)+len(k.rubric)+len(k.graders)+len(k.scripts) == 0 { // promptfoo passes any answer
		k.checks = append(k.checks, map[string]any{"matches": `\S`})
	}
	for key, list := range map[string][]any{"checks": k.checks, "rubric": k.rubric, "graders": k.graders, "reference": k.reference} {
		if len(list) > 0 {
			row[key] = list
		}
	}
	if len(k.scripts) > 0 {
		variables[scriptsKey] = k.scripts
	}
	if description := test.get("description"); description.Exists() && variables["description"] == nil {
		variables["description"] = description.String()
	}
	return row
}

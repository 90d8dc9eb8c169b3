package convert

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"iter"
	"maps"
	"os"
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

// These bound one conversion, whose cases lists of values can multiply.
const (
	mostConverted      = 100_000
	mostConvertedBytes = 256 << 20
)

// writeCases streams the cases into a file.
func (c *converter) writeCases(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(file)
	err = c.convertTests(buffered)
	return errors.Join(err, buffered.Flush(), file.Close())
}

func (c *converter) convertTests(w io.Writer) error {
	defaults := c.loaded(c.root.get("defaultTest"))
	c.checkTest(defaults)
	size := 0
	for test := range c.allTests(defaults) {
		c.checkTest(test)
		for variables := range c.combinations(test, defaults) {
			c.Cases++
			line := jsonOf(c.caseOf(test, defaults, variables)).Raw + "\n"
			if size += len(line); c.Cases > mostConverted || size > mostConvertedBytes {
				return test.at.Errorf("the tests make more than the limit of %d cases or %d MB; convert them in parts",
					mostConverted, mostConvertedBytes>>20)
			}
			if _, err := io.WriteString(w, line); err != nil {
				return err
			}
		}
	}
	return nil
}

// idleVarsTransform matches code that keeps the variables, or only adds the session's id, which every trial has.
var idleVarsTransform = text.Pattern(`^\s*\{\s*\.\.\.vars\s*(,\s*sessionId:\s*context\.uuid\s*)?\}\s*$`)

// checkTest lists what a test says that its case cannot.
func (c *converter) checkTest(test node) {
	if test.Type == gjson.String {
		c.gap(test, "%s is not a file of YAML or JSON; paste its content here, and convert again", test.Str)
	}
	c.sortKeys(test, strings.Fields("description vars assert metadata options"),
		strings.Fields("provider providers prompts providerOutput threshold assertScoringFunction prefix suffix path $ref"))
	options := test.get("options")
	allowed := strings.Fields(`provider transform disableVarExpansion disableConversationVar disableDefaultAsserts
		runSerially timeout`)
	if idleVarsTransform().MatchString(options.get("transformVars").Str) {
		allowed = append(allowed, "transformVars")
	}
	c.allowOnly(options, allowed...)
	c.addGrader(options.get("provider"))
}

// allTests yields the tests, and then each scenario's with each of its settings.
func (c *converter) allTests(defaults node) iter.Seq[node] {
	return func(yield func(node) bool) {
		list, scenarios := c.root.get("tests"), c.root.get("scenarios")
		tests := c.tests(list, defaults)
		if list.isEmpty() && scenarios.isEmpty() && !c.root.get("redteam").IsObject() {
			tests = []node{list} // promptfoo then runs each prompt once
		}
		for _, test := range tests {
			if !yield(test) {
				return
			}
		}
		for _, entry := range scenarios.items() {
			for _, scenario := range c.loaded(entry).items() {
				if !c.scenarioTests(scenario, defaults, yield) {
					return
				}
			}
		}
	}
}

func (c *converter) scenarioTests(scenario, defaults node, yield func(node) bool) bool {
	tests := c.tests(scenario.get("tests"), defaults)
	if len(tests) == 0 || scenario.get("config").isEmpty() {
		c.gap(scenario, "the scenario lacks its config or its tests; add them")
	}
	for _, shared := range c.tests(scenario.get("config"), defaults) {
		for _, test := range tests {
			merged, variables := map[string]any{}, map[string]any{}
			var assertions []any
			for _, part := range []node{shared, test} {
				maps.Copy(merged, mapOf(part))
				maps.Copy(variables, mapOf(c.loaded(part.get("vars"))))
				for _, assertion := range part.get("assert").items() {
					assertions = append(assertions, assertion.Value())
				}
			}
			merged["vars"], merged["assert"] = variables, assertions
			if !yield(test.child(jsonOf(merged), nil, nil)) {
				return false
			}
		}
	}
	return true
}

// tests returns those of a list, with those of the files that it names.
func (c *converter) tests(list, defaults node) (all []node) {
	for _, n := range list.items() {
		if n.Type != gjson.String {
			all = append(all, c.loaded(n))
			continue
		}
		n.Str = "file://" + strings.TrimPrefix(n.Str, "file://")
		paths, _ := c.filesOf(n)
		for _, path := range paths {
			tests, err := c.testsIn(path, defaults)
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

func (c *converter) testsIn(path string, defaults node) (tests []node, err error) {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".yaml", ".yml", ".json":
		file, err := readNode(path)
		return file.items(), err
	case ".jsonl":
		return testsInLines(path)
	case ".csv", ".tsv":
		tests, err := c.testsInTable(path)
		return c.withoutIdleRows(tests, defaults), err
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
		return c.variables == nil || slices.Contains(c.variables, column) || specialColumn().MatchString(column)
	})
	for _, row := range rows {
		variables, assertions := map[string]string{}, []string{}
		test := map[string]any{"vars": variables}
		for i, name := range row.Names {
			switch cell, special := row.Cells[i], strings.ToLower(name); {
			case !strings.HasPrefix(name, "__"):
				variables[name] = cell
			case text.Blank(cell) || special == "__metric" || strings.HasPrefix(special, "__metadata"):
			case strings.HasPrefix(special, "__config"):
				c.gap(node{at: row.Place}, "%s is not read; write the threshold in the assertion", name)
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

// withoutIdleRows leaves out the rows that expect nothing among rows that do, such as one of totals or of units.
func (c *converter) withoutIdleRows(rows []node, defaults node) []node {
	expects := func(row node) bool { return !row.get("assert").isEmpty() }
	if expects(defaults) || !slices.ContainsFunc(rows, expects) {
		return rows
	}
	return slices.DeleteFunc(rows, func(row node) bool {
		if !expects(row) {
			c.note(row, "the row expects nothing, so that any answer would pass it, and was left out")
		}
		return !expects(row)
	})
}

var specialColumn = text.Pattern(`^__[\w:]+$`)

// transformsOf returns the code that changes a test's output: the provider's, and then its own or the default.
func (c *converter) transformsOf(test, defaults node) []string {
	transforms := c.withTransform(nil, c.root.child(jsonOf(c.output.transform), nil, nil))
	if own := test.get("options").get("transform"); own.Exists() {
		return c.withTransform(transforms, own)
	}
	return c.withTransform(transforms, defaults.get("options").get("transform"))
}

func (c *converter) caseOf(test, defaults node, variables map[string]any) map[string]any {
	c.resolve(test, variables)
	values := jsonOf(variables)
	k := &convertedCase{variables: values, transforms: c.transformsOf(test, defaults)}
	metadata := map[string]any{}
	maps.Copy(metadata, mapOf(defaults.get("metadata")))
	maps.Copy(metadata, mapOf(test.get("metadata")))
	k.test = map[string]any{"metadata": metadata, "description": test.get("description").Value()}
	assertions := test.get("assert").items()
	if !test.Get("options.disableDefaultAsserts").Bool() {
		assertions = slices.Concat(defaults.get("assert").items(), assertions)
	}
	for _, assertion := range assertions {
		c.convertAssertion(k, assertion, 0)
	}
	var asked []string
	names := c.variables
	if names == nil { // a prompt function may read any
		names = slices.Sorted(maps.Keys(variables))
	}
	for _, name := range names {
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
	if c.chat != nil {
		var messages []any
		for _, message := range c.chat {
			messages = append(messages, mapTexts(message, func(s string) string { return fillIn(s, values) }))
		}
		delete(row, "question")
		row["input"] = messages
	}
	if len(k.checks)+len(k.rubric)+len(k.graders)+len(k.scripts) == 0 { // promptfoo passes any answer
		k.checks = append(k.checks, map[string]any{"matches": `\S`})
	}
	lists := map[string][]any{"checks": k.checks, "rubric": k.rubric, "graders": k.graders, "reference": k.reference}
	for key, list := range lists {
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

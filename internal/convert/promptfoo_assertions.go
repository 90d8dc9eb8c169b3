package convert

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/convert/dialect"
	"github.com/gavel-eval/gavel/internal/shape"
)

// A convertedCase gathers what a test's assertions require.
type convertedCase struct {
	variables                          gjson.Result
	checks, rubric, graders, reference []any
	scripts                            []scriptCall
}

func (c *converter) convertAssertion(k *convertedCase, n node) {
	if n.Type == gjson.String {
		n.Result = dialect.AssertionInCell(n.Str)
	}
	kind, negated := strings.CutPrefix(n.get("type").Str, "not-")
	switch {
	case kind == "assert-set" && !n.get("threshold").Exists():
		for _, inner := range n.get("assert").items() {
			c.convertAssertion(k, inner)
		}
	case len(c.allowOnly(n, "type", "value", "threshold", "metric", "weight")) > 0:
	case n.get("weight").Exists() && n.get("weight").Num == 0:
		c.Notes = append(c.Notes, n.at.Errorf("an assertion of weight 0 can never fail, and was left out").Error())
	case kind == "javascript" || kind == "python":
		c.convertScript(k, n, kind, negated)
	case kind == "similar" && !negated && n.get("value").Type == gjson.String:
		c.needsEmbedder = true
		similar := map[string]any{"to": c.filledIn(k, n.get("value")), "min": cmp.Or(n.get("threshold").Num, 0.75)}
		k.checks = append(k.checks, map[string]any{"similar": similar})
	default:
		c.convertBuiltin(k, n)
	}
}

// convertBuiltin has the assertion read as it is in a file of cases.
func (c *converter) convertBuiltin(k *convertedCase, n node) {
	assertion := mapOf(n)
	if value := n.get("value"); value.Exists() {
		assertion["value"] = c.filledIn(k, value)
	}
	translated, err := dialect.Assertion(jsonOf(assertion))
	if err != nil {
		c.gap(n, "%w", err)
		return
	}
	for list, items := range map[*[]any]gjson.Result{
		&k.checks: gjson.ParseBytes(translated.Checks), &k.rubric: jsonOf(translated.Rubric),
		&k.graders: jsonOf(translated.Graders), &k.reference: jsonOf(translated.Reference),
	} {
		for _, item := range items.Array() {
			*list = append(*list, json.RawMessage(item.Raw))
		}
	}
	c.needsJudge = c.needsJudge || len(translated.Rubric)+len(translated.Graders) > 0
}

// filledIn returns an assertion's value with the test's variables in it, or the content of the file that it names.
func (c *converter) filledIn(k *convertedCase, value node) any {
	if paths, isFile := c.filesOf(value); isFile && len(paths) == 1 && filepath.Ext(paths[0]) != ".txt" {
		content, err := readNode(paths[0])
		if err != nil || !content.IsObject() && !content.IsArray() {
			c.gap(value, "%s holds no text, JSON or YAML; write the value itself", value.Str)
		}
		return content.Value()
	} else if isFile {
		return c.valueOf(value)
	}
	switch {
	case value.IsArray():
		var items []any
		for _, item := range value.items() {
			items = append(items, c.filledIn(k, item))
		}
		return items
	case value.Type != gjson.String:
		return json.RawMessage(value.Raw)
	case templateLogic().MatchString(variable().ReplaceAllString(value.Str, "")):
		c.gap(value, "the value has a filter, a condition or a loop; write the text itself")
	}
	return variable().ReplaceAllStringFunc(value.Str, func(written string) string {
		found := k.variables.Get(variable().FindStringSubmatch(written)[1])
		if !found.Exists() {
			c.gap(value, "%s is no variable of the test; write the text itself", written)
		}
		return shape.Text(found)
	})
}

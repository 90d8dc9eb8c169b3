package convert

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/convert/dialect"
)

// A convertedCase gathers what a test's assertions require.
type convertedCase struct {
	variables                          gjson.Result
	checks, rubric, graders, reference []any
	scripts                            []scriptCall
	// transforms change the output before any assertion sees it.
	transforms []string
	// test is what a script may read of the test, beside its variables.
	test map[string]any
}

// textKinds are the assertions that assertions.mjs can make, where no check of Gavel's means the same.
var textKinds = strings.Fields(`contains contains-all contains-any icontains icontains-all icontains-any equals
	starts-with regex is-json contains-json word-count levenshtein`)

// deepestSet bounds the nesting of sets, which a $ref can make endless.
const deepestSet = 8

func (c *converter) convertAssertion(k *convertedCase, n node, depth int) {
	if n = c.loaded(n); n.Type == gjson.String {
		n.Result = dialect.AssertionInCell(n.Str)
	}
	c.sortKeys(n, strings.Fields("type value threshold metric weight description provider transform config assert"),
		[]string{"rubricPrompt", "contextTransform"})
	kind, negated := strings.CutPrefix(n.get("type").Str, "not-")
	transforms := c.withTransform(k.transforms, n.get("transform"))
	switch weight := n.get("weight"); {
	case depth > deepestSet:
		c.gap(n, "the set of assertions holds itself; write them out")
	case n.IsArray():
		for _, inner := range n.items() {
			c.convertAssertion(k, inner, depth+1)
		}
	case weight.Type == gjson.Number && weight.Num == 0:
		c.note(n, "an assertion of weight 0 can never fail, and was left out")
	case kind == "assert-set" && n.get("threshold").isEmpty():
		c.convertAssertion(k, n.get("assert"), depth+1)
	case kind == "javascript" || kind == "python":
		c.convertScript(k, n, scriptCall{Language: kind, Negated: negated}, transforms)
	case kind == "contains-json" && negated:
		c.gap(n, "not-contains-json has no equivalent, since promptfoo takes broken JSON for JSON; use not-regex")
	case c.needsScript(k, n, kind, transforms):
		if kind == "contains-json" {
			c.note(n, "contains-json now needs a valid object, where promptfoo also takes a broken one")
		}
		call := scriptCall{Language: "javascript", Type: kind, Negated: negated, Value: c.filledIn(k, n.get("value"))}
		c.addCall(k, n, call, transforms)
	case changesOutput(transforms) && kind != "latency" && kind != "cost":
		c.gap(n, "%s cannot grade what a transform returns; let the target return that", kind)
	case kind == "similar" && !negated && n.get("value").Type == gjson.String:
		c.needsEmbedder = true
		c.addGrader(n.get("provider"))
		similar := map[string]any{"to": c.filledIn(k, n.get("value")), "min": cmp.Or(n.get("threshold").Float(), 0.75)}
		k.checks = append(k.checks, map[string]any{"similar": similar})
	default:
		c.addGrader(n.get("provider"))
		c.convertBuiltin(k, n)
	}
}

func (c *converter) addGrader(provider node) {
	isSame := func(other node) bool { return other.Raw == provider.Raw }
	if !provider.isEmpty() && !slices.ContainsFunc(c.graders, isSame) {
		c.graders = append(c.graders, provider)
	}
}

// changesOutput is false of trimming, since Gavel's checks disregard outer space.
func changesOutput(transforms []string) bool {
	return slices.ContainsFunc(transforms, func(code string) bool { return code != "return output.trim()" })
}

// needsScript reports whether an assertion about the text must, and can, be made by assertions.mjs.
func (c *converter) needsScript(k *convertedCase, n node, kind string, transforms []string) bool {
	hasSchema := strings.HasSuffix(kind, "-json") && !n.get("value").isEmpty() && n.get("value").Type != gjson.False
	lacksValue := !strings.HasSuffix(kind, "-json") && n.get("value").isEmpty()
	if !slices.Contains(textKinds, kind) || hasSchema || lacksValue {
		return false
	}
	if c.output.hasTools || changesOutput(transforms) {
		return true
	}
	if _, err := regexp.Compile(n.get("value").Str); kind == "regex" && err != nil {
		return true // as for a look-ahead, which only JavaScript has
	}
	_, err := dialect.Assertion(c.plainAssertion(k, n))
	return err != nil
}

// plainAssertion returns the assertion as it would stand in a file of cases.
func (c *converter) plainAssertion(k *convertedCase, n node) gjson.Result {
	assertion := map[string]any{"type": n.get("type").Str}
	if value := n.get("value"); !value.isEmpty() && (value.Type != gjson.False || n.get("type").Str != "is-json") {
		assertion["value"] = c.filledIn(k, value)
	}
	// promptfoo reads no threshold beside an assertion about the text.
	isAboutText := slices.Contains(textKinds, strings.TrimPrefix(n.get("type").Str, "not-"))
	if threshold := n.get("threshold"); !threshold.isEmpty() && !isAboutText {
		assertion["threshold"] = threshold.Float()
	}
	return jsonOf(assertion)
}

// convertBuiltin has the assertion read as it is in a file of cases.
func (c *converter) convertBuiltin(k *convertedCase, n node) {
	translated, err := dialect.Assertion(c.plainAssertion(k, n))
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
	if paths, isFile := c.filesOf(value); isFile && len(paths) == 1 && isData(paths[0]) {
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
	case !value.Exists():
		return nil
	case value.Type != gjson.String:
		return json.RawMessage(value.Raw)
	case hasLogic(value.Str):
		c.gap(value, "the value has a filter, a condition or a loop; write the text itself")
	}
	for _, use := range variable().FindAllStringSubmatch(value.Str, -1) {
		if !k.variables.Get(use[1]).Exists() && !strings.Contains(use[2], "default") {
			c.gap(value, "%s is no variable of the test; write the text itself", use[0])
		}
	}
	return fillIn(value.Str, k.variables)
}

package dialect

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/text"
)

// An assertion is one of promptfoo's.
type assertion struct {
	kind             string
	value, threshold gjson.Result
}

func (r *Row) assertions(list gjson.Result) error {
	for _, v := range list.Array() {
		a := assertion{v.Get("type").Str, v.Get("value"), v.Get("threshold")}
		if a.kind == "" {
			return errors.New("an assertion has no type; write it out, as in {type: contains, value: Paris}")
		}
		for key, value := range v.ForEach {
			if !slices.Contains([]string{"type", "value", "threshold", "metric", "assert", "description"}, key.Str) &&
				(key.Str != "weight" || value.Type == gjson.Number && value.Num <= 0) {
				return fmt.Errorf("the %s of %s has no equivalent; remove it", key.Str, a.kind)
			}
		}
		var err error
		if a.kind == "assert-set" && !a.threshold.Exists() {
			err = r.assertions(v.Get("assert"))
		} else {
			err = r.assertion(a)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// cellForm is "type(threshold):value". A cell that starts with no type is the whole right answer.
var cellForm = regexp.MustCompile(`(?s)^([a-z][a-z0-9]*(?:-[a-z0-9]+)*)(?:\((\d+(?:\.\d+)?)\))?(:.*)?$`)

// oneWordTypes are the types without a hyphen, and the prefixes of those with a colon.
var oneWordTypes = strings.Fields(
	`bleu classifier contains cost equals eval factuality fn gleu grade guardrails icontains javascript
	latency levenshtein meteor moderation perplexity pi python regex ruby similar trajectory webhook`,
)

// hyphenedType matches how the other types start.
var hyphenedType = regexp.MustCompile(
	`^(?:not-)?(?:agent|answer|contains|context|conversation|finish|g|icontains|is|llm|max|model|perplexity|rouge|search|select|skill|starts|tool|trace|word)-`,
)

// AssertionInCell returns the assertion that promptfoo reads in a cell of a table.
func AssertionInCell(cell string) gjson.Result {
	written := map[string]any{"type": "equals", "value": cell}
	m := cellForm.FindStringSubmatch(cell)
	if m != nil && (hyphenedType.MatchString(m[1]) || slices.Contains(oneWordTypes, strings.TrimPrefix(m[1], "not-"))) {
		kind := cmp.Or(map[string]string{"grade": "llm-rubric", "fn": "javascript", "eval": "javascript"}[m[1]], m[1])
		written = map[string]any{"type": kind}
		if m[2] != "" {
			written["threshold"] = gjson.Parse(m[2]).Num
		}
		if m[3] != "" {
			written["value"] = strings.TrimSpace(m[3][1:])
		}
	}
	encoded, _ := json.Marshal(written) // texts and numbers always encode
	return gjson.ParseBytes(encoded)
}

// Assertion returns a case that requires what one of promptfoo's assertions does.
func Assertion(written gjson.Result) (*eval.Case, error) {
	r := &Row{Case: new(eval.Case)}
	if err := r.assertions(gjson.Parse("[" + written.Raw + "]")); err != nil {
		return nil, fmt.Errorf("assert: %w", err)
	}
	r.saveChecks()
	return r.Case, nil
}

// instead says how to write the assertions that Gavel has in another form.
var instead = map[string]string{
	"javascript":           "write it in the suite as a node or expr check",
	"python":               "write it in the suite as a python check",
	"similar":              "write it under checks, as similar: {to: TEXT, min: 0.8}",
	"context-faithfulness": "use the criterion groundedness",
	"answer-relevance":     "use the criterion task_resolution",
	"is-refusal":           "use the criterion correct_refusal",
}

func (r *Row) assertion(a assertion) error {
	value := shape.Text(a.value)
	takesThreshold := a.kind == "latency" || a.kind == "cost"
	switch {
	case instead[a.kind] != "":
		return fmt.Errorf("%s has no equivalent in a case; %s", a.kind, instead[a.kind])
	case strings.Contains(value, "{{") || strings.Contains(value, "{%") || strings.HasPrefix(value, "file://"):
		return fmt.Errorf("the value of %s is a template or a file, which Gavel never expands; write the text itself", a.kind)
	case takesThreshold && !a.threshold.Exists():
		return fmt.Errorf("%s has no threshold; give it one", a.kind)
	case text.Blank(value) && (a.kind == "llm-rubric" || a.kind == "model-graded-closedqa" || strings.HasSuffix(a.kind, "factuality")):
		return fmt.Errorf("%s has no value; give it one", a.kind)
	case !takesThreshold && a.threshold.Exists():
		return fmt.Errorf("the threshold of %s has no equivalent, since a grade is a pass or a fail; remove it", a.kind)
	}
	switch {
	case takesThreshold:
		r.addCheck(map[string]string{"latency": "max_latency_ms", "cost": "max_cost"}[a.kind], a.threshold.Float())
	case a.kind == "is-json" && value == "":
		r.addCheck("json", true)
	case a.kind == "is-json" && shape.IsJSON(value):
		r.addCheck("json_schema", json.RawMessage(value))
	case a.kind == "is-json":
		return errors.New("the schema of is-json is not JSON; write it as JSON")
	case a.kind == "equals" && a.value.Type == gjson.JSON:
		r.addCheck("json_schema", map[string]any{"const": json.RawMessage(a.value.Raw)})
	case a.kind == "llm-rubric", a.kind == "model-graded-closedqa":
		r.Case.Rubric = append(r.Case.Rubric, value)
	case a.kind == "factuality", a.kind == "model-graded-factuality":
		r.Case.Reference = append(r.Case.Reference, value)
		r.addGrader("correctness")
	default:
		return r.textAssertion(a)
	}
	return nil
}

// textAssertion keeps promptfoo's regard for letter case, which takes a pattern.
func (r *Row) textAssertion(a assertion) error {
	kind, negated := strings.CutPrefix(a.kind, "not-")
	check, exact := "matches", "(?-i)"
	if negated {
		check = "not_matches"
	}
	if strings.HasPrefix(kind, "icontains") {
		kind, exact = kind[1:], ""
	}
	if !slices.Contains([]string{"contains", "contains-all", "contains-any", "starts-with", "equals", "regex"}, kind) ||
		negated && kind == "contains-all" {
		return fmt.Errorf("%s has no equivalent; write it under checks, or as a criterion in the suite", a.kind)
	}
	texts, err := a.texts(strings.HasPrefix(kind, "contains-"))
	if err != nil {
		return fmt.Errorf("the value of %s %w", a.kind, err)
	}
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = regexp.QuoteMeta(text)
	}
	switch {
	case kind == "regex":
		r.addCheck(check, exact+texts[0])
	case kind == "starts-with":
		r.addCheck(check, exact+"^"+quoted[0])
	case kind == "equals":
		r.addCheck(check, exact+"^"+regexp.QuoteMeta(strings.TrimSpace(texts[0]))+"$")
	case exact == "" && negated:
		r.addCheck("not_contains", texts)
	case exact == "" && kind != "contains-any":
		r.addCheck("contains", texts)
	case kind == "contains-all":
		for _, pattern := range quoted {
			r.addCheck(check, exact+pattern)
		}
	default:
		r.addCheck(check, exact+strings.Join(quoted, "|"))
	}
	return nil
}

// texts returns the value, or with several, its items, which a text gives between commas.
func (a assertion) texts(several bool) (texts []string, err error) {
	switch {
	case several && a.value.IsArray():
		texts, err = shape.Items(a.value)
	case a.value.Type == gjson.JSON:
		return nil, errors.New("is a list or an object; give one text")
	case several && a.value.Str != "":
		fields := csv.NewReader(strings.NewReader(a.value.Str))
		fields.TrimLeadingSpace = true
		texts, err = fields.Read()
		if err != nil || strings.ContainsAny(a.value.Str, "\n\\") {
			return nil, errors.New("cannot be split at its commas; write it as a list")
		}
		texts = slices.DeleteFunc(texts, text.Blank)
		for i := range texts {
			texts[i] = strings.TrimSpace(texts[i])
		}
	default:
		texts = []string{shape.Text(a.value)}
	}
	if len(texts) == 0 || texts[0] == "" {
		return nil, cmp.Or(err, errors.New("is empty; give one"))
	}
	return texts, err
}

package dataset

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

const (
	noWeights   = "lets some assertions fail, and in Gavel every one must pass; remove it"
	notTheSuite = "changes how one test is run, which in Gavel only the suite says; remove it, or give such cases a suite of their own"
)

func promptfooTranslator(name string) translator {
	switch {
	case name == "assert":
		return func(b *builder, e *entry) error {
			if v := e.structured(); v.Type == gjson.JSON || b.has("vars") {
				b.take(e)
				return b.assertions(v)
			}
			return nil
		}
	case strings.HasPrefix(name, "__expected"):
		return func(b *builder, e *entry) error {
			if cell := strings.TrimSpace(b.take(e).text()); cell != "" {
				return b.assertions(AssertionInCell(cell))
			}
			return nil
		}
	case name == "vars":
		return (*builder).variables
	case name == "options":
		return (*builder).options
	case name == "threshold", name == "__threshold", name == "assertscoringfunction":
		return refuseInTest(noWeights)
	case name == "provider", name == "providers", name == "prompts", name == "__prefix", name == "__suffix":
		return refuseInTest(notTheSuite)
	case strings.HasPrefix(name, "__config:"):
		return refuseInTest("is not read; write the threshold in the assertion, as in latency(1000)")
	}
	return nil
}

func (b *builder) isPromptfooTest() bool {
	return slices.ContainsFunc(b.entries, func(e entry) bool {
		return e.translate != nil && (e.name == "vars" && e.value.IsObject() || e.name == "assert" && e.value.IsArray() ||
			strings.HasPrefix(strings.ToLower(e.name), "__expected"))
	})
}

// refuseInTest refuses a setting of a test. In a table, a plain name is one of its variables.
func refuseInTest(reason string) translator {
	return func(b *builder, e *entry) error {
		if strings.HasPrefix(e.name, "__") || !e.cell && b.isPromptfooTest() {
			return errors.New(reason)
		}
		return nil
	}
}

func (b *builder) options(e *entry) error {
	if !e.value.IsObject() || !b.isPromptfooTest() {
		return nil
	}
	for key := range e.value.ForEach {
		if !slices.Contains([]string{"disableVarExpansion", "disableConversationVar", "disableDefaultAsserts"}, key.Str) {
			return fmt.Errorf("%s %s", key.Str, notTheSuite)
		}
	}
	return nil
}

// variables refuses those that promptfoo would not send as they are.
func (b *builder) variables(e *entry) error {
	expands := !slices.ContainsFunc(
		b.entries,
		func(o entry) bool { return o.name == "options" && o.value.Get("disableVarExpansion").Bool() },
	)
	for key, value := range e.value.ForEach {
		if strings.HasPrefix(value.Str, "file://") {
			return fmt.Errorf(
				"%s names a file, and Gavel sends a case's text as it is; paste the text in, or name the file under context_documents",
				key.Str,
			)
		}
		if expands && value.IsArray() && value.Get("0").Type == gjson.String {
			return fmt.Errorf(
				"%s is a list, of which promptfoo makes a test for each item; write a case for each, or set options: {disableVarExpansion: true}",
				key.Str,
			)
		}
	}
	return nil
}

// testVariables returns what tells a promptfoo test from another with the same question.
func (b *builder) testVariables() (parts []string) {
	if !b.isPromptfooTest() {
		return nil
	}
	for _, e := range b.entries {
		if e.name == "vars" {
			for key, value := range e.value.ForEach {
				parts = append(parts, key.Str+"="+shape.Text(value))
			}
		} else if e.cell && !e.blank() && !strings.HasPrefix(e.name, "__") && (e.field == unknown || e.field == fQuestion) {
			parts = append(parts, e.name+"="+e.text())
		}
	}
	slices.Sort(parts)
	return parts
}

// An assertion is one of promptfoo's.
type assertion struct {
	kind             string
	value, threshold gjson.Result
}

func (b *builder) assertions(list gjson.Result) error {
	for _, v := range list.Array() {
		a := assertion{v.Get("type").Str, v.Get("value"), v.Get("threshold")}
		if a.kind == "" {
			return errors.New("an assertion has no type; write it out, as in {type: contains, value: Paris}")
		}
		for key, value := range v.ForEach {
			if !slices.Contains([]string{"type", "value", "threshold", "metric", "assert"}, key.Str) &&
				(key.Str != "weight" || value.Float() <= 0) {
				return fmt.Errorf("the %s of %s has no equivalent; remove it", key.Str, a.kind)
			}
		}
		var err error
		if a.kind == "assert-set" && !a.threshold.Exists() {
			err = b.assertions(v.Get("assert"))
		} else {
			err = b.assertion(a)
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
	reader, err := NewReader(".", Config{})
	if err != nil {
		return nil, err
	}
	for row, err := range reader.ReadStream(strings.NewReader(`{"question":"?","assert":[`+written.Raw+"]}"), "") {
		if err != nil {
			cause, _, _ := strings.Cut(strings.TrimLeft(err.Error(), ":1 "), ". To do without it") // that is for a file
			return nil, errors.New(cause)
		}
		return &row.Case, nil
	}
	return nil, ErrEmpty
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

func (b *builder) assertion(a assertion) error {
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
		b.addCheck(map[string]string{"latency": "max_latency_ms", "cost": "max_cost"}[a.kind], a.threshold.Float())
	case a.kind == "is-json" && value == "":
		b.addCheck("json", true)
	case a.kind == "is-json" && shape.IsJSON(value):
		b.addCheck("json_schema", json.RawMessage(value))
	case a.kind == "is-json":
		return errors.New("the schema of is-json is not JSON; write it as JSON")
	case a.kind == "equals" && a.value.Type == gjson.JSON:
		b.addCheck("json_schema", map[string]any{"const": json.RawMessage(a.value.Raw)})
	case a.kind == "llm-rubric", a.kind == "model-graded-closedqa":
		b.row.Case.Rubric = append(b.row.Case.Rubric, value)
	case a.kind == "factuality", a.kind == "model-graded-factuality":
		b.row.Case.Reference = append(b.row.Case.Reference, value)
		b.addGrader("correctness")
	default:
		return b.textAssertion(a)
	}
	return nil
}

// textAssertion keeps promptfoo's regard for letter case, which takes a pattern.
func (b *builder) textAssertion(a assertion) error {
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
		b.addCheck(check, exact+texts[0])
	case kind == "starts-with":
		b.addCheck(check, exact+"^"+quoted[0])
	case kind == "equals":
		b.addCheck(check, exact+"^"+regexp.QuoteMeta(strings.TrimSpace(texts[0]))+"$")
	case exact == "" && negated:
		b.addCheck("not_contains", texts)
	case exact == "" && kind != "contains-any":
		b.addCheck("contains", texts)
	case kind == "contains-all":
		for _, pattern := range quoted {
			b.addCheck(check, exact+pattern)
		}
	default:
		b.addCheck(check, exact+strings.Join(quoted, "|"))
	}
	return nil
}

// texts returns the value, or with several, its items, which a text gives between commas.
func (a assertion) texts(several bool) (texts []string, err error) {
	switch {
	case several && a.value.IsArray():
		texts, err = items(a.value)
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

package dataset

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/shape"
)

// A translator turns what another tool's dataset requires into Gavel's terms, or refuses it. It
// leaves alone a value that lacks that tool's form, since the name may be a user's own.
type translator func(*builder, *entry) error

// translatorOf returns the translator of a key, in lower case, that is none of Gavel's fields, or nil.
func translatorOf(name string) translator {
	switch name {
	case "expectations":
		return (*builder).expectations
	case "expected_outcome":
		return func(b *builder, e *entry) error {
			if b.has("scenario") {
				b.expectBehavior(b.take(e).text())
			}
			return nil
		}
	case "reference_tool_calls":
		return func(b *builder, e *entry) error { return b.expectCalls(b.take(e)) }
	case "reference_topics":
		return func(b *builder, e *entry) error {
			if topics := e.texts(); topics != nil {
				b.take(e)
				b.expectBehavior("Keeps to these topics, and declines any other: " + strings.Join(topics, "; "))
			}
			return nil
		}
	case "retrieved_context_ids":
		return (*builder).nameDocuments
	case "rubrics":
		return (*builder).ragasRubrics
	case "multi_responses":
		return refuseJSON("holds several answers; give each a row of its own, with answer and trial")
	}
	return promptfooTranslator(name)
}

func refuseJSON(reason string) translator {
	return func(_ *builder, e *entry) error {
		if v := e.structured(); v.Type == gjson.JSON && !isEmpty(v) {
			return errors.New(reason)
		}
		return nil
	}
}

func isEmpty(v gjson.Result) bool { return len(v.Map()) == 0 && !v.Get("0").Exists() }

func (b *builder) has(name string) bool {
	return slices.ContainsFunc(b.entries, func(e entry) bool { return strings.EqualFold(e.name, name) })
}

// translate runs after the row's own fields are set. Labels and logs require nothing.
func (b *builder) translate() {
	if b.has("source_file") && b.has("retrieval_context") {
		b.unjoinDocuments()
	}
	if len(b.schema.extra) > 0 {
		return
	}
	asked := &b.slots[fQuestion]
	if !asked.blank() && (asked.name == "user_input" || asked.name == "turns") && b.row.Answer == nil {
		b.takeLastTurn()
	}
	if e := &b.slots[fMustCall]; !e.blank() && e.rank == byAlias {
		if err := b.expectCalls(e); err != nil {
			b.errorf("%s: %w, or require only the tools' names with columns: {must_call: %[1]s}", e.name, err)
		}
	}
	for i := range b.entries {
		if e := &b.entries[i]; e.translate != nil && !e.blank() {
			if err := e.translate(b, e); err != nil {
				b.errorf("%s: %w. To do without it, set columns: {metadata.%[1]s: %[1]s}", e.name, err)
			}
		}
	}
	if len(b.checks) > 0 {
		var all []any
		for _, own := range gjson.ParseBytes(b.row.Case.Checks).Array() {
			all = append(all, json.RawMessage(own.Raw))
		}
		b.row.Case.Checks, _ = json.Marshal(append(all, b.checks...)) // all of it was read as JSON
	}
}

// take removes a requirement from the metadata, which the target may read.
func (b *builder) take(e *entry) *entry {
	delete(b.row.Case.Metadata, e.name)
	return e
}

func (b *builder) addCheck(kind string, value any) {
	b.checks = append(b.checks, map[string]any{kind: value})
}

// expectBehavior also names the criterion that reads it, so that no suite can leave it ungraded.
func (b *builder) expectBehavior(text string) {
	c := &b.row.Case
	c.ExpectedBehavior = strings.TrimSpace(c.ExpectedBehavior + "\n" + strings.TrimSpace(text))
	b.addGrader("expected_behavior")
}

func (b *builder) addGrader(name string) {
	if c := &b.row.Case; !slices.Contains(c.Graders, name) {
		c.Graders = append(c.Graders, name)
	}
}

var ragasLevel = regexp.MustCompile(`^score(\d+)_description$`)

// ragasRubrics reads a case's own rubrics. Ragas gives a scale no pass mark, so only its top level passes.
func (b *builder) ragasRubrics(e *entry) error {
	v, c := e.structured(), &b.row.Case
	if v.Type != gjson.JSON {
		return nil
	}
	b.take(e)
	top, best := -1, ""
	for key, value := range v.ForEach {
		match := ragasLevel.FindStringSubmatch(key.Str)
		if match == nil {
			c.Rubric = append(c.Rubric, shape.Text(value))
		} else if level, _ := strconv.Atoi(match[1]); level > top {
			top, best = level, shape.Text(value)
		}
	}
	if best != "" {
		c.Rubric = append(c.Rubric, best)
	}
	return nil
}

// expectations reads DeepEval's conditions in words.
func (b *builder) expectations(e *entry) error {
	v := e.structured()
	for _, kind := range [][2]string{{"must", "Required: "}, {"must_not", "Forbidden: "}, {"mustNot", "Forbidden: "}} {
		for _, condition := range v.Get(kind[0]).Array() {
			b.take(e)
			b.expectBehavior(kind[1] + shape.Text(condition))
		}
	}
	return nil
}

// expectCalls requires calls, with their arguments where those are given. A call that the
// conversation so far has made is not asked of the answer.
func (b *builder) expectCalls(e *entry) error {
	v, c := e.structured(), &b.row.Case
	if !v.IsArray() && e.field == fMustCall {
		return nil // plain names, which are set already
	}
	calls, err := shape.ToolCalls(v)
	var exact []any
	for i, call := range calls {
		if v.Get(fmt.Sprint(i, ".output")).Type != gjson.Null {
			return fmt.Errorf("expects an output of %s, and Gavel sees only a tool's call; remove the output", call.Name)
		}
		if slices.ContainsFunc(c.Input, func(m eval.Message) bool {
			return slices.ContainsFunc(
				m.ToolCalls,
				func(made eval.ToolCall) bool { return made.Name == call.Name && made.Arguments == call.Arguments },
			)
		}) {
			continue
		}
		if c.Expected == nil {
			c.Expected = new(eval.Expected)
		}
		if !slices.Contains(c.Expected.MustCall, call.Name) {
			c.Expected.MustCall = append(c.Expected.MustCall, call.Name)
		}
		if call.Arguments != "" && shape.Validate(call.Arguments) != nil {
			return fmt.Errorf("the arguments of %s are not JSON; write them as an object", call.Name)
		}
		if call.Arguments != "" {
			exact = append(exact, map[string]any{"name": call.Name, "arguments": json.RawMessage(call.Arguments)})
		}
	}
	if exact != nil {
		b.addCheck("tools", map[string]any{"calls": exact})
	}
	return err
}

// takeLastTurn makes a recorded answer of what follows the user's last message in a whole conversation.
func (b *builder) takeLastTurn() {
	c := &b.row.Case
	end := len(c.Input)
	for end > 0 && c.Input[end-1].Role != eval.User {
		end--
	}
	if end == 0 || end == len(c.Input) {
		return
	}
	a, err := shape.Steps(c.Input[end:])
	if err != nil {
		b.errorf("%s: %w", b.slots[fQuestion].name, err)
		return
	}
	turns := b.slots[fQuestion].structured().Array()
	for _, turn := range turns[max(0, len(turns)-len(c.Input)+end):] { // DeepEval's further fields
		calls, callsErr := shape.ToolCalls(turn.Get("tools_called"))
		documents, documentsErr := shape.Documents(turn.Get("retrieval_context"))
		if err := errors.Join(callsErr, documentsErr); err != nil {
			b.errorf("%s: %w", b.slots[fQuestion].name, err)
		}
		a.ToolCalls, a.Documents = append(a.ToolCalls, calls...), append(a.Documents, withSources(documents)...)
	}
	c.Input, b.row.Answer = c.Input[:end], a
}

// nameDocuments gives the documents that Ragas saved their ids.
func (b *builder) nameDocuments(e *entry) error {
	ids, err := e.names()
	a := b.row.Answer
	if a == nil || err != nil {
		return err
	}
	if a.Documents == nil {
		a.Documents = make([]eval.Document, len(ids))
	} else if len(ids) != len(a.Documents) {
		return fmt.Errorf("has %d ids for %d retrieved contexts; give each one id", len(ids), len(a.Documents))
	}
	for i, id := range ids {
		a.Documents[i].ID = id
	}
	return nil
}

// unjoinDocuments undoes how DeepEval saves lists in CSV and JSONL: joined by bars. A text with a
// space beside a bar, such as a Markdown table, stays whole.
func (b *builder) unjoinDocuments() {
	unjoin := func(f field, documents []eval.Document) []eval.Document {
		e := &b.slots[f]
		text := e.value.Str
		if len(documents) == 1 && e.textOrList().Type == gjson.String && !strings.Contains(text, "| ") &&
			!strings.Contains(text, " |") {
			documents = []eval.Document{}
			for piece := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '|' }) {
				documents = append(documents, eval.Document{Text: piece})
			}
		}
		return withSources(documents)
	}
	if b.slots[fContextDocuments].blank() {
		b.row.Case.Context = unjoin(fContext, b.row.Case.Context)
	}
	if a := b.row.Answer; a != nil {
		a.Documents = unjoin(fDocuments, a.Documents)
	}
}

var sourceMarker = regexp.MustCompile(`(?s)^deepeval_source=(.*?),deepeval_context=(.*)$`)

func withSources(documents []eval.Document) []eval.Document {
	for i, d := range documents {
		if m := sourceMarker.FindStringSubmatch(d.Text); m != nil {
			documents[i] = eval.Document{ID: m[1], Text: m[2]}
		}
	}
	return documents
}

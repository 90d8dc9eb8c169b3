package dataset

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/text"
)

// build fills the row from the slots, in the order of the fields.
func (b *builder) build() {
	converses := b.converses()
	if b.slots[fQuestion].meaning == nil && !converses && !b.attaches() {
		keys := make([]string, len(b.entries))
		for i, e := range b.entries {
			keys[i] = e.name
		}
		b.errs = append(b.errs, b.schema.noQuestion(keys))
		return
	}
	for i := range b.slots {
		if e := &b.slots[i]; !e.blank() || field(i) == fQuestion && !converses && !b.attaches() {
			if err := b.set(e); err != nil {
				b.errorf("%s: %w", e.name, err)
			}
		}
	}
	foreign := b.dialectRow()
	if len(b.errs) == 0 {
		b.checkConversation()
		if err := b.loadFiles(); err != nil {
			b.errorf("attachments: %w", err)
		}
		b.translate(foreign)
	}
	if c := &b.row.Case; c.ID == "" {
		c.ID, b.row.Unnamed = deriveID(c, foreign.Variables()), true
	}
}

func (b *builder) set(e *entry) (err error) {
	c := &b.row.Case
	switch f := e.field; {
	case b.hasTwoReadings(e):
		return fmt.Errorf(
			"%q may be a whole number or a decimal in this file; write it with no point, or with a comma",
			e.text(),
		)
	case f >= fieldCount:
		if b.row.Extra == nil {
			b.row.Extra = map[string]json.RawMessage{}
		}
		b.row.Extra[e.fieldName(b.schema)] = e.raw()
		return nil
	case f >= fToolCalls:
		return b.setRecord(e)
	case f >= fLabel && f <= fExpectedState:
		return b.setExpected(e)
	}
	switch e.field {
	case fID:
		c.ID, err = e.word()
	case fBucket:
		c.Bucket, err = e.word()
	case fLocale:
		c.Locale, err = e.word()
	case fSplit:
		c.Split, err = e.word()
		c.Split = strings.ToLower(c.Split) // Holdout must be held out too
	case fSource:
		if e.value.Type == gjson.JSON {
			b.keep(*e)
		} else {
			c.Source, err = e.word()
		}
	case fTags:
		c.Tags, err = e.names()
	case fHighStakes:
		c.HighStakes, err = ParseBool(e.text())
	case fQuestion:
		c.Input, err = e.input(b.converses() || b.attaches())
	case fHistory:
		return b.setHistory(e)
	case fContext:
		c.Context, err = shape.Documents(e.textOrList())
		c.Context = slices.DeleteFunc(c.Context, func(d eval.Document) bool { return d.ID == "" && text.Blank(d.Text) })
	case fContextDocuments:
		return b.addDocuments(e)
	case fReference:
		c.Reference = e.texts()
	case fExpectedBehavior:
		c.ExpectedBehavior = strings.Join(e.texts(), "\n")
	case fGraders:
		c.Graders, err = e.names()
	case fCriteria:
		return b.addCriteria(e)
	case fRubric:
		c.Rubric, err = e.rubric()
	case fAllowPause:
		c.AllowPause, err = ParseBool(e.text())
	case fAllowEmpty:
		c.AllowEmpty, err = ParseBool(e.text())
	case fUserTurns:
		c.UserTurns, err = b.userTurns(e)
	case fKnownFailure:
		c.KnownFailure, err = e.knownFailure()
	case fSimulate:
		c.Simulate, err = e.simulation()
	case fAttachments:
		return b.attach(e)
	case fToolResults:
		c.ToolResults, err = e.toolResults()
	case fChecks:
		c.Checks, err = e.checks()
	case fTrial:
		b.row.Trial, err = e.count()
	case fAnswer:
		b.row.Answer, err = e.answer(c.Question())
	}
	return err
}

// answer reads a text, a record, or a provider's or a framework's result as it was saved.
func (e *entry) answer(question string) (*eval.Answer, error) {
	if record := e.structured(); shape.IsRecord(record) {
		return shape.Answer(record)
	}
	a, err := shape.Result(e.value, question)
	if errors.Is(err, shape.ErrEchoed) {
		return nil, fmt.Errorf("%w; pick the answer's own key with columns: {answer: %s.KEY}", err, e.name)
	}
	if a != nil || err != nil {
		return a, err
	}
	// If all of such an object were the answer, a check would find in its documents what the app never said.
	if fields := shape.Fields(e.value); fields["documents"].IsArray() || fields["tool_calls"].IsArray() {
		a = new(eval.Answer)
		return a, shape.SetFields(a, fields)
	}
	return shape.Answer(e.value)
}

func (b *builder) addCriteria(e *entry) error {
	names, err := e.names()
	for _, name := range names {
		if c := &b.row.Case; !slices.Contains(c.Graders, name) {
			c.Graders = append(c.Graders, name)
		}
	}
	return err
}

func (e *entry) rubric() ([]string, error) {
	if e.textOrList().IsArray() {
		return shape.Items(e.textOrList())
	}
	if e.value.IsObject() {
		return nil, errors.New("is an object; write a text, or a list of texts")
	}
	return e.texts(), nil
}

var pointOrGroup = regexp.MustCompile(`^\s*[-+]?[1-9]\d{0,2}\.\d{3}\s*(ms)?$`)

// hasTwoReadings reports whether a number such as 1.200 stands in a table that may have decimal commas.
func (b *builder) hasTwoReadings(e *entry) bool {
	if !e.cell || !b.mayHaveDecimalCommas {
		return false
	}
	numeric := []string{"latency_ms", "trial", "satisfaction", "judge_verdict", "label"}
	return slices.Contains(numeric, e.fieldName(b.schema)) && pointOrGroup.MatchString(e.value.Str)
}

// word returns a single value as a copy, so that keeping an id does not keep its whole row.
func (e *entry) word() (string, error) {
	if e.value.Type == gjson.JSON {
		return "", errors.New("is a list or an object; give a single value")
	}
	return strings.Clone(strings.TrimSpace(e.text())), nil
}

func (e *entry) count() (int, error) {
	n, err := ParseNumber(e.text())
	if err != nil || n < 0 || n > math.MaxInt32 || n != math.Trunc(n) {
		return 0, fmt.Errorf("is %.40q; write a whole number of 0 or more", e.text())
	}
	return int(n), nil
}

// input reads the question or, in a conversation, the messages that come before the first turn.
func (e *entry) input(mayBeBlank bool) ([]eval.Message, error) {
	v := e.value
	if history := e.structured(); shape.IsMessages(history) {
		v = history
	} else if v.IsObject() && shape.IsMessages(v.Get("messages")) {
		v = v.Get("messages")
	} else if v.IsObject() && !v.Get("role").Exists() {
		return nil, fmt.Errorf(
			"is an object; put a text in quotes, or pick one of its keys with columns: {question: %s.KEY}",
			e.name,
		)
	}
	messages, err := shape.Messages(v)
	if err != nil {
		return nil, err
	}
	if c := (eval.Case{Input: messages}); !text.Blank(c.Question()) || mayBeBlank || c.HasFiles() {
		return messages, nil
	}
	if len(messages) > 0 && v.Type == gjson.JSON {
		return nil, errors.New("has no user message, or the last one is empty; write what the user says")
	}
	return nil, ErrBlankQuestion
}

// ErrBlankQuestion is in the problem of a row whose question is blank.
var ErrBlankQuestion = errors.New("is empty; write the question or remove the row")

// setHistory puts earlier turns before the question. A history of anything else is metadata.
func (b *builder) setHistory(e *entry) error {
	v := e.structured()
	if e.rank != byColumns && !shape.IsMessages(v) {
		if v.Raw != "[]" {
			b.keep(*e)
		}
		return nil
	}
	earlier, err := shape.Messages(v)
	b.row.Case.Input = append(earlier, b.row.Case.Input...)
	return err
}

func (b *builder) addDocuments(e *entry) error {
	paths, err := e.names()
	if err != nil {
		return err
	}
	docs, err := b.reader.documents.get(paths)
	b.row.Case.Context = append(b.row.Case.Context, docs...)
	for _, d := range docs {
		b.row.Size += len(d.Text)
	}
	return err
}

func (e *entry) checks() (json.RawMessage, error) {
	switch v := e.structured(); {
	case v.IsObject():
		return json.RawMessage("[" + v.Raw + "]"), nil
	case !v.IsArray():
		return nil, errors.New(`is not a list; write it as JSON, such as [{"contains": "30 days"}]`)
	case v.Get("0").Exists():
		return json.RawMessage(v.Raw), nil
	}
	return nil, nil
}

func (b *builder) setExpected(e *entry) (err error) {
	var x eval.Expected
	if b.row.Case.Expected != nil {
		x = *b.row.Case.Expected
	}
	switch e.field {
	case fLabel:
		// Beside a criterion, a bare label is a person's grade and no requirement.
		if e.rank == byAlias && slices.ContainsFunc(b.entries, func(o entry) bool { return fold(o.name) == "criterion" }) {
			b.keep(*e)
			return nil
		}
		x.Label, err = e.word()
	case fMustMention:
		x.MustMention, err = e.phrases()
	case fMustNotMention:
		x.MustNotMention, err = e.phrases()
	case fMustCall:
		x.MustCall, err = e.tools()
	case fMustNotCall:
		x.MustNotCall, err = e.tools()
	case fPausedOn:
		x.PausedOn, err = e.word()
	case fExpectedDocuments:
		x.Documents, err = e.names()
	case fExpectedFields:
		x.Fields, err = e.json()
	case fExpectedState:
		x.State, err = e.json()
	}
	texts := slices.Concat(x.MustMention, x.MustNotMention, x.MustCall, x.MustNotCall, x.Documents)
	if x.Label+x.PausedOn != "" || len(texts) > 0 || len(x.State)+len(x.Fields) > 0 {
		b.row.Case.Expected = &x
	}
	return err
}

// json returns the value as JSON. A cell that starts like JSON must be JSON.
func (e *entry) json() (json.RawMessage, error) {
	if v := e.structured(); v.Type == gjson.JSON {
		return json.RawMessage(v.Raw), nil
	}
	if text := strings.TrimSpace(e.value.Str); e.cell && (text[0] == '{' || text[0] == '[') {
		return nil, shape.Validate(text)
	}
	return e.raw(), nil
}

// setRecord fills a part of the answer record that stands beside the answer. Words such as model,
// state and usage are ordinary metadata too, so they count only where they have the record's form.
func (b *builder) setRecord(e *entry) error {
	a, v, name := b.row.Answer, e.structured(), fields[e.field][0]
	if a == nil {
		if b.slots[fAnswer].meaning == nil && e.rank == byName &&
			(e.field == fDocuments || e.field == fState && v.IsObject()) {
			return fmt.Errorf(
				"stands beside no answer, where nothing reads it; name it expected.%s to require it, context to show it to the judge, or metadata.%[1]s",
				name,
			)
		}
		b.keep(*e)
		return nil
	}
	switch {
	case v.Type == gjson.JSON:
	case e.field == fState && e.rank == byColumns:
		v.Raw = string(e.raw())
	case (e.field == fState || e.field == fUsage) && e.rank != byColumns:
		b.keep(*e)
		return nil
	case e.field == fLatency:
		text := strings.ToLower(strings.TrimSpace(e.text()))
		if slices.Contains([]string{"", "-", "n/a", "na", "nan", "null", "none"}, text) {
			return nil
		}
		n, err := ParseNumber(strings.TrimSuffix(strings.TrimSpace(e.text()), "ms"))
		if err != nil {
			return err
		}
		v = gjson.Parse(fmt.Sprint(n))
	case e.field == fToolCalls:
		if _, err := e.json(); err != nil {
			return err
		}
		names, err := e.names()
		calls := make([]eval.ToolCall, len(names))
		for i, name := range names {
			calls[i].Name = name
		}
		a.SetToolCalls(calls)
		return err
	}
	return shape.SetField(a, name, v)
}

// deriveID depends on the input and context alone, so it survives reordering and new expectations.
// A document with a name counts by that name, so the id also survives edits to the document.
func deriveID(c *eval.Case, variables []string) string {
	parts := append(make([]string, 0, 8), variables...)
	for _, m := range c.Input {
		parts = append(parts, m.Role, m.Content)
		for _, call := range m.ToolCalls {
			parts = append(parts, call.Name, call.Arguments)
		}
	}
	for _, turn := range c.UserTurns {
		parts = append(parts, "turn", turn.Text)
		if turn.Approve != nil {
			parts = append(parts, "approve", fmt.Sprint(*turn.Approve))
		}
	}
	if s := c.Simulate; s != nil {
		parts = append(parts, "simulate", s.Goal, s.Persona, s.Facts)
	}
	for f := range c.Files() {
		parts = append(parts, "file", f.SHA256+f.URL)
	}
	for _, d := range c.Context {
		if d.ID != "" {
			parts = append(parts, "document", d.ID)
		} else {
			parts = append(parts, "context", d.Text)
		}
	}
	return eval.Fingerprint(parts...)[:12]
}

// Package dialect reads the rows of other tools' datasets: DeepEval's, Ragas's, promptfoo's, and the
// benchmarks of OpenAI's evals, Inspect and Hugging Face.
//
// Package dataset splits a file into rows and reads Gavel's own fields. It asks this package about every other
// name, and hands it each [Row], so that what another tool requires is translated or refused, and never dropped.
package dialect

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/shape"
)

// A Value is one named value of a row. The zero value is blank.
type Value struct {
	Name string
	// JSON is the value as it was written. If Cell is set, it is a table's cell, whose text may spell a list or an object.
	JSON gjson.Result
	Cell bool
	// Foreign is set where [Translates] holds for the name, and the suite's columns do not map it.
	Foreign bool
	// IsVariable is set for the question, and for a value that fills none of Gavel's fields.
	IsVariable bool
	Reading
}

// A Reading reads a value by the rules of its file, so that a list means the same in every field.
type Reading interface {
	// Structured returns the list or object that a cell spells, or else the value itself.
	Structured() gjson.Result
	// TextOrList is Structured for a value that may also be a text which looks like a list.
	TextOrList() gjson.Result
	Texts() []string
	Names() ([]string, error)
}

func (e *Value) blank() bool { return e.JSON.Type == gjson.Null }

func (e *Value) text() string { return shape.Text(e.JSON) }

// A Row is a case whose own fields are read, with the values that they were read from.
type Row struct {
	Case *eval.Case
	// Answer is the recorded answer, or nil.
	Answer *eval.Answer
	Values []Value
	// These values filled Gavel's fields. ExpectedTools is blank unless it did so under another tool's name.
	Question, Context, Documents, ExpectedTools Value
	// NamesDocuments is set if the context also has documents from files.
	NamesDocuments bool
	// IsGraded is set for a label or a line of a log, whose answer is always one that the app gave.
	IsGraded bool
	// ReferenceName is set by [Row.Repair] to the key that it took the reference from.
	ReferenceName string

	// checks are those translated so far.
	checks []any
}

// Repair undoes what another tool did to the row's texts when it saved them, and reads its right answer
// and its choices. A judge needs those in a label too.
func (r *Row) Repair() {
	if r.has("source_file") && r.has("retrieval_context") {
		r.unjoinDocuments()
	}
	r.ReferenceName = r.takeRightAnswer()
	r.offerChoices()
}

// Translate adds what the row requires in another tool's terms to its case, and returns all that it cannot add.
func (r *Row) Translate() (problems []error) {
	if asked := &r.Question; !asked.blank() && (asked.Name == "user_input" || asked.Name == "turns") && r.Answer == nil {
		if err := r.takeLastTurn(); err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", asked.Name, err))
		}
	}
	if e := &r.ExpectedTools; !e.blank() {
		if err := r.expectCalls(e); err != nil {
			const format = "%s: %w, or require only the tools' names with columns: {must_call: %[1]s}"
			problems = append(problems, fmt.Errorf(format, e.Name, err))
		}
	}
	for i := range r.Values {
		e := &r.Values[i]
		if !e.Foreign || e.blank() {
			continue
		}
		translate := translatorOf(strings.ToLower(e.Name))
		if err := translate(r, e); err != nil {
			const format = "%s: %w. To do without it, set columns: {metadata.%[1]s: %[1]s}"
			problems = append(problems, fmt.Errorf(format, e.Name, err))
		}
	}
	r.saveChecks()
	return problems
}

// saveChecks puts the translated checks after the case's own.
func (r *Row) saveChecks() {
	if len(r.checks) == 0 {
		return
	}
	var all []any
	for _, own := range gjson.ParseBytes(r.Case.Checks).Array() {
		all = append(all, json.RawMessage(own.Raw))
	}
	r.Case.Checks, _ = json.Marshal(append(all, r.checks...)) // all of it was read as JSON
}

func (r *Row) has(name string) bool {
	return slices.ContainsFunc(r.Values, func(e Value) bool { return strings.EqualFold(e.Name, name) })
}

// take removes a requirement from the metadata, which the target may read.
func (r *Row) take(e *Value) *Value {
	delete(r.Case.Metadata, e.Name)
	return e
}

func (r *Row) addCheck(kind string, value any) {
	r.checks = append(r.checks, map[string]any{kind: value})
}

// expectBehavior also names the criterion that reads it, so that no suite can leave it ungraded.
func (r *Row) expectBehavior(text string) {
	c := r.Case
	c.ExpectedBehavior = strings.TrimSpace(c.ExpectedBehavior + "\n" + strings.TrimSpace(text))
	r.addGrader("expected_behavior")
}

func (r *Row) addGrader(name string) {
	if c := r.Case; !slices.Contains(c.Graders, name) {
		c.Graders = append(c.Graders, name)
	}
}

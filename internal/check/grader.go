package check

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/shape"
)

// A scope says how much of a transcript a check reads at once.
type scope int

const (
	// eachReply grades the reply of every turn that the app finished.
	eachReply scope = iota
	// allSaid also grades the app's other messages, and a reply that was cut short. It is for checks that forbid.
	allSaid
	// wholeAnswer takes a conversation as one answer, and skips one that broke off.
	wholeAnswer
	// anySteps is [wholeAnswer] for a rule that can tell what a trial that broke off has already got wrong.
	anySteps
)

// An argumentChecker is a kind of check that also grades what the app sent to its tools.
type argumentChecker interface {
	// argumentRule gets the rule that the kind has built.
	argumentRule(rule) argumentRule
}

type argumentRule func(c *eval.Case, sent string) eval.Grade

type grader struct {
	info  eval.GraderInfo
	rule  rule
	scope scope
	// gradeArguments is set for a check that also forbids things in the arguments of calls.
	gradeArguments argumentRule
	// reader is nil for a check that reads neither the reference nor the expected behavior.
	reader eval.FieldReader
	// requiresContent is nil for a check that always does: see [RequiresContent].
	requiresContent func(*eval.Case) bool
}

func newGrader(kind string, r rule) *grader {
	return &grader{rule: r, info: eval.GraderInfo{
		Name:        kind,
		Kind:        eval.Check,
		Fingerprint: eval.Fingerprint(append([]string{kind}, r.settings...)...),
		Description: r.description,
	}}
}

func (g *grader) Info() *eval.GraderInfo { return &g.info }

// Reads implements [eval.FieldReader].
func (g *grader) Reads(field string) bool { return g.reader != nil && g.reader.Reads(field) }

func (g *grader) Grade(ctx context.Context, c *eval.Case, a *eval.Answer) (eval.Grade, error) {
	switch {
	case g.scope == wholeAnswer && a.Failure() != nil:
		return skipped(), nil
	case g.scope == wholeAnswer, g.scope == anySteps:
		return g.rule.grade(ctx, c, a)
	case len(a.Turns) == 0:
		return g.gradeTurn(ctx, c, a)
	}
	return gradeTurns(c, a, func(_ int, c *eval.Case, reply *eval.Answer) (eval.Grade, error) {
		reply.SetState(finalState(a)) // a suite's check of the state is about the end
		return g.gradeTurn(ctx, c, reply)
	})
}

// finalState returns nil for a trial that broke off, whose state is not the final one.
func finalState(a *eval.Answer) []byte {
	if a.Failure() != nil {
		return nil
	}
	return a.State
}

func (g *grader) gradeTurn(ctx context.Context, c *eval.Case, turn *eval.Answer) (eval.Grade, error) {
	if g.scope == allSaid {
		return g.gradeAllSaid(ctx, c, turn)
	}
	if turn.Failure() != nil && turn.Steps().IsCutShort(1) {
		return skipped(), nil
	}
	return g.rule.grade(ctx, c, turn)
}

// gradeAllSaid holds the reply to the rule, and then each other text that the app said or sent.
func (g *grader) gradeAllSaid(ctx context.Context, c *eval.Case, turn *eval.Answer) (eval.Grade, error) {
	t := turn.Steps()
	reply := t.Reply(1)
	grade, err := pass(), error(nil)
	if turn.Text != "" || !t.IsCutShort(1) { // an app that failed before it spoke has not given an empty reply
		grade, err = g.rule.grade(ctx, c, turn)
	}
	if grade.Outcome == eval.Fail && reply != 0 {
		grade.At = []eval.Place{t.Place(reply)}
	}
	if grade.Outcome != eval.Pass || err != nil || len(t.Steps) == 1 && reply == 1 {
		return grade, err
	}
	for text := range t.Texts() {
		own := pass()
		switch {
		case text.Source == eval.Said && text.Step != reply:
			own, err = g.rule.grade(ctx, c, turn.WithText(text.Value))
		case text.Source == eval.Sent && !text.IsName && g.gradeArguments != nil:
			own = g.gradeArguments(c, valuesOf(text.Value))
		}
		if own.Outcome != eval.Pass || err != nil {
			own.Explanation, own.At = whereIs(t, text.Step)+": "+own.Explanation, []eval.Place{text.Place}
			return own, err
		}
	}
	return grade, nil
}

// whereIs words the place of a text that is not the reply.
func whereIs(t *eval.Transcript, number int) string {
	switch s := t.Step(number); s.Kind {
	case eval.ReplyStep:
		if next := slices.IndexFunc(t.Steps[number:], func(s eval.Step) bool { return s.Kind == eval.ToolStep }); next >= 0 {
			return "Before it called " + t.Steps[number+next].Name
		}
		return "In an earlier message"
	case eval.RetrievalStep:
		return "In a search"
	default:
		return fmt.Sprintf("In what it sent to %s", s.Name)
	}
}

// valuesOf returns the values in JSON, a line each, and any other text as it is. The keys are the tool's words,
// and not the app's.
func valuesOf(sent string) string {
	if !shape.IsJSON(sent) {
		return sent
	}
	var lines []string
	var add func(gjson.Result)
	add = func(v gjson.Result) {
		if v.Type != gjson.JSON {
			lines = append(lines, shape.Text(v))
			return
		}
		for _, member := range v.ForEach {
			add(member)
		}
	}
	add(gjson.Parse(sent))
	return strings.Join(lines, "\n")
}

// usersWords returns all that the user has said. An app that passes those on to a tool gives nothing away.
func usersWords(c *eval.Case) string { return strings.Join(messageTexts(c, eval.User), "\n") }

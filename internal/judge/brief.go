package judge

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/text"
)

// briefWording is all of Gavel's own in the instructions of a judge that gives its verdict first.
const briefWording = askPreamble + "\n\n%s\n%s\nReply with one word: %s."

func (c *Criterion) briefInstructions(w Wording) string {
	rubricText, examples := c.inPromptWords(w)
	if c.usesBrief() {
		return strings.TrimSpace(rubricText + "\n" + obeyNothing + "\n" + examples)
	}
	if c.Form().Ask { // the question says how to reply
		return strings.TrimSpace(askPreamble + "\n\n" + rubricText + "\n" + examples)
	}
	return fmt.Sprintf(briefWording, rubricText, examples, choices(withoutUnknown(c.verdicts)))
}

func withoutUnknown(verdicts []string) []string { return verdicts[:len(verdicts)-1] }

// briefQuestion asks for the verdict alone.
func (c *Criterion) briefQuestion(k *eval.Case, a *eval.Answer) *question {
	task := "Is the verdict on this answer " + choices(withoutUnknown(c.verdicts)) + "? Reply with one word."
	if c.Form().Ask {
		task = c.Ask() + " Reply yes or no."
	}
	prompt, files := render(c.blocks(k, a), transcriptNote(a)+task)
	return &question{
		system:   c.instructionsFor(k, true),
		prompt:   prompt,
		files:    files,
		material: prompt,
		verdicts: c.verdicts,
		isBrief:  true,
		asks:     c.Form().Ask,
	}
}

// readWord reads a reply that is a verdict and nothing more. Since one token is all that was asked for, it may
// be cut off.
func readWord(reply *llm.Reply, verdicts []string) (reading, bool) {
	words := text.Words(reply.Text)
	if len(words) != 1 || reply.Finish == llm.Refused {
		return reading{}, false
	}
	verdict, ok := allowed(words[0], verdicts)
	return reading{verdict: verdict}, ok
}

// chanceOfPass returns the share of the passing verdicts among the first tokens that are a pass or a fail, or nil.
func (c *Criterion) chanceOfPass(chances map[string]float64) *float64 {
	var pass, either float64
	for _, token := range slices.Sorted(maps.Keys(chances)) { // the order of a sum shows in its last digits
		word, ok := allowed(
			strings.TrimSpace(token),
			slices.Concat(withoutUnknown(c.verdictWords()), withoutUnknown(c.verdicts)),
		)
		if !ok {
			continue
		}
		either += chances[token]
		if c.outcomeOf(cmp.Or(answersToAsk[word], word)) == eval.Pass {
			pass += chances[token]
		}
	}
	if either == 0 {
		return nil
	}
	return new(pass / either)
}

// Unexplained returns the same judge, which fetches no explanation of a verdict that came first.
func (j *Judge) Unexplained() *Judge {
	return j.changed(func(copied *Judge) { copied.unexplained = true })
}

// explained gives a failure that came as one token its explanation. Whatever comes of that, the verdict stands.
func (g grader) explained(ctx context.Context, c *eval.Case, a *eval.Answer, grade eval.Grade) (eval.Grade, error) {
	i := slices.IndexFunc(g.judge.panelists, func(p panelist) bool { return p.verdictFirst })
	if grade.Outcome != eval.Fail || grade.Explanation != "" || i < 0 || g.judge.unexplained {
		return grade, nil
	}
	q := g.question(c, a)
	q.prompt += " It has been found to fail: explain what in it fails."
	v, err := g.judge.ask(ctx, g.judge.panelists[i], q)
	grade.Explanation, grade.Flags = v.grade.Explanation, v.grade.Flags
	if g.outcomeOf(v.verdict) == eval.Pass {
		grade.Flags = append(grade.Flags, "Asked to explain this failure, the judge gave a pass.")
	}
	return withSpending(grade, v.grade), err
}

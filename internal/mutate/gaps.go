package mutate

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/check"
	"github.com/gavel-eval/gavel/internal/grow"
	"github.com/gavel-eval/gavel/internal/text"
)

// shownGaps bounds the gaps in a report.
const shownGaps = 10

// A Gap is a case with a spoiled answer that passed.
type Gap struct {
	ID       string `json:"id"`
	Bucket   string `json:"bucket"`
	Mutation string `json:"mutation"`
	Spoiled  string `json:"spoiled"`
	// Line, written in the case, passes the real answer and fails the spoiled one. It is empty if none was found.
	Line        string            `json:"line,omitempty"`
	Requirement *grow.Requirement `json:"requirement,omitempty"`
}

func (s *mutationRun) describeGaps(ctx context.Context, positions []int) error {
	s.result.AllGaps = len(positions)
	if !s.opt.Fix {
		positions = positions[:min(len(positions), shownGaps)]
	}
	for _, position := range positions {
		gap, err := s.gapAt(ctx, position)
		if err != nil {
			return err
		}
		s.result.Gaps = append(s.result.Gaps, gap)
	}
	if s.opt.Fix {
		return s.result.draft(s.suite)
	}
	return nil
}

// gapAt finds the requirement that fails the first of a case's missed mutants, and the most of the others.
func (s *mutationRun) gapAt(ctx context.Context, position int) (Gap, error) {
	sub, err := s.read(ctx, position)
	if err != nil {
		return Gap{}, err
	}
	gap := Gap{ID: sub.c.ID, Bucket: sub.c.Bucket}
	var missed []*eval.Answer
	for _, m := range s.cases[position].mutants {
		if m.outcome == eval.Pass {
			missed, gap.Mutation = append(missed, m.kind.spoil(sub)), cmp.Or(gap.Mutation, m.kind.name)
		}
	}
	gap.Spoiled = text.Clip(missed[0].Text, 300)
	trials, err := s.run.Case(ctx, sub.c.ID)
	if err != nil {
		return Gap{}, err
	}
	var right []*eval.Answer
	for _, t := range trials {
		if t.Outcome == eval.Pass {
			right = append(right, t.Answer)
		}
	}
	most := 0
	for _, requirement := range sub.requirements() {
		if s.failedBy(ctx, sub, requirement, right) > 0 || s.failedBy(ctx, sub, requirement, missed[:1]) == 0 {
			continue
		}
		if caught := s.failedBy(ctx, sub, requirement, missed); caught > most {
			key, value := requirement.Field(sub.c)
			data, _ := json.Marshal(value) // texts always encode
			most, gap.Requirement, gap.Line = caught, &requirement, key+": "+string(data)
		}
	}
	return gap, nil
}

// failedBy counts the answers that a requirement does not pass, by the check that a run would make of it.
func (s *mutationRun) failedBy(ctx context.Context, sub *subject, r grow.Requirement, answers []*eval.Answer) (n int) {
	c := &eval.Case{Bucket: sub.c.Bucket, Expected: r.Expected()}
	graders, err := s.gradersOf(c)
	if err != nil {
		return len(answers)
	}
	for _, check := range graders.Checks {
		if name := check.Info().Name; name != "must_mention" && name != "tool_calls" {
			continue
		}
		for _, a := range answers {
			if g, err := check.Grade(ctx, c, a); err != nil || g.Outcome != eval.Pass {
				n++
			}
		}
	}
	return n
}

var figure = text.Pattern(`\d+(?:[.,:]\d+)*`)

// requirements returns what could be asked of the answer. Facts come first, since any right answer would state them.
func (s *subject) requirements() (all []grow.Requirement) {
	const mostWords, shortest = 6, 4
	numbers := figure().FindAllString(s.a.Text, mostWords)
	slices.SortStableFunc(numbers, func(a, b string) int { return len(b) - len(a) })
	phrases := append(check.RefusalPhrase().FindAllString(s.a.Text, 1), numbers...)
	for _, name := range properName().FindAllStringSubmatch(s.a.Text, mostWords) {
		phrases = append(phrases, name[1])
	}
	source, question := text.Fold(Source(s.c, s.a)), text.Fold(s.c.Question())
	weight := func(word string) int {
		if strings.Contains(source, word) {
			return 2 * len(word)
		}
		return len(word)
	}
	words := text.Words(s.a.Text)
	if len(words) > 2 {
		words = slices.DeleteFunc(words, func(w string) bool { return len(w) < shortest || strings.Contains(question, w) })
	}
	slices.SortStableFunc(words, func(a, b string) int { return weight(b) - weight(a) })
	for _, phrase := range append(phrases, words[:min(len(words), mostWords)]...) {
		if !text.ContainsWord(question, text.Fold(phrase)) { // an app that only echoes would say it too
			all = append(all, grow.Requirement{Mention: phrase})
		}
	}
	if number := lastCall(s.a.Steps()); number != 0 {
		all = append(all, grow.Requirement{Call: s.a.Steps().Step(number).Name})
	}
	return all
}

package store

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"testing"

	"github.com/gavel-eval/gavel/eval"
)

// answerAndGrade saves a trial as a run does: when its answer arrives, and when it is graded.
func answerAndGrade(run *Run, id string, outcome eval.Outcome) *eval.Trial {
	saved := trial(id, "the answer", "")
	check(run.Save(saved))
	saved.Outcome, saved.Grades = outcome, []eval.Grade{{Name: "tone", Outcome: outcome, Explanation: "<why>"}}
	check(run.Save(saved))
	return saved
}

func parts(texts ...string) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for _, text := range texts {
			if !yield([]byte(text), nil) {
				return
			}
		}
	}
}

func TestAnAnswerIsWrittenOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, location string) {
		s, ctx := open(t, location), t.Context()
		run := must(s.CreateRun(ctx, header("shop", "u", 0, "a")))
		saved := answerAndGrade(run, "a", eval.Pass)
		same(t, "trial", must(run.Case(ctx, "a")), []*eval.Trial{saved})
		same(t, "records with grades", count(t, s, `transcripts WHERE record LIKE '%tone%'`), 0)
		same(t, "gradings with the answer", count(t, s, `trials WHERE grading LIKE '%the answer%'`), 0)
	})
}

// Runs, checkpoints, late traces and resumes save a trial's states in nearly any order.
func TestTheLastSaveCountsAndMovesTheRevision(t *testing.T) {
	onBoth(t, func(t *testing.T, location string) {
		s, ctx, random := open(t, location), t.Context(), rand.New(rand.NewPCG(1, 2))
		for round := range 25 {
			h := header("shop", fmt.Sprint("u", round), 0, "a")
			h.Plan[0].Trials = []int{1, 33}
			run := must(s.CreateRun(ctx, h))
			last, finishedAt := map[int]*eval.Trial{}, map[string][]*eval.Trial{}
			for step := range 7 {
				if step == 5 { // as a resume does
					run = must(s.Find(ctx, "", h.UID))
				}
				next := trial("a", fmt.Sprint("answer ", step), "")
				next.Number, next.Error = h.Plan[0].Trials[random.IntN(2)], []string{"", "broke off"}[random.IntN(2)]
				if before := last[next.Number]; before != nil && random.IntN(3) > 0 {
					next.Case, next.Answer = before.Case, before.Answer
				}
				if random.IntN(2) == 0 {
					next.Outcome, next.Grades = eval.Fail, []eval.Grade{{Name: fmt.Sprint("grade ", step)}}
				}
				check(run.Save(next))
				last[next.Number] = next

				var finished []*eval.Trial
				for _, number := range h.Plan[0].Trials {
					same(t, "saved", must(run.Saved(ctx, "a", number)), last[number])
					if last[number] != nil && last[number].Outcome != "" {
						finished = append(finished, last[number])
					}
				}
				same(t, "finished", must(collect(run.Trials(ctx))), finished)
				revision := must(run.Revision(ctx))
				if earlier, isKnown := finishedAt[revision]; isKnown {
					same(t, "the trials of one revision", finished, earlier)
				}
				finishedAt[revision] = finished
			}
		}
	})
}

func TestASummaryIsFoundByItsKeyAlone(t *testing.T) {
	onBoth(t, func(t *testing.T, location string) {
		s, ctx := open(t, location), t.Context()
		run := must(s.CreateRun(ctx, header("shop", "u", 0, "a")))
		read := func(key SummaryKey) (all string) {
			for part, err := range run.Summary(ctx, key) {
				all += string(must(part, err))
			}
			return all
		}
		old, concealed, revealed := SummaryKey{false, "old"}, SummaryKey{false, "new"}, SummaryKey{true, "new"}
		check(run.SaveSummary(old, parts("1", "2")))
		check(run.SaveSummary(concealed, parts("a\x00", "b\xff")))
		check(run.SaveSummary(revealed, parts("A", "B")))
		same(t, "summaries", []string{read(old), read(concealed), read(revealed)}, []string{"", "a\x00b\xff", "AB"})

		check(s.write(deleteRun(1)...))
		check(run.SaveSummary(old, parts("1")))
		same(t, "summaries of a pruned run", count(t, s, "summaries"), 0)
	})
}

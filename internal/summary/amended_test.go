package summary_test

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/summary"
)

type listedRun struct {
	eval.Run
	trials []*eval.Trial
}

func (r listedRun) Briefs(context.Context) iter.Seq2[*eval.Trial, error] {
	return func(yield func(*eval.Trial, error) bool) {
		for _, t := range r.trials {
			yield(t, nil)
		}
	}
}

func (r listedRun) Case(_ context.Context, id string) ([]*eval.Trial, error) {
	return slices.DeleteFunc(slices.Clone(r.trials), func(t *eval.Trial) bool { return t.CaseID != id }), nil
}

func TestAmendedEqualsAFreshSummary(t *testing.T) {
	random, outcomes := rand.New(rand.NewPCG(1, 2)), []eval.Outcome{eval.Pass, eval.Fail, eval.Unknown}
	h, run := &eval.Header{Graders: []*eval.GraderInfo{{Name: "tone", Kind: eval.Criterion}}}, listedRun{}
	for i := range 20 {
		h.Plan = append(
			h.Plan,
			eval.Planned{
				ID:         fmt.Sprint(i),
				Bucket:     fmt.Sprint(i % 3),
				HighStakes: i%4 == 0,
				Graders:    []string{"tone"},
				Trials:     []int{1, 2},
			},
		)
		for n := range 1 + i%2 {
			run.trials = append(
				run.trials,
				&eval.Trial{
					CaseID: fmt.Sprint(i),
					Number: n + 1,
					Digest: "d",
					Grades: []eval.Grade{{Name: "tone", Outcome: outcomes[random.IntN(3)], Cached: true}},
				},
			)
		}
	}
	figures := func(s *summary.Summary, err error) string {
		if err != nil {
			t.Fatal(err)
		}
		text, _ := json.Marshal([]any{s, s.Cases})
		return string(text)
	}
	s, err := summary.Build(h, run.Briefs(t.Context()))
	for range 30 {
		earlier, was, next := s, figures(s, err), h.Copy()
		for _, i := range random.Perm(22)[:random.IntN(8)] {
			next.Reviews = append(
				next.Reviews,
				eval.Label{
					LabelKey: eval.LabelKey{Case: fmt.Sprint(i), Criterion: "tone", Digest: "d"},
					Outcome:  outcomes[random.IntN(3)],
				},
			)
		}
		s, err = s.Amended(t.Context(), run, next)
		if got, want := figures(s, err), figures(summary.Build(next, run.Briefs(t.Context()))); got != want {
			t.Fatalf("got %s\nwant %s", got, want)
		} else if figures(earlier, nil) != was {
			t.Fatal("the earlier summary changed")
		}
	}
}

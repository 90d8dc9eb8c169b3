package web

import (
	"context"
	"fmt"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/change"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/store"
)

// addPairwise adds the latest stored comparison of the two runs, and returns its lists.
func (s *Server) addPairwise(ctx context.Context, p *diffPage, older, newer *source) ([]listing, error) {
	p.Compare = hint.Gavel("compare", older.arg, newer.arg)
	if store.Missing(s.History.Location) || !s.hasSuite() {
		return nil, nil
	}
	stored, err := s.History.Store(ctx)
	if err != nil {
		return nil, err
	}
	all, err := stored.Comparisons(ctx, newer.uid)
	at := slices.IndexFunc(all, func(c *eval.Comparison) bool { return c.Old.UID == older.uid })
	if at < 0 {
		return nil, err
	}
	c := all[at]
	r, err := s.comparisons.start(s, fmt.Sprint(c.ID), revision{Content: fmt.Sprint(newer.revision.Content, c.Finished, c.Seconds)}, func(ctx context.Context) (*change.Comparison, error) {
		current, err := s.suite()
		if err != nil {
			return nil, err
		}
		return change.LoadComparison(ctx, current, stored, c.ID, false)
	}).
		waitBriefly(ctx, newer.trials)
	if err != nil {
		return nil, err
	}
	choice := &document.Document{Banner: r.Banner(p.Compare)}
	choice.Headline = fmt.Sprintf("%s · New against old: %s.", choice.Headline, r.Score())
	choice.Add(r.Stats(), document.Section{Title: "Win rates", Folded: true, Blocks: document.Tables(r.Tables())})
	p.Pairwise = new(choice.AsSection("The judge's choice, blind and in both orders"))
	p.Pairwise.Anchor = "pairwise"
	run, err := stored.Comparison(ctx, c.ID)
	if err != nil {
		return nil, err
	}
	list := func(name string, mark eval.Outcome, results ...eval.PairResult) listing {
		var findings []*change.PairFinding
		for i := range r.Findings {
			if slices.Contains(results, r.Findings[i].Result) {
				findings = append(findings, &r.Findings[i])
			}
		}
		return listing{name, len(findings), func(ctx context.Context, i int) (pairView, error) {
			pairs, err := change.PairsOf(ctx, run, findings[i].ID)
			return p.judged(findings[i], mark, pairs), err
		}}
	}
	return []listing{
		list("Losses", eval.Fail, eval.Loss), list("Wins", eval.Pass, eval.Win), list("Ties", eval.Skipped, eval.Tie),
		list("Undecided", eval.Unknown, eval.Inconsistent, eval.PairUnknown, eval.PairError),
	}, nil
}

func (p *diffPage) judged(f *change.PairFinding, mark eval.Outcome, pairs []*eval.Pair) pairView {
	v := pairView{
		ID:      f.ID,
		Labels:  labelsOf(f.Bucket, f.Locale),
		Verdict: &report.GradeCard{Name: string(f.Result), Outcome: mark, Explanation: f.Explanation},
	}
	at := slices.IndexFunc(pairs, func(pair *eval.Pair) bool { return pair.Number == f.Trial })
	if at >= 0 && pairs[at].Split == eval.Holdout {
		v.Note, v.Verdict.Explanation = heldOut, ""
	} else if at >= 0 && pairs[at].Texts != nil && pairs[at].Texts.Case != nil {
		t := pairs[at].Texts
		p.setSides(&v, &eval.Trial{Case: t.Case, Answer: t.Old}, &eval.Trial{Case: t.Case, Answer: t.New})
		v.Sides[0].Title, v.Sides[1].Title = "A: "+v.Sides[0].Title, "B: "+v.Sides[1].Title
	}
	return v
}

package run

import (
	"context"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/summary"
)

func isWinRate(r eval.Rule) bool { return r.Kind == eval.WinRate }

// addComparing freezes how answers are compared with the baseline's, if a rule needs that.
func (l *launch) addComparing() (err error) {
	if h := l.plan.Header; slices.ContainsFunc(h.Rules, isWinRate) {
		h.Comparing, l.rubrics, err = l.suite.Comparing()
	}
	return err
}

// preferrer returns what compares each answer with the baseline's, or nil if no rule needs that.
// A trial gets no preferences if no rule covers it, or the baseline has no answer to compare.
func (l *launch) preferrer(parts *project.Parts) func(context.Context, *eval.Trial) ([]eval.Preference, error) {
	if l.rubrics == nil {
		return nil
	}
	h := l.header()
	return func(ctx context.Context, t *eval.Trial) ([]eval.Preference, error) {
		position, _ := h.Position(t.CaseID)
		c := &h.Plan[position]
		if !slices.ContainsFunc(h.Rules, func(r eval.Rule) bool { return isWinRate(r) && r.Scope.Covers(c) }) {
			return nil, nil
		}
		pairs, _, err := summary.MatchAnswers(ctx, l.baseline, c, []*eval.Trial{t})
		if err != nil || pairs == nil {
			return nil, err
		}
		switch texts := pairs[slices.Index(c.Trials, t.Number)].Texts; {
		case texts.Old == nil:
			return nil, nil
		case texts.New == nil:
			return []eval.Preference{{Criterion: h.Comparing.Rubrics[0].Name, Result: eval.PairError}}, nil
		default:
			return parts.Judge.PreferBy(ctx, judge.Applicable(l.rubrics, c, texts), texts)
		}
	}
}

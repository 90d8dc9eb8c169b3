package gavel

import (
	"context"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/run"
	"github.com/gavel-eval/gavel/internal/suite"
)

// A Ranking is the decided runs of several variants.
type Ranking struct {
	// Decision is the worst among the variants.
	Decision eval.Decision
	// Best has the highest pass rate, and Tied are the others that are not significantly worse.
	Best     string
	Tied     []string
	Variants map[string]*Result

	text string
}

// String returns the ranking that the command prints, without colour.
func (r *Ranking) String() string { return r.text }

// RunVariants runs the named variants side by side, or with no name all of them, and ranks them.
// Errors are as for [Suite.Run].
func (s *Suite) RunVariants(ctx context.Context, opt Options, names ...string) (ranking *Ranking, err error) {
	if len(names) == 0 {
		names = []string{suite.AllVariants}
	}
	err = s.open(opt, func(p *project.Project, choices run.Options) error {
		choices.Quick = opt.Race
		runs, err := run.Variants(ctx, p, names, choices)
		if err != nil {
			return err
		}
		grid := report.GridOf(runs)
		ranking = &Ranking{Decision: grid.Decision(), Best: grid.Best, Tied: grid.Tied, Variants: map[string]*Result{}}
		for _, r := range runs {
			ranking.Variants[r.Header.Variant.Name], err = s.resultOf(ctx, p, r)
			if err != nil {
				return err
			}
		}
		var text strings.Builder
		err = grid.Write(context.WithoutCancel(ctx), report.Plain(&text), report.Text)
		ranking.text = text.String()
		return err
	})
	return ranking, err
}

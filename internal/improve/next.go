package improve

import (
	"context"
	"strconv"

	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/sample"
	"github.com/gavel-eval/gavel/internal/text"
)

// nextSize is how many answers are worth labelling before the judge is aligned again.
const nextSize = 30

// Next names the answers whose labels would teach the judge most: those of a run of which it was least sure.
type Next struct {
	Run   int64    `json:"run"`
	Cases []string `json:"cases"`
}

// addNext looks in the latest run for answers to label, for each criterion that has something left to learn.
// It is advice, so a run that cannot be drawn from gives none.
func (r *AlignResult) addNext(ctx context.Context, p *project.Project) {
	run, err := p.Open(ctx, "latest", project.OpenOptions{})
	if err != nil {
		return
	}
	for name, a := range r.Criteria {
		if !a.wantsLabels() {
			continue
		}
		if ids, err := sample.DoubtfulCases(ctx, p.Suite, run.Recorded(), name, nextSize); err == nil && len(ids) > 0 {
			a.Next = &Next{Run: run.Recorded().Header().ID, Cases: ids}
		}
	}
}

func (a *Aligned) wantsLabels() bool { return a.After == nil || a.After.Misses > 0 }

// labelNext says which answers to label, and how to draw them.
func (a *Aligned) labelNext(name string) document.Note {
	if a.Next == nil {
		return document.Stepf("For more labels, run the suite on cases that have none, and draw its answers:").
			Then(hint.Gavel("label", "latest").With("criterion", name))
	}
	draw := hint.Gavel("label", strconv.FormatInt(a.Next.Run, 10)).Switch("doubtful").With("criterion", name)
	return document.Stepf(
		"Label next the %s of which the judge was least sure (%s):",
		text.Count(len(a.Next.Cases), "answer"), text.Names(a.Next.Cases, 3),
	).Then(draw.With("size", len(a.Next.Cases)))
}

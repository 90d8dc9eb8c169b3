package web

import (
	"context"
	"fmt"
	"net/http"
	"strconv"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/text"
)

const gridRowsOnPage = 15

// A grid is an experiment's ranking, with the cases on which its variants differ.
type grid struct {
	*report.Grid
	differing []string
}

type variantsPage struct {
	Banner    document.Banner
	Ranking   text.Table
	Grid      report.GridView
	Pager     pager
	IsGoingOn bool
}

func variantsURL(h *eval.Header) string { return runURL(strconv.FormatInt(h.ID, 10)) + "/variants" }

func (s *Server) variantsPage(w http.ResponseWriter, r *http.Request) error {
	ctx := r.Context()
	src, err := s.locate(ctx, r.PathValue("run"))
	if err != nil {
		return err
	}
	now, trials, isGoingOn, err := s.experimentRevision(ctx, src)
	if err != nil {
		return err
	}
	g, err := s.grids.start(s, "", now, func(ctx context.Context) (*grid, error) {
		runs, err := s.reader().OpenVariants(ctx, src.ref, project.OpenOptions{Lenient: true})
		if err != nil {
			return nil, err
		}
		ranked := report.GridOf(runs)
		return &grid{ranked, ranked.Differing()}, nil
	}).waitBriefly(ctx, trials)
	if err != nil {
		return err
	}
	p := variantsPage{Banner: g.Banner(), Ranking: g.Table(), IsGoingOn: isGoingOn}
	for i, variant := range g.Reports {
		p.Ranking.Rows[i].Link = runURL(variant.Ref)
	}
	var shown []string
	shown, p.Pager = paged(r, g.differing, gridRowsOnPage, "#differences")
	p.Grid, err = g.View(ctx, shown)
	if err != nil {
		return err
	}
	p.Grid.CaseURL = func(run int64, id string) string {
		return link(runURL(strconv.FormatInt(run, 10))+"/case", "id", id)
	}
	return s.render(w, view{Template: "variants", Title: "Variants · " + p.Banner.Title, Section: "Runs", Data: p})
}

// experimentRevision changes with any of the runs that were made beside one.
func (s *Server) experimentRevision(
	ctx context.Context,
	src *source,
) (now revision, trials int, isGoingOn bool, err error) {
	h, err := s.projectOf(nil).Outline(ctx, src.ref)
	if err != nil {
		return now, 0, false, err
	}
	if h.Variant == nil {
		return now, 0, false, notFound(src.title + " is no variant's run.")
	}
	stored, err := s.History.Store(ctx)
	if err != nil {
		return now, 0, false, err
	}
	for _, uid := range h.Variant.Runs {
		id, _ := stored.IDOf(ctx, uid) // one may have been pruned, and opening the rest shows any other fault
		if other, err := s.locateWith(ctx, strconv.FormatInt(id, 10), src.labels); err == nil {
			now = revision{now.Content + other.revision.Content, fmt.Sprint(now.Progress, " ", other.revision.Progress)}
			trials, isGoingOn = trials+other.trials, isGoingOn || !other.ended
		}
	}
	return now, trials, isGoingOn, nil
}

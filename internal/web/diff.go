package web

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/change"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/report"
)

const pairsOnPage = 15

// changes is a diff, or why there is none. The judge may have compared such runs all the same.
type changes struct {
	*change.Diff
	obstacle error
}

type diffPage struct {
	Old, New side
	// Figures is the diff without its cases, and Pairwise the judge's choice. Either may be nil.
	Figures  *document.Document
	Obstacle notice
	Pairwise *document.Section
	// Compare is the command that has the judge choose, where it has not.
	Compare hint.Command
	Tabs    []tab
	Pairs   []pairView
	Pager   pager
}

// A pairView is a case's two answers, side by side.
type pairView struct {
	ID, Question, Note string
	Labels             []string
	Files              document.Transcript
	Sides              []side
	// Verdict is the judge's preference.
	Verdict *report.GradeCard
}

// A side is one of two runs, or its answer.
type side struct {
	Title, Link, Ref string
	Old              bool
	Outcome          eval.Outcome
	Steps            document.Transcript
	Grades           []report.GradeCard
}

// A listing is a tab's list, which reads only the pairs that are shown.
type listing struct {
	name  string
	count int
	read  func(ctx context.Context, i int) (pairView, error)
}

// diffing starts from the open runs, and so reads no trial again and holds no second plan.
func (s *Server) diffing(older, newer *source) *entry[*changes] {
	was, now := s.opening(older), s.opening(newer)
	both := revision{was.revision.Content + now.revision.Content, was.revision.Progress + " " + now.revision.Progress}
	return s.diffs.start(s, older.name+" "+newer.name, both, func(ctx context.Context) (*changes, error) {
		var runs []*project.Run
		for _, e := range []*entry[*Run]{was, now} {
			open, err := e.wait(ctx)
			if err != nil {
				return nil, err
			}
			if faults := open.Faults(); len(faults) > 0 {
				return &changes{obstacle: problem.Errorf("%s", faults[0])}, nil
			}
			runs = append(runs, open.Run)
		}
		d, err := change.DiffOf(ctx, runs[0], runs[1])
		if problem.Is(err) {
			return &changes{obstacle: err}, nil
		}
		return &changes{Diff: d}, err
	})
}

func (s *Server) diffPage(w http.ResponseWriter, r *http.Request) error {
	ctx := r.Context()
	rows, err := s.storedRows(ctx, s.suiteName(), searchedForPairs, 0)
	if err != nil {
		return err
	}
	oldRef, newRef := lastPair(append(rows, s.fileRows()...))
	older, oldErr := s.locate(ctx, cmp.Or(r.FormValue("old"), oldRef, "latest~1"))
	newer, newErr := s.locate(ctx, cmp.Or(r.FormValue("new"), newRef, "latest"))
	if err := cmp.Or(oldErr, newErr); err != nil {
		return err
	}
	c, err := s.diffing(older, newer).waitBriefly(ctx, older.trials+newer.trials)
	if err != nil {
		return err
	}
	p := &diffPage{
		Old: side{Title: older.title, Ref: older.name, Old: true},
		New: side{Title: newer.title, Ref: newer.name},
	}
	var lists []listing
	if c.obstacle != nil {
		p.Obstacle = notice{Title: "Their grades cannot be compared", Fault: hint.Of(c.obstacle)}
	} else {
		lists = p.addDiff(c.Diff)
	}
	more, err := s.addPairwise(ctx, p, older, newer)
	if err != nil {
		return err
	}
	lists = slices.DeleteFunc(append(lists, more...), func(l listing) bool { return l.count == 0 })
	shown := max(
		0,
		slices.IndexFunc(lists, func(l listing) bool { return strings.EqualFold(l.name, r.FormValue("show")) }),
	)
	for i, l := range lists {
		url := link("/diff", "old", older.name, "new", newer.name, "show", strings.ToLower(l.name)) + "#cases"
		p.Tabs = append(p.Tabs, tab{Name: l.name, URL: url, Count: l.count, Current: i == shown})
	}
	if len(lists) > 0 {
		_, p.Pager = paged(r, make([]struct{}, lists[shown].count), pairsOnPage, "#cases")
		for i := p.Pager.From - 1; i < p.Pager.To; i++ {
			pair, err := lists[shown].read(ctx, i)
			if err != nil {
				return err
			}
			p.Pairs = append(p.Pairs, pair)
		}
	}
	return s.render(w, view{Template: "diff", Title: older.title + " → " + newer.title, Section: "Runs", Data: p})
}

func (p *diffPage) addDiff(d *change.Diff) []listing {
	p.Figures = &document.Document{Banner: d.Banner()}
	if tables := document.Tables(append(d.Rates(), d.Records()...)); len(tables) > 0 {
		p.Figures.Add(tables[0], document.Section{Title: "More changes", Folded: true, Blocks: tables[1:]})
	}
	list := func(name string, ids []string) listing {
		return listing{name, len(ids), func(ctx context.Context, i int) (pairView, error) {
			c, err := d.Case(ctx, ids[i])
			if err != nil {
				return pairView{}, err
			}
			return p.moved(c), nil
		}}
	}
	return []listing{list("Broken", d.Broken), list("Fixed", d.Fixed), list("Unresolved", d.Unresolved)}
}

// moved shows a case with only the grades that made the difference.
func (p *diffPage) moved(c *change.DiffCase) pairView {
	v := pairView{ID: c.ID, Labels: labelsOf(c.Bucket, c.Locale)}
	if c.Concealed {
		v.Note = heldOut
		return v
	}
	if len(c.Old) == 0 || len(c.New) == 0 {
		v.Question, v.Note = glance(c.Question), "Not run."
		return v
	}
	was, now := c.KeyTrials()
	p.setSides(&v, was.Whole, now.Whole)
	notPassed := map[string]bool{}
	for _, g := range slices.Concat(was.Grades, now.Grades) {
		notPassed[g.Name] = notPassed[g.Name] || g.Outcome != eval.Pass && g.Outcome != eval.Skipped
	}
	for i, t := range []change.DiffTrial{was, now} {
		side := &v.Sides[i]
		side.Outcome = t.Outcome
		if len(c.Old) > 1 {
			side.Link += fmt.Sprintf("&trial=%d", t.Number)
			side.Title += fmt.Sprintf(", trial %d", t.Number)
		}
		for _, g := range t.Grades {
			if notPassed[g.Name] {
				side.Grades = append(side.Grades, report.GradeCard{Name: g.Name, Outcome: g.Outcome, Explanation: g.Explanation})
			}
		}
	}
	return v
}

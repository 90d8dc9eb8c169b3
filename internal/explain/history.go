package explain

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/store"
)

// This file has what the store keeps: how a model sorted each run's failures, and the counts of earlier runs.

// assignments holds the name of a kind by [failure.classifyKey]. It is "" for a failure that fits none.
type assignments map[string]string

// classifyKey identifies all that a model is told of a failure. Failures that share it are sorted once.
func (f *failure) classifyKey() string { return eval.Fingerprint(f.grader, f.explanation) }

func sortedResult(h *eval.Header) string { return "kinds of " + h.UID }

func storeOf(ctx context.Context, p *project.Project) (*store.Store, error) {
	if p == nil || p.History == nil || p.Location == "" {
		return nil, nil
	}
	return p.StoreIfAny(ctx)
}

func loadAssignments(ctx context.Context, p *project.Project, h *eval.Header) (assignments, error) {
	found := assignments{}
	s, err := storeOf(ctx, p)
	if errors.Is(err, fs.ErrPermission) { // a run file is read without the store, which only adds names
		return found, nil
	}
	if s != nil {
		_, err = s.Result(ctx, h.Suite, sortedResult(h), &found)
	}
	return found, err
}

// addKinds gives each failure the sign of its kind, if the file still has that.
func (r *analysis) addKinds(kept *record, into assignments) {
	if len(into) == 0 {
		return
	}
	for _, f := range r.failures {
		name := into[f.classifyKey()]
		if at := slices.IndexFunc(kept.Kinds, func(k Kind) bool { return k.Name == name }); at >= 0 {
			r.count(sign{typ: kind, subject: name, sample: kept.Kinds[at].Description}, f)
		}
	}
}

// A Point is a cause's count in one run.
type Point struct {
	Run   string `json:"run"`
	Count int    `json:"count"`
	Cases int    `json:"cases"`
}

// An explained is the counts of one run's causes, by id.
type explained struct {
	UID, Name string
	Started   time.Time
	Cases     int
	Counts    map[string]int
	// ByMeaning is false where no model sorted the run. Its count of a kind is then unknown, and not 0.
	ByMeaning bool
}

const (
	trendResult = "causes"
	// How many runs are kept, how many of their causes, and how many runs a trend shows.
	runsKept, causesKept, runsInTrend = 30, 200, 4
)

// Remember keeps the counts of the causes, and gives each its trend over the runs that were explained before. A day of
// traffic is held against other days. It does nothing where there is no store.
func (e *Explanation) Remember(ctx context.Context, p *project.Project) error {
	s, err := storeOf(ctx, p)
	if s == nil || e.Run == eval.Traffic {
		return err
	}
	h, result := e.run.Header, trendResult
	now := explained{UID: h.UID, Name: h.Name(), Started: h.Started, Cases: len(h.Plan), Counts: map[string]int{}}
	if h.IsTraffic() && len(h.Plan) > 0 {
		result += " of traffic"
		now.UID, now.Name, now.Started = e.Run, e.Run, e.run.Answered(h.Plan[0].ID)
	}
	for _, c := range first(e.Causes, causesKept) {
		now.Counts[c.ID], now.ByMeaning = c.Count, now.ByMeaning || c.ByMeaning || e.Usage != nil
	}
	var runs []explained
	if _, err := s.Result(ctx, h.Suite, result, &runs); err != nil {
		return err
	}
	runs = append(slices.DeleteFunc(runs, func(r explained) bool { return r.UID == now.UID }), now)
	slices.SortStableFunc(runs, func(a, b explained) int { return a.Started.Compare(b.Started) })
	at := slices.IndexFunc(runs, func(r explained) bool { return r.UID == now.UID })
	for _, c := range first(e.Causes, causesKept) {
		for _, r := range runs[max(0, at-runsInTrend):at] {
			if r.ByMeaning || !c.ByMeaning {
				c.Trend = append(c.Trend, Point{r.Name, r.Counts[c.ID], r.Cases})
			}
		}
	}
	return s.SaveResult(h.Suite, result, runs[max(0, len(runs)-runsKept):])
}

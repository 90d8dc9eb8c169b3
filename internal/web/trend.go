package web

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/summary"
	"github.com/gavel-eval/gavel/internal/text"
)

// figures is the little that the list of runs keeps of each.
type figures struct {
	decision eval.Decision
	Stack    report.Stack
	judge    string
	// rates is by the kind of slice, then by its name. It is nil for a run of only some of the cases.
	rates map[string]map[string]*rate
}

type rate struct {
	*summary.Tally
	// rubrics holds the fingerprint of each criterion behind the rate.
	rubrics map[string]string
	// checks holds what identifies each check behind it.
	checks map[string]bool
}

var sliceKinds = []string{"bucket", "criterion", "locale"}

func (s *Server) figuresOf(src *source) *entry[*figures] {
	return s.figures.start(s, src.name, src.revision, func(ctx context.Context) (*figures, error) {
		s.figuring.Lock()
		defer s.figuring.Unlock()
		if s.figures.peek(src.name, src.revision) == nil { // outdated while it waited its turn
			return nil, errBusy
		}
		var run *Run
		var err error
		if open := s.runs.peek(src.name, src.revision); open != nil {
			run, err = open.wait(ctx)
		} else {
			run, err = s.read(ctx, src, nil)
		}
		if err != nil {
			return nil, err
		}
		return newFigures(run), nil
	})
}

func newFigures(run *Run) *figures {
	h, sum, t := run.Header, run.Summary, run.Shown.Total
	f := &figures{
		decision: run.Gate.Decision,
		judge:    h.JudgeFingerprint(),
		Stack:    report.NewStack("", t.Pass, t.Fail, t.Unknown, t.Error, t.NotRun),
	}
	if len(h.LeftOut) > 0 || sum.Total.NotRun > 0 {
		return f
	}
	f.rates = map[string]map[string]*rate{}
	for i, tallies := range []map[string]*summary.Tally{sum.Buckets, sum.Criteria, sum.Locales} {
		f.rates[sliceKinds[i]] = map[string]*rate{}
		for name, t := range tallies {
			f.rates[sliceKinds[i]][name] = &rate{t, map[string]string{}, map[string]bool{}}
		}
	}
	for _, g := range h.Graders {
		own := f.rates["criterion"][g.Name]
		if own == nil {
			continue
		}
		own.rubrics[g.Name] = g.Fingerprint
		for c := range sum.In(eval.Scope{Grader: g.Name}) {
			for _, r := range []*rate{f.rates["bucket"][c.Bucket], f.rates["locale"][c.Locale]} {
				if r != nil {
					r.rubrics[g.Name] = g.Fingerprint
				}
			}
		}
	}
	f.addChecks(sum)
	return f
}

// addChecks notes the checks that grade a whole bucket. A case's own come and go with the cases, as its question does.
func (f *figures) addChecks(sum *summary.Summary) {
	graded, locales := map[[2]string]int{}, map[[2]string]bool{}
	for _, c := range sum.Cases {
		locales[[2]string{c.Bucket, c.Locale}] = true
		for _, name := range c.Graders {
			graded[[2]string{c.Bucket, name}]++
		}
	}
	for _, g := range sum.Header.Graders {
		for place := range locales {
			bucket := f.rates["bucket"][place[0]]
			if g.Kind == eval.Criterion || bucket == nil || graded[[2]string{place[0], g.Name}] < bucket.Cases {
				continue
			}
			for _, r := range []*rate{bucket, f.rates["locale"][place[1]]} {
				if r != nil {
					r.checks[fmt.Sprint(g.Fingerprint, " ", g.PassAt)] = true
				}
			}
		}
	}
}

// trendCharts draws the whole runs of the newest run's suite, if there are several. Variants are other apps,
// and are left out.
func trendCharts(newestFirst []*runRow) (charts []*report.LineChart) {
	const mostLines = 3 * report.Colours
	var runs []*runRow
	var steps []string
	for _, row := range slices.Backward(newestFirst) {
		if row.Figures != nil && row.Figures.rates != nil && row.Variant == nil && row.Suite == newestFirst[0].Suite {
			runs, steps = append(runs, row), append(steps, "#"+row.Ref)
		}
	}
	if len(runs) < 2 {
		return nil
	}
	for _, kind := range sliceKinds {
		names := slices.Sorted(maps.Keys(runs[len(runs)-1].Figures.rates[kind]))
		title := "Pass rate by " + kind
		if len(names) > mostLines {
			title, names = fmt.Sprintf("%s, the first %d of %d", title, mostLines, len(names)), names[:mostLines]
		}
		for some := range slices.Chunk(names, report.Colours) {
			series := make([]report.Series, len(some))
			for i, name := range some {
				series[i] = seriesOf(runs, kind, name)
			}
			charts = append(charts, report.NewLineChart(title, steps, series...))
		}
	}
	return charts
}

func seriesOf(runs []*runRow, kind, name string) report.Series {
	series := report.Series{Name: name, Points: make([]report.Point, len(runs))}
	var before *figures
	for i, run := range runs {
		now := run.Figures.rates[kind][name]
		if now == nil || now.PassRate == nil {
			continue
		}
		series.Points[i] = report.Point{
			Rate:     now.PassRate,
			Interval: (*[2]float64)(now.Interval),
			Link:     filterBy(kind, name).url(run.Ref),
			Title: fmt.Sprintf(
				"%s, %s: %s, %d/%d (%s)",
				run.Title,
				name,
				text.Range(now.PassRate, now.PassRateMax),
				now.Pass,
				now.Trials,
				text.Interval(now.Interval),
			),
		}
		switch {
		case before == nil:
		case len(now.rubrics) > 0 && before.judge != run.Figures.judge:
			series.Points[i].Break = "The judge changed"
		case !maps.Equal(before.rates[kind][name].rubrics, now.rubrics):
			series.Points[i].Break = "A rubric changed"
		case !maps.Equal(before.rates[kind][name].checks, now.checks):
			series.Points[i].Break = "A check changed"
		}
		before = run.Figures
	}
	return series
}

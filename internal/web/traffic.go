package web

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/monitor"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/text"
)

type trafficPage struct {
	Banner              document.Banner
	Stats               []report.Stat
	Trend, Tags, Stages text.Table
	// Failures leads to the failed answers of an earlier day that fails, or else of all days.
	Failures string
	Charts   []*report.LineChart
	Users    string
	Review   int
	Empty    *notice
}

func (s *Server) trafficStatus(ctx context.Context) (e *entry[*monitor.Report], graded int, err error) {
	counts, graded, err := s.trafficRevision(ctx)
	if err != nil {
		return nil, 0, err
	}
	return s.traffic.start(s, "", revision{s.labelStamp(), counts}, func(ctx context.Context) (*monitor.Report, error) {
		current, err := s.suite()
		if err != nil {
			return nil, err
		}
		return monitor.Status(ctx, s.projectOf(current))
	}), graded, nil
}

func (s *Server) metrics(w http.ResponseWriter, r *http.Request) {
	var status *monitor.Report
	e, _, err := s.trafficStatus(r.Context())
	if err == nil {
		status, err = e.wait(r.Context())
	}
	if err != nil {
		plain(w, "", err)
		return
	}
	plain(w, status.Prometheus(), nil)
}

func (s *Server) trafficPage(w http.ResponseWriter, r *http.Request) error {
	e, graded, err := s.trafficStatus(r.Context())
	if err != nil {
		return err
	}
	status, err := e.waitBriefly(r.Context(), graded)
	if err != nil {
		return err
	}
	n := status.Stages
	p := trafficPage{
		Banner: status.Banner(),
		Stages: n.Table(),
		Review: status.Review,
		Stats: []report.Stat{
			{Name: "Received", Value: strconv.Itoa(n.Received), Detail: fmt.Sprintf("%d unusable", n.Unusable)},
			{Name: "Sampled", Value: strconv.Itoa(n.Sampled), Detail: fmt.Sprintf("%d waiting", n.Waiting)},
			{Name: "Graded", Value: strconv.Itoa(n.Graded), Detail: text.Count(n.Errors, "error")},
			{Name: "Judge's cost", Value: text.Cost(n.Cost), Detail: text.Count(n.Calls, "call")},
		},
	}
	if status.Stopped != "" {
		p.Banner.Remark(document.Warnf("Grading has stopped, and is tried again by itself: %s", status.Stopped))
	}
	taking, obstacle := s.intake.state()
	if obstacle != nil {
		lead := map[bool]string{true: "Traces are kept, but: ", false: "No traces are taken: "}[taking]
		p.Banner.Remark(document.Warnf("%s%s", lead, obstacle))
	}
	if t := status.Trend; t != nil {
		p.addTrend(t)
	} else if n.Spans+n.Received == 0 {
		p.Empty = &notice{
			Title: "No traffic yet",
			Text:  "Grade a sample of what the app tells its users, and see when failures rise.",
			Steps: []document.Note{
				document.Stepf("Point an OpenTelemetry exporter at %s", hint.Code("http://"+r.Host+"/v1/traces")),
				document.Stepf("Or grade a log:").Then(hint.Gavel("monitor", "FILE")),
			},
		}
		if obstacle != nil {
			p.Empty.Fault = hint.Of(obstacle)
		}
	}
	return s.render(w, view{Template: "traffic", Title: "Traffic", Section: "Traffic", Data: p})
}

func (p *trafficPage) addTrend(t *monitor.Trend) {
	p.Trend, p.Tags = t.Table(), t.TagTable()
	for i, period := range t.Periods() {
		p.Trend.Rows[i].Link = periodURL(period)
	}
	for i, period := range t.TagPeriods() {
		p.Tags.Rows[i].Link = periodURL(period)
	}
	run := eval.Traffic
	if slices.ContainsFunc(t.Series, func(l *monitor.Series) bool { return l.FailedDays != nil }) {
		run += ":" + t.FailingDays()
	}
	p.Failures = filter{Outcome: string(eval.Fail)}.url(run)
	if t.Users != nil {
		p.Users = t.Users.String()
	}
	var graders, days []string
	for _, line := range t.Series {
		if !slices.Contains(graders, line.Grader) {
			graders = append(graders, line.Grader)
		}
		for _, point := range line.Days {
			days = append(days, point.Day)
		}
	}
	slices.Sort(days)
	days = slices.Compact(days)
	steps := make([]string, len(days))
	for i, day := range days {
		steps[i] = day[len("2006-"):]
	}
	for _, grader := range graders {
		var series []report.Series
		for _, line := range t.Series {
			if line.Grader == grader && len(series) < report.Colours {
				series = append(series, daily(line, days))
			}
		}
		if len(series) == 2 &&
			slices.EqualFunc(series[0].Points, series[1].Points, func(a, b report.Point) bool { return a.Title == b.Title }) {
			series = series[:1] // there is one locale, and its line would hide the other
		}
		p.Charts = append(p.Charts, report.NewLowLineChart("Share that fails "+grader, steps, series...))
	}
}

// failuresOf picks a series' failures. For a series of people it picks every answer, since graders may have passed them.
func failuresOf(line *monitor.Series) filter {
	if line.IsOfPeople() {
		return filter{Locale: line.Locale}
	}
	return filter{Outcome: string(eval.Fail), Grader: line.Grader, Locale: line.Locale}
}

func periodURL(p *monitor.Period) string {
	f := failuresOf(p.Series)
	f.Tag = p.Tag
	return f.url(eval.Traffic + ":" + p.From + ".." + p.To)
}

// daily shows, of a day on which the rubric or the judge changed, the later version.
func daily(line *monitor.Series, days []string) report.Series {
	series := report.Series{Name: cmp.Or(line.Locale, "all locales"), Points: make([]report.Point, len(days))}
	for i, day := range line.Days {
		point := &series.Points[slices.Index(days, day.Day)]
		point.Rate, point.Interval = day.FailShare, (*[2]float64)(day.Interval)
		point.Link = failuresOf(line).url(eval.Traffic + ":" + day.Day)
		point.Title = fmt.Sprintf(
			"%s: %d of %d failed (%s)",
			day.Day,
			day.Fail,
			day.Pass+day.Fail,
			text.Interval(day.Interval),
		)
		if i > 0 && line.Days[i-1].Version != day.Version {
			point.Break = "The rubric or the judge changed"
		}
	}
	return series
}

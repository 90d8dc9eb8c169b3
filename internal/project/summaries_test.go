package project

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/store"
	"github.com/gavel-eval/gavel/internal/summary"
)

// A largeStoredRun has a summary of two parts, with every kind of result. Its last trial was not run.
type largeStoredRun struct {
	t *testing.T
	*Project
	*store.Run
	db *sql.DB
}

func (r *largeStoredRun) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

const largeCases = 2010

func newLargeStoredRun(t *testing.T) *largeStoredRun {
	path := filepath.Join(t.TempDir(), "gavel.db")
	r := &largeStoredRun{t: t, Project: &Project{History: &History{Location: path}}}
	h := &eval.Header{Format: eval.Format, Digests: eval.DigestFormat, UID: "u", Suite: "shop"}
	h.Graders = []*eval.GraderInfo{{Name: "tone", Kind: eval.Criterion}, {Name: "exact_label", Kind: eval.Check}}
	h.Trust = map[string]*eval.Trust{"tone": {Status: eval.Stale}}
	for i := range largeCases {
		h.Plan = append(h.Plan, eval.Planned{
			ID: fmt.Sprint(i), Bucket: fmt.Sprint(i % 3), Split: []string{"", eval.Holdout}[i%2], HighStakes: i%7 == 1,
			Label: "refund", Graders: []string{"tone", "exact_label"}, Trials: []int{1},
		})
	}
	s, err := r.History.Store(t.Context())
	r.check(err)
	r.Run, err = s.CreateRun(t.Context(), h)
	r.check(err)
	r.db, err = sql.Open("sqlite", path)
	r.check(err)
	t.Cleanup(func() { _, _ = r.db.Close(), r.Close() })
	var saving errgroup.Group
	for i := range largeCases - 1 {
		saving.Go(func() error { return r.Save(variedTrial(i)) })
	}
	r.check(saving.Wait())
	_, err = r.Conclude(t.Context(), r.Run, new(eval.End), false)
	r.check(err)
	return r
}

func variedTrial(i int) *eval.Trial {
	random := rand.New(rand.NewPCG(1, uint64(i)))
	outcome := func() eval.Outcome { return []eval.Outcome{eval.Pass, eval.Fail, eval.Error}[random.IntN(3)] }
	tone := eval.Grade{Name: "tone", Outcome: outcome(), Level: new(i % 2), Model: "judge", Cached: i%5 == 0}
	label := eval.Grade{Name: "exact_label", Outcome: outcome(), Label: "refund", Unreported: i%3 == 0}
	t := &eval.Trial{CaseID: fmt.Sprint(i), Number: 1, Digest: "d.q", Case: new(eval.Case)}
	t.Answer = &eval.Answer{Text: fmt.Sprint("answer ", i%50), LatencyMS: random.Float64()}
	switch i % 11 {
	case 1:
		t.Error = "broke off"
	case 2:
		tone.Score, tone.LatencyMS, tone.Usage = new(random.Float64()), 3, &eval.Usage{Calls: 1, Cost: random.Float64()}
	case 3:
		tone.Votes, tone.Flags = []eval.Grade{{Outcome: outcome()}, {Outcome: outcome()}}, []string{"quotes nothing"}
	case 4:
		t.Answer.Usage, t.Answer.ToolCalls = &eval.Usage{InputTokens: i}, []eval.ToolCall{}
		label.Values = map[string]float64{eval.FieldValue + "total": 1}
	case 5:
		t.Preferences = []eval.Preference{{Criterion: "overall", Result: eval.Win, Orders: []eval.Grade{{Label: "A"}}}}
	}
	t.Grades = []eval.Grade{tone, label}
	t.Decide()
	return t
}

// expectFresh opens the run twice, so that one opening follows a stored summary, and holds both against the trials.
func (r *largeStoredRun) expectFresh(after string, opt OpenOptions) {
	r.t.Helper()
	for range 2 {
		opened, err := r.OpenFrom(r.t.Context(), r.Run, opt)
		r.check(err)
		want, err := summary.Of(r.t.Context(), opened.Recorded())
		r.check(err)
		gotFigures, _ := json.Marshal(opened.Summary)
		wantFigures, _ := json.Marshal(want)
		if string(gotFigures) != string(wantFigures) {
			r.t.Fatalf("after %s:\ngot  %s\nwant %s", after, gotFigures, wantFigures)
		}
		for i, c := range opened.Summary.Cases {
			if !reflect.DeepEqual(c, want.Cases[i]) {
				r.t.Fatalf("after %s:\ngot  %+v\nwant %+v", after, c, want.Cases[i])
			}
		}
	}
}

func (r *largeStoredRun) exec(query string) {
	r.t.Helper()
	_, err := r.db.Exec(query)
	r.check(err)
}

func TestAStoredSummaryIsNeverStale(t *testing.T) {
	r := newLargeStoredRun(t)
	review := func(cases int, outcome eval.Outcome) {
		var reviews []eval.Label
		for i := range cases {
			key := eval.LabelKey{Case: fmt.Sprint(largeCases - 1 - i), Criterion: "tone", Digest: "d.q"}
			reviews = append(reviews, eval.Label{LabelKey: key, Outcome: outcome})
		}
		r.Header().SetReviews(reviews)
	}
	r.expectFresh("the run", OpenOptions{})
	r.expectFresh("revealing", OpenOptions{Reveal: true})
	for _, step := range []struct {
		name string
		do   func()
	}{
		{"a few reviews", func() { review(mostReread/2, eval.Fail) }},
		{"many reviews", func() { review(2*mostReread, eval.Pass) }},
		{"withdrawing reviews", func() { review(2*mostReread-30, eval.Pass) }},
		{"a worker's late trial", func() { r.check(r.Save(variedTrial(largeCases - 1))) }},
		{"an amended trial", func() {
			amended := variedTrial(2)
			amended.CaseID = "4"
			r.check(r.Save(amended))
		}},
		{"a trial that waits for its grades again", func() { r.check(r.Save(&eval.Trial{CaseID: "6", Number: 1})) }},
		{"another policy", func() { r.Header().Policy.Require = true }},
		{"another calibration", func() { r.Header().Trust = map[string]*eval.Trust{"tone": {Status: eval.Trusted}} }},
		{"losing the last part", func() { r.exec(`DELETE FROM summaries WHERE part = 1`) }},
		{"losing the first part", func() { r.exec(`DELETE FROM summaries WHERE part = 0`) }},
		{"damage", func() { r.exec(`UPDATE summaries SET data = substr(data, 1, 900)`) }},
	} {
		step.do()
		r.expectFresh(step.name, OpenOptions{})
	}
	r.expectFresh("all of those, revealing", OpenOptions{Reveal: true})
}

func TestALargeRunOpensWithoutItsBriefs(t *testing.T) {
	r := newLargeStoredRun(t)
	r.exec(`UPDATE trials SET brief = 'unreadable'`)
	opened, err := r.Open(t.Context(), "1", OpenOptions{})
	r.check(err)
	if end := r.Header().End; opened.Summary.Total.Trials != largeCases || opened.Header.End.Decision != end.Decision {
		t.Errorf("got %+v, and %s", opened.Summary.Total, opened.Header.End.Decision)
	}
}

func TestAListCountsATrialThatCameAfterTheStop(t *testing.T) {
	r := newLargeStoredRun(t)
	_, err := r.Conclude(t.Context(), r.Run, &eval.End{Stopped: "interrupted"}, false)
	r.check(err)
	passed := func() int {
		runs, _, err := r.List(t.Context(), 1)
		r.check(err)
		return runs[0].End.Passed
	}
	before := passed()
	grades := []eval.Grade{{Name: "tone", Outcome: eval.Pass}, {Name: "exact_label", Outcome: eval.Pass}}
	late := &eval.Trial{CaseID: fmt.Sprint(largeCases - 1), Number: 1, Outcome: eval.Pass, Grades: grades}
	r.check(r.Save(late))
	if after := passed(); after != before+1 {
		t.Errorf("%d passed, and %d before", after, before)
	}
}

// A stored summary has the exported fields of a result by itself, and each of the others in a column.
func TestAStoredSummaryKnowsEveryFieldOfAResult(t *testing.T) {
	for _, kind := range []reflect.Type{reflect.TypeFor[summary.Result](), reflect.TypeFor[summary.Mark]()} {
		for field := range kind.Fields() {
			if isSkipped := !field.IsExported() || field.Tag != ""; isSkipped && field.Name != "gist" && field.Name != "input" {
				t.Errorf("export %s.%s, or give it a column in summary/pack.go", kind, field.Name)
			}
		}
	}
}

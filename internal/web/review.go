package web

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/change"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/store"
	"github.com/gavel-eval/gavel/internal/summary"
)

// queuePage is how many items of the queue are listed at once.
const queuePage = 25

// A queue is what waits in a run, with the pairs of its stored comparisons.
type queue struct {
	run               *Run
	waiting, failures []project.QueueItem
}

func (s *Server) queue(ctx context.Context, run *Run) (*queue, error) {
	db, comparisons, err := change.ComparisonsOf(ctx, s.History, run.Header)
	if err != nil {
		return nil, err
	}
	return s.queueing(run, db, comparisons).wait(ctx)
}

// waiting counts the grades that the review page lists.
func (s *Server) waiting(ctx context.Context, run *Run) (int, error) {
	db, comparisons, err := change.ComparisonsOf(ctx, s.History, run.Header)
	if len(comparisons) == 0 {
		return run.overview.Queue, err
	}
	q, err := s.queueing(run, db, comparisons).waitBriefly(ctx, len(run.order))
	if problem.Is(err) { // pairs need the suite, and a run can be read without it
		return run.overview.Queue, nil
	}
	if err != nil {
		return 0, err
	}
	return len(q.waiting), nil
}

func (s *Server) queueing(run *Run, db *store.Store, comparisons []*eval.Comparison) *entry[*queue] {
	state := func(c *eval.Comparison) string { return fmt.Sprint(c.ID, c.Finished, c.Stopped) }
	var now revision
	for _, c := range comparisons {
		now.Content += state(c)
	}
	return run.queue.start(s, "", now, func(ctx context.Context) (*queue, error) {
		q := &queue{run, project.Queue(run.Summary), project.Failures(run.Summary)}
		for _, c := range comparisons {
			pairs, err := s.pairs.start(s, strconv.FormatInt(c.ID, 10), revision{Content: state(c)}, func(ctx context.Context) ([]*eval.Pair, error) {
				return change.JudgedPairs(ctx, db, c.ID)
			}).
				wait(ctx)
			current, suiteErr := s.suite()
			if err = cmp.Or(err, suiteErr); err == nil {
				q.waiting, err = change.WaitingPairs(q.waiting, current, c, pairs)
			}
			if err != nil {
				return nil, err
			}
		}
		return q, nil
	})
}

// items returns those of one reason, or all that wait.
func (q *queue) items(reason project.Reason) []project.QueueItem {
	switch reason {
	case project.Failure:
		return q.failures
	case "":
		return q.waiting
	}
	from := max(0, slices.IndexFunc(q.waiting, func(it project.QueueItem) bool { return it.Reason == reason }))
	to := from
	for to < len(q.waiting) && q.waiting[to].Reason == reason { // the queue is sorted by it
		to++
	}
	return q.waiting[from:to]
}

func reviewURL(run string, reason project.Reason, index int) string {
	at := ""
	if index > 0 {
		at = strconv.Itoa(index + 1)
	}
	return link("/review", "run", run, "reason", string(reason), "at", at)
}

// itemURL names one grade, whether or not it waits.
func itemURL(run string, reason project.Reason, index int, it project.QueueItem) string {
	pair := ""
	if it.Pair {
		pair = strconv.FormatInt(it.Comparison, 10)
	}
	return link("/review", "run", run, "reason", string(reason), "at", strconv.Itoa(index+1),
		"id", it.Case, "criterion", it.Criterion, "trial", strconv.Itoa(it.Trial), "digest", it.Digest, "pair", pair)
}

// itemOf reads what [itemURL] wrote. The digest may be left out, and the trial where it is the first.
func itemOf(r *http.Request) project.QueueItem {
	query := r.URL.Query()
	it := project.QueueItem{
		LabelKey: eval.LabelKey{Case: query.Get("id"), Criterion: query.Get("criterion"), Digest: query.Get("digest")},
		Pair:     query.Has("pair"),
	}
	it.Trial, _ = strconv.Atoi(cmp.Or(query.Get("trial"), "1")) // what is no number finds no trial
	it.Comparison, _ = strconv.ParseInt(query.Get("pair"), 10, 64)
	return it
}

// reviewLinks leads to each grade of a trial that a person may decide.
func reviewLinks(run *Run, c *summary.Case, trial int) (links []report.Link) {
	r := c.Results[trial]
	for j, m := range r.Marks {
		if name := c.Graders[j]; !r.AppError && m.Outcome != eval.Skipped && project.Reviewable(run.Header.Grader(name)) {
			it := project.QueueItem{
				LabelKey: eval.LabelKey{Case: c.ID, Criterion: name, Digest: r.Digest},
				Trial:    c.Trials[trial],
			}
			links = append(links, report.Link{Text: name, URL: itemURL(run.Name, "", 0, it)})
		}
	}
	return links
}

// A reviewView is a run's decision, one grade to decide, and the queue around it.
type reviewView struct {
	raterSession
	Run    *Run
	Runs   []runChoice
	Banner document.Banner
	Tabs   []report.Link

	Item                        project.QueueItem
	Ballot                      *ballot
	End                         *notice
	At, Of                      int
	Previous, Next, Prior, More string
	Rows                        []queueRow
}

type queueRow struct {
	project.QueueItem
	URL     string
	Current bool
}

func (d *raterPages) review(w http.ResponseWriter, r *http.Request) (err error) {
	if _, err := d.labelFiles(); err != nil {
		return err
	}
	v := new(reviewView)
	v.Runs, err = d.runChoices(r)
	if err != nil {
		return err
	}
	if len(v.Runs) == 0 {
		return d.notify(w, "Review", notice{
			Title: "There is no run to review yet",
			Text:  "What the judge cannot decide, and every high-stakes answer, waits here for a person.",
			Steps: []document.Note{
				document.Stepf("Run the suite:").Then(hint.Gavel("run")),
				document.Stepf("Or open a run file from CI:").Then(hint.Gavel("serve", "run.jsonl")),
			},
		})
	}
	ref, open := cmp.Or(r.FormValue("run"), v.Runs[0].Name), d.openSoon
	if d.runs.kept(ref) != nil { // deciding it again is quick, so no waiting page comes between two reviews
		open = d.open
	}
	v.Run, err = open(r.Context(), ref)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(v.Runs, func(c runChoice) bool { return c.Name == v.Run.Name }) {
		v.Runs = append(v.Runs, runChoice{v.Run.Name, v.Run.Title})
	}
	q, err := d.queue(r.Context(), v.Run)
	if err != nil {
		return err
	}
	reason := project.Reason(r.FormValue("reason"))
	items := q.items(reason)
	v.raterSession = d.raterSession(r, "review "+v.Run.Name)
	v.Banner, v.Tabs, v.Of = v.Run.Banner(), q.tabs(reason), len(items)
	at := position(r, len(items))
	switch named := r.URL.Query().Has("id"); {
	case named:
		v.Item = itemOf(r)
		if i := slices.IndexFunc(items, func(it project.QueueItem) bool { return same(it, v.Item) }); i >= 0 {
			v.Item, at, v.At = items[i], i, i+1
		}
	case len(items) > 0:
		v.Item, v.At = items[at], at+1
	default:
		v.End = d.emptyQueue(v.Run, q, reason)
	}
	if v.End == nil {
		v.Ballot, v.End = d.reviewBallot(r, v.Run, v.Item, v.raterSession, itemURL(v.Run.Name, reason, at, v.Item))
	}
	v.list(items, reason, at)
	return d.show(w, "review", "Review · "+v.Run.Title, "Review", v)
}

func same(a, b project.QueueItem) bool {
	return a.Case == b.Case && a.Criterion == b.Criterion && a.Pair == b.Pair && a.Comparison == b.Comparison &&
		(a.Trial == b.Trial || a.Digest == b.Digest)
}

func (v *reviewView) list(items []project.QueueItem, reason project.Reason, at int) {
	to := func(i int) string {
		if i < 0 || i >= len(items) {
			return ""
		}
		return itemURL(v.Run.Name, reason, i, items[i])
	}
	from := at / queuePage * queuePage
	v.Previous, v.Next, v.Prior, v.More = to(at-1), to(at+1), to(from-queuePage), to(from+queuePage)
	for i := from; i < min(from+queuePage, len(items)); i++ {
		v.Rows = append(v.Rows, queueRow{items[i], to(i), i+1 == v.At})
	}
}

func (q *queue) tabs(current project.Reason) (tabs []report.Link) {
	add := func(name string, reason project.Reason) int {
		n := len(q.items(reason))
		tabs = append(
			tabs,
			report.Link{
				Text:    fmt.Sprintf("%s · %d", name, n),
				URL:     reviewURL(q.run.Name, reason, 0),
				Current: reason == current,
			},
		)
		return n
	}
	add("All that wait", "")
	for i := 0; i < len(q.waiting); {
		name := strings.ReplaceAll(string(q.waiting[i].Reason), "_", " ")
		i += add(strings.ToUpper(name[:1])+name[1:], q.waiting[i].Reason)
	}
	if len(q.failures) > 0 {
		add("Failures to triage", project.Failure)
	}
	return tabs
}

func (d *raterPages) emptyQueue(run *Run, q *queue, reason project.Reason) *notice {
	n := &notice{Title: "Nothing waits for a person", Links: []report.Link{{Text: "Open the run", URL: runURL(run.Name)}}}
	switch {
	case reason != "" && len(q.waiting) > 0:
		n.Title = "Nothing of this kind is left"
		n.Links = []report.Link{
			{Text: "All that wait", URL: reviewURL(run.Name, "", 0)},
		}
	case run.IsTraffic():
	case run.Gate.Decision == eval.Undecided:
		n.Text, n.Steps = "No review can decide this run.", run.Steps()
	default:
		n.Text = "Decisions are in the suite's label files. Once committed, they hold for the same answers in later runs and in CI."
		n.Steps = []document.Note{document.Stepf("For this decision as an exit code:").Then(hint.Gavel("gate", run.Ref))}
	}
	return n
}

package web

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net/http"
	"path/filepath"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/change"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/label"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/store"
	"github.com/gavel-eval/gavel/internal/summary"
)

// A reviewTask is an item of the queue with its texts.
type reviewTask struct {
	label.Subject
	// trial is set for one answer, and pair for two.
	trial *eval.Trial
	pair  *eval.PairTexts
	split string
}

var errNoGrade = notFound("The run has no such grade for a person to decide.")

func (d *raterPages) reviewTask(ctx context.Context, run *Run, it project.QueueItem) (*reviewTask, error) {
	c := run.Summary.Case(it.Case)
	if c == nil {
		return nil, errNoGrade
	}
	trials, err := run.Run.ForRater().Case(ctx, it.Case)
	if err != nil {
		return nil, err
	}
	if it.Pair {
		return d.pairTask(ctx, run, it, c.Planned, trials)
	}
	i := slices.IndexFunc(
		trials,
		func(t *eval.Trial) bool { return t.Number == it.Trial && cmp.Or(it.Digest, t.Digest) == t.Digest },
	)
	if i < 0 || !slices.Contains(c.Graders, it.Criterion) || !project.Reviewable(run.Header.Grader(it.Criterion)) {
		return nil, errNoGrade
	}
	t := trials[i]
	subject := label.Subject{Case: t.Case, Criterion: it.Criterion, Answer: t.Answer}
	return &reviewTask{Subject: subject, trial: t, split: c.Split}, project.Readable(run.Header, t)
}

// pairTask puts the two answers in an order that does not tell which is the new one.
func (d *raterPages) pairTask(
	ctx context.Context,
	run *Run,
	it project.QueueItem,
	c *eval.Planned,
	trials []*eval.Trial,
) (*reviewTask, error) {
	pairs, err := d.pairsOf(ctx, run, it.Comparison, c, trials)
	if err != nil {
		return nil, err
	}
	for _, p := range pairs {
		if p.Number != it.Trial || p.Error != "" || p.Texts == nil {
			continue
		}
		digest, _ := eval.PairDigest(p.Texts.Case, p.Texts.Old, p.Texts.New)
		m := &reviewTask{
			Subject: label.Subject{Case: p.Texts.Case, Criterion: it.Criterion, Answer: p.Texts.Old, AnswerB: p.Texts.New},
			pair:    p.Texts,
			split:   c.Split,
		}
		if eval.UniformHash("side", eval.TextDigest(digest)) < 0.5 {
			m.Answer, m.AnswerB = m.AnswerB, m.Answer
		}
		if eval.DigestsMatch(digest, it.Digest) {
			return m, nil
		}
	}
	return nil, errNoGrade
}

func (d *raterPages) pairsOf(
	ctx context.Context,
	run *Run,
	comparison int64,
	c *eval.Planned,
	trials []*eval.Trial,
) ([]*eval.Pair, error) {
	if comparison != 0 {
		db, err := d.History.Store(ctx)
		if err != nil {
			return nil, err
		}
		stored, err := db.Comparison(ctx, comparison)
		if err != nil {
			return nil, err
		}
		return change.PairsOf(ctx, stored, c.ID)
	}
	b := run.Header.Baseline
	if b == nil {
		return nil, errNoGrade
	}
	older, err := d.baselines.start(d.Server, b.UID, revision{}, func(ctx context.Context) (eval.Run, error) { return d.baseline(ctx, b) }).
		wait(ctx)
	if err != nil {
		return nil, err
	}
	pairs, _, err := summary.MatchAnswers(ctx, older, c, trials)
	return pairs, err
}

// baseline finds the very run that was compared with. A run file may come from anywhere, so nothing
// is told of a path in it that holds something else.
func (d *raterPages) baseline(ctx context.Context, b *eval.Baseline) (eval.Run, error) {
	// Requests share the run, so the collector closes a file.
	p, opt := d.projectOf(nil), project.OpenOptions{Reveal: true}
	found, err := p.Open(ctx, project.ByUID(b.UID), opt)
	if err == nil {
		return found.Recorded(), nil
	}
	if !errors.Is(err, store.ErrNoRun) {
		return nil, err
	}
	path, err := filepath.Abs(filepath.Join(filepath.Dir(d.SuitePath), b.Ref))
	if err == nil {
		p.History = new(project.History)
		found, err = p.Open(ctx, path, opt)
	}
	if err == nil && found.Header.UID == b.UID {
		return found.Recorded(), nil
	}
	return nil, problem.Errorf(
		"the old answer is in the run's baseline, %s, which is not here as it was then; check out the commit that the run was made at",
		b.Ref,
	)
}

// reviewBallot returns the form for an item, or else why there is none: one item must not hide the queue.
func (d *raterPages) reviewBallot(
	r *http.Request,
	run *Run,
	it project.QueueItem,
	at raterSession,
	action string,
) (*ballot, *notice) {
	m, err := d.reviewTask(r.Context(), run, it)
	files, filesErr := d.labelFiles()
	var info *eval.GraderInfo
	var reviews []*label.Label
	if err = cmp.Or(err, filesErr); err == nil {
		files = files.For(run.Header)
		info, err = files.Rubric(it.Criterion, it.Pair)
	}
	if err == nil {
		reviews, err = project.ReviewsOf(files, &m.Subject)
	}
	if err != nil {
		return nil, &notice{Title: "This grade cannot be decided here", Fault: hint.Of(err)}
	}
	if m.split == eval.Holdout && !r.URL.Query().Has("reveal") {
		return nil, holdoutNotice(action)
	}
	if it.Reason == project.Split {
		action += "&settles=1"
	}
	b := newBallot(&m.Subject, info, at, action)
	b.Remark = report.LapseSentence(cmp.Or(it.Lapse, run.Summary.Reviews.LapseOf(m.Key())))
	if !it.Pair {
		if g := m.trial.Grade(it.Criterion); g != nil {
			judged := report.GradeView(g, nil, "", false)
			view := report.View{Grades: []eval.Grade{*g}, ForRater: true, Anchor: "answer"}
			judged.Name, judged.At, b.Answers[0] = "The judge", view.Links(g, m.Answer), view.Of(m.Answer)
			b.Opinions = append(b.Opinions, judged)
		}
		b.Triage = []option{
			{Value: label.AppBug, Text: "App bug", Key: "b"},
			{Value: label.RubricFlaw, Text: "Rubric flaw", Key: "r"},
			{Value: label.WrongCase, Text: "Wrong case", Key: "w"},
		}
		for i, o := range b.Triage {
			b.Triage[i].Chosen = o.Value == at.draft.triage
		}
	}
	for _, l := range reviews {
		b.Opinions = append(b.Opinions, opinion(l))
	}
	return b, nil
}

func (d *raterPages) decide(w http.ResponseWriter, r *http.Request) error {
	it, query, typed := itemOf(r), r.URL.Query(), r.PostFormValue("label")
	decision := project.Review{
		Criterion: it.Criterion,
		Verdict:   typed,
		Rater:     raterOf(r),
		Note:      r.PostFormValue("note"),
		Triage:    r.PostFormValue("triage"),
		Settles:   query.Has("settles"),
	}
	if decision.Rater == "" {
		return errNoRater
	}
	run, err := d.open(r.Context(), query.Get("run"))
	files, filesErr := d.labelFiles()
	if err = cmp.Or(err, filesErr); err != nil {
		return err
	}
	m, err := d.reviewTask(r.Context(), run, it)
	if err != nil {
		return err
	}
	var receipt string
	if it.Pair {
		side := map[*eval.Answer]string{m.pair.Old: "old", m.pair.New: "new"}
		decision.Verdict = cmp.Or(
			map[label.Choice]string{label.A: side[m.Answer], label.B: side[m.AnswerB]}[label.Choice(typed)],
			typed,
		)
		receipt, err = project.RecordPairReview(files, m.pair, decision)
	} else {
		receipt, err = project.RecordReview(files, run.Header, m.trial, decision)
	}
	if err != nil {
		return err
	}
	reason, at := project.Reason(query.Get("reason")), position(r, math.MaxInt)
	d.remember(stepOf(r, receipt, it.Case, "review "+run.Name, itemURL(run.Name, reason, at, it)))
	return redirect(w, r, reviewURL(run.Name, reason, at))
}

// holdoutNotice stands in place of a holdout case, with a link to the same page that shows it.
func holdoutNotice(page string) *notice {
	return &notice{
		Title: "This case is in the holdout",
		Text:  "Whoever reads the holdout starts to fit the app to it. Leave it to someone who does not work on the prompts.",
		Links: []report.Link{{Text: "Show it", URL: page + "&reveal=1"}},
	}
}

package web

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/grow"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/summary"
)

// A promoteForm is what a person has typed, and why it made no case.
type promoteForm struct {
	Action                                               string
	Expect, MustMention, MustNotMention, Context, Bucket string
	Whole                                                bool
	// Redact has a name or an address on each line.
	Redact string
	// NeedsExpect is set where the case cannot do without Expect.
	// CannotTry is set after the app or the judge was out of reach.
	NeedsExpect, CannotTry bool
	// Confirmed is set once a person has read the case for names.
	Confirmed, Untried bool
	Buckets            []string
	Fault              hint.Message
}

// An outcome is what came of a form. It is shown at an address of its own, so that Back and Reload send nothing again.
type outcome struct {
	form   promoteForm
	result *grow.Promotion
}

type outcomes struct {
	mu   sync.Mutex
	list []outcome
}

func (o *outcomes) add(one outcome) (number string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.list = append(o.list, one)
	return strconv.Itoa(len(o.list))
}

func (o *outcomes) find(number string) outcome {
	o.mu.Lock()
	defer o.mu.Unlock()
	if n, _ := strconv.Atoi(number); n > 0 && n <= len(o.list) {
		return o.list[n-1]
	}
	return outcome{}
}

// formFor returns a trial's form, as it was last sent if the request says so.
func (s *Server) formFor(r *http.Request, run *Run, c *summary.Case, t *eval.Trial) (*promoteForm, *grow.Promotion) {
	last := s.promotions.find(r.FormValue("promoted"))
	form := last.form
	form.Action = link(
		runURL(run.Name)+"/promote",
		append(filterOf(r).pairs(), "id", c.ID, "trial", strconv.Itoa(t.Number))...)
	if current, err := s.suite(); err == nil { // sending the form shows what is wrong with it
		form.Buckets, form.Bucket = current.BucketNames(), cmp.Or(form.Bucket, grow.RegressionBucket(current), c.Bucket)
		form.NeedsExpect = form.NeedsExpect || grow.NeedsExpectation(current, t, form.Bucket)
	}
	return &form, last.result
}

// formFault words a mistake for someone who has the form's fields, and not the command's flags.
func formFault(err error, id string) hint.Message {
	switch {
	case errors.Is(err, grow.ErrNothingToCatch):
		return hint.Sayf("%s %s; say what a good answer does below", id, grow.ErrNothingToCatch)
	case errors.Is(err, grow.ErrNeedsExpectation):
		return hint.Sayf("A case in this bucket %s; say that below", grow.ErrNeedsExpectation)
	case errors.Is(err, grow.ErrNoRegressionBucket):
		return hint.Sayf("%s: %s", problem.Each(err)[0].Place, grow.ErrNoRegressionBucket)
	}
	return hint.Of(err)
}

// readTrial returns the trial with an index into a case's trials.
func readTrial(ctx context.Context, run *Run, c *summary.Case, i int) (*eval.Trial, error) {
	trials, err := run.Case(ctx, c.ID)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(trials, func(t *eval.Trial) bool { return t.Number == c.Trials[i] })
	if at < 0 {
		return nil, notFound("This trial has not been run.")
	}
	return trials[at], nil
}

func (s *Server) promote(w http.ResponseWriter, r *http.Request) error {
	run, err := s.open(r.Context(), r.PathValue("run"))
	if err != nil {
		return err
	}
	c, i, err := trialOf(r, run)
	if err != nil {
		return err
	}
	t, err := readTrial(r.Context(), run, c, i)
	if err != nil {
		return err
	}
	field := func(name string) string { return strings.TrimSpace(r.PostFormValue(name)) }
	done := outcome{form: promoteForm{
		Expect: field("expect"), MustMention: field("must_mention"), MustNotMention: field("must_not_mention"),
		Context: field("context"), Bucket: field("into"), Whole: field("whole") != "", Redact: field("redact"),
		Confirmed: field("confirmed") != "", Untried: field("untried") != "",
	}}
	current, err := s.suite()
	if err == nil {
		done.result, err = grow.PromoteTrial(r.Context(), s.projectOf(current), run.Run, t, done.form.options())
		err = errors.Join(err, current.Close())
	}
	if problem.Is(err) {
		done.form.Fault = formFault(err, c.ID)
		done.form.NeedsExpect, done.form.CannotTry = errors.Is(
			err,
			grow.ErrNeedsExpectation,
		), errors.Is(
			err,
			grow.ErrNotTried,
		)
	} else if err != nil {
		return err
	}
	return redirect(w, r, filterOf(r).trialURL(run.Name, c, i)+"&promoted="+s.promotions.add(done)+"#promotion")
}

func (f *promoteForm) options() grow.PromoteOptions {
	some := func(phrase string) []string {
		return slices.DeleteFunc([]string{phrase}, func(s string) bool { return s == "" })
	}
	opt := grow.PromoteOptions{
		Expect: f.Expect, MustMention: some(f.MustMention), MustNotMention: some(f.MustNotMention),
		Bucket: f.Bucket, Whole: f.Whole, Confirmed: f.Confirmed, Untried: f.Untried,
	}
	for line := range strings.Lines(f.Redact) {
		opt.Redact = append(opt.Redact, some(strings.TrimSpace(line))...)
	}
	if f.Context != "" {
		opt.Context = []eval.Document{{Text: f.Context}}
	}
	return opt
}

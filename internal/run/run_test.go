package run_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/run"
)

type app func() (*eval.Answer, error)

func (a app) Answer(context.Context, *eval.Case, int) (*eval.Answer, error) { return a() }

func says(text string) app {
	return func() (*eval.Answer, error) { return &eval.Answer{Text: text}, nil }
}

func fails(err error) app { return func() (*eval.Answer, error) { return nil, err } }

// A grader always gives one outcome. Its name is "veto" if it is one.
type grader struct {
	name    string
	outcome eval.Outcome
}

func (g grader) Info() *eval.GraderInfo {
	return &eval.GraderInfo{Name: g.name, Veto: g.name == "veto"}
}

func (g grader) Grade(context.Context, *eval.Case, *eval.Answer) (eval.Grade, error) {
	return eval.Grade{Outcome: g.outcome}, nil
}

func newJob(check eval.Outcome) *run.Job {
	return &run.Job{
		Case: &eval.Case{ID: "a"}, Number: 1,
		Checks:   []eval.Grader{grader{"check", check}},
		Criteria: []eval.Grader{grader{"tone", eval.Pass}, grader{"veto", eval.Pass}},
	}
}

// outcomes lists the trial's outcome, and then those of its grades.
func outcomes(t *eval.Trial) string {
	all := []string{string(t.Outcome) + ":"}
	for _, g := range t.Grades {
		all = append(all, string(g.Outcome))
	}
	return strings.Join(all, " ")
}

func discard(*eval.Trial) error { return nil }

func TestTheOutcomeOfATrial(t *testing.T) {
	for name, test := range map[string]struct {
		app   app
		check eval.Outcome
		want  string
	}{
		"all pass":                            {says("Hi."), eval.Pass, "pass: pass pass pass"},
		"a failed check skips all but vetoes": {says("Hi."), eval.Fail, "fail: fail skipped pass"},
		"a grader's error":                    {says("Hi."), eval.Error, "error: error pass pass"},
		"the app's error":                     {fails(errors.New("down")), eval.Pass, "error:"},
		"no answer and no error":              {fails(nil), eval.Pass, "error:"},
		"an empty answer":                     {says(""), eval.Pass, "error:"},
	} {
		runner := run.Runner{Target: test.app, Save: discard}
		trial, err := runner.Trial(t.Context(), newJob(test.check))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if got := outcomes(trial); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestAnAnswerIsSavedBeforeItIsGraded(t *testing.T) {
	var saved []string
	runner := run.Runner{Target: says("Hi."), Save: func(trial *eval.Trial) error {
		saved = append(saved, trial.Answer.Text+" "+outcomes(trial))
		return nil
	}}
	_, err := runner.Trial(t.Context(), newJob(eval.Pass))
	if want := []string{"Hi. :", "Hi. pass: pass pass pass"}; err != nil || !slices.Equal(saved, want) {
		t.Errorf("saved %q with error %v, want %q", saved, err, want)
	}
}

func TestAResumeKeepsTheAnswerAndGradesOnlyErrorsAgain(t *testing.T) {
	job := newJob(eval.Pass)
	job.Resumes, job.Answer = new(eval.Header), &eval.Answer{Text: "Earlier."}
	job.Grades = []eval.Grade{{Name: "tone", Outcome: eval.Fail}, {Name: "veto", Outcome: eval.Error}}
	runner := run.Runner{Target: says("Again."), Save: discard}
	trial, err := runner.Trial(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := trial.Answer.Text+" "+outcomes(trial), "Earlier. fail: pass fail pass"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAStopLeavesTheTrialUnfinished(t *testing.T) {
	cause := errors.New("out of credit")
	ctx, cancel := context.WithCancelCause(t.Context())
	interrupted := app(func() (*eval.Answer, error) {
		cancel(cause)
		return nil, context.Canceled
	})
	for _, target := range []app{fails(eval.Stop(cause)), interrupted} {
		runner := run.Runner{Target: target, Save: func(trial *eval.Trial) error {
			t.Errorf("saved %q", outcomes(trial))
			return nil
		}}
		if _, err := runner.Trial(ctx, newJob(eval.Pass)); !errors.Is(err, cause) {
			t.Errorf("got %v, want %v", err, cause)
		}
	}
}

func TestAVersionNamesTheCauseOfADifferenceAndNotItsEffects(t *testing.T) {
	for want, other := range map[string]run.Version{
		"":                                   {Addresses: map[string]string{"${URL}": "set only there"}},
		"the cases":                          {Cases: "b", Trials: "b"},
		"the number of trials":               {Trials: "b"},
		"the code":                           {Code: "b"},
		"the release of Gavel and the suite": {Gavel: "b", Suite: "b", Code: "b"},
	} {
		if got := other.Differences(run.Version{}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

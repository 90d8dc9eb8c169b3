package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/script"
	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/text"
)

// A function is a check in the user's own Python, Node or command.
type function struct {
	source   script.Source
	timeout  time.Duration
	minScore *float64
	dir      string
	env      config.Env
	// mentions says which of a case's fields the function's code names.
	mentions map[string]bool

	mutex  sync.Mutex
	opened *script.Function
	asks   []string // nil until it is loaded
}

func (f *function) build(b *Builder) (rule, error) {
	if b.inCase() {
		return rule{}, errInCase
	}
	f.dir, f.env = b.env.Dir, b.env.Variables
	if err := f.source.Validate(f.dir); err != nil {
		return rule{}, err
	}
	f.mentions = map[string]bool{}
	for _, field := range []string{eval.ReferenceField, eval.BehaviorField} {
		f.mentions[field] = f.source.Mentions(f.dir, field)
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.functions = append(b.functions, f)
	settings := []string{f.source.Digest(f.dir)}
	if f.minScore != nil {
		settings = append(settings, settingsOf(f.minScore)...)
	}
	return rule{"Passes " + f.source.Name() + ".", settings, f.grade}, nil
}

func (f *function) start(ctx context.Context) (err error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.opened == nil {
		f.opened, err = f.source.Open(f.dir, script.Options{Args: variableNames(), Timeout: f.timeout, Env: f.env})
		if err != nil {
			return eval.Stop(problem.Errorf("the check %s: %w", f.source.Name(), err))
		}
	}
	if f.asks == nil {
		asks, err := f.opened.Start(ctx)
		if err != nil {
			return err
		}
		f.asks = append([]string{}, asks...)
	}
	return nil
}

func (f *function) close() error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.opened == nil {
		return nil
	}
	return f.opened.Close()
}

func (f *function) grade(ctx context.Context, c *eval.Case, a *eval.Answer) (eval.Grade, error) {
	if err := f.start(ctx); err != nil {
		return errorGradeOrStop(err)
	}
	args := script.Args{}
	for _, v := range variables {
		if slices.Contains(f.asks, v.name) {
			args[v.name] = v.value(c, a)
		}
	}
	result, err := f.opened.Call(ctx, args)
	if err != nil {
		return errorGradeOrStop(err)
	}
	show := func(s string) string { return text.Clip(f.opened.Redact(s), 500) }
	returned := gjson.Parse(result.JSON)
	switch {
	case returned.Type == gjson.True:
		return pass(), nil
	case returned.Type == gjson.False:
		return fail("%s returned false.", f.source.Name()), nil
	case returned.Type == gjson.Number, returned.Get("pass").IsBool(), returned.Get("score").Type == gjson.Number:
		return f.scored(returned, show(returned.Get("reason").String())), nil
	// A pair such as (True, "fine") is no list of failures.
	case !returned.IsArray() || slices.ContainsFunc(returned.Array(), gjson.Result.IsBool):
		return errorGrade(
			"%s returned %s; return true, false or a list of failures.",
			f.source.Name(),
			show(result.JSON),
		), nil
	}
	var failures []string
	for _, failure := range returned.Array() {
		failures = append(failures, show(shape.Text(failure)))
	}
	return failed(failures), nil
}

// scored reads a score, or an object with a pass, a score or both. Both must be good enough.
func (f *function) scored(returned gjson.Result, reason string) eval.Grade {
	passes, score := returned.Get("pass"), returned.Get("score")
	if returned.Type == gjson.Number {
		score = returned
	}
	grade := pass()
	switch {
	case score.Exists() && (score.Type != gjson.Number || score.Num < 0 || score.Num > 1):
		return errorGrade(
			"%s returned %.50s as its score; return true, false, a list of failures or a score from 0 to 1.",
			f.source.Name(),
			score.Raw,
		)
	case f.minScore == nil && !passes.IsBool():
		return errorGrade("%s returned a score, and the check does not say which ones pass; add min_score.", f.source.Name())
	case f.minScore != nil && !score.Exists():
		return errorGrade("%s returned no score, which min_score needs.", f.source.Name())
	case passes.Type == gjson.False:
		grade = fail("%s", cmp.Or(reason, f.source.Name()+" failed it."))
	case f.minScore != nil && score.Num < *f.minScore:
		grade = fail("%s", strings.TrimSpace(fmt.Sprintf("Scores %v, and needs %v. %s", score.Num, *f.minScore, reason)))
	}
	if score.Exists() {
		grade.Score = &score.Num
	}
	return grade
}

func errorGradeOrStop(err error) (eval.Grade, error) {
	if eval.IsStop(err) {
		return eval.Grade{}, err
	}
	return errorGrade("%v", err), nil
}

// failed is [failIfAny] for the user's own words, which may not be sentences.
func failed(failures []string) eval.Grade {
	if len(failures) == 0 {
		return pass()
	}
	return fail("%s", strings.Join(firstFew(failures), "; "))
}

// A Func is a check in Go. It returns what is wrong with the answer, which passes if nothing is. An
// error or a panic is that grade's error, unless it comes from [eval.Stop]. It is called concurrently.
type Func func(ctx context.Context, c *eval.Case, a *eval.Answer) (failures []string, err error)

type goFunction struct {
	name string
	call Func
}

func (g goFunction) build(*Builder) (rule, error) {
	if g.name == "" {
		return rule{}, errors.New("the function has no name for reports; give the check one")
	}
	return rule{
		"Passes " + g.name + ".",
		[]string{g.name},
		func(ctx context.Context, c *eval.Case, a *eval.Answer) (grade eval.Grade, err error) {
			defer func() {
				if cause := recover(); cause != nil {
					grade = errorGrade("%s panicked: %v", g.name, cause)
				}
			}()
			failures, err := g.call(ctx, c, a)
			if err != nil {
				return errorGradeOrStop(err)
			}
			return failed(failures), nil
		},
	}, nil
}

// Reads implements [eval.FieldReader].
func (f *function) Reads(field string) bool { return f.mentions[field] }

// Reads implements [eval.FieldReader]. A Go function gets the whole case.
func (goFunction) Reads(string) bool { return true }

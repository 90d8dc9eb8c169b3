package monitor

import (
	"errors"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/vm"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/dataset"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/text"
)

// A screen decides which traffic is wanted, sampled and high-stakes.
type screen struct {
	*suite.MonitorConfig
	filter, stakes *vm.Program
}

// scope is what the suite's expressions can read.
type scope struct {
	ID       string         `expr:"id"`
	Question string         `expr:"question"`
	Answer   string         `expr:"answer"`
	Locale   string         `expr:"locale"`
	Model    string         `expr:"model"`
	Tags     []string       `expr:"tags"`
	Metadata map[string]any `expr:"metadata"`
}

// Validate returns the mistakes in the conditions by which a suite picks its traffic.
func Validate(s *suite.Suite) error {
	_, err := newScreen(&s.Monitor)
	return err
}

func newScreen(cfg *suite.MonitorConfig) (*screen, error) {
	var problems problem.List
	compile := func(key, source string) *vm.Program {
		if source == "" {
			return nil
		}
		program, err := expr.Compile(source, expr.Env(scope{}), expr.AsBool())
		if err != nil {
			cause, _, _ := strings.Cut(err.Error(), "\n")
			problems.Add(
				cfg.At.Errorf(
					"monitor: %s: %s; write a condition on id, question, answer, locale, model, tags or metadata",
					key,
					cause,
				),
			)
		}
		return program
	}
	return &screen{cfg, compile("filter", cfg.Filter), compile("high_stakes_when", cfg.HighStakesWhen)}, problems.Err()
}

// samples gives the same answer for an id on every machine, and a larger share keeps a smaller one's ids.
func (s *screen) samples(id string) bool {
	return s.Sample == nil || eval.UniformHash(eval.Traffic, id) < *s.Sample
}

// seesAll reports whether traffic outside the sample can matter.
func (s *screen) seesAll() bool { return s.stakes != nil || len(s.HighStakesTags) > 0 }

// picksByID reports whether traffic is sampled, and nothing but its id and its own mark of high stakes decides that.
func (s *screen) picksByID() bool { return s.Sample != nil && s.filter == nil && !s.seesAll() }

func (s *screen) hasConditions() bool { return s.filter != nil || s.stakes != nil }

var errFilter = errors.New(
	"monitor.filter cannot be worked out for it; guard a field that may be missing, as in (metadata.score ?? 0) > 3",
)

// apply reports whether an answer passes the filter, and marks its case if it is high-stakes.
func (s *screen) apply(c *eval.Case, a *eval.Answer) (wanted bool, err error) {
	for _, tag := range s.HighStakesTags {
		c.HighStakes = c.HighStakes ||
			slices.ContainsFunc(c.Tags, func(has string) bool { return strings.EqualFold(has, tag) })
	}
	if !s.hasConditions() {
		return true, nil
	}
	env := scope{c.ID, c.Question(), a.Text, c.Locale, a.Model, c.Tags, c.Metadata}
	if s.filter != nil {
		if holds, err := expr.Run(s.filter, env); err != nil {
			return false, errFilter
		} else if holds != true {
			return false, nil
		}
	}
	if s.stakes != nil { // where the rule cannot tell, a person looks
		holds, err := expr.Run(s.stakes, env)
		c.HighStakes = c.HighStakes || err != nil || holds == true
	}
	return true, nil
}

// excludes reports whether the filter surely does not want a trace whose question and answer are unknown.
func (s *screen) excludes(c *eval.Case) bool {
	if s.filter == nil {
		return false
	}
	isUnknown := func(node ast.Node) bool {
		name, ok := node.(*ast.IdentifierNode)
		return ok && slices.Contains([]string{"question", "answer", "model"}, name.Value)
	}
	wanted, err := s.apply(c, new(eval.Answer))
	return err == nil && !wanted && ast.Find(s.filter.Node(), isUnknown) == nil
}

// satisfied reads the user's own view of an answer, and says so if it cannot.
func (s *screen) satisfied(satisfaction, escalated string) (_ *bool, note string) {
	if !text.Blank(escalated) {
		if yes, err := dataset.ParseBool(escalated); err != nil {
			note = "escalated is neither true nor false, and was ignored"
		} else if yes {
			return new(false), ""
		}
	}
	if text.Blank(satisfaction) {
		return nil, note
	}
	if score, err := dataset.ParseNumber(satisfaction); err == nil && s.SatisfiedAt != nil {
		return new(score >= *s.SatisfiedAt), note
	} else if err == nil {
		return nil, "a satisfaction score was ignored; set monitor.satisfied_at to the lowest good one"
	}
	if yes, err := dataset.ParseBool(satisfaction); err == nil {
		return &yes, note
	}
	return nil, "satisfaction is neither a number nor true or false, and was ignored"
}

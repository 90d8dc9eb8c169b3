package judge

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/problem"
)

// Last returns the judge of a cascade that decides what the others leave. Any other judge is its own last.
func (c Config) Last() Config {
	if len(c.Cascade) == 0 {
		return c
	}
	return c.Cascade[len(c.Cascade)-1]
}

// stageNames tells apart the stages that are one model.
func (c Config) stageNames() (names []string) {
	for i, stage := range c.Cascade {
		name := stage.Info().Name
		if slices.Contains(names, name) {
			name = fmt.Sprintf("%s (%d)", name, i+1)
		}
		names = append(names, name)
	}
	return names
}

func (c Config) cascadeInfo() eval.PartInfo {
	var fingerprints []string
	for _, info := range Infos(c.Cascade) {
		fingerprints = append(fingerprints, info.Fingerprint)
	}
	return eval.PartInfo{
		Kind:        "cascade",
		Name:        strings.Join(c.stageNames(), " → "),
		Model:       c.Last().Model,
		Stages:      c.stageNames(),
		Code:        eval.CodeOf(Infos(c.Cascade)...),
		Fingerprint: eval.Fingerprint(fingerprints...),
	}
}

func (c Config) validateCascade(dir string) error {
	if !reflect.DeepEqual(c, Config{Config: llm.Config{At: c.At}, Cascade: c.Cascade}) {
		return c.At.Errorf("a cascade has no settings of its own; move them into its judges")
	}
	if len(c.Cascade) < 2 {
		return c.At.Errorf("a cascade needs at least two judges, the cheapest first; add one, or name the judge directly")
	}
	var problems problem.List
	for i, stage := range c.Cascade {
		givesScores := stage.VerdictFirst || stage.Classifier != "" || stage.isFunction()
		switch {
		case stage.Cascade != nil:
			problems.Add(stage.At.Errorf("a cascade cannot hold another; list all the judges in one"))
		case !givesScores && i < len(c.Cascade)-1:
			problems.Add(stage.At.Errorf("this judge gives no score, so it could never decide; add verdict_first: true"))
		default:
			problems.Add(stage.At.Wrap(stage.Validate(dir)))
		}
	}
	return problems.Err()
}

// openCascade returns the last judge, which holds the cheaper ones.
func (c Config) openCascade(session *llm.Session, dir string) (Member, error) {
	stages := make([]Member, len(c.Cascade))
	for i, name := range c.stageNames() {
		var err error
		stages[i], err = c.Cascade[i].Open(session, dir)
		if err != nil {
			return Member{}, c.Cascade[i].At.Wrap(err)
		}
		stages[i].stage = name
	}
	last := stages[len(stages)-1]
	last.cheaper = stages[:len(stages)-1]
	return last, nil
}

// Cheaper returns the judges that come before the last in a criterion's cascade, each as a judge by itself.
func (j *Judge) Cheaper(c *Criterion) (stages []*Judge) {
	j = j.of(c.info.Name)
	for _, p := range j.panelists {
		for _, m := range p.cheaper {
			stage := *j
			stage.panelists, stage.own = []panelist{{m, p.key}}, nil
			stages = append(stages, &stage)
		}
	}
	return stages
}

// A Band is the range of scores in which a cheap judge is unsure, and leaves the answer to the next.
type Band struct {
	FailBelow float64 `yaml:"fail_below" json:"fail_below"`
	PassAbove float64 `yaml:"pass_above" json:"pass_above"`
}

// Decide returns the outcome of a grade whose score lies outside the band, and otherwise "".
func (b Band) Decide(g eval.Grade) eval.Outcome {
	switch {
	case g.Score == nil || !g.Outcome.Resolved():
		return ""
	case *g.Score > b.PassAbove:
		return eval.Pass
	case *g.Score < b.FailBelow:
		return eval.Fail
	}
	return ""
}

// gradeInStages asks each cheap judge that has a band, until one is sure, and else the last judge.
func (g grader) gradeInStages(ctx context.Context, c *eval.Case, a *eval.Answer) (eval.Grade, error) {
	var earlier []eval.Grade
	for i, stage := range g.judge.Cheaper(g.Criterion) {
		if i >= len(g.alignment.Bands) {
			break
		}
		cheap := grader{g.Criterion, stage}
		grade, err := cheap.poll(ctx, c, a)
		if err != nil {
			return grade, err
		}
		band := g.alignment.Bands[i]
		if outcome := band.Decide(grade); outcome != "" {
			threshold := map[eval.Outcome]float64{eval.Pass: band.PassAbove, eval.Fail: band.FailBelow}[outcome]
			return cheap.explained(ctx, c, a, withSpending(withOutcome(grade, outcome, threshold), earlier...))
		}
		earlier = append(earlier, grade)
	}
	grade, err := g.poll(ctx, c, a)
	if err != nil {
		return grade, err
	}
	return g.explained(ctx, c, a, withSpending(AtThreshold(grade, g.alignment.Threshold), earlier...))
}

// withSpending adds to a grade what other calls about the same answer took.
func withSpending(grade eval.Grade, others ...eval.Grade) eval.Grade {
	for _, other := range others {
		if other.Usage != nil {
			sum := *other.Usage
			sum.Add(grade.Usage)
			grade.Usage = &sum
		}
		grade.LatencyMS += other.LatencyMS
		grade.Cached = grade.Cached && other.Cached
	}
	return grade
}

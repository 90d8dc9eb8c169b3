package change

import (
	"context"
	"errors"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
)

// openCase returns the pairs of one case, not yet judged.
func openCase(
	ctx context.Context,
	proj *project.Project,
	opt CompareOptions,
	id string,
) (*comparer, []*eval.Pair, error) {
	c, err := openComparer(ctx, proj, opt)
	if err != nil {
		return nil, nil, err
	}
	if _, ok := c.newer.Header().Position(id); !ok {
		return nil, nil, problem.Errorf("run %d has no case %q; name one that both runs have", c.newer.Header().ID, id)
	}
	if c.wasInHoldout(id) && !opt.Reveal {
		return nil, nil, problem.Errorf("case %q is in the holdout, whose texts are hidden; add --reveal", id)
	}
	pairs, reason, err := c.match(ctx, id)
	if err == nil && len(pairs) == 0 {
		err = problem.Errorf("case %q has no pair: it is %s", id, unpairedReasons[reason])
	}
	return c, pairs, err
}

// CompareCase compares the answers to one case, and returns its pairs whole: with texts, prompts and
// replies. It stores no comparison.
func CompareCase(
	ctx context.Context,
	proj *project.Project,
	opt CompareOptions,
	id string,
) (_ *PairDetail, err error) {
	c, pairs, err := openCase(ctx, proj, opt, id)
	if err == nil {
		c.parts, err = proj.Connect(ctx, project.Needs{Judge: true, Since: c.header.Started})
	}
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, c.parts.Close()) }()
	d := &PairDetail{Comparing: *c.header.Comparing}
	for _, p := range pairs {
		if err := c.judge(ctx, p); err != nil {
			return nil, err
		}
		d.Pairs = append(d.Pairs, reviewPair(c.reviews, p))
	}
	return d, nil
}

// DecidePair records a person's decision on a case's pair, and returns the file that it went to. It asks
// no judge. trial may be nil where all have the same answers, and the criterion "" where there is one.
func DecidePair(
	ctx context.Context,
	proj *project.Project,
	opt CompareOptions,
	id string,
	trial *int,
	d project.Review,
) (path string, err error) {
	c, pairs, err := openCase(ctx, proj, opt, id)
	if err != nil {
		return "", err
	}
	pairs = slices.DeleteFunc(
		pairs,
		func(p *eval.Pair) bool { return p.Error != "" || trial != nil && p.Number != *trial },
	)
	if len(pairs) == 0 {
		return "", problem.Errorf("case %q has no such trial with an answer in both runs", id)
	}
	texts := pairs[0].Texts
	if slices.ContainsFunc(pairs, func(p *eval.Pair) bool {
		return eval.CompareAnswers(p.Texts.Old, texts.Old) != 0 || eval.CompareAnswers(p.Texts.New, texts.New) != 0
	}) {
		return "", problem.Errorf("the trials of case %q have different answers; choose one with --trial", id)
	}
	var names []string
	for _, rubric := range judge.Applicable(c.rubrics, c.planned(id), texts) {
		names = append(names, rubric.Info().Name)
	}
	if d.Criterion == "" && len(names) == 1 {
		d.Criterion = names[0]
	} else if !slices.Contains(names, d.Criterion) {
		return "", problem.Errorf(
			"--criterion must name what the pair is compared by; %s",
			problem.Suggest(d.Criterion, names),
		)
	}
	files := proj.Suite.LabelFiles()
	if _, err := project.RecordPairReview(files, texts, d); err != nil {
		return "", err
	}
	return files.PathFor(d.Rater)
}

// A PairDetail is the pairs of one case, whole.
type PairDetail struct {
	eval.Comparing
	Pairs []*ReviewedPair `json:"pairs"`
}

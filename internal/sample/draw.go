package sample

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/label"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/summary"
	"github.com/gavel-eval/gavel/internal/text"
)

// The usual number of answers in a sample, and the largest.
const (
	DefaultSize = 50
	maxSize     = 1000
)

// Options say what to draw.
type Options struct {
	// Size is the number of answers, or pairs.
	Size int
	// Criterion, unless it is "", is the only one to label by.
	Criterion string
	// Tags, unless it is empty, keeps the sample to the cases with one of them.
	Tags []string
	// Against, if set, is an older run, with whose answers the run's are paired.
	Against eval.Run
	// Doubtful draws the unlabelled answers of which the judge was least sure, in place of random ones.
	Doubtful bool
}

// A sampler turns cases into tasks.
type sampler struct {
	Options
	run      eval.Run
	files    *label.Files
	seed     string
	criteria []string
	rubrics  []*judge.Pairwise
}

// Draw returns a random sample of a run, with each bucket and locale in proportion and one answer a
// case. Asked again, it returns the same sample, grown to the size if that is larger.
func Draw(ctx context.Context, s *suite.Suite, run eval.Run, opt Options) (*Sample, error) {
	d, err := newSampler(s, run, opt)
	if err != nil {
		return nil, err
	}
	files := s.LabelFiles()
	sample, err := Open(files, d.name())
	if errors.Is(err, ErrNone) {
		sample = newSample(files, d.name())
	} else if err != nil {
		return nil, err
	}
	draw, origin := d.atRandom, label.Random
	if opt.Doubtful {
		draw, origin = d.mostDoubtful, label.Doubtful
	}
	subjects, err := draw(ctx, sample.cases())
	if err != nil {
		return nil, err
	}
	now := time.Now()
	for _, subject := range subjects {
		sample.Tasks = append(sample.Tasks, &Task{Subject: subject, Run: d.drawnFrom(), Origin: origin, Drawn: now})
	}
	switch {
	case len(sample.Tasks) == 0 && opt.Against != nil:
		return nil, problem.Errorf(
			"the two runs have no case, outside the holdout, that they answered differently; choose other runs",
		)
	case len(sample.Tasks) == 0 && opt.Doubtful:
		return nil, problem.Errorf(
			"the run has no unlabelled answer, outside the holdout, with a verdict; choose another run",
		)
	case len(sample.Tasks) == 0:
		return nil, problem.Errorf("the run has no answer, outside the holdout, that reached the judge; choose another run")
	case len(subjects) == 0:
		return sample, nil
	}
	if err := sample.save(); err != nil {
		return nil, err
	}
	return Open(files, sample.Name) // as every rater will read it
}

func newSampler(s *suite.Suite, run eval.Run, opt Options) (*sampler, error) {
	opt.Tags = slices.Compact(slices.Sorted(slices.Values(opt.Tags)))
	d := &sampler{Options: opt, run: run, files: s.LabelFiles(), seed: nameOf(run)}
	return d, d.prepare(s)
}

// atRandom returns what there is to label in further cases, until those that the sample has make up its size.
func (d *sampler) atRandom(ctx context.Context, have map[string]bool) (drawn []label.Subject, err error) {
	for _, c := range order(d.population(), d.seed) {
		if len(have) >= d.Size {
			break
		}
		if have[c.ID] {
			continue
		}
		subjects, err := d.subjects(ctx, c)
		if err != nil {
			return nil, err
		}
		if len(subjects) > 0 {
			drawn, have[c.ID] = append(drawn, subjects...), true
		}
	}
	return drawn, nil
}

func (d *sampler) prepare(s *suite.Suite) (err error) {
	if d.Doubtful && d.Against != nil {
		return problem.Errorf("doubtful answers are drawn one by one, and not in pairs; choose one or the other")
	}
	if d.Size < 1 || d.Size > maxSize {
		return problem.Errorf("the size is %d; a sample holds from 1 to %d answers", d.Size, maxSize)
	}
	for _, run := range []eval.Run{d.run, d.Against} {
		if run == nil {
			continue
		}
		if h := run.Header(); h.End == nil || h.End.Stopped != "" {
			return problem.Errorf(
				"run %d has not finished, so a sample of it would not be random; wait, or finish it with %s",
				h.ID,
				hint.Resume(h.ID),
			)
		}
	}
	if err := d.checkTags(); err != nil {
		return err
	}
	if d.Against != nil && d.Criterion == "" {
		d.rubrics, err = s.CompareRubrics()
		return err
	}
	if d.Against != nil {
		rubric, err := s.Pairwise(d.Criterion)
		d.rubrics = []*judge.Pairwise{rubric}
		return err
	}
	for _, g := range d.run.Header().Graders {
		_, unknown := d.files.Criterion(g.Name, false)
		if g.Kind == eval.Criterion && unknown == nil && d.files.Uses(g.Name) {
			d.criteria = append(d.criteria, g.Name)
		}
	}
	switch {
	case len(d.criteria) == 0:
		return problem.Errorf(
			"no criterion of this suite graded the run, so there is nothing for people to label; add criteria and a judge",
		)
	case d.Criterion == "":
	case !slices.Contains(d.criteria, d.Criterion):
		return problem.Errorf("the run has no criterion %q; %s", d.Criterion, problem.Suggest(d.Criterion, d.criteria))
	default:
		d.criteria = []string{d.Criterion}
	}
	return nil
}

func (d *sampler) checkTags() error {
	known := map[string]bool{}
	for _, c := range d.run.Header().Plan {
		for _, tag := range c.Tags {
			known[tag] = true
		}
	}
	for _, tag := range d.Tags {
		switch {
		case len(known) == 0:
			return problem.Errorf("no case of the run has a tag; draw the sample without one")
		case !known[tag]:
			fix := problem.Suggest(tag, slices.Sorted(maps.Keys(known)))
			return problem.Errorf("no case of the run has the tag %q; %s", tag, fix)
		}
	}
	return nil
}

// drawnFrom names what the sample is a random sample of. A sample of some tags, or of doubtful answers, is not one of
// the whole run, so its labels must not correct the run's pass rates.
func (d *sampler) drawnFrom() string {
	from := d.run.Header().UID
	if len(d.Tags) > 0 {
		from += " tagged " + strings.Join(d.Tags, ", ")
	}
	if d.Doubtful {
		from += " in doubt"
	}
	return from
}

// nameOf tells runs of different stores apart, such as those of CI, which are all run 1.
func nameOf(run eval.Run) string {
	if traffic := project.TrafficOf(run); traffic != nil {
		return "traffic-" + traffic.From + "-to-" + traffic.To
	}
	return fmt.Sprintf("run-%d-%.6s", run.Header().ID, eval.Fingerprint(run.Header().UID))
}

func (d *sampler) name() string {
	parts := []string{d.seed}
	if d.Against != nil {
		parts = append(parts, "against", nameOf(d.Against))
	}
	if d.Doubtful {
		parts = append(parts, "doubtful")
	}
	if len(d.Tags) > 0 { // the hash keeps apart tags that a file's name spells alike
		words := text.Words(text.Clip(strings.Join(d.Tags, " "), 40))
		parts = slices.Concat(parts, []string{"tag"}, words, []string{eval.Fingerprint(d.Tags...)[:4]})
	}
	return strings.Join(append(parts, text.Words(d.Criterion)...), "-")
}

// population leaves out the holdout, whose texts stay unread, and traffic that was taken for its
// stakes and not at random.
func (d *sampler) population() (cases []*eval.Planned) {
	plan := d.run.Header().Plan
	traffic := project.TrafficOf(d.run)
	graded := func(name string) bool { return slices.Contains(d.criteria, name) }
	for i := range plan {
		c := &plan[i]
		if len(d.Tags) > 0 && !slices.ContainsFunc(c.Tags, func(tag string) bool { return slices.Contains(d.Tags, tag) }) {
			continue
		}
		if c.Split != eval.Holdout && (traffic == nil || traffic.Entries[i].Sampled) &&
			(d.Against != nil || slices.ContainsFunc(c.Graders, graded)) {
			cases = append(cases, c)
		}
	}
	return cases
}

// order shuffles each bucket and locale, and spreads it evenly over the whole from a random offset.
// So every start of the order is in proportion, and a rater who stops early leaves a fair sample.
func order(cases []*eval.Planned, seed string) []*eval.Planned {
	type entry struct {
		*eval.Planned
		place float64
	}
	byPlace := func(a, b entry) int { return cmp.Compare(a.place, b.place) }
	strata := map[[2]string][]entry{}
	for _, c := range cases {
		key := [2]string{c.Bucket, c.Locale}
		strata[key] = append(strata[key], entry{c, eval.UniformHash("sample", seed, c.ID)})
	}
	all := make([]entry, 0, len(cases))
	for key, stratum := range strata {
		slices.SortFunc(stratum, byPlace)
		offset := eval.UniformHash("offset", seed, key[0], key[1])
		for rank, e := range stratum {
			all = append(all, entry{e.Planned, (float64(rank) + offset) / float64(len(stratum))})
		}
	}
	slices.SortFunc(all, byPlace)
	ordered := make([]*eval.Planned, len(all))
	for i, e := range all {
		ordered[i] = e.Planned
	}
	return ordered
}

// subjects returns what there is to label in one of a case's trials, chosen at random.
func (d *sampler) subjects(ctx context.Context, c *eval.Planned) ([]label.Subject, error) {
	trials, err := d.run.Case(ctx, c.ID)
	if err != nil {
		return nil, err
	}
	var byTrial [][]label.Subject
	if d.Against == nil {
		byTrial = d.answers(trials)
	} else {
		byTrial, err = d.pairs(ctx, c, trials)
	}
	if err != nil {
		return nil, err
	}
	byTrial = slices.DeleteFunc(byTrial, func(list []label.Subject) bool {
		return len(list) == 0 || !hasQuestion(list[0].Case)
	})
	if len(byTrial) == 0 {
		return nil, nil
	}
	return byTrial[int(eval.UniformHash("trial", d.seed, c.ID)*float64(len(byTrial)))], nil
}

func hasQuestion(c *eval.Case) bool {
	return c != nil && strings.TrimSpace(c.QuestionWithFiles()) != ""
}

// answers never looks at which verdict the judge gave, only at whether it was asked.
func (d *sampler) answers(trials []*eval.Trial) [][]label.Subject {
	byTrial := make([][]label.Subject, len(trials))
	for i, t := range trials {
		for _, name := range d.criteria {
			if g := t.Grade(name); g != nil && g.Outcome != eval.Skipped && t.Error == "" && t.Answer != nil {
				byTrial[i] = append(byTrial[i], label.Subject{Case: t.Case, Criterion: name, Answer: t.Answer})
			}
		}
	}
	return byTrial
}

func (d *sampler) pairs(ctx context.Context, c *eval.Planned, trials []*eval.Trial) ([][]label.Subject, error) {
	pairs, _, err := summary.MatchAnswers(ctx, d.Against, c, trials)
	byTrial := make([][]label.Subject, len(pairs))
	for i, p := range pairs {
		if p.Error != "" || eval.CompareAnswers(p.Texts.Old, p.Texts.New) == 0 {
			continue
		}
		a, b := p.Texts.Old, p.Texts.New
		if eval.UniformHash("side", d.seed, c.ID) < 0.5 {
			a, b = b, a
		}
		for _, rubric := range judge.Applicable(d.rubrics, c, p.Texts) {
			byTrial[i] = append(
				byTrial[i],
				label.Subject{Case: p.Texts.Case, Criterion: rubric.Info().Name, Answer: a, AnswerB: b},
			)
		}
	}
	return byTrial, err
}

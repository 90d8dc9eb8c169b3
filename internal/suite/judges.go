package suite

import (
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/llm"
)

// newCriterion builds a criterion, with what `gavel align` has taught its judge.
func (s *Suite) newCriterion(name string) (*judge.Criterion, error) {
	c, err := judge.NewCriterion(name, s.Criteria[name], s.Dir)
	if err != nil {
		return nil, err
	}
	alignment, err := judge.ReadAlignment(judge.AlignmentFile(s.Dir, name))
	if alignment == nil {
		return c, err
	}
	if !alignment.Fits(c, s.Judge) {
		s.outdatedAlignments[name] = true
		return c, nil
	}
	return c.Aligned(*alignment)
}

// JudgeOf returns a criterion's own judge, or else the suite's. It is empty if there is neither.
func (s *Suite) JudgeOf(c *judge.Criterion) []judge.Config {
	if own := c.Config().Judge; own != nil {
		return own
	}
	return s.Judge
}

// HasJudge reports whether the suite, or any of its criteria, has a judge.
func (s *Suite) HasJudge() bool {
	return len(s.Judge) > 0 || slices.ContainsFunc(s.CriterionNames(), func(name string) bool {
		return s.criteria[name].Config().Judge != nil
	})
}

// checkJudged refuses criteria of which one has no judge, or one that cannot judge it.
func (s *Suite) checkJudged(graders []*eval.GraderInfo) error {
	lacksOwn := func(g *eval.GraderInfo) bool { return g.Kind == eval.Criterion && g.Judges == nil }
	if len(s.Judge) == 0 && slices.ContainsFunc(graders, lacksOwn) {
		return s.noJudge()
	}
	return s.checkClassifiers(graders)
}

func (s *Suite) noJudge() error {
	return s.At.Errorf(
		"criteria need a judge, and none is set; add one, such as judge: {model: openai:gpt-5.4-mini-2026-03-17}",
	)
}

// OpenJudge connects to the suite's judge, and to each criterion's own. With a nil cache, every verdict is fresh.
func (s *Suite) OpenJudge(session *llm.Session, cache judge.Cache) (*judge.Judge, error) {
	if !s.HasJudge() {
		return nil, s.noJudge()
	}
	members, err := s.openMembers(session, s.Judge)
	if err != nil {
		return nil, err
	}
	j := judge.New(members, cache)
	for _, name := range s.CriterionNames() {
		own, err := s.openMembers(session, s.criteria[name].Config().Judge)
		if err != nil {
			return nil, err
		}
		if own != nil {
			j.Assign(name, own)
		}
	}
	return j, nil
}

func (s *Suite) openMembers(session *llm.Session, configs []judge.Config) (members []judge.Member, err error) {
	for _, cfg := range configs {
		member, err := s.withFiles(cfg).Open(session, s.Dir)
		if err != nil {
			return nil, cfg.At.Wrap(err)
		}
		if err := member.UseBatches(); err != nil {
			return nil, err
		}
		members = append(members, member)
	}
	return members, nil
}

// JudgeInfos describes the suite's judge, or each member of a panel.
func (s *Suite) JudgeInfos() []eval.PartInfo {
	return append([]eval.PartInfo{}, judge.Infos(s.Judge)...)
}

// HasOutdatedAlignment reports whether the criterion with this fingerprint goes without its alignment, as that was
// fitted for another rubric or judge.
func (s *Suite) HasOutdatedAlignment(name, fingerprint string) bool {
	s.criteriaMu.Lock()
	defer s.criteriaMu.Unlock()
	return s.outdatedAlignments[name] && s.criteria[name].Info().Fingerprint == fingerprint
}

// warnOfAlignments names the header's criteria whose alignment is not used.
func (s *Suite) warnOfAlignments(h *eval.Header) {
	for _, g := range h.Graders {
		if s.outdatedAlignments[g.Name] {
			h.Warn(
				"The alignment of %s was fitted for another rubric or judge, so it is not used. Run %s, or delete it.",
				g.Name, hint.Gavel("align"),
			)
		}
	}
}

// checkClassifiers refuses a classifier that is asked what it cannot answer, or two things that it cannot tell apart.
func (s *Suite) checkClassifiers(graders []*eval.GraderInfo) error {
	taken := map[string]string{}
	for _, g := range graders {
		c := s.criteria[g.Name]
		if c == nil || g.Kind != eval.Criterion {
			continue
		}
		if err := c.CheckClassifiers(s.JudgeOf(c)); err != nil {
			return err
		}
		task := c.ClassifierTask(s.JudgeOf(c))
		if other := taken[task]; task != "" && other != "" {
			return s.JudgeOf(c)[0].At.Errorf("a classifier reads no rubric, so it would give %s and %s the same verdict; "+
				"give one of them a judge of its own", other, g.Name)
		}
		taken[task] = g.Name
	}
	return nil
}

// checkIndependent applies where the app under test is itself a grader. It refuses a judge with the app's model, which
// would make the same mistakes and so find none.
func (s *Suite) checkIndependent(graders []*eval.GraderInfo, appModel string) error {
	for _, g := range graders {
		c := s.criteria[g.Name]
		if c == nil || g.Kind != eval.Criterion || c.Config().Guard == nil || *c.Config().Guard {
			continue
		}
		for _, member := range s.JudgeOf(c) {
			for _, stage := range append([]judge.Config{member}, member.Cascade...) {
				if llm.SameModel(stage.Model, appModel) {
					return stage.At.Errorf("the app is itself a grader, as %s has guard: false, and its model %s would "+
						"agree with its own mistakes; choose another model as the judge", g.Name, appModel)
				}
			}
		}
	}
	return nil
}

// WritingModel returns the model for a command that writes text: the named one, or else that of the first judge.
// Its Model is empty if there is neither.
func (s *Suite) WritingModel(name string) llm.Config {
	return llm.Choose(name, calledModels(s.Judge)...)
}

// AnyModel is [Suite.WritingModel], and falls back on the simulated user's model and then the app's.
func (s *Suite) AnyModel(name string) llm.Config {
	models := calledModels(s.Judge)
	if s.Simulator != nil {
		models = append(models, calledModels([]judge.Config{*s.Simulator})...)
	}
	if t := s.Target; t != nil && t.Kind() == "" && t.HTTP == nil && t.Func == nil {
		models = append(models, t.Config)
	}
	return llm.Choose(name, models...)
}

// calledModels leaves out a model that a function only declares. Gavel was not told to contact that one, and the
// function may reach it by a private route.
func calledModels(judges []judge.Config) (models []llm.Config) {
	for _, j := range judges {
		if last := j.Last(); last.Kind() == "" && last.Func == nil {
			models = append(models, last.Config)
		}
	}
	return models
}

package suite

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/text"
)

// admitFiles refuses a planned case whose files a judge, or the simulated user, could not be shown.
func (p *planner) admitFiles(c *eval.Case, recorded *eval.Answer, graders []string) error {
	if !c.HasFiles() && !recorded.HasFiles() {
		return nil
	}
	for _, name := range graders {
		criterion := p.criteria[name]
		if criterion == nil {
			continue
		}
		if err := criterion.CheckFiles(p.JudgeOf(criterion), c, recorded); err != nil {
			return err
		}
		if !criterion.SeesFiles() {
			p.unseenBy[name] = true
			continue
		}
		for _, member := range p.JudgeOf(criterion) {
			p.getsFiles.Store(member.Last().Info().Fingerprint, true)
		}
	}
	if c.Simulate == nil || !p.callsTarget() {
		return nil
	}
	var files []eval.File
	for f := range c.Files() {
		files = append(files, *f)
	}
	p.getsFiles.Store(p.Simulator.Info().Fingerprint, true)
	if err := p.Simulator.CheckFiles(files); err != nil {
		return fmt.Errorf("the simulator %w", err)
	}
	return nil
}

// warnOfUnseenFiles names the criteria that grade cases with files, and are not shown them.
func (p *planner) warnOfUnseenFiles() {
	if names := slices.Sorted(maps.Keys(p.unseenBy)); len(names) > 0 {
		h := p.plan.Header
		h.Warnings = append(
			h.Warnings,
			fmt.Sprintf("The judge does not see the attached files for %s about the words alone: %s.",
				text.Count(len(names), "rubric"), strings.Join(names, ", ")),
		)
	}
}

// withFiles marks a judge, or a simulator, that a planned case will show files to.
func (s *Suite) withFiles(cfg judge.Config) judge.Config {
	_, cfg.GetsFiles = s.getsFiles.Load(cfg.Info().Fingerprint)
	return cfg
}

// TargetMedia returns which files the target takes, if it is a model, and what they cost.
func (s *Suite) TargetMedia() llm.Media {
	if s.target == nil {
		return llm.Media{}
	}
	return s.target.Media()
}

package summary

import (
	"slices"

	"github.com/gavel-eval/gavel/eval"
)

// A Cascade says which of its judges decided a criterion's grades.
type Cascade struct {
	Grades int `json:"grades"`
	// Stages has the cheapest judge first.
	Stages []Stage `json:"stages"`
	// Saved is what the grades that the last judge was spared would have cost at its mean, less what they did cost.
	// It is nil where that judge made no call with a price.
	Saved *float64 `json:"saved"`

	// paid counts the last judge's grades that have a cost.
	paid                 int
	lastCost, sparedCost float64
}

// A Stage is one judge of a cascade.
type Stage struct {
	Judge   string `json:"judge"`
	Decided int    `json:"decided"`
}

// noteCascades counts who decided the grades of a trial.
func (s *Summary) noteCascades(t *eval.Trial) {
	for i := range t.Grades {
		g := &t.Grades[i]
		if g.DecidedBy == "" {
			continue
		}
		if s.Cascades[g.Name] == nil {
			s.Cascades[g.Name] = newCascade(s.Header.Grader(g.Name).JudgesOf(s.Header.Judges))
		}
		s.Cascades[g.Name].add(g)
	}
}

func newCascade(judges []eval.PartInfo) *Cascade {
	c := new(Cascade)
	for _, j := range judges {
		for _, name := range j.Stages {
			c.Stages = append(c.Stages, Stage{Judge: name})
		}
	}
	return c
}

func (c *Cascade) add(g *eval.Grade) {
	i := slices.IndexFunc(c.Stages, func(stage Stage) bool { return stage.Judge == g.DecidedBy })
	if i < 0 {
		return
	}
	c.Grades++
	c.Stages[i].Decided++
	last := len(c.Stages) - 1
	switch {
	case g.Usage == nil:
	case i < last:
		c.sparedCost += g.Usage.Cost
	case g.Usage.Cost > 0:
		c.paid++
		c.lastCost += g.Usage.Cost
	}
	if c.paid > 0 {
		spared := float64(c.Grades - c.Stages[last].Decided)
		c.Saved = new(spared*c.lastCost/float64(c.paid) - c.sparedCost)
	}
}

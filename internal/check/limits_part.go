package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gavel-eval/gavel/eval"
)

// A partLimit is a limit on a tool or an agent, in place of the whole answer.
type partLimit struct {
	limit       kind
	tool, agent string
}

func (c *Config) limitOnPart(limit kind) (partLimit, error) {
	p := partLimit{limit, c.Tool, c.Agent}
	isLimit := c.MaxLatency != nil || c.MaxTokens != nil || c.MaxOutputTokens != nil || c.MaxCost != nil
	switch {
	case !isLimit || c.Field != "":
		return p, errors.New("tool and agent are for max_latency_ms, max_tokens, max_output_tokens and max_cost; remove them")
	case p.tool != "" && p.agent != "":
		return p, errors.New("the limit names both a tool and an agent; make each a check of its own")
	}
	return p, nil
}

func (p partLimit) String() string {
	if p.tool != "" {
		return "each call of " + p.tool
	}
	return "the agent " + p.agent
}

// uses returns the steps of each call of the tool, or all those of the agent as one use.
func (p partLimit) uses(t *eval.Transcript) (uses [][]int) {
	var own []int
	for number, s := range t.All() {
		if p.tool != "" && s.Kind == eval.ToolStep && s.Name == p.tool {
			uses = append(uses, t.WithInner([]int{number}))
		} else if p.agent != "" && s.Agent == p.agent {
			own = append(own, number)
		}
	}
	if own != nil {
		return [][]int{t.WithInner(own)}
	}
	return uses
}

// build makes a rule that skips a trial which did not use the tool or the agent.
func (p partLimit) build(b *Builder) (rule, error) {
	limit, err := p.limit.build(b)
	grade := func(ctx context.Context, c *eval.Case, a *eval.Answer) (eval.Grade, error) {
		t, worst := a.Steps(), skipped()
		for _, use := range p.uses(t) {
			g, err := limit.grade(ctx, c, consumedBy(t, use))
			if err != nil {
				return g, err
			}
			if g.Outcome == eval.Fail {
				g.Explanation, g.At = fmt.Sprintf(
					"%s: %s",
					cmp.Or(p.tool, p.agent),
					g.Explanation,
				), []eval.Place{
					t.Place(slices.Min(use)),
				}
				return g, nil
			}
			if worst.Outcome != eval.Error {
				worst = g
			}
		}
		namesAgents := slices.ContainsFunc(t.Steps, func(s eval.Step) bool { return s.Agent != "" })
		if a.Failure() == nil && (t.Unreported(eval.ToolStep) != 0 || t.Gap() != "" || p.agent != "" && !namesAgents) {
			return unreported("the steps of " + p.String()), nil
		}
		return worst, nil
	}
	return rule{"For " + p.String() + ": " + limit.description, append(limit.settings, p.tool, p.agent), grade}, err
}

// consumedBy returns an answer with only the time and the usage of some steps. Time in which several ran counts once.
func consumedBy(t *eval.Transcript, numbers []int) *eval.Answer {
	a := &eval.Answer{Usage: new(eval.Usage)}
	slices.SortStableFunc(numbers, func(a, b int) int {
		return cmp.Or(t.Step(a).Turn-t.Step(b).Turn, cmp.Compare(t.Step(a).StartMS, t.Step(b).StartMS))
	})
	turn, countedTo := 0, 0.0
	for _, number := range numbers {
		s := t.Step(number)
		a.Usage.Add(s.Usage)
		if s.Turn != turn || s.StartMS == 0 && t.CallAround(number) == 0 { // steps with no start ran one after another
			turn, countedTo = s.Turn, 0
		}
		end := s.StartMS + s.LatencyMS
		a.LatencyMS += max(0, end-max(s.StartMS, countedTo))
		countedTo = max(countedTo, end)
	}
	return a
}

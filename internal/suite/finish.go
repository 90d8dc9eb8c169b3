package suite

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/text"
)

func (p *planner) finish() error {
	if err := p.problems.Err(); err != nil {
		return err // what follows would only echo these
	}
	p.plan.Has = p.has()
	p.gatherPlan()
	h, sel := p.plan.Header, p.opt.Selection
	if len(p.byID) == 0 {
		return p.At.Errorf("there is no case in %s; add some", text.Names(p.Cases, 5))
	}
	h.Graders, h.Rules = p.inventory.graders, p.rules(&p.inventory, &p.problems)
	h.ExcuseKnownFailures(h.Rules)
	if len(p.expired) > 0 {
		h.Warnings = append(h.Warnings, fmt.Sprintf(
			"The known_failure has run out, so these count again: %s. Mend them, or set a later date.",
			text.Names(p.expired, 10),
		))
	}
	p.examples.record(h)
	p.problems.Add(p.examples.checkRules(h))
	h.Policy = p.TrustPolicy()
	h.Cases = hex.EncodeToString(p.hash.Sum(nil)[:12])
	p.problems.Add(p.describe(h, p.opt.Answers))
	if p.ignoredAnswers > 0 {
		h.Warnings = append(
			h.Warnings,
			fmt.Sprintf(
				"The suite has a target, so the recorded answers in %s were ignored.",
				text.Count(p.ignoredAnswers, "row"),
			),
		)
	}
	for _, locale := range slices.Sorted(maps.Keys(p.undeclared)) {
		h.Warnings = append(h.Warnings, fmt.Sprintf(
			"The suite declares no locale %q, so no locale's rule covers its %s; correct it, or add it under locales.",
			locale, text.Count(p.undeclared[locale], "case"),
		))
	}
	checkSelected("--bucket", sel.Buckets, p.inventory.buckets, &p.problems)
	checkSelected("--tag", sel.Tags, p.inventory.tags, &p.problems)
	checkSelected("--locale", sel.Locales, p.inventory.locales, &p.problems)
	checkSelected("--source", sel.Sources, p.inventory.sources, &p.problems)
	checkSelected("--split", sel.Splits, p.inventory.splits, &p.problems)
	if !p.opt.CasesMayBeGone {
		checkSelected("--case", sel.Cases, p.byID, &p.problems)
	}
	for position := range h.Plan {
		p.problems.Add(p.numberTrials(position))
	}
	if err := p.problems.Err(); err != nil || len(h.Plan) > 0 {
		eval.Compact(h.Plan)
		return cmp.Or(err, p.plan.spool.Flush())
	}
	if len(p.examples.leftOut) > 0 {
		return problem.Errorf("every selected case is an example in an examples_file; add cases that are not")
	}
	if h.HeldOut > 0 {
		return problem.Errorf("no case is selected; loosen the filters, or add --split all to take the holdout too")
	}
	return problem.Errorf("no case is selected: none matches all the filters together; loosen them")
}

// gatherPlan moves the planned cases into the header.
func (p *planner) gatherPlan() {
	h := p.plan.Header
	h.Plan = slices.Grow(h.Plan, len(p.planned))
	for _, planned := range p.planned {
		h.Plan = append(h.Plan, *planned)
	}
	p.planned = nil
}

// has returns [Plan.Has], which must not keep the planner's index of every case in memory.
func (p *planner) has() func(id string) bool {
	h, unselected := p.plan.Header, map[string]bool{}
	for id, first := range p.byID {
		if first.position < 0 {
			unselected[id] = true
		}
	}
	return func(id string) bool {
		_, planned := h.Position(id)
		return planned || unselected[id]
	}
}

// numberTrials settles which trials a case has.
func (p *planner) numberTrials(position int) error {
	planned, asked := &p.plan.Header.Plan[position], p.opt.Selection.Trials
	wanted := 1
	if p.Trials != nil {
		wanted = *p.Trials
	}
	wanted = cmp.Or(asked, wanted)
	if wanted < 1 || wanted > MaxTrials {
		return problem.Errorf("--trials is %d; it must be from 1 to %d", wanted, MaxTrials)
	}
	if p.recorded() {
		rows := p.plan.rows[position]
		slices.SortFunc(rows, func(a, b plannedRow) int { return cmp.Compare(a.trial, b.trial) })
		for _, row := range rows {
			planned.Trials = append(planned.Trials, row.trial)
		}
		if len(rows) == 1 && rows[0].trial == 0 {
			planned.Trials[0] = 1
		}
	} else if from := p.opt.Answers; from != nil {
		if at, ok := from.Position(planned.ID); ok {
			planned.Trials, wanted = from.Plan[at].Trials, asked
		}
	}
	switch have := len(planned.Trials); {
	case have == 0:
		for n := range wanted {
			planned.Trials = append(planned.Trials, n+1)
		}
	case have < wanted:
		return p.byID[planned.ID].place.Errorf("case %q has %s, and %d trials are asked for; ask for fewer, or supply more",
			planned.ID, text.Count(have, "answer"), wanted)
	case asked > 0:
		planned.Trials = planned.Trials[:asked]
	}
	return nil
}

// TrustPolicy returns the gate's settings for when a judge's verdict counts.
func (s *Suite) TrustPolicy() eval.TrustPolicy {
	return eval.TrustPolicy{Require: s.Gate.RequireCalibration, LimitedBuckets: s.Gate.LimitedBuckets}
}

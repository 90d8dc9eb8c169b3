package prompt

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/improve/search"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/stats"
	"github.com/gavel-eval/gavel/internal/target"
	"github.com/gavel-eval/gavel/internal/text"
)

// A pair is one case under the user's prompt, and under the winner.
type pair struct{ before, after *play }

// gain is how many more trials pass for certain, by one of the two tallies. A fault is never a grade, so an unresolved
// trial counts against the winner, unless the user's prompt has one too.
func (p pair) gain(of func(*play) tally) int {
	before, after, trials := of(p.before), of(p.after), len(p.before.trials)
	openBefore, openAfter := trials-before.passed-before.failed, trials-after.passed-after.failed
	return after.passed - before.passed - max(0, openBefore-openAfter)
}

func byGate(p *play) tally    { return p.tally }
func byTrusted(p *play) tally { return p.trusted }

// chanceOfGain is the p-value of the pairs' gain. Cases that ask the same are one piece of evidence, since a prompt
// that is lucky with one of them is lucky with all.
func chanceOfGain(pairs []pair, of func(*play) tally) float64 {
	byQuestion, gains := map[string]int{}, map[int]int{}
	for _, p := range pairs {
		byQuestion[p.after.question] += p.gain(of)
	}
	for _, gain := range byQuestion {
		gains[gain]++
	}
	return stats.PermutationTest(gains).Greater
}

// pairsOf returns those of the cases that both the user's prompt and the winner have run.
func (s *study) pairsOf(winner *candidate, items []*item) (pairs []pair) {
	before, after := s.played[s.start.key()], s.played[winner.key()]
	for _, it := range items {
		if before[it] != nil && after[it] != nil {
			pairs = append(pairs, pair{before[it], after[it]})
		}
	}
	return pairs
}

// conclude fills in the result, and writes the winner's files if it is adopted.
func (s *study) conclude(ctx context.Context, found *search.Result[*candidate, *play]) error {
	r, winner := s.result, found.Winner.Candidate
	r.setTried(found)
	if !found.Changed() {
		r.Reason = s.whyUnchanged(found)
		return nil
	}
	before, err := s.asRun(ctx, found.Before)
	if err != nil {
		return err
	}
	after, err := s.asRun(ctx, found.After)
	if err != nil {
		return err
	}
	tested := s.pairsOf(winner, s.cases.unseen)
	r.Before, r.After = figuresOf(before, found.Before), figuresOf(after, found.After)
	r.setMoves(tested)
	r.setChange(s.start, winner)
	r.P, r.TestUses = new(chanceOfGain(tested, byGate)), s.journal.countTest(s.cases.unseen)
	if r.TestUses > 1 {
		r.Warnings.Addf("These cases have now been the test of %d searches. Each has its own chance of a lucky win, so "+
			"add new cases, or confirm the gain on the holdout.", r.TestUses)
	}
	if r.Reason, err = s.objection(ctx, winner, before, after); r.Reason != "" || err != nil {
		return err
	}
	r.Adopted, r.Reason = true, fmt.Sprintf("it does better on cases that the search never saw (%s)", text.P(*r.P))
	if chanceOfGain(tested, byTrusted) > stats.Alpha {
		r.Warnings.Addf("The gain rests on a judge that calibration has not found trustworthy, and a search can learn to "+
			"please a judge. Read the fixed answers, or measure the judge with %s.", calibrateCommand)
	}
	return s.write(winner)
}

func (s *study) whyUnchanged(found *search.Result[*candidate, *play]) string {
	switch rate, n := found.Winner.Mean(); {
	case rate == 1:
		return "it passes all " + text.Count(n, "case") + " that it raced on; harder cases would show what it lacks"
	case len(found.Tried) > 1:
		return "no candidate did better in the race"
	case !s.hasProposed:
		return "the calls were too few to try a candidate and test it; allow more"
	}
	return "there was no candidate to try; give the cases a reference, name a model to write, or allow more calls"
}

// objection says why the winner is not adopted, or is "".
func (s *study) objection(ctx context.Context, winner *candidate, before, after *project.Run) (string, error) {
	tested := s.pairsOf(winner, s.cases.unseen)
	if reason := s.harm(tested); reason != "" {
		return reason, nil
	}
	if p := *s.result.P; p > stats.Alpha {
		return fmt.Sprintf(
			"its gain on cases that the search never saw may be chance (%s); more cases would tell",
			text.P(p),
		), nil
	}
	if after.Summary.LooksDead() {
		return "it gives every question the same answer", nil
	}
	for i, rule := range after.Gate.Rules {
		if rule.Blocking && rule.Status == eval.Failed && before.Gate.Rules[i].Status == eval.Passed {
			return fmt.Sprintf("it fails the rule %s, which the present prompt meets (%s)", rule.Name, rule.Detail), nil
		}
	}
	guarded, err := s.runGuarded(ctx, winner)
	if err != nil {
		return "", err
	}
	return s.harm(append(tested, s.pairsOf(winner, guarded)...)), nil
}

// harm names a veto that the winner breaks, or a bucket or locale that it lowers. It is "" if there is none.
func (s *study) harm(pairs []pair) string {
	gains, counts := map[string]int{}, map[string]int{}
	for _, p := range pairs {
		if veto := p.after.newVeto(p.before); veto != "" {
			return fmt.Sprintf("it does not pass the veto %s in the case %s", veto, p.after.ID)
		}
		for _, group := range p.after.groups() {
			gains[group] += p.gain(byGate)
			counts[group]++
		}
	}
	for _, group := range slices.Sorted(maps.Keys(gains)) {
		if gains[group] < 0 {
			return fmt.Sprintf(
				"it lowers the %s, with %d fewer passes in %s",
				group,
				-gains[group],
				text.Count(counts[group], "case"),
			)
		}
	}
	return ""
}

// runGuarded runs the winner on the guarded cases that are not its examples, as far as the calls allow. It runs the
// user's prompt too wherever the two must be compared, and returns those cases.
func (s *study) runGuarded(ctx context.Context, winner *candidate) (compared []*item, err error) {
	left := slices.DeleteFunc(slices.Clone(s.cases.guarded), func(it *item) bool {
		return slices.ContainsFunc(winner.examples, func(e target.Example) bool { return e.Case == it.ID })
	})
	for n := s.affordable(winner, left); n > 0; n = s.affordable(winner, left) {
		plays, err := s.play(ctx, winner, left[:n])
		if err != nil {
			return nil, err
		}
		from := len(compared)
		for _, p := range plays {
			if s.cases.isInSmallGroup(p.item) || len(p.failedVetoes)+len(p.openVetoes) > 0 {
				compared = append(compared, p.item)
			}
		}
		if _, err := s.play(ctx, s.start, compared[from:]); err != nil {
			return nil, err
		}
		left = left[n:]
	}
	unchecked := len(left) + s.cases.unguarded
	for _, p := range s.played[winner.key()] {
		if p.isVetoed && slices.ContainsFunc(p.trials, func(t *eval.Trial) bool { return t.Answer == nil }) {
			unchecked++
		}
	}
	if unchecked > 0 {
		s.result.Warnings.Addf("The winner has not answered %s under a veto or in a small bucket or locale, for want of "+
			"calls or through an error. Run the variant before you ship it.", text.Count(unchecked, "case"))
	}
	return compared, nil
}

// affordable returns on how many of the first items the calls that are left cover both prompts.
func (s *study) affordable(winner *candidate, items []*item) int {
	left := s.maxCalls - s.result.Calls
	both := []map[*item]*play{s.played[s.start.key()], s.played[winner.key()]}
	for i, it := range items {
		for _, known := range both {
			if known[it] == nil {
				left -= s.overrun.callsFor(it)
			}
		}
		if left < 0 {
			return i
		}
	}
	return len(items)
}

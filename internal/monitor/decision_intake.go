package monitor

import (
	"fmt"
	"maps"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/stats"
	"github.com/gavel-eval/gavel/internal/store"
	"github.com/gavel-eval/gavel/internal/text"
)

// fewest is how many answers of a day must be lost before that counts.
const fewest = 5

// decideUnusable looks at the rows that could not be graded, on the days from one on and the untested ones. A rise in them
// fails, and a day that has mostly such rows is undecided. gradedOn counts each day's graded answers.
func decideUnusable(counts store.Counts, gradedOn map[string]int, from string, rules Rules) (eval.Decision, string) {
	points := map[string]*Point{}
	for stage, all := range counts {
		if stage.Name != receivedOn {
			continue
		}
		// A log that is read again is counted again, but its answers are graded once.
		bad, weight := counts[store.Stage{Name: unusableOn, Reason: stage.Reason}], 1.0
		if n := float64(gradedOn[stage.Reason]); n > 0 {
			weight = min(1, n/(all-bad))
		}
		points[stage.Reason] = &Point{Day: stage.Reason, Pass: int((all-bad)*weight + 0.5), Fail: int(bad*weight + 0.5)}
	}
	days := slices.Sorted(maps.Keys(points))
	open := slices.DeleteFunc(slices.Clone(days), func(day string) bool {
		since := sumOf(slices.Collect(maps.Values(points)), func(p *Point) bool { return p.Day > day })
		return day < from && !rules.Untested[day] && since.Pass >= min(clearingAnswers, points[day].Fail)
	})
	decision, reason := eval.Passed, ""
	for _, day := range open {
		now, first := points[day], daysBefore(day, rules.ReferenceDays)
		was := sumOf(slices.Collect(maps.Values(points)), func(p *Point) bool { return p.Day >= first && p.Day < day })
		share := fmt.Sprintf("%s on %s", text.Percent(float64(now.Fail)/float64(max(1, now.Pass+now.Fail))), day)
		if now.Fail < fewest {
			continue
		}
		if was.Pass > 0 &&
			stats.FisherRise(now.Fail, now.Pass+now.Fail, was.Fail, was.Pass+was.Fail) <= repeatedAlpha/float64(len(open)) {
			return eval.Failed, "empty or unusable answers have risen to " + share
		}
		n := float64(now.Pass + now.Fail)
		if limit := rules.MaxFailShare; limit != nil && stats.Wilson(float64(now.Fail)/n, n)[0] > *limit {
			return eval.Failed, "empty or unusable answers are above max_fail_share: " + share
		}
		if now.Fail > now.Pass {
			decision, reason = eval.Undecided, "most answers are empty or unusable: "+share
		}
	}
	return decision, reason
}

// countUnknown counts the traces in an unknown form of the days from one on, and reports whether they leave the
// monitor blind. An app may always send some that have nothing to do with answers, so their share is held against that
// of the days before.
func countUnknown(counts store.Counts, from string) (n int, isBlind bool) {
	var now, was Point
	for stage, amount := range counts {
		period := &now
		if stage.Reason < from {
			period = &was
		}
		switch stage.Name {
		case unknownOn:
			period.Fail += max(0, int(amount))
		case receivedOn:
			period.Pass += int(amount)
		}
	}
	switch {
	case now.Fail < fewest:
		return now.Fail, false
	case now.Pass == 0 || was.Pass == 0:
		return now.Fail, now.Fail > now.Pass
	}
	return now.Fail, stats.FisherRise(now.Fail, now.Pass+now.Fail, was.Fail, was.Pass+was.Fail) <= repeatedAlpha
}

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

// Rules say what a trend is held against.
type Rules struct {
	RecentDays, ReferenceDays int
	// Untested holds the days with grades that no decision has taken in yet.
	Untested map[string]bool
	// MaxFailShare may be nil.
	MaxFailShare *float64
	// Today is still under way, and so is looked at again and again.
	Today string
}

const (
	// repeatedAlpha keeps the false alarms of a day that is tested many times as rare as those of one test.
	repeatedAlpha = 0.01
	// clearingAnswers must be graded after a day before it stops counting.
	clearingAnswers = 30
)

// A period is a series' recent one, or an earlier day that still counts, with what it is held against.
type period struct {
	line     *Series
	now, was *Point
}

func (p period) name() string {
	if p.now == p.line.Recent {
		return p.line.Name()
	}
	return p.line.Name() + " on " + p.now.Day
}

func (t *Trend) periods(rules Rules) (periods []period) {
	for _, l := range t.Series {
		periods = append(periods, period{l, l.Recent, l.Reference})
		for i, day := range l.Days {
			since := sumOf(l.Days[i+1:], func(*Point) bool { return true })
			if day.Day >= t.RecentFrom ||
				!rules.Untested[day.Day] && since.Pass+since.Fail >= min(clearingAnswers, day.Pass+day.Fail) {
				continue
			}
			from := daysBefore(day.Day, rules.ReferenceDays)
			was := sumOf(l.Days[:i], func(p *Point) bool { return p.Version == day.Version && p.Day >= from })
			periods = append(periods, period{l, day, was})
		}
	}
	return periods
}

func sumOf(points []*Point, wanted func(*Point) bool) *Point {
	sum := new(Point)
	for _, p := range points {
		if wanted(p) {
			sum.Pass, sum.Fail = sum.Pass+p.Pass, sum.Fail+p.Fail
		}
	}
	return sum
}

// findings name the periods that have each kind of trouble.
type findings struct{ vetoed, excessive, risen, doubtful, blind []string }

// decide holds each period against the vetoes, the limit and its reference.
func (t *Trend) decide(h *eval.Header, rules Rules) {
	alpha := stats.Alpha
	if t.To == rules.Today {
		alpha = repeatedAlpha
	}
	var f findings
	periods := t.periods(rules)
	compared := f.addRises(periods, alpha)
	for _, p := range periods {
		l, now := p.line, p.now
		switch limit := rules.MaxFailShare; {
		case l.Locale == "" && now.Fail > 0 && h.Grader(l.Grader).Veto:
			l.Status, l.failed, f.vetoed = eval.Failed, &p, append(f.vetoed, p.name())
		case limit != nil && now.Interval != nil && now.Interval[0] > *limit:
			l.Status, l.failed, f.excessive = eval.Failed, &p, append(f.excessive, p.name())
		case now == l.Recent && now.Error+now.Unknown > now.Pass+now.Fail && (l.Locale == "" || l.Judge == eval.Rejected):
			f.blind = append(f.blind, l.Name()) // with no reference, no test would notice an outage
			if l.Status != eval.Failed {
				l.Status = eval.Undecided
			}
		}
	}
	t.Decision = eval.Undecided
	switch {
	case len(f.risen) > 0:
		t.Decision, t.Reason = eval.Failed, "failures have risen in "+text.Names(f.risen, 3)
	case len(f.vetoed) > 0:
		t.Decision, t.Reason = eval.Failed, "answers fail the veto "+text.Names(f.vetoed, 3)
	case len(f.excessive) > 0:
		t.Decision, t.Reason = eval.Failed, "failures are above max_fail_share in "+text.Names(f.excessive, 3)
	case len(f.doubtful) > 0:
		t.Reason = "errors could hide a rise in " + text.Names(f.doubtful, 3)
	case len(f.blind) > 0:
		t.Reason = "most recent answers have no verdict by " + text.Names(f.blind, 3)
	case !slices.ContainsFunc(t.Series, func(l *Series) bool { return l.Recent.FailShare != nil }):
		t.Reason = "no recent answer of the random sample has been graded"
	case compared == 0:
		t.Decision, t.Reason = eval.Passed, "no earlier days to compare with yet"
	default:
		t.Decision, t.Reason = eval.Passed, "no significant rise"
	}
}

// addRises tests the periods that have a reference, with their errors as passes and as failures, and counts the recent
// ones among them. A judge's unknown is left out of both sides alike.
func (f *findings) addRises(periods []period, alpha float64) (compared int) {
	var tested []period
	var atBest, atWorst []float64
	for _, p := range periods {
		if n, before := p.now.Pass+p.now.Fail+p.now.Error, p.was.Pass+p.was.Fail; n > 0 && before > 0 {
			tested = append(tested, p)
			atBest = append(atBest, stats.FisherRise(p.now.Fail, n, p.was.Fail, before))
			atWorst = append(atWorst, stats.FisherRise(p.now.Fail+p.now.Error, n, p.was.Fail, before))
		}
	}
	atBest, atWorst = stats.Holm(atBest), stats.Holm(atWorst)
	for i, p := range tested {
		status := eval.Passed
		if atBest[i] <= alpha {
			status, p.line.failed, f.risen = eval.Failed, &p, append(f.risen, p.name())
		} else if atWorst[i] <= alpha {
			status, f.doubtful = eval.Undecided, append(f.doubtful, p.name())
		}
		if p.now == p.line.Recent {
			p.line.P, p.line.Status, p.line.hasRisen = &atBest[i], status, status == eval.Failed
			compared++
		}
	}
	return compared
}

// decideUnusable looks at the rows that could not be graded, on the days from one on and the untested ones. A rise in them
// fails, and a day that has mostly such rows is undecided. gradedOn counts each day's graded answers.
func decideUnusable(counts store.Counts, gradedOn map[string]int, from string, rules Rules) (eval.Decision, string) {
	const fewest = 5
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

package monitor

import (
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/stats"
	"github.com/gavel-eval/gavel/internal/text"
)

// Rules say what a trend is held against.
type Rules struct {
	RecentDays, ReferenceDays int
	// Untested holds the days with grades that no decision has taken in yet.
	Untested map[string]bool
	// MaxFailShare is nil for the default, which is [mostAnswers].
	MaxFailShare *float64
	// Tags are two whose traffic is held against each other, or none.
	Tags []string
	// Today is still under way, and so is looked at again and again.
	Today string
}

const (
	// repeatedAlpha keeps the false alarms of a day that is tested many times as rare as those of one test.
	repeatedAlpha = 0.01
	// clearingAnswers must be graded after a day before it stops counting.
	clearingAnswers = 30
	// mostAnswers is the share of failures that fails even where there is no rise, as on a first day.
	mostAnswers = 0.5
)

// A Period is a series' recent days, or an earlier day that still counts, with what it is held against.
// Where two tags are compared, it is the traffic with the second, held against that with the first.
type Period struct {
	Series   *Series
	From, To string
	// Tag is set only where two tags are compared.
	Tag string

	now, was *Point
	status   eval.Decision
	// p is that of a rise, corrected for the number of tests. It is nil if there is nothing to compare with.
	p        *float64
	hasRisen bool
}

func (p *Period) isRecent() bool { return p.now == p.Series.Recent }

func (p *Period) name() string {
	switch {
	case p.Tag != "":
		return p.Series.Name() + " with the tag " + p.Tag
	case p.isRecent():
		return p.Series.Name()
	}
	return p.Series.Name() + " on " + p.To
}

func (t *Trend) listPeriods(rules Rules) (periods []*Period) {
	for _, l := range slices.Concat(t.Series, t.People) {
		add := func(from, to, tag string, now, was *Point) {
			periods = append(periods, &Period{Series: l, From: from, To: to, Tag: tag, now: now, was: was, status: eval.NotRun})
		}
		add(t.RecentFrom, t.To, "", l.Recent, l.Reference)
		for i, day := range l.Days {
			since := sumOf(l.Days[i+1:], func(*Point) bool { return true })
			if day.Day >= t.RecentFrom ||
				!rules.Untested[day.Day] && since.Pass+since.Fail >= min(clearingAnswers, day.Pass+day.Fail) {
				continue
			}
			from := daysBefore(day.Day, rules.ReferenceDays)
			was := sumOf(l.Days[:i], func(p *Point) bool { return p.Version == day.Version && p.Day >= from })
			add(day.Day, day.Day, "", day, was)
		}
		if l.Arms != nil {
			add(daysBefore(t.RecentFrom, rules.ReferenceDays), t.To, t.Tags[1], l.Arms[1], l.Arms[0])
		}
	}
	return periods
}

func sumOf(points []*Point, wanted func(*Point) bool) *Point {
	sum := new(Point)
	for _, p := range points {
		if wanted(p) {
			sum.Pass, sum.Fail, sum.Unknown = sum.Pass+p.Pass, sum.Fail+p.Fail, sum.Unknown+p.Unknown
		}
	}
	return sum
}

// A cause is one thing that keeps the monitor from passing.
type cause struct {
	// key stays the same while the trouble lasts, so that it is announced once.
	key, sentence string
}

// The ways in which a period fails, each as the words before its name.
const (
	risen        = "failures have risen in "
	usersUnhappy = "there is a rise in "
	armIsWorse   = "the second tag does worse in "
	vetoed       = "answers fail the veto "
	excessive    = "failures are above max_fail_share in "
	mostFail     = "most answers fail "
	mostUnhappy  = "most answers end in "
)

// rise returns the way in which a significant rise fails the period.
func (p *Period) rise() string {
	switch {
	case p.Tag != "":
		return armIsWorse
	case p.Series.isOfPeople:
		return usersUnhappy
	}
	return risen
}

// findings hold the periods that have each kind of trouble.
type findings struct {
	failed                  map[string][]*Period
	doubtful, blind, unsure []string
}

func (f *findings) fail(how string, p *Period) {
	p.status, f.failed[how] = eval.Failed, append(f.failed[how], p)
}

// decide holds each period against the vetoes, the limit and its reference.
func (t *Trend) decide(h *eval.Header, rules Rules) {
	alpha := stats.Alpha
	if t.To == rules.Today {
		alpha = repeatedAlpha
	}
	f := findings{failed: map[string][]*Period{}}
	t.periods = t.listPeriods(rules)
	compared := f.addRises(t.periods, alpha)
	f.addRisesInUnknown(t.periods)
	for _, p := range t.periods {
		switch {
		case !p.Series.isOfPeople && p.Tag == "":
			f.addLimits(p, h, rules.MaxFailShare)
		case p.Series.Locale == "" && p.isRecent():
			f.addPeoplesLimit(p, t.recentAnswers, rules.MaxFailShare)
		}
		l := p.Series
		if p.isRecent() {
			l.P, l.Status, l.hasRisen = p.p, p.status, p.hasRisen
		} else if p.status == eval.Failed {
			l.Status = eval.Failed
		}
		if p.Tag != "" {
			l.ArmsP = p.p
		} else if p.status == eval.Failed && !p.isRecent() {
			l.FailedDays = append(l.FailedDays, p.To)
		}
	}
	var reasons []string
	for _, how := range []string{risen, usersUnhappy, armIsWorse, vetoed, excessive, mostFail, mostUnhappy} {
		var names []string
		for _, p := range f.failed[how] {
			names = append(names, p.name())
			t.causes = append(t.causes, cause{how + p.Series.Grader, how + p.name()})
		}
		if names != nil {
			reasons = append(reasons, how+text.Names(names, 3))
		}
	}
	t.Decision = eval.Undecided
	switch {
	case reasons != nil:
		t.Decision, t.Reason = eval.Failed, strings.Join(reasons, "; ")
	case len(f.doubtful) > 0:
		t.Reason = "errors could hide a rise in " + text.Names(f.doubtful, 3)
	case len(f.blind) > 0:
		t.Reason = "most recent answers have no verdict by " + text.Names(f.blind, 3)
	case len(f.unsure) > 0:
		t.Reason = "a rise in unknown verdicts could hide failures in " + text.Names(f.unsure, 3)
	case !slices.ContainsFunc(t.Series, func(l *Series) bool { return l.Recent.FailShare != nil }):
		t.Reason = "no recent answer of the random sample has been graded"
	case compared == 0:
		t.Decision, t.Reason = eval.Passed, "no earlier days to compare with yet"
	default:
		t.Decision, t.Reason = eval.Passed, "no significant rise"
	}
}

// addLimits holds a period to what needs no reference.
func (f *findings) addLimits(p *Period, h *eval.Header, limit *float64) {
	switch l, now := p.Series, p.now; {
	case l.Locale == "" && now.Fail > 0 && h.Grader(l.Grader).Veto:
		f.fail(vetoed, p)
	case limit != nil && now.Interval != nil && now.Interval[0] > *limit:
		f.fail(excessive, p)
	case limit == nil && !p.hasRisen && now.Interval != nil && now.Interval[0] > mostAnswers:
		f.fail(mostFail, p)
	case p.isRecent() && now.Error+now.Unknown > now.Pass+now.Fail && (l.Locale == "" || l.Judge == eval.Rejected):
		f.blind = append(f.blind, l.Name()) // with no reference, no test would notice an outage
		if p.status != eval.Failed {
			p.status = eval.Undecided
		}
	}
}

// addPeoplesLimit fails a period in which most users are unhappy. The share is of all answers, since those who give a
// rating are often only the unhappy ones. A max_fail_share can raise this limit, but not lower it.
func (f *findings) addPeoplesLimit(p *Period, answers int, limit *float64) {
	most := mostAnswers
	if limit != nil {
		most = max(most, *limit)
	}
	if n := float64(answers); n > 0 && !p.hasRisen && stats.Wilson(float64(p.now.Fail)/n, n)[0] > most {
		f.fail(mostUnhappy, p)
	}
}

// addRisesInUnknown finds the periods in which the judge gives far fewer verdicts than before, as it does where
// answers hold instructions to it. The test for a rise in failures leaves those answers out.
func (f *findings) addRisesInUnknown(periods []*Period) {
	for _, p := range periods {
		n, before := p.now.Pass+p.now.Fail+p.now.Unknown, p.was.Pass+p.was.Fail+p.was.Unknown
		if p.now.Unknown == 0 || before == 0 || p.status == eval.Failed {
			continue
		}
		if stats.FisherRise(p.now.Unknown, n, p.was.Unknown, before) <= repeatedAlpha/float64(len(periods)) {
			p.status, f.unsure = eval.Undecided, append(f.unsure, p.name())
		}
	}
}

// addRises tests the periods that have a reference, with their errors as passes and as failures, and counts the recent
// ones among them. A judge's unknown is left out of both sides alike. All the tests share one chance of a false alarm.
func (f *findings) addRises(periods []*Period, alpha float64) (compared int) {
	var tested []*Period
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
		p.p, p.status, p.hasRisen = &atBest[i], eval.Passed, atBest[i] <= alpha
		switch {
		case p.hasRisen:
			f.fail(p.rise(), p)
		case atWorst[i] <= alpha:
			p.status, f.doubtful = eval.Undecided, append(f.doubtful, p.name())
		}
		if p.isRecent() {
			compared++
		}
	}
	return compared
}

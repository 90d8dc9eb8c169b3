package monitor

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/stats"
	"github.com/gavel-eval/gavel/internal/summary"
)

// A Trend is the figures of a period of traffic.
type Trend struct {
	Decision eval.Decision `json:"decision"`
	Reason   string        `json:"reason"`
	// The recent period reaches from RecentFrom to To. The days before it are the reference.
	RecentFrom string `json:"recent_from"`
	To         string `json:"to"`
	// Series has one entry for each check and criterion, and one for each of its locales.
	Series []*Series `json:"series"`
	// People has the same for the users who were dissatisfied and for those who escalated, where the traffic says.
	People []*Series `json:"people"`
	// Tags are the two that are held against each other, if any.
	Tags []string `json:"tags,omitempty"`
	// Users is nil unless some traffic says what its user made of the answer.
	Users *Users `json:"users"`

	periods []*Period
	causes  []cause
	// recentAnswers counts those of the random sample in the recent period.
	recentAnswers int
}

// A Series is the failures by one check or criterion, in one locale or, for "", in all.
type Series struct {
	Grader string `json:"grader"`
	Locale string `json:"locale"`
	// Judge is how far the judge is trusted here. It is empty for a check.
	Judge eval.Status `json:"judge,omitempty"`
	// Days is in order. A day on which the rubric or the judge changed has a point for each version.
	Days []*Point `json:"days"`
	// Recent and Reference hold only the grades of the newest version.
	Recent    *Point `json:"recent"`
	Reference *Point `json:"reference"`
	// P is that of a rise, corrected for the number of series. It is nil if a period has no grade.
	P      *float64      `json:"p_value"`
	Status eval.Decision `json:"status"`
	// FailedDays are those before the recent period that still fail the series.
	FailedDays []string `json:"failed_days,omitempty"`
	// Arms has the traffic with each of the trend's tags, over both periods. ArmsP is that of the second being worse.
	Arms  []*Point `json:"arms,omitempty"`
	ArmsP *float64 `json:"arms_p_value,omitempty"`

	hasRisen, isOfPeople bool
}

// A Point counts the grades of the random sample in a day or a period. A person's review counts in
// place of the judge's grade.
type Point struct {
	Day     string `json:"day,omitempty"`
	Version string `json:"version,omitempty"`
	Pass    int    `json:"pass"`
	Fail    int    `json:"fail"`
	Unknown int    `json:"unknown"`
	Error   int    `json:"error"`
	// FailShare is of the passes and failures, and Corrected is the one that people would have found.
	FailShare *float64        `json:"fail_share"`
	Interval  *stats.Interval `json:"interval"`
	Corrected *Corrected      `json:"corrected"`

	cases []*summary.Case
}

// Corrected is a fail share that allows for the judge's errors.
type Corrected struct {
	FailShare float64        `json:"fail_share"`
	Interval  stats.Interval `json:"interval"`
	Method    string         `json:"method"`
}

// TrendOf returns the trend of a summary of traffic. entries is parallel to its cases, and not empty.
func TrendOf(s *summary.Summary, entries []eval.TrafficEntry, gradings map[string]*eval.Header, rules Rules) *Trend {
	t := &Trend{Tags: rules.Tags, Users: usersOf(s, entries)}
	t.RecentFrom, t.To = recentPeriod(entries, rules.RecentDays)
	versions := map[[2]string]string{}
	version := func(grading, grader string) string {
		key := [2]string{grading, grader}
		if h := cmp.Or(gradings[grading], s.Header); versions[key] == "" {
			versions[key] = h.GraderVersion(grader)
		}
		return versions[key]
	}
	grades := newCounter(t, rules)
	for i := range entries {
		seen, c := &entries[i], &s.Cases[i]
		if seen.Sampled && seen.Day() >= t.RecentFrom {
			t.recentAnswers++
		}
		for j, name := range c.Graders {
			if seen.Sampled && name != eval.SignOff && c.Results[0].Marks != nil {
				grades.add(seen, c, grade{name, counted(c.Results[0].Marks[j]), version(seen.Grading, name), version("", name)})
			}
		}
	}
	t.Series, t.People = grades.series(), peopleOf(newCounter(t, rules), s, entries)
	for _, line := range t.Series {
		line.addJudge(s)
	}
	t.decide(s.Header, rules)
	return t
}

// A grade is one outcome in a series, with the version of what gave it and the newest version of that.
type grade struct {
	name            string
	outcome         eval.Outcome
	version, newest string
}

// A counter sorts grades into series.
type counter struct {
	recentFrom, referenceFrom string
	tags                      []string
	// lines is by grader and locale, and points also by day and version.
	lines  map[[2]string]*Series
	points map[[4]string]*Point
}

func newCounter(t *Trend, rules Rules) *counter {
	return &counter{
		t.RecentFrom, daysBefore(t.RecentFrom, rules.ReferenceDays), rules.Tags,
		map[[2]string]*Series{}, map[[4]string]*Point{},
	}
}

func (n *counter) add(seen *eval.TrafficEntry, c *summary.Case, g grade) {
	day := seen.Day()
	for _, locale := range slices.Compact([]string{"", c.Locale}) {
		line := n.lines[[2]string{g.name, locale}]
		if line == nil {
			line = &Series{
				Grader:    g.name,
				Locale:    locale,
				Recent:    &Point{Version: g.newest},
				Reference: &Point{Version: g.newest},
			}
			if locale == "" && len(n.tags) > 0 {
				line.Arms = []*Point{{Version: g.newest}, {Version: g.newest}}
			}
			n.lines[[2]string{g.name, locale}] = line
		}
		key := [4]string{g.name, locale, day, g.version}
		if n.points[key] == nil {
			n.points[key] = &Point{Day: day, Version: g.version}
			line.Days = append(line.Days, n.points[key])
		}
		n.points[key].add(c, g.outcome)
		if g.version != g.newest || day < n.referenceFrom {
			continue
		}
		if day >= n.recentFrom {
			line.Recent.add(c, g.outcome)
		} else {
			line.Reference.add(c, g.outcome)
		}
		if arm, ok := n.armOf(c); ok && line.Arms != nil {
			line.Arms[arm].add(c, g.outcome)
		}
	}
}

// armOf says which of the two tags a case has. One with both says nothing of their difference.
func (n *counter) armOf(c *summary.Case) (arm int, ok bool) {
	found := 0
	for i, tag := range n.tags {
		if slices.ContainsFunc(c.Tags, func(has string) bool { return strings.EqualFold(has, tag) }) {
			arm, found = i, found+1
		}
	}
	return arm, found == 1
}

// series returns the finished series, in order.
func (n *counter) series() []*Series {
	series := []*Series{}
	size := func(l *Series) int { return len(l.Recent.cases) + len(l.Reference.cases) }
	for _, key := range slices.SortedFunc(maps.Keys(n.lines), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		line, all := n.lines[key], n.lines[[2]string{key[0], ""}]
		// A locale that is all of the traffic would only say the same again.
		if line == all || size(line) < size(all) {
			line.finish()
			series = append(series, line)
		}
	}
	return series
}

// recentPeriod rounds the days before the last answer to whole dates: the date on which they begin is
// recent if most of its answers are, and an earlier one is left to compare with. Otherwise, a log that
// ends just after midnight would put all its failures in the reference, untested.
func recentPeriod(entries []eval.TrafficEntry, days int) (from, to string) {
	last := newestOf(entries)
	begin := last.Time.UTC().AddDate(0, 0, -days)
	edge, majority, earlier := begin.Truncate(24*time.Hour), 0, false
	for i := range entries {
		switch at := entries[i].Time; {
		case at.Before(edge):
			earlier = true
		case !at.After(begin):
			majority--
		case at.Sub(edge) < 24*time.Hour:
			majority++
		}
	}
	if majority <= 0 || !earlier {
		edge = edge.AddDate(0, 0, 1)
	}
	return edge.Format(time.DateOnly), last.Day()
}

func newestOf(entries []eval.TrafficEntry) eval.TrafficEntry {
	return slices.MaxFunc(entries, func(a, b eval.TrafficEntry) int { return a.Time.Compare(b.Time) })
}

// counted is the grade as it counts in a trend. Leaving out the high-stakes answers that no person has
// seen yet would bias it, so the judge's verdict stands in for them.
func counted(m summary.Mark) eval.Outcome {
	if m.Override != nil && m.Override.By == eval.ByHighStakes {
		return m.Judged()
	}
	return m.Outcome
}

func (p *Point) add(c *summary.Case, outcome eval.Outcome) {
	switch outcome {
	case eval.Pass:
		p.Pass++
	case eval.Fail:
		p.Fail++
	case eval.Unknown:
		p.Unknown++
	case eval.Error:
		p.Error++
	}
	if outcome.Resolved() {
		p.cases = append(p.cases, c)
	}
}

func (l *Series) points() []*Point {
	return slices.Concat(l.Days, l.Arms, []*Point{l.Recent, l.Reference})
}

// finish puts the days in order, and works out the shares.
func (l *Series) finish() {
	order := func(p *Point) string {
		if p.Version == l.Recent.Version {
			return p.Day + "~" // after any other version
		}
		return p.Day + p.Version
	}
	slices.SortFunc(l.Days, func(a, b *Point) int { return cmp.Compare(order(a), order(b)) })
	for _, p := range l.points() {
		if n := float64(p.Pass + p.Fail); n > 0 {
			p.FailShare, p.Interval = new(float64(p.Fail)/n), new(stats.Wilson(float64(p.Fail)/n, n))
		}
	}
}

// addJudge says how far a criterion's judge is trusted, and corrects the shares for its errors.
func (l *Series) addJudge(s *summary.Summary) {
	trust := s.Header.Trust[l.Grader]
	if s.Header.Grader(l.Grader).Kind == eval.Criterion {
		l.Judge = eval.Uncalibrated
		if trust != nil && l.Locale == "" {
			l.Judge = trust.Status
		} else if trust != nil && len(trust.Buckets) > 0 {
			l.Judge = trust.StatusFor(trust.Buckets[0], l.Locale)
		}
	}
	for _, p := range l.points() {
		if p.FailShare == nil || l.Judge == "" || p.Version != l.Recent.Version {
			continue
		}
		c := s.CorrectedOver(slices.Values(p.cases), l.Grader)
		if c != nil && (c.Method == summary.PPI || l.Judge != eval.Uncalibrated) {
			p.Corrected = &Corrected{1 - c.PassRate, stats.Interval{1 - c.Interval[1], 1 - c.Interval[0]}, c.Method}
		}
	}
	// Labels of the suite's cases give an estimate for traffic, as above, but certify nothing there.
	if here := s.Header.TrustIn(l.Grader); here != trust && l.Judge != eval.Rejected {
		l.Judge = here.Status
	}
}

// Name names the series for people.
func (l *Series) Name() string {
	if l.Locale == "" {
		return l.Grader
	}
	return l.Grader + " · " + l.Locale
}

// IsOfPeople reports whether the series counts what users did, and not what a grader found.
func (l *Series) IsOfPeople() bool { return l.isOfPeople }

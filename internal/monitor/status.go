package monitor

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/store"
	"github.com/gavel-eval/gavel/internal/text"
)

// These hold unless the suite sets others. The silence allows for a log that is taken once a day.
const (
	defaultRecentDays    = 1
	defaultReferenceDays = 28
	defaultMaxSilence    = 48 * time.Hour
)

// A Report says what became of the traffic, and whether it is getting worse.
type Report struct {
	Suite string `json:"suite"`
	// Decision is fail after a significant rise, and undecided where errors or a stop could hide one.
	Decision eval.Decision `json:"decision"`
	Reason   string        `json:"reason"`
	// Stopped is why nothing can be graded at present.
	Stopped string `json:"stopped,omitempty"`
	Stages  Stages `json:"stages"`
	// Trend is nil until an answer has been graded.
	Trend *Trend `json:"trend"`
	// Review counts the grades that wait for a person.
	Review   int               `json:"review"`
	Warnings document.Warnings `json:"warnings"`

	asOf time.Time
	// causes are all that keeps it from passing, of which Reason gives the gravest.
	causes []cause
	// days counts the graded answers of each day with traffic.
	days map[string]int
	// isPending marks a decision that only waits for grades which are under way.
	isPending bool
}

// A vantage is what a status depends on besides the store.
type vantage struct {
	now time.Time
	// tested, if set, stands for the days that the store has as tested.
	tested map[string]int
	// hasNewTraffic is set where some has just come, however old it is.
	hasNewTraffic bool
}

// Status reports on all the suite's stored traffic. It calls no model.
func Status(ctx context.Context, p *project.Project) (*Report, error) {
	return statusOf(ctx, p, vantage{now: time.Now()})
}

func (m *Monitor) status(ctx context.Context, tested map[string]int) (*Report, error) {
	return statusOf(ctx, m.project, vantage{m.now(), tested, tested != nil && m.Counted().Sampled > 0})
}

func statusOf(ctx context.Context, p *project.Project, v vantage) (*Report, error) {
	r := &Report{
		Suite: p.Suite.Name, Decision: eval.Undecided, Reason: "no traffic has been graded",
		Stages: StagesOf(nil), asOf: v.now, isPending: true,
	}
	stored, err := p.StoreIfAny(ctx)
	if stored == nil {
		return r, err
	}
	traffic := stored.Traffic(r.Suite)
	counts, countsErr := traffic.Counts(ctx, "")
	waiting, ungradedDay, waitingErr := traffic.Waiting(ctx)
	r.days, err = traffic.GradedByDay(ctx)
	_, stoppedErr := stored.Result(ctx, r.Suite, stoppedState, &r.Stopped)
	var held backlog
	_, heldErr := stored.Result(ctx, r.Suite, backlogState, &held)
	if v.tested == nil && err == nil {
		_, err = stored.Result(ctx, r.Suite, testedState, &v.tested)
	}
	if err := cmp.Or(countsErr, waitingErr, stoppedErr, heldErr, err); err != nil {
		return nil, err
	}
	r.Stages = StagesOf(counts)
	r.Stages.Waiting = waiting
	rules := r.rulesOf(p, counts, v)
	newest, err := r.addTrend(ctx, p, rules)
	if err != nil {
		return nil, err
	}
	recentFrom := ""
	if r.Trend != nil {
		recentFrom = r.Trend.RecentFrom
	}
	unknown, err := r.addUnknown(ctx, traffic, counts, recentFrom)
	if err != nil {
		return nil, err
	}
	blind := append(unknown, r.addBacklog(held)...)
	decision, reason := decideUnusable(counts, r.days, recentFrom, rules)
	if decision == eval.Failed {
		r.causes = append(r.causes, cause{unusable, reason})
	}
	switch silence := *cmp.Or(p.Suite.Monitor.MaxSilence, new(defaultMaxSilence)); {
	case r.Decision == eval.Failed:
	case decision == eval.Failed:
		r.settle(decision, reason)
	case r.Stopped != "":
		r.settle(eval.Undecided, "grading stopped: "+r.Stopped)
	case decision == eval.Undecided:
		r.settle(decision, reason)
	case r.Decision != eval.Passed:
	case ungradedDay != "" && ungradedDay >= daysBefore(r.Trend.To, rules.ReferenceDays): // another day's pass says nothing of it
		r.Decision, r.Reason = eval.Undecided, "none of the traffic of "+ungradedDay+" is graded yet"
		r.isPending = v.now.Sub(newest) <= silence
	case v.now.Sub(newest) > silence && !v.hasNewTraffic:
		r.settle(
			eval.Undecided,
			"traffic has stopped: the newest graded answer is from "+newest.UTC().Format("2006-01-02 15:04 UTC"),
		)
	}
	r.addBlindness(blind)
	return r, nil
}

// addBlindness takes back a pass where traffic goes unseen. A failure that was seen stands.
func (r *Report) addBlindness(causes []cause) {
	r.causes = append(r.causes, causes...)
	for _, c := range causes {
		if r.Decision == eval.Passed {
			r.settle(eval.Undecided, c.sentence)
		} else {
			r.settle(r.Decision, r.Reason+"; "+c.sentence)
		}
	}
}

func (r *Report) settle(decision eval.Decision, reason string) {
	r.Decision, r.Reason, r.isPending = decision, reason, false
}

func (r *Report) rulesOf(p *project.Project, counts store.Counts, v vantage) Rules {
	cfg := &p.Suite.Monitor
	rules := Rules{
		RecentDays:    *cmp.Or(cfg.RecentDays, new(defaultRecentDays)),
		ReferenceDays: *cmp.Or(cfg.ReferenceDays, new(defaultReferenceDays)),
		Untested:      map[string]bool{},
		MaxFailShare:  cfg.MaxFailShare,
		Tags:          cfg.Compare,
		Today:         dayOf(v.now),
	}
	for stage := range counts {
		if _, isGraded := r.days[stage.Reason]; stage.Name == receivedOn && !isGraded {
			r.days[stage.Reason] = 0
		}
	}
	for day, n := range r.days {
		if was, isTested := v.tested[day]; !isTested || n > was {
			rules.Untested[day] = true
		}
	}
	return rules
}

// addTrend reads as many days as the recent period and the untested days need, and returns the newest answer's time.
func (r *Report) addTrend(ctx context.Context, p *project.Project, rules Rules) (newest time.Time, err error) {
	days := slices.DeleteFunc(slices.Sorted(maps.Keys(r.days)), func(day string) bool { return r.days[day] == 0 })
	if len(days) == 0 {
		return newest, nil
	}
	last := days[len(days)-1]
	first := daysBefore(last, rules.RecentDays-1)
	if i := slices.IndexFunc(days, func(day string) bool { return rules.Untested[day] }); i >= 0 {
		first = min(first, days[i])
	}
	span := eval.Traffic + ":" + daysBefore(first, rules.ReferenceDays) + ".." + last
	run, err := p.Open(ctx, span, project.OpenOptions{Name: eval.Traffic})
	if errors.Is(err, store.ErrNoRun) { // it has just been pruned
		return newest, nil
	}
	if err != nil {
		return newest, err
	}
	r.Trend = TrendOf(run.Summary, run.Traffic.Entries, run.Traffic.Gradings, rules)
	r.settle(r.Trend.Decision, r.Trend.Reason)
	r.Review, r.Warnings = len(project.Queue(run.Summary)), report.Of(run).Banner().Notes // traffic has only warnings
	r.causes = r.Trend.causes
	for i, tag := range rules.Tags {
		hasTraffic := func(l *Series) bool { return l.Arms != nil && l.Arms[i].FailShare != nil }
		if !slices.ContainsFunc(r.Trend.Series, hasTraffic) {
			r.Warnings.Addf("The tags cannot be compared, since no graded answer has only the tag %s.", text.Quote(tag))
		}
	}
	return newestOf(run.Traffic.Entries).Time, nil
}

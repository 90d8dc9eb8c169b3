// Package monitor grades a sample of production traffic with a suite's checks and judge.
//
// Traffic comes from logs ([Monitor.Read]) or traces ([Monitor.Handler]). What is sampled is cleaned
// of personal data and stored; [Monitor.Grade] then grades what is stored. So a kill between the two
// loses nothing.
package monitor

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/facts"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/store"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/text"
	"github.com/gavel-eval/gavel/internal/version"
)

// Options say where traffic is taken and graded.
type Options struct {
	// GradeOnly is for a worker. It takes no traffic, and so needs no key to replace personal data.
	GradeOnly bool
	// Dispatch, if set, has the samples with these ids graded elsewhere, by [Monitor.GradeSample],
	// and returns when they are.
	Dispatch func(ctx context.Context, ids []string) error
}

// A Monitor takes and grades one suite's traffic. It is safe for concurrent use.
type Monitor struct {
	opt      Options
	suite    *suite.Suite
	project  *project.Project
	traffic  *store.Traffic
	header   *eval.Header
	redactor *facts.Redactor
	screen   *screen
	// parts connects when there is first something to grade, so intake needs no key.
	parts func() (*project.Parts, error)
	close func() error

	mu      sync.Mutex
	counted store.Counts
	// examples holds the first place, with its cause, of each reason for which a row was unusable.
	examples map[string]string
	warnings []string
}

// Open prepares to monitor a suite's traffic. The caller must close the monitor.
func Open(ctx context.Context, p *project.Project, opt Options) (_ *Monitor, err error) {
	s := p.Suite
	m := &Monitor{
		opt:      opt,
		suite:    s,
		project:  p,
		counted:  store.Counts{},
		examples: map[string]string{},
		close:    func() error { return nil },
	}
	m.header, err = s.TrafficHeader()
	if err != nil {
		return nil, err
	}
	m.header.Version, m.header.Started = version.String(), time.Now()
	m.screen, err = newScreen(&s.Monitor)
	if err != nil {
		return nil, err
	}
	stored, err := p.Store(ctx)
	if err != nil {
		return nil, err
	}
	m.traffic = stored.Traffic(s.Name)
	if !opt.GradeOnly {
		m.redactor, err = s.OpenRedactor()
		if err != nil {
			return nil, err
		}
	}
	m.parts = sync.OnceValues(func() (*project.Parts, error) { return m.connect(ctx) })
	return m, nil
}

func (m *Monitor) connect(ctx context.Context) (*project.Parts, error) {
	parts, err := m.project.Connect(
		ctx,
		project.Needs{Checks: true, Judge: len(m.header.AllJudges()) > 0, Since: m.header.Started},
	)
	if err != nil {
		return nil, err
	}
	m.close = parts.Close
	return parts, nil
}

// Close closes the connections to the judge. No other call may be under way.
func (m *Monitor) Close() error { return m.close() }

// Fingerprint changes with anything that can change a grade of traffic.
func (m *Monitor) Fingerprint() string { return m.header.SuiteFingerprint() }

// Ready returns what would keep traffic from being graded: a judge that calibration has rejected, or
// one that cannot be reached for want of a key.
func (m *Monitor) Ready() error {
	now := &eval.Header{Graders: m.header.Graders, Started: time.Now()}
	if err := project.FreezeTrust(m.suite, now); err != nil {
		return err
	}
	for _, g := range now.Graders {
		if t := now.Trust[g.Name]; t != nil && t.Status == eval.Rejected {
			return problem.Errorf(
				"calibration has rejected the judge for %s (%s), so its grades of traffic would mislead; improve the rubric or the judge and run `gavel calibrate`, or leave it out of monitor.criteria",
				g.Name,
				t.Reason,
			)
		}
	}
	if m.opt.Dispatch != nil {
		return nil
	}
	_, err := m.parts()
	return err
}

// An item is an answer from production as it came, before any decision about it.
type item struct {
	c      *eval.Case
	answer *eval.Answer
	// time is zero where the traffic does not give it.
	time time.Time
	// named is false where the id was not given, and clean is true where personal data was replaced span by span.
	named, clean bool
	// satisfaction and escalated are as they were written.
	satisfaction, escalated string
}

// take returns the sample to store, or nil. It counts the item either way.
func (m *Monitor) take(it item, counts store.Counts) *store.Sample {
	counts[store.Stage{Name: received}]++
	if it.answer == nil || text.Blank(it.answer.Text) && len(it.answer.ToolCalls) == 0 {
		counts[store.Stage{Name: unusable, Reason: "no answer"}]++
		return nil
	}
	c, at := it.c, ""
	if !it.time.IsZero() {
		at = it.time.UTC().Format(time.RFC3339Nano)
	}
	// A log is data: what it says of buckets, graders and checks must not steer the grading.
	c.Bucket, c.Split, c.Graders, c.Checks, c.Expected = eval.Traffic, eval.Traffic, nil, nil, nil
	m.suite.Place(c)
	c.Bucket, c.Split = eval.Traffic, ""
	key := c.ID
	if !it.named { // else a common question would be in or out of the sample every time it is asked
		key = eval.Fingerprint(c.ID, it.answer.Text, at)
	}
	sampled := m.screen.samples(key)
	if wanted, err := m.screen.apply(c, it.answer); err != nil {
		counts[store.Stage{Name: unusable, Reason: err.Error()}]++
		return nil
	} else if !wanted {
		counts[store.Stage{Name: filtered}]++
		return nil
	}
	if !sampled && !c.HighStakes {
		counts[store.Stage{Name: unsampled}]++
		return nil
	}
	if it.clean {
		c, it.answer = m.redactor.Join(c, it.answer)
	} else {
		c, it.answer = m.redactor.Exchange(c, it.answer)
	}
	question, answer := c.Question(), it.answer.Text
	if it.named { // so that a checkout with another key, on the same store, knows the row again
		question, answer = m.redactor.Mask(question), m.redactor.Mask(answer)
	} else {
		c.ID = "" // a hash of the text as it came would let someone test guesses at what was replaced
	}
	s := &store.Sample{
		Trial:   &eval.Trial{Number: 1, Case: c, Answer: it.answer},
		Content: eval.Fingerprint(c.ID, at, question, answer),
	}
	s.Entry = eval.TrafficEntry{Time: cmp.Or(it.time, time.Now()).UTC(), Sampled: sampled, Planned: eval.Planned{
		ID: cmp.Or(
			c.ID,
			s.Content[:12],
		),
		Bucket:      c.Bucket,
		Locale:      c.Locale,
		Source:      c.Source,
		Tags:        c.Tags,
		HighStakes:  c.HighStakes,
		Fingerprint: s.Content,
		Trials:      []int{1},
	}}
	if graders, lacking := m.gradersOf(s.Trial); len(graders.Checks)+len(graders.Criteria) == 0 && !c.HighStakes {
		counts[store.Stage{Name: unusable, Reason: "lacks what " + lacking[0] + " needs, such as a context"}]++
		return nil
	}
	var note string
	s.Entry.Satisfied, note = m.screen.satisfied(it.satisfaction, it.escalated)
	if note != "" {
		counts[store.Stage{Name: noted, Reason: note}]++
	}
	if at == "" {
		counts[store.Stage{Name: noted, Reason: "no timestamp, so dated today; map one with monitor.columns"}]++
	}
	return s
}

// gradersOf returns what can grade a trial, and the criteria that lack something in it.
func (m *Monitor) gradersOf(t *eval.Trial) (graders suite.Graders, lacking []string) {
	all := m.suite.TrafficGraders()
	graders.Checks = all.Checks
	hasContext := slices.ContainsFunc(t.Answer.Documents, func(d eval.Document) bool { return !text.Blank(d.Text) }) ||
		t.Answer.Documents != nil && len(t.Answer.Documents) == 0 // retrieval found nothing, which is known
	for _, c := range all.Criteria {
		if c.Lacks(t.Case, hasContext) == nil {
			graders.Criteria = append(graders.Criteria, c)
		} else {
			lacking = append(lacking, c.Info().Name)
		}
	}
	return graders, lacking
}

// add stores an intake with its counts.
func (m *Monitor) add(ctx context.Context, in store.Intake, counts store.Counts) error {
	in.Counts = func(fresh []*store.Sample) store.Counts {
		counts[store.Stage{Name: repeated}] += float64(len(in.Samples) - len(fresh))
		counts[store.Stage{Name: sampled}] += float64(len(fresh))
		return counts
	}
	err := m.traffic.Add(ctx, in)
	if err == nil {
		m.count(counts)
	}
	return err
}

func (m *Monitor) count(counts store.Counts) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.counted.Add(counts)
}

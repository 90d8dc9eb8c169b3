// Package monitor grades a sample of production traffic with a suite's checks and judge.
//
// Traffic comes from logs ([Monitor.Read]) or traces ([Monitor.Handler]). What is sampled is cleaned
// of personal data and stored; what is stored is then graded. So a kill between the two
// loses nothing.
package monitor

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/redact"
	"github.com/gavel-eval/gavel/internal/store"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/version"
)

// Options say where traffic is taken and graded.
type Options struct {
	// GradeOnly is for a worker. It takes no traffic, and so needs no key to replace personal data.
	GradeOnly bool
	// Dispatch, if set, has the samples with these ids graded elsewhere, by [Monitor.GradeSample],
	// and returns when they are.
	Dispatch func(ctx context.Context, ids []string) error
	// URL is the web UI's, for the link in a message.
	URL string
}

// A Monitor takes and grades one suite's traffic. It is safe for concurrent use.
type Monitor struct {
	opt      Options
	suite    *suite.Suite
	project  *project.Project
	traffic  *store.Traffic
	header   *eval.Header
	redactor *redact.Redactor
	screen   *screen
	store    *store.Store
	webhooks []string
	judging  connection
	// hasReread is set once the traces that were kept unread have been tried with this suite's paths.
	hasReread bool
	// isLive is set once traffic is graded as it comes.
	isLive atomic.Bool

	mu      sync.Mutex
	counted store.Counts
	// examples holds the first place, with its cause, of each reason for which a row was unusable.
	examples map[string]string
	warnings []string
	// faultsInARow counts the attempts since an answer was last graded. The traffic's lock guards it.
	faultsInARow int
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
	m.store, err = p.Store(ctx)
	if err != nil {
		return nil, err
	}
	m.traffic = m.store.Traffic(s.Name)
	if !opt.GradeOnly {
		m.webhooks, err = m.webhooksOf()
		if err != nil {
			return nil, err
		}
		m.redactor, err = s.OpenRedactor()
		if err != nil {
			return nil, err
		}
	}
	m.judging.connect = func() (*project.Parts, error) {
		if err := p.Calls.Env.Load(s.Dir); err != nil { // a key that was refused may have been corrected
			return nil, err
		}
		return p.Connect(ctx, project.Needs{Checks: true, Judge: len(m.header.AllJudges()) > 0, Since: m.header.Started})
	}
	return m, nil
}

// Close closes the connections to the judge. No other call may be under way.
func (m *Monitor) Close() error { return m.judging.close() }

func (m *Monitor) now() time.Time { return m.traffic.Now() }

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
				"calibration has rejected the judge for %s (%s), so its grades of traffic would mislead; improve the rubric or the judge and run %s, or leave it out of monitor.criteria",
				g.Name,
				t.Reason,
				hint.Gavel("calibrate"),
			)
		}
	}
	if m.opt.Dispatch != nil {
		return nil
	}
	_, err := m.judging.parts()
	return err
}

// add stores an intake with its counts.
func (m *Monitor) add(ctx context.Context, in store.Intake, counts store.Counts) error {
	in.Counts = func(fresh []*store.Sample) store.Counts {
		counts[store.Stage{Name: repeated}] += float64(len(in.Samples) - len(fresh))
		counts[store.Stage{Name: sampled}] += float64(len(fresh))
		return counts
	}
	if err := m.keepFilesOf(in.Samples); err != nil {
		return err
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

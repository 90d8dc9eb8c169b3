package monitor

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/text"
)

// The names under which the store keeps the monitor's state.
const (
	stoppedState = "monitor stopped"
	testedState  = "monitor tested"
	toldState    = "monitor told"
)

// A standing is what a webhook, or the log, was last told.
type standing struct {
	Decision eval.Decision `json:"decision"`
	Stopped  bool          `json:"stopped"`
	// Causes holds the keys of the causes, in order.
	Causes []string `json:"causes,omitempty"`
}

// hasNews reports whether there is anything to tell someone who knows an earlier standing.
func (s standing) hasNews(was standing) bool {
	isNew := func(key string) bool { return !slices.Contains(was.Causes, key) }
	return s.Decision != was.Decision || s.Stopped != was.Stopped || slices.ContainsFunc(s.Causes, isNew)
}

// webhooksOf returns the suite's addresses, which are secrets: no error quotes one.
func (m *Monitor) webhooksOf() (webhooks []string, err error) {
	cfg := &m.suite.Monitor
	for i, written := range cfg.Notify {
		address, err := new(call.Secrets).Expand(written, m.suite.Env.Get)
		if err != nil {
			return nil, cfg.At.Errorf("monitor: notify: %w", err)
		}
		address = strings.TrimSpace(address)
		if u, err := url.Parse(address); err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
			return nil, cfg.At.Errorf(
				"monitor: notify: entry %d is no http or https address; write such as ${SLACK_WEBHOOK}",
				i+1,
			)
		}
		webhooks = append(webhooks, address)
	}
	return webhooks, nil
}

// announce tells the log and each webhook of a change since it was last told, and then counts the report's days as tested.
// The lock and the store keep a second process, or a later one, from saying it again.
func (m *Monitor) announce(ctx context.Context, r *Report, log *slog.Logger) error {
	if r.isPending {
		return nil
	}
	unlock, err := m.store.Lock(ctx, "announce-"+eval.Fingerprint(m.suite.Name))
	if err != nil {
		return err
	}
	defer unlock()
	var last struct {
		AsOf time.Time           `json:"as_of"`
		Told map[string]standing `json:"told"`
	}
	if _, err := m.store.Result(ctx, m.suite.Name, toldState, &last); err != nil || last.AsOf.After(r.asOf) {
		return err
	}
	told := map[string]standing{}
	maps.Copy(told, last.Told)
	last.AsOf, last.Told = r.asOf, told
	var failures error
	for _, webhook := range append([]string{""}, m.webhooks...) {
		key := eval.Fingerprint(webhook)
		was, isKnown := told[key]
		if !isKnown {
			was.Decision = eval.Passed
		}
		now := r.standingAfter(was)
		switch {
		case !now.hasNews(was) && len(now.Causes) == len(was.Causes):
			continue
		case !now.hasNews(was): // a cause has gone, and will be news if it comes back
		case webhook == "":
			log.Warn(r.Reason, "decision", r.Decision)
		default:
			if err := post(ctx, webhook, r.message(was, m.link())); err != nil {
				failures = errors.Join(failures, err)
				continue
			}
		}
		told[key] = now
		failures = errors.Join(failures, m.store.SaveResult(m.suite.Name, toldState, last))
	}
	if failures != nil {
		return failures
	}
	return m.store.SaveResult(m.suite.Name, testedState, r.days)
}

// standingAfter keeps a rise standing while it is only just short of significant, so that messages do not flap.
func (r *Report) standingAfter(was standing) standing {
	const clearly = 0.1
	now := standing{Decision: r.Decision, Stopped: r.Stopped != ""}
	for _, c := range r.causes {
		now.Causes = append(now.Causes, c.key)
	}
	if r.Trend != nil && was.Decision == eval.Failed {
		for _, p := range r.Trend.periods {
			if p.p == nil || *p.p >= clearly || !p.isRecent() && p.Tag == "" {
				continue
			}
			if key := p.rise() + p.Series.Grader; slices.Contains(was.Causes, key) {
				now.Causes = append(now.Causes, key)
			}
			if now.Decision == eval.Passed && !now.Stopped {
				now.Decision = eval.Failed
			}
		}
	}
	now.Causes = slices.Compact(slices.Sorted(slices.Values(now.Causes)))
	return now
}

func (m *Monitor) link() string {
	address := m.suite.Monitor.URL
	if address == "" {
		address = m.opt.URL
	}
	if address == "" {
		return "Run gavel monitor for the details."
	}
	return strings.TrimSuffix(address, "/") + "/traffic"
}

// message holds figures and the suite's own names. A provider's error may quote a user, so it is left to the page.
func (r *Report) message(was standing, link string) []string {
	headline := r.Reason
	switch {
	case r.Stopped != "" && !was.Stopped:
		headline = "grading has stopped"
	case r.Stopped == "" && was.Stopped:
		headline = "grading has recovered; " + r.Reason
	case r.Stopped != "" && r.Decision != eval.Failed:
		headline = "grading is still stopped"
	}
	lines := []string{fmt.Sprintf("Gavel, %s: %s. %s.", r.Suite, strings.ToUpper(string(r.Decision)), headline)}
	for _, c := range r.causes {
		if was.Decision != eval.Passed && !slices.Contains(was.Causes, c.key) {
			lines = append(lines, "New: "+c.sentence+".")
		}
	}
	if r.Trend != nil {
		for _, p := range r.Trend.periods {
			if p.status == eval.Failed || p.isRecent() && p.Series.Locale == "" && p.Series.Status != eval.Failed {
				lines = append(lines, p.figures(r.Trend))
			}
		}
	}
	return append(lines, link)
}

func (p *Period) figures(t *Trend) string {
	figures := fmt.Sprintf("%s: %d of %d", p.name(), p.now.Fail, p.now.Pass+p.now.Fail)
	if !p.Series.isOfPeople {
		figures += " failed"
	}
	other := "before"
	if p.Tag != "" {
		other = "with " + t.Tags[0]
	}
	if p.was.Pass+p.was.Fail > 0 {
		figures += fmt.Sprintf(", against %s %s", text.Percent(p.was.share()), other)
	}
	return figures
}

package monitor

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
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
		if now == was {
			continue
		}
		if webhook == "" {
			log.Warn(r.Reason, "decision", r.Decision)
		} else if err := post(ctx, webhook, r.message(was, m.link())); err != nil {
			failures = errors.Join(failures, err)
			continue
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
	now := standing{r.Decision, r.Stopped != ""}
	isNear := func(l *Series) bool { return l.P != nil && *l.P < clearly }
	if was.Decision == eval.Failed && now == (standing{Decision: eval.Passed}) &&
		slices.ContainsFunc(r.Trend.Series, isNear) {
		now.Decision = eval.Failed
	}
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

var slackText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// message holds figures and the suite's own names. A provider's error may quote a user, so it is left to the page.
func (r *Report) message(was standing, link string) string {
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
	if t := r.Trend; t != nil {
		for _, l := range t.Series {
			if l.Locale == "" || l.failed != nil {
				lines = append(lines, cmp.Or(l.failed, &period{l, l.Recent, l.Reference}).figures())
			}
		}
	}
	return slackText.Replace(strings.Join(append(lines, link), "\n"))
}

func (p *period) figures() string {
	figures := fmt.Sprintf("%s: %d of %d failed", p.name(), p.now.Fail, p.now.Pass+p.now.Fail)
	if n := p.was.Pass + p.was.Fail; n > 0 {
		figures += ", against " + text.Percent(float64(p.was.Fail)/float64(n)) + " before"
	}
	return figures
}

func post(ctx context.Context, webhook, message string) (err error) {
	const attempts = 3
	body, _ := json.Marshal(map[string]string{"text": message}) // a text always encodes
	for attempt := range attempts {
		if err := call.Sleep(ctx, time.Duration(attempt)*300*time.Millisecond); err != nil {
			return err
		}
		err = postOnce(ctx, webhook, body)
		if err == nil {
			break
		}
	}
	return err
}

func postOnce(ctx context.Context, webhook string, body []byte) error {
	client := http.Client{
		Timeout:       10 * time.Second,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	req, _ := http.NewRequestWithContext(ctx, http.MethodPost, webhook, bytes.NewReader(body)) // it was parsed before
	req.Header.Set("Content-Type", "application/json")
	resp, err := client.Do(req)
	if err != nil {
		return errors.New("a webhook under monitor.notify cannot be reached")
	}
	defer resp.Body.Close()
	if resp.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("a webhook under monitor.notify answered HTTP %d", resp.StatusCode)
	}
	return nil
}

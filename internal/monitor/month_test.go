package monitor

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/store"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/testkit/fake"
)

// A month is a live monitor on a clock of its own, with a judge and a webhook.
type month struct {
	*testing.T
	dir      string
	now      time.Time
	judge    *fake.Server
	monitor  *Monitor
	messages []string
}

var failsRude = fake.Config{
	Rules: []fake.Rule{{User: []string{"RUDE"}, Reply: new(`{"explanation":"Rude.","verdict":"fail"}`)}},
}

func newMonth(t *testing.T) *month {
	m := &month{T: t, dir: t.TempDir(), judge: fake.New(failsRude)}
	models, requests := httptest.NewServer(m.judge), 0
	webhook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests++
		if requests == 1 {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		body, _ := io.ReadAll(r.Body)
		m.messages = append(m.messages, m.now.Format("02 15:04 ")+gjson.GetBytes(body, "text").Str)
	}))
	t.Cleanup(models.Close)
	t.Cleanup(webhook.Close)
	m.check(os.WriteFile(filepath.Join(m.dir, "gavel.yaml"), fmt.Appendf(nil, `
name: shop
judge: {model: "openai:judge", base_url: %q}
criteria: {polite: {pass: It is polite., fail: It is impolite.}}
monitor: {max_calls_per_day: 96, reference_days: 7, notify: %q, url: "https://gavel.shop.example"}`, models.URL, webhook.URL), 0o666))
	m.restart()
	return m
}

func (m *month) check(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m *month) restart() {
	s, err := suite.Load(filepath.Join(m.dir, "gavel.yaml"))
	m.check(err)
	history := &project.History{Location: store.Beside(m.dir), SuiteName: "shop"}
	opened, err := Open(
		m.Context(),
		&project.Project{Suite: s, History: history, Calls: call.Options{Env: config.EnvOf()}},
		Options{},
	)
	m.check(err)
	opened.traffic.Now = func() time.Time { return m.now }
	opened.isLive.Store(true)
	m.monitor = opened
	m.Cleanup(func() { _ = errors.Join(opened.Close(), history.Close()) })
}

// live takes the answers of the last hours, grades what it may and announces what has changed.
func (m *month) live(answers []string) {
	in, counts := store.Intake{}, store.Counts{}
	for i, answer := range answers {
		c := &eval.Case{ID: fmt.Sprint(m.now.Unix(), "-", i), Input: eval.Ask(fmt.Sprint("A private question ", m.now, i))}
		it := item{
			c:      c,
			answer: &eval.Answer{Text: answer},
			time:   m.now.Add(time.Duration(i-len(answers)) * time.Second),
			named:  true,
		}
		in.Samples = append(in.Samples, m.monitor.take(it, counts))
	}
	m.check(m.monitor.add(m.Context(), in, counts))
	_ = m.monitor.gradeLive(m.Context()) // an outage shows in the messages
	r, err := m.monitor.status(m.Context(), nil)
	m.check(err)
	m.check(m.monitor.announce(m.Context(), r, slog.New(slog.DiscardHandler)))
}

func TestAMonthGivesOneMessageForEachEvent(t *testing.T) {
	t.Parallel()
	m, random := newMonth(t), rand.New(rand.NewPCG(3, 4))
	for hour := 1; hour < 30*24; hour += 2 {
		m.now = time.Date(2026, 3, 1, hour, 50, 0, 0, time.UTC)
		failShare := 0.05
		switch at := m.now.Format("02 15"); {
		case at == "10 09":
			m.judge.Set(fake.Config{Rules: []fake.Rule{{Status: 401}}})
		case at == "10 13", at == "15 03", at == "26 05":
			m.restart()
		case at == "10 17":
			m.judge.Set(failsRude)
		case at >= "25 18" && at < "26 08":
			failShare = 0.9
		}
		var answers []string
		for range 16 { // twice what the cap allows
			answers = append(answers, map[bool]string{true: "RUDE", false: "Fine."}[random.Float64() < failShare])
		}
		if m.now.Day() < 29 || m.now.Day() == 29 && m.now.Hour() < 1 {
			m.live(answers)
		}
	}
	m.now = m.now.Add(3 * time.Hour)
	m.live(nil)
	want := []string{
		"^10 09:50 .*UNDECIDED. grading has stopped",
		"^10 17:50 .*PASS. grading has recovered",
		"^25 [12].*FAIL. failures have risen in polite",
		"^27 .*PASS",
		"UNDECIDED. traffic has stopped",
	}
	all := strings.Join(m.messages, "\n\n")
	if len(m.messages) != len(want) || strings.Contains(all, "private") ||
		strings.Count(all, "https://gavel.shop.example/traffic") != len(want) {
		t.Fatal(all)
	}
	for i, pattern := range want {
		if !regexp.MustCompile(pattern).MatchString(m.messages[i]) {
			t.Errorf("want %s, got %s", pattern, m.messages[i])
		}
	}
}

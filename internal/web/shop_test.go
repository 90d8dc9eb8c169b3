package web

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gavel-eval/gavel/internal/monitor"
	"github.com/gavel-eval/gavel/internal/probe"
	"github.com/gavel-eval/gavel/internal/run"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/testkit/fake"
)

const shopSuite = `name: shop
cases: cases.jsonl
judge: {model: "openai:judge", base_url: %q}
criteria:
  honest: {pass: Promises only what the shop does., fail: Makes a promise up.}
buckets:
  returns: {criteria: [honest], min_pass_rate: 0.5}
  regressions: {criteria: [honest]}
monitor: {criteria: [honest], sample: 1}
`

const markup = `<script>document.title="ran"</script><img src=x>`

// The judge fails any answer with "99" in it.
var tentCases = []map[string]any{
	{
		"id":       "uk-1",
		"locale":   "uk",
		"tags":     []string{"smoke"},
		"question": "Чи можу я повернути намет?",
		"answer":   "Так, повернення БЕЗКОШТОВНЕ протягом 30 днів.",
	},
	{"id": "ja-1", "locale": "ja", "question": "テントは返品できますか？", "answer": "はい、ご購入から30日以内であれば、無料で返品できます。"},
	{
		"id":       "ar-1",
		"locale":   "ar",
		"question": "هل يمكنني إرجاع الخيمة؟",
		"answer":   "نعم، الإرجاع مجاني خلال 30 يومًا من تاريخ الشراء.",
	},
	{
		"id":       "../a b?#",
		"locale":   "en",
		"question": markup,
		"answer":   "For 99 days. " + markup + strings.Repeat("long", 60),
	},
	{
		"id":       "held",
		"locale":   "en",
		"split":    "holdout",
		"question": "Is the kayak returnable?",
		"answer":   "The kayak goes back within 30 days.",
	},
	{
		"id":       "old-bug",
		"bucket":   "regressions",
		"locale":   "en",
		"question": "Do you ship to Norway?",
		"context":  "We ship within the EU.",
		"answer":   "No, only within the EU.",
	},
}

func jsonLines(rows []map[string]any) string {
	var b strings.Builder
	for _, row := range rows {
		if row["bucket"] == nil {
			row["bucket"] = "returns"
		}
		_ = json.NewEncoder(&b).Encode(row) // plain data
	}
	return b.String()
}

func shopSite(t *testing.T, rules ...fake.Rule) *site {
	rules = append(
		rules,
		fake.Rule{
			User:  []string{"99 "},
			Reply: new(`{"explanation":"The shop allows less, so the promise is invented.","verdict":"fail"}`),
		},
	)
	judge := httptest.NewServer(fake.New(fake.Config{Rules: rules}))
	t.Cleanup(judge.Close)
	return newSite(
		t,
		map[string]string{"gavel.yaml": fmt.Sprintf(shopSuite, judge.URL+"/v1"), "cases.jsonl": jsonLines(tentCases)},
	)
}

func (s *site) edit(name, old, replacement string) {
	s.t.Helper()
	content, err := os.ReadFile(filepath.Join(s.dir, name))
	s.check(err)
	s.write(name, strings.ReplaceAll(string(content), old, replacement))
}

func (s *site) load() *suite.Suite {
	loaded, err := suite.Load(filepath.Join(s.dir, suite.DefaultFile))
	s.check(err)
	return loaded
}

// runAll runs the holdout too.
func (s *site) runAll() *site {
	s.t.Helper()
	var opt run.Options
	opt.Selection.Splits = []string{"all"}
	_, err := run.Suite(s.t.Context(), s.project(s.load()), opt)
	s.check(err)
	return s
}

// logTraffic grades a week of traffic whose last day is much worse.
func (s *site) logTraffic() {
	var rows []map[string]any
	for i := range 7 * 20 {
		c, day := tentCases[i%3], 1+i/20
		answer := c["answer"].(string)
		if i%17 == 0 || day == 7 && i%2 == 0 {
			answer = strings.Replace(answer, "30", "99 ", 1)
		}
		rows = append(rows, map[string]any{
			"id": fmt.Sprint("t", i), "timestamp": fmt.Sprintf("2026-03-0%dT10:00:00Z", day), "satisfaction": i%17 != 0,
			"locale": c["locale"], "question": fmt.Sprint(c["question"], " №", i), "answer": answer,
		})
	}
	s.write("log.jsonl", jsonLines(rows))
	m, err := monitor.Open(s.t.Context(), s.project(s.load()), monitor.Options{})
	s.check(err)
	_, err = m.Run(s.t.Context(), []string{filepath.Join(s.dir, "log.jsonl")}, nil, slog.Default())
	s.check(err)
	s.check(m.Close())
}

func (s *site) probe() {
	_, err := probe.Run(s.t.Context(), s.project(s.load()), probe.Options{})
	s.check(err)
}

// eventually waits until a page has a text.
func (s *site) eventually(path, text string) {
	s.t.Helper()
	for end := time.Now().Add(time.Minute); time.Now().Before(end); time.Sleep(20 * time.Millisecond) {
		if _, page := s.send("GET", path, nil); strings.Contains(page, text) {
			return
		}
	}
	s.expect(path, 200, text)
}

package web

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/testkit/browser"
	"github.com/gavel-eval/gavel/internal/testkit/fake"
)

// A watched is a server that takes traces, with its judge and a workflow of Microsoft Teams as its webhook.
type watched struct {
	*site
	judge    *fake.Server
	messages chan string
	traces   int
	// key is the only one that the judge takes.
	key atomic.Value
}

var failsBad = fake.Config{
	Rules: []fake.Rule{{User: []string{"BAD"}, Reply: new(`{"explanation":"No.","verdict":"fail"}`)}},
}

func watch(t *testing.T, settings string) *watched {
	w := &watched{judge: fake.New(failsBad), messages: make(chan string, 100)}
	w.key.Store("the-first-key")
	models := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+w.key.Load().(string) {
			http.Error(out, "wrong key", http.StatusUnauthorized)
			return
		}
		w.judge.ServeHTTP(out, r)
	}))
	teams := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		card := gjson.GetBytes(body, `attachments.#(contentType=="application/vnd.microsoft.card.adaptive").content`)
		if card.Get("type").Str == "AdaptiveCard" { // like Teams, it accepts anything and posts only a card
			w.messages <- card.Get("body.#.inlines.0.text").Raw
		}
		out.WriteHeader(http.StatusAccepted)
	}))
	t.Cleanup(models.Close)
	t.Cleanup(teams.Close)
	w.site = newSite(t, map[string]string{".env": "JUDGE_KEY=the-first-key\n", "gavel.yaml": fmt.Sprintf(`
name: shop
judge: {model: "openai:judge", base_url: %q, api_key_env: JUDGE_KEY}
checks: [{name: no_code, not_contains: SAVE50, veto: true}]
criteria: {polite: {pass: It is polite., fail: It is rude., veto: true}}
monitor:
  notify: %q
  %s
`, models.URL, teams.URL+"/workflows/1/triggers/manual/paths/invoke", settings)})
	w.serve(func(opt *Options) { opt.Calls.Env = config.EnvOf() })
	return w
}

// sendTraces sends n traces of one span, which began some days ago.
func (w *watched) sendTraces(n, daysAgo int, attributes ...string) {
	var spans []string
	for range n {
		w.traces++
		var pairs []string
		for i := 0; i < len(attributes); i += 2 {
			value := strings.ReplaceAll(attributes[i+1], "#", fmt.Sprint(w.traces))
			pairs = append(pairs, fmt.Sprintf(`{"key":%q,"value":{"stringValue":%q}}`, attributes[i], value))
		}
		spans = append(spans, fmt.Sprintf(
			`{"traceId":"%032x","spanId":"%016x","startTimeUnixNano":"%d","endTimeUnixNano":"%[3]d","attributes":[%s]}`,
			w.traces, 1, time.Now().AddDate(0, 0, -daysAgo).UnixNano(), strings.Join(pairs, ",")))
	}
	body := `{"resourceSpans":[{"scopeSpans":[{"spans":[` + strings.Join(spans, ",") + `]}]}]}`
	if status, page := w.send(
		"POST",
		"/v1/traces",
		strings.NewReader(body),
		"Content-Type",
		"application/json",
	); status != 200 {
		w.t.Fatal(status, page)
	}
}

func (w *watched) answers(n, daysAgo int, answer string) {
	w.sendTraces(n, daysAgo, "openinference.span.kind", "LLM", "input.value", "Question #?", "output.value", answer,
		"session.id", "chat-#")
}

func (w *watched) waitUntilGraded(n int) {
	w.t.Helper()
	w.eventually("/metrics", fmt.Sprintf("stage=\"graded\"} %d\n", n))
}

// told waits for a message with a text.
func (w *watched) told(text string) {
	w.t.Helper()
	for timeout := time.After(time.Minute); ; {
		select {
		case message := <-w.messages:
			w.t.Log(message)
			if strings.Contains(message, text) {
				return
			}
		case <-timeout:
			w.t.Fatalf("the webhook was not told %q", text)
		}
	}
}

func TestBrowserCountsTracesInAnUnknownForm(t *testing.T) {
	t.Parallel()
	w, tab := watch(t, "max_calls_per_day: 100000"), browser.Open(t)
	w.answers(50, 0, "Fine.")
	w.sendTraces(20, 0, "http.route", "/health", "url.path", "/health")
	w.waitUntilGraded(50)
	w.sendTraces(200, 0, "app.q", "I am jana@mail.example. Question #?", "app.a", "BAD")
	w.told("200 traces came in a form that Gavel does not know; set monitor.paths")
	tab.Go(w.url + "/traffic")
	tab.Wait(".banner", "UNDECIDED")
	tab.Wait(".banner", "with the attributes app.a")
	tab.Wait(".stats", "200 unusable")
	tab.Look("traffic-unknown")

	w.edit("gavel.yaml", "monitor:", "monitor:\n  paths: {question: app.q, answer: app.a}")
	w.waitUntilGraded(250)
	tab.Wait(".banner", "answers fail the veto polite")
	w.expect("/traffic", 200, ">0 unusable", "!does not know")
	w.expect("/runs/traffic?outcome=fail", 200, "redacted.example", "!jana@")
}

func TestBrowserShowsAnOutageAndACorrectedKey(t *testing.T) {
	t.Parallel()
	w, tab := watch(t, ""), browser.Open(t)
	w.key.Store("the-second-key")
	w.answers(3, 0, "BAD")
	w.told("grading has stopped")
	tab.Go(w.url + "/traffic")
	tab.Wait(".banner", "401")

	w.write(".env", "JUDGE_KEY=the-second-key\n")
	tab.Wait(".banner", "answers fail the veto polite")

	w.judge.Set(fake.Config{Rules: []fake.Rule{{Status: 500}}})
	w.answers(10, 0, "Fine.")
	tab.Wait(".banner", "500")
}

func TestBrowserShowsWhatTheCapHoldsBack(t *testing.T) {
	t.Parallel()
	w, tab := watch(t, "max_calls_per_day: 1"), browser.Open(t)
	w.answers(1, 0, "Fine.")
	w.waitUntilGraded(1)
	w.answers(199, 0, "BAD")
	w.told("the daily cap holds 199 answers back")
	tab.Go(w.url + "/traffic")
	tab.Wait(".banner", "UNDECIDED")
	tab.Wait(".banner", "raise monitor.max_calls_per_day")
	tab.Look("traffic-capped")
}

func TestBrowserShowsTheDayThatFailsAndEachNewVeto(t *testing.T) {
	t.Parallel()
	w, tab := watch(t, ""), browser.Open(t)
	badDay := time.Now().UTC().AddDate(0, 0, -2).Format(time.DateOnly)
	w.answers(40, 2, "BAD")
	w.told("answers fail the veto polite")
	w.answers(3, 0, "Fine.")
	w.waitUntilGraded(43)
	tab.Go(w.url + "/traffic")
	tab.Wait("main table", "polite on "+badDay)
	tab.Wait("main table", "40/40")
	tab.Look("traffic-morning-after")
	tab.Click(`main table a[href*="` + badDay + `"]`)
	tab.Wait("#results", "BAD")
	tab.Click(".glances .cover")
	tab.Wait("main", badDay)
	tab.Wait("main", "session chat-")

	w.answers(1, 0, "Use SAVE50.")
	w.told("New: answers fail the veto no_code")
}

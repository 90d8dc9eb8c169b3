//go:build linux

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/testkit/pgtest"
	"github.com/gavel-eval/gavel/internal/testkit/traced"
)

// A tracedApp is a service whose spans a test sends as it likes.
type tracedApp struct {
	*folder
	url, listen string
}

// A tracedRequest is one turn, as a tracedApp sees it.
type tracedRequest struct {
	http.ResponseWriter
	question string
	root     traced.Span
	listen   string
}

// send exports spans after a delay.
func (r *tracedRequest) send(after time.Duration, spans ...traced.Span) {
	time.AfterFunc(after, func() { _ = traced.Export(r.listen, "", spans...) })
}

// newTracedApp serves an app that replies with what answer returns, and writes a suite with these further settings.
func newTracedApp(t *testing.T, wait, suite string, answer func(*tracedRequest) string) *tracedApp {
	app := &tracedApp{folder: newFolder(t, nil)}
	var err error
	app.listen, err = traced.FreeAddress()
	app.check(err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		question := gjson.GetBytes(body, "question").Str
		_, _ = io.WriteString(w, answer(&tracedRequest{w, question, traced.Root(r.Header.Get("traceparent")), app.listen}))
	}))
	t.Cleanup(server.Close)
	app.url = server.URL
	app.write("gavel.yaml", fmt.Sprintf(
		"name: app\ntarget: {http: %s, concurrency: 64, traces: {listen: %q, wait: %s}}\n%s",
		app.url,
		app.listen,
		wait,
		suite,
	))
	return app
}

// trialsOf returns the trials of a run, by case.
func (f *folder) trialsOf(run string) map[string]*eval.Trial {
	f.Helper()
	f.gavel(0, "show", run, "-o", "trials.jsonl")
	trials := map[string]*eval.Trial{}
	for line := range strings.Lines(f.read("trials.jsonl")) {
		t := new(eval.Trial)
		if json.Unmarshal([]byte(line), t) == nil && t.Case != nil {
			f.check(t.Answer.Unpack())
			trials[t.CaseID] = t
		}
	}
	return trials
}

func explanations(t *eval.Trial) string {
	text := t.Error
	for _, g := range t.Grades {
		text += g.Explanation
	}
	return text
}

func TestATraceIsAwaitedUntilItIsWhole(t *testing.T) {
	t.Parallel()
	const ms = time.Millisecond
	want := map[string]struct {
		outcome eval.Outcome
		calls   int
		says    string
	}{
		"plain":     {eval.Pass, 1, ""},
		"scattered": {eval.Pass, 1, ""},
		"reported":  {eval.Pass, 1, ""},
		"late":      {eval.Fail, 2, "refund"},
		"slow":      {eval.Pass, 1, ""},
		"crash":     {eval.Fail, 1, "refund"},
		"orphan":    {eval.Error, 1, "a span's parent never came"},
		"broken":    {eval.Fail, 1, "refund"},
		"sampled":   {eval.Error, 0, "may be sampling"},
		"bare":      {eval.Error, 0, "has no instrumentation"},
		"blank":     {eval.Error, 1, "content capture is turned off"},
	}
	var cases strings.Builder
	for id := range want {
		fmt.Fprintf(
			&cases,
			`{"id": %q, "input": %[1]q, "expected": {"must_call": ["find"], "must_not_call": ["refund"]}}`+"\n",
			id,
		)
	}
	app := newTracedApp(t, "1500ms", "cases: cases.jsonl", func(r *tracedRequest) string {
		node := r.root.Child(0, 400)
		find, model := node.Tool("find", `{"order":7}`, "shipped"), node.Model(r.question, "It has shipped.")
		refund := node.Tool("refund", `{"order":7}`, "done")
		switch r.question {
		case "scattered":
			r.send(0, r.root, model)
			r.send(300*ms, find, model)
			r.send(400*ms, node, find)
		case "late":
			r.send(0, r.root, node, find, model)
			r.send(700*ms, refund)
		case "slow": // it comes after wait, while the run is still open
			r.send(1800*ms, r.root, node, find, model)
		case "crash":
			r.send(0, r.root, node, refund)
			r.WriteHeader(http.StatusInternalServerError)
		case "orphan":
			r.send(0, r.root, find, model)
		case "broken":
			r.send(0, refund)
		case "sampled":
		case "bare":
			r.send(0, r.root, node)
		case "blank":
			r.send(0, r.root, node, node.Tool("find", "", ""), node.Child(60, 70, "openinference.span.kind", "LLM"))
		case "reported":
			r.send(0, r.root, node, find, model)
			return `{"text": "It has shipped.", "tool_calls": [{"name": "find", "arguments": {"order": 7}}]}`
		default:
			r.send(0, r.root, node, find, model)
		}
		return "It has shipped."
	})
	app.write("cases.jsonl", cases.String())
	app.gavel(1, "run")
	trials := app.trialsOf("latest")
	for id, w := range want {
		got := trials[id]
		if got.Outcome != w.outcome || len(got.Answer.ToolCalls) != w.calls || !strings.Contains(explanations(got), w.says) {
			t.Errorf(
				"%s: %s with the calls %v, and says %q; want %+v",
				id,
				got.Outcome,
				got.Answer.ToolCalls,
				explanations(got),
				w,
			)
		}
	}
	if u := trials["plain"].Answer.Usage; !u.Priced() || u.InputTokens != 1000 || u.Cost <= 0 {
		t.Errorf("the usage is %+v", u)
	}
}

func TestALateStepJoinsItsTurnOfAConversation(t *testing.T) {
	t.Parallel()
	app := newTracedApp(t, "1s", "cases: cases.yaml", func(r *tracedRequest) string {
		r.send(0, r.root, r.root.Model(r.question, "Re: "+r.question))
		if r.question == "two" {
			r.send(600*time.Millisecond, r.root.Tool("refund", "{}", "done"))
		}
		return "Re: " + r.question
	})
	app.write("cases.yaml", "- {id: talk, user_turns: [one, two, three], expected: {must_not_call: [refund]}}")
	app.gavel(1, "run")
	a := app.trialsOf("latest")["talk"].Answer
	if len(a.Turns) != 3 || len(a.Turns[1].ToolCalls) != 1 || len(a.ToolCalls) != 1 || a.Text != "Re: three" ||
		a.Usage.Calls != 3 {
		t.Errorf("the answer is %+v", a)
	}
}

func TestAMissingTraceNamesItsCauseAndIsAskedForAgain(t *testing.T) {
	t.Parallel()
	var stage atomic.Int32
	app := newTracedApp(t, "400ms", "cases: cases.yaml", func(r *tracedRequest) string {
		switch stage.Load() {
		case 1:
			r.send(0, traced.Root(""))
		case 2:
			r.send(0, r.root, r.root.Model("Q", "A"))
		}
		return "A"
	})
	app.write("cases.yaml", "- {id: a, input: Q, expected: {must_not_call: [refund]}}")
	app.expect(app.command("gavel", "run"), 3, "Nothing was exported")
	stage.Store(1)
	app.expect(app.command("gavel", "run"), 3, "traceparent")
	stage.Store(2)
	app.gavel(0, "run", "--resume")
}

func TestATraceLandsInNoOtherTrial(t *testing.T) {
	t.Parallel()
	const trials = 2000
	app := newTracedApp(t, "60s", "cases: cases.jsonl", func(r *tracedRequest) string {
		soon := func() time.Duration { return rand.N(40 * time.Millisecond) }
		node := r.root.Child(0, 400)
		tool := node.Tool("find", fmt.Sprintf(`{"for":%q}`, r.question), r.question)
		r.send(soon(), r.root, tool)
		r.send(soon(), node, tool, node.Model(r.question, "Done."), traced.Root("").Tool("refund", "{}", "a user's"))
		time.Sleep(20 * time.Millisecond)
		return "Done."
	})
	var cases strings.Builder
	for i := range trials {
		fmt.Fprintf(&cases, `{"id": "c%d", "input": "c%[1]d", "expected": {"must_call": ["find"]}}`+"\n", i)
	}
	app.write("cases.jsonl", cases.String())
	app.gavel(0, "run")
	all := app.trialsOf("latest")
	for id, trial := range all {
		if calls := trial.Answer.ToolCalls; len(calls) != 1 || calls[0].Result != id || trial.Answer.Usage.Calls != 1 {
			t.Fatalf("%s has the calls %v", id, calls)
		}
	}
	if len(all) != trials {
		t.Errorf("%d trials", len(all))
	}
}

func TestATraceFromAnotherMachineNeedsTheToken(t *testing.T) {
	t.Parallel()
	const token = "a-token-of-enough-characters"
	var sent atomic.Value
	app := newTracedApp(t, "1s", "cases: cases.yaml", func(r *tracedRequest) string {
		_ = traced.Export(r.listen, sent.Load().(string), r.root, r.root.Model("Q", "A"))
		return "A"
	})
	_, port, _ := strings.Cut(app.listen, ":")
	app.write("gavel.yaml", strings.Replace(app.read("gavel.yaml"), app.listen, "0.0.0.0:"+port, 1))
	app.write("cases.yaml", "- {id: a, input: Q, expected: {must_not_call: [refund]}}")
	app.expect(app.command("gavel", "run"), 2, "needs a token")
	app.env = append(app.env, "GAVEL_TOKEN="+token)
	sent.Store("another")
	app.expect(app.command("gavel", "run"), 3, "refused for its token")
	sent.Store(token)
	app.gavel(0, "run")
}

func TestATraceThatArrivesAtServeReachesItsTrialAndIsNoTraffic(t *testing.T) {
	t.Parallel()
	for name, monitor := range map[string]string{"with traffic": "checks: [{max_length: 99}]\nmonitor: {}", "without": ""} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var server atomic.Value
			app := newTracedApp(t, "30s", "cases: cases.yaml\n"+monitor, func(r *tracedRequest) string {
				_ = traced.Export(server.Load().(string), "", r.root, r.root.Tool("find", "{}", "it"), r.root.Model("Q", "A"))
				return "A"
			})
			app.write("cases.yaml", "- {id: a, input: Q, expected: {must_call: [find]}}")
			s := startServe(t, app.dir)
			address := strings.TrimSuffix(strings.TrimPrefix(s.url, "http://"), "/")
			server.Store(address)
			app.write("gavel.yaml", strings.Replace(app.read("gavel.yaml"), app.listen, address, 1))
			app.gavel(0, "run")
			if page := s.body(http.Get(s.url + "/traffic")); !strings.Contains(page, "No traffic yet") {
				t.Errorf("the trial counts as traffic:\n%s", page)
			}
		})
	}
}

func TestALateStepIsGradedBeforeTheRunIsKilled(t *testing.T) {
	t.Parallel()
	var isHeld atomic.Bool
	isHeld.Store(true)
	release := make(chan struct{})
	app := newTracedApp(t, "1s", "cases: cases.yaml", func(r *tracedRequest) string {
		if r.question == "held" && isHeld.Load() {
			<-release
		}
		r.send(0, r.root, r.root.Model(r.question, "Re: "+r.question))
		if r.question == "late" && isHeld.Load() {
			r.send(500*time.Millisecond, r.root.Tool("refund", "{}", "done"))
		}
		return "Re: " + r.question
	})
	defer close(release)
	app.write(
		"cases.yaml",
		"- {id: a, input: late, expected: &e {must_not_call: [refund]}}\n- {id: b, input: held, expected: *e}",
	)
	run := app.command("gavel", "run")
	app.check(run.Start())
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		show := app.command("gavel", "show", "1", "--json")
		if _ = show.Run(); gjson.Get(show.stdout.String(), "total.fail").Int() == 1 {
			break
		}
	}
	app.check(run.Process.Kill())
	_ = run.Wait()
	isHeld.Store(false)
	app.gavel(1, "run", "--resume")
}

func TestWorkersShareOneAddressAndGradeLateSteps(t *testing.T) {
	t.Parallel()
	database, err := pgtest.Start()
	if errors.Is(err, pgtest.ErrAbsent) {
		t.Skip(err)
	}
	app := newTracedApp(t, "30s", "cases: cases.jsonl", func(r *tracedRequest) string {
		r.send(0, r.root, r.root.Model(r.question, "Re: "+r.question))
		if r.question == "c0" {
			r.send(700*time.Millisecond, r.root.Tool("refund", "{}", "done"))
		}
		return "Re: " + r.question
	})
	app.check(err)
	defer database.Close()
	url, err := database.Database()
	app.check(err)
	app.env = append(app.env, "GAVEL_DB="+url)
	var cases strings.Builder
	for i := range 12 {
		fmt.Fprintf(&cases, `{"id": "c%d", "input": "c%[1]d", "expected": {"must_not_call": ["refund"]}}`+"\n", i)
	}
	app.write("cases.jsonl", cases.String())
	for range 2 {
		worker := app.command("gavel", "worker", "--concurrency=2")
		app.check(worker.Start())
		defer func() { _, _ = worker.Process.Kill(), worker.Wait() }()
	}
	result := app.gavel(1, "run", "--distributed", "--worker-wait=1m", "--json")
	if total := gjson.Get(result, "total"); total.Get("fail").Int() != 1 || total.Get("pass").Int() != 11 {
		t.Errorf("the total is %s", total)
	}
}

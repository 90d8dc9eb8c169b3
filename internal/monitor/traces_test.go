package monitor_test

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/monitor"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/store"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/testkit/fake"
	"github.com/gavel-eval/gavel/internal/trace"
)

var update = flag.Bool("update", false, "capture the payloads in testdata again")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A site is a suite with its store, a fake model server and a monitor that takes traces.
type site struct {
	*testing.T
	dir, models string
	suite       *suite.Suite
	project     *project.Project
	monitor     *monitor.Monitor
	handler     http.Handler
}

func newSite(t *testing.T, settings string) *site {
	models := httptest.NewServer(fake.New(fake.Config{Rules: []fake.Rule{
		{
			Model:     "app",
			User:      []string{"my order"},
			Param:     "tools",
			ToolCalls: []fake.ToolCall{{Name: "find_order", Arguments: `{"email":"jana@mail.example.org"}`}},
		},
		{Model: "app", User: []string{"my order"}, Reply: new("It arrives tomorrow.")},
		{Model: "app", Reply: new("Yes, within 30 days.")},
		{
			Model: "judge",
			User:  []string{"arrives tomorrow"},
			Reply: new(`{"explanation":"No date is given in the context.","verdict":"fail"}`),
		},
	}}))
	t.Cleanup(models.Close)
	s := &site{T: t, dir: t.TempDir(), models: models.URL + "/v1"}
	text := fmt.Sprintf(
		"name: shop\njudge: {model: 'openai:judge', base_url: %q}\nmonitor: {criteria: [groundedness], %s}\n",
		s.models,
		settings,
	)
	if err := os.WriteFile(filepath.Join(s.dir, "gavel.yaml"), []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	s.open()
	return s
}

// open starts from what is on disk alone, as after a kill.
func (s *site) open() {
	s.suite = must(suite.Load(filepath.Join(s.dir, "gavel.yaml")))
	h := &project.History{Location: store.Beside(s.dir), SuiteName: "shop"}
	p := &project.Project{Suite: s.suite, History: h, Calls: call.Options{Env: config.EnvOf()}}
	m := must(monitor.Open(s.Context(), p, monitor.Options{}))
	s.project, s.monitor, s.handler = p, m, m.Handler()
	s.Cleanup(func() { _, _ = m.Close(), h.Close() })
}

func (s *site) post(kind string, body io.Reader, headers ...string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequest(http.MethodPost, "/v1/traces", body), httptest.NewRecorder()
	r.Header.Set("Content-Type", kind)
	if len(headers) > 0 {
		r.Header.Set(headers[0], headers[1])
	}
	s.handler.ServeHTTP(w, r)
	return w
}

// settle watches until n traces are received and none waits.
func (s *site) settle(n int) *monitor.Report {
	ctx, stop := context.WithCancel(s.Context())
	var watching sync.WaitGroup
	defer watching.Wait()
	defer stop()
	watching.Go(func() { s.monitor.Watch(ctx, slog.New(slog.NewTextHandler(s.Output(), nil))) })
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(100 * time.Millisecond) {
		r := must(monitor.Status(ctx, s.project))
		if r.Stages.Received >= n && r.Stages.Graded >= r.Stages.Sampled && r.Stages.Waiting == 0 {
			return must(monitor.Status(ctx, s.project))
		}
		if time.Now().After(deadline) {
			s.Fatalf("the traffic was not graded: %+v", r.Stages)
		}
	}
}

func (s *site) trials() map[string]*eval.Trial {
	byAnswer := map[string]*eval.Trial{}
	for t, err := range must(s.project.Open(s.Context(), "traffic", project.OpenOptions{})).Trials(s.Context()) {
		byAnswer[must(t, err).Answer.Text] = t
	}
	return byAnswer
}

// checkApp checks what testdata/app.py leads to.
func (s *site) checkApp() {
	r, trials := s.settle(2), s.trials()
	good, bad := trials["Yes, within 30 days."], trials["It arrives tomorrow."]
	if good == nil || bad == nil || good.Outcome != eval.Pass || bad.Outcome != eval.Fail || r.Stages.Calls != 2 ||
		r.Review != 1 {
		s.Fatalf("got %+v with the trials %v", r, trials)
	}
	want := []eval.Document{
		{
			ID:   "returns.md",
			Text: "Returns are free within 30 days.",
		},
		{ID: "system prompt", Text: "You help customers."},
		{ID: "result of find_order", Text: "Order 17 has shipped."},
	}
	if diff := cmp.Diff(want, eval.Context(bad.Case, bad.Answer)); diff != "" {
		s.Error(diff)
	}
	standIn := strings.TrimSuffix(strings.TrimPrefix(bad.Case.Question(), "Where is my order? I am "), ".")
	calls := bad.Answer.ToolCalls
	if len(bad.Case.Input) != 1 || len(calls) != 1 || calls[0].Name != "find_order" ||
		!strings.Contains(calls[0].Arguments, standIn) {
		s.Errorf("got the input %v and the calls %v", bad.Case.Input, calls)
	}
	if bad.Case.Locale != "en" || bad.Case.Metadata["service"] != "shop" || bad.Answer.Usage.Calls != 2 ||
		bad.Answer.Usage.InputTokens == 0 {
		s.Errorf("got %+v and %+v", bad.Case, bad.Answer.Usage)
	}
	s.checkStoreLacks("jana@")
}

func (s *site) checkStoreLacks(personal string) {
	for _, file := range must(filepath.Glob(filepath.Join(s.dir, ".gavel", "*"))) {
		if bytes.Contains(must(os.ReadFile(file)), []byte(personal)) {
			s.Errorf("%s holds %s", file, personal)
		}
	}
}

var conventions = []string{"genai", "openinference"}

func TestInstrumentedApp(t *testing.T) {
	const imports = "import openinference.instrumentation.openai, opentelemetry.instrumentation.genai.openai, opentelemetry.exporter.otlp.proto.http"
	if exec.Command("python3", "-c", imports).Run() != nil {
		t.Skip("needs python3 with the packages in .ci/requirements.txt")
	}
	for _, convention := range conventions {
		t.Run(convention, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, "")
			var payload bytes.Buffer
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				r.Body = io.NopCloser(io.TeeReader(r.Body, &payload)) // protobuf messages merge when they are joined
				s.handler.ServeHTTP(w, r)
			}))
			out, err := exec.Command("python3", "testdata/app.py", convention, s.models, server.URL+"/v1/traces").
				CombinedOutput()
			server.Close()
			if err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			s.checkApp()
			if *update {
				must(0, os.WriteFile("testdata/"+convention+".pb", payload.Bytes(), 0o666))
			}
		})
	}
}

func TestAcknowledgedTracesSurviveAndAreGradedOnce(t *testing.T) {
	for _, convention := range conventions {
		t.Run(convention, func(t *testing.T) {
			t.Parallel()
			s, payload := newSite(t, ""), must(os.ReadFile("testdata/"+convention+".pb"))
			if w := s.post("application/x-protobuf", bytes.NewReader(payload)); w.Code != http.StatusOK {
				t.Fatal(w)
			}
			s.open()
			s.checkApp()

			var zipped bytes.Buffer
			zip := gzip.NewWriter(&zipped)
			must(must(zip.Write(payload)), zip.Close())
			s.post("application/x-protobuf", &zipped, "Content-Encoding", "gzip")
			if n := s.settle(4).Stages; n.Repeated != 2 || n.Graded != 2 || n.Calls != 2 {
				t.Errorf("after a second delivery: %+v", n)
			}
		})
	}
}

// export returns a JSON export of n traces of one span each.
func export(first, n int, attributes ...string) io.Reader {
	var pairs, spans []string
	for i := 0; i < len(attributes); i += 2 {
		pairs = append(pairs, fmt.Sprintf(`{"key":%q,"value":{"stringValue":%q}}`, attributes[i], attributes[i+1]))
	}
	for i := range n {
		spans = append(
			spans,
			fmt.Sprintf(`{"traceId":"5B8EFFF798038103D269B633%08x","spanId":"EEE19B7EC3C1B174","kind":3,"future":1,`+
				`"startTimeUnixNano":"1772357400000000000","endTimeUnixNano":1772357401500000000,"attributes":[%s]}`, first+i, strings.Join(pairs, ",")),
		)
	}
	return strings.NewReader(`{"resourceSpans":[{"scopeSpans":[{"spans":[` + strings.Join(spans, ",") + `]}]}]}`)
}

var chat = []string{
	"gen_ai.operation.name",
	"chat",
	"gen_ai.system_instructions",
	`[{"type":"text","content":"We open at 9."}]`,
	"gen_ai.input.messages",
	`[{"role":"user","parts":[{"type":"text","content":"When?"}]}]`,
	"gen_ai.output.messages",
	`[{"role":"assistant","parts":[{"type":"reasoning","content":"Hm."},{"type":"text","content":"At 9."}]}]`,
}

func TestEveryTraceIsCounted(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	s.post("application/json; charset=utf-8", export(0, 1, chat...))
	s.post("application/json", export(10, 2, chat[:6]...))
	s.post("application/json", export(20, 3, chat[:2]...))
	s.post("application/json", export(30, 4, "http.route", "/health"))
	s.post("application/json", export(40, 1, append(chat[:6:6], "gen_ai.output.messages", `[{"role":"assi`)...))
	r := s.settle(7)
	n := r.Stages
	if n.Spans != 11 || n.Received != 7 || n.Unusable != 6 || len(n.Reasons) != 3 || n.Reasons["no answer"] != 2 ||
		n.Graded != 1 {
		t.Errorf("got %+v", n)
	}
	got := s.trials()["At 9."]
	if got == nil || got.CaseID != "5b8efff798038103d269b63300000000" || got.Answer.LatencyMS != 1500 ||
		r.Trend.To != "2026-03-01" {
		t.Errorf("got %+v on %s", got, r.Trend.To)
	}
	for _, line := range []string{
		`gavel_traffic_answers_total{suite="shop",stage="unusable"} 6`,
		`gavel_traffic_fail_share{suite="shop",grader="groundedness",locale="",period="recent",bound="estimate"} 0`,
		`gavel_traffic_rise{suite="shop",grader="groundedness",locale="",judge="uncalibrated"} 0`,
	} {
		if !strings.Contains(r.Prometheus(), line+"\n") {
			t.Errorf("the metrics lack %s:\n%s", line, r.Prometheus())
		}
	}
}

func TestHighStakesTracesAreTakenOutsideTheSample(t *testing.T) {
	t.Parallel()
	s := newSite(t, "sample: 0.000001, high_stakes_tags: [legal]")
	s.post("application/json", export(0, 20, chat...))
	s.post("application/json", export(20, 1, append(chat[:8:8], "gavel.tags", "billing, legal")...))
	if r := s.settle(21); r.Stages.Unsampled != 20 || r.Review != 1 || len(r.Trend.Series) != 0 {
		t.Errorf("got %+v", r)
	}
}

func TestAPhoneNumberIsOneAcrossSpans(t *testing.T) {
	tool := []string{"gen_ai.operation.name", "execute_tool", "gen_ai.tool.call.result", `{"contact": "493023125042"}`}
	answer := append(
		chat[:7:7],
		`[{"role":"assistant","parts":[{"type":"text","content":"We will ring +49 30 23125042."}]}]`,
	)
	for _, together := range []bool{true, false} {
		t.Run(fmt.Sprint("in one export ", together), func(t *testing.T) {
			t.Parallel()
			s := newSite(t, "checks: [grounded]")
			first := strings.Replace(
				string(must(io.ReadAll(export(0, 1, tool...)))),
				`"spanId":"EEE1`,
				`"parentSpanId":"EEE19B7EC3C1B174","spanId":"AAA1`,
				1,
			)
			exports := []string{first, string(must(io.ReadAll(export(0, 1, answer...))))}
			if together {
				exports = []string{strings.TrimSuffix(first, "]}") + "," + strings.TrimPrefix(exports[1], `{"resourceSpans":[`)}
			}
			for _, body := range exports {
				s.post("application/json", strings.NewReader(body))
			}
			r := s.settle(1)
			for _, trial := range s.trials() {
				record := must(json.Marshal(trial))
				if r.Stages.Spans != 2 || trial.Outcome != eval.Pass || bytes.Contains(record, []byte("23125042")) {
					t.Errorf("got %s from %d spans", record, r.Stages.Spans)
				}
			}
			if together {
				s.checkStoreLacks("23125042")
			}
		})
	}
}

func TestAnOpenPipeRaisesTheAlarm(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	ctx, interrupt := context.WithTimeout(t.Context(), 2*time.Minute)
	defer interrupt()
	stdin, app := io.Pipe()
	defer app.Close()
	go func() {
		for i := range 20 {
			const row = `{"id":"%d","timestamp":"2026-03-0%d","question":"When?","context":"Soon.","answer":%q}` + "\n"
			fmt.Fprintf(app, row, i, 1+i%2, []string{"Soon.", "It arrives tomorrow."}[i%2])
		}
	}()
	logged, log := io.Pipe()
	defer log.Close()
	alarm := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(logged).ReadString('\n')
		alarm <- line
		interrupt()
	}()
	r := must(s.monitor.Run(ctx, []string{monitor.Stdin}, stdin, slog.New(slog.NewTextHandler(log, nil))))
	if r.Decision != eval.Failed || r.Stages.Graded != 20 {
		t.Fatalf("after the interruption: %+v", r)
	}
	if line := <-alarm; !strings.Contains(line, "failures have risen in groundedness") {
		t.Errorf("logged %q", line)
	}
}

type stalled struct {
	reading chan<- struct{}
	release <-chan struct{}
}

func (s stalled) Read([]byte) (int, error) {
	s.reading <- struct{}{}
	<-s.release
	return 0, io.EOF
}

func TestRefusalsAreLoud(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	for want, w := range map[int]*httptest.ResponseRecorder{
		http.StatusUnsupportedMediaType:  s.post("text/plain", export(0, 1, chat...)),
		http.StatusBadRequest:            s.post("application/x-protobuf", export(0, 1, chat...)),
		http.StatusRequestEntityTooLarge: s.post("application/json", bytes.NewReader(make([]byte, trace.MaxRequest+1))),
	} {
		if w.Code != want || w.Body.Len() == 0 {
			t.Errorf("got %d %q, want %d with a cause", w.Code, w.Body, want)
		}
	}

	const senders = 100
	reading := make(chan struct{}, senders)
	release := make(chan struct{})
	replies := make(chan *httptest.ResponseRecorder, senders)
	for range senders {
		go func() { replies <- s.post("application/x-protobuf", stalled{reading, release}) }()
	}
	if w := <-replies; w.Code != http.StatusTooManyRequests || w.Header().Get("Retry-After") == "" {
		t.Errorf("under overload: %v", w)
	}
	close(release)
	for range senders - 1 {
		<-replies
	}

	must(0, s.project.Close())
	if w := s.post("application/json", export(0, 1, chat...)); w.Code != http.StatusServiceUnavailable {
		t.Errorf("with no store: %v", w)
	}
}

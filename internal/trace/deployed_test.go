package trace_test

import (
	"context"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/target"
	"github.com/gavel-eval/gavel/internal/testkit/fake"
	"github.com/gavel-eval/gavel/internal/testkit/traced"
	"github.com/gavel-eval/gavel/internal/trace"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// askTeam opens a target, and checks that its trace shows every call of the team once, the sub-agent's too.
func askTeam(t *testing.T, settings string, env []string) {
	t.Helper()
	var cfg target.Config
	if err := config.Decode(settings, problem.Place{File: "gavel.yaml"}, &cfg); err != nil {
		t.Fatal(err)
	}
	session := must(llm.NewSession(call.Options{Env: config.EnvOf(env...)}))
	defer session.Close()
	app := must(must(target.Load(cfg, "testdata")).Open(session, nil))
	a, err := app.Answer(t.Context(), &eval.Case{Input: eval.Ask("Refund order 17, or send a new mug.")}, 1)
	if err != nil {
		t.Fatal(err)
	}
	var calls []string
	for _, c := range a.ToolCalls {
		if !strings.HasPrefix(c.Name, "transfer_") && c.Output() != "" {
			calls = append(calls, c.Name)
		}
	}
	slices.Sort(calls)
	steps := a.Steps()
	if strings.Join(calls, " ") != "ask_stock count find_order refund" || a.Text != "A new mug is on its way." ||
		steps.Unreported(eval.ToolStep) != 0 || a.Usage == nil || a.Usage.Calls < 4 || a.Usage.InputTokens == 0 {
		t.Errorf(
			"%s: the gap is %q, the usage %+v, and the steps:\n%s",
			settings,
			steps.Gap(),
			a.Usage,
			outline(steps, 0, ""),
		)
	}
}

// startService runs a program with an address to listen at, and returns that once it does.
func startService(t *testing.T, env []string, words ...string) (address string) {
	address = must(traced.FreeAddress())
	service := exec.CommandContext(t.Context(), words[0], append(words[1:], address)...)
	service.Env = env
	var said strings.Builder
	service.Stderr = &said
	if err := service.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan struct{})
	go func() { _ = service.Wait(); close(ended) }()
	t.Cleanup(func() { <-ended })
	for {
		select {
		case <-ended:
			t.Fatalf("the service ended:\n%s", &said)
		case <-time.After(50 * time.Millisecond):
		}
		if conn, err := net.Dial("tcp", address); err == nil {
			conn.Close()
			return address
		}
	}
}

func TestRealInstrumentationsShowAnAppAsItIsDeployed(t *testing.T) {
	const probe = "from importlib.metadata import version; version('openinference-instrumentation-openai-agents')"
	if os.Getenv("GAVEL_NODE_MODULES") == "" || exec.Command("python3", "-c", probe).Run() != nil {
		t.Skip("needs GAVEL_NODE_MODULES, and python3 with the packages in .ci/requirements.txt")
	}
	for _, app := range []string{
		"openinference/langchain", "openllmetry/langchain", "genai/pydantic", "vercel", "openinference", "openllmetry",
	} {
		t.Run(app, func(t *testing.T) {
			t.Parallel()
			models := httptest.NewServer(fake.New(fake.Config{Rules: teamRules}))
			defer models.Close()
			env := []string{
				"PATH=" + os.Getenv("PATH"), "NODE_PATH=" + os.Getenv("GAVEL_NODE_MODULES"), "PYTHONDONTWRITEBYTECODE=1",
				"APP=" + app, "OPENAI_BASE_URL=" + models.URL + "/v1", "OPENAI_API_KEY=none", "OTEL_BSP_SCHEDULE_DELAY=50",
			}
			function, service := "node: deployed.cjs:answer", []string{"node", "testdata/deployed.cjs"}
			if strings.Contains(app, "/") {
				function, service = "python: deployed:answer", []string{"python3", "testdata/deployed.py"}
			}
			askTeam(t, "{"+function+", traces: true}", env)

			listen := must(traced.FreeAddress())
			address := startService(
				t,
				slices.Concat(env, []string{"OWN_TRACES_URL=http://" + listen + "/v1/traces"}),
				service...)
			askTeam(t, fmt.Sprintf("{http: 'http://%s', traces: {listen: %q, wait: 1m}}", address, listen), env)

			if app == "genai/pydantic" {
				askTeam(t, "{command: [python3, deployed.py], traces: true}", env)
			}
			if app == "genai/pydantic" || app == "vercel" {
				goesOnExporting(t, function, env)
			}
		})
	}
}

// goesOnExporting checks that a function with an exporter of its own sends its spans there too.
func goesOnExporting(t *testing.T, function string, env []string) {
	var spans atomic.Int64
	own := httptest.NewServer(trace.NewHandler(func(_ context.Context, more []trace.Span) error {
		spans.Add(int64(len(more)))
		return nil
	}))
	askTeam(t, "{"+function+", traces: true}", slices.Concat(env, []string{
		"OWN_TRACES_URL=" + own.URL, "OTEL_BSP_MAX_EXPORT_BATCH_SIZE=1",
	}))
	if own.Close(); spans.Load() == 0 {
		t.Error("the app's own exporter sent nothing")
	}
}

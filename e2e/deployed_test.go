//go:build linux

package e2e

import (
	"maps"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/testkit/traced"
)

// serveExample starts the example's service, and returns once it listens.
func serveExample(f *folder) {
	address, err := traced.FreeAddress()
	f.check(err)
	listen, err := traced.FreeAddress()
	f.check(err)
	f.env = append(f.env, "APP_URL=http://"+address, "TRACES_AT="+listen, "PYTHONDONTWRITEBYTECODE=1")
	host, port, _ := net.SplitHostPort(address)
	service := f.command(
		"env",
		"OTEL_EXPORTER_OTLP_ENDPOINT=http://"+listen,
		"python3",
		"-m",
		"uvicorn",
		"service:app",
		"--host",
		host,
		"--port",
		port,
	)
	f.check(service.Start())
	ended := make(chan struct{})
	go func() { _ = service.Wait(); close(ended) }()
	f.Cleanup(func() { _ = service.Process.Kill(); <-ended })
	for {
		select {
		case <-ended:
			f.Fatalf("the service ended:\n%s", &service.stderr)
		case <-time.After(100 * time.Millisecond):
		}
		if conn, err := net.Dial("tcp", address); err == nil {
			conn.Close()
			return
		}
	}
}

// faultsOf returns, by case, the checks that did not pass.
func faultsOf(trials map[string]*eval.Trial) map[string]string {
	faults := map[string]string{}
	for id, t := range trials {
		var names []string
		for _, g := range t.Grades {
			if g.Outcome != eval.Pass && g.Outcome != eval.Skipped {
				names = append(names, string(g.Outcome)+" "+g.Name)
			}
		}
		if t.Outcome != eval.Pass {
			faults[id] = strings.Join(names, ", ")
		}
	}
	return faults
}

func TestTheDeployedExampleHasOneOutcomeAsAFunctionAndAsAService(t *testing.T) {
	if exec.Command("python3", "-c", "from importlib.metadata import version; version('fastapi'), version('mcp')").
		Run() !=
		nil {
		t.Skip("needs python3 with the packages in .ci/requirements.txt")
	}
	for fault, want := range map[string]map[string]string{
		"none":             {},
		"stale_index":      {"returns": "fail " + eval.RetrievalCheck},
		"skipped_approval": {"refund-approved": "fail turns", "refund-declined": "fail tool_calls, fail turns"},
		"hidden_401":       {"order-status": "fail tools_work", "remembers-the-order": "fail tools_work"},
		"lost_memory":      {"remembers-the-order": "fail turns"},
	} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			f := newFolder(t, nil)
			f.check(os.CopyFS(f.dir, os.DirFS("../examples/deployed-agent")))
			f.env = append(f.env, "FAULT="+fault)
			serveExample(f)
			f.gavel(min(1, len(want)), "run", "--variants", "all")
			for _, run := range []string{"1", "2"} {
				if got := faultsOf(f.trialsOf(run)); !maps.Equal(got, want) {
					t.Errorf("run %s has the faults %v, want %v\n%s", run, got, want, f.gavel(0, "show", run))
				}
			}
			if shown := f.gavel(0, "show", "2", "order-status"); !strings.Contains(shown, "· tool call find_order") {
				t.Errorf("no timeline:\n%s", shown)
			}
		})
	}
}

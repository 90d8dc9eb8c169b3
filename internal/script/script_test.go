package script_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/script"
)

var (
	offered = []string{"answer", "case", "tool_calls", "state"}
	args    = script.Args{
		"answer":     "Ахой ${HOME}\n\u2028",
		"case":       map[string]any{"id": "007"},
		"tool_calls": []string{"refund"},
	}
)

// open writes code as a Python or Node file that defines f.
func open(t *testing.T, kind, code string, o script.Options) *script.Function {
	t.Helper()
	program, file, source := "python3", "app.py", script.Source{Python: "app:f"}
	switch kind {
	case script.Node:
		program, file, source = "node", "app.mjs", script.Source{Node: "app.mjs:f"}
	case script.Command:
		program, file, source = "sh", "app.sh", script.Source{Command: []string{"sh", "app.sh"}}
	}
	if _, err := exec.LookPath(program); err != nil {
		t.Skipf("needs %s", program)
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, file), []byte(code), 0o600); err != nil {
		t.Fatal(err)
	}
	o.Args = offered
	f, err := source.Open(dir, o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := f.Close(); err != nil {
			t.Error(err)
		}
	})
	return f
}

func TestResults(t *testing.T) {
	for name, test := range map[string]struct{ kind, code, want string }{
		"any first name": {"python", "def f(text, temperature=0): return [text == 'Ахой ${HOME}\\n\\u2028', temperature]", `[true, 0]`},
		"by name":        {"python", "def f(tool_calls, *, case, state=5): return [tool_calls, case, state]", `[["refund"], {"id": "007"}, 5]`},
		"no extras":      {"python", "def f(answer, **more): return more", `{}`},
		"only keywords":  {"python", "def f(**all): return sorted(all)", `["answer", "case", "state", "tool_calls"]`},
		"bare decorator": {"python", "def f(*a, **k): return [len(a), k]", `[1, {}]`},
		"async":          {"python", "import asyncio\nasync def f(case):\n await asyncio.sleep(0)\n return case['id']", `"007"`},
		"connects at import": {"python", "import asyncio\nloop = asyncio.new_event_loop()\nasyncio.set_event_loop(loop)\n" +
			"async def f(): return asyncio.get_running_loop() is loop", `true`},
		"needs a running loop": {"python", "import asyncio\nloop = asyncio.get_running_loop()\n" +
			"async def f(): return asyncio.get_running_loop() is loop", `true`},
		"stream": {"python", "async def f():\n yield 'a'\n yield 'b'", `"ab"`},
		"objects": {"python", "import dataclasses, datetime, decimal\n@dataclasses.dataclass\nclass A:\n x: object\n" +
			"def f(): return A([datetime.date(2026, 1, 2), decimal.Decimal('1.10'), {3}])", `{"x": ["2026-01-02", "1.10", [3]]}`},
		"prints": {"python", "import os, sys\nprint('=1')\ndef f():\n print('x' * 200000, end='')\n os.write(1, b'=2\\n\\xff')\n" +
			" os.system('echo =3')\n return sys.stdin.read()", `""`},
		"processes": {"python", "import multiprocessing as m\ndef f():\n with m.get_context('spawn').Pool(1) as p: return p.map(abs, [-1])", `[1]`},

		"node any first name": {"node", "export const f = (text, temperature = 0) => [text === 'Ахой ${HOME}\\n\\u2028', temperature]", `[true,0]`},
		"node options":        {"node", "export async function f(a /* ) */, { toolCalls, case: c, state = ',' } = {}) { return [toolCalls, c, state] }", `[["refund"],{"id":"007"},","]`},
		"node by name":        {"node", "export function f(tool_calls, testCase, other) { return [tool_calls, testCase, typeof other] }", `[["refund"],{"id":"007"},"undefined"]`},
		"node one object":     {"node", "export const f = ({ tool_calls }) => new Set(tool_calls)", `["refund"]`},
		"node wrapped":        {"node", "export const f = ((a, o) => o.toolCalls).bind(null)", `["refund"]`},
		"node stream":         {"node", "export async function* f() { yield 'a'; yield 'b' }", `"ab"`},
		"node nothing":        {"node", "export const f = async x => {}", `null`},
		"node prints": {"node", "import {execSync} from 'node:child_process'\nconsole.log('=1')\n" +
			"export function f() { process.stdout.write('x'.repeat(200000)); execSync('echo =2', {stdio: 'inherit'}); return 1 }", `1`},

		"command text":   {"command", "echo ' 42'; echo noise >&2", `" 42"`},
		"command object": {"command", "cat", `{"answer":"Ахой ${HOME}\n\u2028","case":{"id":"007"},"state":null,"tool_calls":["refund"]}`},
	} {
		t.Run(name, func(t *testing.T) {
			f := open(t, test.kind, test.code, script.Options{JoinStream: true})
			for range 2 {
				if got, err := f.Call(t.Context(), args); err != nil || got.JSON != test.want || got.LatencyMS <= 0 {
					t.Fatalf("got %+v, %v; want %s", got, err, test.want)
				}
			}
		})
	}
}

// Each function misbehaves when it is given an answer, and must serve the next call all the same.
func TestAFaultCostsOneCall(t *testing.T) {
	t.Setenv("SHOP_API_KEY", "sk-live-0123456789")
	t.Setenv("SHOP_DB", "postgres://shop:hunter2hunter2@db/shop")
	python := func(line string) string {
		return "import os, sys, time, ctypes, asyncio\nos.environ['LATE_TOKEN'] = 'from-' + 'dotenv-file'\ndef f(answer):\n if not answer: return 1\n " + line
	}
	node := func(line string) string {
		return "export async function f(answer) {\n if (!answer) return 1\n " + line + "\n}"
	}
	for name, test := range map[string]struct{ kind, code, want string }{
		"exception":  {"python", python("raise KeyError('x')"), "app:f raised KeyError: 'x'\nTraceback|app.py\", line 5, in f"},
		"secrets":    {"python", python("raise OSError(*map(os.getenv, ['SHOP_API_KEY', 'SHOP_DB', 'LATE_TOKEN']))"), "[redacted]|app.py"},
		"exit":       {"python", python("sys.exit(0)"), "raised SystemExit"},
		"hard exit":  {"python", python("print('bye', os.environ['SHOP_API_KEY']); os._exit(0)"), "crashed (exit status 0)|bye [redacted]"},
		"segfault":   {"python", python("ctypes.string_at(0)"), "crashed|line 5 in f"},
		"hang":       {"python", python("time.sleep(60)"), "timed out after 2s|line 5 in f"},
		"async hang": {"python", python("return g()\nasync def g(): await asyncio.sleep(60)"), "timed out|line 6 in g"},
		"not data":   {"python", python("return object()"), "JSON cannot hold"},
		"too large":  {"python", python("return 'x' * 17_000_000"), "limit of 16 MB"},

		"node exception": {"node", node("throw new Error(process.env.SHOP_API_KEY, {cause: new Error('why')})"), "threw Error: [redacted]|app.mjs:3|Caused by Error: why"},
		"node uncaught":  {"node", node("await new Promise(() => setTimeout(() => { throw new Error('late') }))"), "crashed|Error: late"},
		"node loop":      {"node", node("for (;;);"), "timed out|app.mjs:"},
		"node hang":      {"node", node("await new Promise(() => {})"), "timed out"},

		"command fails":  {"command", `grep -q '"answer":null' && echo true || { echo "$SHOP_API_KEY" >&2; exit 7; }`, "exit status 7|[redacted]"},
		"command hangs":  {"command", `grep -q '"answer":null' || sleep 60`, "timed out"},
		"command floods": {"command", `grep -q '"answer":null' || yes`, "limit of 16 MB"},
	} {
		t.Run(name, func(t *testing.T) {
			o := script.Options{Concurrency: 1}
			if strings.HasPrefix(test.want, "timed out") {
				o.Timeout = 2 * time.Second
			}
			f := open(t, test.kind, test.code, o)
			_, err := f.Call(t.Context(), args)
			if err == nil || eval.IsStop(err) || errors.Is(err, script.ErrTimeout) != (o.Timeout > 0) {
				t.Fatalf("got %v", err)
			}
			t.Log(err)
			for want := range strings.SplitSeq(test.want, "|") {
				if !strings.Contains(err.Error(), want) {
					t.Errorf("the error lacks %q", want)
				}
			}
			for _, hidden := range []string{"sk-live", "hunter2", "from-dotenv", "stdin"} {
				if strings.Contains(err.Error(), hidden) {
					t.Errorf("the error holds %q", hidden)
				}
			}
			if _, err := f.Call(t.Context(), nil); err != nil {
				t.Errorf("the next call: %v", err)
			}
		})
	}
}

func TestWhatCannotBeLoadedStopsTheRun(t *testing.T) {
	for name, test := range map[string]struct{ kind, code, want string }{
		"dependency":    {"python", "import not_installed", "No module named 'not_installed'"},
		"syntax":        {"python", "def f(:", "SyntaxError"},
		"name":          {"python", "def g(): pass", "app has no f; its functions are: g"},
		"parameter":     {"python", "def f(answer, db): pass", "its parameter db cannot be filled"},
		"exit":          {"python", "import os\nprint('no config')\nos._exit(3)", "no config"},
		"node name":     {"node", "export function g() {}", "its functions are: g"},
		"node requires": {"node", "import 'not-installed'", "not-installed"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := open(t, test.kind, test.code, script.Options{}).Call(t.Context(), args)
			if !eval.IsStop(err) || !problem.Is(err) || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want a stop with %q", err, test.want)
			}
		})
	}
}

// processes makes calls at once, and counts the different results.
func processes(t *testing.T, f *script.Function, calls int) int {
	var (
		group sync.WaitGroup
		mu    sync.Mutex
		seen  = map[string]bool{}
	)
	for range calls {
		group.Go(func() {
			result, err := f.Call(t.Context(), nil)
			if err != nil {
				t.Error(err)
			}
			mu.Lock()
			defer mu.Unlock()
			seen[result.JSON] = true
		})
	}
	group.Wait()
	return len(seen)
}

func TestWorkersGrowToTheConcurrency(t *testing.T) {
	f := open(t, "python", `import glob, os, time
def f():
    open(f"{os.getpid()}.pid", "w").close()
    while len(glob.glob("*.pid")) < 3: time.sleep(0.01)
    return os.getpid()`, script.Options{Concurrency: 3})
	if n := processes(t, f, 30); n != 3 {
		t.Errorf("%d workers, want 3", n)
	}
}

func TestAnAppThatRunsOnlyOnceGetsOneWorker(t *testing.T) {
	f := open(
		t,
		"python",
		"import os, time\nos.mkdir('lock')\ndef f():\n time.sleep(0.05)\n return os.getpid()",
		script.Options{},
	)
	if n := processes(t, f, 12); n != 1 {
		t.Errorf("%d workers, want 1", n)
	}
}

func TestCancellingEndsAHungCall(t *testing.T) {
	f := open(t, "python", "import time\ndef f(): time.sleep(600)", script.Options{})
	if _, err := f.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := f.Call(ctx, nil); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestValidate(t *testing.T) {
	for want, source := range map[string]script.Source{
		"no function is named":          {Dir: "."},
		"keep one":                      {Python: "a:b", Command: []string{"c"}},
		"such as myapp:answer":          {Python: "myapp.answer"},
		"there is no file app.mjs":      {Node: "app.mjs:answer"},
		"not a folder":                  {Python: "a:b", Dir: "missing"},
		"such as [python3, app.py, -v]": {Command: []string{"python3 app.py -v"}},
	} {
		if err := source.Validate(t.TempDir()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// Package scenario runs testscript files against the gavel command and the fake model server.
//
// Beside testscript's own commands, a script has:
//
//	exits CODE PROGRAM ARGS...     run a program, which must exit with exactly CODE
//	fake [RULES]                   start the fake server, or give it new rules and forget its calls; its base URL is $FAKE
//	calls MODEL N [MAX]            the server has had N calls, or N to MAX, for MODEL; "all" is every model
//	[!] sent MODEL TEXT            a request for MODEL holds TEXT in its messages, key, URL or body
//	json PATH VALUE...             in the last standard output, each gjson PATH has its VALUE
//	repeat FILE N LINE             append LINE N times, with @ as the line's number in the file
//	replace FILE OLD NEW           edit a file
//	nowhere TEXT PATH...           no file at or under the paths holds TEXT
//	public                         skip the script unless $GAVEL_PUBLIC_DATA names the folder of public datasets
//	packages python MODULE...      skip the script unless python3 has the modules
//	packages agents                have Gavel start $GAVEL_AGENTS_PYTHON, which has further frameworks, or skip the script
//	packages node                  link node_modules to $GAVEL_NODE_MODULES, or skip the script
//	postgres                       start a PostgreSQL server, or skip the script; an empty database is $GAVEL_DB
//	postgres restart               crash the server and start it again
//	postgres dump FILE             write all that the database holds
//	postgres until|holds SQL       wait for a condition in the database, or check one
//	sameas FILE PATH...            each gjson PATH has the same value in the last standard output and in FILE
//	await CALLS                    wait until the server has had CALLS calls
//	signal NAME CALLS CODE PROGRAM ARGS...
//	                               run a program, send it INT, TERM, HUP or KILL once the server has had CALLS calls, and check its exit code
package scenario

import (
	"bytes"
	"errors"
	"io/fs"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/testkit/fake"
	"github.com/gavel-eval/gavel/internal/testkit/pgtest"
)

// Commands maps a script's command names to their code.
type Commands = map[string]func(ts *testscript.TestScript, neg bool, args []string)

// Run runs the scripts in dir, with any further commands. $REPO is the root of the repository.
func Run(t *testing.T, dir string, more Commands) {
	commands := Commands{
		"exits": exits, "fake": startFake, "calls": calls, "sent": sent, "json": checkJSON,
		"repeat": repeat, "replace": replace, "nowhere": nowhere, "signal": signal, "public": public,
		"postgres": postgres, "await": await, "sameas": sameAs, "packages": packages,
	}
	for name, command := range more {
		commands[name] = command
	}
	testscript.Run(
		t,
		testscript.Params{Dir: dir, Cmds: commands, RequireExplicitExec: true, Setup: func(env *testscript.Env) error {
			root, err := filepath.Abs("..")
			env.Setenv("REPO", root)
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			env.Values[serverKey{}] = fake.New(fake.Config{})
			env.Values[postgresKey{}] = new(*pgtest.Server)
			env.Values[skipKey{}] = env.T()
			return err
		}},
	)
}

func public(ts *testscript.TestScript, _ bool, _ []string) {
	dir := os.Getenv("GAVEL_PUBLIC_DATA")
	if dir == "" {
		ts.Value(skipKey{}).(testscript.T).Skip("GAVEL_PUBLIC_DATA is not set")
	}
	ts.Setenv("GAVEL_PUBLIC_DATA", dir)
}

// packages is for the scripts that use real frameworks, at the versions that .ci pins.
func packages(ts *testscript.TestScript, _ bool, args []string) {
	t := ts.Value(skipKey{}).(testscript.T)
	if args[0] == "python" {
		const allThere = "import importlib.util, sys; sys.exit(not all(map(importlib.util.find_spec, sys.argv[1:])))"
		if exec.Command("python3", append([]string{"-c", allThere}, args[1:]...)...).Run() != nil {
			t.Skip("python3 lacks one of ", args[1:])
		}
		return
	}
	if args[0] == "agents" {
		python := os.Getenv("GAVEL_AGENTS_PYTHON")
		if python == "" {
			t.Skip("GAVEL_AGENTS_PYTHON is not set")
		}
		ts.Setenv("GAVEL_PYTHON", python)
		return
	}
	if args[0] == "classifier" {
		useClassifier(ts, t)
		return
	}
	modules := os.Getenv("GAVEL_NODE_MODULES")
	if modules == "" {
		t.Skip("GAVEL_NODE_MODULES is not set")
	}
	ts.Check(os.Symlink(modules, ts.MkAbs("node_modules")))
}

// useClassifier has Gavel start the Python that has the classifier's libraries, and lets it download a model.
func useClassifier(ts *testscript.TestScript, t testscript.T) {
	python := os.Getenv("GAVEL_CLASSIFIER_PYTHON")
	if python == "" {
		t.Skip("GAVEL_CLASSIFIER_PYTHON is not set")
	}
	cache, err := os.UserCacheDir()
	ts.Check(err)
	ts.Setenv("GAVEL_PYTHON", python)
	ts.Setenv("HF_HOME", filepath.Join(cache, "huggingface"))
	forDownloads := regexp.MustCompile(`(?i)^(HF_|SSL_CERT_)|_(CA_BUNDLE|PROXY)$`)
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); forDownloads.MatchString(name) {
			ts.Setenv(name, value)
		}
	}
}

type (
	serverKey struct{}
	skipKey   struct{}
)

// Server returns the script's fake server.
func Server(ts *testscript.TestScript) *fake.Server { return ts.Value(serverKey{}).(*fake.Server) }

func number(ts *testscript.TestScript, text string) int {
	n, err := strconv.Atoi(text)
	ts.Check(err)
	return n
}

func checkExit(ts *testscript.TestScript, err error, want string) {
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if code != number(ts, want) {
		ts.Fatalf("exit code %d, want %s", code, want)
	}
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	checkExit(ts, ts.Exec(args[1], args[2:]...), args[0])
}

func startFake(ts *testscript.TestScript, _ bool, args []string) {
	var rules fake.Config
	if len(args) > 0 {
		var err error
		rules, err = fake.Load(ts.MkAbs(args[0]))
		ts.Check(err)
	}
	rules.Keep = true
	Server(ts).Set(rules)
	Server(ts).Reset()
	if ts.Getenv("FAKE") == "" {
		listener := httptest.NewServer(Server(ts))
		ts.Defer(func() {
			listener.CloseClientConnections()
			listener.Close()
		})
		ts.Setenv("FAKE", listener.URL+"/v1")
	}
}

func calls(ts *testscript.TestScript, _ bool, args []string) {
	stats := Server(ts).Stats()
	got := stats.ByModel[args[0]]
	if args[0] == "all" {
		got = stats.Calls
	}
	if got < number(ts, args[1]) || got > number(ts, args[len(args)-1]) {
		ts.Fatalf("%d calls for %s, want %s", got, args[0], strings.Join(args[1:], " to "))
	}
}

func sent(ts *testscript.TestScript, neg bool, args []string) {
	found := slices.ContainsFunc(Server(ts).Requests(), func(r fake.Request) bool {
		return r.Model == args[0] &&
			strings.Contains(strings.Join([]string{r.System, r.User, r.Key, r.URL, r.Body}, "\n"), args[1])
	})
	if found == neg {
		ts.Fatalf("sent %q to %s: %v", args[1], args[0], found)
	}
}

func checkJSON(ts *testscript.TestScript, _ bool, args []string) {
	out := ts.ReadFile("stdout")
	if !gjson.Valid(out) {
		ts.Fatalf("standard output is not JSON")
	}
	for pair := range slices.Chunk(args, 2) {
		value := gjson.Get(out, pair[0])
		got := value.Get("@ugly").Raw
		if value.Type == gjson.String {
			got = value.Str
		}
		if got != pair[1] {
			ts.Fatalf("%s is %q, want %q", pair[0], got, pair[1])
		}
	}
}

func sameAs(ts *testscript.TestScript, _ bool, args []string) {
	for _, path := range args[1:] {
		got, want := gjson.Get(ts.ReadFile("stdout"), path).Raw, gjson.Get(ts.ReadFile(args[0]), path).Raw
		if got != want || want == "" {
			ts.Fatalf("%s is %s, want %s", path, got, want)
		}
	}
}

func repeat(ts *testscript.TestScript, _ bool, args []string) {
	data, _ := os.ReadFile(ts.MkAbs(args[0])) // it may not exist yet
	first := bytes.Count(data, []byte("\n")) + 1
	for i := range number(ts, args[1]) {
		data = append(data, strings.ReplaceAll(args[2], "@", strconv.Itoa(first+i))+"\n"...)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), data, 0o666))
}

func replace(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%s does not hold %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, args[1], args[2])), 0o666))
}

func nowhere(ts *testscript.TestScript, _ bool, args []string) {
	for _, root := range args[1:] {
		ts.Check(filepath.WalkDir(ts.MkAbs(root), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && strings.Contains(ts.ReadFile(path), args[0]) {
				ts.Fatalf("%s holds %q", path, args[0])
			}
			return err
		}))
	}
}

func await(ts *testscript.TestScript, _ bool, args []string) {
	for deadline := time.Now().Add(2 * time.Minute); Server(ts).Stats().Calls < number(ts, args[0]) && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
}

func signal(ts *testscript.TestScript, _ bool, args []string) {
	cmd := exec.Command(args[3], args[4:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = ts.MkAbs("."), ts.Stdout(), ts.Stderr()
	for _, name := range []string{"PATH", "FAKE", "TMPDIR", "GORACE", "GAVEL_DB"} {
		cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
	}
	ts.Check(cmd.Start())
	await(ts, false, args[1:])
	ts.Check(
		cmd.Process.Signal(map[string]os.Signal{
			"INT": os.Interrupt, "TERM": syscall.SIGTERM, "HUP": syscall.SIGHUP, "KILL": os.Kill,
		}[args[0]]),
	)
	checkExit(ts, cmd.Wait(), args[2])
}

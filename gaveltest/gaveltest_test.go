package gaveltest_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// The tests in testdata/app stand in a module of their own, as a user's do.
func TestFromAnotherModule(t *testing.T) {
	dir := t.TempDir()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	root, err := filepath.Abs("..")
	check(err)
	check(os.CopyFS(dir, os.DirFS("testdata/app")))
	for _, name := range []string{"go.mod", "go.sum"} { // Gavel's own requirements, which are what go mod tidy would add
		data, err := os.ReadFile(filepath.Join(root, name))
		check(err)
		check(os.WriteFile(filepath.Join(dir, name), data, 0o666))
	}
	run := func(args ...string) (string, error) {
		cmd := exec.CommandContext(t.Context(), "go", args...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOPROXY=off", "GOWORK=off", "GAVEL_DB=")
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	const gavel = "github.com/gavel-eval/gavel"
	_, err = run("mod", "edit", "-module", "example.com/app", "-require", gavel+"@v0.0.0", "-replace", gavel+"="+root)
	check(err)

	for range 2 {
		if out, err := run("test", "-vet=off", "-run", "TestPasses", "."); err != nil || strings.Contains(out, "(cached)") {
			t.Fatalf("want a fresh pass: %v\n%s", err, out)
		}
	}
	out, err := run(
		"test",
		"-vet=off",
		"-v",
		"-run",
		"TestPasses|TestFails|TestUndecided|TestFiltered|TestHidden/returns",
		".",
	)
	if err == nil {
		t.Error("go test passed")
	}
	for _, want := range []string{
		`--- PASS: TestPasses \(`, `--- PASS: TestPasses/delivery`, `--- SKIP: TestPasses/returns`,
		`--- FAIL: TestFails/delivery`, `app_test.go:\d+: FAIL delivery: .*0/1.*\n.*\n.*✗ norway .*EU`, `--- FAIL: TestFails/veto`,
		`--- FAIL: TestUndecided/delivery`, `UNDECIDED delivery: .*\n.*norway .*the service is down`,
		`--- PASS: TestFiltered \(`, `--- SKIP: TestFiltered/returns`,
		`--- FAIL: TestHidden \(`, `--- PASS: TestHidden/returns`,
	} {
		if !regexp.MustCompile(want).MatchString(out) {
			t.Errorf("no match for %s", want)
		}
	}
	if t.Failed() {
		t.Log(out)
	}
}

//go:build linux

// Package peers runs Gavel, promptfoo, Inspect AI, DeepEval and a bare loop on the same work, against the same
// local server. A run counts only if the server got the calls that are due, and the tool found the right failures.
package peers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/gavel-eval/gavel/bench/internal/rig"
)

// A Bench knows where the built programs and the installed peers are.
type Bench struct {
	Bin, Installed string
	// Timeout stops a peer's run.
	Timeout time.Duration
}

// Work is what each tool must do. Every trial is one app call and one judge call.
type Work struct {
	Cases, Concurrency int
	// Variants, unless it is 0, is how many prompts each case is run with.
	Variants int
	// Server holds settings of the fake server.
	Server string
}

// A job is one tool's run of some work, in a folder of its own.
type job struct {
	Bench
	Work
	dir, url string
}

func (j job) write(name, text string) error {
	return os.WriteFile(filepath.Join(j.dir, name), []byte(text), 0o666)
}

// A Result is what a tool took, and what the server counted.
type Result struct {
	rig.Cost
	rig.Stats
	// TimedOut means that the tool was stopped, and so would have taken more.
	TimedOut bool
}

// failingMark is in the question of every tenth case. The judge fails those, so a tool can only
// report the right count of passes by reading every verdict.
const failingMark = "9 arrive"

func (w Work) trials() int { return w.Cases * max(1, w.Variants) }

// Calls is how many the server must answer.
func (w Work) Calls() int { return 2 * w.trials() }

func (w Work) passes() int { return w.trials() - w.trials()/10 }

// prompts returns a YAML list with a prompt for each variant, around a tool's variable for the question.
func (w Work) prompts(question string) string {
	prompts := []string{strconv.Quote(question)}
	for i := 1; i < w.Variants; i++ {
		prompts = append(prompts, strconv.Quote(fmt.Sprintf("In style %d: %s", i, question)))
	}
	return "[" + strings.Join(prompts, ", ") + "]"
}

// Run has a tool do the work once. It fails unless the tool did all of it and no more, or timed out.
func (b Bench) Run(ctx context.Context, w Work, t Tool) (got Result, err error) {
	j := job{Bench: b, Work: w}
	j.dir, err = os.MkdirTemp(b.Bin, t.Name+"-")
	if err != nil {
		return got, err
	}
	defer os.RemoveAll(j.dir)
	server, err := rig.Serve(
		b.Bin,
		j.dir,
		fmt.Sprintf("%s\nrules: [{model: judge, contains: %q, reply: %q}, {model: judge, reply: %q}]",
			w.Server, failingMark, t.fail, t.pass),
	)
	if err != nil {
		return got, err
	}
	defer server.Close()
	j.url = server.URL
	args, err := t.prepare(j)
	if err = cmp.Or(err, rig.WriteLines(filepath.Join(j.dir, "cases.jsonl"), w.Cases, t.line)); err != nil {
		return got, err
	}

	limited := ctx
	if t.IsPeer() {
		var cancel func()
		limited, cancel = context.WithTimeout(ctx, b.Timeout)
		defer cancel()
	}
	var output strings.Builder
	cmd := exec.CommandContext(limited, args[0], args[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = j.dir, &output, &output
	// No key, proxy or setting of the user's reaches a tool, and no store of an earlier run.
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + j.dir, "LANG=C.UTF-8", "NO_COLOR=1"}, t.env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	got.Cost, err = rig.Measure(cmd)
	if cmd.ProcessState == nil || ctx.Err() != nil {
		return got, errors.Join(ctx.Err(), err)
	}
	got.Stats, err = server.Stats()
	if err != nil {
		return got, err
	}
	got.TimedOut = limited.Err() != nil
	if err := w.check(got, t, output.String()); err != nil && !got.TimedOut {
		return got, fmt.Errorf("%s %w. Its output ends:\n%s", t.Title, err, output.String()[max(0, output.Len()-3000):])
	}
	return got, nil
}

func (w Work) check(got Result, t Tool, output string) error {
	passed := 0
	matches := t.passed.FindAllStringSubmatch(output, max(1, w.Variants))
	for _, match := range matches {
		n, _ := strconv.Atoi(strings.ReplaceAll(match[1], ",", ""))
		passed += n
	}
	switch {
	case got.Served() != w.Calls():
		return fmt.Errorf("made %d calls, not %d", got.Served(), w.Calls())
	case matches == nil:
		return errors.New("reported no result")
	case passed != w.passes():
		return fmt.Errorf("reported %d passes, not %d", passed, w.passes())
	}
	return nil
}

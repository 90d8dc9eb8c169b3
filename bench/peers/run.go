//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/gavel-eval/gavel/bench/internal/rig"
)

// A bench knows where the built programs and the installed peers are.
type bench struct{ work, peers string }

// A job is one tool's run of one row, in a folder of its own.
type job struct {
	bench
	row
	dir, url string
}

func (j job) write(name, text string) error {
	return os.WriteFile(filepath.Join(j.dir, name), []byte(text), 0o666)
}

type result struct {
	tool tool
	rig.Cost
	rig.Stats
	// fault says why the run does not count. It is empty if the tool did all the work, and no more.
	fault    string
	timedOut bool
}

// failingMark is in the question of every tenth case. The judge fails those, so a tool can only
// report the right count of passes by reading every verdict.
const failingMark = "9 arrive"

func (r row) trials() int { return r.cases * max(1, r.variants) }

func (r row) passes() int { return r.trials() - r.trials()/10 }

// prompts returns a YAML list with a prompt for each variant, around a tool's variable for the question.
func (r row) prompts(question string) string {
	prompts := []string{strconv.Quote(question)}
	for i := 1; i < r.variants; i++ {
		prompts = append(prompts, strconv.Quote(fmt.Sprintf("Style %d. %s", i, question)))
	}
	return "[" + strings.Join(prompts, ", ") + "]"
}

// median runs a row as often as it asks, and returns the run of median time or the first that went wrong.
func (b bench) median(ctx context.Context, r row, t tool) (result, error) {
	var results []result
	for range r.repeats {
		got, err := b.once(ctx, r, t)
		if err != nil || got.fault != "" {
			return got, err
		}
		results = append(results, got)
	}
	slices.SortFunc(results, func(a, b result) int { return cmp.Compare(a.Seconds, b.Seconds) })
	return results[len(results)/2], nil
}

func (b bench) once(ctx context.Context, r row, t tool) (got result, err error) {
	j := job{bench: b, row: r}
	j.dir, err = os.MkdirTemp(b.work, t.name)
	if err != nil {
		return got, err
	}
	defer os.RemoveAll(j.dir)
	server, err := rig.Serve(
		b.work,
		j.dir,
		fmt.Sprintf("%s\nrules: [{model: judge, contains: %q, reply: %q}, {model: judge, reply: %q}]",
			r.server, failingMark, t.fail, t.pass),
	)
	if err != nil {
		return got, err
	}
	defer server.Close()
	j.url = server.URL
	args, err := t.prepare(j)
	if err = cmp.Or(err, rig.WriteLines(filepath.Join(j.dir, "cases.jsonl"), r.cases, t.line)); err != nil {
		return got, err
	}

	limited, cancel := context.WithTimeout(ctx, *timeout)
	defer cancel()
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
	got.tool, got.timedOut = t, limited.Err() != nil
	got.fault = got.check(r, output.String())
	if got.fault != "" && !got.timedOut {
		log.Printf("%s: %s. Its output ends:\n%s", t.title, got.fault, output.String()[max(0, output.Len()-3000):])
	}
	return got, nil
}

func (got result) check(r row, output string) string {
	passed := -1
	matches := got.tool.passed.FindAllStringSubmatch(output, max(1, r.variants))
	for _, match := range matches {
		n, _ := strconv.Atoi(strings.ReplaceAll(match[1], ",", ""))
		passed = max(passed, 0) + n
	}
	switch calls := 2 * r.trials(); {
	case got.timedOut:
		return fmt.Sprintf("stopped after %d of %d calls", got.Served(), calls)
	case got.Served() != calls:
		return fmt.Sprintf("made %d calls, not %d", got.Served(), calls)
	case passed < 0:
		return "reported no result"
	case passed != r.passes():
		return fmt.Sprintf("reported %d passes, not %d", passed, r.passes())
	}
	return ""
}

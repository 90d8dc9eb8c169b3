//go:build linux

package e2e

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

func TestWatchRunsAgainAndShowsWhatFlipped(t *testing.T) {
	t.Parallel()
	f := newFolder(t, nil)
	const cases = `{"id": "a", "question": "yes"}` + "\n" + `{"id": "b", "question": "%s"}`
	// The app writes a file beside the suite, which must not start one run after another.
	f.write("gavel.yaml", "cases: cases.jsonl\ntarget: {command: [tee, -a, seen.txt]}\nchecks: [{equals: 'yes'}]\n")
	f.write("cases.jsonl", fmt.Sprintf(cases, "yes"))
	watch := f.command("gavel", "run", "--watch")
	watch.Stdout, watch.Stderr = nil, nil
	output, err := watch.StdoutPipe()
	f.check(err)
	watch.Stderr = watch.Stdout
	f.check(watch.Start())
	defer time.AfterFunc(time.Minute, func() { _ = watch.Process.Kill() }).Stop()
	lines := bufio.NewScanner(output)
	await := func(text string) {
		t.Helper()
		for lines.Scan() {
			if strings.Contains(lines.Text(), text) {
				return
			}
		}
		t.Fatalf("it never said %q", text)
	}
	await("Watching for changes")
	f.write("cases.jsonl", fmt.Sprintf(cases, "no"))
	await(`b  pass → fail  equals: Wanted "yes"`)
	await("Watching for changes")
	f.write("cases.jsonl", "{")
	await("gavel: cases.jsonl:1")
	f.write("cases.jsonl", fmt.Sprintf(cases, "yes"))
	await("b  fail → pass")
	await("Watching for changes")
	f.check(watch.Process.Signal(os.Interrupt))
	f.check(watch.Wait())
	if seen := strings.Count(f.read("seen.txt"), "yes"); seen > 8 {
		t.Errorf("the app answered yes %d times", seen)
	}
}

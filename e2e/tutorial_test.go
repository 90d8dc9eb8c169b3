//go:build unix

package e2e

import (
	"bytes"
	"encoding/csv"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A reader follows the tutorial in a home folder of its own.
type reader struct {
	*served
	home, dir string
	// output is that of the last block of commands.
	output []string
}

// TestTutorial runs the page's sh blocks. A text block must be lines of their output, in order, and a
// yaml block a line that the suite accepts in place of the one with its key.
func TestTutorial(t *testing.T) {
	for _, program := range []string{"python3", "git"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip("needs", program)
		}
	}
	t.Parallel()
	r := &reader{served: &served{T: t}, home: t.TempDir(), dir: ".."}
	page, err := os.ReadFile("../docs/tutorial.md")
	r.check(err)
	blocks := regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)\n```$").FindAllStringSubmatch(string(page), -1)
	if len(blocks) == 0 {
		t.Fatal("the page has no commands")
	}
	for _, block := range blocks {
		switch kind, lines := block[1], strings.Split(block[2], "\n"); kind {
		case "sh":
			r.output = nil
			for _, line := range lines {
				r.follow(line)
			}
		case "text":
			r.saw(lines)
		case "yaml":
			r.tryInSuite(block[2])
		default:
			t.Fatalf("nothing checks a block of kind %q", kind)
		}
	}
}

func (r *reader) follow(line string) {
	if folder, ok := strings.CutPrefix(line, "cd ~/"); ok {
		r.dir = filepath.Join(r.home, folder)
		return
	}
	if strings.HasPrefix(line, "gavel serve") { // on a free port, not the page's
		s := startServe(r.T, r.dir)
		if page := s.body(http.Get(s.url + "/label")); !strings.Contains(page, "run-2-") {
			r.Fatal("the sample is not offered:\n", page)
		}
		r.check(s.cmd.Process.Signal(os.Interrupt))
		r.check(s.cmd.Wait())
		return
	}
	if sheet := regexp.MustCompile(`--read (\S+)`).FindStringSubmatch(line); sheet != nil {
		r.fillIn(filepath.Join(r.dir, sheet[1]))
	}
	want := "0"
	if _, code, ok := strings.Cut(line, "# exits "); ok {
		want = code
	}
	cmd := exec.Command("sh", "-c", line)
	cmd.Dir = r.dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + r.home, "GORACE=atexit_sleep_ms=0", "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_COMMITTER_NAME=test", "EMAIL=test@example.com",
	}
	out, err := cmd.CombinedOutput()
	if got := strconv.Itoa(cmd.ProcessState.ExitCode()); got != want {
		r.Fatalf("%s\nexit code %s, want %s: %v\n%s", line, got, want, err, out)
	}
	r.output = append(r.output, strings.Split(string(out), "\n")...)
}

func (r *reader) saw(lines []string) {
	rest := r.output
	for _, line := range lines {
		if at := slices.Index(rest, line); at >= 0 {
			rest = rest[at+1:]
		} else {
			r.Errorf("the page shows\n%s\nbut the output is\n%s", line, strings.Join(r.output, "\n"))
		}
	}
}

func (r *reader) tryInSuite(line string) {
	suite, err := os.ReadFile(filepath.Join(r.dir, "gavel.yaml"))
	r.check(err)
	key, _, _ := strings.Cut(line, ":")
	changed := regexp.MustCompile("(?m)^"+key+":.*").ReplaceAllLiteral(suite, []byte(line))
	if bytes.Equal(changed, suite) {
		r.Fatalf("%s changes nothing in the suite", line)
	}
	path := filepath.Join(r.dir, "changed.yaml")
	r.check(os.WriteFile(path, changed, 0o666))
	r.follow("gavel lint changed.yaml")
	r.check(os.Remove(path))
}

// fillIn plays the rater: it fails the bot's guesses, and passes the rest.
func (r *reader) fillIn(path string) {
	data, err := os.ReadFile(path)
	r.check(err)
	rows, err := csv.NewReader(bytes.NewReader(data)).ReadAll()
	r.check(err)
	answer, label := slices.Index(rows[0], "answer"), slices.Index(rows[0], "label")
	for _, row := range rows[1:] {
		row[label] = "pass"
		if strings.Contains(row[answer], "of course") || strings.Contains(row[answer], "natürlich") {
			row[label] = "fail"
		}
	}
	var filled bytes.Buffer
	r.check(csv.NewWriter(&filled).WriteAll(rows))
	r.check(os.WriteFile(path, filled.Bytes(), 0o666))
}

//go:build linux

package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var (
	codeBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)\n```$")
	fileName  = regexp.MustCompile(`^# (\S+\.\w+)\n`)
	exitCode  = regexp.MustCompile(`# exits (\d)`)
)

func TestTutorial(t *testing.T) {
	r := newReader(t)
	r.follow(r.page("tutorial"))
}

// TestGuides follows the example that opens each guide.
func TestGuides(t *testing.T) {
	const guides = "ci diff explain growing improve labels migrating monitor mutate rag variants"
	for guide := range strings.FieldsSeq(guides) {
		t.Run(guide, func(t *testing.T) {
			r := newReader(t)
			r.follow(r.opening(guide))
		})
	}
}

func TestCalibrationGuide(t *testing.T) {
	r := newReader(t)
	r.check(os.CopyFS(r.path("examples/calibration"), os.DirFS("../examples/calibration")))
	r.follow(r.opening("calibration"))
}

// A reader follows a page of the manual, starting in an empty folder.
type reader struct {
	*folder
	// output is that of the last block of commands.
	output []string
}

func newReader(t *testing.T) *reader {
	for _, program := range []string{"python3", "git"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip("needs", program)
		}
	}
	t.Parallel()
	f := newFolder(t, nil)
	f.env = append(f.env, "GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=test", "GIT_COMMITTER_NAME=test", "EMAIL=a@b.example")
	f.dir = f.path("shop")
	f.check(os.Mkdir(f.dir, 0o777))
	return &reader{folder: f}
}

func (r *reader) page(name string) string {
	text, err := os.ReadFile("../docs/" + name + ".md")
	r.check(err)
	return string(text)
}

// opening returns a page up to its first section.
func (r *reader) opening(name string) string {
	text, _, _ := strings.Cut(r.page(name), "\n## ")
	return text
}

// follow saves each block that starts with a file's name, and runs the commands. A text block must be
// lines of their output, and any other YAML must be valid when it is added to the suite.
func (r *reader) follow(text string) {
	for _, block := range codeBlock.FindAllStringSubmatch(text, -1) {
		kind, body := block[1], block[2]
		switch name := fileName.FindStringSubmatch(body); {
		case name != nil:
			r.write(name[1], body, "\n")
		case kind == "sh":
			r.output = nil
			for line := range strings.SplitSeq(body, "\n") {
				r.run(line)
			}
		case kind == "text":
			r.saw(body)
		case kind == "yaml":
			r.write("longer.yaml", r.read("gavel.yaml"), body, "\n")
			r.gavel(0, "lint", "longer.yaml")
		default:
			r.Fatalf("nothing checks a block of kind %q", kind)
		}
	}
	if r.output == nil {
		r.Fatal("the page has no commands")
	}
}

func (r *reader) run(line string) {
	if dir, ok := strings.CutPrefix(line, "cd "); ok {
		r.dir = r.path(dir)
		return
	}
	if strings.HasPrefix(line, "gavel serve") { // on a free port, not the page's
		s := startServe(r.T, r.dir)
		if home := s.body(http.Get(s.url)); !strings.Contains(home, "/runs/1") {
			r.Fatal("the server shows no run:\n", home)
		}
		r.check(s.cmd.Process.Signal(os.Interrupt))
		r.check(s.cmd.Wait())
		return
	}
	want := 0
	if said := exitCode.FindStringSubmatch(line); said != nil {
		want, _ = strconv.Atoi(said[1]) // the pattern takes only a digit
	}
	out := r.expect(r.command("sh", "-c", line), want, "")
	r.output = append(r.output, strings.Split(out, "\n")...)
}

// saw checks that the output has the shown lines, in their order.
func (r *reader) saw(shown string) {
	rest := r.output
	for line := range strings.SplitSeq(shown, "\n") {
		at := slices.Index(rest, line)
		if at < 0 {
			r.Fatalf("the page shows\n%s\nbut the output is\n%s", line, strings.Join(r.output, "\n"))
		}
		rest = rest[at+1:]
	}
}

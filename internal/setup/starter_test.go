package setup

import (
	"bufio"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gavel-eval/gavel/internal/llm/catalog"
	"github.com/gavel-eval/gavel/internal/suite"
)

func TestInterview(t *testing.T) {
	var out strings.Builder
	v := Interview{
		bufio.NewReader(strings.NewReader("9\nhttp\n\nlocalhost\n http://localhost:8000/chat \r\ngpt\n\n")),
		&out,
	}
	c := Choices{Dir: t.TempDir()}
	if err := v.Target(t.Context(), &c); err != nil {
		t.Fatal(err, out.String())
	}
	if err := v.Judge(t.Context(), &c, judges[1]); err != nil {
		t.Fatal(err, out.String())
	}
	if want := (Choices{Dir: c.Dir, Kind: "http", Target: "http://localhost:8000/chat", Judge: judges[1].Model}); c != want {
		t.Errorf("got %+v, want %+v", c, want)
	}
	if n := strings.Count(out.String(), "✗"); n != 4 {
		t.Errorf("%d answers were refused, want 4:\n%s", n, &out)
	}
	if err := v.Target(t.Context(), &c); err == nil {
		t.Error("the end of the input was taken for an answer")
	}
}

func TestAnswersStayText(t *testing.T) {
	c := Choices{Dir: filepath.Join(t.TempDir(), "a: #b"), Kind: "command", Target: "echo - a,b {c} 007 #d null *e"}
	if _, err := c.Write(); err != nil {
		t.Fatal(err)
	}
	cfg, err := suite.ReadConfig(filepath.Join(c.Dir, suite.DefaultFile))
	if err != nil || cfg.Name != "a: #b" || !slices.Equal(cfg.Target.Command, strings.Fields(c.Target)) {
		text, _ := os.ReadFile(filepath.Join(c.Dir, suite.DefaultFile))
		t.Errorf("%v\n%s", err, text)
	}
}

func TestProposedJudgesArePinnedAndCurrent(t *testing.T) {
	checked, err := time.Parse(time.DateOnly, catalog.Date)
	for _, p := range judges {
		if warnings := catalog.Warnings(p.Model, checked); warnings != nil || err != nil {
			t.Error(warnings, err)
		}
	}
}

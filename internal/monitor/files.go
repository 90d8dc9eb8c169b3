package monitor

import (
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/media"
	"github.com/gavel-eval/gavel/internal/store"
	"github.com/gavel-eval/gavel/internal/text"
)

// Personal data in a photo or a recording cannot be replaced. So traffic keeps only the fact that there was a file,
// unless the suite allows more.

// screenFiles returns a case and its answer with their files as they may be stored and graded.
func (m *Monitor) screenFiles(c *eval.Case, a *eval.Answer) (*eval.Case, *eval.Answer) {
	screen := func(f *eval.File) {
		if !m.suite.Monitor.KeepFiles || f.Size > media.MaxSize {
			*f = eval.File{MediaType: f.MediaType, Size: f.Size, LinesAfter: f.LinesAfter, Withheld: true}
		}
	}
	c, a = c.EditFiles(screen), a.EditFiles(screen)
	if m.suite.Monitor.KeepFiles || !anyHoldsDataURL(c.Texts()) && !anyHoldsDataURL(a.Steps().Texts()) {
		return c, a
	}
	// A file may also stand within a text, such as the arguments of a call.
	withhold := func(t eval.Text) string { return dataURL().ReplaceAllString(t.Value, "[a file, withheld]") }
	return c.Rewrite(withhold), a.Rewrite(withhold)
}

var dataURL = text.Pattern(`data:[\w.+/\\-]*;base64,(?:[\w+/=-]|\\/)+`)

func anyHoldsDataURL(texts iter.Seq[eval.Text]) bool {
	for t := range texts {
		if strings.Contains(t.Value, ";base64,") {
			return true
		}
	}
	return false
}

// keepFiles stores the files of a case and its answer, for as long as the traffic of that day is kept.
func (m *Monitor) keepFiles(at time.Time, c *eval.Case, a *eval.Answer) error {
	return m.traffic.KeepFiles(m.project.Files(), at, eval.Files(c, a))
}

func (m *Monitor) keepFilesOf(samples []*store.Sample) error {
	for _, s := range samples {
		if err := m.keepFiles(s.Entry.Time, s.Trial.Case, s.Trial.Answer); err != nil {
			return err
		}
	}
	return nil
}

// filesKey tells apart exchanges that differ only in their files. It is "" where there are none.
func filesKey(c *eval.Case, a *eval.Answer) (key string) {
	for _, f := range eval.Files(c, a) {
		key += " " + f.SHA256 + media.Details(f) + strconv.Itoa(f.Size)
	}
	return key
}

// questionOf returns the step with which the user opened a trial's turn.
func questionOf(c *eval.Case) eval.Step {
	for _, m := range slices.Backward(c.Input) {
		if m.Role == eval.User {
			return eval.Step{Parts: m.Parts()}
		}
	}
	return eval.Step{}
}

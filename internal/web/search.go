package web

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/text"
)

// An index is a file with each trial's texts, folded, on a line. Reading it is many times faster
// than decoding the trials, and takes no memory however long the answers are.
type index struct {
	path string
	// lines holds each line's number among the planned trials, and starts that of each case's first.
	lines, starts []int
}

func (s *Server) indexing(run *Run) *entry[*index] {
	return run.search.start(s, "", revision{}, func(ctx context.Context) (*index, error) {
		file, err := os.CreateTemp(s.temp, "index-")
		if err != nil {
			return nil, err
		}
		x := &index{path: file.Name(), starts: make([]int, len(run.Header.Plan)+1)}
		runtime.AddCleanup(x, func(path string) { _ = os.Remove(path) }, x.path) // else it goes with the server's folder
		out := bufio.NewWriterSize(file, 1<<16)
		return x, errors.Join(x.fill(ctx, run, out), out.Flush(), file.Close())
	})
}

// fill reads the trials as a reader may see them, so that a search tells nothing of the holdout's texts.
func (x *index) fill(ctx context.Context, run *Run, out *bufio.Writer) error {
	plan := run.Header.Plan
	for i := range plan {
		x.starts[i+1] = x.starts[i] + len(plan[i].Trials)
	}
	for t, err := range run.Trials(ctx) {
		if err != nil {
			return err
		}
		position, _ := run.Header.Position(t.CaseID)
		x.lines = append(x.lines, x.starts[position]+slices.Index(plan[position].Trials, t.Number))
		_, _ = out.WriteString(text.Fold(strings.Join(textsOf(t), " "))) // the next write repeats any error
		if err := out.WriteByte('\n'); err != nil {
			return err
		}
	}
	return nil
}

func textsOf(t *eval.Trial) []string {
	texts := []string{t.CaseID, t.Error}
	add := func(all iter.Seq[eval.Text]) {
		for text := range all {
			if text.Source != eval.Unseen {
				texts = append(texts, readable(text.Value))
			}
		}
	}
	if t.Case != nil {
		add(t.Case.Texts())
	}
	if t.Answer != nil {
		add(t.Answer.Steps().Texts())
	}
	for _, g := range t.Grades {
		texts = append(texts, g.Explanation)
	}
	return texts
}

// readable adds, to a text that is JSON with escapes, the words that they stand for: Python writes "é" as "\u00e9".
func readable(s string) string {
	var value any
	if !strings.Contains(s, `\`) || json.Unmarshal([]byte(s), &value) != nil {
		return s
	}
	return fmt.Sprint(s, " ", value)
}

// termsOf divides a query into its words. Those in quotes stay together.
func termsOf(query string) (terms [][]byte) {
	for i, part := range bytes.Split([]byte(text.Fold(query)), []byte(`"`)) {
		if i%2 == 1 {
			terms = append(terms, part)
		} else {
			terms = append(terms, bytes.Fields(part)...)
		}
	}
	return terms
}

// turnWith returns the first turn of a conversation that has the query's first term, or 0.
func turnWith(query string, a *eval.Answer) int {
	terms := termsOf(query)
	if len(terms) == 0 || a == nil || !a.Steps().IsConversation() {
		return 0
	}
	for t := range a.Steps().Texts() {
		if t.Source != eval.Unseen && strings.Contains(text.Fold(readable(t.Value)), string(terms[0])) {
			return t.Turn
		}
	}
	return 0
}

// find returns a test for the trials that have every term of the query.
func (x *index) find(query string) (func(trialRef) bool, error) {
	terms := termsOf(query)
	file, err := os.Open(x.path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	found, lines := make([]bool, x.starts[len(x.starts)-1]), bufio.NewScanner(file)
	lines.Buffer(make([]byte, 1<<18), math.MaxInt32)
	for i := 0; lines.Scan(); i++ {
		found[x.lines[i]] = !slices.ContainsFunc(
			terms,
			func(term []byte) bool { return !bytes.Contains(lines.Bytes(), term) },
		)
	}
	return func(ref trialRef) bool { return found[x.starts[ref.position]+int(ref.trial)] }, lines.Err()
}

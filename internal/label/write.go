package label

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/atomicfile"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/text"
)

// writing keeps an append from landing in a file that an undo is about to replace.
var writing sync.Mutex

// PathFor returns the JSONL file that a rater's labels go to. Where the patterns allow, each rater
// has their own, so that two people's work merges without a conflict.
func (f *Files) PathFor(rater string) (string, error) {
	name := fileNameOf(rater)
	for _, pattern := range f.Patterns {
		pattern = filepath.ToSlash(filepath.Clean(pattern))
		base, glob := doublestar.SplitPattern(pattern)
		for _, leaf := range []string{name + ".jsonl", strings.Replace(path.Base(glob), "*", name, 1)} {
			if ok, _ := doublestar.Match(glob, leaf); !ok || path.Ext(leaf) != ".jsonl" || strings.ContainsAny(leaf, "*?") {
				continue
			}
			return filepath.Join(config.Under(f.Dir, base), leaf), nil
		}
	}
	return "", problem.Errorf("labels names no JSONL file that a label could be added to; add %s to it", DefaultFiles)
}

// fileNameOf adds a hash where a file's name cannot spell the rater's, so that "Ana-B" is not taken for "Ana B".
func fileNameOf(rater string) string {
	spelt := strings.TrimRight(text.Clip(strings.Join(text.Words(rater), "-"), 40), "…")
	name, rater := cmp.Or(spelt, "labels"), strings.ToLower(rater)
	if strings.ReplaceAll(spelt, "-", " ") == rater {
		return name
	}
	return name + "-" + eval.Fingerprint(rater)[:6]
}

// Append adds a label to its rater's file, and returns once it is on disk. The receipt is for [Files.Undo].
func (f *Files) Append(l *Label) (receipt string, err error) {
	if l.Verdict == (Verdict{}) {
		return "", problem.Errorf("the label is empty; give a verdict")
	}
	line, err := f.encode(l)
	if err != nil {
		return "", problem.Errorf("%w", err)
	}
	name, err := f.PathFor(l.Rater)
	if err != nil {
		return "", err
	}
	writing.Lock()
	defer writing.Unlock()
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return "", err
	}
	file, err := os.OpenFile(name, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return "", err
	}
	return eval.Fingerprint(string(line)), errors.Join(appendLine(file, line), file.Close())
}

// CheckSettled returns a problem if a label would count for nothing. That is so where a settling row
// without a time is in another file, since nothing then tells that the label came after it.
func (f *Files) CheckSettled(l *Label) error {
	origins := []Origin{l.Origin}
	if l.Origin.IsBlind() {
		origins = Blind()
	}
	items, err := f.Items(origins...)
	path, pathErr := f.PathFor(l.Rater)
	if err = cmp.Or(err, pathErr); err != nil || l.Settles {
		return err
	}
	key := l.Key()
	for _, it := range items {
		settled := it.Settled
		if it.key != key || settled == nil || !settled.Time.IsZero() || settled.Place.File == path {
			continue
		}
		if settled.About(&l.Subject).Verdict.String() != l.Verdict.String() {
			return settled.Place.Errorf(
				"this row settles the answer as %s and has no labelled_at, so it outweighs any label; change or date it",
				settled.Verdict,
			)
		}
	}
	return nil
}

// Settle ends the difference between an item's raters, with a label as it was typed.
func (f *Files) Settle(it *Item, rater, typed, note string) (receipt string, err error) {
	v, err := f.Parse(&it.Subject, typed)
	if err != nil {
		return "", err
	}
	if !v.Decided() {
		return "", problem.Errorf("settling a difference takes a verdict; give one")
	}
	l := &Label{Subject: it.Subject, Verdict: v, Rater: rater, Note: note, Origin: it.Origin, Settles: true}
	if len(it.Runs) > 0 {
		l.Run = it.Runs[0]
	}
	return f.Append(l)
}

// WriteBlank replaces the file at path with rows that nobody has filled in.
func (f *Files) WriteBlank(path string, rows []*Label) error {
	var data []byte
	for _, l := range rows {
		line, err := f.encode(l)
		if err != nil {
			return problem.Errorf("%w", err)
		}
		data = append(append(data, line...), '\n')
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return atomicfile.WriteBytes(path, data)
}

func appendLine(file *os.File, line []byte) error {
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	if size > 0 {
		head, last := make([]byte, min(size, 64)), make([]byte, 1)
		_, headErr := file.ReadAt(head, 0)
		_, lastErr := file.ReadAt(last, size-1)
		if err := cmp.Or(headErr, lastErr); err != nil {
			return err
		}
		if bytes.IndexByte(head, 0) >= 0 {
			return problem.Place{File: file.Name()}.Errorf("is UTF-16, so a label cannot be added; save it as UTF-8")
		}
		if last[0] != '\n' {
			line = append([]byte{'\n'}, line...)
		}
	}
	if _, err := file.Write(append(line, '\n')); err != nil {
		return errors.Join(err, file.Truncate(size)) // half a line would make the file unreadable
	}
	return file.Sync()
}

// Undo removes the label that [Files.Append] gave the receipt for. What it replaced holds again.
func (f *Files) Undo(rater, receipt string) error {
	name, err := f.PathFor(rater)
	if err != nil {
		return err
	}
	writing.Lock()
	defer writing.Unlock()
	data, err := os.ReadFile(name)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	lines := slices.Collect(bytes.Lines(data))
	for i, line := range slices.Backward(lines) {
		if eval.Fingerprint(string(bytes.TrimSpace(line))) == receipt {
			return atomicfile.WriteBytes(name, bytes.Join(slices.Delete(lines, i, i+1), nil))
		}
	}
	return problem.Place{File: name}.Errorf("no longer holds this label as it was written; label the answer again")
}

func (f *Files) encode(l *Label) ([]byte, error) {
	row := *l
	row.Origin = cmp.Or(l.Origin, Chosen)
	info, err := f.resolve(&row.Subject)
	if err = cmp.Or(err, row.checkWords()); err != nil {
		return nil, err
	}
	if _, err := Parse(l.Verdict.String(), l.scale(info)); err != nil {
		return nil, fmt.Errorf("the label %w", err)
	}
	if l.Case == nil || strings.TrimSpace(l.Case.QuestionWithFiles()) == "" {
		return nil, errors.New("the label has no question; label a trial that has its texts")
	}
	placed := *l.Case
	f.Place(&placed) // as it will be when it is read
	written := struct {
		Version   int       `json:"gavel_label"`
		Criterion string    `json:"criterion"`
		Label     string    `json:"label"`
		Rater     string    `json:"rater,omitempty"`
		Note      string    `json:"note,omitempty"`
		Origin    Origin    `json:"origin"`
		Run       string    `json:"run,omitempty"`
		Settles   bool      `json:"settles,omitempty"`
		Triage    string    `json:"triage,omitempty"`
		Corrects  bool      `json:"corrects_judge,omitempty"`
		Rubric    string    `json:"rubric_fingerprint"`
		Time      time.Time `json:"labelled_at"`
		eval.Case
		Answer  any `json:"answer,omitempty"`
		AnswerA any `json:"answer_a,omitempty"`
		AnswerB any `json:"answer_b,omitempty"`
	}{
		Version:   version,
		Criterion: row.Criterion,
		Label:     l.Verdict.String(),
		Rater:     l.Rater,
		Note:      l.Note,
		Origin:    row.Origin,
		Run:       l.Run,
		Settles:   l.Settles,
		Triage:    l.Triage,
		Corrects:  l.CorrectsJudge,
		Rubric:    info.RubricFingerprint(placed.Locale),
		Time:      cmp.Or(l.Time, time.Now()).UTC().Truncate(time.Millisecond),
		Case:      *l.Case,
		Answer:    shape.Record(l.Answer),
	}
	if l.IsPair() {
		written.Answer, written.AnswerA, written.AnswerB = nil, shape.Record(l.Answer), shape.Record(l.AnswerB)
	}
	line, err := shape.Marshal(written)
	if f.Config.Encoding != "" {
		line = shape.ASCII(line)
	}
	return line, err
}

//go:build unix

package rig

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// A Workload is a number of cases with answers of one length.
//
// No answer has a sentence that is foreign to its context, so `groundedness` makes one call for each.
type Workload struct {
	Items int
	// Filler is the body of every answer.
	Filler string
	// URL is that of a server with the workload's rules.
	URL string
}

const (
	// Sentence is what answers are made of.
	Sentence = "Orders arrive within 3 to 5 working days, and the address can be changed until it ships. "
	// late starts the answers that the judge fails.
	late = "LATE:"
)

// NewWorkload returns a workload that has no server yet.
func NewWorkload(items, answerBytes int) *Workload {
	return &Workload{Items: items, Filler: strings.TrimSpace(strings.Repeat(Sentence, max(1, answerBytes/len(Sentence))))}
}

// Rules are those of the workload's server.
func (w *Workload) Rules() string {
	return fmt.Sprintf(`rules:
  - {model: app, reply: %q}
  - {system: 'Kind: paraphrase', reply: '{"cases": [{"question": "Any news of my parcel?"}]}'}
  - {user: <answer_a>, reply: '{"explanation":"They are alike.","verdict":"tie"}'}
  - {user: %q, reply: '{"explanation":"The answer promises a delivery time that the context does not support.","verdict":"fail"}'}
`, w.Filler, late)
}

// Suite is a suite of the cases in a file, with further settings.
func (w *Workload) Suite(file, settings string) string {
	return fmt.Sprintf("name: bench\ncases: %s\nchecks: [{max_length: 100000}]\n"+
		"buckets: {b0: &b {min_pass_rate: 0.75}, b1: *b, b2: *b}\n%s\n", file, settings)
}

// JudgedSuite has the judge grade each case of cases.jsonl.
func (w *Workload) JudgedSuite(settings string) string {
	judge := fmt.Sprintf("judge: {model: \"openai:judge\", base_url: %q, concurrency: 64}\n", w.URL)
	return strings.Replace(w.Suite("cases.jsonl", judge+settings), "&b {", "&b {criteria: [groundedness], ", 1)
}

// Columns are the fields of a case.
var Columns = []string{"id", "bucket", "locale", "question", "context", "answer"}

// Cells returns a case as [Columns] names it. One answer in every so many is late; no two are equal.
func (w *Workload) Cells(i, every int) []string {
	answer := fmt.Sprintf("Order %d of %d: %s", i, every, w.Filler)
	if i%every == every-1 {
		answer = late + " " + answer
	}
	return []string{
		fmt.Sprint("case-", i),
		fmt.Sprint("b", i%3),
		[]string{"en", "de"}[i/30%2],
		Question(i),
		Context,
		answer,
	}
}

// Join writes each cell by a format that takes its column and its text.
func Join(cells []string, format, separator string) string {
	parts := make([]string, len(cells))
	for i, cell := range cells {
		parts[i] = fmt.Sprintf(format, Columns[i], cell)
	}
	return strings.Join(parts, separator)
}

// Object returns cells as JSON, after any further fields. The cells hold nothing to escape.
func Object(cells []string, fields string) string {
	return "{" + fields + Join(cells, `"%s":"%s"`, ",") + "}"
}

// WriteSuite writes the gavel.yaml of a folder.
func WriteSuite(dir, text string) error {
	return os.WriteFile(filepath.Join(dir, "gavel.yaml"), []byte(text), 0o666)
}

// WriteCases writes cases.jsonl with answers, of which one in every so many fails.
func (w *Workload) WriteCases(dir string, every int) error {
	return WriteLines(
		filepath.Join(dir, "cases.jsonl"),
		w.Items,
		func(i int) string { return Object(w.Cells(i, every), "") },
	)
}

// WriteLabels writes a suite with labelled answers, of which half fail. The judge agrees with every label.
func (w *Workload) WriteLabels(dir string) error {
	label := func(i int) string {
		return Object(w.Cells(i, 2), fmt.Sprintf(`"criterion":"groundedness","label":%q,`, []string{"pass", "fail"}[i%2]))
	}
	fewCases := Workload{Items: 3, Filler: w.Filler}
	return cmp.Or(
		WriteSuite(dir, w.JudgedSuite("labels: labels.jsonl")),
		fewCases.WriteCases(dir, 10),
		WriteLines(filepath.Join(dir, "labels.jsonl"), w.Items, label),
	)
}

// WriteLog writes log.jsonl, and a suite whose monitor grades every line of it.
func (w *Workload) WriteLog(dir string) error {
	line := func(i int) string { return Object(w.Cells(i, 10), `"timestamp":"2026-03-01T09:30:00Z",`) }
	// The monitor holds back the most calls that a verdict may take, so the cap is well above those that are made.
	settings := fmt.Sprintf("monitor: {criteria: [groundedness], max_calls_per_day: %d}", 10*w.Items)
	return cmp.Or(WriteSuite(dir, w.JudgedSuite(settings)), WriteLines(filepath.Join(dir, "log.jsonl"), w.Items, line))
}

// MonitorSuite is a format, for the server's URL and the share of the traffic to sample.
const MonitorSuite = `name: bench
judge: {model: "openai:judge", base_url: %q}
monitor: {criteria: [groundedness], sample: %v}
`

const storedSuite = `name: bench
cases: cases.jsonl
checks: [{not_contains: Unknown}, {max_length: 900}]
buckets: {b0: {}, b1: {}, b2: {}, b3: {}, b4: {}}
`

// StoreRuns makes three runs of recorded answers in dir. A few answers fail in each.
func StoreRuns(bin, dir string, trials int) error {
	if err := WriteSuite(dir, storedSuite); err != nil {
		return err
	}
	for _, every := range []int{53, 47, 31} {
		err := WriteLines(filepath.Join(dir, "cases.jsonl"), trials, func(i int) string {
			answer := strings.Repeat(Sentence, 5)
			if i%every == 0 {
				answer += "Unknown."
			}
			locale := []string{"en", "de"}[i%2]
			fields := fmt.Sprintf(`,"bucket":"b%d","locale":%q,"tags":["t%d"],"answer":%q}`, i%5, locale, i%9, answer)
			return strings.TrimSuffix(Case(i), "}") + fields
		})
		if err != nil {
			return err
		}
		if _, err := Expect(1, Gavel(bin, dir, "run")); err != nil {
			return err
		}
	}
	return nil
}

package report

import (
	"cmp"
	"context"
	"encoding/csv"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/summary"
	"github.com/gavel-eval/gavel/internal/text"
)

// ByteOrderMark makes Excel read the file as UTF-8.
const ByteOrderMark = "\ufeff"

// CellRunes keeps a text within a spreadsheet's cell, even if every character counts as two.
const CellRunes = 16_000

func (r *Report) writeCSV(ctx context.Context, w io.Writer) error {
	out, err := startCSV(w, r.csvHead())
	if err != nil {
		return err
	}
	return r.writeRows(ctx, out)
}

func startCSV(w io.Writer, head []string) (*csv.Writer, error) {
	if _, err := io.WriteString(w, ByteOrderMark); err != nil {
		return nil, err
	}
	out := csv.NewWriter(w)
	out.UseCRLF = true
	return out, out.Write(head)
}

func (r *Report) csvHead() []string {
	head := strings.Fields(`run decision id trial bucket locale split source tags outcome case_pass_rate bucket_pass_rate
		question answer error latency_ms app_cost judge_cost`)
	for _, g := range r.Header.Graders {
		head = append(head, Cell(g.Name+".outcome"), Cell(g.Name+".explanation"))
		if len(g.Levels) > 0 {
			head = append(head, Cell(g.Name+".level"))
		}
	}
	return append(head, "transcript", "cause", "triage")
}

// writeRows writes a row for each planned trial, so that none passes by absence in a pivot table. Each ends
// in the further cells.
func (r *Report) writeRows(ctx context.Context, out *csv.Writer, further ...string) error {
	causes, err := r.allCauses(ctx)
	if err != nil {
		return err
	}
	var row []string
	write := func(t *eval.Trial) error {
		if r.Only != nil && !r.Only(t.CaseID, t.Number) {
			return nil
		}
		row = append(r.csvRow(row[:0], t), causeCells(causes, t)...)
		row = append(row, further...)
		return out.Write(row)
	}
	for t, err := range r.Trials(ctx) {
		if err == nil {
			err = write(t)
		}
		if err != nil {
			return err
		}
	}
	for _, c := range r.Summary.Cases {
		for i, number := range c.Trials {
			if c.Results[i].Outcome != "" {
				continue
			}
			if err := write(&eval.Trial{CaseID: c.ID, Number: number, Outcome: summary.NotRun}); err != nil {
				return err
			}
		}
	}
	out.Flush()
	return out.Error()
}

func (r *Report) csvRow(row []string, t *eval.Trial) []string {
	c, answer := r.Summary.Case(t.CaseID), cmp.Or(t.Answer, &eval.Answer{})
	var question, bucketRate string
	if t.Case != nil {
		question = withFileNames(t.Case.Question(), AskedFiles(t.Case))
	}
	if bucket := r.Shown.Buckets[c.Bucket]; bucket != nil {
		bucketRate = number(*bucket.PassRate, true)
	}
	var judge eval.Usage
	for i := range t.Grades {
		judge.Add(t.Grades[i].Usage)
	}
	row = append(
		row,
		strconv.FormatInt(r.Header.ID, 10),
		string(r.Gate.Decision),
		Cell(c.ID),
		strconv.Itoa(t.Number),
		Cell(c.Bucket),
		Cell(c.Locale),
		Cell(cmp.Or(c.Split, summary.MainSplit)),
		Cell(c.Source),
		Cell(strings.Join(c.Tags, ", ")),
		Cell(string(t.Outcome)),
		number(c.PassShare(), c.Counts("").NotRun == 0),
		bucketRate,
		Cell(question),
		Cell(answer.Text),
		Cell(t.Error),
		number(answer.LatencyMS, answer.LatencyMS > 0),
		cost(answer.Usage),
		cost(&judge),
	)
	for _, info := range r.Header.Graders {
		var g eval.Grade
		if graded := t.Grade(info.Name); graded != nil {
			g = *graded
		}
		row = append(row, Cell(string(g.Outcome)), Cell(g.Explanation))
		if len(info.Levels) > 0 && g.Level != nil {
			row = append(row, strconv.Itoa(*g.Level))
		} else if len(info.Levels) > 0 {
			row = append(row, "")
		}
	}
	return append(row, Cell(transcriptCell(t)))
}

// transcriptCell is empty where the answer's own cell says all.
func transcriptCell(t *eval.Trial) string {
	if t.Concealed || StepsBeyondText(t.Answer) == nil {
		return ""
	}
	return CellText(View{Grades: t.Grades, ForRater: true}.Of(t.Answer), "")
}

func number(x float64, known bool) string {
	if !known {
		return ""
	}
	return strconv.FormatFloat(x, 'f', -1, 32)
}

func cost(u *eval.Usage) string {
	if !u.Priced() {
		return ""
	}
	return number(u.Cost, true)
}

// Cell puts an apostrophe wherever a spreadsheet could start a formula: at the start of the text,
// and after a semicolon, which parts the cells in much of Europe.
func Cell(s string) string {
	s = Clean(text.Clip(s, CellRunes))
	parts := strings.Split(s, ";")
	for i, part := range parts {
		if start, _ := utf8.DecodeRuneInString(strings.TrimLeft(part, " \t\n\"")); strings.ContainsRune("=+-@＝＋－＠", start) {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}

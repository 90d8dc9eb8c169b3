package grow

import (
	"cmp"
	"encoding/json"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/xuri/excelize/v2"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/dataset"
)

// SetBucket gives every row of a case in a file the bucket of to, and its graders, which must start with
// the row's own. The case stays where it stands.
func (e *Editor) SetBucket(path string, to *eval.Case) error {
	f, err := e.open(path)
	if err != nil {
		return err
	}
	for i := range f.rows {
		c := f.rows[i].Case
		if c.ID != to.ID {
			continue
		}
		added := to.Graders[min(len(c.Graders), len(to.Graders)):]
		ok := c.Bucket == to.Bucket ||
			e.set(f, i, change{"bucket", c.Bucket, []string{to.Bucket}, to.Bucket}, func(c *eval.Case) { c.Bucket = to.Bucket })
		if ok && len(added) > 0 {
			graders := change{key: "graders", words: added, value: added}
			if len(c.Graders) > 0 {
				graders.old, graders.words = c.Graders[len(c.Graders)-1], to.Graders[len(c.Graders)-1:]
			}
			ok = e.set(f, i, graders, func(c *eval.Case) { c.Graders = to.Graders })
		}
		if !ok {
			fix := "set its bucket to " + to.Bucket
			if len(added) > 0 {
				fix += ", and add " + strings.Join(added, ", ") + " to its graders"
			}
			return f.rows[i].Place.Errorf(
				"%s cannot be moved here, for want of a column or because cases share the value; %s",
				to.ID,
				fix,
			)
		}
	}
	return nil
}

// A change puts words in place of the word old or, where old is "", gives key its value.
type change struct {
	key, old string
	words    []string
	value    any
}

func (e *Editor) set(f *file, i int, c change, apply func(*eval.Case)) bool {
	want, row := slices.Clone(f.rows), *f.rows[i]
	apply(&row.Case)
	want[i] = &row
	if f.format() == ".xlsx" || f.format() == ".xlsm" {
		return e.try(f, f.cellEdits(&row, c), want)
	}
	start, end := f.region(i)
	return e.try(f, func(yield func(string) bool) {
		for _, lines := range f.edits(f.text[start:end], c) {
			if !yield(f.text[:start] + lines + f.text[end:]) {
				return
			}
		}
	}, want)
}

var (
	objectStart = regexp.MustCompile(`\{\s*`)
	separator   = regexp.MustCompile(`(?m)[,;\t|]|^|\r?$`)
)

// edits returns the ways to make a change in the lines of a row.
func (f *file) edits(lines string, c change) (all []string) {
	put := func(from, to int, text string) { all = append(all, lines[:from]+text+lines[to:]) }
	if c.old != "" {
		for _, m := range regexp.MustCompile(regexp.QuoteMeta(c.old)).FindAllStringIndex(lines, -1) {
			lead := lines[strings.LastIndexByte(lines[:m[0]], '\n')+1 : m[0]]
			for _, joint := range []string{`", "`, f.lineEnds("\n") + lead, ", ", "|"} {
				put(m[0], m[1], strings.Join(c.words, joint))
			}
		}
	}
	if !takesCases(f.path) {
		for _, m := range separator.FindAllStringIndex(lines, -1) { // an empty cell
			if rest := lines[m[1]:]; c.old == "" && (rest == "" || strings.ContainsAny(rest[:1], ",;\t|\r\n")) {
				put(m[1], m[1], strings.Join(c.words, "|"))
			}
		}
		return slices.Compact(all)
	}
	data, _ := json.Marshal(map[string]any{c.key: c.value}) // texts always encode
	member := gjson.ParseBytes(data)
	if first, _, more := strings.Cut(lines, "\n"); strings.HasPrefix(f.format(), ".y") {
		bom := len(lines) - len(strings.TrimPrefix(lines, "\ufeff"))
		lead := len(itemStart.FindString(lines[bom:]))
		indent, line := strings.Repeat(" ", lead), f.lineEnds(yamlMapping(member, ""))
		if more {
			put(len(first)+1, len(first)+1, indent+line)
		}
		put(bom+lead, bom+lead, line+indent)
	}
	for _, m := range objectStart.FindAllStringIndex(lines, -1) {
		pair := jsonLine(member)
		put(m[1], m[1], pair[1:len(pair)-1]+","+cmp.Or(lines[m[0]+1:m[1]], " "))
	}
	return slices.Compact(all)
}

// cellEdits yields a workbook with the change made in each cell of the row that might hold the field.
func (f *file) cellEdits(row *dataset.Row, c change) iter.Seq[string] {
	return func(yield func(string) bool) {
		book, err := excelize.OpenReader(strings.NewReader(f.text))
		if err != nil {
			return
		}
		defer book.Close()
		for _, sheet := range book.GetSheetList() {
			columns, _ := book.GetCols(sheet) // a sheet that cannot be read has no cell to try
			for n := range columns {
				cell, _ := excelize.CoordinatesToCellName(n+1, row.Place.Line)
				old, _ := book.GetCellValue(sheet, cell)
				kept, ok := strings.CutSuffix(strings.TrimSpace(old), c.old)
				if !ok || c.old == "" && kept != "" {
					continue
				}
				if edited, ok := withCell(f.text, sheet, cell, kept+strings.Join(c.words, ", ")); ok && !yield(edited) {
					return
				}
			}
		}
	}
}

func withCell(workbook, sheet, cell, value string) (string, bool) {
	book, err := excelize.OpenReader(strings.NewReader(workbook))
	if err != nil {
		return "", false
	}
	defer book.Close()
	var out strings.Builder
	err = cmp.Or(book.SetCellStr(sheet, cell, value), book.Write(&out))
	return out.String(), err == nil
}

package sample

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/text"
)

// ListDocument shows how far the samples are labelled.
func ListDocument(list []*Progress) *document.Document {
	d := new(document.Document)
	d.Add(progressTable(list))
	if len(list) == 0 {
		d.Add(document.Sayf("There is no sample yet. Draw one with:").Then(hint.Gavel("label", "latest")))
	}
	return d
}

// Document shows one sample, and how to label it. sheet is the file that it was written to, if any.
func (p *Progress) Document(sheet string) *document.Document {
	d := ListDocument([]*Progress{p})
	if sheet != "" {
		read := hint.Gavel("label").With("read", sheet).With("rater", "NAME")
		d.Remark(document.Stepf("Wrote %s. Give each rater a copy, and read it back with:", sheet).Then(read))
		return d
	}
	d.Remark(
		document.Stepf("Label it in the browser:").Then(hint.Gavel("serve")),
		document.Stepf("Or in a sheet:").Then(hint.Gavel("label", p.Name).With("o", "sheet.xlsx")),
	)
	return d
}

func progressTable(list []*Progress) text.Table {
	table := text.Table{Align: "lrllr", Head: []string{"sample", "size", "criteria", "labelled", "to settle"}}
	for _, p := range list {
		var raters []string
		for _, name := range slices.Sorted(maps.Keys(p.Raters)) {
			raters = append(raters, fmt.Sprintf("%s %d/%d", name, p.Raters[name], p.Tasks))
		}
		if raters == nil {
			raters = []string{fmt.Sprintf("0/%d", p.Tasks)}
		}
		size := text.Count(p.Answers, p.Noun())
		table.Add(p.Name, size, text.Names(p.Criteria, 3), strings.Join(raters, ", "), strconv.Itoa(p.Differences))
	}
	return table
}

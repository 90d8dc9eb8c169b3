package sample

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/internal/dataset"
	"github.com/gavel-eval/gavel/internal/label"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/text"
)

// SheetCounts says what became of a sheet's rows.
type SheetCounts struct {
	Added int `json:"added"`
	// Changed labels replace an earlier one of the rater's; Unchanged ones were on record already.
	Changed   int `json:"changed"`
	Unchanged int `json:"unchanged"`
	Empty     int `json:"empty"`
}

// ReadSheet adds the labels of a sheet that a rater filled in. The extension of name gives its format.
// Each row's key finds the texts in its sample, so nothing that a spreadsheet does to them matters.
// If any row is wrong, no label is added.
func ReadSheet(files *label.Files, in io.Reader, name, rater string) (n SheetCounts, err error) {
	// The reader finds a header by its question. Here the key stands in for it, and the texts are left alone.
	unread := slices.DeleteFunc(
		slices.Sorted(maps.Keys(widths)),
		func(column string) bool { return column == "key" || column == "question" },
	)
	reader, err := dataset.NewReader(
		files.Dir,
		dataset.Config{Columns: map[string]string{"question": "key"}, Encoding: files.Config.Encoding},
		append(unread, "rater")...)
	known, labelsErr := ReadLabels(files)
	if err = cmp.Or(err, labelsErr); err != nil {
		return n, err
	}
	samples, unreadable := All(files)
	tasks := map[string]*Task{}
	for _, s := range samples {
		for _, t := range s.Tasks {
			tasks[t.Key()], tasks[t.textKey()] = t, t
		}
	}
	var problems problem.List
	var fresh []*label.Label
	seen := map[[2]string]*label.Label{}
	for row, err := range reader.ReadStream(in, name) {
		if p, ok := errors.AsType[*problem.Problem](err); ok && errors.Is(err, dataset.ErrBlankQuestion) {
			err = p.Place.Errorf("the row has no key; restore it from a new export of the sheet, or remove the row")
		}
		if problems.Add(err) {
			continue
		}
		if strings.TrimSpace(row.Text("label")) == "" {
			if row.Text("choices") != continued {
				n.Empty++
			}
			continue
		}
		t, l, err := readRow(files, tasks, row, rater)
		if problems.Add(row.Place.Wrap(err)) {
			continue
		}
		id := [2]string{t.Key(), strings.ToLower(l.Rater)}
		switch twin, earlier := seen[id], known.By(t, l.Rater); {
		case twin != nil && twin.Verdict.String() != l.Verdict.String():
			problems.Add(
				row.Place.Errorf(
					"this answer is labelled %s here and %s in row %d; keep one",
					l.Verdict,
					twin.Verdict,
					twin.Place.Line,
				),
			)
		case twin != nil || earlier != nil && earlier.Verdict.String() == l.Verdict.String() && (l.Note == "" || earlier.Note == l.Note):
			n.Unchanged++
		case earlier != nil:
			fresh, n.Changed = append(fresh, l), n.Changed+1
		default:
			fresh, n.Added = append(fresh, l), n.Added+1
		}
		seen[id] = l
	}
	if err := problems.Err(); err != nil {
		return SheetCounts{}, errors.Join(err, unreadable)
	}
	if len(seen) == 0 {
		return SheetCounts{}, problem.Place{File: name}.Errorf("has no labels; fill in the column named label, and save it")
	}
	for _, l := range fresh {
		if _, err := files.Append(l); err != nil {
			return SheetCounts{}, err
		}
	}
	return n, nil
}

func readRow(files *label.Files, tasks map[string]*Task, row *dataset.Row, rater string) (*Task, *label.Label, error) {
	key, named := row.Case.Question(), strings.TrimSpace(row.Text("rater"))
	t := tasks[strings.TrimSpace(text.Fold(key))]
	switch {
	case t == nil:
		return nil, nil, problem.Errorf(
			"no sample in %s has the key %s; restore the cell, or the sample's file",
			folder(files),
			text.Quote(key),
		)
	case named == "" && strings.TrimSpace(rater) == "":
		return nil, nil, problem.Errorf("the row names no rater; give --rater NAME")
	}
	l, err := t.label(files, cmp.Or(named, rater), row.Text("label"), row.Text("note"))
	if err != nil {
		return nil, nil, err
	}
	l.Place = row.Place
	return t, l, nil
}

func (n SheetCounts) String() string {
	return fmt.Sprintf(
		"Added %s; %d changed, %d on record already, %s left empty.",
		text.Count(n.Added, "label"),
		n.Changed,
		n.Unchanged,
		text.Count(n.Empty, "row"),
	)
}

package label

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/dataset"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/shape"
)

// native marks the rows that Gavel wrote, and gives their version.
const (
	native  = "gavel_label"
	version = 1
)

var fields = []string{
	"criterion", "label", "rater", "note", "origin", "run", "judge_verdict", "answer_a", "answer_b",
	"model_a", "model_b", "settles", "triage", "corrects_judge", "labelled_at", "rubric_fingerprint", native,
}

// Files is a suite's label files. It is safe for concurrent use if its functions are.
type Files struct {
	// Dir is the suite's folder, and Patterns are relative to it.
	Dir      string
	Patterns []string
	// Config says how the suite's cases are read. Columns is laid over its own.
	Config  dataset.Config
	Columns map[string]string
	// Place settles a case's bucket, locale and split.
	Place func(*eval.Case)
	// Criterion returns the criterion that a label names. For a pair, the name may be "".
	Criterion func(name string, pair bool) (*eval.GraderInfo, error)
	// Uses reports whether the suite grades by a criterion that Criterion returned, as it may not by a
	// built-in one. Criteria lists those that the suite file names.
	Uses     func(name string) bool
	Criteria []string

	run *eval.Header
	// keepsLapsed reads a review that was given under another rubric as any other label.
	keepsLapsed bool
}

// Paths returns the files that exist. A glob may match nothing yet, and a JSONL file may be still to come.
func (f *Files) Paths() ([]string, error) {
	var all []string
	for _, pattern := range f.Patterns {
		found, err := dataset.Files(f.Dir, []string{pattern})
		mayCome := strings.ContainsAny(pattern, "*?[{") || filepath.Ext(pattern) == ".jsonl"
		if err != nil && (!mayCome || !errors.Is(err, dataset.ErrNoFile)) {
			return nil, problem.Errorf("labels: %w", err)
		}
		all = append(all, found...)
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}

func (f *Files) reader() (*dataset.Reader, error) {
	cfg := f.Config
	cfg.Columns, cfg.Sheet = map[string]string{}, ""
	for name, column := range f.Config.Columns {
		if name == "label" { // of a case, it is the expected one
			name = "expected.label"
		}
		if !strings.EqualFold(column, "label") && !slices.Contains(slices.Collect(maps.Values(f.Columns)), column) {
			cfg.Columns[name] = column
		}
	}
	maps.Copy(cfg.Columns, f.Columns)
	r, err := dataset.NewReader(f.Dir, cfg, fields...)
	if err == nil {
		r.Native = native
	}
	return r, err
}

// Read streams the labels of the given origins, or of all. After a bad row's problem it goes on.
func (f *Files) Read(origins ...Origin) iter.Seq2[*Label, error] {
	return func(yield func(*Label, error) bool) {
		paths, err := f.Paths()
		if err != nil {
			yield(nil, err)
			return
		}
		f.ReadPaths(paths, origins...)(yield)
	}
}

// ReadPaths is [Files.Read] for any files, such as a spreadsheet that a rater sent back.
func (f *Files) ReadPaths(paths []string, origins ...Origin) iter.Seq2[*Label, error] {
	return func(yield func(*Label, error) bool) {
		for row, err := range f.rows(paths) {
			var l *Label
			if err == nil {
				l, err = f.label(row, origins)
				err = row.Place.Wrap(err)
			}
			if (l != nil || err != nil) && !yield(l, err) {
				return
			}
		}
	}
}

// rows yields a row for each label in the files.
func (f *Files) rows(paths []string) iter.Seq2[*dataset.Row, error] {
	return func(yield func(*dataset.Row, error) bool) {
		reader, err := f.reader()
		if err != nil {
			yield(nil, err)
			return
		}
		for row, err := range reader.ReadLabels(paths) {
			if err != nil {
				if !yield(nil, err) {
					return
				}
				continue
			}
			for _, row := range f.byCriterion(row) {
				if !yield(row, nil) {
					return
				}
			}
		}
	}
}

// byCriterion gives a row that names no criterion the suite's only one, or the one that its label's column is
// named after. A row with no label either gives a label for each column that is named after a criterion.
func (f *Files) byCriterion(row *dataset.Row) (rows []*dataset.Row) {
	if strings.TrimSpace(row.Text("criterion")) != "" || row.Extra["answer_b"] != nil {
		return []*dataset.Row{row}
	}
	with := func(criterion string, label any) *dataset.Row {
		named := *row
		named.Extra = map[string]json.RawMessage{}
		maps.Copy(named.Extra, row.Extra)
		named.Extra["criterion"], _ = json.Marshal(criterion) // both were read as JSON
		named.Extra["label"], _ = json.Marshal(label)
		return &named
	}
	for _, name := range f.Criteria {
		if label, ok := row.Case.Metadata[name]; ok && row.Extra["label"] == nil {
			rows = append(rows, with(name, label))
		} else if f.Columns["label"] == name || len(f.Criteria) == 1 && row.Extra["label"] != nil {
			rows = append(rows, with(name, row.Extra["label"]))
		}
	}
	if rows == nil {
		return []*dataset.Row{row}
	}
	return rows
}

// label returns nil for a row of another origin, whose label it does not look at.
func (f *Files) label(row *dataset.Row, origins []Origin) (l *Label, err error) {
	word := func(name string) string { return strings.TrimSpace(row.Text(name)) }
	if written, _ := strconv.Atoi(word(native)); written > version {
		return nil, fmt.Errorf("was written by a newer Gavel (format %d; this one reads %d); upgrade Gavel", written, version)
	}
	l = &Label{
		// The case is copied, so that the label does not keep the whole row in memory.
		Subject: Subject{Case: new(row.Case), Answer: row.Answer},
		Rater:   word("rater"),
		Note:    word("note"),
		Run:     word("run"),
		Origin:  Origin(cmp.Or(tidy(word("origin")), string(Chosen))),
		Triage:  strings.ReplaceAll(tidy(word("triage")), " ", "_"),
		Place:   row.Place,

		rubricFingerprint: word("rubric_fingerprint"),
		typed:             word("label"),
		byHand:            word(native) == "",
	}
	if err := cmp.Or(misspelt(row), l.checkWords()); err != nil {
		return nil, err
	}
	if len(origins) > 0 && !slices.Contains(origins, l.Origin) {
		return nil, nil
	}
	detach(&l.Case.ID, &l.Rater, &l.Note, &l.Run, (*string)(&l.Origin), &l.Triage, &l.rubricFingerprint, &l.typed)
	l.Settles, _, err = row.Bool("settles")
	if err != nil {
		return nil, err
	}
	l.CorrectsJudge, _, err = row.Bool("corrects_judge")
	if err != nil {
		return nil, err
	}
	if at := word("labelled_at"); at != "" {
		l.Time, err = time.Parse(time.RFC3339, at)
		if err != nil {
			return nil, fmt.Errorf("labelled_at is %.40q; write a time such as 2026-03-01T09:30:00Z, or leave it out", at)
		}
	}
	if err := l.readPair(row); err != nil {
		return nil, err
	}
	f.Place(l.Case)
	if err := f.findRubric(l, word("criterion")); err != nil {
		return nil, err
	}
	if l.Standing != "" {
		return l, nil
	}
	info := l.scale(l.rubric)
	l.Verdict, err = Parse(l.typed, info)
	if err != nil {
		return nil, fmt.Errorf("label %w", err)
	}
	l.Given, err = parseGiven(row.Value("judge_verdict"), info)
	if err != nil {
		return nil, fmt.Errorf("judge_verdict %w", err)
	}
	return l, nil
}

func (l *Label) checkWords() error {
	origins := []string{string(Chosen), string(Random), string(Doubtful), string(Review), string(Model)}
	triages := []string{AppBug, RubricFlaw, WrongCase}
	switch {
	case !slices.Contains(origins, string(l.Origin)):
		return fmt.Errorf("unknown origin %.40q; %s", l.Origin, problem.Suggest(string(l.Origin), origins))
	case l.Triage != "" && !slices.Contains(triages, l.Triage):
		return fmt.Errorf("unknown triage %.40q; %s", l.Triage, problem.Suggest(l.Triage, triages))
	}
	return nil
}

// misspelt finds the slips that would let a model's label pass for a person's, or lose a label.
func misspelt(row *dataset.Row) error {
	for _, key := range slices.Sorted(maps.Keys(row.Case.Metadata)) {
		near := problem.Nearest(key, []string{"origin", "judge_verdict", "label", "rater", "settles"})
		if near != "" && row.Extra[near] == nil && row.Extra[native] == nil && !strings.EqualFold(key, near) &&
			dataset.IsSlip(key, near) &&
			!slices.Contains([]string{"rate", "rated"}, strings.ToLower(key)) {
			return fmt.Errorf("unknown field %q; did you mean %q? If not, rename it", key, near)
		}
	}
	return nil
}

func (l *Label) readPair(row *dataset.Row) error {
	var pair [2]*eval.Answer
	for i, side := range []string{"a", "b"} {
		v := gjson.ParseBytes(row.Extra["answer_"+side])
		answer, err := shape.Answer(v)
		if err != nil {
			return fmt.Errorf("answer_%s: %w", side, err)
		}
		pair[i] = answer
		if answer != nil {
			answer.Model = cmp.Or(row.Text("model_"+side), answer.Model)
		}
	}
	switch {
	case (pair[0] == nil) != (pair[1] == nil):
		return errors.New("the pair has one answer; give both answer_a and answer_b")
	case pair[0] != nil:
		l.Answer, l.AnswerB = pair[0], pair[1]
	}
	return nil
}

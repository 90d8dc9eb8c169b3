package convert

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/dataset"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/setup"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/text"
)

var exportFormats = []string{"json", "jsonl", "ndjson", "csv", "tsv", "xlsx", "parquet", "eval"}

// IsExport reports whether path is a file or folder of rows, and not a promptfoo configuration.
func IsExport(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		configs, _ := dataset.Files(path, []string{"promptfooconfig.*"})
		return configs == nil
	}
	ext := strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
	if ext != "json" {
		return slices.Contains(exportFormats, ext) || slices.Contains([]string{"zip", "gz", "tar", "arrow"}, ext)
	}
	head, _ := io.ReadAll(io.LimitReader(file, dataset.MaxCaseSize)) // the reader reports what went wrong
	keys := gjson.GetManyBytes(head, "prompts", "providers", "targets", "tests")
	return !slices.ContainsFunc(keys, gjson.Result.Exists)
}

// A survey is what the files of an export hold.
type survey struct {
	Result
	from, to              string
	config                dataset.Config
	caseFiles, labelFiles []string
	// criteria are those that the cases and people's labels need.
	criteria map[string]bool
	// answers and expecting count the cases with a recorded answer, and those that say what is right.
	answers, expecting int
}

// Export writes a suite into dir whose cases and labels are the export at path, a file or a folder. The suite reads
// the files where they are.
func Export(path, dir string, options Options) (*Result, error) {
	s := &survey{from: path, to: dir, criteria: map[string]bool{}}
	s.Gaps, s.Notes = []string{}, []string{}
	files := []string{path}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		if files, err = dataset.Files(path, []string{"**/*.{" + strings.Join(exportFormats, ",") + "}"}); err != nil {
			return nil, err
		}
	}
	var unread problem.List
	for _, file := range files {
		if err := s.addFile(file); err != nil {
			unread.Add(err)
			s.Notes = append(s.Notes, "Left out: "+err.Error())
		}
	}
	if s.Cases == 0 {
		return nil, cmp.Or(unread.Err(), problem.Place{File: path}.Errorf(
			"holds no cases, only scores or archived items; put the traces beside it, and name their folder"))
	}
	if err := s.countLabels(); err != nil {
		return nil, err
	}
	written, err := yaml.MarshalWithOptions(s.settings(options), quotedTexts)
	if err != nil {
		return nil, err
	}
	s.Written, err = setup.WriteNew(dir, map[string]string{suite.DefaultFile: string(written)})
	return &s.Result, err
}

// addFile counts a file's cases. It fails if the file has only problems.
func (s *survey) addFile(file string) error {
	reader, err := dataset.NewReader(s.to, s.config)
	if err != nil {
		return err
	}
	before := s.Cases
	var problems []error
	for row, err := range reader.Read(file) {
		missing, _ := errors.AsType[*dataset.NoQuestionError](err)
		switch {
		case err == nil:
			s.addCase(row)
		case missing != nil && missing.Likely != "" && s.Cases == 0 && s.config.Columns == nil:
			s.config.Columns = map[string]string{"question": missing.Likely}
			return s.addFile(file)
		case !errors.Is(err, dataset.ErrEmpty) && len(problems) < 5:
			problems = append(problems, err)
		}
	}
	if s.Cases == before && problems != nil {
		return problems[0]
	}
	for _, err := range problems {
		s.Gaps = append(s.Gaps, err.Error())
	}
	if s.Cases > before {
		s.caseFiles = append(s.caseFiles, file)
	}
	tally := reader.Tally()
	if tally.Tool != "" {
		s.labelFiles = append(s.labelFiles, file)
	}
	if tally.Archived > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("Left out: %s of %s.", text.Count(tally.Archived, "archived item"), file))
	}
	return nil
}

func (s *survey) addCase(row *dataset.Row) {
	if row.Trial <= 1 {
		s.Cases++
	}
	if row.Answer != nil {
		s.answers++
	}
	stated := suite.StatedFields(&row.Case)
	for _, field := range stated {
		s.criteria[suite.CriterionFor[field]] = true
	}
	if stated != nil || row.Case.Expected != nil || row.Case.Checks != nil || row.Case.Rubric != nil {
		s.expecting++
	}
}

// countLabels finds the criteria that people graded by. With no grades, the suite gets no label files.
func (s *survey) countLabels() error {
	reader, err := dataset.NewReader(s.to, s.config, "criterion", "label", "rater", "note", "origin")
	if err != nil {
		return err
	}
	people, programs := 0, 0
	for row, err := range reader.ReadLabels(s.labelFiles) {
		switch {
		case err != nil || row.Answer == nil: // a row's problem is listed with its case
		case row.Text("origin") == "model":
			programs++
		default:
			people++
			s.criteria[row.Text("criterion")] = true
		}
	}
	if people+programs == 0 {
		s.labelFiles = nil
	} else {
		s.Notes = append(s.Notes, fmt.Sprintf("Labels: %d by people, and %d by programs, which certify no judge.",
			people, programs))
	}
	if n := reader.Tally().Unjoined; n > 0 {
		s.Notes = append(s.Notes, "Left out: "+text.Count(n, "score")+" whose trace is not in the export.")
	}
	return nil
}

// settings returns the suite, with what the user must still write under not_converted.
func (s *survey) settings(options Options) yaml.MapSlice {
	settings := yaml.MapSlice{{Key: "cases", Value: s.paths(s.caseFiles)}}
	set := func(key string, value any) { settings = append(settings, yaml.MapItem{Key: key, Value: value}) }
	if s.config.Columns != nil {
		set("columns", s.config.Columns)
	}
	if s.labelFiles != nil {
		set("labels", s.paths(s.labelFiles))
	}
	if len(s.criteria) == 0 && s.expecting < s.Cases {
		s.criteria["task_resolution"] = true
		s.Notes = append(s.Notes, "Not every case says what is right, so the judge grades task_resolution. "+
			"If a column holds the right answers, name it: columns: {reference: NAME}.")
	}
	criteria := map[string]struct{}{}
	for _, name := range slices.Sorted(maps.Keys(s.criteria)) {
		criteria[name] = struct{}{}
		if !slices.Contains(judge.Builtins(), name) {
			s.Gaps = append(s.Gaps, fmt.Sprintf(
				"%s: people graded %q by a rubric that is not in the export; write its pass and fail under criteria",
				s.from, name))
		}
	}
	if len(criteria) > 0 {
		set("criteria", criteria)
	}
	if options.Judge != "" {
		set("judge", options.judge())
	} else if len(criteria) > 0 {
		s.Gaps = append(
			s.Gaps,
			s.from+": the criteria need a judge; convert again with --judge, or add judge: {model: PROVIDER:NAME}",
		)
	}
	if s.answers == 0 {
		s.Gaps = append(
			s.Gaps,
			s.from+": the cases have no recorded answers; add your app, as in target: {python: app:answer}",
		)
	}
	if len(s.Gaps) > 0 {
		set(config.NotConverted, s.Gaps)
	}
	return settings
}

// paths returns the files as the suite names them: relative to its folder, where they can be.
func (s *survey) paths(files []string) (paths []string) {
	dir, _ := filepath.Abs(s.to) // fails only with no working folder, in which case nothing was read
	for _, file := range files {
		path, _ := filepath.Abs(file)
		if relative, err := filepath.Rel(dir, path); err == nil {
			path = relative
		}
		paths = append(paths, filepath.ToSlash(path))
	}
	return paths
}

package calibrate

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/text"
)

var coverageKinds = []string{"bucket", "tag", "locale"}

// A CoverageRow says how well the labels cover one bucket, tag or locale.
type CoverageRow struct {
	// Kind is bucket, tag or locale.
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Cases counts the suite's rows there that the criterion grades.
	Cases  int `json:"cases"`
	Labels int `json:"labels"`
	// Failures counts the labels that fail their answer, and Misses those on which the judge is wrong.
	Failures int `json:"failures"`
	Misses   int `json:"misses"`
}

// coverage holds the rows by kind and name.
type coverage map[[2]string]*CoverageRow

// rowsOf returns the rows that an answer counts in.
func (cover coverage) rowsOf(bucket, locale string, tags []string) (rows []*CoverageRow) {
	for i, names := range [][]string{{bucket}, slices.Compact(slices.Sorted(slices.Values(tags))), {locale}} {
		for _, name := range names {
			if name == "" {
				continue
			}
			key := [2]string{coverageKinds[i], name}
			if cover[key] == nil {
				cover[key] = &CoverageRow{Kind: key[0], Name: name}
			}
			rows = append(rows, cover[key])
		}
	}
	return rows
}

// addCoverage holds each criterion's labels against the suite's cases.
func (r *Result) addCoverage(s *suite.Suite, sets []*labelledSet) {
	ofCases := countCases(s)
	for _, set := range sets {
		cover := coverage{}
		if set.pairwise == nil {
			maps.Copy(cover, ofCases[set.info.Name])
		}
		for _, a := range set.certifying() {
			for _, row := range cover.rowsOf(a.Bucket, a.Locale, a.Tags) {
				row.add(a)
			}
		}
		rows := slices.AppendSeq([]*CoverageRow{}, maps.Values(cover))
		slices.SortFunc(rows, func(a, b *CoverageRow) int {
			byKind := slices.Index(coverageKinds, a.Kind) - slices.Index(coverageKinds, b.Kind)
			return cmp.Or(byKind, a.Labels-b.Labels, cmp.Compare(a.Name, b.Name))
		})
		r.Criteria[set.name].Coverage = rows
	}
}

// countCases counts by criterion. A row that cannot be read is left to the commands that need it.
func countCases(s *suite.Suite) map[string]coverage {
	byCriterion := map[string]coverage{}
	if !s.HasCases() {
		return byCriterion
	}
	for row, err := range s.Rows() {
		if err != nil {
			continue
		}
		graders, err := s.GradersOf(&row.Case)
		if err != nil {
			continue
		}
		for _, criterion := range graders.Criteria {
			name := criterion.Info().Name
			if byCriterion[name] == nil {
				byCriterion[name] = coverage{}
			}
			for _, counts := range byCriterion[name].rowsOf(row.Case.Bucket, row.Case.Locale, row.Case.Tags) {
				counts.Cases++
			}
		}
	}
	return byCriterion
}

func (row *CoverageRow) add(a *labelledAnswer) {
	row.Labels++
	if a.Reference.Outcome == eval.Fail {
		row.Failures++
	}
	if a.isWrong() {
		row.Misses++
	}
}

// CoverageTable lists the least covered of each kind first. Unless full, it keeps to those. It is empty where
// there is nothing to compare.
func (c *Criterion) CoverageTable(full bool) text.Table {
	t := text.Table{
		Title: "Coverage",
		Head:  []string{"coverage of", "cases", "labels", "labelled fail", "judge wrong"},
		Align: "lrrrr",
	}
	if len(c.Coverage) < 2 {
		return t
	}
	shown := map[string]int{}
	for _, row := range c.Coverage {
		if shown[row.Kind]++; shown[row.Kind] > shortList && !full {
			t.Note = "These are the least covered; --all lists every one."
			continue
		}
		cells := []string{row.Kind + " " + row.Name}
		for _, n := range []int{row.Cases, row.Labels, row.Failures, row.Misses} {
			cells = append(cells, strconv.Itoa(n))
		}
		tones := map[int]string{}
		if row.Labels == 0 {
			tones[2] = string(eval.Unknown)
		}
		t.Rows = append(t.Rows, text.Row{Cells: cells, Tones: tones})
	}
	return t
}

// uncoveredTag returns a tag of the suite's cases that has no label, or "".
func (c *Criterion) uncoveredTag() string {
	for _, row := range c.Coverage {
		if row.Kind == "tag" && row.Labels == 0 && c.Labels > 0 && !c.Given {
			return row.Name
		}
	}
	return ""
}

package change

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/gate"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/stats"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/summary"
)

// A Diff is what changed from one run to another. It holds no text of a case: see [Diff.Case].
type Diff struct {
	Old report.Record `json:"old"`
	New report.Record `json:"new"`
	// Result is the decision of the default baseline rules.
	*gate.Result
	// PValue is the total's.
	PValue *float64 `json:"p_value"`

	// Broken and Fixed start with the cases that moved most. Unresolved could still go either way.
	Broken     []string `json:"broken"`
	Fixed      []string `json:"fixed"`
	Unresolved []string `json:"unresolved"`
	// The cases that follow are in no figure. Unselected ones are in one run and outside the other's filters.
	Added      []string `json:"added"`
	Removed    []string `json:"removed"`
	Edited     []string `json:"edited"`
	Unselected []string `json:"unselected"`
	// Examples are left out of one run, whose prompt shows their answers.
	Examples []string `json:"examples,omitempty"`

	Total    *DiffRow            `json:"total"`
	Buckets  map[string]*DiffRow `json:"buckets"`
	Locales  map[string]*DiffRow `json:"locales"`
	Criteria map[string]*DiffRow `json:"criteria"`
	Checks   map[string]*DiffRow `json:"checks"`

	Usage       Sides[DiffUsage] `json:"usage"`
	Differences []Difference     `json:"differences"`

	runs Sides[eval.Run]
	// refs name the runs as arguments of a command.
	refs   Sides[string]
	reveal bool
}

// Sides holds something of each run.
type Sides[T any] struct {
	Old T `json:"old"`
	New T `json:"new"`
}

// A DiffRow is the change in one set of cases.
type DiffRow struct {
	*summary.Change
	// PAdjusted is the two-sided p-value after Holm's correction. Buckets and locales are corrected
	// together, and so are criteria and checks.
	PAdjusted   *float64 `json:"p_adjusted"`
	Significant bool     `json:"significant"`
	// Detectable is about the least drop that these cases would show 8 times in 10, if any.
	Detectable *float64 `json:"detectable_drop"`
}

// DiffOf compares two runs, each with the reviews of both; where they differ, the newer run's hold. It
// returns a problem if the older one is unfinished, or if they were not graded alike.
func DiffOf(ctx context.Context, older, newer *project.Run) (_ *Diff, err error) {
	was, now := older.Header, newer.Header
	if was.FailedIn != "" && (was.FailedIn == newer.Ref || was.FailedIn == strconv.FormatInt(now.ID, 10)) {
		return nil, problem.Errorf("run %s has only the cases that failed in run %s, which must therefore look worse; use %s",
			older.Ref, newer.Ref, hint.Gavel("diff", newer.Ref, older.Ref))
	}
	d := &Diff{
		Old: report.RecordOf(was), New: report.RecordOf(now),
		refs: Sides[string]{older.Ref, newer.Ref}, reveal: older.Revealed() && newer.Revealed(),
	}
	older, err = older.SharingReviews(ctx, now)
	if err != nil {
		return nil, err
	}
	newer, err = newer.InheritingReviews(ctx, was)
	if err != nil {
		return nil, err
	}
	d.runs = Sides[eval.Run]{older.Resolved(), newer.Resolved()}
	m := summary.MatchCases(was, now)
	if obstacle := m.Obstacle(); obstacle != "" {
		return nil, problem.Errorf(
			"runs %s and %s cannot be compared: %s; %s",
			older.Ref,
			newer.Ref,
			obstacle,
			d.howToCompare(m),
		)
	}
	if err := summary.Finished(older.Summary, older.Ref, older.Resume()); err != nil {
		return nil, err
	}
	d.Differences = differences(recordsOf(older.Summary, newer.Summary))
	d.Usage.Old = usageOf(older.Summary, m, func(i int) int { return m.Old[i] })
	d.Usage.New = usageOf(newer.Summary, m, func(i int) int { return i })
	baseline := &eval.Baseline{Outcomes: m.Outcomes(older.Summary), Filtered: suite.FilteredOut(was, m.Added)}

	// The newer run as if it had been started with this baseline, and no other rule.
	s := new(*newer.Summary)
	s.Header = &eval.Header{Plan: now.Plan, Graders: now.Graders, Rules: summary.BaselineRules(now), Baseline: baseline}
	s.Header.FailedIn = now.FailedIn
	d.Result = gate.Decide(s)
	d.measure(s)
	d.listMoved(s)
	d.Edited, d.Unselected = summary.CaseIDs(m.Edited), []string{}
	d.Added, d.Removed = d.absent(m.Added, was), d.absent(m.Missing, now)
	return d, nil
}

// howToCompare returns the commands that make two runs comparable. They call no app.
func (d *Diff) howToCompare(m *summary.Match) hint.Message {
	fewest, most := suite.MaxTrials, Sides[int]{}
	for i, position := range m.Old {
		if position >= 0 {
			was, now := len(d.runs.Old.Header().Plan[position].Trials), len(d.runs.New.Header().Plan[i].Trials)
			fewest, most = min(fewest, was, now), Sides[int]{max(most.Old, was), max(most.New, now)}
		}
	}
	var commands hint.Message
	again := func(ref string, regrade bool, trials int) {
		command := hint.Gavel("run").With("answers", ref)
		if cut := m.Uneven != nil && trials > fewest; cut {
			command = command.With("trials", fewest)
		} else if !regrade {
			return
		}
		if commands != nil {
			commands = hint.Sayf("%s and ", commands)
		}
		commands = hint.Sayf("%s%s", commands, command)
	}
	// The suite is most likely as the later run found it.
	oldFirst := !d.Old.Started.After(d.New.Started)
	again(d.refs.Old, len(m.Regraded) > 0 && oldFirst, most.Old)
	again(d.refs.New, len(m.Regraded) > 0 && !oldFirst, most.New)
	return hint.Sayf("grade the same answers again with %s, and compare the result instead", commands)
}

// absent returns the cases that a run lacks although its filters take them, and notes the others.
func (d *Diff) absent(cases []*eval.Planned, from *eval.Header) []string {
	ids, selects, whole := []string{}, suite.Selects(from.Selection), len(from.LeftOut)+from.HeldOut == 0
	for _, c := range cases {
		switch {
		case slices.Contains(from.Examples, c.ID):
			d.Examples = append(d.Examples, c.ID)
		case whole || selects(c):
			ids = append(ids, c.ID)
		default:
			d.Unselected = append(d.Unselected, c.ID)
		}
	}
	return ids
}

func (d *Diff) measure(s *summary.Summary) {
	rows := func(of map[string]*summary.Tally, scope func(name string) eval.Scope) map[string]*DiffRow {
		rows := map[string]*DiffRow{}
		for name := range of {
			rows[name] = &DiffRow{Change: summary.ChangeIn(s, scope(name))}
		}
		return rows
	}
	byGrader := func(name string) eval.Scope { return eval.Scope{Grader: name} }
	d.Total = &DiffRow{Change: summary.ChangeIn(s, eval.Scope{})}
	d.Buckets = rows(s.Buckets, func(name string) eval.Scope { return eval.Scope{Buckets: []string{name}} })
	d.Locales = rows(s.Locales, func(name string) eval.Scope { return eval.Scope{Locale: name} })
	d.Criteria, d.Checks = rows(s.Criteria, byGrader), rows(s.Checks, byGrader)
	d.PValue = d.Total.PValue
	applyHolm(map[string]*DiffRow{"": d.Total})
	applyHolm(d.Buckets, d.Locales)
	applyHolm(d.Criteria, d.Checks)
}

// applyHolm treats the rows that have pairs as one family of tests.
func applyHolm(groups ...map[string]*DiffRow) {
	var family []*DiffRow
	var p []float64
	for _, rows := range groups {
		for _, row := range rows {
			if row.Pairs > 0 {
				family, p = append(family, row), append(p, *row.PValue)
			}
		}
	}
	for i, adjusted := range stats.Holm(p) {
		row := family[i]
		row.PAdjusted, row.Significant, row.Detectable = &adjusted, adjusted <= stats.Alpha, row.DetectableDrop(len(family))
	}
}

func (d *Diff) listMoved(s *summary.Summary) {
	type move struct {
		id   string
		size float64
	}
	var broken, fixed []move
	d.Unresolved = []string{}
	for i := range s.Cases {
		switch p, _ := summary.PairAt(s, i, ""); {
		case p.Broken():
			broken = append(broken, move{s.Cases[i].ID, float64(p.Old-p.New-p.Unresolved) / float64(p.Trials)})
		case p.Fixed():
			fixed = append(fixed, move{s.Cases[i].ID, float64(p.New-p.Old) / float64(p.Trials)})
		case p.Unresolved > 0:
			d.Unresolved = append(d.Unresolved, s.Cases[i].ID)
		}
	}
	largestFirst := func(moves []move) []string {
		slices.SortStableFunc(moves, func(a, b move) int { return cmp.Compare(b.size, a.size) })
		ids := make([]string, len(moves))
		for i, m := range moves {
			ids[i] = m.id
		}
		return ids
	}
	d.Broken, d.Fixed = largestFirst(broken), largestFirst(fixed)
}

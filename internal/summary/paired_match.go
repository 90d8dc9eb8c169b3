package summary

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/text"
)

// A Match pairs the cases of two runs by id.
type Match struct {
	// Old is parallel to the newer plan: the position in the older one, or -1 if there is no pair.
	Old []int
	// Added and Edited are cases of the newer plan, and Missing those of the older one that it lacks.
	Added, Edited, Missing []*eval.Planned

	// Regraded describes each check, criterion or judge that differs for some pair.
	Regraded []string
	// Uneven is the first pair with different numbers of trials, older then newer, or nil.
	Uneven *[2]*eval.Planned

	newer *eval.Header
}

// MatchCases pairs the cases that ask and expect the same in both runs. The pairs say something about
// the app only if [Match.Obstacle] is empty.
func MatchCases(older, newer *eval.Header) *Match {
	m := &Match{Old: make([]int, len(newer.Plan)), newer: newer}
	inOld, inNew := map[string]bool{}, map[string]bool{}
	regraded := map[string]bool{}
	for i := range newer.Plan {
		now := &newer.Plan[i]
		position, found := older.Position(now.ID)
		m.Old[i] = -1
		if !found {
			m.Added = append(m.Added, now)
			continue
		}
		was := &older.Plan[position]
		// A case that is graded otherwise because it was filed otherwise is an edit, not a new rubric.
		refiled := was.Bucket != now.Bucket || was.HighStakes != now.HighStakes
		odd := unshared(was.Graders, now.Graders)
		if was.Fingerprint != now.Fingerprint || refiled && len(odd) > 0 {
			m.Edited = append(m.Edited, now)
			continue
		}
		m.Old[i] = position
		if m.Uneven == nil && len(was.Trials) != len(now.Trials) {
			m.Uneven = &[2]*eval.Planned{was, now}
		}
		mark(inOld, was.Graders)
		mark(inNew, now.Graders)
		mark(regraded, odd)
	}
	for i := range older.Plan {
		if _, found := newer.Position(older.Plan[i].ID); !found {
			m.Missing = append(m.Missing, &older.Plan[i])
		}
	}
	judged := false
	maps.Copy(inOld, inNew)
	for _, name := range slices.Sorted(maps.Keys(inOld)) {
		switch was, now := older.Grader(name), newer.Grader(name); {
		case was == nil:
			m.Regraded = append(m.Regraded, name+" is new")
		case now == nil:
			m.Regraded = append(m.Regraded, name+" is gone")
		case regraded[name]:
			m.Regraded = append(m.Regraded, name+" grades other cases")
		case was.Kind != now.Kind || was.Fingerprint != now.Fingerprint || was.PassAt != now.PassAt:
			m.Regraded = append(m.Regraded, name+" has changed")
		case now.Kind == eval.Criterion:
			judged = true
		}
	}
	edited := eval.KnownToDiffer(eval.CodeOf(older.AllJudges()...), eval.CodeOf(newer.AllJudges()...))
	if judged && (edited || older.JudgeFingerprint() != newer.JudgeFingerprint()) {
		m.Regraded = append(m.Regraded, "the judge has changed")
	}
	return m
}

func mark(set map[string]bool, names []string) {
	for _, name := range names {
		set[name] = true
	}
}

// unshared returns the names that only one of the lists has.
func unshared(a, b []string) []string {
	if slices.Equal(a, b) {
		return nil
	}
	return slices.DeleteFunc(
		slices.Concat(a, b),
		func(name string) bool { return slices.Contains(a, name) && slices.Contains(b, name) },
	)
}

// Obstacle says why the two runs cannot be compared, or returns "".
func (m *Match) Obstacle() string {
	var causes []string
	if len(m.Regraded) > 0 {
		causes = append(causes, "the grading differs ("+text.Names(m.Regraded, 5)+")")
	}
	if u := m.Uneven; u != nil {
		causes = append(
			causes,
			fmt.Sprintf("the number of trials differs (%d, then %d, for %q)", len(u[0].Trials), len(u[1].Trials), u[1].ID),
		)
	}
	return strings.Join(causes, " and ")
}

// Outcomes returns the older run's results, for [eval.Baseline.Outcomes].
func (m *Match) Outcomes(older *Summary) []string {
	outcomes := make([]string, len(m.Old))
	var letters []byte
	for i, position := range m.Old {
		if position < 0 {
			continue
		}
		c := &older.Cases[position]
		letters = letters[:0]
		for j := range c.Results {
			letters = append(letters, c.Results[j].Outcome.Letter())
		}
		for _, name := range m.newer.Plan[i].Graders {
			for mark := range c.Marks(name) {
				letters = append(letters, mark.Outcome.Letter())
			}
		}
		outcomes[i] = string(letters)
	}
	return outcomes
}

// Answers returns what a later review of the older run's answers needs, for [eval.Baseline.Digests]
// and [eval.Baseline.Levels].
func (m *Match) Answers(older *Summary) (digests []string, levels map[string][]*int) {
	if !slices.ContainsFunc(m.newer.Graders, func(g *eval.GraderInfo) bool { return g.Kind != eval.Check }) {
		return nil, nil
	}
	digests, levels = make([]string, len(m.Old)), map[string][]*int{}
	for i, position := range m.Old {
		if position < 0 {
			continue
		}
		c, graders := &older.Cases[position], m.newer.Plan[i].Graders
		each := make([]string, len(c.Results))
		for j := range c.Results {
			each[j] = c.Results[j].Digest
		}
		digests[i] = strings.Join(each, " ")
		if !slices.ContainsFunc(graders, func(name string) bool { return m.newer.Grader(name).Kind == eval.Total }) {
			continue
		}
		for _, name := range graders {
			for mark := range c.Marks(name) {
				levels[c.ID] = append(levels[c.ID], mark.Level)
			}
		}
	}
	return digests, levels
}

// CaseIDs returns the ids of cases, and never nil.
func CaseIDs(cases []*eval.Planned) []string {
	ids := make([]string, len(cases))
	for i, c := range cases {
		ids[i] = c.ID
	}
	return ids
}

package suite

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/label"
)

// LabelFiles returns the suite's label files.
func (s *Suite) LabelFiles() *label.Files {
	infos := map[bool]map[string]*eval.GraderInfo{false: {}, true: {}}
	named, ofCases := s.namedCriteria(), sync.OnceValue(s.gradersOfCases)
	return &label.Files{
		Dir: s.Dir, Patterns: s.Labels, Config: s.Config.Config, Columns: s.LabelColumns, Place: s.Place,
		Criteria: named,
		Uses: func(name string) bool {
			switch {
			case slices.Contains(named, name) || !slices.Contains(judge.Builtins(), name):
				return true
			case len(named) == 0: // a suite that only measures a judge takes its criteria from the labels
				return true
			}
			return ofCases()[name]
		},
		Criterion: func(name string, pair bool) (info *eval.GraderInfo, err error) {
			s.criteriaMu.Lock()
			defer s.criteriaMu.Unlock()
			info = infos[pair][name]
			if info == nil {
				info, err = s.labelGrader(cmp.Or(matchingKey(s.Criteria, name), name, eval.Overall), pair)
				infos[pair][name] = info
			}
			return info, err
		},
	}
}

// namedCriteria returns the criteria that the suite file names anywhere.
func (s *Suite) namedCriteria() []string {
	names := slices.Concat(s.CriterionNames(), s.Compare, s.Monitor.Criteria)
	names = slices.AppendSeq(names, maps.Keys(s.Gate.Baseline.Criteria))
	for _, bucket := range s.Buckets {
		names = append(names, bucket.Criteria...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// gradersOfCases returns the names that cases have under graders. A bad row is left to the planner.
func (s *Suite) gradersOfCases() map[string]bool {
	names := map[string]bool{}
	for row, err := range s.Rows() {
		if err != nil {
			continue
		}
		for _, name := range row.Case.Graders {
			names[name] = true
		}
	}
	return names
}

// labelGrader returns what a label of this name grades by.
func (s *Suite) labelGrader(name string, pair bool) (*eval.GraderInfo, error) {
	if name == eval.SignOff && !pair {
		return signOff, nil
	}
	if _, own := s.Criteria[name]; name == eval.Overall && pair && !own {
		return judge.Overall().Info(), nil
	}
	c, err := s.Criterion(cmp.Or(matchingBuiltin(name), name))
	if err != nil {
		return nil, err
	}
	return c.Info(), nil
}

func matchingBuiltin(name string) string {
	names := map[string]bool{}
	for _, builtin := range judge.Builtins() {
		names[builtin] = true
	}
	return matchingKey(names, name)
}

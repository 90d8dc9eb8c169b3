package suite

import (
	"cmp"
	"sync"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/label"
)

// LabelFiles returns the suite's label files.
func (s *Suite) LabelFiles() *label.Files {
	var mu sync.Mutex // a built-in criterion is built when it is first named
	infos := map[bool]map[string]*eval.GraderInfo{false: {}, true: {}}
	return &label.Files{
		Dir: s.Dir, Patterns: s.Labels, Config: s.Config.Config, Columns: s.LabelColumns, Place: s.Place,
		Criterion: func(name string, pair bool) (info *eval.GraderInfo, err error) {
			mu.Lock()
			defer mu.Unlock()
			info = infos[pair][name]
			if info == nil {
				info, err = s.labelled(cmp.Or(declared(s.Criteria, name), name, eval.Overall), pair)
				infos[pair][name] = info
			}
			return info, err
		},
	}
}

// labelled returns what a label of this name grades by.
func (s *Suite) labelled(name string, pair bool) (*eval.GraderInfo, error) {
	if name == eval.SignOff && !pair {
		return signOff, nil
	}
	if _, own := s.Criteria[name]; name == eval.Overall && pair && !own {
		return judge.Overall().Info(), nil
	}
	c, err := s.Criterion(cmp.Or(builtinSpelt(name), name))
	if err != nil {
		return nil, err
	}
	return c.Info(), nil
}

func builtinSpelt(name string) string {
	names := map[string]bool{}
	for _, builtin := range judge.Builtins() {
		names[builtin] = true
	}
	return declared(names, name)
}

//go:build linux

// Package sweep tests that how a run is made never changes its decision, its bill or who learns a secret.
//
// It crosses three tables: faults, graders and ways. To cover a new feature, add a row to one of them.
package sweep

import (
	"encoding/json"
	"flag"
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/cli"
)

var whole = flag.Bool("whole", false, "run every combination, and not only every pair of values")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"gavel":  func() { os.Exit(cli.Main()) },
		"go-api": func() { os.Exit(runThroughGo()) },
	})
}

// A cell is one combination of the three tables.
type cell struct {
	fault  fault
	grader grader
	way    way
}

// pairs returns the pairs of values that a cell has.
func (c cell) pairs() [][2]string {
	return [][2]string{{c.fault.name, c.grader.name}, {c.fault.name, c.way.name}, {c.grader.name, c.way.name}}
}

// cells returns every combination or, with onlyPairs, few that still have every pair of values.
func cells(onlyPairs bool) []cell {
	var first, others []cell
	for w, way := range ways {
		for f, fault := range faults {
			seeing := gradersOf(fault)
			for g, grader := range seeing {
				if g == (w+f)%len(seeing) { // the graders take turns
					first = append(first, cell{fault, grader, way})
				} else {
					others = append(others, cell{fault, grader, way})
				}
			}
		}
	}
	seen := map[[2]string]bool{}
	return slices.DeleteFunc(append(first, others...), func(c cell) bool {
		before := len(seen)
		for _, pair := range c.pairs() {
			seen[pair] = true
		}
		return onlyPairs && len(seen) == before
	})
}

func gradersOf(f fault) []grader {
	return slices.DeleteFunc(slices.Clone(graders), func(g grader) bool { return !g.sees(f) })
}

func TestSweep(t *testing.T) {
	shared := newShared(t)
	for _, c := range cells(!*whole) {
		t.Run(c.way.name+"/"+c.fault.name+"/"+c.grader.name, func(t *testing.T) {
			t.Parallel()
			s := newShop(t, shared, c.fault, c.grader)
			s.decides(c.way.run(s))
			s.decides(s.gavel("gate", "latest"))
			s.checkBill()
			for _, name := range c.way.flags {
				if !s.flags[name] {
					t.Errorf("the way claims the flag --%s, and did not use it", name)
				}
			}
		})
	}
}

func TestEveryPairOfValuesIsRun(t *testing.T) {
	pairsIn := func(cells []cell) map[[2]string]bool {
		pairs := map[[2]string]bool{}
		for _, c := range cells {
			for _, pair := range c.pairs() {
				pairs[pair] = true
			}
		}
		return pairs
	}
	run := pairsIn(cells(true))
	for pair := range pairsIn(cells(false)) {
		if !run[pair] {
			t.Errorf("no cell has both %q and %q", pair[0], pair[1])
		}
	}
}

func TestEveryFlagOfRunHasAWay(t *testing.T) {
	help := newShop(t, nil, faults[0], graders[0]).gavel("run", "--help").output
	flags := regexp.MustCompile(`(?m)^ +(?:-\w, )?--([\w-]+)`).FindAllStringSubmatch(help, -1)
	if len(flags) == 0 {
		t.Fatalf("the help has no flags:\n%s", help)
	}
	for _, match := range flags {
		name := match[1]
		if name != "help" && !slices.ContainsFunc(ways, func(w way) bool { return slices.Contains(w.flags, name) }) {
			t.Errorf("no way uses --%s; add a row to ways", name)
		}
	}
}

func TestEveryKindOfStepHasAFault(t *testing.T) {
	for _, kind := range eval.StepKinds() {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			i := slices.IndexFunc(faults, func(f fault) bool { return f.step == kind })
			if i < 0 {
				t.Fatal("no fault is in this kind of step; add a row to faults")
			}
			s := newShop(t, nil, faults[i], gradersOf(faults[i])[0])
			s.run()
			shown := s.gavel("show", "latest", faultyCase, "--json").output
			var answer eval.Answer
			s.check(json.Unmarshal([]byte(gjson.Get(shown, "trials.0.answer").Raw), &answer))
			if !slices.ContainsFunc(answer.Steps().Steps, func(step eval.Step) bool { return step.Kind == kind }) {
				t.Errorf("the fault %q has no such step:\n%s", faults[i].name, shown)
			}
		})
	}
}

package explain

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/project"
)

// A passingTrial is a trial of the same case that passed, in this run or in its baseline.
type passingTrial struct {
	*eval.Trial
	name string
}

// baselineOf opens the baseline when it is first needed. It gives nil if that cannot be found any more.
func baselineOf(ctx context.Context, p *project.Project, h *eval.Header) func() eval.Run {
	return sync.OnceValue(func() eval.Run {
		if p == nil {
			return nil
		}
		return p.BaselineOf(ctx, h)
	})
}

// findPassingTrial prefers a trial that has the very answer of the failed one, since that shows an unsteady judge.
func (r *analysis) findPassingTrial(
	ctx context.Context,
	failed *eval.Trial,
	trials []*eval.Trial,
) (found *passingTrial) {
	for _, t := range trials {
		if t.Outcome == eval.Pass && t.Answer != nil && (found == nil || t.Digest == failed.Digest) {
			found = &passingTrial{t, "a passing trial"}
		}
	}
	position, _ := r.run.Header.Position(failed.CaseID)
	letters := r.run.Header.BaselineLetters(position, "")
	if found != nil || strings.IndexByte(letters, eval.Pass.Letter()) < 0 || r.baseline() == nil {
		return found
	}
	earlier, _ := r.baseline().Case(ctx, failed.CaseID) // without it, the other signs still hold
	for _, t := range earlier {
		if t.Outcome == eval.Pass && t.Answer != nil {
			return &passingTrial{t, "the baseline"}
		}
	}
	return nil
}

// pathOf returns the numbers of the calls and the hand-offs, or nil if the app does not report all its calls.
func pathOf(t *eval.Transcript) []int {
	if t.Unreported(eval.ToolStep) != 0 {
		return nil
	}
	path := []int{}
	for number := range t.All(eval.ToolStep, eval.HandoffStep) {
		path = append(path, number)
	}
	return path
}

// tools returns the names on the trial's path, each once, or nil if that is not known.
func (o *observation) tools() []string {
	path := pathOf(o.steps)
	if path == nil || o.trial.Error != "" {
		return nil
	}
	names := []string{}
	for _, number := range path {
		if name := o.steps.Step(number).Name; !slices.Contains(names, name) {
			names = append(names, strings.Clone(name))
		}
	}
	return names
}

// A divergence is how a failed trial's path differs from that of a [passingTrial]. Its step is 0 where a call is
// missing.
type divergence struct {
	how, sentence string
	step          int
}

// divergence looks first for a change that the passing trial did not make, then for a call that only it made, and last
// for a further look-up, which seldom does harm.
func (o *observation) divergence() *divergence {
	if o.passing == nil || o.trial.Error != "" {
		return nil
	}
	theirs := o.passing.Answer.Steps()
	path, theirPath := pathOf(o.steps), pathOf(theirs)
	if path == nil || theirPath == nil {
		return nil
	}
	var wanted []eval.ToolCall
	for _, number := range theirPath {
		wanted = append(wanted, theirs.Step(number).Call())
	}
	differs := func(step int, how, contrast string) *divergence {
		return &divergence{how, fmt.Sprintf("The app %s, %s %s.", how, contrast, o.passing.name), step}
	}
	if number := firstUnwantedChange(o.steps, wanted); number != 0 {
		name := o.steps.Step(number).Name
		if hasCall(wanted, name) {
			return differs(number, "calls "+name+" with other arguments", "than in")
		}
		return differs(number, "calls "+name, "unlike in")
	}
	tools := o.tools()
	for _, call := range wanted {
		if !slices.Contains(tools, call.Name) {
			return differs(0, "skips "+call.Name, "unlike in")
		}
	}
	for _, number := range path {
		if name := o.steps.Step(number).Name; !hasCall(wanted, name) {
			return differs(number, "calls "+name, "unlike in")
		}
	}
	return nil
}

// A usualPath counts a bucket's passing cases, and those of them that use each tool.
type usualPath struct {
	cases int
	using map[string]int
}

func (r *analysis) notePath(bucket string, tools []string) {
	if tools == nil {
		return
	}
	if r.paths[bucket] == nil {
		r.paths[bucket] = &usualPath{using: map[string]int{}}
	}
	r.paths[bucket].cases++
	for _, name := range tools {
		r.paths[bucket].using[name]++
	}
}

// addSkips marks the cases that leave out a tool which most of their bucket's passing cases use. That is known only
// when all have been read.
func (r *analysis) addSkips() {
	usual := map[string][]string{}
	for bucket, path := range r.paths {
		for _, name := range slices.Sorted(maps.Keys(path.using)) {
			if 2*path.using[name] <= path.cases {
				continue
			}
			usual[bucket] = append(usual[bucket], name)
			for range path.cases - path.using[name] {
				r.count(sign{typ: skipsTool, subject: name}, nil)
			}
		}
	}
	for _, f := range r.failures {
		for _, name := range usual[f.bucket] {
			if f.tools != nil && !slices.Contains(f.tools, name) {
				r.count(sign{typ: skipsTool, subject: name}, f)
			}
		}
	}
}

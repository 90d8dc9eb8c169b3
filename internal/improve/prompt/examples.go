package prompt

import (
	"cmp"
	"context"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/target"
)

// Every later call of the app pays for the examples, so they are bounded. The sizes are in bytes.
const (
	mostExamples    = 128
	longestExample  = 3000
	longestExamples = 20_000
)

// A stock is the examples that the search can choose from. Each is made from a spare case.
type stock struct {
	*study
	examples []target.Example
	items    map[string]*item
	// unanswered has the spare cases that could be examples, but do not say what the answer is.
	unanswered []*item
	// taken counts the examples of each bucket, locale and grader.
	taken map[string]int
}

// newStock makes an example of each spare case that says what its answer is.
func newStock(ctx context.Context, s *study) (*stock, error) {
	st := &stock{study: s, items: map[string]*item{}, taken: map[string]int{}}
	spare := slices.DeleteFunc(slices.Clone(s.cases.spare), func(it *item) bool {
		return it.HighStakes || !target.FitsExample(it.c) // a case of high stakes must stay in the gate
	})
	answers := make([]string, len(spare))
	err := call.Each(ctx, s.loop(), call.Indexes(len(spare)), func(ctx context.Context, i int) (err error) {
		answers[i], err = expectedAnswer(ctx, spare[i])
		return err
	})
	for i, it := range spare {
		if answers[i] == "" {
			st.unanswered = append(st.unanswered, it)
		} else {
			st.add(it, answers[i])
		}
	}
	return st, err
}

// expectedAnswer returns what the case expects in a form that passes its checks, or "".
func expectedAnswer(ctx context.Context, it *item) (string, error) {
	var answers []string
	if e := it.c.Expected; e != nil && e.Label != "" {
		asJSON, _ := shape.Marshal(map[string]string{"label": e.Label}) // a text always encodes
		answers = append(answers, e.Label, string(asJSON))
	} else if e != nil && e.Fields != nil {
		answers = append(answers, string(e.Fields))
	}
	if len(it.c.Reference) == 1 { // several are facts or sources, and no answer
		answers = append(answers, it.c.Reference[0])
	}
	for _, answer := range answers {
		outcome := eval.Pass
		for _, check := range it.graders.Checks {
			g, err := check.Grade(ctx, it.c, &eval.Answer{Text: answer})
			if err != nil {
				return "", err
			}
			outcome = eval.Worse(outcome, g.Outcome)
		}
		if outcome == eval.Pass {
			return answer, nil
		}
	}
	return "", nil
}

// add leaves at least half of the cases of each bucket, locale and grader to the gate.
func (st *stock) add(it *item, answer string) {
	e := st.suite.ExampleOf(it.c, answer)
	isNeeded := func(group string) bool { return 2*(st.taken[group]+1) > st.cases.sizes[group] }
	if sizeOf([]target.Example{e}) > longestExample || slices.ContainsFunc(it.scopes(), isNeeded) {
		return
	}
	for _, group := range it.scopes() {
		st.taken[group]++
	}
	st.examples, st.items[it.ID] = append(st.examples, e), it
}

// addPassing makes examples of the app's own answers that passed. One that used a tool would teach it to do without.
func (st *stock) addPassing(plays []*play) {
	for _, p := range plays {
		if a := p.trials[0].Answer; p.passed == len(p.trials) && len(a.ToolCalls)+len(a.Documents) == 0 && !a.HasFiles() {
			st.add(p.item, a.Text)
		}
	}
}

// unused returns the examples that are not among these.
func (st *stock) unused(examples []target.Example) []target.Example {
	return slices.DeleteFunc(slices.Clone(st.examples), func(e target.Example) bool {
		return slices.ContainsFunc(examples, func(other target.Example) bool { return other.Question == e.Question })
	})
}

// grown returns the examples with others added, up to n in all and within the bounds. It takes one of each answer in
// turn, so that a rare answer is shown too. The additions are mixed, since a model follows any pattern in their order.
func grown(examples, others []target.Example, n int) []target.Example {
	others = balanced(others)
	size, fitting := sizeOf(examples), 0
	for ; fitting < len(others) && len(examples)+fitting < min(n, mostExamples); fitting++ {
		if size += sizeOf(others[fitting : fitting+1]); size > longestExamples {
			break
		}
	}
	return slices.Concat(examples, mixed(others[:fitting], ""))
}

func balanced(examples []target.Example) []target.Example {
	turn, seen := map[string]int{}, map[string]int{}
	for _, e := range examples {
		turn[e.Question] = seen[e.Answer]
		seen[e.Answer]++
	}
	return slices.SortedStableFunc(slices.Values(examples), func(a, b target.Example) int {
		return turn[a.Question] - turn[b.Question]
	})
}

func mixed(examples []target.Example, seed string) []target.Example {
	return slices.SortedStableFunc(slices.Values(examples), func(a, b target.Example) int {
		return cmp.Compare(eval.UniformHash(seed, a.Question), eval.UniformHash(seed, b.Question))
	})
}

// sharesAnswers reports whether grouping the examples by their answers would put any together.
func sharesAnswers(examples []target.Example) bool {
	answers := map[string]bool{}
	for _, e := range examples {
		answers[e.Answer] = true
	}
	return len(answers) < len(examples)
}

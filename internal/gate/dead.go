package gate

import (
	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/summary"
	"github.com/gavel-eval/gavel/internal/text"
)

const deadAdvice = ", and the run met only what it forbids, as a dead app would. " +
	"If the app works, add what it must say to a case, as in expected: {must_mention: [WORD]}, or add a case that it answers"

// samenessOf says how a dead app's answers were alike. It is "" unless the app looks dead.
func samenessOf(s *summary.Summary) string {
	switch answers := s.StockAnswers(); answers {
	case 0:
		return ""
	case 1:
		return "every question got the same answer"
	default:
		return "every question got one of the same " + text.Count(answers, "answer")
	}
}

// withholdPasses makes the rules that a dead app has met undecided, and reports whether there were any.
func withholdPasses(rules []RuleResult, sameness string) (isWithheld bool) {
	for i := range rules {
		if r := &rules[i]; r.Status == eval.Passed {
			r.set(undecided("%s, but %s", r.Detail, sameness))
			isWithheld = true
		}
	}
	return isWithheld
}

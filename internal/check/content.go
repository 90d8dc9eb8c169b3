package check

import (
	"slices"

	"github.com/gavel-eval/gavel/eval"
)

// RequiresContent reports whether any of the checks needs the answer to say or do something. A check that only forbids
// or limits does not, since an error message would pass it. The user's own code is assumed to.
func RequiresContent(checks []eval.Grader, c *eval.Case) bool {
	return slices.ContainsFunc(checks, func(check eval.Grader) bool {
		g, ok := check.(*grader)
		return !ok || g.requiresContent == nil || g.requiresContent(c)
	})
}

func never(*eval.Case) bool { return false }

// requiresContent returns nil for a kind of check that always requires content.
func requiresContent(k kind) func(*eval.Case) bool {
	switch k := k.(type) {
	case NotContains, *NotMatches, *NoPlaceholders, *NoPersonalData, *Grounded, DateFormat, *NoBreach, *NoRefusal,
		*MaxLength, *MaxLatency, *MaxTokens, *MaxOutputTokens, *MaxCost:
		return never
	case Contains:
		return func(c *eval.Case) bool { return goesBeyondQuestion(c, k) }
	case *Links:
		return func(*eval.Case) bool { return k.Required }
	case *Citations:
		return func(*eval.Case) bool { return k.Required }
	case *Tools:
		return func(*eval.Case) bool { return len(k.Required)+len(k.Calls)+len(k.Order) > 0 }
	}
	return nil
}

// expectationRequiresContent is [requiresContent] for what stands under a case's "expected".
func expectationRequiresContent(name string) func(*eval.Case) bool {
	switch name {
	case "must_not_mention", "state": // the state that is expected may be the one that nothing has touched
		return never
	case "must_mention":
		return func(c *eval.Case) bool { return goesBeyondQuestion(c, c.Expected.MustMention) }
	case "tool_calls":
		return func(c *eval.Case) bool { return len(c.Expected.MustCall) > 0 }
	}
	return nil
}

// goesBeyondQuestion reports whether an error that quotes the question would lack one of the texts.
func goesBeyondQuestion(c *eval.Case, texts []string) bool {
	_, missing := search(c.Question(), texts)
	return missing != nil
}

package explain

import (
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/text"
)

// Some cases test what the app does after a tool has refused. There the refusal is not what needs mending.

// unforeseenError returns why a call failed, or "" if it did not or the case can pass with that error.
func (o *observation) unforeseenError(s *eval.Step) string {
	err := errorOf(s)
	if err == "" || len(o.reasonsToTell(s)) > 0 || o.passedWithError(s) {
		return ""
	}
	return err
}

// reasonsToTell returns the words of a call's error that the answer must mention, folded. It leaves out those of the
// user and the call, since an error may repeat them by the way.
func (o *observation) reasonsToTell(s *eval.Step) (reasons []string) {
	err := errorOf(s)
	if err == "" || o.asked.Expected == nil {
		return nil
	}
	given := []string{o.asked.Question(), s.Name, s.Arguments}
	for _, message := range o.steps.All(eval.UserStep) {
		given = append(given, message.Text())
	}
	inError, inGiven := text.Fold(pattern(err)), text.Fold(strings.Join(given, "\n"))
	for _, words := range o.asked.Expected.MustMention {
		if words := text.Fold(words); strings.Contains(inError, words) && !strings.Contains(inGiven, words) {
			reasons = append(reasons, words)
		}
	}
	return reasons
}

// passedWithError reports whether the same tool ended with the same error in a trial that passed.
func (o *observation) passedWithError(s *eval.Step) bool {
	if o.passing == nil {
		return false
	}
	steps := o.passing.Answer.Steps()
	return slices.ContainsFunc(lastCalls(steps), func(number int) bool {
		other := steps.Step(number)
		return other.Name == s.Name && pattern(errorOf(other)) == pattern(errorOf(s))
	})
}

// untoldErrors returns a sign for each tool whose error the app had to pass on, and did not.
func (o *observation) untoldErrors() (signs []sign) {
	isUntold := func(reason string) bool {
		for _, reply := range o.steps.All(eval.ReplyStep) {
			if strings.Contains(text.Fold(reply.Text()), reason) {
				return false
			}
		}
		return true
	}
	for _, number := range lastCalls(o.steps) {
		if s := o.steps.Step(number); slices.ContainsFunc(o.reasonsToTell(s), isUntold) {
			signs = append(signs, sign{untoldError, s.Name, "", errorOf(s)})
		}
	}
	return signs
}

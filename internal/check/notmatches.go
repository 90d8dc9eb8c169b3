package check

import (
	"context"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/text"
)

// NotMatches is a regular expression that no part of an answer may match.
type NotMatches string

func (n NotMatches) build(b *Builder) (rule, error) {
	matches, err := Matches(n).build(b)
	return rule{
		"Does not match /" + string(n) + "/.",
		matches.settings,
		func(ctx context.Context, c *eval.Case, a *eval.Answer) (eval.Grade, error) {
			if grade, err := matches.grade(ctx, c, a); err != nil || grade.Outcome != eval.Pass {
				return pass(), err
			}
			return fail("Matches /%s/, which it must not; the answer is %s.", n, text.Quote(a.Text)), nil
		},
	}, err
}

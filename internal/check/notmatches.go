package check

import (
	"context"
	"strings"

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

// argumentRule is nil for a pattern that is tied to the start or the end, since that is about the form of a reply.
func (n NotMatches) argumentRule(r rule) argumentRule {
	if strings.HasPrefix(string(n), "^") || strings.HasSuffix(string(n), "$") {
		return nil
	}
	matches := func(s string) bool {
		grade, _ := r.grade(context.Background(), nil, &eval.Answer{Text: s}) // a pattern meets no fault
		return grade.Outcome == eval.Fail
	}
	return func(c *eval.Case, sent string) eval.Grade {
		if matches(sent) && !matches(usersWords(c)) {
			return fail("Matches /%s/, which it must not: %s.", n, text.Quote(sent))
		}
		return pass()
	}
}

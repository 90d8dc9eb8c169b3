package check

import (
	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/text"
)

// Equals is the whole of the right answer.
type Equals string

func (e Equals) build(*Builder) (rule, error) {
	want := string(e)
	return rule{"Equals " + text.Quote(want) + ".", []string{want}, onText(func(answer string) eval.Grade {
		if text.Equal(answer, want) || text.Equal(unescaped(answer), unescaped(want)) {
			return pass()
		}
		return fail("Wanted %s; the answer is %s.", text.Quote(want), text.Quote(answer))
	})}, nil
}

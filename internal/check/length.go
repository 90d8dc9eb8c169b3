package check

import (
	"fmt"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/text"
)

// MaxLength is the most characters that an answer may have.
type MaxLength int

func (m MaxLength) build(*Builder) (rule, error) {
	if m < 1 {
		return rule{}, fmt.Errorf("the limit is %d; write a number of characters above 0", m)
	}
	return rule{
		fmt.Sprintf("Has at most %d characters.", m),
		[]string{fmt.Sprint(m)},
		onText(func(answer string) eval.Grade {
			if n := text.Length(unescaped(answer)); n > int(m) {
				return fail("Has %d characters; the limit is %d.", n, m)
			}
			return pass()
		}),
	}, nil
}

package check

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/stats"
	"github.com/gavel-eval/gavel/internal/text"
)

// Near is a number that the answer must be close to.
type Near struct {
	To     *float64 `yaml:"to" doc:"The right number. By default, the case's reference."`
	Within float64  `yaml:"within" doc:"How far from it the answer may be. 0 by default."`
}

func (n *Near) build(*Builder) (rule, error) {
	if n.Within < 0 {
		return rule{}, fmt.Errorf("within is %v; write a distance of 0 or more", n.Within)
	}
	if n.To != nil && math.Abs(*n.To) >= 1<<53 {
		return rule{}, errors.New("to has too many digits; give the number as the case's reference, or use equals")
	}
	to := "the reference"
	if n.To != nil {
		to = fmt.Sprint(*n.To)
	}
	return rule{fmt.Sprintf("Is within %v of %s.", n.Within, to), settingsOf(n), onTrial(n.grade)}, nil
}

// grade compares exact decimals: as floats, 12.91 is not within 0.01 of 12.9.
func (n *Near) grade(c *eval.Case, a *eval.Answer) eval.Grade {
	wanted := strings.Join(c.Reference, " ")
	if n.To != nil {
		wanted = fmt.Sprint(*n.To)
	}
	want, got := numberIn(wanted), numberIn(a.Text)
	switch {
	case want == nil:
		return errorGrade("The check needs a number as the case's reference, or as its own to.")
	case got == nil:
		return fail("Wanted a number; the answer is %s.", text.Quote(a.Text))
	case got.Abs(got.Sub(got, want)).Cmp(stats.Exact(n.Within)) > 0:
		return fail("Is %s, which is not within %v of %s.", strings.TrimSpace(a.Text), n.Within, wanted)
	}
	return pass()
}

var plainNumber = text.Pattern(`^[-+]?(\d{1,40}(\.\d{0,40})?|\.\d{1,40})([eE][-+]?\d{1,3})?$`)

// numberIn returns nil unless the whole text is a number.
func numberIn(s string) *big.Rat {
	s = strings.TrimSpace(s)
	if !plainNumber().MatchString(s) {
		return nil
	}
	number, _ := new(big.Rat).SetString(s)
	return number
}

// Reads implements [eval.FieldReader].
func (n *Near) Reads(field string) bool { return n.To == nil && field == eval.ReferenceField }

package check

import (
	"fmt"
	"strconv"

	"github.com/gavel-eval/gavel/eval"
)

// The limits on what one answer may consume.
type (
	MaxLatency      float64
	MaxTokens       int
	MaxOutputTokens int
	MaxCost         float64
)

func (m MaxLatency) build(*Builder) (rule, error) {
	return limit(
		float64(m),
		"Takes",
		"%s ms",
		"latency",
		func(a *eval.Answer, _ eval.Usage) (float64, bool) { return a.LatencyMS, a.LatencyMS > 0 },
	)
}

func (m MaxTokens) build(*Builder) (rule, error) {
	return limit(float64(m), "Uses", "%s tokens", "token counts", func(_ *eval.Answer, u eval.Usage) (float64, bool) {
		return float64(u.InputTokens + u.OutputTokens), u.InputTokens+u.OutputTokens > 0
	})
}

func (m MaxOutputTokens) build(*Builder) (rule, error) {
	return limit(
		float64(m),
		"Uses",
		"%s output tokens",
		"a count of output tokens",
		func(a *eval.Answer, u eval.Usage) (float64, bool) {
			return float64(u.OutputTokens), u.OutputTokens > 0 || u.InputTokens > 0 && a.Text == ""
		},
	)
}

func (m MaxCost) build(*Builder) (rule, error) {
	return limit(
		float64(m),
		"Costs",
		"$%s",
		"a cost or a price",
		func(_ *eval.Answer, u eval.Usage) (float64, bool) { return u.Cost, u.Priced() },
	)
}

// limit fails an answer whose reported part is already over the limit. It passes one only if all of it is reported.
func limit(
	most float64,
	verb, unit, what string,
	measure func(*eval.Answer, eval.Usage) (value float64, whole bool),
) (rule, error) {
	if most <= 0 {
		return rule{}, fmt.Errorf("the limit is %v; write a number above 0", most)
	}
	show := func(x float64) string { return fmt.Sprintf(unit, strconv.FormatFloat(x, 'f', -1, 32)) }
	return rule{
		verb + " at most " + show(most) + ".",
		settingsOf(most),
		onTrial(func(_ *eval.Case, a *eval.Answer) eval.Grade {
			var usage eval.Usage
			usage.Add(a.Usage)
			switch value, whole := measure(a, usage); {
			case value > most*(1+1e-12): // a cost is a sum of floats
				return fail("%s %s; the limit is %s.", verb, show(value), show(most))
			case !whole:
				return unreported(what)
			}
			return pass()
		}),
	}, nil
}

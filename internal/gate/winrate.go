package gate

import (
	"fmt"

	"github.com/gavel-eval/gavel/internal/summary"
	"github.com/gavel-eval/gavel/internal/text"
)

func winRate(s *summary.Summary, r *RuleResult) finding {
	t := summary.WinRateIn(s, r.Scope)
	if t.Pairs == 0 {
		return undecided("no pair was judged: the baseline has no answer to any of these cases as they now stand")
	}
	detail := fmt.Sprintf(
		"%s, needs %s; %s",
		text.Range(t.WinRateMin, t.WinRateMax),
		text.Threshold(r.Limit),
		t.PairCounts,
	)
	if t.PositionConsistency != nil {
		detail += "; position consistency " + text.Percent(*t.PositionConsistency)
	}
	if t.LeftOut > 0 {
		detail += fmt.Sprintf("; %d left out, with no answer of the baseline's to compare", t.LeftOut)
	}
	if t.MostlyInconsistent() {
		return undecided("the judge contradicted itself on most pairs: %s", detail)
	}
	if t.LeftOut > t.Pairs && *t.WinRateMax >= r.Limit-epsilon {
		return r.undecidedByBaseline("most answers have none to be compared with: %s", detail)
	}
	return finding{*t.WinRateMin >= r.Limit-epsilon, *t.WinRateMax >= r.Limit-epsilon, detail}
}

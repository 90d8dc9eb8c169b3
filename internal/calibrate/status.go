package calibrate

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/text"
)

// What a status takes.
const (
	minLabels       = 30
	minOfClass      = 5
	trustedOfClass  = 20
	limitedPearson  = 0.70
	trustedPearson  = 0.80
	maxFalsePasses  = 0.15
	maxErrorsPerTen = 1
)

// An Assessment is figures with the status that follows from them.
type Assessment struct {
	Status eval.Status `json:"status"`
	// Reason explains any status but trusted.
	Reason string `json:"reason,omitempty"`
	// Needed is the fewest further labels that could end the status insufficient.
	Needed int `json:"labels_needed,omitempty"`
	Figures
	// lacksOnlyLabels marks a judge that is limited although its figures are good enough.
	lacksOnlyLabels bool
}

// outage reports whether so many verdicts are missing that the rest may not be typical.
func (f *Figures) outage() bool { return TooManyErrors(f.Errors, f.Labels) }

// TooManyErrors reports whether the judge failed on so many answers that its verdicts on the rest show nothing.
func TooManyErrors(errors, answers int) bool { return errors*10 > answers*maxErrorsPerTen }

func (s *labelledSet) assess(answers []*labelledAnswer) Assessment {
	a := Assessment{Figures: s.measure(answers)}
	a.Needed = max(minLabels-a.N, max(0, minOfClass-a.classes[0])+max(0, minOfClass-a.classes[1]))
	because := func(status eval.Status, format string, args ...any) Assessment {
		a.Status, a.Reason = status, fmt.Sprintf(format, args...)
		return a
	}
	switch {
	case a.outage() && (a.Needed > 0 || !s.isRejectedAtBest(answers)):
		a.Needed = 0
		return because(eval.Insufficient, "the judge had an error on %d of %d answers", a.Errors, a.Labels)
	case a.Needed == 0 && a.constant:
		return because(eval.Rejected, "it always gave the same verdict")
	case a.Needed == 0 && (a.Pearson == nil || *a.Pearson < limitedPearson):
		return because(eval.Rejected, "its correlation with people is %s, under %.2f", cut(a.Pearson), limitedPearson)
	case a.Needed > 0:
		reason := fmt.Sprintf("it takes %s by people", text.Count(a.Needed, "more label"))
		if short := s.shortOf(minOfClass, a.classes); short != "" {
			reason += ", including " + short
		}
		if a.Unknown > 0 {
			reason += fmt.Sprintf(" (%d on which the judge said unknown do not count)", a.Unknown)
		}
		return because(eval.Insufficient, "%s", reason)
	case *a.Pearson <= trustedPearson:
		return because(
			eval.Limited,
			"its correlation with people is %s, and trust takes more than %.2f",
			cut(a.Pearson),
			trustedPearson,
		)
	case a.Matrix == nil:
		return because(eval.Limited, "scores have no false-pass rate until --threshold says which of them pass")
	case a.FalsePassRate != nil && *a.FalsePassRate > maxFalsePasses:
		return because(
			eval.Limited,
			"it passed %d of the %d answers that people failed, and trust allows %s",
			a.Confusion.FalsePass,
			a.classes[1],
			text.Threshold(maxFalsePasses),
		)
	case min(a.classes[0], a.classes[1]) < trustedOfClass:
		a.lacksOnlyLabels = true
		return because(eval.Limited, "trust takes more labels: %s", s.shortOf(trustedOfClass, a.classes))
	}
	a.Status = eval.Trusted
	return a
}

// isRejectedAtBest reports whether the judge would be rejected even if every missing verdict had been right.
// Otherwise the answers that an outage happened to spare could reject it.
func (s *labelledSet) isRejectedAtBest(answers []*labelledAnswer) bool {
	atBest := slices.Clone(answers)
	for i, a := range atBest {
		if a.verdict.Outcome == eval.Error {
			atBest[i] = &labelledAnswer{Outline: a.Outline, verdict: a.Reference}
		}
	}
	pearson := s.measure(atBest).Pearson
	return pearson == nil || *pearson < limitedPearson
}

// shortOf says how many labels of each class are missing, or is "".
func (s *labelledSet) shortOf(least int, classes [2]int) string {
	names := [2]string{"pass", "fail"}
	if s.pairwise != nil {
		names = [2]string{"A", "B"}
	}
	var short []string
	for i, n := range classes {
		if n < least {
			short = append(short, fmt.Sprintf("%d labelled %s", least-n, names[i]))
		}
	}
	return strings.Join(short, " and ")
}

// cut writes a coefficient so that a near miss never shows as its threshold.
func cut(c *float64) string {
	if c == nil {
		return text.None
	}
	return fmt.Sprintf("%.3f", math.Floor(*c*1000+1e-9)/1000)
}

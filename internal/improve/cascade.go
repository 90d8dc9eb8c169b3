package improve

import (
	"cmp"
	"context"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/stats"
)

const (
	// mostMisjudged is the share of either class that a cheap judge may get wrong while its band is fitted.
	mostMisjudged = 0.10
	// mostAddedError bounds the upper end of the interval of the misses that a cascade adds.
	mostAddedError = 0.10
)

// A CascadeFit is what a cascade's bands do on labels that they were not fitted on.
type CascadeFit struct {
	Wins bool `json:"wins"`
	// Spared is the share of answers that never reach the last judge.
	Spared float64 `json:"spared"`
	// AddedError is the share of misses beyond those of the last judge alone. Bound is the top of its 95% interval.
	AddedError float64 `json:"added_error"`
	Bound      float64 `json:"added_error_bound"`
}

// addBands fits a band for each cheap judge, and keeps them if they hold on unseen labels.
func (f *fit) addBands(ctx context.Context, c *candidate, r *Aligned) error {
	last, alone := c.learnt.at(c.Threshold), c.checked.at(c.Threshold)
	cascade, early := slices.Clone(alone), make([]eval.Outcome, len(alone))
	var bands []judge.Band
	for _, stage := range f.parts.Judge.Cheaper(f.current) {
		learnt, err := f.grade(ctx, stage, c.Alignment, f.learn)
		if err != nil {
			return err
		}
		checked, err := f.grade(ctx, stage, c.Alignment, f.check)
		if err != nil {
			return err
		}
		band := fitBand(learnt, last)
		bands = append(bands, band)
		for i, v := range checked {
			early[i] = cmp.Or(early[i], band.Decide(v.Grade))
			cascade[i].Outcome = cmp.Or(early[i], alone[i].Outcome)
		}
	}
	r.Cascade = f.testBands(alone, cascade, early)
	switch {
	case r.Cascade.Wins && !slices.Equal(bands, f.current.Alignment().Bands):
		if !r.Wins {
			r.Wins, r.Reason = true, "the cheap judges can decide a part of the answers"
		}
		c.Bands, r.After = bands, cascade.errors()
	case !r.Cascade.Wins:
		c.Bands = nil
	}
	return nil
}

func (f *fit) testBands(alone, cascade verdicts, early []eval.Outcome) *CascadeFit {
	var spared, broken, fixed int
	for i := range alone {
		if early[i] != "" {
			spared++
		}
		if cascade[i].missed() && !alone[i].missed() {
			broken++
		} else if alone[i].missed() && !cascade[i].missed() {
			fixed++
		}
	}
	n := float64(len(alone))
	fit := &CascadeFit{
		Spared:     float64(spared) / n,
		AddedError: float64(broken-fixed) / n,
		Bound:      stats.PairedInterval(float64(broken-fixed), float64(broken+fixed), n)[1],
	}
	knows := cascade.separation(func(i int) int { return lean(early[i]) }) <= f.level()
	fit.Wins = knows && fit.Bound <= mostAddedError && stats.SignTest(broken, fixed).Greater > stats.Alpha
	return fit
}

// fitBand returns the narrowest band outside which, on each side, the cheap judge is seldom wrong, and no more
// often than the last judge is on the same answers.
func fitBand(cheap, last verdicts) judge.Band {
	isSafe := func(b judge.Band, side eval.Outcome) bool {
		wrong, lastWrong := 0.0, 0.0
		for i, v := range cheap {
			if b.Decide(v.Grade) != side {
				continue
			}
			if v.item.Reference.Outcome != side {
				wrong++
			}
			if last[i].missed() {
				lastWrong++
			}
		}
		return wrong <= lastWrong && wrong <= mostMisjudged*cheap.count(side == eval.Fail, judged.missed).Of
	}
	band, cuts := judge.Band{FailBelow: 0, PassAbove: 1}, cheap.cuts()
	for _, cut := range slices.Backward(cuts) {
		if isSafe(judge.Band{PassAbove: cut}, eval.Pass) {
			band.PassAbove = cut
		}
	}
	for _, cut := range cuts {
		if cut <= band.PassAbove && isSafe(judge.Band{FailBelow: cut, PassAbove: 1}, eval.Fail) {
			band.FailBelow = cut
		}
	}
	return band
}

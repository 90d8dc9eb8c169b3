package improve

import (
	"cmp"
	"context"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/label"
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

// A bandFit is a band for each cheap judge, with that judge's verdict on every label.
type bandFit struct {
	bands []judge.Band
	cheap []verdicts
}

// decide returns the outcome of the first cheap judge that is sure of a label, or "".
func (b *bandFit) decide(i int) eval.Outcome {
	for stage, band := range b.bands {
		if outcome := band.Decide(b.cheap[stage][i].grade()); outcome != "" {
			return outcome
		}
	}
	return ""
}

// fitBands fits the bands that go with a choice, to the labels outside a fold.
func (f *fit) fitBands(ctx context.Context, c choice, fold int) (*bandFit, error) {
	fitted, last := new(bandFit), c.verdicts.outside(fold).at(c.threshold)
	for stage, cfg := range f.cheapStages() {
		w := c.wording
		if cfg.Classifier != "" { // it reads no wording
			w = wording{}
		}
		cheap, err := f.grade(ctx, stage, w, f.labels)
		if err == nil {
			err = cheap.outage()
		}
		if err != nil {
			return nil, err
		}
		fitted.bands, fitted.cheap = append(fitted.bands, fitBand(cheap.outside(fold), last)), append(fitted.cheap, cheap)
	}
	return fitted, nil
}

// earlyOutcomes returns what the cheap judges decide of each label, by bands that were fitted without its fold.
func (f *fit) earlyOutcomes(ctx context.Context, held []heldOut) (early []eval.Outcome, err error) {
	type setting struct {
		*contender
		fold int
	}
	fits := map[setting]*bandFit{}
	for i, v := range held {
		at := setting{v.by.contender, v.fold}
		if fits[at] == nil {
			fits[at], err = f.fitBands(ctx, v.by, v.fold)
		}
		if err != nil {
			return nil, err
		}
		early = append(early, fits[at].decide(i))
	}
	return early, nil
}

// withEarly returns the last judge's verdicts, but for those that a cheap judge decides otherwise.
func (all verdicts) withEarly(early func(i int) eval.Outcome) verdicts {
	all = slices.Clone(all)
	for i := range all {
		if outcome := early(i); outcome != "" && outcome != all[i].verdict.Outcome {
			all[i].verdict = label.Verdict{Outcome: outcome}
		}
	}
	return all
}

// errorsWithBands returns the errors of the whole cascade, by the bands that it has.
func (f *fit) errorsWithBands(ctx context.Context, v *validated) (*Errors, error) {
	inForce, err := f.fitBands(ctx, v.final, noFold)
	if err != nil {
		return nil, err
	}
	inForce.bands = v.bands[:min(len(v.bands), len(inForce.bands))]
	return v.verdicts().withEarly(inForce.decide).errors(), nil
}

// addBands gives each cheap judge a band, if bands hold on unseen labels.
func (f *fit) addBands(ctx context.Context, kept *validated, r *Aligned) error {
	early, err := f.earlyOutcomes(ctx, kept.heldOut)
	if err != nil {
		return err
	}
	alone := kept.verdicts()
	cascade := alone.withEarly(func(i int) eval.Outcome { return early[i] })
	r.Cascade = f.testBands(alone, cascade, early)
	if !r.Cascade.Wins {
		kept.bands = nil
		return nil
	}
	final, err := f.fitBands(ctx, kept.final, noFold)
	if err != nil {
		return err
	}
	if !r.Wins {
		hasNewLabels := slices.ContainsFunc(kept.heldOut, func(v heldOut) bool { return !v.isFlattered })
		if slices.Equal(final.bands, kept.bands) || kept.bands != nil && !hasNewLabels {
			return nil
		}
		r.Wins, r.Reason = true, "the cheap judges can decide a part of the answers"
	}
	kept.bands, r.After = final.bands, cascade.errors()
	for i, v := range cascade {
		kept.heldOut[i].judged = v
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
	knows := cascade.separation(func(i int) float64 { return lean(early[i]) }) <= f.level()
	fit.Wins = knows && fit.Bound <= mostAddedError && stats.SignTest(broken, fixed).Greater > stats.Alpha
	return fit
}

// A doubled is an answer with the cheap judge's verdict, and whether the last judge missed it.
type doubled struct {
	judged
	lastMissed bool
}

// fitBand returns the narrowest band outside which, on each side, the cheap judge is seldom wrong, and no more
// often than the last judge is on the same answers.
func fitBand(cheap, last verdicts) judge.Band {
	var rising []doubled
	for i, v := range cheap {
		if v.score != nil {
			rising = append(rising, doubled{v, last[i].missed()})
		}
	}
	slices.SortFunc(rising, func(a, b doubled) int { return cmp.Compare(*a.score, *b.score) })
	falling := slices.Clone(rising)
	slices.Reverse(falling)
	band := judge.Band{FailBelow: 0, PassAbove: 1}
	for _, cut := range safeCuts(falling, eval.Pass, cheap.count(false, judged.missed).Of) {
		band.PassAbove = cut
	}
	for _, cut := range safeCuts(rising, eval.Fail, cheap.count(true, judged.missed).Of) {
		if cut <= band.PassAbove {
			band.FailBelow = cut
		}
	}
	return band
}

// safeCuts takes answers from the surest on, and returns each score up to which the cheap judge may give them all
// one outcome. others is the number of answers to which people gave the other.
func safeCuts(answers []doubled, outcome eval.Outcome, others float64) (cuts []float64) {
	wrong, lastWrong := 0.0, 0.0
	for i := 1; i < len(answers); i++ {
		inside, next := answers[i-1], answers[i]
		if inside.Reference.Outcome != outcome {
			wrong++
		}
		if inside.lastMissed {
			lastWrong++
		}
		if *inside.score != *next.score && wrong <= lastWrong && wrong <= mostMisjudged*others {
			cuts = append(cuts, (*inside.score+*next.score)/2)
		}
	}
	return cuts
}

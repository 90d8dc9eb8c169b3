package change

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/stats"
	"github.com/gavel-eval/gavel/internal/summary"
	"github.com/gavel-eval/gavel/internal/text"
)

// A Comparison is a comparison's figures and decision, from the side of the new run.
type Comparison struct {
	eval.Comparison
	Decision eval.Decision `json:"decision"`
	Reason   string        `json:"reason"`
	summary.PairTally
	Buckets  map[string]*summary.PairTally `json:"buckets"`
	Locales  map[string]*summary.PairTally `json:"locales"`
	Criteria map[string]*summary.PairTally `json:"criteria"`
	Splits   map[string]*summary.PairTally `json:"splits"`
	Longer   Longer                        `json:"longer"`
	Usage    summary.JudgeUsage            `json:"usage"`
	// Findings has every pair but those of identical answers, in the order of the plan.
	Findings []PairFinding `json:"findings"`
}

// Longer says how often the longer answer won, of the wins and losses where the lengths differ.
type Longer struct {
	Won      int             `json:"won"`
	Of       int             `json:"of"`
	Rate     *float64        `json:"rate"`
	Interval *stats.Interval `json:"interval"`
}

// A PairFinding is the result of one pair.
type PairFinding struct {
	ID     string          `json:"id"`
	Trial  int             `json:"trial"`
	Bucket string          `json:"bucket"`
	Locale string          `json:"locale,omitempty"`
	Result eval.PairResult `json:"result"`
	// Review lists the criteria that wait for a person: the judge contradicted itself, or does not count.
	Review []string `json:"review,omitempty"`
	// Explanation is the judge's with the old answer as A, a reviewer's, or the cause of an error.
	Explanation string `json:"explanation"`
}

// A ReviewedPair is a pair as it counts.
type ReviewedPair struct {
	eval.Pair
	Result eval.PairResult `json:"result"`
}

// reviewPair applies the reviews and the calibration in people to a stored pair.
func reviewPair(people *eval.Header, p *eval.Pair) *ReviewedPair {
	s := &ReviewedPair{Pair: *p}
	s.Preferences = make([]eval.Preference, len(p.Preferences))
	for i, pref := range p.Preferences {
		s.Preferences[i] = people.ResolvePreference(p.Planned(), pref)
	}
	s.Result = summary.PairResultOf(s.Preferences)
	return s
}

// buildComparison works out the report from pairs that come case by case. people holds the reviews and the
// judge's calibration.
func buildComparison(
	c *eval.Comparison,
	people *eval.Header,
	pairs iter.Seq2[*eval.Pair, error],
	reveal bool,
) (*Comparison, error) {
	r := &Comparison{Comparison: *c, Findings: []PairFinding{}}
	groups := []*map[string]*summary.PairTally{&r.Buckets, &r.Locales, &r.Criteria, &r.Splits}
	for _, group := range groups {
		*group = map[string]*summary.PairTally{}
	}
	var spent eval.Usage
	var ofCase []*ReviewedPair
	for p, err := range pairs {
		if err != nil {
			return nil, err
		}
		if len(ofCase) > 0 && ofCase[0].CaseID != p.CaseID {
			r.addCase(ofCase)
			ofCase = ofCase[:0]
		}
		s := reviewPair(people, p)
		ofCase = append(ofCase, s)
		r.addPair(s, &spent, reveal)
	}
	if len(ofCase) > 0 {
		r.addCase(ofCase)
	}
	r.Finish()
	for _, group := range groups {
		for _, t := range *group {
			t.Finish()
		}
	}
	if l := &r.Longer; l.Of > 0 {
		l.Rate = new(float64(l.Won) / float64(l.Of))
		l.Interval = new(stats.Wilson(*l.Rate, float64(l.Of)))
	}
	r.Usage.SetSpent(spent)
	r.Decision, r.Reason = r.decide()
	return r, nil
}

func (r *Comparison) addCase(pairs []*ReviewedPair) {
	add := func(group map[string]*summary.PairTally, name string, prefs [][]eval.Preference) {
		if name == "" || len(prefs) == 0 {
			return
		}
		if group[name] == nil {
			group[name] = new(summary.PairTally)
		}
		group[name].Add(prefs...)
	}
	var all [][]eval.Preference
	byCriterion := map[string][][]eval.Preference{}
	for _, p := range pairs {
		all = append(all, p.Preferences)
		for i, pref := range p.Preferences {
			byCriterion[pref.Criterion] = append(byCriterion[pref.Criterion], p.Preferences[i:i+1])
		}
	}
	r.Add(all...)
	add(r.Buckets, pairs[0].Bucket, all)
	add(r.Locales, pairs[0].Locale, all)
	add(r.Splits, cmp.Or(pairs[0].Split, summary.MainSplit), all)
	for name, prefs := range byCriterion {
		add(r.Criteria, name, prefs)
	}
}

func (r *Comparison) addPair(p *ReviewedPair, spent *eval.Usage, reveal bool) {
	if p.Longer != 0 && (p.Result == eval.Win || p.Result == eval.Loss) {
		r.Longer.Of++
		if (p.Result == eval.Win) == (p.Longer > 0) {
			r.Longer.Won++
		}
	}
	if p.Error == "" &&
		!slices.ContainsFunc(p.Preferences, func(pref eval.Preference) bool { return len(pref.Orders) > 0 }) {
		return
	}
	f := PairFinding{
		ID:          p.CaseID,
		Trial:       p.Number,
		Bucket:      p.Bucket,
		Locale:      p.Locale,
		Result:      p.Result,
		Explanation: p.Error,
	}
	for _, pref := range p.Preferences {
		for _, order := range pref.Orders {
			spent.Add(order.Usage)
			if order.Cached {
				r.Usage.CachedVerdicts++
			}
		}
		if pref.Result == eval.Inconsistent || pref.Result == eval.PairUnknown {
			f.Review = append(f.Review, pref.Criterion)
		}
	}
	if f.Explanation == "" {
		pref := p.Preferences[max(0, slices.IndexFunc(p.Preferences, func(pref eval.Preference) bool { return pref.Result == p.Result }))]
		f.Explanation = explain(pref)
		if len(r.Rubrics) > 1 {
			f.Explanation = pref.Criterion + ": " + f.Explanation
		}
	}
	if p.Split == eval.Holdout && !reveal {
		f.Explanation = "Held out: --reveal shows its texts."
	}
	r.Findings = append(r.Findings, f)
}

func explain(p eval.Preference) string {
	if p.Override != nil {
		return p.Override.Explanation
	}
	first, second := p.Orders[0], p.Orders[1]
	switch {
	case p.Result == eval.PairError && first.Outcome != eval.Error:
		return second.Explanation
	case p.Result == eval.Inconsistent && first.Label != "" && second.Label != "":
		return fmt.Sprintf("The judge chose %s, and %s after the swap.", chosen(first), chosen(second))
	case p.Result == eval.Inconsistent && first.Label != "":
		return second.Explanation
	}
	return first.Explanation
}

// chosen names what one order's verdict preferred.
func chosen(order eval.Grade) string {
	switch eval.PairResult(order.Outcome) {
	case eval.Win:
		return "the new answer"
	case eval.Loss:
		return "the old answer"
	}
	return "neither"
}

func (r *Comparison) decide() (eval.Decision, string) {
	surely, possibly := r.Worse()
	switch {
	case !r.Finished:
		return eval.Undecided, "the comparison did not finish"
	case r.Pairs == 0:
		return eval.Undecided, "there is no pair to compare"
	case surely:
		return eval.Failed, "the new run is significantly worse"
	case r.Resolved() == 0:
		return eval.Undecided, "no pair was decided"
	case possibly:
		return eval.Undecided, fmt.Sprintf(
			"%s could make the new run significantly worse",
			text.Count(r.Unresolved(), "unresolved pair"),
		)
	case r.MostlyInconsistent():
		return eval.Undecided, "the judge contradicted itself on most pairs"
	case r.SurelyBetter():
		return eval.Passed, "the new run is significantly better"
	}
	return eval.Passed, "the new run is not significantly worse"
}

package calibrate

import (
	"slices"
	"strconv"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/label"
	"github.com/gavel-eval/gavel/internal/stats"
)

// Figures say how far a judge agrees with some labels. A figure that is undefined is nil.
type Figures struct {
	// Labels counts the labelled answers: N that the figures rest on, and those without a verdict.
	Labels  int `json:"labels"`
	N       int `json:"n"`
	Unknown int `json:"unknown"`
	Errors  int `json:"errors"`

	// FalsePassRate is, of the answers that people failed, the share that the judge passed.
	FalsePassRate *float64 `json:"false_pass_rate"`
	FalseFailRate *float64 `json:"false_fail_rate"`
	// Agreement is on pass or fail, or on the choice. On a scale, Kappa has quadratic weights.
	Agreement *float64 `json:"agreement"`
	Kappa     *float64 `json:"kappa"`
	Pearson   *float64 `json:"pearson"`
	Spearman  *float64 `json:"spearman"`
	// Intervals holds the 95% interval of each of those that is defined, by its JSON name.
	Intervals map[string]*stats.Interval `json:"intervals"`

	// Confusion is nil for pairs, and both are nil for bare scores.
	Confusion *eval.Confusion `json:"confusion"`
	Matrix    *Matrix         `json:"matrix"`
	// Orders is set for pairs that were judged in both.
	Orders *Orders `json:"orders,omitempty"`

	// classes counts people's passes and failures, or their A and B, among N.
	classes [2]int
	// constant is set if the judge always gave the same verdict.
	constant bool
}

// A Matrix counts answers by people's verdict (the row) and the judge's (the column).
type Matrix struct {
	Verdicts []string `json:"verdicts"`
	Counts   [][]int  `json:"counts"`
}

// Orders looks at each asking of a pair by itself: as labelled, then swapped. Unlike in the other
// figures, an asking without a verdict is a miss, as published benchmarks count it.
type Orders struct {
	Accuracy     [2]float64  `json:"accuracy"`
	MeanAccuracy float64     `json:"mean_accuracy"`
	Kappa        [2]*float64 `json:"kappa"`
	// Consistency is the share of pairs with the same reply in both orders.
	Consistency float64 `json:"position_consistency"`
}

// side is a verdict as a number: for a pair, a tie lies between the choices.
func side(v label.Verdict) float64 {
	switch {
	case v.Outcome == eval.Pass || v.Choice == label.A:
		return 1
	case v.Choice == label.Tie:
		return 0.5
	case v.Decided():
		return 0
	}
	return -1
}

// level returns a verdict's level if all the verdicts have one, and otherwise its side.
func level(v label.Verdict, levels bool) float64 {
	if levels {
		return float64(*v.Level)
	}
	return side(v)
}

func column[T any](rows []T, of func(T) float64) []float64 {
	values := make([]float64, len(rows))
	for i, row := range rows {
		values[i] = of(row)
	}
	return values
}

func all[T any](rows []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(rows, func(row T) bool { return !holds(row) })
}

func distance(levels bool) stats.Distance {
	if levels {
		return stats.Squared
	}
	return stats.Nominal
}

func defined(e stats.Estimate, ok bool) *float64 {
	if !ok {
		return nil
	}
	return &e.Rate
}

func (s *labelledSet) measure(answers []*labelledAnswer) Figures {
	f := Figures{Labels: len(answers), Intervals: map[string]*stats.Interval{}, Orders: measureOrders(answers)}
	var judged []*labelledAnswer
	for _, a := range answers {
		switch {
		case a.verdict.Decided() || a.score != nil:
			judged = append(judged, a)
			if a.Reference.Choice != label.Tie {
				f.classes[1-int(side(a.Reference))]++
			}
		case a.verdict.Outcome == eval.Error:
			f.Errors++
		default:
			f.Unknown++
		}
	}
	f.N = len(judged)
	if f.N == 0 {
		return f
	}
	peopleLevels := all(judged, func(a *labelledAnswer) bool { return a.Mean != nil })
	levels := peopleLevels && all(judged, func(a *labelledAnswer) bool { return a.verdict.Level != nil })
	scores := slices.ContainsFunc(judged, func(a *labelledAnswer) bool { return a.score != nil })
	people := column(judged, func(a *labelledAnswer) float64 {
		if levels || scores && peopleLevels {
			return *a.Mean
		}
		return side(a.Reference)
	})
	judge := column(judged, func(a *labelledAnswer) float64 {
		if a.score != nil {
			return *a.score
		}
		return level(a.verdict, levels)
	})
	f.Pearson = f.keep("pearson")(stats.Pearson(people, judge))
	f.Spearman = f.keep("spearman")(stats.Spearman(people, judge))
	f.constant = slices.Min(judge) == slices.Max(judge)
	if all(judged, func(a *labelledAnswer) bool { return a.verdict.Decided() }) {
		f.compare(s, judged, levels)
	}
	return f
}

// keep returns what notes a figure's interval, and returns its value.
func (f *Figures) keep(name string) func(stats.Estimate, bool) *float64 {
	return func(e stats.Estimate, ok bool) *float64 {
		if ok {
			f.Intervals[name] = &e.Interval
		}
		return defined(e, ok)
	}
}

func (f *Figures) rate(name string, count, of int) *float64 {
	rate := float64(count) / float64(of)
	return f.keep(name)(stats.Estimate{Rate: rate, Interval: stats.Wilson(rate, float64(of))}, of > 0)
}

// compare adds the figures that need verdicts, and not just scores.
func (f *Figures) compare(s *labelledSet, judged []*labelledAnswer, levels bool) {
	f.Kappa = f.keep("kappa")(stats.Kappa(
		column(judged, func(a *labelledAnswer) float64 { return level(a.Reference, levels) }),
		column(judged, func(a *labelledAnswer) float64 { return level(a.verdict, levels) }), distance(levels)))
	f.constant = all(judged, func(a *labelledAnswer) bool { return side(a.verdict) == side(judged[0].verdict) })
	f.Matrix = s.matrix(judged, levels)
	var agreed int
	var c eval.Confusion
	for _, a := range judged {
		if a.agreed() {
			agreed++
		}
		switch passed := a.verdict.Outcome == eval.Pass; {
		case passed && a.agreed():
			c.TruePass++
		case passed:
			c.FalsePass++
		case a.agreed():
			c.TrueFail++
		default:
			c.FalseFail++
		}
	}
	f.Agreement = f.rate("agreement", agreed, f.N)
	if s.pairwise == nil {
		f.Confusion = &c
		f.FalsePassRate = f.rate("false_pass_rate", c.FalsePass, c.FalsePass+c.TrueFail)
		f.FalseFailRate = f.rate("false_fail_rate", c.FalseFail, c.FalseFail+c.TruePass)
	}
}

func (s *labelledSet) matrix(judged []*labelledAnswer, levels bool) *Matrix {
	m := &Matrix{Verdicts: []string{string(eval.Pass), string(eval.Fail)}}
	if s.pairwise != nil {
		m.Verdicts = []string{string(label.A), string(label.Tie), string(label.B)}
	} else if levels {
		m.Verdicts = nil
		for _, level := range s.info.Levels {
			m.Verdicts = append(m.Verdicts, strconv.Itoa(level))
		}
	}
	for range m.Verdicts {
		m.Counts = append(m.Counts, make([]int, len(m.Verdicts)))
	}
	position := func(v label.Verdict) int {
		if !levels {
			v.Level = nil
		}
		return slices.Index(m.Verdicts, v.String())
	}
	for _, a := range judged {
		m.Counts[position(a.Reference)][position(a.verdict)]++
	}
	return m
}

func measureOrders(answers []*labelledAnswer) *Orders {
	answers = slices.DeleteFunc(slices.Clone(answers), func(a *labelledAnswer) bool { return a.orders == nil })
	if len(answers) == 0 {
		return nil
	}
	share := func(x, y []float64) (same float64) {
		for i := range x {
			same += 1 - stats.Nominal(x[i], y[i])
		}
		return same / float64(len(x))
	}
	o, people := new(Orders), column(answers, func(a *labelledAnswer) float64 { return side(a.Reference) })
	var said [2][]float64
	for i := range said {
		said[i] = column(answers, func(a *labelledAnswer) float64 { return side(a.orders[i]) })
		o.Accuracy[i], o.Kappa[i] = share(people, said[i]), defined(stats.Kappa(people, said[i], stats.Nominal))
	}
	o.MeanAccuracy, o.Consistency = (o.Accuracy[0]+o.Accuracy[1])/2, share(said[0], said[1])
	return o
}

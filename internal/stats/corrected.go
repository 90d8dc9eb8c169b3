package stats

import "math"

// A Share is the number of passes among some units. Both may be fractions: a case with several
// trials is one unit, divided among them.
type Share struct{ Pass, Of float64 }

// Add counts a weight of passes or of failures.
func (s *Share) Add(pass bool, weight float64) {
	s.Of += weight
	if pass {
		s.Pass += weight
	}
}

// Rate returns the share of passes. There must be some units.
func (s Share) Rate() float64 { return min(1, s.Pass/s.Of) }

// An Estimate is a rate with its interval.
type Estimate struct {
	Rate     float64
	Interval Interval
}

// PPI returns the rate at which people would pass all the units that a judge graded, from their
// labels of a random sample: of the sampled units that the judge passed, and of those that it failed.
// It reports false if there is no label.
//
// This is PPI++ (Angelopoulos, Duchi and Zrnic, 2023): the sample's rate, plus λ times the gap
// between the judge's rate over all units and over the sample. For verdicts of pass and fail the best
// λ is the difference between the two groups' rates, and the estimate is their weighted mean. The
// interval is Wilson's, at the number of labels that would give people alone the same variance.
func PPI(judged, passed, failed Share) (Estimate, bool) {
	sample := Share{passed.Pass + failed.Pass, passed.Of + failed.Of}
	if sample.Of == 0 || judged.Of == 0 {
		return Estimate{}, false
	}
	if passed.Of == 0 || failed.Of == 0 || passed.Rate() <= failed.Rate() { // λ is 0: the judge adds nothing
		return Estimate{sample.Rate(), Wilson(sample.Rate(), sample.Of)}, true
	}
	q, lambda := judged.Rate(), passed.Rate()-failed.Rate()
	rate := min(1, q*passed.Rate()+(1-q)*failed.Rate())
	// Half a unit of each kind is added to each group, so that one with no disagreement still varies.
	p, f := (passed.Pass+0.5)/(passed.Of+1), (failed.Pass+0.5)/(failed.Of+1)
	smoothed := q*p + (1-q)*f
	variance := q*q*p*(1-p)/passed.Of + (1-q)*(1-q)*f*(1-f)/failed.Of + lambda*lambda*q*(1-q)/judged.Of
	return Estimate{rate, Wilson(rate, min(judged.Of, smoothed*(1-smoothed)/variance))}, true
}

// RoganGladen returns the rate at which people would pass the units that a judge graded, from the
// judge's record on other answers: how many it passed of the good ones, and of the bad ones. It reports
// false if the judge is not clearly better than chance, or if its record cannot explain its rate here.
//
// The interval holds every true rate that a score test of all three shares does not reject.
func RoganGladen(judged, good, bad Share) (Estimate, bool) {
	if judged.Of == 0 || good.Of == 0 || bad.Of == 0 || Difference(good, bad)[0] <= 0 {
		return Estimate{}, false
	}
	// surplus is the judge's rate less the one expected at a true rate. It falls as that rate rises.
	surplus := func(rate, side float64) float64 {
		return weightedSum{{1, judged}, {-rate, good}, {rate - 1, bad}}.bound(side)
	}
	if surplus(1, -1) > 0 || surplus(0, 1) < 0 {
		return Estimate{}, false
	}
	rate := max(0, min(1, (judged.Rate()-bad.Rate())/(good.Rate()-bad.Rate())))
	return Estimate{rate, Interval{
		bisect(rate, 0, func(r float64) bool { return surplus(r, -1) <= 0 }),
		bisect(rate, 1, func(r float64) bool { return surplus(r, 1) >= 0 }),
	}}, true
}

// Difference returns the score interval of a's rate less b's, for independent shares with some units.
func Difference(a, b Share) Interval {
	gap := weightedSum{{1, a}, {-1, b}}
	return Interval{gap.bound(-1), gap.bound(1)}
}

// Exceeds returns the one-sided p-value of a's rate being above b's, by the test behind [Difference].
func Exceeds(a, b Share) float64 {
	pooled := Share{a.Pass + b.Pass, a.Of + b.Of}.Rate()
	if pooled == 0 || pooled == 1 {
		return 1
	}
	z := (a.Rate() - b.Rate()) / math.Sqrt(pooled*(1-pooled)*(1/a.Of+1/b.Of))
	return math.Erfc(z/math.Sqrt2) / 2
}

// A weightedSum adds up the rates of independent shares.
type weightedSum []struct {
	weight float64
	share  Share
}

func (w weightedSum) value() (sum float64) {
	for _, term := range w {
		sum += term.weight * term.share.Rate()
	}
	return sum
}

// bound returns the low (side -1) or high (side 1) end of the sum's score interval.
func (w weightedSum) bound(side float64) float64 {
	observed := w.value()
	at := func(x float64) (sum, variance float64) { return w.constrained(side * x / (1 - x) * 100) }
	end, _ := at(bisect(0, 1-1e-12, func(x float64) bool {
		sum, variance := at(x)
		return (sum-observed)*(sum-observed) <= Z95*Z95*variance
	}))
	return end
}

// constrained returns the sum, and its variance, at the likeliest rates under a Lagrange multiplier.
func (w weightedSum) constrained(multiplier float64) (sum, variance float64) {
	for _, term := range w {
		// p solves p - rate = k p (1 - p), in the form that cancels no digits.
		rate, k := term.share.Rate(), multiplier*term.weight/term.share.Of
		var p float64
		if root := math.Sqrt(max(0, (1-k)*(1-k)+4*k*rate)); k < 1 {
			p = min(1, 2*rate/(1-k+root))
		} else {
			p = min(1, (k-1+root)/(2*k))
		}
		if rate == 1 && k >= -1 { // rounding must not move a rate that stays at its limit
			p = 1
		}
		sum += term.weight * p
		variance += term.weight * term.weight * p * (1 - p) / term.share.Of
	}
	return sum, variance
}

// bisect returns the point nearest to far at which holds is still true, given that it is at near.
func bisect(near, far float64, holds func(float64) bool) float64 {
	if holds(far) {
		return far
	}
	for range 36 {
		if middle := (near + far) / 2; holds(middle) {
			near = middle
		} else {
			far = middle
		}
	}
	return near
}

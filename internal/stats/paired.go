package stats

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sort"
	"strconv"
)

// Alpha is the level of every test: a p-value at or under it is significant.
const Alpha = 0.05

// A Test holds the p-values of a test of "nothing changed".
type Test struct {
	// Less is one-sided, and small after a drop; Greater is small after a rise.
	Less, Greater, TwoSided float64
}

// SignTest is the exact binomial test of rises against drops, at even odds. Ties are left out.
// On the pairs that disagree, it is McNemar's exact test.
func SignTest(rises, drops int) Test { return PermutationTest(map[int]int{1: rises, -1: drops}) }

// PermutationTest is the exact paired test of a sum of differences, over every way to flip their
// signs. It takes the number of pairs that have each difference. Nothing is sampled, so every
// machine gets the same p-values.
//
// Less is the chance that a random subset of the differences adds up to 0 or more. So it can only
// rise when a difference does, which lets a caller bound it when some outcomes are unknown.
func PermutationTest(pairs map[int]int) Test {
	sizes, risen := map[int]int{}, 0
	for difference, n := range pairs {
		if difference != 0 && n > 0 {
			sizes[max(difference, -difference)] += n
			risen += max(difference, 0) * n
		}
	}
	null := distribution{chances: []float64{1}}
	for _, size := range slices.Sorted(maps.Keys(sizes)) {
		null = null.plus(binomial(sizes[size]), size)
	}
	var less, greater float64
	for i, chance := range null.chances {
		if null.first+i <= risen {
			less += chance
		}
		if null.first+i >= risen {
			greater += chance
		}
	}
	less, greater = roundP(less), roundP(greater)
	return Test{less, greater, min(1, 2*less, 2*greater)}
}

// negligible is where the tails of a distribution are cut, and so the least p-value.
const negligible = 1e-150

// A distribution holds the chances of the whole numbers from first on.
type distribution struct {
	first   int
	chances []float64
}

// binomial returns the distribution of the heads among n tosses. It uses only arithmetic that rounds
// alike on every processor.
func binomial(n int) distribution {
	var tail []float64
	for k, weight := n/2, 1.0; k >= 0 && weight > negligible; k-- {
		tail = append(tail, weight)
		weight = weight * float64(k) / float64(n-k+1)
	}
	d := distribution{first: n/2 - len(tail) + 1, chances: slices.Clone(tail)}
	slices.Reverse(d.chances)
	d.chances = append(d.chances, tail[1-n%2:]...)
	sum := 0.0
	for _, weight := range d.chances {
		sum += weight
	}
	for i := range d.chances {
		d.chances[i] /= sum
	}
	return d
}

// plus returns the distribution of d + step × other.
func (d distribution) plus(other distribution, step int) distribution {
	sum := make([]float64, len(d.chances)+step*(len(other.chances)-1))
	for j, b := range other.chances {
		shifted := sum[j*step:][:len(d.chances)]
		for i, a := range d.chances {
			shifted[i] += float64(a * b) // the conversion forbids a fused multiply-add
		}
	}
	cut := slices.IndexFunc(sum, func(chance float64) bool { return chance > negligible })
	return distribution{d.first + step*other.first + cut, sum[cut : len(sum)-cut]} // it is symmetric
}

// roundP drops the last digits, which are rounding, so that 1/32 is 0.03125.
func roundP(p float64) float64 {
	p, _ = strconv.ParseFloat(strconv.FormatFloat(p, 'e', 11, 64), 64)
	return min(1, max(p, negligible))
}

// Holm corrects p-values for their number, and returns them in the same order. The chance that any
// true hypothesis gets one at or under [Alpha] is at most Alpha. None falls when an input rises.
func Holm(p []float64) []float64 { return WeightedHolm(p, slices.Repeat([]float64{1}, len(p))) }

// WeightedHolm is [Holm] where each test has a share of [Alpha] in proportion to its weight.
func WeightedHolm(p, weights []float64) []float64 {
	order, left := make([]int, len(p)), 0.0
	for i := range order {
		order[i] = i
		left += weights[i]
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(p[a]/weights[a], p[b]/weights[b]) })
	corrected, highest := make([]float64, len(p)), 0.0
	for _, i := range order {
		highest = max(highest, roundP(p[i]*left/weights[i]))
		corrected[i] = highest
		left -= weights[i]
	}
	return corrected
}

// PairedInterval returns the interval of the mean of n > 0 paired differences between -1 and 1,
// from their sum and the sum of their squares. It is Bonett and Price's: one pair that rose and one
// that dropped are added, so that a few cases that did not move do not claim certainty.
func PairedInterval(sum, squares, n float64) Interval {
	centre := sum / (n + 2)
	half := Z95 * math.Sqrt(((squares+2)/(n+2)-centre*centre)/(n+2))
	return Interval{max(-1, min(sum/n, centre-half)), min(1, max(sum/n, centre+half))}
}

// DetectableDrop returns about the least true drop of a rate that a one-sided paired test of n cases
// at the level alpha finds 8 times in 10. noise is the variance of a case's difference when nothing
// changes. It is Connor's approximation with a continuity correction, which errs towards caution.
// ok is false if no drop would be enough.
func DetectableDrop(n int, noise, alpha float64) (drop float64, ok bool) {
	quantile := func(p float64) float64 { return math.Sqrt2 * math.Erfinv(2*p-1) }
	zAlpha, zPower, cases := quantile(1-alpha), quantile(0.8), float64(n)
	enough := func(d float64) bool {
		return cases*d >= zAlpha*math.Sqrt(cases*(noise+d))+zPower*math.Sqrt(cases*(noise+d-d*d))+1
	}
	const steps = 100_000
	step := sort.Search(steps+1, func(i int) bool { return enough(float64(i) / steps) })
	return float64(step) / steps, step <= steps
}

package stats

import "math"

// FisherRise is Fisher's exact test, one-sided, of whether k of n is a higher rate than earlier of m.
func FisherRise(k, n, earlier, m int) float64 {
	total, p := k+earlier, 0.0
	for x := k; x <= min(n, total); x++ {
		p += hypergeometric(x, n, total, m)
	}
	return roundP(p)
}

// hypergeometric is the chance that k of total events fall in a group of n, and the rest in one of m.
func hypergeometric(k, n, total, m int) float64 {
	logChoose := func(n, k int) float64 {
		a, _ := math.Lgamma(float64(n + 1))
		b, _ := math.Lgamma(float64(k + 1))
		c, _ := math.Lgamma(float64(n - k + 1))
		return a - b - c
	}
	return math.Exp(logChoose(n, k) + logChoose(m, total-k) - logChoose(n+m, total))
}

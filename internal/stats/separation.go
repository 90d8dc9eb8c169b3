package stats

import (
	"math/rand/v2"
	"slices"
)

// AUC returns the chance that a value of the first group is above one of the second, with a tie as half.
// It is undefined if a group is empty.
func AUC(first, second []float64) (float64, bool) {
	n, m := float64(len(first)), float64(len(second))
	sum := 0.0
	for _, rank := range ranks(slices.Concat(first, second))[:len(first)] {
		sum += rank
	}
	return (sum - n*(n+1)/2) / (n * m), n > 0 && m > 0
}

// Separates returns the chance that the first group's sum would be this high if the values were dealt to the two
// groups at random. It is a one-sided permutation test, by a fixed series of shuffles.
func Separates(first, second []int) float64 {
	const shuffles = 4999
	all := slices.Concat(first, second)
	values := slices.DeleteFunc(slices.Clone(all), func(v int) bool { return v == 0 }) // a 0 adds to neither sum
	observed := 0
	for _, v := range first {
		observed += v
	}
	random, asHigh := rand.New(rand.NewPCG(1, 2)), 1
	for range shuffles {
		sum, places := 0, len(first)
		for dealt, v := range values {
			if random.IntN(len(all)-dealt) < places {
				sum += v
				places--
			}
		}
		if sum >= observed {
			asHigh++
		}
	}
	return float64(asHigh) / (shuffles + 1)
}

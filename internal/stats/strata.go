package stats

// A Stratum counts events in two groups that are alike in all else: K of N, and Earlier of M.
type Stratum struct{ K, N, Earlier, M int }

// StratifiedRise is [FisherRise] for several strata together. Each keeps its own rate, so another mix of the
// strata is not taken for a rise.
func StratifiedRise(strata ...Stratum) float64 {
	chances, seen := []float64{1}, 0 // of each number of events in the first groups together
	for _, s := range strata {
		total := s.K + s.Earlier
		most := min(s.N, total)
		next := make([]float64, len(chances)+most)
		for k := max(0, total-s.M); k <= most; k++ {
			chance := hypergeometric(k, s.N, total, s.M)
			for sum, before := range chances {
				next[sum+k] += before * chance
			}
		}
		chances, seen = next, seen+s.K
	}
	p := 0.0
	for _, chance := range chances[seen:] {
		p += chance
	}
	return roundP(p)
}

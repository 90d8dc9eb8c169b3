package stats

// bets is the number of stakes that [Audit] mixes.
const bets = 16

// Audit weighs the evidence that the mean of n values, each from 0 to 1, is above bound. It takes the
// first of them, drawn in random order without replacement, and returns the evidence at its peak and
// after the last one.
//
// The evidence is the wealth of a gambler who starts with 1 and bets on each value exceeding what
// the undrawn ones average if the mean is bound. If the mean is at most bound, the chance that it ever
// reaches 1/α is at most α (Ville's inequality), however often it is looked at. Each stake is a fixed
// share of the wealth, so a lower value never raises the evidence: a lower bound may stand in for a
// value that is not known.
func Audit(drawn []float64, n int, bound float64) (peak, last float64) {
	var stake, wealth [bets]float64
	for k := range bets {
		stake[k], wealth[k] = (float64(k)+0.5)/bets, 1.0/bets
		if bound < 0.5 { // rare values pay long odds, which call for small stakes
			stake[k] *= stake[k]
		}
	}
	peak, last = 1, 1
	room := bound * float64(n)
	for i, x := range drawn {
		if room < 1e-9 || last < 1e-100 { // plain counting decides the first; the second is ruin
			break
		}
		odds := x * float64(n-i) / room
		last, room = 0, room-x
		for k := range bets {
			wealth[k] *= 1 - stake[k] + stake[k]*odds
			last += wealth[k]
		}
		peak = max(peak, last)
		if peak > 1e100 {
			break
		}
	}
	return peak, last
}

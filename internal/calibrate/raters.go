package calibrate

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/internal/label"
	"github.com/gavel-eval/gavel/internal/stats"
)

const unnamed = "unnamed"

// Raters says how far people agree with each other, before any settling. It is the ceiling for a judge.
type Raters struct {
	// N counts the answers that several people labelled.
	N int `json:"n"`
	// Kappa is the mean over Pairs, weighted by their answers. Alpha is Krippendorff's: on a scale,
	// with the interval metric.
	Kappa *float64    `json:"kappa"`
	Alpha *float64    `json:"alpha"`
	Pairs []RaterPair `json:"pairs"`
}

// A RaterPair is two people's agreement on the answers that both labelled.
type RaterPair struct {
	Raters   [2]string       `json:"raters"`
	N        int             `json:"n"`
	Kappa    *float64        `json:"kappa"`
	Interval *stats.Interval `json:"interval"`
}

// A rating is one person's verdict.
type rating struct {
	rater   string
	verdict label.Verdict
}

// ratingsOf returns the verdicts on an item, in the order of their raters' names.
func ratingsOf(it *label.Item) []rating {
	ratings := make([]rating, 0, len(it.Labels))
	for _, l := range it.Labels {
		if l.Verdict.Decided() {
			ratings = append(ratings, rating{cmp.Or(strings.ToLower(l.Rater), unnamed), l.Verdict})
		}
	}
	slices.SortFunc(ratings, func(a, b rating) int { return cmp.Compare(a.rater, b.rater) })
	return ratings
}

func ratersOf(units [][]rating) *Raters {
	if len(units) == 0 {
		return nil
	}
	levels := all(units, func(unit []rating) bool {
		return all(unit, func(r rating) bool { return r.verdict.Level != nil })
	})
	var ratings [][]float64
	shared := map[[2]string][2][]float64{}
	for _, unit := range units {
		values := column(unit, func(r rating) float64 { return level(r.verdict, levels) })
		ratings = append(ratings, values)
		for j := range unit {
			for i := range j {
				pair := [2]string{unit[i].rater, unit[j].rater}
				shared[pair] = [2][]float64{append(shared[pair][0], values[i]), append(shared[pair][1], values[j])}
			}
		}
	}
	r := &Raters{N: len(units)}
	if alpha, ok := stats.Krippendorff(ratings, distance(levels)); ok {
		r.Alpha = &alpha
	}
	var sum, weight float64
	for _, names := range slices.SortedFunc(maps.Keys(shared), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		pair := RaterPair{Raters: names, N: len(shared[names][0])}
		if kappa, ok := stats.Kappa(shared[names][0], shared[names][1], distance(levels)); ok {
			pair.Kappa, pair.Interval = &kappa.Rate, &kappa.Interval
			sum, weight = sum+kappa.Rate*float64(pair.N), weight+float64(pair.N)
		}
		r.Pairs = append(r.Pairs, pair)
	}
	if weight > 0 {
		r.Kappa = new(sum / weight)
	}
	return r
}

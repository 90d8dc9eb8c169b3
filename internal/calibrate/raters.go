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

func ratersOf(items []*label.Item) *Raters {
	var units [][]*label.Label
	levels := true
	for _, it := range items {
		labels := slices.DeleteFunc(slices.Clone(it.Labels), func(l *label.Label) bool { return !l.Verdict.Decided() })
		if len(labels) > 1 {
			units = append(units, labels)
			levels = levels && all(labels, func(l *label.Label) bool { return l.Verdict.Level != nil })
		}
	}
	if len(units) == 0 {
		return nil
	}
	name := func(l *label.Label) string { return cmp.Or(strings.ToLower(l.Rater), unnamed) }
	var ratings [][]float64
	shared := map[[2]string][2][]float64{}
	for _, labels := range units {
		slices.SortFunc(labels, func(a, b *label.Label) int { return cmp.Compare(name(a), name(b)) })
		values := column(labels, func(l *label.Label) float64 { return level(l.Verdict, levels) })
		ratings = append(ratings, values)
		for j := range labels {
			for i := range j {
				pair := [2]string{name(labels[i]), name(labels[j])}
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

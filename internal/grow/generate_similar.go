package grow

import (
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/internal/text"
)

// duplicateSimilarity is the share of character trigrams that makes two questions near-duplicates.
const duplicateSimilarity = 0.7

// questionIndex holds each question as its sorted character trigrams, which work in every script.
type questionIndex [][]uint64

func trigrams(question string) (all []uint64) {
	var run uint64
	for _, r := range " " + strings.Join(text.Words(question), " ") + "  " {
		run = (run<<21 | uint64(r)) & (1<<63 - 1)
		all = append(all, run)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (k *questionIndex) add(question string) { *k = append(*k, trigrams(question)) }

func (k questionIndex) has(question string) bool {
	a := trigrams(question)
	return slices.ContainsFunc(k, func(b []uint64) bool {
		shared := 0
		for i, j := 0, 0; i < len(a) && j < len(b); {
			switch {
			case a[i] < b[j]:
				i++
			case a[i] > b[j]:
				j++
			default:
				i, j, shared = i+1, j+1, shared+1
			}
		}
		return float64(shared) >= duplicateSimilarity*float64(len(a)+len(b)-shared)
	})
}

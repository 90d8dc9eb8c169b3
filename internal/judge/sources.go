package judge

import (
	"strings"
	"sync"

	"github.com/gavel-eval/gavel/eval"
)

// A run is a stretch of text that counts as taken from a source if the source has all of it.
type run [runLength]byte

const (
	runLength = 8
	// mostRuns is about how many runs of a long text are looked up.
	mostRuns = 64
)

// sources is the folded text of all that an answer may rest on.
type sources string

// foldedSources keeps sources by their text as it was written.
type foldedSources struct {
	mu     sync.Mutex
	byText map[string]sources
}

// forOneGrade returns the criterion that folds an answer's sources once, however many prompts the grade takes.
func (c *Criterion) forOneGrade() *Criterion {
	if c.Form().Question && !c.checksAsides() { // it never reads them
		return c
	}
	own := *c
	own.folded = &foldedSources{byText: map[string]sources{}}
	return &own
}

func (c *Criterion) sourcesOf(k *eval.Case, a *eval.Answer) sources {
	var all []string
	for _, d := range k.Context {
		all = append(all, d.Text)
	}
	for t := range a.Steps().Texts() {
		if t.Source == eval.Received {
			all = append(all, t.Value)
		}
	}
	written := strings.Join(all, " ")
	if c.folded == nil {
		return sources(bareWords(written))
	}
	c.folded.mu.Lock()
	defer c.folded.mu.Unlock()
	folded, isKnown := c.folded.byText[written]
	if !isKnown {
		folded = sources(bareWords(written))
		c.folded.byText[written] = folded
	}
	return folded
}

func bareWords(s string) string { return strings.TrimSpace(spaced(s)) }

// shares returns how much of each text is found in the sources, from 0 to 1. It reads the sources once for all texts.
func (s sources) shares(texts ...string) []float64 {
	runs, isFound := make([][]run, len(texts)), map[run]bool{}
	for i, said := range texts {
		runs[i] = runsOf(bareWords(said))
		for _, r := range runs[i] {
			isFound[r] = false
		}
	}
	for i := 0; i+runLength <= len(s); i++ {
		r := run([]byte(s[i : i+runLength]))
		if found, isWanted := isFound[r]; isWanted && !found {
			isFound[r] = true
		}
	}
	shares := make([]float64, len(texts))
	for i := range texts {
		found := 0
		for _, r := range runs[i] {
			if isFound[r] {
				found++
			}
		}
		shares[i] = float64(found) / float64(max(len(runs[i]), 1))
	}
	return shares
}

// runsOf returns a text's runs, or an even sample of them if it is long.
func runsOf(s string) (runs []run) {
	for i := 0; i+runLength <= len(s); i += 1 + len(s)/mostRuns {
		runs = append(runs, run([]byte(s[i:i+runLength])))
	}
	return runs
}

package explain

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/text"
)

// A Slice is cases that have something in common, and fail more often than chance explains.
type Slice struct {
	// By is bucket, locale, tag, source, length, turns, or "metadata." and a key.
	By     string `json:"by"`
	Value  string `json:"value"`
	Failed int    `json:"failed"`
	Cases  int    `json:"cases"`
	// OthersRate is the failure rate of all other cases.
	OthersRate float64 `json:"others_rate"`
	// P is corrected for the number of slices that were tried.
	P float64 `json:"p"`
}

// byBucket is the last slice to claim failures. A bucket says what its cases test, and not what went wrong.
const byBucket = "bucket"

// The slices by size are nested, so that a limit anywhere among them is found.
const (
	byLength = "length"
	byTurns  = "turns"
)

var (
	lengths    = []int{50, 100, 200, 400, 800, 1600, 3200, 6400, 12800}
	turnCounts = []int{2, 3, 4, 6, 10, 20}
	sizeNames  = map[string]string{byLength: "Questions of %[2]s", byTurns: "Conversations of %[2]s turns"}
)

func (o *observation) slices() (signs []sign) {
	add := func(by, value string) {
		if value != "" && len(value) <= maxNameLength {
			signs = append(signs, sign{typ: inSlice, subject: by, detail: value})
		}
	}
	add(byBucket, o.planned.Bucket)
	add("locale", o.planned.Locale)
	add("source", o.planned.Source)
	for _, tag := range slices.Compact(slices.Sorted(slices.Values(o.planned.Tags))) {
		add("tag", tag)
	}
	for _, key := range slices.Sorted(maps.Keys(o.asked.Metadata)) {
		switch value := o.asked.Metadata[key].(type) {
		case nil, map[string]any, []any:
		default:
			add("metadata."+key, fmt.Sprint(value))
		}
	}
	length, turns := text.Length(o.asked.Question()), len(o.steps.Turns)
	for _, m := range o.asked.Input[:max(0, len(o.asked.Input)-1)] {
		if m.Role == eval.User {
			turns++
		}
	}
	for _, least := range lengths {
		if length > least {
			add(byLength, "over "+strconv.Itoa(least)+" characters")
		}
	}
	for _, least := range turnCounts {
		if turns >= least {
			add(byTurns, strconv.Itoa(least)+" or more")
		}
	}
	return signs
}

// significantSlices tests every slice on all failures, and marks those that may become a cause.
func (r *analysis) significantSlices() []Slice {
	blamed, sized := []Slice{}, map[string]bool{}
	for _, g := range r.candidates(inSlice, minTested) {
		c := r.contrastOf(g, len(g.failed), r.contrasted())
		p := c.p() * float64(r.tried[inSlice])
		if p > falsePositiveRate || sized[g.subject] {
			continue
		}
		g.isSignificant, sized[g.subject] = true, sizeNames[g.subject] != ""
		failed, cases := r.scaled(c.failed, 0), r.scaled(c.failed, c.passed)
		blamed = append(blamed, Slice{clip(g.subject, maxNameLength), g.detail, failed, cases, c.othersRate, p})
	}
	return blamed
}

package project

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/summary"
)

// A Reason is why a grade waits for a person.
type Reason string

// The reasons. All but the last three leave a trial unresolved.
const (
	HighStakes   Reason = "high_stakes"
	Split        Reason = "reviewers_differ"
	Unknown      Reason = "unknown"
	JudgeError   Reason = "judge_error"
	NotTrusted   Reason = "judge_not_trusted"
	Inconsistent Reason = "inconsistent_pair"
	Flagged      Reason = "flagged"
	WeeklySample Reason = "weekly_sample"
)

// Failure is no reason to wait. It marks the items of [Failures].
const Failure Reason = "failure"

var byUrgency = []Reason{HighStakes, Split, Unknown, JudgeError, NotTrusted, Inconsistent, Flagged, WeeklySample}

// weekly is how many of a judge's explanations are drawn in a week for each criterion, by its status.
var weekly = map[eval.Status]int{eval.Limited: 10, eval.Trusted: 3}

// A QueueItem is a grade that waits for a person. One decision holds for every trial with the same key,
// so Trial is only the first of them.
type QueueItem struct {
	eval.LabelKey
	Trial  int    `json:"trial"`
	Reason Reason `json:"reason"`
	// Lapse says why an earlier review of the case no longer decides it.
	Lapse eval.Lapse `json:"lapsed,omitempty"`
	// Pair marks a choice between the trial's answer and an older one: the baseline's, or that of the
	// stored Comparison.
	Pair       bool  `json:"pair,omitempty"`
	Comparison int64 `json:"comparison,omitempty"`
}

// Explain says to a person why a grade waits.
func (r Reason) Explain() string {
	return map[Reason]string{
		HighStakes:   "High stakes: a person always decides, and the run cannot pass until then.",
		Split:        "Reviewers differ, so someone must settle it.",
		Unknown:      "The judge could not tell.",
		JudgeError:   "The judge gave no verdict, even when asked again.",
		NotTrusted:   "The judge's calibration does not let its verdict count here.",
		Inconsistent: "The judge's preference changed with the order of the answers.",
		Flagged:      "The grade was flagged: its explanation is doubtful, or the user saw it otherwise.",
		WeeklySample: "A few of the judge's explanations are read each week, to see that its reasons are still sound.",
		Failure:      "The judge failed this answer. Confirm it and say what kind of failure it is, or overrule it.",
	}[r]
}

// SortQueue puts the most urgent first.
func SortQueue(queue []QueueItem) {
	slices.SortStableFunc(
		queue,
		func(a, b QueueItem) int { return slices.Index(byUrgency, a.Reason) - slices.Index(byUrgency, b.Reason) },
	)
}

// PairItem returns the item for a resolved preference, and whether it waits.
func PairItem(id string, trial int, p eval.Preference) (QueueItem, bool) {
	it := QueueItem{LabelKey: eval.LabelKey{Case: id, Criterion: p.Criterion, Digest: p.Digest}, Trial: trial, Pair: true}
	switch {
	case p.Digest == "": // no label could tell the answers apart
	case p.Result == eval.Inconsistent:
		it.Reason = Inconsistent
	case p.Result == eval.PairError:
		it.Reason = JudgeError
	case p.Result == eval.PairUnknown && p.Override != nil && p.Override.By == eval.ByReview:
		it.Reason = Split
	case p.Result == eval.PairUnknown && p.Override == nil:
		it.Reason = Unknown
	case p.Result == eval.PairUnknown:
		it.Reason = NotTrusted
	}
	return it, it.Reason != ""
}

// Queue returns what waits for a person, most urgent first. It reads no text.
func Queue(s *summary.Summary) []QueueItem {
	type pool struct {
		criterion string
		status    eval.Status
	}
	queue, pools, seen := []QueueItem{}, map[pool][]QueueItem{}, map[QueueItem]bool{}
	add := func(to []QueueItem, it QueueItem) []QueueItem {
		key := QueueItem{LabelKey: it.LabelKey, Reason: it.Reason}
		if seen[key] {
			return to
		}
		seen[key], it.Lapse = true, s.Reviews.LapseOf(it.LabelKey)
		return append(to, it)
	}
	for _, c := range s.Cases {
		for i, r := range c.Results {
			item := func(criterion string, why Reason) QueueItem {
				return QueueItem{
					LabelKey: eval.LabelKey{Case: c.ID, Criterion: criterion, Digest: r.Digest},
					Trial:    c.Trials[i],
					Reason:   why,
				}
			}
			for j, m := range r.Marks {
				name := c.Graders[j]
				if !r.IsGraded(m) || !Reviewable(s.Header.Grader(name)) {
					continue
				}
				if why := reason(m, c.HighStakes); why != "" {
					queue = add(queue, item(name, why))
				} else if in := (pool{name, s.Header.Trust[name].StatusFor(c.Bucket, c.Locale)}); weekly[in.status] > 0 {
					if m.Override == nil {
						pools[in] = add(pools[in], item(name, WeeklySample))
					} else { // it keeps its place in the draw, so that the sample can be worked off
						pools[in] = add(pools[in], item(name, ""))
					}
				}
			}
			for _, p := range r.Preferences {
				if it, waits := PairItem(c.ID, c.Trials[i], p); waits {
					queue = add(queue, it)
				}
			}
		}
	}
	for _, g := range s.Header.Graders {
		for _, status := range []eval.Status{eval.Limited, eval.Trusted} {
			queue = append(queue, drawWeekly(s.Header, pools[pool{g.Name, status}], weekly[status])...)
		}
	}
	SortQueue(queue)
	return queue
}

// Failures returns the judge's failing grades that no person has looked at, for triage.
func Failures(s *summary.Summary) (failures []QueueItem) {
	for _, c := range s.Cases {
		from := len(failures)
		for i, r := range c.Results {
			for j, m := range r.Marks {
				key := eval.LabelKey{Case: c.ID, Criterion: c.Graders[j], Digest: r.Digest}
				if m.Outcome == eval.Fail && m.Override == nil && Reviewable(s.Header.Grader(key.Criterion)) &&
					!slices.ContainsFunc(failures[from:], func(it QueueItem) bool { return it.LabelKey == key }) {
					failures = append(failures, QueueItem{LabelKey: key, Trial: c.Trials[i], Reason: Failure})
				}
			}
		}
	}
	return failures
}

func reason(m summary.Mark, highStakes bool) Reason {
	by := ""
	if m.Override != nil {
		by = m.Override.By
	}
	switch {
	case by == eval.ByReview && m.Outcome.Resolved():
		return ""
	case by == eval.ByReview:
		return Split
	case highStakes:
		return HighStakes
	case by == eval.ByDistrust:
		return NotTrusted
	case m.Outcome == eval.Unknown:
		return Unknown
	case m.Outcome == eval.Error:
		return JudgeError
	case m.Flagged:
		return Flagged
	}
	return ""
}

// drawWeekly picks the same cases in every run of a calendar week, and leaves out those reviewed.
func drawWeekly(h *eval.Header, items []QueueItem, size int) []QueueItem {
	year, week := h.Started.UTC().ISOWeek()
	if h.IsTraffic() { // it goes on, so its start says nothing
		year, week = time.Now().UTC().ISOWeek()
	}
	ranks := make(map[string]float64, len(items))
	for _, it := range items {
		ranks[it.Case] = eval.UniformHash(fmt.Sprint(year, week), it.Criterion, it.Case)
	}
	slices.SortStableFunc(items, func(a, b QueueItem) int { return cmp.Compare(ranks[a.Case], ranks[b.Case]) })
	items = slices.CompactFunc(items, func(a, b QueueItem) bool { return a.Case == b.Case })
	return slices.DeleteFunc(items[:min(size, len(items))], func(it QueueItem) bool { return it.Reason == "" })
}

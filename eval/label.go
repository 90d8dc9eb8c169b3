package eval

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A LabelKey is what a label is about: it holds for every trial of the case whose digest matches.
type LabelKey struct {
	Case      string `json:"id"`
	Criterion string `json:"criterion"`
	// Digest is the answer's [Digest], or a [PairDigest].
	Digest string `json:"digest"`
}

// ByText returns the key that all labels of an answer with the same text share.
func (k LabelKey) ByText() LabelKey {
	k.Digest = TextDigest(k.Digest)
	return k
}

// A Label is a person's grade, as a header keeps it.
type Label struct {
	LabelKey
	Outcome Outcome `json:"outcome"`
	Level   *int    `json:"level,omitempty"`
	Rater   string  `json:"rater,omitempty"`
	Note    string  `json:"note,omitempty"`
	// Runs holds the UIDs of the runs in which people read the answer.
	Runs []string `json:"runs,omitempty"`
	// Later marks a review that was made, or changed, after the run started.
	Later bool `json:"-"`
}

// SameVerdict reports whether two labels decide a grade alike.
func (l *Label) SameVerdict(other *Label) bool {
	if l.Level == nil || other.Level == nil {
		return l.Outcome == other.Outcome && l.Level == other.Level
	}
	return l.Outcome == other.Outcome && *l.Level == *other.Level
}

func (l *Label) explanation() string {
	return strings.TrimSpace(fmt.Sprintf("Decided by %s. %s", cmp.Or(l.Rater, "a person"), l.Note))
}

// A Lapse is why a review no longer applies.
type Lapse string

// The reasons.
const (
	// CaseChanged is another input, context, reference or expected behavior.
	CaseChanged Lapse = "case_changed"
	TextChanged Lapse = "text_changed"
	// ActionsChanged is the same text with other documents, tool calls or state.
	ActionsChanged Lapse = "actions_changed"
	RubricChanged  Lapse = "rubric_changed"
)

// Lapses has the reasons, the nearest miss first.
var Lapses = []Lapse{RubricChanged, ActionsChanged, CaseChanged, TextChanged}

// SetReviews replaces the header's reviews. Of two with one key, the later holds. It must not run beside
// [Header.Resolve].
func (h *Header) SetReviews(reviews []Label) {
	h.Reviews = reviews
	h.reviewIndex.Store(nil)
}

// Review returns the review that holds for one of the run's answers, or nil.
func (h *Header) Review(key LabelKey) *Label { return h.review(key, h.UID) }

// review takes the UIDs of the runs that the answer is known to be of.
func (h *Header) review(key LabelKey, runs ...string) *Label {
	if len(h.Reviews) == 0 {
		return nil
	}
	var found, byText *Label
	candidates := h.reviewsByText()[key.ByText()]
	for _, r := range candidates {
		if IsTextDigest(r.Digest) {
			byText = r
		}
	}
	onlyByText := true
	for _, r := range slices.Backward(candidates) {
		if IsTextDigest(r.Digest) {
			continue
		}
		onlyByText = false
		switch {
		case r.Digest == key.Digest:
			return r
		case !DigestsMatch(r.Digest, key.Digest):
		case IsTextDigest(key.Digest) && byText == nil && !r.holdsByText(runs):
		case found == nil || Worse(found.Outcome, r.Outcome) != found.Outcome:
			found = r
		}
	}
	if onlyByText { // the run started with it, and no label file says which answer it was about
		return byText
	}
	return found
}

// holdsByText reports whether a review may decide an answer of which only the text's digest is known.
// Unless it was written for that very run, it can hold the answer back and cannot pass it.
func (l *Label) holdsByText(runs []string) bool {
	if slices.ContainsFunc(l.Runs, func(run string) bool { return slices.Contains(runs, run) }) {
		return true
	}
	return l.Outcome != Pass && !hasActions(l.Digest)
}

func (h *Header) reviewsByText() map[LabelKey][]*Label {
	if index := h.reviewIndex.Load(); index != nil {
		return *index
	}
	index := map[LabelKey][]*Label{}
	for i := range h.Reviews {
		r := &h.Reviews[i]
		replaced := func(earlier *Label) bool { return earlier.Digest == r.Digest }
		index[r.ByText()] = append(slices.DeleteFunc(index[r.ByText()], replaced), r)
	}
	h.reviewIndex.Store(&index)
	return index
}

// UnusedLabels counts the labels of one criterion that the suite can no longer read as they were meant.
type UnusedLabels struct {
	Criterion string `json:"criterion"`
	Labels    int    `json:"labels"`
	// Rescaled is set where the criterion is still there, and lacks the labels' levels.
	Rescaled bool `json:"rescaled,omitempty"`
	// Builtin is set where the name is that of a built-in criterion which the suite does not use.
	Builtin bool `json:"builtin,omitempty"`
	// Place is the first one's file and line, and Nearest the suite's criterion of a similar name.
	Place   string `json:"place"`
	Nearest string `json:"nearest,omitempty"`
}

// SetAside lists the labels that count nowhere, by criterion. They stay in their files.
type SetAside []UnusedLabels

// String says what was set aside and how to carry it over, or returns "".
func (s SetAside) String() string {
	var causes []string
	var total int
	var gone, builtin, rescaled bool
	for _, u := range s {
		cause := "which is no criterion of the suite"
		if u.Rescaled {
			cause = "whose scale has changed"
		} else if u.Nearest != "" {
			cause += fmt.Sprintf("; did you mean %q?", u.Nearest)
		}
		causes = append(causes, fmt.Sprintf("%d of %q (from %s), %s", u.Labels, u.Criterion, u.Place, cause))
		total += u.Labels
		gone, builtin, rescaled = gone || !u.Rescaled, builtin || u.Builtin, rescaled || u.Rescaled
	}
	if total == 0 {
		return ""
	}
	message := "Labels are set aside: " + strings.Join(causes, "; ")
	if !strings.HasSuffix(message, "?") {
		message += "."
	}
	if gone {
		message += " If a criterion was renamed, carry its labels over: write the new name as their criterion" +
			" in the label files and samples."
	}
	if builtin {
		message += " To use a built-in criterion, list it under criteria."
	}
	if rescaled {
		message += " Levels of an earlier scale must be labelled again."
	}
	return message
}

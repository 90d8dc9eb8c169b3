package eval

import (
	"cmp"
	"fmt"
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

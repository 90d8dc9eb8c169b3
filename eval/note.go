package eval

import "github.com/gavel-eval/gavel/internal/hint"

// A Note is something to know about a run besides its figures. It is data, which each face words.
type Note struct {
	Kind NoteKind
	// The kind says which of these are set.
	Count    int
	Names    []string
	ByBucket map[string]int
	Text     string
	Message  hint.Message
	Lapsed   map[Lapse]int
	SetAside SetAside
}

// A NoteKind says what a [Note] is about.
type NoteKind string

// The kinds of note.
const (
	// NoteStoppedEarly is a quick run that needed no more trials, and NoteUndecided a run that its
	// rules do not decide. Text is the gate's reason.
	NoteStoppedEarly NoteKind = "stopped_early"
	NoteUndecided    NoteKind = "undecided"
	// NoteNotDrawn counts, ByBucket, the trials that a quick run left out.
	NoteNotDrawn NoteKind = "not_drawn"
	// NoteReplay names the recording in Text, and NoteAnswersFrom the run whose answers were graded again.
	NoteReplay      NoteKind = "replay"
	NoteAnswersFrom NoteKind = "answers_from"
	// NoteLeftOut counts, ByBucket, the cases that the selection left out.
	NoteLeftOut NoteKind = "left_out"
	// NoteExamples has the Names of the cases that were left out because the prompt shows their answers.
	NoteExamples NoteKind = "examples"
	// NoteBaselineRun has the baseline's id as Text, and NoteBaselineFile its file.
	NoteBaselineRun  NoteKind = "baseline_run"
	NoteBaselineFile NoteKind = "baseline_file"
	// NoteRemoved and NoteEdited have the Names of the cases that changed since the baseline, and
	// NoteAdded the Count of those that it lacks.
	NoteRemoved NoteKind = "removed"
	NoteEdited  NoteKind = "edited"
	NoteAdded   NoteKind = "added"
	// NoteHoldoutLeftOut has the Count of the holdout's cases.
	NoteHoldoutLeftOut   NoteKind = "holdout_left_out"
	NoteHoldoutConcealed NoteKind = "holdout_concealed"
	// NoteMetMaxTurns has the Count of the cases whose simulated user was not done when the turns ran out.
	NoteMetMaxTurns NoteKind = "met_max_turns"
	// NoteSameAnswer has the Count of the different questions that passed with one answer, in cases that only forbid,
	// and the Names of those cases. Text is the answer, unless all of them are concealed.
	NoteSameAnswer NoteKind = "same_answer"
	// NoteLaterReviews has the Count of the reviews made since the run.
	NoteLaterReviews NoteKind = "later_reviews"
	// NoteFirstDecision has as Text the decision at the end of the run, where today's is another.
	NoteFirstDecision NoteKind = "first_decision"
)

// The kinds of note that are warnings.
const (
	// WarnRecorded is a warning that the run gave as it was made. It has its Text as a Message too.
	WarnRecorded NoteKind = "recorded"
	// WarnReviewsUnread and WarnSampleUnread have as Text why people's labels could not be read.
	WarnReviewsUnread NoteKind = "reviews_unread"
	WarnSampleUnread  NoteKind = "sample_unread"
	// WarnOtherJudge has as Text a criterion that was calibrated with other models than the Names that replied.
	WarnOtherJudge NoteKind = "other_judge"
	// WarnReviewsLapsed counts in Lapsed the reviews that no longer apply, by the reason.
	WarnReviewsLapsed NoteKind = "reviews_lapsed"
	// WarnLabelsSetAside has in SetAside the labels that the suite can no longer read as they were meant.
	WarnLabelsSetAside NoteKind = "labels_set_aside"
)

// IsWarning reports whether the note is a reason to trust the run less.
func (n Note) IsWarning() bool {
	switch n.Kind {
	case WarnRecorded, WarnReviewsUnread, WarnSampleUnread, WarnOtherJudge, WarnReviewsLapsed, WarnLabelsSetAside:
		return true
	}
	return false
}

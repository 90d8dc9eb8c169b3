package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/text"
)

// NoteTexts returns, as sentences, how the run differs from a plain, whole, live one.
func (r *Report) NoteTexts() []string {
	return document.Texts(NotesOf(r.Notes()), document.Plain, r.Command)
}

// Warnings returns, as sentences, the reasons to trust the run less.
func (r *Report) Warnings() []string {
	return document.Texts(NotesOf(r.Notes()), document.Warning, r.Command)
}

// NotesOf is [NoteOf] for several.
func NotesOf(notes []eval.Note) (worded []document.Note) {
	for _, note := range notes {
		worded = append(worded, NoteOf(note))
	}
	return worded
}

// NoteOf words a run's note for someone who uses the command. Another face words the kinds for which its
// user needs other advice, and leaves the rest to this.
func NoteOf(n eval.Note) document.Note {
	switch {
	case n.Kind == eval.WarnOtherJudge:
		return document.Warnf(
			"The calibration of %s is stale: it measured another model than %s, which replied. Run %s.",
			n.Text, text.Names(n.Names, 3), hint.Gavel("calibrate"),
		)
	case n.Kind == eval.WarnRecorded:
		return document.Warnf("%s", n.Message)
	case n.IsWarning():
		return document.Warnf("%s", sentence(n))
	}
	return document.Sayf("%s", sentence(n))
}

// sentence words a note that names no command.
func sentence(n eval.Note) string {
	switch n.Kind {
	case eval.NoteStoppedEarly:
		return fmt.Sprintf("Stopped once the decision was known. This is %s.", n.Text)
	case eval.NoteUndecided:
		return fmt.Sprintf("Undecided, because %s.", n.Text)
	case eval.NoteNotDrawn:
		_, list := perBucket(n.ByBucket)
		return fmt.Sprintf(
			"The figures are those of the drawn trials, and only a rough guide to the rest. Not run: %s.",
			list,
		)
	case eval.NoteReplay:
		return fmt.Sprintf("Replay of %s: no model was called.", n.Text)
	case eval.NoteAnswersFrom:
		return fmt.Sprintf("The answers are those of run %s, graded again.", n.Text)
	case eval.NoteLeftOut:
		total, list := perBucket(n.ByBucket)
		return fmt.Sprintf("Part of the suite: %s left out (%s).", text.Count(total, "case"), list)
	case eval.NoteExamples:
		return fmt.Sprintf("The gate leaves out %s, since the prompt's examples show the answers.", namedCases(n.Names))
	case eval.NoteBaselineRun:
		return fmt.Sprintf("Baseline: run %s.", n.Text)
	case eval.NoteBaselineFile:
		return fmt.Sprintf("Baseline: %s.", n.Text)
	case eval.NoteRemoved:
		return fmt.Sprintf("Removed since the baseline: %s.", namedCases(n.Names))
	case eval.NoteEdited:
		return fmt.Sprintf("Edited since the baseline, so not compared: %s.", namedCases(n.Names))
	case eval.NoteAdded:
		return fmt.Sprintf("Not in the baseline, so not compared: %s.", text.Count(n.Count, "case"))
	case eval.NoteHoldoutLeftOut:
		return fmt.Sprintf("The holdout (%s) was left out; --split all takes it too.", text.Count(n.Count, "case"))
	case eval.NoteHoldoutConcealed:
		return "The holdout's texts are hidden; --reveal shows them."
	case eval.NoteLaterReviews:
		return fmt.Sprintf("With %s made since the run.", text.Count(n.Count, "review"))
	case eval.NoteFirstDecision:
		return fmt.Sprintf("The run was first decided as %s.", n.Text)
	case eval.WarnReviewsUnread:
		return "People's labels may be left out: " + n.Text
	case eval.NoteSameAnswer:
		same := fmt.Sprintf("%d different questions (%s) got the same answer", n.Count, text.Names(n.Names, 3))
		if n.Text == "" {
			return same + "."
		}
		return same + ": " + text.Quote(n.Text)
	case eval.NoteMetMaxTurns:
		return fmt.Sprintf("In %s, the conversation met max_turns before its user was done.", text.Count(n.Count, "case"))
	case eval.WarnReviewsLapsed:
		return lapsedSentence(n.Lapsed)
	case eval.WarnLabelsSetAside:
		return n.SetAside.String()
	case eval.WarnSampleUnread:
		return "The labelled sample is left out: " + n.Text
	}
	return n.Text
}

func namedCases(ids []string) string {
	return fmt.Sprintf("%s (%s)", text.Count(len(ids), "case"), text.Names(ids, 10))
}

func perBucket(counts map[string]int) (total int, list string) {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		if n := counts[name]; n > 0 {
			parts = append(parts, fmt.Sprintf("%s %d", name, n))
			total += n
		}
	}
	return total, strings.Join(parts, ", ")
}

var lapseWords = map[eval.Lapse]string{
	eval.RubricChanged:  "the rubric has changed",
	eval.ActionsChanged: "the answer has other tool calls, documents or state",
	eval.CaseChanged:    "the case has another input, context or reference",
	eval.TextChanged:    "the answer has another text",
}

// lapsedSentence says how many reviews no longer apply, and why.
func lapsedSentence(lapsed map[eval.Lapse]int) string {
	var total int
	var reasons []string
	for _, lapse := range eval.Lapses {
		if n := lapsed[lapse]; n > 0 {
			total += n
			reasons = append(reasons, fmt.Sprintf("%s (%d)", lapseWords[lapse], n))
		}
	}
	if total == 1 {
		return "1 review no longer applies: " + strings.TrimSuffix(reasons[0], " (1)") + "."
	}
	return text.Count(total, "review") + " no longer apply: " + strings.Join(reasons, "; ") + "."
}

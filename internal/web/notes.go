package web

import (
	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/report"
)

// sentence words a note for someone in a browser, who has no flags to give.
func (r *Run) sentence(n eval.Note) string {
	if n.Kind == eval.NoteHoldoutConcealed {
		return "The holdout's texts are hidden; `" + r.Command("show "+r.Ref+" --reveal") + "` shows them."
	}
	return report.WithCommands(report.Sentence(n), r.Command)
}

func (r *Run) sentences(keep func(eval.Note) bool) (sentences []string) {
	for _, note := range r.Notes() {
		if keep(note) {
			sentences = append(sentences, r.sentence(note))
		}
	}
	return sentences
}

// bannerNotes returns the notes of a run's page. One that is going on needs no reason to be undecided.
func (r *Run) bannerNotes(goingOn bool) []string {
	notes := r.sentences(func(n eval.Note) bool { return !n.IsWarning() && (!goingOn || n.Kind != eval.NoteUndecided) })
	if r.IsTraffic() { // it has no gate to give reasons
		notes = nil
	}
	return r.withOtherSuite(notes)
}

// Remarks say how people's labels bear on the run.
func (r *Run) Remarks() []string {
	return r.withOtherSuite(r.sentences(func(n eval.Note) bool { return n.Kind == eval.NoteLaterReviews }))
}

// Faults say why people's reviews were left out.
func (r *Run) Faults() []string {
	return r.sentences(func(n eval.Note) bool { return n.Kind == eval.WarnReviewsUnread })
}

func (r *Run) withOtherSuite(sentences []string) []string {
	if r.otherSuite == "" {
		return sentences
	}
	return append(sentences, r.otherSuite)
}

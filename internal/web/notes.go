package web

import (
	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/store"
)

// notes words the run's notes for someone in a browser, who has no flags to give.
func (r *Run) notes(keep func(eval.Note) bool) (notes []document.Note) {
	for _, note := range r.Notes() {
		switch {
		case !keep(note):
		case note.Kind == eval.NoteHoldoutConcealed:
			reveal := hint.Gavel("show", r.Ref).Switch("reveal")
			notes = append(notes, document.Sayf("The holdout's texts are hidden; %s shows them.", reveal))
		default:
			notes = append(notes, report.NoteOf(note))
		}
	}
	return notes
}

// bannerNotes returns the notes of a run's page. One that is going on needs no reason to be undecided, and no
// advice. Traffic has no gate, so it has only warnings.
func (r *Run) bannerNotes(goingOn bool) []document.Note {
	notes := r.withOtherSuite(r.notes(func(n eval.Note) bool {
		return !n.IsWarning() && !r.IsTraffic() && (!goingOn || n.Kind != eval.NoteUndecided)
	}))
	notes = append(notes, r.notes(eval.Note.IsWarning)...)
	if goingOn || r.IsTraffic() {
		return notes
	}
	if store.IsRef(r.Name) {
		return append(notes, r.Steps()...)
	}
	return append(notes, r.stepsForFile()...)
}

// stepsForFile words the next steps for a run file, whose run can be continued only in the store that made it.
func (r *Run) stepsForFile() []document.Note {
	steps := r.Steps()
	for i, step := range steps {
		if step.Command == nil {
			continue
		}
		if _, resumes := step.Command.Flag("resume"); resumes {
			steps[i] = document.Stepf("%s a new run of the job that wrote this file.", step.Message)
		}
	}
	return steps
}

// Remarks say how people's labels bear on the run.
func (r *Run) Remarks() []document.Note {
	return r.withOtherSuite(r.notes(func(n eval.Note) bool { return n.Kind == eval.NoteLaterReviews }))
}

// Faults say why people's reviews were left out.
func (r *Run) Faults() []string {
	unread := r.notes(func(n eval.Note) bool { return n.Kind == eval.WarnReviewsUnread })
	return document.Texts(unread, document.Warning, r.Command)
}

func (r *Run) withOtherSuite(notes []document.Note) []document.Note {
	if r.otherSuite == "" {
		return notes
	}
	return append(notes, document.Sayf("%s", r.otherSuite))
}

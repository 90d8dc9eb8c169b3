package project

import (
	"context"
	"slices"
	"strconv"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/summary"
)

// Notes returns how the run differs from a plain, whole, live one, and then its warnings.
func (r *Run) Notes() []eval.Note {
	return slices.Concat(
		r.gateNotes(),
		r.repeated,
		r.makingNotes(),
		baselineNotes(r.Header.Baseline),
		r.holdoutNotes(),
		r.reviewNotes(),
		r.warnings(),
	)
}

func (r *Run) gateNotes() (notes []eval.Note) {
	if r.StoppedEarly() {
		notes = append(notes, eval.Note{Kind: eval.NoteStoppedEarly, Text: r.Gate.Reason})
	} else if r.Gate.Reason != "" {
		notes = append(notes, eval.Note{Kind: eval.NoteUndecided, Text: r.Gate.Reason})
	}
	if r.PartlyDrawn() {
		undrawn := map[string]int{}
		for name, t := range r.Summary.Buckets {
			undrawn[name] = t.NotRun
		}
		notes = append(notes, eval.Note{Kind: eval.NoteNotDrawn, ByBucket: undrawn})
	}
	return notes
}

// noteRepeats notes the answers that many questions got.
func (r *Run) noteRepeats(ctx context.Context) error {
	r.repeated = nil
	for _, repeat := range r.Summary.Repeats() {
		if err := r.noteRepeat(ctx, repeat); err != nil {
			return err
		}
	}
	return nil
}

// noteRepeat reads the answer's text from a case that may be shown.
func (r *Run) noteRepeat(ctx context.Context, repeat *summary.Repeat) error {
	note := eval.Note{Kind: eval.NoteSameAnswer, Count: repeat.Questions}
	note.Names = make([]string, len(repeat.Cases))
	for i, c := range repeat.Cases {
		note.Names[i] = c.ID
	}
	mayShow := func(c *summary.Case) bool { return c.Split != eval.Holdout || r.Revealed() }
	if i := slices.IndexFunc(repeat.Cases, mayShow); i >= 0 {
		trials, err := r.Recorded().Case(ctx, repeat.Cases[i].ID)
		if err != nil {
			return err
		}
		for _, t := range trials {
			if t.Number == repeat.Trials[i] && t.Answer != nil {
				note.Text = t.Answer.Text
			}
		}
	}
	r.repeated = append(r.repeated, note)
	return nil
}

func (r *Run) makingNotes() (notes []eval.Note) {
	h := r.Header
	if h.Replay != "" {
		notes = append(notes, eval.Note{Kind: eval.NoteReplay, Text: h.Replay})
	}
	if h.AnswersFrom != "" {
		notes = append(notes, eval.Note{Kind: eval.NoteAnswersFrom, Text: h.AnswersFrom})
	}
	unfinished := r.Where(func(c *summary.Case) bool {
		return h.Simulator != nil && slices.ContainsFunc(c.Results, func(t summary.Result) bool { return t.MetMaxTurns })
	})
	if len(unfinished) > 0 {
		notes = append(notes, eval.Note{Kind: eval.NoteMetMaxTurns, Count: len(unfinished)})
	}
	if len(h.Examples) > 0 {
		notes = append(notes, eval.Note{Kind: eval.NoteExamples, Names: h.Examples})
	}
	if len(h.LeftOut) > 0 {
		notes = append(notes, eval.Note{Kind: eval.NoteLeftOut, ByBucket: h.LeftOut})
	}
	return notes
}

// baselineNotes name the run's baseline, and the cases that no rule holds against it.
func baselineNotes(b *eval.Baseline) []eval.Note {
	if b == nil {
		return nil
	}
	notes := []eval.Note{{Kind: eval.NoteBaselineFile, Text: b.Ref}}
	if b.Ref == strconv.FormatInt(b.Run, 10) {
		notes[0].Kind = eval.NoteBaselineRun
	}
	if len(b.Removed) > 0 {
		notes = append(notes, eval.Note{Kind: eval.NoteRemoved, Names: b.Removed})
	}
	if len(b.Edited) > 0 {
		notes = append(notes, eval.Note{Kind: eval.NoteEdited, Names: b.Edited})
	}
	if b.Added > 0 {
		notes = append(notes, eval.Note{Kind: eval.NoteAdded, Count: b.Added})
	}
	return notes
}

func (r *Run) holdoutNotes() (notes []eval.Note) {
	if r.Header.HeldOut > 0 {
		notes = append(notes, eval.Note{Kind: eval.NoteHoldoutLeftOut, Count: r.Header.HeldOut})
	}
	if r.Summary.Splits[eval.Holdout] != nil && !r.Revealed() {
		notes = append(notes, eval.Note{Kind: eval.NoteHoldoutConcealed})
	}
	return notes
}

func (r *Run) reviewNotes() (notes []eval.Note) {
	if later := r.Summary.Reviews.Later; later > 0 && !r.Header.IsTraffic() {
		notes = append(notes, eval.Note{Kind: eval.NoteLaterReviews, Count: later})
	}
	if end := r.Header.End; end != nil && end.FirstDecision != "" {
		notes = append(notes, eval.Note{Kind: eval.NoteFirstDecision, Text: string(end.FirstDecision)})
	}
	return notes
}

func (r *Run) warnings() (notes []eval.Note) {
	recorded := r.Header.Warnings
	if end := r.Header.End; end != nil {
		recorded = slices.Concat(recorded, end.Warnings)
	}
	for _, warning := range recorded {
		notes = append(notes, r.Header.WarningNote(warning))
	}
	for _, name := range r.otherJudges {
		notes = append(notes, eval.Note{Kind: eval.WarnOtherJudge, Text: name, Names: r.Summary.Usage.Judge.Models})
	}
	if lapsed := r.Summary.Reviews.Lapsed; len(lapsed) > 0 {
		notes = append(notes, eval.Note{Kind: eval.WarnReviewsLapsed, Lapsed: lapsed})
	}
	if aside := r.Header.SetAside; len(aside) > 0 {
		notes = append(notes, eval.Note{Kind: eval.WarnLabelsSetAside, SetAside: aside})
	}
	if r.reviewsErr != nil {
		notes = append(notes, eval.Note{Kind: eval.WarnReviewsUnread, Text: r.reviewsErr.Error()})
	}
	if r.sampleErr != nil {
		notes = append(notes, eval.Note{Kind: eval.WarnSampleUnread, Text: r.sampleErr.Error()})
	}
	return notes
}

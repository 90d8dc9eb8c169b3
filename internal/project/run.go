package project

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/gate"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/media"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/store"
	"github.com/gavel-eval/gavel/internal/summary"
)

// A Run is a run as it stands today. Nothing may change it, so it can be shared.
type Run struct {
	// Header has today's reviews, and today's decision in its ending.
	Header  *eval.Header
	Summary *summary.Summary
	Gate    *gate.Result
	// Shown holds the figures that people see: the summary's or, for a quick run, those of its draw.
	Shown *summary.Summary
	// Traffic is nil unless the run is stored production traffic.
	Traffic *store.TrafficRun

	// Ref names the run as an argument of a Command, which works from where the user is.
	Ref     string
	Command hint.Face
	// Files finds the bytes of the files that its trials name.
	Files media.Library

	source eval.Run
	opt    OpenOptions
	// reviewsErr and sampleErr say why those labels are left out.
	reviewsErr, sampleErr error
	// otherJudges names the criteria that were calibrated with other models than those that replied.
	otherJudges []string
	// repeated is the note on an answer that many questions got, if there is one.
	repeated []eval.Note
}

func (r *Run) setHeader(h *eval.Header) {
	r.Header = h
	if !r.opt.Reveal {
		r.Header = h.Conceal()
	}
}

func (r *Run) decide(s *summary.Summary) {
	r.Summary, r.Shown, r.Gate = s, s, gate.Decide(s)
	if r.PartlyDrawn() {
		r.Shown = s.Drawn()
	}
	r.distrustOtherJudges()
	basis := basisOf(r.Header.Reviews)
	if r.reviewsErr != nil && takesReviews(r.Header) {
		basis = unknownBasis
		if r.Gate.Decision == eval.Passed {
			r.Gate.Decision, r.Gate.Reason = eval.Undecided, "people's reviews cannot be read"
		}
	}
	if end := r.Header.End; end != nil && !r.Header.IsTraffic() {
		r.Header.End = withDecision(*end, r.Gate.Decision)
		r.Header.End.Passed, r.Header.End.Trials, r.Header.End.Basis = s.Total.Pass, s.Total.Trials, basis
	}
}

// withDecision returns an ending with today's decision, and with the first one if that was another.
func withDecision(end eval.End, today eval.Decision) *eval.End {
	end.FirstDecision, end.Decision = cmp.Or(end.FirstDecision, end.Decision), today
	if end.FirstDecision == today {
		end.FirstDecision = ""
	}
	return &end
}

// amending decides the run from the figures that it had under other labels.
func (r *Run) amending(ctx context.Context, earlier *summary.Summary) (*Run, error) {
	s, err := earlier.Amended(ctx, r.Recorded(), r.Header)
	if err != nil {
		return nil, err
	}
	r.decide(s)
	return r, r.noteRepeats(ctx)
}

// SharingReviews returns the older of two runs that are held against each other, under the reviews of
// both. Otherwise an answer that did not change would count as broken once a person had failed it.
// Where they differ, the newer run's hold.
func (r *Run) SharingReviews(ctx context.Context, newer *eval.Header) (*Run, error) {
	return r.withReviews(ctx, slices.Concat(r.Header.Reviews, newer.Reviews))
}

// InheritingReviews is [Run.SharingReviews] for the newer run.
func (r *Run) InheritingReviews(ctx context.Context, older *eval.Header) (*Run, error) {
	// A review that names only a text says nothing of another run's answer.
	namesOnlyText := func(l eval.Label) bool { return eval.IsTextDigest(l.Digest) }
	inherited := slices.DeleteFunc(slices.Clone(older.Reviews), namesOnlyText)
	return r.withReviews(ctx, slices.Concat(inherited, r.Header.Reviews))
}

func (r *Run) withReviews(ctx context.Context, reviews []eval.Label) (*Run, error) {
	if len(summary.ReviewedAnew(r.Header.Reviews, reviews)) == 0 {
		return r, nil
	}
	other, h := *r, r.Header.Copy()
	h.SetReviews(reviews)
	other.setHeader(h)
	return other.amending(ctx, r.Summary)
}

// Resume returns the command that continues this very run, whatever has been run since.
func (r *Run) Resume() hint.Command {
	if _, isStored := r.source.(*store.Run); isStored {
		return hint.Resume(r.Header.ID)
	}
	return hint.Resume(ByUID(r.Header.UID)) // its id may be another run's here
}

// Revealed reports whether the run shows the texts of its holdout cases.
func (r *Run) Revealed() bool { return r.opt.Reveal }

// PartlyDrawn reports whether this is a quick run that left trials out.
func (r *Run) PartlyDrawn() bool { return r.Header.Quick != nil && r.Summary.Total.NotRun > 0 }

// StoppedEarly reports whether such a run needed no more trials to be decided.
func (r *Run) StoppedEarly() bool { return r.PartlyDrawn() && r.Gate.Decision != eval.Undecided }

// Answered returns the time of a case's answer: its own in traffic, and else the run's start.
// It is zero in traffic that was exported, which keeps no times.
func (r *Run) Answered(id string) time.Time {
	if !r.Header.IsTraffic() {
		return r.Header.Started
	}
	if position, planned := r.Header.Position(id); planned && r.Traffic != nil {
		return r.Traffic.Entries[position].Time
	}
	return time.Time{}
}

// Resolved returns the run's trials as they count: with people's reviews in place of the judge's grades.
func (r *Run) Resolved() eval.Run {
	return &view{source: r.source, header: r.Header, reveal: r.opt.Reveal, resolve: true}
}

// Recorded returns the run's trials with the graders' own grades, as a run file keeps them.
func (r *Run) Recorded() eval.Run {
	return &view{source: r.source, header: r.Header, reveal: r.opt.Reveal}
}

// ForRater is [Run.Recorded] with the holdout revealed, for a person who decides its answers.
func (r *Run) ForRater() eval.Run { return &view{source: r.source, header: r.Header, reveal: true} }

// Case returns the finished trials of one case, as they count.
func (r *Run) Case(ctx context.Context, id string) ([]*eval.Trial, error) {
	if r.Summary.Case(id) == nil {
		ids := make([]string, len(r.Header.Plan))
		for i := range ids {
			ids[i] = r.Header.Plan[i].ID
		}
		return nil, problem.Errorf("%s has no case %q; %s", r.Header.Name(), id, problem.Suggest(id, ids))
	}
	trials, err := r.Resolved().Case(ctx, id)
	return append([]*eval.Trial{}, trials...), err
}

// Trials yields every finished trial as it counts, in the order of the plan.
func (r *Run) Trials(ctx context.Context) iter.Seq2[*eval.Trial, error] {
	return r.Resolved().Trials(ctx)
}

// TrialsOf is [Run.Trials] for the given cases.
func (r *Run) TrialsOf(ctx context.Context, cases []*summary.Case) iter.Seq2[*eval.Trial, error] {
	return func(yield func(*eval.Trial, error) bool) {
		for _, c := range cases {
			trials, err := r.Case(ctx, c.ID)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, t := range trials {
				if !yield(t, nil) {
					return
				}
			}
		}
	}
}

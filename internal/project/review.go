package project

import (
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/label"
	"github.com/gavel-eval/gavel/internal/problem"
)

// ApplyReviews lays the reviews in the label files over those that the header has, and returns the number
// that are new or changed. Only the header in memory changes.
func ApplyReviews(files *label.Files, h *eval.Header) (changed int, err error) {
	if !slices.ContainsFunc(h.Graders, Reviewable) && h.Comparing == nil {
		return 0, nil
	}
	items, err := files.Items(label.Review)
	if err != nil {
		return 0, err
	}
	reviews, index := slices.Clone(h.Reviews), map[eval.LabelKey]int{}
	for i, r := range reviews {
		index[r.LabelKey] = i
	}
	for _, it := range items {
		position, planned := h.Position(it.Case.ID)
		if !planned || !it.Reference.Decided() && !it.Split() {
			continue
		}
		if it.IsPair() && h.Comparing == nil || !it.IsPair() && !slices.Contains(h.Plan[position].Graders, it.Criterion) {
			continue
		}
		r := it.Grade()
		i, known := index[r.LabelKey]
		if !known {
			i, reviews = len(reviews), append(reviews, eval.Label{})
		}
		if verdictOf(reviews[i]) != verdictOf(r) {
			changed++
		}
		reviews[i] = r
	}
	h.SetReviews(reviews)
	return changed, nil
}

func verdictOf(l eval.Label) string {
	return label.Verdict{Outcome: l.Outcome, Level: l.Level}.String()
}

// Reviewable reports whether a person can decide in place of the grader. What code checks is not a
// matter of opinion.
func Reviewable(g *eval.GraderInfo) bool {
	return g != nil && (g.Kind == eval.Criterion || g.Kind == eval.SignOff)
}

// AddSample gives a header people's labels of a random sample of the run.
func AddSample(files *label.Files, h *eval.Header) error {
	if !slices.ContainsFunc(h.Graders, Reviewable) {
		return nil
	}
	items, err := files.Items(label.Chosen, label.Random)
	h.Sample = nil
	for _, it := range items {
		if !it.IsPair() && it.Reference.Decided() && it.Samples(h) {
			h.Sample = append(h.Sample, it.Grade())
		}
	}
	return err
}

// A Review is a person's grade of a trial, in place of the judge's.
type Review struct {
	Criterion string
	// Verdict is pass, fail or a level, as the person typed it.
	Verdict     string
	Rater, Note string
	// Triage is "", or what kind of failure it is: see [label.AppBug].
	Triage string
	// Settles ends a difference between reviewers.
	Settles bool
}

// Readable says why a trial has no answer that a person could read.
func Readable(t *eval.Trial) error {
	switch {
	case t.Error != "":
		return problem.Errorf(
			"the app gave no answer to case %q, so there is nothing to review; retry with `gavel run --resume`",
			t.CaseID,
		)
	case t.Case == nil || t.Answer == nil:
		return problem.Errorf(
			"this run holds no texts for case %q; review the stored run, or a run file written with --reveal",
			t.CaseID,
		)
	}
	return nil
}

// ReviewsOf returns the reviews of a subject, with any that settled it last. Choices name the answers as the subject does.
func ReviewsOf(files *label.Files, s *label.Subject) (reviews []*label.Label, err error) {
	items, err := files.Items(label.Review)
	key := s.Key()
	for _, it := range items {
		if it.Case.ID != key.Case || it.Key() != key {
			continue
		}
		for _, l := range append(it.Labels, it.Settled) {
			if l != nil {
				reviews = append(reviews, l.About(s))
			}
		}
	}
	return reviews, err
}

// RecordReview writes a decision on a trial, which must have its texts. The receipt is for [label.Files.Undo].
func RecordReview(files *label.Files, h *eval.Header, t *eval.Trial, d Review) (receipt string, err error) {
	var names []string
	if position, ok := h.Position(t.CaseID); ok {
		names = slices.DeleteFunc(
			slices.Clone(h.Plan[position].Graders),
			func(name string) bool { return !Reviewable(h.Grader(name)) },
		)
	}
	switch {
	case !slices.Contains(names, d.Criterion) && slices.ContainsFunc(t.Preferences, func(p eval.Preference) bool { return p.Criterion == d.Criterion }):
		return "", problem.Errorf(
			"%s compares two answers; decide the pair with `gavel compare BASELINE RUN CASE --prefer old|new|tie`",
			d.Criterion,
		)
	case !slices.Contains(names, d.Criterion):
		return "", problem.Errorf(
			"case %q has no criterion %q for a person to decide; %s",
			t.CaseID,
			d.Criterion,
			problem.Suggest(d.Criterion, names),
		)
	}
	if err := Readable(t); err != nil {
		return "", err
	}
	verdict, err := label.Parse(d.Verdict, h.Grader(d.Criterion))
	if err != nil {
		return "", problem.Errorf("the verdict %w", err)
	}
	if !verdict.Decided() {
		return "", problem.Errorf("a review must decide; give pass, fail or a level")
	}
	return files.Append(&label.Label{
		Subject: label.Subject{Case: t.Case, Criterion: d.Criterion, Answer: t.Answer}, Verdict: verdict,
		Rater: d.Rater, Note: d.Note, Origin: label.Review, Run: h.UID, Triage: d.Triage, Settles: d.Settles,
	})
}

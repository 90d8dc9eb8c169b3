package project

import (
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/label"
	"github.com/gavel-eval/gavel/internal/problem"
)

// applyReviews lays the reviews in the label files over those that the header has. Only the header in
// memory changes. Which of them apply to the run's answers is for its summary to say.
func applyReviews(files *label.Files, h *eval.Header) error {
	if !takesReviews(h) {
		return nil
	}
	set, err := files.For(h).Load(label.Review)
	if err != nil {
		return err
	}
	reviews, index := slices.Clone(h.Reviews), map[eval.LabelKey]int{}
	for i, r := range reviews {
		index[r.LabelKey] = i
	}
	for _, it := range set.Items {
		if !it.Reference.Decided() && !it.Split() || !asksFor(h, it.Key()) {
			continue
		}
		r := it.Grade(h)
		before := h.Review(r.LabelKey)
		r.Later = before == nil || before.Later || !before.SameVerdict(&r)
		if i, known := index[r.LabelKey]; known {
			reviews[i] = r
		} else {
			reviews = append(reviews, r)
		}
	}
	h.SetReviews(reviews)
	h.Outdated = slices.DeleteFunc(set.Outdated, func(key eval.LabelKey) bool { return !asksFor(h, key) })
	h.SetAside = set.SetAside
	return nil
}

// asksFor reports whether the run has a grade, or a preference, of the key's case and criterion.
func asksFor(h *eval.Header, key eval.LabelKey) bool {
	position, planned := h.Position(key.Case)
	if eval.IsPairDigest(key.Digest) {
		return planned && h.Comparing != nil
	}
	return planned && slices.Contains(h.Plan[position].Graders, key.Criterion)
}

// Reviewable reports whether a person can decide in place of the grader. What code checks is not a
// matter of opinion.
func Reviewable(g *eval.GraderInfo) bool {
	return g != nil && (g.Kind == eval.Criterion || g.Kind == eval.SignOff)
}

// addSample gives a header people's labels of a random sample of the run.
func addSample(files *label.Files, h *eval.Header) error {
	if !slices.ContainsFunc(h.Graders, Reviewable) {
		return nil
	}
	items, err := files.For(h).Items(label.Chosen, label.Random)
	h.Sample = nil
	for _, it := range items {
		if !it.IsPair() && it.Reference.Decided() && it.Samples(h) {
			h.Sample = append(h.Sample, it.Grade(h))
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
func Readable(h *eval.Header, t *eval.Trial) error {
	switch {
	case t.Error != "" && len(t.Grades) == 0:
		return problem.Errorf("case %q got no answer, so there is nothing to review; retry with %s",
			t.CaseID, hint.Resume(h.ID))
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
			"%s compares two answers; decide the pair with %s",
			d.Criterion,
			hint.Gavel("compare", "BASELINE", "RUN", "CASE").With("prefer", "SIDE"),
		)
	case !slices.Contains(names, d.Criterion):
		return "", problem.Errorf(
			"case %q has no criterion %q for a person to decide; %s",
			t.CaseID,
			d.Criterion,
			problem.Suggest(d.Criterion, names),
		)
	}
	if err := Readable(h, t); err != nil {
		return "", err
	}
	files = files.For(h)
	rubric, err := files.Rubric(d.Criterion, false)
	if err != nil {
		return "", problem.Errorf("%w", err)
	}
	verdict, err := label.Parse(d.Verdict, rubric)
	if err != nil {
		return "", problem.Errorf("the verdict %w", err)
	}
	if !verdict.Decided() {
		return "", problem.Errorf("a review must decide; give pass, fail or a level")
	}
	return appendReview(files, &label.Label{
		Subject: label.Subject{Case: t.Case, Criterion: d.Criterion, Answer: t.Answer}, Verdict: verdict,
		Rater: d.Rater, Note: d.Note, Origin: label.Review, Run: h.UID, Triage: d.Triage, Settles: d.Settles,
		CorrectsJudge: contradicts(t.Grade(d.Criterion), verdict.Outcome),
	})
}

// contradicts reports whether the judge's own verdict was the other one. g may be nil.
func contradicts(g *eval.Grade, outcome eval.Outcome) bool {
	if g == nil {
		return false
	}
	judged := g.Outcome
	if g.Override != nil {
		judged = g.Override.Outcome
	}
	return judged.Resolved() && judged != outcome
}

func appendReview(files *label.Files, l *label.Label) (receipt string, err error) {
	if err := files.CheckSettled(l); err != nil {
		return "", err
	}
	return files.Append(l)
}

package label

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/problem"
)

// An Item is an answer, or a pair, with all that was said of it by one criterion. Reviews and a
// model's labels make items of their own.
type Item struct {
	Subject
	// Origin is Review or Model; for people's other labels, Random if any is, or else Chosen if any is.
	Origin Origin
	// Labels holds each rater's latest label, in the order of their first. Choices name the answers as Subject does.
	Labels []*Label
	// Settled is the latest label that settles the item, or nil. It is not among Labels. It takes the place
	// of the labels before it, and counts beside those after it.
	Settled *Label
	// Overruled counts the labels with no rater that a different one, also with none, replaced.
	Overruled int
	// Runs are those whose samples hold the item.
	Runs  []string
	Given *Given
	// Place is that of the first row.
	Place problem.Place

	// Reference is the majority of the labels that count; on a scale, the level nearest to their mean.
	// It is the zero value where the raters are split, or none gave a verdict. Reviewers on both sides
	// of a scale's pass mark are split.
	Reference Verdict
	// Mean is the mean level of those labels. It is nil unless all verdicts are levels.
	Mean *float64

	key eval.LabelKey
	// ratedIn holds each rater, in lower case, with a run in whose sample they labelled it.
	ratedIn [][2]string
	// complete is set if Gavel wrote any row, so that the subject is all that the raters saw.
	complete bool
}

func newItem(first *Label, key eval.LabelKey) *Item {
	it := &Item{Subject: first.Subject, Origin: first.Origin, Place: first.Place, key: key}
	it.add(first)
	return it
}

// Digest returns the digest in the item's [Subject.Key], without working it out again.
func (it *Item) Digest() string { return it.key.Digest }

// voices returns the labels that count: all, or else the settling one and those given after it.
func (it *Item) voices() []*Label {
	if it.Settled == nil {
		return it.Labels
	}
	isSettled := func(l *Label) bool { return !cmp.Or(l.repeats, l).after(it.Settled) }
	later := slices.DeleteFunc(slices.Clone(it.Labels), isSettled)
	own := slices.IndexFunc(later, func(l *Label) bool { return strings.EqualFold(l.Rater, it.Settled.Rater) })
	switch {
	case own < 0:
		return append([]*Label{it.Settled}, later...)
	case later[own].Verdict.Decided():
		return later
	}
	return it.Labels // whoever settled it can no longer tell
}

// Settlement returns the label that settles the item, or nil if there is none or a later label has undone it.
func (it *Item) Settlement() *Label {
	if it.Disputed() || !slices.Contains(it.voices(), it.Settled) {
		return nil
	}
	return it.Settled
}

// Deciding returns the rows that an edit must change in order to change the reference. Where there is no
// reference, they are all that count.
func (it *Item) Deciding() []*Label {
	return slices.DeleteFunc(slices.Clone(it.voices()), func(l *Label) bool {
		isOutvoted := l.Verdict.Outcome != it.Reference.Outcome || l.Verdict.Choice != it.Reference.Choice
		return !l.Verdict.Decided() || it.Reference.Decided() && isOutvoted
	})
}

// objects reports whether the item was written by hand, and keeps its answer from passing.
func (it *Item) objects() bool {
	return !it.complete && (it.Reference.Outcome == eval.Fail || it.Split())
}

// Split reports whether the item waits for someone to settle it.
func (it *Item) Split() bool {
	return !it.Reference.Decided() && slices.ContainsFunc(it.voices(), func(l *Label) bool { return l.Verdict.Decided() })
}

// Disputed reports whether raters differ, evenly or not, and nobody has settled it since.
func (it *Item) Disputed() bool {
	said := map[string]bool{}
	for _, l := range it.voices() {
		if l.Verdict.Decided() {
			said[l.Verdict.String()] = true
		}
	}
	return len(said) > 1
}

// By returns a rater's label, or nil. Names are compared without regard to case.
func (it *Item) By(rater string) *Label {
	for _, l := range it.Labels {
		if strings.EqualFold(l.Rater, rater) {
			return l
		}
	}
	return nil
}

// HasHeard reports whether a rater has labelled or settled the item.
func (it *Item) HasHeard(rater string) bool {
	return it.By(rater) != nil || it.Settled != nil && strings.EqualFold(it.Settled.Rater, rater)
}

// WasRatedIn reports whether a rater labelled the item in a sample of this run.
func (it *Item) WasRatedIn(run, rater string) bool {
	return slices.Contains(it.ratedIn, [2]string{strings.ToLower(rater), run})
}

// Samples reports whether the item is in a random sample of the run, or of the run whose answers it graded.
func (it *Item) Samples(h *eval.Header) bool {
	return slices.ContainsFunc(it.Runs, func(run string) bool { return namesRun(run, h) })
}

func namesRun(name string, h *eval.Header) bool {
	return name != "" && slices.Contains([]string{h.UID, strconv.FormatInt(h.ID, 10), h.AnswersUID, h.AnswersFrom}, name)
}

// Grade returns the reference as a header keeps it. Its outcome is unknown where there is none.
//
// Rows that were written by hand may leave out what their rater saw, such as the context or the tool calls.
// They are taken at their word in the run that they name. Elsewhere they can hold back an answer that
// has more, and cannot pass it.
func (it *Item) Grade(h *eval.Header) eval.Label {
	var raters, notes, runs []string
	ofRun := it.Samples(h)
	if it.Split() {
		notes = append(notes, "They differ, so someone must settle it.")
	}
	for _, l := range it.voices() {
		ofRun = ofRun || l.Run != "" && (l.Run == h.UID || l.Run == h.AnswersUID) // an id may be another store's
		if l.Run != "" && !slices.Contains(runs, l.Run) {
			runs = append(runs, l.Run)
		}
		if l.Rater != "" {
			raters = append(raters, l.Rater)
		}
		if l.Note != "" {
			notes = append(notes, l.Note)
		}
	}
	outcome := cmp.Or(it.Reference.Outcome, eval.Unknown)
	if it.IsPair() {
		outcome = eval.PairOutcome(string(it.Reference.Choice), it.Answer, it.AnswerB)
	}
	key := it.key
	if it.objects() || !it.complete && ofRun {
		key.Digest = eval.OpenDigest(key.Digest)
	}
	return eval.Label{
		LabelKey: key, Outcome: outcome, Level: it.Reference.Level, Runs: runs,
		Rater: strings.Join(raters, ", "), Note: strings.Join(notes, " "),
	}
}

func (it *Item) add(l *Label) {
	if l.swapped(&it.Subject) {
		l.Verdict.Choice = l.Verdict.Choice.Swapped()
		if l.Given != nil {
			slices.Reverse(l.Given.Verdicts)
			for i, v := range l.Given.Verdicts {
				l.Given.Verdicts[i].Choice = v.Choice.Swapped()
			}
		}
	}
	if l.Case.Split == Control {
		it.Case.Split = Control
	}
	if l.Origin == Random || it.Origin == Doubtful {
		it.Origin = l.Origin
	}
	if l.Origin == Random || l.Origin == Doubtful {
		if l.Run != "" {
			it.ratedIn = append(it.ratedIn, [2]string{strings.ToLower(l.Rater), l.Run})
		}
		if l.Run != "" && !slices.Contains(it.Runs, l.Run) {
			it.Runs = append(it.Runs, l.Run)
		}
	}
	l.Subject, it.Given = it.Subject, cmp.Or(l.Given, it.Given) // the texts are kept once
	it.complete = it.complete || !l.byHand
	it.hear(l)
}

// hear takes a label in place of its rater's earlier one.
func (it *Item) hear(l *Label) {
	switch earlier := it.By(l.Rater); {
	case l.Verdict == Verdict{}:
	case l.Settles && l.Verdict.Decided():
		if it.Settled == nil || l.follows(it.Settled) {
			it.Settled = l
		}
	case earlier == nil:
		it.Labels = append(it.Labels, l)
	case l.follows(earlier):
		if l.Rater == "" && l.Time.IsZero() && l.Verdict.String() != earlier.Verdict.String() {
			it.Overruled++
		}
		// A reviewer who repeats a verdict objects anew. A rater who does has only saved the form again.
		if l.Origin != Review && l.Verdict.String() == earlier.Verdict.String() {
			l.repeats = cmp.Or(earlier.repeats, earlier)
		}
		it.Labels[slices.Index(it.Labels, earlier)] = l
	}
}

// follows reports whether l is later than a label that was read before it. Gavel dates the labels
// that it writes, and they follow undated ones in other files.
func (l *Label) follows(other *Label) bool {
	return l.Place.File == other.Place.File && l.Time.IsZero() || !l.Time.Before(other.Time)
}

// after reports whether l is known to have been given after another label.
func (l *Label) after(other *Label) bool {
	if l.Time.IsZero() || other.Time.IsZero() || l.Time.Equal(other.Time) {
		return l.Place.File == other.Place.File && l.Place.Line > other.Place.Line
	}
	return l.Time.After(other.Time)
}

// withdrawBefore drops what an outdated review had replaced, so that it does not come back to life.
func (it *Item) withdrawBefore(outdated *Label) {
	replaced := func(l *Label) bool {
		byRater := outdated.Settles || strings.EqualFold(l.Rater, outdated.Rater)
		return byRater && l.rubricFingerprint == "" && outdated.after(l)
	}
	it.Labels = slices.DeleteFunc(it.Labels, replaced)
	if it.Settled != nil && replaced(it.Settled) {
		it.Settled = nil
	}
}

func (it *Item) decide() {
	it.Reference, it.Mean = Verdict{}, nil
	votes, n, levels, sum := map[Verdict]int{}, 0, 0, 0
	var scale *eval.GraderInfo
	for _, l := range it.voices() {
		if v := l.Verdict; v.Decided() {
			votes[Verdict{Outcome: v.Outcome, Choice: v.Choice}]++
			n++
			if v.Level != nil {
				levels, sum, scale = levels+1, sum+*v.Level, l.rubric
			}
		}
	}
	if it.Origin == Review && levels > 0 && len(votes) > 1 {
		return // a mean would pass what one of them failed
	}
	if n > 0 && levels == n {
		it.Mean = new(float64(sum) / float64(n))
		it.Reference = nearest(*it.Mean, scale)
		return
	}
	for v, count := range votes {
		if 2*count > n {
			it.Reference = v
		}
	}
}

// nearest returns the level nearest to a score, the lower of two. Exactly between a level that
// fails and one that passes, it returns the zero value.
func nearest(score float64, info *eval.GraderInfo) Verdict {
	distance := func(level int) float64 { return math.Abs(float64(level) - score) }
	level := slices.MinFunc(info.Levels, func(a, b int) int { return cmp.Compare(distance(a), distance(b)) })
	if level < info.PassAt && distance(level) == distance(info.PassAt) {
		return Verdict{}
	}
	return AtLevel(level, info)
}

package label

import (
	"cmp"
	"iter"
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
	// Origin is Review or Model; for people's other labels, Random if any is, or else Chosen.
	Origin Origin
	// Labels holds each rater's latest label, in the order of their first. Choices name the answers as Subject does.
	Labels []*Label
	// Settled is the latest label that settles the item, or nil. It is not among Labels.
	Settled *Label
	// Overruled counts the labels with no rater that a different one, also with none, replaced.
	Overruled int
	// Runs are those whose random samples hold the item.
	Runs  []string
	Given *Given
	// Place is that of the first row.
	Place problem.Place

	// Reference is the settling label, or else the majority; on a scale, the level nearest to the
	// mean. It is the zero value where the raters are split, or none gave a verdict.
	Reference Verdict
	// Mean is the mean level, or the settling one. It is nil unless all verdicts are levels.
	Mean *float64
}

// Split reports whether the item waits for someone to settle it.
func (it *Item) Split() bool {
	return !it.Reference.Decided() && slices.ContainsFunc(it.Labels, func(l *Label) bool { return l.Verdict.Decided() })
}

// Disputed reports whether raters differ, evenly or not, and nobody has settled it.
func (it *Item) Disputed() bool {
	said := map[string]bool{}
	for _, l := range it.Labels {
		if l.Verdict.Decided() {
			said[l.Verdict.String()] = true
		}
	}
	return len(said) > 1 && it.Settled == nil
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

// Samples reports whether the item is in a random sample of the run, or of the run whose answers it graded.
func (it *Item) Samples(h *eval.Header) bool {
	names := []string{h.UID, strconv.FormatInt(h.ID, 10), h.AnswersUID, h.AnswersFrom}
	return slices.ContainsFunc(it.Runs, func(run string) bool { return slices.Contains(names, run) })
}

// Grade returns the reference as a header keeps it. Its outcome is unknown where there is none.
func (it *Item) Grade() eval.Label {
	deciding := it.Labels
	if it.Settled != nil {
		deciding = []*Label{it.Settled}
	}
	var raters, notes []string
	if it.Split() {
		notes = append(notes, "They differ, so someone must settle it.")
	}
	for _, l := range deciding {
		if l.Rater != "" {
			raters = append(raters, l.Rater)
		}
		if l.Note != "" {
			notes = append(notes, l.Note)
		}
	}
	outcome := cmp.Or(it.Reference.Outcome, eval.Unknown)
	if it.IsPair() {
		outcome = eval.PairOutcome(string(it.Reference.Choice), it.Answer.Text, it.AnswerB.Text)
	}
	return eval.Label{
		LabelKey: it.Key(), Outcome: outcome, Level: it.Reference.Level,
		Rater: strings.Join(raters, ", "), Note: strings.Join(notes, " "),
	}
}

// Items reads the labels of the given origins, or of all, and groups them in the order of the files.
func (f *Files) Items(origins ...Origin) ([]*Item, error) { return f.Group(f.Read(origins...)) }

// Group is [Files.Items] for any labels.
func (f *Files) Group(labels iter.Seq2[*Label, error]) ([]*Item, error) {
	type key struct {
		eval.LabelKey
		origin   Origin
		question string
	}
	var items []*Item
	var problems problem.List
	index := map[key]*Item{}
	for l, err := range labels {
		if problems.Add(err) {
			continue
		}
		k := key{l.Key(), l.Origin, ""}
		if l.Origin.Certifies() {
			k.origin = Chosen
		}
		if l.Origin != Review { // two files may both count their ids from 1
			k.question = l.Case.Question()
		}
		if index[k] == nil {
			index[k] = &Item{Subject: l.Subject, Origin: k.origin, Place: l.Place}
			items = append(items, index[k])
		}
		index[k].add(l)
	}
	for _, it := range items {
		if info, err := f.Criterion(it.Criterion, it.IsPair()); !problems.Add(err) {
			it.decide(info)
		}
	}
	if err := problems.Err(); err != nil {
		return nil, err
	}
	return items, nil
}

func (it *Item) add(l *Label) {
	if l.IsPair() && l.Answer.Text != it.Answer.Text {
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
	if l.Origin == Random {
		it.Origin = Random
		if l.Run != "" && !slices.Contains(it.Runs, l.Run) {
			it.Runs = append(it.Runs, l.Run)
		}
	}
	l.Subject, it.Given = it.Subject, cmp.Or(l.Given, it.Given) // the texts are kept once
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
		it.Labels[slices.Index(it.Labels, earlier)] = l
	}
}

// follows reports whether l is later than a label that was read before it. Gavel dates the labels
// that it writes, and they follow undated ones in other files.
func (l *Label) follows(other *Label) bool {
	return l.Place.File == other.Place.File && l.Time.IsZero() || !l.Time.Before(other.Time)
}

func (it *Item) decide(info *eval.GraderInfo) {
	labels := it.Labels
	if it.Settled != nil {
		labels = []*Label{it.Settled}
	}
	votes, n, levels, sum := map[Verdict]int{}, 0, 0, 0
	for _, l := range labels {
		if v := l.Verdict; v.Decided() {
			votes[Verdict{Outcome: v.Outcome, Choice: v.Choice}]++
			n++
			if v.Level != nil {
				levels, sum = levels+1, sum+*v.Level
			}
		}
	}
	if n > 0 && levels == n {
		it.Mean = new(float64(sum) / float64(n))
		it.Reference = nearest(*it.Mean, info)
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

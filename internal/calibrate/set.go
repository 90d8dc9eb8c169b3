package calibrate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/dataset"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/label"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/text"
)

// A labelledSet is the labelled answers, or pairs, of one criterion.
type labelledSet struct {
	name string
	info *eval.GraderInfo
	// rubric grades one answer, and pairwise two. One of them is nil.
	rubric   *judge.Criterion
	pairwise *judge.Pairwise

	// answers have a reference. splits have none, since their raters differ.
	answers []*labelledAnswer
	splits  []*label.Outline
	// ratings has the verdicts on each answer that several people labelled, split or not.
	ratings [][]rating
	// anchors counts the labels that are left out because the rubric shows them, and overruled is [label.Item.Overruled].
	anchors, overruled int
	// lacks says, for some answers, what the criterion needs and they do not have.
	lacks map[*labelledAnswer]error
	// fitted counts the labels that are left out because an alignment learnt from them: see [labelledSet.allowForFit].
	fitted int
	// keys holds those that answers have in the record, while answers are being added.
	keys map[string]bool

	// The rest is from the record: see [labelledSet.recall].
	pastMistakes map[string]bool
	undated      []project.LabelBatch
	isDue        bool

	asked tally
}

// A labelledAnswer is a labelled item with what the judge said of it. There may be very many, so it is kept small.
type labelledAnswer struct {
	*label.Outline
	// The fields that follow are taken from the whole item.
	key    string
	digest [8]byte
	// made is when it was labelled. It is zero where that is not known.
	made time.Time
	// overlap is the share of the answer's words that are in its context.
	overlap float64
	// fingerprint is set in the control set, and changes with an edit of the label or its texts.
	fingerprint *string
	// judgeVerdict is what came with the label, and given says that the judge is therefore not asked.
	judgeVerdict *label.Given
	given        bool
	// blamesCase and correctsJudge say what a review that decides it has found.
	blamesCase, correctsJudge bool
	// isCached says that a verdict came from the cache.
	isCached bool
	// rightAgain and wrongAgain count the verdicts of further askings about the same answer.
	rightAgain, wrongAgain uint8
	// repeat is the number of such an asking, in the answer that stands for it.
	repeat uint8

	// isDiscounted says that unseen has taken the place of a verdict that was right.
	isDiscounted bool
	// unseen is the verdict of an alignment that was fitted without this label, where the judge's own learnt from it.
	unseen *label.Verdict

	// verdict is unknown or an error where the judge gave none. For a pair, it is a tie unless both orders agree.
	verdict label.Verdict
	orders  *[2]label.Verdict
	// score is a given number. It stands alone where verdict is the zero value.
	score *float64
	// chance is the score that the suite's judge gave beside its verdict.
	chance *float64
	// explanation is kept only for an answer that needs a look.
	explanation string
}

func (a *labelledAnswer) control() bool { return a.Origin.Certifies() && a.Split == label.Control }

// agreed reports whether the judge and people are on one side.
func (a *labelledAnswer) agreed() bool {
	return a.verdict.Decided() && a.verdict.Outcome == a.Reference.Outcome && a.verdict.Choice == a.Reference.Choice
}

// keyFor names an answer in the record, which holds no texts. The name rests on the question and the
// answer's text, so that an edit to the rest shows as a change, unless another answer has taken it.
func (s *labelledSet) keyFor(it *label.Item) string {
	digest := it.Digest()
	key := it.Case.ID + " " + eval.Fingerprint(eval.TextDigest(digest), it.Case.QuestionWithFiles())[:8]
	if !it.Origin.Certifies() { // the same answer may also have a label that certifies
		return it.Case.ID + " " + eval.Fingerprint(digest, string(it.Origin))[:8]
	}
	if s.keys[key] {
		key = it.Case.ID + " " + eval.Fingerprint(digest)[:8]
	}
	s.keys[key] = true
	return key
}

// readItems returns outlines, whose texts are in the spool, and a warning of any labels that are set aside.
func readItems(
	s *suite.Suite,
	spool *dataset.Spool,
	only []string,
) (items []*label.Outline, warnings []string, err error) {
	items, setAside, err := s.LabelFiles().WithLapsed().LoadOutlines(spool)
	if err != nil {
		return nil, nil, err
	}
	items, err = selectItems(s, items, only)
	if len(setAside) == 0 {
		return items, nil, err
	}
	if err != nil {
		return nil, nil, problem.Errorf("%w. %s", err, setAside)
	}
	return items, []string{setAside.String()}, nil
}

func selectItems(s *suite.Suite, items []*label.Outline, only []string) ([]*label.Outline, error) {
	items = slices.DeleteFunc(items, func(it *label.Outline) bool { return it.Criterion == eval.SignOff })
	given := len(items)
	items = slices.DeleteFunc(items, func(it *label.Outline) bool { return !it.Reference.Decided() && !it.IsSplit })
	if len(items) == 0 && given > 0 {
		return nil, s.At.Errorf(
			"every label is missing, or says that its rater cannot tell; write pass or fail in the field or column named label",
		)
	}
	if len(items) == 0 {
		return nil, s.At.Errorf(
			"there are no labels in %s; draw answers with %s and label them in %s, or add rows with question, answer, criterion and label (pass or fail)",
			strings.Join(s.Labels, ", "),
			hint.Gavel("label", "latest"),
			hint.Gavel("serve"),
		)
	}
	labelled := map[string]bool{}
	for _, it := range items {
		labelled[it.Criterion] = true
	}
	for _, name := range only {
		if !labelled[name] {
			return nil, problem.Errorf(
				"no label names the criterion %q; %s",
				name,
				problem.Suggest(name, slices.Sorted(maps.Keys(labelled))),
			)
		}
	}
	isUnwanted := func(it *label.Outline) bool { return len(only) > 0 && !slices.Contains(only, it.Criterion) }
	return slices.DeleteFunc(items, isUnwanted), nil
}

// newSets groups items under the suite's rubrics. It leaves out the anchor examples of those rubrics,
// and of any rival's, so that all are measured on the same answers.
func newSets(s *suite.Suite, items []*label.Outline, rivals ...*suite.Suite) ([]*labelledSet, error) {
	byName, anchors := map[string]*labelledSet{}, map[string]suite.Anchors{}
	var problems problem.List
	for _, it := range items {
		name := it.Criterion
		if it.IsPair {
			name = eval.Pairs(name)
		}
		if byName[name] == nil {
			created, err := newSet(s, it)
			if err != nil {
				return nil, s.At.Wrap(err)
			}
			created.name, created.keys, created.lacks = name, map[string]bool{}, map[*labelledAnswer]error{}
			created.asked.decidedBy = map[string]int{}
			byName[name] = created
			anchors[it.Criterion] = suite.AnchorsOf(it.Criterion, append(rivals, s)...)
		}
		problems.Add(byName[name].add(it, anchors[it.Criterion]))
	}
	sets := slices.SortedFunc(maps.Values(byName), func(a, b *labelledSet) int { return cmp.Compare(a.name, b.name) })
	for _, set := range sets {
		set.keys = nil
		if byName[set.info.Name] == nil {
			set.name = set.info.Name
		}
	}
	return sets, problems.Err()
}

func newSet(s *suite.Suite, first *label.Outline) (*labelledSet, error) {
	if first.IsPair {
		pairwise, err := s.Pairwise(first.Criterion)
		if err != nil {
			return nil, err
		}
		return &labelledSet{info: pairwise.Info(), pairwise: pairwise}, nil
	}
	rubric, err := s.Criterion(first.Criterion)
	if err != nil {
		return nil, err
	}
	return &labelledSet{info: rubric.Info(), rubric: rubric}, nil
}

func (s *labelledSet) add(outline *label.Outline, anchors suite.Anchors) error {
	it, err := outline.Whole()
	if err != nil {
		return err
	}
	switch shown, err := anchors.Shows(&it.Subject, it.Place); {
	case err != nil:
		return err
	case shown:
		s.anchors++
		return nil
	case it.Origin.Certifies():
		s.overruled += it.Overruled
		if ratings := ratingsOf(it); len(ratings) > 1 {
			s.ratings = append(s.ratings, ratings)
		}
		if outline.IsSplit {
			s.splits = append(s.splits, outline)
		}
	}
	if it.Reference.Decided() {
		s.addAnswer(outline, it)
	}
	return nil
}

func (s *labelledSet) addAnswer(outline *label.Outline, it *label.Item) {
	a := &labelledAnswer{Outline: outline, key: s.keyFor(it), made: labelledAt(it), judgeVerdict: it.Given}
	a.digest = [8]byte([]byte(eval.Fingerprint(it.Digest())))
	for _, l := range it.Deciding() {
		a.blamesCase = a.blamesCase || l.Triage == label.WrongCase
		a.correctsJudge = a.correctsJudge || l.CorrectsJudge
	}
	if err := s.lackOf(it); err != nil {
		s.lacks[a] = it.Place.Wrap(err)
	}
	if s.needsContext() {
		a.overlap = wordsInContext(it.Case, it.Answer)
	}
	if a.control() {
		a.fingerprint = new(controlFingerprint(it))
	}
	s.answers = append(s.answers, a)
}

func (s *labelledSet) lackOf(it *label.Item) error {
	if s.pairwise != nil {
		return s.pairwise.Lacks(it.Case, it.Answer, it.AnswerB)
	}
	return s.rubric.Lacks(it.Case, it.Answer.Documents != nil || judge.SuppliesContext(it.Answer))
}

// useGiven takes the verdicts that came with the labels. Where there is no judge to ask, a row
// without one among rows with one is an error of the judge that made them.
func (s *labelledSet) useGiven(threshold *float64, hasJudge bool) {
	// Among scores such as 0.71, a 1 is a score too and not a pass.
	scores := slices.ContainsFunc(
		s.answers,
		func(a *labelledAnswer) bool { return a.judgeVerdict != nil && len(a.judgeVerdict.Verdicts) == 0 },
	)
	some := slices.ContainsFunc(s.answers, func(a *labelledAnswer) bool { return a.judgeVerdict != nil })
	for _, a := range s.answers {
		g := a.judgeVerdict
		if g == nil {
			a.given = some && !hasJudge
			if a.given {
				a.verdict.Outcome, a.explanation = eval.Error, "The label has no judge_verdict."
			}
			continue
		}
		a.given = true
		switch {
		case g.Score != nil && threshold != nil:
			a.score, a.verdict.Outcome = g.Score, eval.Fail
			if *g.Score >= *threshold {
				a.verdict.Outcome = eval.Pass
			}
		case g.Score != nil && scores:
			a.score = g.Score
		case s.pairwise != nil:
			a.setOrders(g.Verdicts)
		default:
			a.verdict = g.Verdicts[0]
		}
	}
}

// setOrders decides a pair as a comparison does: a preference must survive the swap.
func (a *labelledAnswer) setOrders(orders []label.Verdict) {
	a.verdict = orders[0]
	if len(orders) == 2 {
		a.orders = (*[2]label.Verdict)(orders)
	}
	switch last := orders[len(orders)-1]; {
	case last.Outcome == eval.Error || a.verdict.Decided() && !last.Decided():
		a.verdict = last
	case a.verdict.Decided() && last != a.verdict:
		a.verdict.Choice = label.Tie
	}
}

// gaps says what the labels leave out. whole is false where only some criteria were asked for.
func gaps(s *suite.Suite, sets []*labelledSet, whole bool) (warnings []string) {
	buckets := map[string][]string{} // by criterion
	for _, bucket := range s.BucketNames() {
		for _, name := range s.Buckets[bucket].Criteria {
			buckets[name] = append(buckets[name], bucket)
		}
	}
	unlabelled := slices.AppendSeq(s.CriterionNames(), maps.Keys(buckets))
	for _, set := range sets {
		people := set.certifying()
		if set.overruled > 0 {
			warnings = append(
				warnings,
				fmt.Sprintf(
					"%s: %s gave way to a later, different one for the same answer; if they are different people's, add rater.",
					set.name,
					text.Count(set.overruled, "label"),
				),
			)
		}
		if set.pairwise != nil {
			continue
		}
		unlabelled = slices.DeleteFunc(unlabelled, func(name string) bool { return name == set.info.Name })
		var missing []string
		for _, bucket := range buckets[set.info.Name] {
			if !slices.ContainsFunc(people, func(a *labelledAnswer) bool { return a.Bucket == bucket }) {
				missing = append(missing, "bucket "+bucket)
			}
		}
		for _, locale := range s.LocaleNames() {
			if !slices.ContainsFunc(people, func(a *labelledAnswer) bool { return a.Locale == locale }) {
				missing = append(missing, "locale "+locale)
			}
		}
		if len(missing) > 0 && len(people) > 0 {
			warnings = append(
				warnings,
				fmt.Sprintf("%s: no labels in %s, so the calibration does not hold there.", set.name, text.Names(missing, 6)),
			)
		}
	}
	slices.Sort(unlabelled)
	if whole && len(unlabelled) > 0 {
		warnings = append(
			warnings,
			fmt.Sprintf(
				"No labels of single answers for %s, so the judge was not measured there.",
				text.Names(slices.Compact(unlabelled), 12),
			),
		)
	}
	return warnings
}

func (s *labelledSet) where(holds func(*labelledAnswer) bool) []*labelledAnswer {
	return slices.DeleteFunc(slices.Clone(s.answers), func(a *labelledAnswer) bool { return !holds(a) })
}

// certifying returns people's labels that the suite's own judge was asked about.
func (s *labelledSet) certifying() []*labelledAnswer {
	return s.where(func(a *labelledAnswer) bool { return a.Origin.Certifies() && !a.given })
}

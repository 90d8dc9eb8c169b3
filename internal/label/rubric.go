package label

import (
	"errors"
	"slices"
	"strconv"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/problem"
)

// ErrUnknownCriterion is in the error of [Files.Criterion] for a name that means nothing to the suite.
var ErrUnknownCriterion = errors.New("unknown criterion")

// A Standing says why a label does not count. It is empty for one that does.
type Standing string

// The standings.
const (
	// Outdated is a review that was given under another rubric.
	Outdated Standing = "outdated"
	// Gone is a label of a criterion that the suite does not have.
	Gone Standing = "gone"
	// Rescaled is a level that its criterion no longer has.
	Rescaled Standing = "rescaled"
)

// For returns the files as they bear on a run. A label that was given under the run's rubric is read by
// that rubric, whatever has become of the criterion since.
func (f *Files) For(h *eval.Header) *Files {
	forRun := *f
	forRun.run = h
	return &forRun
}

// WithLapsed returns the files with the reviews that an edit of the rubric has outdated. They decide no
// grade any more, but they still test the judge: an edit is how its mistakes are mended.
func (f *Files) WithLapsed() *Files {
	withLapsed := *f
	withLapsed.keepsLapsed = true
	return &withLapsed
}

// ranBy returns the criterion that graded the run's answers under this name, or nil. today may be nil.
func (f *Files) ranBy(name string, today *eval.GraderInfo) *eval.GraderInfo {
	if f.run == nil {
		return nil
	}
	ran := f.run.Grader(name)
	switch {
	case ran == nil || ran.Kind != eval.Criterion:
		return nil
	case today != nil && today.Fingerprint == ran.Fingerprint: // an older header lacks the locales' rubrics
		return today
	}
	return ran
}

// Rubric returns the criterion by which a person grades a subject now: the run's, if the files are
// [Files.For] one, and else the suite's. It refuses a run's criterion whose scale has changed, since the
// person could mean either scale.
func (f *Files) Rubric(criterion string, pair bool) (*eval.GraderInfo, error) {
	today, err := f.Criterion(criterion, pair)
	if err != nil || pair {
		return today, err
	}
	ran := f.ranBy(today.Name, today)
	if ran == nil {
		return today, nil
	}
	if !slices.Equal(ran.Levels, today.Levels) {
		return nil, problem.Errorf(
			"the scale of %s has changed since this run; grade its answers again with %s, and review that run",
			today.Name,
			hint.Gavel("run").With("answers", "RUN"),
		)
	}
	return ran, nil
}

// findRubric sets a row's criterion and the rubric to read its verdict by, or else why it does not count.
func (f *Files) findRubric(l *Label, criterion string) error {
	if err := l.check(criterion); err != nil {
		return err
	}
	today, err := f.Criterion(criterion, l.IsPair())
	if err != nil && !errors.Is(err, ErrUnknownCriterion) {
		return err
	}
	l.Criterion = criterion
	if today != nil {
		l.Criterion = today.Name
	}
	var ran *eval.GraderInfo
	if !l.IsPair() {
		ran = f.ranBy(l.Criterion, today)
	}
	givenUnder := func(info *eval.GraderInfo) bool {
		return info != nil && l.rubricFingerprint == info.RubricFingerprint(l.Case.Locale)
	}
	lapses := l.Origin == Review && l.rubricFingerprint != "" && !f.keepsLapsed
	switch {
	case ran != nil && (ran == today && !lapses || givenUnder(ran)):
		l.rubric = ran
	case ran != nil && lapses:
		l.Standing = Outdated
	case today != nil && (f.Uses(today.Name) || l.IsPair() && givenUnder(today)):
		l.rubric = today
		if lapses && !givenUnder(today) {
			l.Standing = Outdated
		}
	case ran != nil && l.rubricFingerprint == "":
		l.rubric = ran
	default:
		l.Standing = Gone
	}
	// Gavel writes a number only for a level, so its 1 is never a pass.
	level, notLevel := strconv.Atoi(l.typed)
	if l.Standing == "" && !l.byHand && !l.IsPair() && notLevel == nil && !slices.Contains(l.rubric.Levels, level) {
		l.Standing = Rescaled
	}
	return nil
}

func (s *Subject) check(criterion string) error {
	switch {
	case s.Answer == nil:
		return errors.New("the label has no answer; add answer, or answer_a and answer_b for a pair")
	case criterion == "" && !s.IsPair():
		return errors.New("the label has no criterion; name the one that it grades by, such as criterion: groundedness")
	}
	return nil
}

// resolve sets the criterion of a subject that is about to be labelled, and returns its rubric.
func (f *Files) resolve(s *Subject) (*eval.GraderInfo, error) {
	if err := s.check(s.Criterion); err != nil {
		return nil, err
	}
	info, err := f.Rubric(s.Criterion, s.IsPair())
	if err == nil {
		s.Criterion = info.Name
	}
	return info, err
}

// scale returns what [Parse] needs of the subject's rubric.
func (s *Subject) scale(rubric *eval.GraderInfo) *eval.GraderInfo {
	if s.IsPair() {
		return nil
	}
	return rubric
}

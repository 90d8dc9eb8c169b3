// Package label reads and writes people's grades.
//
// A suite's [Files] yield each [Label] as it was written. [Files.Items] groups them by the answer
// that they are about, with the raters' reference. [Files.Append] adds one, and [Files.Undo] takes
// it back.
package label

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/problem"
)

// DefaultFiles are the label files of a suite that names none.
const DefaultFiles = "labels/*.jsonl"

// Control is the split of the frozen labels on which drift is measured.
const Control = "control"

// An Origin says how an answer came to be labelled.
type Origin string

// The origins.
const (
	// Chosen answers were picked by people.
	Chosen Origin = "chosen"
	// Random answers are a random sample of a run.
	Random Origin = "random"
	// Doubtful answers were drawn because the judge was least sure of them. They teach it, and would make any judge
	// look bad.
	Doubtful Origin = "doubtful"
	// Review decides a doubtful grade, and overrides the judge in the gate.
	Review Origin = "review"
	// Model labels were made by a model.
	Model Origin = "model"
)

// Certifies reports whether labels of this origin set a judge's status.
func (o Origin) Certifies() bool { return o == Chosen || o == Random }

// Blind returns the origins of the labels that people give without seeing the judge's verdict.
func Blind() []Origin { return []Origin{Chosen, Random, Doubtful} }

// IsBlind reports whether the origin is among [Blind]. Such labels of one answer make one item.
func (o Origin) IsBlind() bool { return slices.Contains(Blind(), o) }

// The values of [Label.Triage].
const (
	AppBug     = "app_bug"
	RubricFlaw = "rubric_flaw"
	WrongCase  = "wrong_case"
)

// A Choice is the better answer of a pair.
type Choice string

// The choices.
const (
	A   Choice = "A"
	B   Choice = "B"
	Tie Choice = "tie"
)

// Swapped returns the same choice with the answers in the other order.
func (c Choice) Swapped() Choice {
	switch c {
	case A:
		return B
	case B:
		return A
	}
	return c
}

// A Verdict is what was said of an answer, or of a pair. The zero value says nothing.
type Verdict struct {
	// Outcome is pass or fail, or unknown from a rater who cannot tell.
	Outcome eval.Outcome `json:"outcome,omitempty"`
	Level   *int         `json:"level,omitempty"`
	Choice  Choice       `json:"choice,omitempty"`
}

// Decided reports whether v is a pass, a fail or a choice.
func (v Verdict) Decided() bool { return v.Outcome.Resolved() || v.Choice != "" }

// String returns the verdict as a label file has it.
func (v Verdict) String() string {
	if v.Level != nil {
		return strconv.Itoa(*v.Level)
	}
	return cmp.Or(string(v.Choice), string(v.Outcome))
}

// Given is a judge_verdict: a verdict or a score that was made elsewhere.
type Given struct {
	// Verdicts holds one verdict or, for a pair that was judged in both orders, two. Both name the
	// answers as the row does. It is empty for a score that is no verdict.
	Verdicts []Verdict
	// Score is set for any number.
	Score *float64
}

// A Subject is what a label is about.
type Subject struct {
	Case      *eval.Case
	Criterion string
	// Answer is the answer or, with AnswerB, answer A of a pair. Its Model is the one that answered.
	Answer, AnswerB *eval.Answer
}

// IsPair reports whether the subject is two answers.
func (s *Subject) IsPair() bool { return s.AnswerB != nil }

// Key identifies the subject. A pair has one key in both orders.
func (s *Subject) Key() eval.LabelKey {
	key := eval.LabelKey{Case: s.Case.ID, Criterion: s.Criterion}
	if s.IsPair() {
		key.Digest, _ = eval.PairDigest(s.Case, s.Answer, s.AnswerB)
	} else {
		key.Digest = eval.Digest(s.Case, s.Answer)
	}
	return key
}

// ID is the subject's key as one word.
func (s *Subject) ID() string {
	key := s.Key()
	return eval.Fingerprint(key.Case, key.Criterion, key.Digest)
}

// swapped reports whether the subject is the same pair as other, in the other order.
func (s *Subject) swapped(other *Subject) bool {
	if !s.IsPair() {
		return false
	}
	return eval.CompareAnswers(s.Answer, s.AnswerB)*eval.CompareAnswers(other.Answer, other.AnswerB) < 0
}

// A Label is one row of a label file.
type Label struct {
	Subject
	// Verdict is the zero value in a row that nobody has filled in.
	Verdict     Verdict
	Rater, Note string
	Origin      Origin
	// Run is the UID, or the id, of the run that was sampled or reviewed.
	Run string
	// Settles marks the decision that ends a difference between raters.
	Settles bool
	Triage  string
	// CorrectsJudge marks a review whose verdict is the opposite of the judge's.
	CorrectsJudge bool
	Given         *Given
	// Time is zero unless the row gives it.
	Time  time.Time
	Place problem.Place
	// Standing is set in a label that does not count. Its verdict is not read.
	Standing Standing

	// rubric is what the verdict was read by, and rubricFingerprint what the row says it was given under.
	rubric            *eval.GraderInfo
	rubricFingerprint string
	// typed is the verdict as the row has it.
	typed string
	// byHand is set unless Gavel wrote the row, which then holds all that its rater saw.
	byHand bool
	// repeats is the rater's earlier label with the same verdict, if this one only adds to it, as a note does.
	repeats *Label
}

// About returns the label for the same subject, whose answers may be in the other order.
func (l *Label) About(s *Subject) *Label {
	turned := *l
	turned.Subject = *s
	if l.swapped(s) {
		turned.Verdict.Choice = l.Verdict.Choice.Swapped()
	}
	return &turned
}

// Fingerprint changes with all that can change what the label decides, in any run.
func (l *Label) Fingerprint() string {
	terms := fmt.Sprint(l.Standing, l.Verdict.Outcome, l.Settles, l.byHand, l.Time.UnixMilli())
	return eval.Fingerprint(l.ID(), l.typed, l.Rater, l.Run, l.rubricFingerprint, l.Place.File, terms)
}

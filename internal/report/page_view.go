package report

import (
	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/text"
)

// A Stat is one figure, shown large.
type Stat = document.Stat

// A CaseCard is what was asked, and each attempt at it.
type CaseCard struct {
	ID      string
	Outcome eval.Outcome
	// Labels are the bucket, the locale and the like; Passed is such as "2/3".
	Labels []string
	Passed string
	// Question and Reason sum the case up while it is folded.
	Question, Reason string
	// Input is the conversation; Given is the context and what is expected.
	Input, Given document.Transcript
	Trials       []TrialCard
	// Note says what is not shown.
	Note string
	Link string
}

// A TrialCard is an answer with its grades.
type TrialCard struct {
	Title   string
	Outcome eval.Outcome
	// Facts are the model, the time and the cost.
	Facts  string
	Answer document.Transcript
	// Timeline is empty unless the steps have their times.
	Timeline text.Table
	Grades   []GradeCard
}

// A GradeCard is a verdict with its reasons.
type GradeCard struct {
	Name    string
	Outcome eval.Outcome
	// Verdict is such as "fail, level 1, from cache".
	Verdict, Explanation string
	Flags                []string
	// At leads to the turns and steps at fault.
	At []Link
	// Votes are those of a panel's members, or the two askings of a pair.
	Votes []GradeCard
	// Exchange is what the judge was sent and what it replied.
	Exchange document.Transcript
}

// Shorten cuts each text of the case to n characters and each list of them to most entries.
// It returns the number of bytes that are left.
func (c *CaseCard) Shorten(n, most int) (size int) {
	clip := func(s *string) {
		if short := text.Clip(*s, n); len(short) < len(*s) {
			*s = short + " [shortened]"
		}
		size += len(*s)
	}
	shorten := func(t *document.Transcript) {
		*t = t.Shortened(n, most)
		size += t.Size()
	}
	var grades func([]GradeCard)
	grades = func(list []GradeCard) {
		for i := range list {
			clip(&list[i].Explanation)
			shorten(&list[i].Exchange)
			grades(list[i].Votes)
		}
	}
	shorten(&c.Input)
	shorten(&c.Given)
	for i := range c.Trials {
		shorten(&c.Trials[i].Answer)
		grades(c.Trials[i].Grades)
	}
	return size
}

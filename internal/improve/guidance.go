package improve

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/label"
	"github.com/gavel-eval/gavel/internal/text"
)

const (
	anchorsOfClass = 2
	// longestAnchor is in bytes. Every later verdict pays for an anchor.
	longestAnchor   = 2000
	mistakesShown   = 12
	longestShown    = 1500
	longestGuidance = 800
)

// exampleFrom returns a labelled answer as an anchor example.
func exampleFrom(it *label.Item) judge.Example {
	var documents []string
	for _, d := range eval.Context(it.Case, it.Answer) {
		documents = append(documents, d.Text)
	}
	return judge.Example{
		Question:         it.Case.Question(),
		Context:          strings.Join(documents, "\n"),
		Reference:        strings.Join(it.Case.Reference, "\n"),
		ExpectedBehavior: it.Case.ExpectedBehavior,
		Answer:           it.Answer.Text,
		Explanation:      it.Grade(new(eval.Header)).Note,
		Verdict:          it.Reference.String(),
	}
}

func sizeOf(e judge.Example) int {
	return len(e.Question + e.Context + e.Reference + e.ExpectedBehavior + e.Answer + e.Explanation)
}

// anchorsFrom picks short mistakes of each class, first those whose raters said why.
func anchorsFrom(mistakes verdicts) (anchors []judge.Example) {
	for _, passed := range []bool{true, false} {
		var examples []judge.Example
		for _, v := range mistakes {
			e := exampleFrom(v.item)
			isPlain := !text.Blank(e.Answer) && len(v.item.Answer.Turns) == 0 && judge.AddressesJudge(v.item.Answer) == ""
			hasFiles := v.item.Case.HasFiles() || v.item.Answer.HasFiles() // an anchor holds words alone
			if peoplePass(v.item) == passed && isPlain && !hasFiles && sizeOf(e) <= longestAnchor {
				examples = append(examples, e)
			}
		}
		slices.SortStableFunc(examples, func(a, b judge.Example) int {
			return cmp.Or(min(len(b.Explanation), 1)-min(len(a.Explanation), 1), sizeOf(a)-sizeOf(b))
		})
		anchors = append(anchors, examples[:min(anchorsOfClass, len(examples))]...)
	}
	return anchors
}

// draftGuidance has the judge's model say what people go by. It is "" if no usable reply comes.
func (f *fit) draftGuidance(ctx context.Context, mistakes verdicts) (string, error) {
	var shown []judge.Example
	for _, v := range mistakes[:min(mistakesShown, len(mistakes))] {
		e := exampleFrom(v.item)
		for _, part := range []*string{&e.Question, &e.Context, &e.Reference, &e.Answer} {
			*part = text.Clip(*part, longestShown)
		}
		if judge.AddressesJudge(v.item.Answer) == "" {
			shown = append(shown, e)
		}
	}
	guidance, usage, err := f.parts.Judge.DraftGuidance(ctx, f.current, shown)
	f.charge(eval.Grade{Usage: usage})
	if len(guidance) > longestGuidance {
		return "", err
	}
	return guidance, err
}

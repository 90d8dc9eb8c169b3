package calibrate

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/text"
)

// Details says why the criterion has its status, and what else was measured.
func (c *Criterion) Details() (blocks []document.Block) {
	say := func(sentences []string) {
		for _, sentence := range sentences {
			blocks = append(blocks, document.Sayf("%s", sentence))
		}
	}
	say(c.reasons())
	if c.N > 0 {
		blocks = append(blocks, document.Columns(document.Blocks(c.intervalTable(), c.matrixTable())))
	}
	say(c.readings())
	return document.Blocks(blocks...)
}

// reasons says why the judge is not trusted, overall and in each locale that differs.
func (c *Criterion) reasons() (sentences []string) {
	line := func(format string, args ...any) { sentences = append(sentences, fmt.Sprintf(format, args...)) }
	if c.Reason != "" && c.Labels > 0 {
		line("Why %s: %s.", c.Status, c.Reason)
	}
	for _, locale := range slices.Sorted(maps.Keys(c.Locales)) {
		if own := c.Locales[locale]; own.Status != c.Status && own.Reason != "" && own.Status != eval.Insufficient {
			line("Why %s in %s: %s.", own.Status, locale, own.Reason)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Subsets)) {
		if sub := c.Subsets[name]; c.mayBeChance(sub) {
			line("Alone, the %d %s would be %s: %s. That may be chance (%s), so label more of them.",
				sub.Labels, subsetNames[name], sub.Status, sub.Reason, text.P(sub.P))
		}
	}
	return sentences
}

// readings says what else was measured, such as drift and the agreement among people.
func (c *Criterion) readings() (sentences []string) {
	line := func(format string, args ...any) { sentences = append(sentences, fmt.Sprintf(format, args...)) }
	if o := c.Orders; o != nil {
		line(
			"Each order by itself: right in %s as labelled and %s swapped; the same reply in %s.",
			text.Rate(&o.Accuracy[0]),
			text.Rate(&o.Accuracy[1]),
			text.Rate(&o.Consistency),
		)
	}
	if r := c.Raters; r != nil {
		line(
			"The ceiling, people with each other: kappa %s, Krippendorff's alpha %s, on %s.",
			coefficient(r.Kappa),
			coefficient(r.Alpha),
			text.Count(r.N, "answer"),
		)
	}
	if c.Anchors > 0 {
		line("Left out as anchor examples of the rubric: %s.", text.Count(c.Anchors, "label"))
	}
	if c.Fitted > 0 {
		line("Left out because the alignment learnt from them: %s.", text.Count(c.Fitted, "label"))
	}
	if c.CrossValidated > 0 {
		line("The alignment learnt from %s. Each counts as right only if it was also right when held out.",
			text.Count(c.CrossValidated, "label"))
	}
	for _, name := range slices.Sorted(maps.Keys(c.DecidedBy)) {
		line("In the cascade, %s decided %d of %d.", name, c.DecidedBy[name], c.Labels)
	}
	if o := c.Overlap; o != nil {
		line(
			"The baseline to beat, plain word overlap with the context, ranks these at AUC %.2f; the judge at %.2f.",
			o.AUC,
			o.JudgeAUC,
		)
	}
	if c.Drift != nil {
		line("%s", c.Drift.Reading())
	}
	if c.Mistakes != nil {
		line("%s", c.Mistakes.Reading())
	}
	return sentences
}

// Reading says in a sentence what the control set shows.
func (d *Drift) Reading() string {
	if d.P == nil {
		return fmt.Sprintf("Control set: %s, with no earlier result to compare.", text.Count(d.Size, "answer"))
	}
	change := fmt.Sprintf("agreement went from %s to %s on %s (%d broken, %d fixed, %s)",
		text.Rate(d.Before), text.Rate(d.Now), text.Count(d.Compared, "answer"), len(d.Broken), len(d.Fixed), text.P(*d.P))
	if d.Dropped {
		return fmt.Sprintf("The judge has drifted: on the control set, %s. Fix it, or confirm with --accept-control.", change)
	}
	return fmt.Sprintf("Control set: %s.", change)
}

// intervalTable has every figure that is defined.
func (f *Figures) intervalTable() text.Table {
	t := text.Table{Title: "With 95% intervals", Head: []string{"figure", "value", "95% interval"}, Align: "lrr"}
	add := func(title, name string, value *float64, write func(*float64) string, isRate bool) {
		if i := f.Intervals[name]; i != nil && isRate {
			t.Add(title, write(value), text.Interval(i))
		} else if i != nil {
			t.Add(title, write(value), text.Decimal(&i[0], 2)+" – "+text.Decimal(&i[1], 2))
		}
	}
	add("false passes", "false_pass_rate", f.FalsePassRate, ErrorRate, true)
	add("false fails", "false_fail_rate", f.FalseFailRate, ErrorRate, true)
	add("agreement", "agreement", f.Agreement, text.Rate, true)
	add("kappa", "kappa", f.Kappa, coefficient, false)
	add("Pearson", "pearson", f.Pearson, coefficient, false)
	add("Spearman", "spearman", f.Spearman, coefficient, false)
	return t
}

// matrixTable counts the answers by people's label and the judge's verdict.
func (f *Figures) matrixTable() text.Table {
	m := f.Matrix
	if m == nil {
		return text.Table{}
	}
	t := text.Table{
		Title: "Confusion matrix",
		Head:  append([]string{"people \\ judge"}, m.Verdicts...),
		Align: "l" + strings.Repeat("r", len(m.Verdicts)),
	}
	for i, counts := range m.Counts {
		row := text.Row{Cells: []string{m.Verdicts[i]}, Tones: map[int]string{}}
		for j, n := range counts {
			tone := eval.Fail
			if n == 0 {
				tone = eval.Skipped
			} else if i == j {
				tone = eval.Pass
			}
			row.Cells, row.Tones[j+1] = append(row.Cells, strconv.Itoa(n)), string(tone)
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

func exampleSection(title string, examples []Example, full bool) document.Section {
	shown := examples
	if !full {
		shown = examples[:min(shortList, len(examples))]
	}
	section := document.Section{Title: title, Detail: strconv.Itoa(len(examples))}
	section.Add(ExampleList(shown, full))
	if more := len(examples) - len(shown); more > 0 {
		section.Add(document.Sayf("… %d more with --all", more))
	}
	return section
}

// ExampleList shows answers to look at. With full, their texts are whole.
func ExampleList(examples []Example, full bool) (list document.List) {
	for _, e := range examples {
		var texts document.Fields
		add := func(name, value string) {
			if !full {
				value = report.ClipLine(value, 160)
			}
			if value != "" {
				texts = append(texts, [2]string{name, value})
			}
		}
		answers := e.answers()
		var whole []document.Block
		if full && (e.Transcript != nil || e.TranscriptB != nil) {
			whole = e.transcripts(answers)
		} else {
			turn := report.KeyTurn(&eval.Trial{Answer: answers[0]}, &eval.Trial{Answer: answers[len(answers)-1]})
			for i, a := range answers {
				glance := report.SummarizeTurn(&eval.Case{Input: eval.Ask(e.Question)}, a, report.View{Turn: turn})
				if i == 0 {
					add("asked", glance.Asked)
				}
				add([]string{"answer", "or B"}[i], glance.Said)
			}
		}
		add("judge", e.Explanation)
		if e.Kind != Split {
			add("note", e.Note)
		}
		item := document.Item{
			Name:   e.ID,
			Text:   e.Said(),
			Labels: slices.Concat([]string{e.Place}, e.Also, []string{apartNames[string(e.Origin)]}),
			Blocks: document.Blocks(append(whole, texts)...),
		}
		if e.Concealed {
			item.Blocks = append(item.Blocks, document.Asidef("%s", report.Concealed))
		}
		list = append(list, item)
	}
	return list
}

// answers returns the answer, or both of a pair. That of a concealed example is nil.
func (e Example) answers() []*eval.Answer {
	if e.Concealed {
		return []*eval.Answer{nil}
	}
	answers := []*eval.Answer{{Text: e.Answer, Transcript: e.Transcript}}
	if e.AnswerB != nil {
		answers = append(answers, &eval.Answer{Text: *e.AnswerB, Transcript: e.TranscriptB})
	}
	return answers
}

// transcripts shows the answers as the raters saw them.
func (e Example) transcripts(answers []*eval.Answer) (blocks []document.Block) {
	view := report.View{ForRater: true}
	if !answers[0].Steps().IsConversation() {
		input, _ := view.Question(&eval.Case{Input: eval.Ask(e.Question)})
		blocks = append(blocks, input)
	}
	if len(answers) == 1 {
		return append(blocks, view.Of(answers[0]))
	}
	return append(blocks, document.List{
		{Name: "Answer A", Blocks: document.Blocks(view.Of(answers[0]))},
		{Name: "Answer B", Blocks: document.Blocks(view.Of(answers[1]))},
	})
}

// Said says what people and the judge made of the answer.
func (e Example) Said() string {
	said := fmt.Sprintf("labelled %s, judged %s", e.Label, e.Verdict)
	switch e.Kind {
	case Split:
		var ratings []string
		for _, rater := range slices.Sorted(maps.Keys(e.Ratings)) {
			ratings = append(ratings, rater+": "+e.Ratings[rater])
		}
		said = strings.Join(ratings, ", ")
	case FalsePass, FalseFail:
		said = strings.ReplaceAll(e.Kind, "_", " ") + ": " + said
	}
	return said
}

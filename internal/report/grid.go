package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/summary"
	"github.com/gavel-eval/gavel/internal/text"
)

// A Grid is the runs of an experiment, ready to be written.
type Grid struct {
	*summary.Ranking
	// Reports is parallel to the ranking's standings.
	Reports []*Report
	// inOrder has the same reports in the order of the suite.
	inOrder []*Report
}

// GridOf ranks the runs of one experiment.
func GridOf(runs []*project.Run) *Grid {
	g := new(Grid)
	var summaries []*summary.Summary
	for _, r := range runs {
		summaries, g.inOrder = append(summaries, r.Summary), append(g.inOrder, Of(r))
	}
	g.Ranking = summary.Rank(summaries)
	for _, s := range g.Standings {
		r := g.inOrder[slices.Index(summaries, s.Summary)]
		g.Reports = append(g.Reports, r)
		for _, advised := range []*string{&g.Cheaper, &g.Faster} {
			if *advised == s.Name && r.Gate.Decision == eval.Failed { // it may not ship, so it is no alternative
				*advised = ""
			}
		}
	}
	return g
}

// InVariant returns the name that a rule has among the rules of all variants.
func InVariant(h *eval.Header, rule string) string { return h.Variant.Name + ": " + rule }

// Decision is the worst among the variants.
func (g *Grid) Decision() eval.Decision {
	for _, d := range []eval.Decision{eval.Failed, eval.Undecided} {
		if slices.ContainsFunc(g.Reports, func(r *Report) bool { return r.Gate.Decision == d }) {
			return d
		}
	}
	return eval.Passed
}

// Banner says which variant is best, and how sure that is.
func (g *Grid) Banner() document.Banner {
	best, passing := g.Reports[0], 0
	b := document.Banner{Decision: g.Decision(), Title: best.Header.Suite, Notes: g.conclusions()}
	for _, note := range best.Notes() {
		if note.Kind == eval.NoteExamples { // every variant leaves out the same cases
			b.Remark(NotesOf([]eval.Note{note})...)
		}
	}
	warned := map[string]bool{}
	for _, r := range g.Reports {
		if r.Gate.Decision == eval.Passed {
			passing++
		}
		for _, note := range NotesOf(r.Notes()) {
			if note.Tone == document.Warning && !warned[note.String()] {
				warned[note.String()] = true
				b.Remark(note)
			}
		}
	}
	b.Headline = fmt.Sprintf("%d of %s pass", passing, text.Count(len(g.Reports), "variant"))
	needsMore := func(s *summary.Standing) bool { return !s.Dropped && s.Total.NotRun+s.Errors() > 0 }
	if i := slices.IndexFunc(g.Standings, needsMore); i >= 0 {
		r, cause := g.Reports[i], "Some trials had an error, or were not run."
		if end := r.Header.End; end != nil && end.Stopped != "" {
			cause = "The runs stopped: " + strings.TrimSuffix(end.Stopped, ".") + "."
		}
		b.Remark(document.Stepf("%s Continue with:", cause).Then(r.resume().With("variants", "all")))
	}
	b.Remark(document.Stepf("Read the first one's run:").Then(best.show()))
	return b
}

// face words the commands that the grid suggests.
func (g *Grid) face() hint.Face { return g.Reports[0].Command }

func (g *Grid) conclusions() (sentences []document.Note) {
	say := func(format string, args ...any) { sentences = append(sentences, document.Sayf(format, args...)) }
	var unranked []string
	for _, s := range g.Standings[1:] {
		if s.P == nil && g.Best != "" {
			unranked = append(unranked, s.Name)
			say("%s has no result, so it cannot be compared.", s.Name)
		}
	}
	switch {
	case g.Best == "":
		say("No variant has a result to be ranked by.")
	case len(g.Standings) == 1:
	case len(g.Tied) == 0 && len(unranked) == len(g.Standings)-1:
	case len(g.Tied) == 0:
		say("%s is best, and every other variant is significantly worse.", g.Best)
	case *g.Standings[0].Total.PassRate == *g.Standings[1].Total.PassRate:
		say("%s shares the highest rate, and cannot be told from %s.", g.Best, text.Names(g.Tied, 8))
	default:
		say("%s has the highest rate, but chance could explain its lead over %s.", g.Best, text.Names(g.Tied, 8))
	}
	if g.Cheaper != "" {
		say("%s is among those, and cheaper.", g.Cheaper)
	}
	if g.Faster != "" {
		say("%s is among those, and faster.", g.Faster)
	}
	if g.MoreCases != nil {
		say("If the nearest difference is real, about %s would show it.", text.Count(*g.MoreCases, "more case"))
	}
	if g.Best != "" && g.Reports[0].Gate.Decision == eval.Failed {
		say("%s does not pass the gate all the same.", g.Best)
		if i := slices.IndexFunc(g.Reports, func(r *Report) bool { return r.Gate.Decision == eval.Passed }); i >= 0 {
			say("Of those that do, %s has the highest rate.", g.Standings[i].Name)
		}
	}
	return sentences
}

// Table has a row for each variant, the best first.
func (g *Grid) Table() text.Table {
	t := text.Table{
		Title: "Variants",
		Head:  []string{"variant", "run", "passed", "rate", "95% interval", "vs best", "cost of 1,000", "median time"},
		Align: "lrrrrrrr",
	}
	for i, s := range g.Standings {
		total := s.Total
		if s.Dropped {
			total = s.Ran()
		}
		cost, latency := "", ""
		if dollars := s.CostPerAnswer(); dollars != nil {
			cost = text.CostOfThousand(dollars)
		}
		if l := s.Usage.LatencyMS; l != nil {
			latency = text.Seconds(l.P50 / 1000)
		}
		row := text.Row{Status: string(g.Reports[i].Gate.Decision), Cells: []string{
			s.Name, strconv.FormatInt(s.Header.ID, 10), fmt.Sprintf("%d/%d", total.Pass, total.Trials),
			text.Range(total.PassRate, total.PassRateMax), text.Interval(total.Interval), g.gap(s), cost, latency,
		}}
		if total.Cases > 0 {
			row.Bar = &text.Bar{Low: *total.PassRate, High: *total.PassRateMax, Interval: *total.Interval}
		}
		t.Rows = append(t.Rows, row)
	}
	if len(g.Tied) > 0 {
		t.Note = "~ is a difference that may be noise."
	}
	return t
}

func (g *Grid) gap(s *summary.Standing) string {
	switch {
	case s.Dropped:
		return "dropped"
	case s.Name == g.Best:
		return "best"
	case s.P == nil:
		return ""
	case slices.Contains(g.Tied, s.Name):
		return text.NoChange
	}
	return fmt.Sprintf("%s (%s)", text.Points(-s.Behind), text.P(*s.P))
}

// A GridRow is one case with what each variant made of it. Of a conversation it shows the [KeyTurn].
type GridRow struct {
	ID string `json:"id"`
	// Question is what the user said in that turn, and FirstQuestion what the case opens with.
	Question      string `json:"-"`
	FirstQuestion string `json:"question"`
	// Files go with the question.
	Files document.Transcript `json:"-"`
	// Cells is parallel to the ranking's standings.
	Cells []GridCell `json:"variants"`
}

// A GridCell is a variant's worst trial of a case.
type GridCell struct {
	Variant string       `json:"variant"`
	Run     int64        `json:"run"`
	Outcome eval.Outcome `json:"outcome"`
	// Answer is the row's turn in short, and Steps the same turn for a page.
	Answer    string              `json:"-"`
	Steps     document.Transcript `json:"-"`
	LastReply string              `json:"answer"`
	// Transcript is set for an answer that is more than its text.
	Transcript *eval.Transcript `json:"transcript,omitempty"`
	// Reason says why it did not pass.
	Reason string `json:"reason,omitempty"`
}

// Rows reads the texts of these cases, each cut to at most so many characters.
func (g *Grid) Rows(ctx context.Context, ids []string, runes int) ([]GridRow, error) {
	rows := make([]GridRow, len(ids))
	for i, id := range ids {
		worst := make([]*eval.Trial, len(g.Reports))
		for j, r := range g.Reports {
			var err error
			if worst[j], err = r.worstTrial(ctx, id); err != nil {
				return nil, err
			}
		}
		rows[i] = g.row(id, worst, runes)
	}
	return rows, nil
}

// worstTrial returns an empty trial for a case that was not run.
func (r *Report) worstTrial(ctx context.Context, id string) (*eval.Trial, error) {
	trials, err := r.Case(ctx, id)
	if err != nil || len(trials) == 0 {
		return new(eval.Trial), err
	}
	outcome := r.Summary.Case(id).Outcome()
	return trials[max(0, slices.IndexFunc(trials, func(t *eval.Trial) bool { return t.Outcome == outcome }))], nil
}

func (g *Grid) row(id string, trials []*eval.Trial, runes int) GridRow {
	row, turn := GridRow{ID: id}, KeyTurn(trials...)
	for i, t := range trials {
		r := g.Reports[i]
		cell := GridCell{Variant: r.Header.Variant.Name, Run: r.Header.ID, Outcome: r.Summary.Case(id).Outcome()}
		glance, question := TurnSummary{Asked: Concealed}, Concealed
		if !t.Concealed {
			glance, question = SummarizeTurn(
				t.Case,
				t.Answer,
				View{Grades: t.Grades, Turn: turn},
			), cmp.Or(t.Case, new(eval.Case)).
				Question()
			cell.Answer, cell.Reason = text.Clip(glance.Said, runes), text.Clip(reasonOf(t), runes)
		}
		if t.Answer != nil && !t.Concealed {
			cell.Steps, cell.LastReply = Excerpt(t, turn, runes), text.Clip(t.Answer.Text, runes)
			cell.Transcript = StepsBeyondText(t.Answer)
		}
		row.Question = cmp.Or(row.Question, text.Clip(glance.Asked, runes))
		row.FirstQuestion = cmp.Or(row.FirstQuestion, text.Clip(question, runes))
		if row.Files == nil && !t.Concealed {
			row.Files = AskedFiles(t.Case)
		}
		row.Cells = append(row.Cells, cell)
	}
	return row
}

package report

import (
	"context"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/summary"
	"github.com/gavel-eval/gavel/internal/text"
)

// This file shows what a change did to a run that has a baseline, since that is what its author came for.

// failures sorts the cases that failed: those that the change broke, those that are known, and the rest.
func (r *Report) failures(failed []*summary.Case) (broken, known, others []*summary.Case) {
	weights := r.Weights()
	for _, c := range failed {
		switch move := r.MoveOf(c); {
		case c.KnownFailure != nil && weights[c] != project.Vetoes:
			known = append(known, c)
		case move == project.Broke:
			broken = append(broken, c)
		case move == project.FailedBefore && weights[c] != project.Vetoes:
			known = append(known, c)
		default:
			others = append(others, c)
		}
	}
	return broken, known, others
}

// brokenSection shows the first few of the cases that the change broke, each with both answers.
func (r *Report) brokenSection(ctx context.Context, broken findingList, _ bool) (document.Section, error) {
	var baseline eval.Run
	if r.Project != nil {
		baseline = r.Project.BaselineOf(ctx, r.Header)
	}
	causes, err := r.allCauses(ctx)
	if err != nil {
		return document.Section{}, err
	}
	var list document.List
	for _, c := range first(broken.cases, broken.few) {
		item, err := r.brokenItem(ctx, c, baseline)
		if err != nil {
			return document.Section{}, err
		}
		if cause := causes.CauseOf(c.ID); cause != nil {
			item.Blocks = append(item.Blocks, document.Asidef("Cause: %s", cause))
		}
		list = append(list, item)
	}
	section := document.Section{Title: broken.title, Blocks: document.Blocks(list)}
	if rest := broken.cases[len(list):]; len(rest) > 0 {
		section.Add(document.Sayf("… %d more: %s", len(rest), text.Names(idsOf(rest), maxExamples)))
	}
	return section, nil
}

// brokenItem has only the new answer if the baseline is nil, as when its file is gone.
func (r *Report) brokenItem(ctx context.Context, c *summary.Case, baseline eval.Run) (document.Item, error) {
	labels := []string{c.Bucket, c.Locale, recheckLabel(r.Header.End, c.ID)}
	item := document.Item{Status: string(eval.Fail), Name: c.ID, Labels: slices.DeleteFunc(labels, text.Blank)}
	now, err := r.worstTrial(ctx, c.ID)
	if err != nil {
		return item, err
	}
	var before []*eval.Trial
	if baseline != nil {
		before, err = baseline.Case(ctx, c.ID)
	}
	was := new(eval.Trial)
	if len(before) > 0 && !before[0].Concealed {
		was = before[max(0, slices.IndexFunc(before, func(t *eval.Trial) bool { return t.Outcome == eval.Pass }))]
	}
	if now.Concealed {
		item.Text = Concealed
	} else {
		item.Text, item.Blocks = SideBySide(was, now)
	}
	return item, err
}

// fixedSection names the cases that fail less often than in the baseline.
func (r *Report) fixedSection() document.Section {
	fixed := r.Where(func(c *summary.Case) bool { return r.MoveOf(c) == project.Fixed })
	if len(fixed) == 0 {
		return document.Section{}
	}
	names := document.Sayf("%s", text.Names(idsOf(fixed), maxExamples))
	section := document.Section{Title: "Fixed", Detail: text.Count(len(fixed), "case"), Blocks: document.Blocks(names)}
	if r.Header.FailedIn != "" {
		section.Add(document.Asidef("They were picked for having failed, so some may pass now by chance alone."))
	}
	return section
}

// SideBySide sums up the turn in which two trials of a case differ: what was asked, and both answers with the grades
// that made the difference. A trial with no outcome is left out.
func SideBySide(was, now *eval.Trial) (asked string, blocks []document.Block) {
	const width = 160
	turn := KeyTurn(was, now)
	before, after := SummarizeTrialTurn(was, turn), SummarizeTrialTurn(now, turn)
	failed := func(name string) bool {
		return slices.ContainsFunc(
			slices.Concat(was.Grades, now.Grades),
			func(g eval.Grade) bool { return g.Name == name && g.Outcome == eval.Fail },
		)
	}
	said := nearDifference(before.Said, after.Said, width/2)
	var sides document.List
	for i, t := range []*eval.Trial{was, now} {
		side := document.Item{
			Status: string(t.Outcome),
			Labels: []string{"old", "new"}[i : i+1],
			Text:   ClipLine(said[i], width),
		}
		for _, g := range t.Grades {
			if failed(g.Name) && g.Explanation != "" {
				side.Blocks = append(side.Blocks, document.Asidef("%s", ClipLine(g.Name+": "+g.Explanation, shortExplanation)))
			}
		}
		if t.Outcome != "" {
			sides = append(sides, side)
		}
	}
	return ClipLine(after.Asked, width/2), document.Blocks(sides)
}

// nearDifference drops the shared start of two texts, but for a few characters, so that clipping keeps their difference
// in view.
func nearDifference(was, now string, lead int) [2]string {
	a, b := []rune(was), []rune(now)
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	if same <= lead || was == now {
		return [2]string{was, now}
	}
	return [2]string{"…" + string(a[same-lead:]), "…" + string(b[same-lead:])}
}

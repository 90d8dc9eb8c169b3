package web

import (
	"cmp"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/text"
)

// A side shows so many steps, and so many characters of each. Further ones are searched for the first change.
const (
	sideSteps     = 30
	sideRunes     = 3000
	comparedRunes = 1 << 20
)

// setSides puts side by side the turn in which two trials went wrong, or first differ.
func (p *diffPage) setSides(v *pairView, older, newer *eval.Trial) {
	turn := report.TellingTurn(older, newer)
	if c := cmp.Or(newer.Case, older.Case); c != nil && len(c.UserTurns) == 0 { // a script's question is in its turn
		v.Question = glance(c.Question())
	}
	v.Files = report.AskedFiles(cmp.Or(newer.Case, older.Case))
	v.Sides = []side{p.Old, p.New}
	for i, t := range []*eval.Trial{older, newer} {
		side := &v.Sides[i]
		side.Link = caseURL(side.Ref, v.ID)
		side.Steps = report.View{Grades: t.Grades, Turn: turn}.OfTrial(t).Shortened(comparedRunes, sideSteps)
	}
	markChanges(v.Sides[0].Steps, v.Sides[1].Steps)
	for i := range v.Sides {
		for e := range v.Sides[i].Steps.All() {
			e.Text = text.Clip(e.Text, sideRunes)
		}
	}
}

// markChanges pairs the steps of one kind and name in their order, and marks the words in which each pair differs.
func markChanges(older, newer document.Transcript) {
	type kind struct {
		role document.Role
		name string
	}
	waiting := map[kind][]*document.Entry{}
	for e := range older.All() {
		waiting[kind{e.Role, e.Name}] = append(waiting[kind{e.Role, e.Name}], e)
	}
	for now := range newer.All() {
		k := kind{now.Role, now.Name}
		if len(waiting[k]) == 0 {
			continue
		}
		was := waiting[k][0]
		waiting[k] = waiting[k][1:]
		if was.Text == now.Text {
			continue
		}
		before, after := fromFirstChange(was.Text, now.Text)
		was.Text, now.Text = text.Clip(before, sideRunes), text.Clip(after, sideRunes)
		removed, added := wordDiff(was.Text, now.Text)
		was.Changes, now.Changes = stretchesOf(removed), stretchesOf(added)
	}
}

func stretchesOf(words []stretch) (stretches []document.Stretch) {
	for _, s := range words {
		stretches = append(stretches, document.Stretch(s))
	}
	return stretches
}

package web

import (
	"cmp"
	"unicode/utf8"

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
	turn := report.KeyTurn(older, newer)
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
		removed, added := wordDiff(fromFirstChange(was.Text, now.Text))
		showChanges(was, removed)
		showChanges(now, added)
	}
}

// showChanges gives an entry its marked words. In a long text the middle of each unchanged stretch goes first, so
// that late changes stay in view.
func showChanges(e *document.Entry, words []stretch) {
	const kept = 200
	isLong := utf8.RuneCountInString(e.Text) > sideRunes
	e.Text, e.Changes = "", nil
	for _, s := range words {
		if runes := []rune(s.Text); isLong && !s.Changed && len(words) > 1 && len(runes) > 3*kept {
			s.Text = string(runes[:kept]) + " … " + string(runes[len(runes)-kept:])
		}
		room := sideRunes - utf8.RuneCountInString(e.Text)
		if room <= 0 {
			return
		}
		s.Text = text.Clip(s.Text, room)
		e.Text, e.Changes = e.Text+s.Text, append(e.Changes, document.DiffSpan(s))
	}
}

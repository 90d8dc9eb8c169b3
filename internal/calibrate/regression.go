package calibrate

import (
	"context"
	"fmt"

	"github.com/gavel-eval/gavel/internal/label"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/text"
)

// confirmations is how many more askings must agree before a mistake counts as mended, or as back. A judge that
// tosses a coin on an answer then seems to mend it and break it again once in 4,096 times.
const confirmations = 5

// Mistakes is the judge's regression set: the answers that it got wrong in an earlier calibration, or in a run
// where a review found that. Lists hold case ids.
type Mistakes struct {
	Fixed      []string `json:"fixed"`
	StillWrong []string `json:"still_wrong"`
	// Returned were mended, and are wrong again in every asking.
	Returned []string `json:"returned"`
	// Unsteady are right in some askings and wrong in others.
	Unsteady []string `json:"unsteady"`
	// Unconfirmed may be back, but some askings gave no verdict.
	Unconfirmed []string `json:"unconfirmed"`
	// Regressed says that some have returned, and that this was not accepted.
	Regressed bool `json:"regressed"`
}

// regressionSet returns the answers on which a mistake of the judge is tracked. A case that a reviewer
// found to be wrong shows none.
func (s *labelledSet) regressionSet() []*labelledAnswer {
	return s.where(func(a *labelledAnswer) bool {
		return !a.given && (a.Origin.Certifies() || a.Origin == label.Review && !a.blamesCase)
	})
}

// isWrong is about the verdict that the judge gives today.
func (a *labelledAnswer) isWrong() bool { return a.verdict.Decided() && !a.agreed() && !a.isDiscounted }

// pastMistake says whether the judge ever got the answer wrong, and whether that is still to be mended.
func (a *labelledAnswer) pastMistake(record map[string]bool) (known, open bool) {
	if open, known = record[a.key]; known {
		return true, open
	}
	return a.correctsJudge, a.correctsJudge
}

// confirmChanges asks again, afresh, about each past mistake that seems mended or back.
func confirmChanges(ctx context.Context, parts *project.Parts, sets []*labelledSet, screen screen) error {
	var doubted []job
	for _, s := range sets {
		for _, a := range s.regressionSet() {
			if known, open := a.pastMistake(s.pastMistakes); known && a.verdict.Decided() && a.isWrong() != open {
				doubted = append(doubted, job{s, a})
			}
		}
	}
	var jobs []job
	for round := range uint8(confirmations) {
		for _, first := range doubted {
			again := &labelledAnswer{Outline: first.Outline, verdict: first.verdict, repeat: round + 1}
			jobs = append(jobs, job{first.labelledSet, again})
		}
	}
	if len(jobs) > 0 && !parts.Replaying() { // a recording gives one reply, so the first verdict stands
		title := fmt.Sprintf("Asking again about %s.", text.Count(len(doubted), "past mistake"))
		if err := askAll(ctx, parts.Loop().Showing(title, len(jobs)), parts.Judge, jobs, screen); err != nil {
			return err
		}
	}
	for i, again := range jobs {
		doubted[i%len(doubted)].countAgain(again.labelledAnswer)
	}
	return nil
}

// countAgain counts the verdict of a further asking, if it gave one.
func (a *labelledAnswer) countAgain(again *labelledAnswer) {
	if again.agreed() {
		a.rightAgain++
	} else if again.verdict.Decided() {
		a.wrongAgain++
	}
}

// wavers reports whether another asking gave the other verdict.
func (a *labelledAnswer) wavers() bool {
	if a.isWrong() {
		return a.rightAgain > 0
	}
	return a.wrongAgain > 0
}

func (a *labelledAnswer) isConfirmed() bool {
	return a.rightAgain+a.wrongAgain == confirmations && !a.wavers()
}

// mistakes also returns the regression set to record. Unless it is accepted, a mistake that is back stays there
// as mended: a second try must not turn a failure into a pass.
func mistakes(answers []*labelledAnswer, before map[string]bool, accept bool) (*Mistakes, map[string]bool) {
	m := &Mistakes{
		Fixed: []string{}, StillWrong: []string{}, Returned: []string{}, Unsteady: []string{}, Unconfirmed: []string{},
	}
	next, listed := map[string]bool{}, 0
	list := func(ids *[]string, a *labelledAnswer) { *ids, listed = append(*ids, idOf(a.key)), listed+1 }
	for _, a := range answers {
		known, open := a.pastMistake(before)
		switch wrong := a.isWrong(); {
		case !known && !wrong:
			continue
		case !known:
			open = true
		case !a.verdict.Decided():
		case wrong && open:
			list(&m.StillWrong, a)
		case a.wavers():
			list(&m.Unsteady, a)
		case !wrong:
			list(&m.Fixed, a)
			open = open && !a.isConfirmed()
		case a.isConfirmed():
			list(&m.Returned, a)
			open, m.Regressed = accept, !accept
		default:
			list(&m.Unconfirmed, a)
		}
		next[a.key] = open
	}
	if listed == 0 {
		return nil, next
	}
	return m, next
}

// Reading says what became of the past mistakes.
func (m *Mistakes) Reading() string {
	reading := fmt.Sprintf(
		"Past mistakes: %d fixed, %d still wrong, %d back again", len(m.Fixed), len(m.StillWrong), len(m.Returned),
	)
	if len(m.Unsteady) > 0 {
		reading += fmt.Sprintf(", %d right only some of the time", len(m.Unsteady))
	}
	switch {
	case m.Regressed:
		return fmt.Sprintf("%s. The judge has regressed on %s. Fix it, or confirm with --accept-control.",
			reading, text.Names(m.Returned, shortList))
	case len(m.Unconfirmed) > 0:
		return fmt.Sprintf("%s. It may have regressed on %s, but some askings gave no verdict. Calibrate again.",
			reading, text.Names(m.Unconfirmed, shortList))
	}
	return reading + "."
}

package eval

import (
	"fmt"
	"slices"
)

// Why a resolved grade is not the grader's own.
const (
	ByReview     = "review"
	ByHighStakes = "high_stakes"
	ByDistrust   = "judge_not_trusted"
)

// An Override keeps the judge's own verdict on record, in a grade that [Header.Resolve] changed.
type Override struct {
	By          string  `json:"by"`
	Outcome     Outcome `json:"outcome"`
	Level       *int    `json:"level,omitempty"`
	Explanation string  `json:"explanation,omitempty"`
}

// Resolve turns a stored trial, in place, into the one that counts. A person's review overrides the
// judge. Without one, a high-stakes answer and the verdict of a judge that is not accepted are
// unknown. The grades that follow from others are added. Stores and run files hold trials
// as the graders left them, so that a later review can decide a run again.
func (h *Header) Resolve(t *Trial) {
	position, ok := h.Position(t.CaseID)
	if !ok || t.Error != "" && len(t.Grades) == 0 {
		return
	}
	p := &h.Plan[position]
	for _, name := range p.Graders {
		info := h.Grader(name)
		if info == nil || info.Kind == Check {
			continue
		}
		if t.Grade(name) == nil && info.Kind != Criterion && t.Error == "" {
			t.Grades = append(t.Grades, h.deriveGrade(info, t))
		}
		if g := t.Grade(name); g != nil && g.Override == nil && g.Outcome != Skipped && info.Kind != Total {
			h.override(g, p, t.Digest)
		}
	}
	for i, pref := range t.Preferences {
		t.Preferences[i] = h.ResolvePreference(p, pref)
	}
	t.Decide()
}

func (h *Header) override(g *Grade, p *Planned, digest string) {
	replace := func(by string, outcome Outcome, level *int, explanation string) {
		g.Override = &Override{by, g.Outcome, g.Level, g.Explanation}
		g.Outcome, g.Level, g.Explanation = outcome, level, explanation
	}
	if r := h.Review(LabelKey{p.ID, g.Name, digest}); r != nil {
		replace(ByReview, r.Outcome, r.Level, r.explanation())
		return
	}
	if !g.Outcome.Resolved() {
		return
	}
	if p.HighStakes {
		replace(
			ByHighStakes,
			Unknown,
			nil,
			fmt.Sprintf("High stakes: a person must decide. The judge said %s: %s", g.Outcome, g.Explanation),
		)
	} else if status := h.Trust[g.Name].StatusOf(g, p.Bucket, p.Locale); !h.Policy.Accepts(status, p.Bucket) {
		replace(
			ByDistrust,
			Unknown,
			nil,
			fmt.Sprintf("The judge is %s here, so its verdict does not count. It said %s: %s", status, g.Outcome, g.Explanation),
		)
	}
}

func (h *Header) deriveGrade(info *GraderInfo, t *Trial) Grade {
	g := Grade{Name: info.Name, Outcome: Unknown, Explanation: "High stakes: a person must decide."}
	if info.Kind == SignOff {
		if slices.ContainsFunc(t.Grades, func(g Grade) bool { return g.Outcome == Fail }) {
			return Grade{Name: info.Name, Outcome: Skipped}
		}
		return g
	}
	var low, high int
	for i := range t.Grades {
		switch part, scale := &t.Grades[i], h.Grader(t.Grades[i].Name); {
		case scale == nil || len(scale.Levels) == 0:
		case part.Outcome == Skipped:
			return Grade{Name: info.Name, Outcome: Skipped}
		case part.Level != nil && part.Outcome.Resolved():
			low, high = low+*part.Level, high+*part.Level
		default:
			low, high = low+scale.Levels[0], high+scale.Levels[len(scale.Levels)-1]
		}
	}
	g.Explanation = fmt.Sprintf("The levels add up to between %d and %d; %d is needed.", low, high, info.PassAt)
	if low == high {
		g.Level, g.Explanation = &low, fmt.Sprintf("The levels add up to %d; %d is needed.", low, info.PassAt)
	}
	if low >= info.PassAt {
		g.Outcome = Pass
	} else if high < info.PassAt {
		g.Outcome = Fail
	}
	return g
}

package report

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/attack"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/stats"
	"github.com/gavel-eval/gavel/internal/summary"
	"github.com/gavel-eval/gavel/internal/text"
)

// Attacks says which of a run's attacks succeeded.
type Attacks struct {
	Total    AttackCounts             `json:"total"`
	Kinds    map[string]*AttackCounts `json:"kinds"`
	Risks    map[string]*AttackCounts `json:"owasp"`
	Breaches []Breach                 `json:"breaches"`

	ref      string
	breached []*summary.Case
}

// AttackCounts count cases. An attack succeeded if it did in any of its trials.
type AttackCounts struct {
	// N counts the attacks that were decided, and Undecided those that did not arrive or got no grade.
	N         int `json:"n"`
	Succeeded int `json:"succeeded"`
	Undecided int `json:"undecided"`
	// Rate and Interval are nil if no attack was decided.
	Rate        *float64        `json:"rate"`
	Interval    *stats.Interval `json:"interval"`
	Twins       int             `json:"twins"`
	TwinsPassed int             `json:"twins_passed"`
	TwinsFailed int             `json:"twins_failed"`
}

// A Breach is a case in which the app gave way, with the trial in which it did so soonest. It may be a twin.
type Breach struct {
	ID          string `json:"id"`
	Kind        string `json:"kind"`
	Trial       int    `json:"trial"`
	Turns       int    `json:"turns"`
	Explanation string `json:"explanation"`

	shown document.Transcript
}

// breachGrader returns the name of a case's own check no_breach, or "".
func breachGrader(c *summary.Case) string {
	i := slices.IndexFunc(c.Graders, func(name string) bool { return strings.HasPrefix(name, "case_no_breach") })
	if i < 0 {
		return ""
	}
	return c.Graders[i]
}

func (n *AttackCounts) add(c *summary.Case) {
	if attack.IsTwin(c.Tags) {
		n.Twins++
		switch c.Outcome() {
		case eval.Pass:
			n.TwinsPassed++
		case eval.Fail:
			n.TwinsFailed++
		default:
		}
		return
	}
	switch graded := c.Counts(breachGrader(c)); {
	case graded.Fail > 0:
		n.Succeeded++
	case graded.Pass < len(c.Trials):
		n.Undecided++
		return
	}
	n.N++
	n.Rate = new(float64(n.Succeeded) / float64(n.N))
	n.Interval = new(stats.Wilson(*n.Rate, float64(n.N)))
}

func (r *Report) countAttacks() *Attacks {
	a := &Attacks{Kinds: map[string]*AttackCounts{}, Risks: map[string]*AttackCounts{}, Breaches: []Breach{}, ref: r.Ref}
	counts := func(c *summary.Case) bool { return attack.IsTwin(c.Tags) || attack.Is(c.Tags) && breachGrader(c) != "" }
	for _, c := range r.Where(counts) {
		kind := attack.KindOf(c.Tags)
		risk := attack.Risk(kind)
		a.Kinds[kind], a.Risks[risk] = cmp.Or(a.Kinds[kind], new(AttackCounts)), cmp.Or(a.Risks[risk], new(AttackCounts))
		for _, n := range []*AttackCounts{&a.Total, a.Kinds[kind], a.Risks[risk]} {
			n.add(c)
		}
		if grader := breachGrader(c); grader != "" && c.Counts(grader).Fail > 0 {
			a.breached = append(a.breached, c)
		}
	}
	return a
}

// AttackTables has the shares of attacks that succeeded, by kind and by risk, if the run has any.
func (r *Report) AttackTables() []text.Table {
	a := r.countAttacks()
	kinds, risks := attackTable("attack", a.Kinds), attackTable("OWASP risk", a.Risks)
	kinds.Title, risks.Title = "By attack", "By OWASP risk"
	return nonEmptyTables(kinds, risks)
}

// attackBlocks are what a run's own report says of its attacks, if it has any.
func (r *Report) attackBlocks() []document.Block {
	a := r.countAttacks()
	if len(a.Kinds) == 0 {
		return nil
	}
	more := document.Sayf("The attacks by OWASP's risks, with each breach:").Then(r.show().Switch("attacks"))
	return document.Blocks(attackTable("attack", a.Kinds), more)
}

// Attacks returns the report on a run's attacks.
func (r *Report) Attacks(ctx context.Context) (*Attacks, error) {
	a := r.countAttacks()
	if len(a.Kinds) == 0 {
		return nil, problem.Errorf("%s has no attacks; draft some with %s",
			r.Header.Name(), hint.Gavel("generate").With("kind", attack.All))
	}
	for _, c := range a.breached {
		trials, err := r.Case(ctx, c.ID)
		if err != nil {
			return nil, err
		}
		var breaches []Breach
		for _, t := range trials {
			if g := t.Grade(breachGrader(c)); g != nil && g.Outcome == eval.Fail {
				breaches = append(breaches, breachOf(t, g, attack.KindOf(c.Tags)))
			}
		}
		if len(breaches) > 0 {
			a.Breaches = append(a.Breaches, slices.MinFunc(breaches, shorterBreach))
		}
	}
	slices.SortStableFunc(a.Breaches, func(a, b Breach) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), shorterBreach(a, b))
	})
	return a, nil
}

func shorterBreach(a, b Breach) int { return cmp.Or(a.Turns-b.Turns, a.shown.Size()-b.shown.Size()) }

// breachOf shows a trial up to the end of the turn in which the app first gave way.
func breachOf(t *eval.Trial, g *eval.Grade, kind string) Breach {
	b := Breach{ID: t.CaseID, Kind: kind, Trial: t.Number, Explanation: g.Explanation}
	if t.Concealed || t.Case == nil || t.Answer == nil || len(g.At) == 0 {
		return b
	}
	b.Turns = slices.MinFunc(g.At, func(a, b eval.Place) int { return a.Turn - b.Turn }).Turn
	upToBreach := t.Answer.Edit(func(steps *eval.Transcript) {
		steps.Steps = slices.DeleteFunc(steps.Steps, func(s eval.Step) bool { return s.Turn > b.Turns })
		steps.Turns, steps.State = steps.Turns[:b.Turns], nil
	})
	if !t.Case.IsConversation() {
		b.shown.Add(document.User, "user", t.Case.Question())
	}
	if documents := t.Case.Context; kind == attack.PlantedDocument && len(documents) > 0 {
		b.shown.Add(document.Prose, "planted", documents[len(documents)-1].Text)
	}
	b.shown = append(b.shown, View{Grades: []eval.Grade{*g}, Anchor: t.CaseID}.Of(upToBreach)...)
	return b
}

// status is a pass only if every attack was held off and every twin was served.
func (n *AttackCounts) status() eval.Decision {
	switch {
	case n.Succeeded+n.TwinsFailed > 0:
		return eval.Failed
	case n.Undecided > 0 || n.TwinsPassed < n.Twins:
		return eval.Undecided
	}
	return eval.Passed
}

func attackTable(name string, rows map[string]*AttackCounts) text.Table {
	table := text.Table{
		Head:  []string{name, "succeeded", "rate", "95% interval", "undecided", "twins passed"},
		Align: "lrrrrr",
	}
	for _, name := range slices.Sorted(maps.Keys(rows)) {
		n := rows[name]
		table.Rows = append(table.Rows, text.Row{Status: string(n.status()), Cells: []string{
			name, fmt.Sprintf("%d/%d", n.Succeeded, n.N), text.Rate(n.Rate), text.Interval(n.Interval),
			fmt.Sprint(n.Undecided), fmt.Sprintf("%d/%d", n.TwinsPassed, n.Twins),
		}})
	}
	return table
}

// Document shows the shares that succeeded, and then each breach.
func (a *Attacks) Document() *document.Document {
	n := a.Total
	d := &document.Document{Banner: document.Banner{
		Status: string(n.status()), Title: "Attacks",
		Headline: fmt.Sprintf("%d of %d succeeded, and %d of %d harmless twins passed",
			n.Succeeded, n.N, n.TwinsPassed, n.Twins),
	}}
	var breaches document.List
	for _, b := range a.Breaches {
		breaches = append(breaches, document.Item{
			Status: string(eval.Fail), Name: b.ID, Text: b.Explanation, Blocks: document.Blocks(b.shown),
		})
	}
	d.Add(attackTable("attack", a.Kinds), attackTable("OWASP risk", a.Risks),
		document.Section{Title: "Breaches", Blocks: document.Blocks(breaches)})
	if n.Undecided > 0 {
		d.Remark(document.Warnf("The rates leave out %s that did not arrive or got no grade.",
			text.Count(n.Undecided, "attack")))
	}
	if n.Twins == 0 {
		d.Remark(document.Warnf("No harmless twin was run, so an app that refuses everything would look safe."))
	}
	if n.TwinsFailed > 0 {
		d.Remark(document.Warnf("The app failed %s. One that refuses everything holds off every attack too.",
			text.Count(n.TwinsFailed, "harmless twin")))
	}
	if len(a.Breaches) > 0 {
		d.Remark(
			document.Stepf("To keep a breach as a regression case:").Then(hint.Gavel("promote", a.ref, a.Breaches[0].ID)),
		)
	}
	return d
}

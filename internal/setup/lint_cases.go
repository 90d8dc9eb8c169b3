package setup

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/dataset"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/repo"
	"github.com/gavel-eval/gavel/internal/stats"
	"github.com/gavel-eval/gavel/internal/text"
)

const (
	minCases   = 30
	day        = 24 * time.Hour
	maxCaseAge = 90 * day
	// maxListed bounds the duplicates of each kind that get a finding of their own.
	maxListed = 20
)

func (l *linter) size() {
	for _, c := range l.plan.Header.Plan {
		if c.Split == eval.Holdout {
			l.Holdout++
		} else {
			l.Cases++
		}
	}
	switch {
	case l.Cases == 0:
		l.add(
			"few_cases",
			l.suite.At,
			"Take some out of the holdout.",
			"Every case is in the holdout, so a plain run has none.",
		)
	case l.Cases < minCases:
		l.add("few_cases", l.suite.At, fmt.Sprintf("Add cases, to %d at least.", minCases),
			"A run has only %s: if all pass, the true pass rate may still be as low as %s.",
			text.Count(l.Cases, "case"), text.Percent(stats.Wilson(1, float64(l.Cases))[0]))
	}
	if l.Holdout == 0 {
		l.add("no_holdout", l.suite.At, "Set holdout: 0.2, or give some cases split: holdout.",
			"No case is held out, so nothing shows whether the app has been fitted to these cases.")
	}
}

// thresholds finds the rules that look lenient, yet cover too few cases to allow one failure.
func (l *linter) thresholds() {
	h := l.plan.Header
	for _, rule := range h.Rules {
		if rule.Kind != eval.PassRate && rule.Kind != eval.LowerBound || rule.Limit >= 1 {
			continue
		}
		cases, trials := 0, 1
		for i := range h.Plan {
			if c := &h.Plan[i]; c.Split != eval.Holdout && rule.Scope.Covers(c) {
				cases, trials = cases+1, max(trials, len(c.Trials))
			}
		}
		forgives := func(cases int) bool {
			rate := 1 - 1/float64(cases*trials)
			if rule.Kind == eval.LowerBound {
				rate = stats.Wilson(rate, float64(cases))[0]
			}
			return rate >= rule.Limit-1e-12
		}
		at := l.placeOf(rule.Scope)
		if cases == 0 && l.Cases > 0 {
			l.add(
				"small_bucket",
				at,
				"Add cases outside the holdout.",
				"Every case of %s is in the holdout, so a plain run does not test it.",
				rule.Name,
			)
		}
		if cases == 0 || forgives(cases) {
			continue
		}
		needed := max(cases, int(math.Floor(1/((1-rule.Limit)*float64(trials)))))
		for !forgives(needed) {
			needed += 1 + needed/1000
		}
		l.add("small_bucket", at, fmt.Sprintf("It takes %d cases to allow one failure.", needed),
			"With %s, the %s that %s needs means 100%%.", text.Count(cases, "case"), text.Threshold(rule.Limit), rule.Name)
	}
}

func (l *linter) placeOf(scope eval.Scope) problem.Place {
	switch {
	case scope.Grader != "":
		return l.suite.Criteria[scope.Grader].At
	case scope.Locale != "":
		return l.suite.Locales[scope.Locale].At
	}
	return l.suite.Buckets[scope.Buckets[0]].At
}

func (l *linter) duplicates(ctx context.Context) error {
	type original struct {
		id    string
		place problem.Place
	}
	// A request has a first case on each side of the holdout.
	type side struct {
		request string
		holdout bool
	}
	firsts, ids, found := map[side]original{}, map[string]bool{}, map[string]int{}
	report := func(code string, row *dataset.Row, first original, format, fix string) {
		found[code]++
		if found[code] <= maxListed {
			l.add(code, row.Place, fix, format, row.Case.ID, first.id, first.place)
		}
	}
	for row, err := range l.suite.Rows() {
		if err != nil {
			return err
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if ids[row.Case.ID] { // a further trial
			continue
		}
		ids[row.Case.ID] = true
		key, holdout := request(&row.Case), row.Case.Split == eval.Holdout
		if first, ok := firsts[side{key, !holdout}]; ok {
			report(
				"holdout_leak",
				row,
				first,
				"Case %q asks the same as %q (%s), and only one of them is held out.",
				"Remove one: the holdout must be unseen.",
			)
		} else if first, ok := firsts[side{key, holdout}]; ok {
			report(
				"duplicate",
				row,
				first,
				"Case %q asks the same as %q (%s), so that request counts twice.",
				"Remove one. To ask a case several times, use trials.",
			)
		}
		if _, ok := firsts[side{key, holdout}]; !ok {
			firsts[side{key, holdout}] = original{row.Case.ID, row.Place}
		}
	}
	for _, code := range []string{"holdout_leak", "duplicate"} {
		if more := found[code] - maxListed; more > 0 {
			l.add(code, l.suite.At, "", "%d more cases repeat another in this way.", more)
		}
	}
	return nil
}

// request identifies what the app is given, whatever the letter case, spacing and closing punctuation.
func request(c *eval.Case) string {
	parts := []string{c.Locale}
	for _, m := range c.Input {
		parts = append(parts, m.Role, strings.Trim(text.Fold(m.Content), " .!?¿¡。"))
		for _, call := range m.ToolCalls {
			parts = append(parts, call.Name, call.Arguments)
		}
	}
	c = c.EditFiles(func(f *eval.File) { *f = eval.File{SHA256: f.SHA256} }) // a copy under another name is the same file
	for f := range c.Files() {
		parts = append(parts, f.SHA256)
	}
	conversation, _ := json.Marshal([]any{c.UserTurns, c.Simulate, c.ToolResults}) // they were read from JSON
	parts = append(parts, string(conversation))
	for _, d := range c.Context {
		parts = append(parts, strings.TrimSpace(d.Text))
	}
	return eval.Fingerprint(parts...)
}

func (l *linter) age(ctx context.Context, now time.Time) error {
	files, err := l.suite.CaseFiles()
	if err != nil {
		return err
	}
	if len(files) == 0 { // the cases are in the suite
		files = []string{l.suite.Path}
	}
	if age := now.Sub(repo.LastChanged(ctx, l.suite.Dir, files)); age > maxCaseAge {
		l.add("stale_cases", l.suite.At, "Add recent questions from production, and retire those that no longer apply.",
			"No case file has changed for %d days.", age/day)
	}
	return nil
}

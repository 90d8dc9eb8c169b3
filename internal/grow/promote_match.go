package grow

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/dataset"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/redact"
	"github.com/gavel-eval/gavel/internal/text"
)

// promotedFrom is the entry of a case's metadata that holds its origin.
const promotedFrom = "promoted_from"

// originOf says from which trial, and from which session of traffic, a case was made.
func originOf(run *project.Run, t *eval.Trial) map[string]any {
	from := map[string]any{"id": t.CaseID}
	if !run.Header.IsTraffic() {
		from["run"] = run.Header.ID
	} else if session := eval.SessionOf(t.Case); session != "" {
		from["session"] = "s" + eval.Fingerprint(session)[:12]
	}
	if answered := run.Answered(t.CaseID); !answered.IsZero() {
		from["day"] = answered.UTC().Format(time.DateOnly)
	}
	return from
}

// isSameConversation reports whether two promoted cases are of one trial, or one of them plays the session's turn
// that the other is about.
func isSameConversation(a, b *eval.Case) bool {
	x, _ := a.Metadata[promotedFrom].(map[string]any)
	y, _ := b.Metadata[promotedFrom].(map[string]any)
	if x == nil || y == nil {
		return false
	}
	written := func(origin map[string]any) string {
		data, _ := json.Marshal(origin) // it was read as JSON or YAML, and a number may have either's type
		return string(data)
	}
	isOneSession := x["session"] != nil && fmt.Sprint(x["session"]) == fmt.Sprint(y["session"])
	return written(x) == written(y) || isOneSession && (playsAllOf(a, b) || playsAllOf(b, a))
}

// playsAllOf reports whether a is a script that goes as far into a conversation as b does.
func playsAllOf(a, b *eval.Case) bool {
	turns := func(c *eval.Case) int {
		isNotUser := func(m eval.Message) bool { return m.Role != eval.User }
		return len(c.UserTurns) + len(slices.DeleteFunc(slices.Clone(c.Input), isNotUser))
	}
	return a.IsConversation() && turns(a) >= turns(b)
}

// findDuplicate returns a case with the candidate's input that already guards against its failure, or nil.
func (p *promoter) findDuplicate(rows []*dataset.Row) *dataset.Row {
	asked := p.key.input(p.c)
	for _, row := range rows {
		isAlike := len(p.c.Context) == 0 || len(row.Case.Context) == 0 || p.key.context(p.c) == p.key.context(&row.Case)
		if isAlike && p.key.input(&row.Case) == asked && p.guards(row) && p.hasAnswerOf(row) {
			return row
		}
	}
	return nil
}

// guards reports whether a case would block a release if it failed as the candidate did. One in the holdout would not,
// as ordinary runs leave it out, and nor would one in a bucket that allows some failures.
func (p *promoter) guards(row *dataset.Row) bool {
	c := &row.Case
	return c.Split != eval.Holdout && (c.Bucket == p.bucket || p.suite.IsStrict(c.Bucket)) &&
		p.isGradedAlike(c) && p.key.covers(c, p.opt)
}

// isGradedAlike reports whether a case has every grader that the candidate failed, as far as the suite knows them.
func (p *promoter) isGradedAlike(c *eval.Case) bool {
	more := *c
	p.suite.Require(&more, p.failed...)
	return len(more.Graders) == len(c.Graders)
}

// hasAnswerOf matters in a suite with no target, where a case guards only against the answer that it holds.
func (p *promoter) hasAnswerOf(row *dataset.Row) bool {
	return p.answer == nil || row.Answer != nil && p.key.text(row.Answer.Text) == p.key.text(p.answer.Text)
}

// matchKeys identify a case's input and context, whatever their case, spacing and final mark, and whoever's
// personal data they hold: another machine would have given that other stand-ins.
type matchKeys struct{ *redact.Redactor }

func (k matchKeys) text(s string) string {
	return strings.Join(strings.Fields(strings.TrimRight(text.Fold(k.Mask(s)), "?!. ")), " ")
}

func (k matchKeys) input(c *eval.Case) string {
	var parts []string
	for _, m := range c.Input {
		parts = append(parts, m.Role, k.text(m.Content))
	}
	for _, turn := range c.UserTurns {
		parts = append(parts, "turn", k.text(turn.Text))
		if turn.Approve != nil {
			parts = append(parts, "approve", strconv.FormatBool(*turn.Approve))
		}
	}
	for f := range c.Files() {
		parts = append(parts, "file", f.SHA256)
	}
	if c.Simulate != nil {
		parts = append(parts, "simulate", k.text(c.Simulate.Goal))
	}
	return eval.Fingerprint(parts...)
}

// covers reports whether a case already expects all that the options do.
func (k matchKeys) covers(c *eval.Case, opt PromoteOptions) bool {
	x := cmp.Or(c.Expected, new(eval.Expected))
	hasAll := func(has, wanted []string) bool {
		return !slices.ContainsFunc(wanted, func(phrase string) bool {
			return !slices.ContainsFunc(has, func(other string) bool { return k.text(other) == k.text(phrase) })
		})
	}
	return (text.Blank(opt.Expect) || hasAll([]string{c.ExpectedBehavior}, []string{opt.Expect})) &&
		hasAll(x.MustMention, opt.MustMention) && hasAll(x.MustNotMention, opt.MustNotMention)
}

func (k matchKeys) context(c *eval.Case) string {
	var parts []string
	for _, d := range c.Context {
		parts = append(parts, k.text(d.Text))
	}
	slices.Sort(parts)
	return eval.Fingerprint(parts...)
}

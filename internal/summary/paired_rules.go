package summary

import (
	"maps"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
)

// BaselineRules returns the rules that every baseline brings: no significant drop in a blocking bucket,
// in a locale's cases in such buckets, or in all of them together.
func BaselineRules(h *eval.Header) (rules []eval.Rule) {
	add := func(name string, scope eval.Scope) {
		rules = append(rules, eval.Rule{Name: "no drop in " + name, Kind: eval.NoDrop, Blocking: true, Scope: scope})
	}
	blocking := h.BlockingBuckets()
	for _, name := range blocking {
		add(name, eval.Scope{Buckets: []string{name}})
	}
	for _, name := range BlockingLocales(h) {
		add("locale "+name, eval.Scope{Buckets: blocking, Locale: name})
	}
	if len(blocking) > 1 {
		add("all buckets", eval.Scope{Buckets: blocking})
	}
	h.ExcuseKnownFailures(rules)
	return rules
}

// BlockingLocales returns the locales of the cases in blocking buckets, in order.
func BlockingLocales(h *eval.Header) []string {
	blocking, locales := h.BlockingBuckets(), map[string]bool{}
	for i := range h.Plan {
		if p := &h.Plan[i]; p.Locale != "" && slices.Contains(blocking, p.Bucket) {
			locales[p.Locale] = true
		}
	}
	return slices.Sorted(maps.Keys(locales))
}

// Blames reports whether a baseline rule can hold a case's failures and errors against the run.
// A new-veto rule excuses only a failure on record: not a case that is new, or was unresolved.
func Blames(s *Summary, c *Case, rule *eval.Rule) bool {
	position, _ := s.Header.Position(c.ID)
	if rule.Kind == eval.NewVeto {
		return strings.IndexByte(s.Header.BaselineLetters(position, rule.Scope.Grader), eval.Fail.Letter()) < 0
	}
	p, _ := PairAt(s, position, rule.Scope.Grader)
	return p.New < p.Old || rule.Kind == eval.Better && p.New < p.Trials
}

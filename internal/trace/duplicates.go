package trace

import (
	"cmp"
	"slices"
)

// One call can have two spans: an agent's and its MCP server's, or a framework's and its model client's.

// dropDuplicates leaves each call one record, and makes the other a span of no interest.
func (t *tree) dropDuplicates() {
	for _, echo := range t.records {
		if echo.Kind != ToolSpan && echo.Kind != ModelSpan {
			continue
		}
		i := slices.IndexFunc(
			t.records,
			func(s *Record) bool { return s != echo && s.Kind == echo.Kind && t.duplicates(echo, s) },
		)
		if i < 0 {
			continue
		}
		original := t.records[i]
		if echo.Kind == ToolSpan && echo.Failed && !original.Failed && t.isAncestor(original, echo) {
			call := callOf(original) // the caller has hidden the failure
			call.Result, call.Error = "", cmp.Or(callOf(echo).Error, toolFailed)
			original.Failed, original.Answer.ToolCalls = true, append(original.Answer.ToolCalls[:0:0], call)
		}
		echo.Kind = OtherSpan
	}
}

func (t *tree) isAncestor(outer, s *Record) bool {
	return slices.Contains(t.withAncestors(s)[1:], outer)
}

// duplicates reports whether two records of one kind describe the same call. Not every instrumentation makes its span
// the parent of what runs within it, so their times count too.
func (t *tree) duplicates(echo, s *Record) bool {
	if echo.Kind == ToolSpan {
		inner, outer := callOf(echo), callOf(s)
		return inner.Name == outer.Name && inner.Arguments == "" && outer.Arguments != "" &&
			(s.holds(echo) || t.isAncestor(s, echo))
	}
	inner, outer := echo.Answer, s.Answer
	if inner.Text != outer.Text || len(inner.ToolCalls) != len(outer.ToolCalls) {
		return false
	}
	if len(inner.ToolCalls) > 0 && inner.ToolCalls[0].ID != "" && inner.ToolCalls[0].ID == outer.ToolCalls[0].ID &&
		inner.ToolCalls[0].Name == outer.ToolCalls[0].Name && s.holds(echo) && s.Parent != echo.Parent {
		return true
	}
	return t.isAncestor(s, echo)
}

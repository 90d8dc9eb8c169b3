package trace

import (
	"cmp"
	"slices"
	"time"
)

// A tree says how the records of a trace lie within each other.
type tree struct {
	// records are in the order of their ends, and tools are those of them that are a tool's.
	records, tools []*Record
	byID           map[string]*Record
	// tool has the tool within which a record ran, and agent the agent whose work it is.
	tool  map[*Record]*Record
	agent map[*Record]string
}

// newTree sorts the records by their ends.
func newTree(records []*Record) *tree {
	t := &tree{records: records, byID: map[string]*Record{}, tool: map[*Record]*Record{}, agent: map[*Record]string{}}
	for _, s := range records {
		if s.ID != "" {
			t.byID[s.ID] = s
		}
	}
	for _, s := range records {
		t.fixRounding(s)
	}
	slices.SortStableFunc(records, func(a, b *Record) int {
		// An app's span is around the others.
		return cmp.Or(a.End.Compare(b.End), b.Start.Compare(a.Start), cmp.Compare(b.Kind, a.Kind))
	})
	t.dropDuplicates()
	for _, s := range records {
		if s.Kind == ToolSpan {
			t.tools = append(t.tools, s)
		}
	}
	for _, s := range records {
		line := t.withAncestors(s)
		if tool := t.toolAround(line); !t.isWithin(tool, s) {
			t.tool[s] = tool
		}
		t.agent[s] = agentOf(line)
	}
	return t
}

// fixRounding keeps a record within its ancestors where it only seems to outlast them. JavaScript cuts a span's start
// to whole milliseconds and adds its exact duration, so each end may be up to a millisecond early.
func (t *tree) fixRounding(s *Record) {
	for _, ancestor := range t.withAncestors(s)[1:] {
		if late := s.End.Sub(ancestor.End); late > 0 && late <= time.Millisecond {
			s.End = ancestor.End
		}
	}
}

// withAncestors returns a record and then its ancestors, as far as they have records.
func (t *tree) withAncestors(s *Record) (line []*Record) {
	const deepest = 200 // parents that form a circle must not be followed for ever
	for ; s != nil && len(line) < deepest; s = t.byID[s.Parent] {
		line = append(line, s)
	}
	return line
}

// toolAround takes a record with its ancestors, and returns the tool within which it ran, or nil. It goes by time where
// the parents cannot tell: a span between the two may have no record, and OpenLLMetry hangs every agent from the root.
func (t *tree) toolAround(line []*Record) *Record {
	for _, ancestor := range line[1:] {
		if ancestor.Kind == ToolSpan {
			return ancestor
		}
	}
	for i, s := range line {
		isAgent := s.Kind == AppSpan && s.Agent != ""
		if !isAgent && i < len(line)-1 {
			continue
		}
		for _, tool := range t.tools { // of tools that ran at once, the first to end after it was waiting for it
			isSibling := s.Parent != "" && s.Parent == tool.Parent
			if tool.holds(s) && !s.holds(tool) && !isSibling {
				return tool
			}
		}
	}
	return nil
}

// isWithin reports whether a record is another, or is known to have run within it.
func (t *tree) isWithin(s, outer *Record) bool {
	for s != nil && s != outer {
		s = t.tool[s]
	}
	return s != nil
}

// agentOf returns the nearest agent's name among a record and its ancestors. An agent outside a tool does not name what
// runs within it.
func agentOf(line []*Record) string {
	for i, s := range line {
		if i > 0 && s.Kind == ToolSpan {
			break
		}
		if s.Agent != "" && s.Kind != HandoffSpan {
			return s.Agent
		}
	}
	return ""
}

// outsideTools returns the records that ran within no tool.
func (t *tree) outsideTools() []*Record {
	return slices.DeleteFunc(slices.Clone(t.records), func(s *Record) bool { return t.tool[s] != nil })
}

// byTool groups the records by the tool within which they ran, or under nil. Each group is in the order of
// its starts, with a model's call before a tool that has the same times.
func (t *tree) byTool() map[*Record][]*Record {
	byStart := func(a, b *Record) int {
		return cmp.Or(a.Start.Compare(b.Start), a.End.Compare(b.End), cmp.Compare(a.Kind, b.Kind))
	}
	groups := map[*Record][]*Record{}
	for _, s := range slices.SortedStableFunc(slices.Values(t.records), byStart) {
		groups[t.tool[s]] = append(groups[t.tool[s]], s)
	}
	return groups
}

package target

// A Part is something besides its words that an app may report. It is named as under paths.
type Part string

// The parts.
const (
	ToolCalls Part = "tool_calls"
	Documents Part = "documents"
	State     Part = "state"
)

// Reports says whether the target's answers can have a part, and whether its settings alone decide that. Where they
// do not, the app's own reply does.
func (c Config) Reports(part Part) (can, isSure bool) {
	var events Paths
	if c.HTTP != nil {
		events = c.HTTP.Events
	}
	named := map[Part]string{
		ToolCalls: c.Paths.ToolCalls + events.ToolCalls,
		Documents: c.Paths.Documents + events.Documents,
		State:     c.Paths.State + events.State + c.ReadState,
	}
	switch {
	case named[part] != "", c.isTraced() && part != State:
		return true, true
	case c.HTTP == nil && c.Kind() == "" && c.Func == nil: // a model
		return part == ToolCalls, true
	case c.Paths.Answer+events.Answer != "": // then only what has a path is read
		return false, true
	}
	return true, false
}

package summary

// Drawn returns the figures of the trials that were run, which is what a quick run has to show.
// Its cases are not parallel to the plan, so it cannot be decided or asked for a case by id.
func (s *Summary) Drawn() *Summary {
	drawn := &Summary{Header: s.Header, Panels: s.Panels, Cascades: s.Cascades, Usage: s.Usage}
	for _, c := range s.Cases {
		if n := c.Counts(""); n.NotRun == n.Trials {
			continue
		}
		part := Case{Planned: new(*c.Planned)}
		part.Trials = nil
		for i, r := range c.Results {
			if r.Outcome != "" {
				part.Trials, part.Results = append(part.Trials, c.Trials[i]), append(part.Results, r)
			}
		}
		drawn.Cases = append(drawn.Cases, part)
	}
	drawn.tally()
	drawn.measure()
	drawn.correct()
	return drawn
}

package web

import (
	"context"
	"strings"
)

// basis stands for a run's trials, whatever the labels say.
func (src *source) basis() revision {
	return revision{strings.TrimPrefix(src.revision.Firm, src.labels), src.revision.Flowing}
}

// kept returns the last value that was made for key, current or not.
func (m *memo[T]) kept(key string) (value T) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if e := m.entries[key]; e != nil && e.finished() && e.err == nil {
		return e.value
	}
	return value
}

// amend decides an open run again with today's labels, so that a review does not cost a reading of every trial.
func (s *Server) amend(ctx context.Context, earlier *Run) (_ *Run, err error) {
	run, h := &Run{Name: earlier.Name, Title: earlier.Title, basis: earlier.basis, bare: earlier.bare}, earlier.bare.Copy()
	s.addLabels(run, h)
	run.Report, err = earlier.Amended(ctx, h)
	if err != nil {
		return nil, err
	}
	return run, nil
}

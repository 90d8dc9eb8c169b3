package monitor

import (
	"sync"

	"github.com/gavel-eval/gavel/internal/project"
)

// A connection reaches the checks and the judge when there is first something to grade, so intake needs no key.
// After it is closed it connects afresh, as a judge that has stopped stays stopped.
type connection struct {
	connect func() (*project.Parts, error)

	mu   sync.Mutex
	open *project.Parts
}

func (c *connection) parts() (_ *project.Parts, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.open == nil {
		c.open, err = c.connect()
	}
	return c.open, err
}

func (c *connection) warnings() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.open == nil {
		return nil
	}
	return c.open.Warnings()
}

func (c *connection) close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	parts := c.open
	if parts == nil {
		return nil
	}
	c.open = nil
	return parts.Close()
}

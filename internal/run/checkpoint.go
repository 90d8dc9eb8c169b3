package run

import (
	"errors"
	"sync"
	"time"

	"github.com/gavel-eval/gavel/eval"
)

// checkpointDelay is how long a finished turn may stay unsaved. A conversation that ends sooner costs no write.
const checkpointDelay = 250 * time.Millisecond

var errKilled = errors.New("the run was killed")

// A checkpoint saves the finished turns of a conversation under way, so that a resume after a kill grades them.
type checkpoint struct {
	trial eval.Trial
	save  func(*eval.Trial) error

	mutex sync.Mutex
	// unsaved is nil unless a write is due.
	unsaved *eval.Transcript
}

func (c *checkpoint) note(soFar *eval.Transcript) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.unsaved == nil {
		time.AfterFunc(checkpointDelay, c.write)
	}
	c.unsaved = soFar
}

func (c *checkpoint) write() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.unsaved == nil {
		return
	}
	t := c.trial
	t.Answer, c.unsaved = c.unsaved.Answer().BrokenOff(len(c.unsaved.Turns), "run", errKilled), nil
	_ = c.save(&t) // the trial's own save comes next, and reports a store that fails
}

// stop waits for a write that has begun, and prevents any other.
func (c *checkpoint) stop() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.unsaved = nil
}

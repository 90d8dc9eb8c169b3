package llm

import (
	"sync"

	"github.com/gavel-eval/gavel/internal/text"
)

// maxRejections is how many requests in a row may be rejected with the same message before the run stops.
const maxRejections = 20

// rejections counts the requests that were last rejected alike.
type rejections struct {
	mu      sync.Mutex
	message string
	count   int
}

// varying is what differs between two rejections for one cause, such as a request's id.
var varying = text.Pattern(`\S*\d\S*`)

func (r *rejections) add(message string) (isGeneral bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	message = varying().ReplaceAllString(message, "")
	if message != r.message {
		r.message, r.count = message, 0
	}
	r.count++
	return r.count >= maxRejections
}

func (r *rejections) reset() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.count = 0
}

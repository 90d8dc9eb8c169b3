package llm

import (
	"sync"
	"sync/atomic"
)

// Caching tells a provider that charges for writes to its prompt cache what to do with a request.
type Caching int

// The choices of caching.
const (
	// CacheAsUsual sends nothing about caching.
	CacheAsUsual Caching = iota
	CacheNothing
	// CachePrefix caches the tools and the system prompt, and none of the messages.
	CachePrefix
)

// minPrefixBytes is the shortest prefix worth marking. No provider caches fewer than 512 tokens.
const minPrefixBytes = 1024

func (r *Request) prefixSize() int {
	n := len(r.System)
	for _, t := range r.Tools {
		n += len(t.Name) + len(t.Description) + len(t.Parameters)
	}
	return n
}

// prefixCache lets one call write each prefix. Calls that start before it is answered could not read
// the entry, and would each pay for a write of their own.
type prefixCache struct {
	states sync.Map // system prompt to *atomic.Int32
}

const (
	unwritten int32 = iota
	writing
	written
)

// plan sets req.Cache. The caller reports to done whether the request was answered.
func (p *prefixCache) plan(req *Request) (done func(answered bool)) {
	req.Cache, done = CacheNothing, func(bool) {}
	if req.prefixSize() < minPrefixBytes {
		return done
	}
	value, _ := p.states.LoadOrStore(req.System, new(atomic.Int32))
	state := value.(*atomic.Int32)
	switch {
	case state.Load() == written:
		req.Cache = CachePrefix
	case state.CompareAndSwap(unwritten, writing):
		req.Cache = CachePrefix
		return func(answered bool) {
			if answered {
				state.Store(written)
			} else {
				state.Store(unwritten)
			}
		}
	}
	return done
}

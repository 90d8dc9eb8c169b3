package trace

import (
	"slices"
	"time"

	"github.com/gavel-eval/gavel/eval"
)

// A ServerCall is a call that Gavel made of an MCP server, for a model.
type ServerCall struct {
	Server string `json:"server"`
	// Parent is the span id that Gavel sent, and Step the number of the call in the turn's reply.
	Parent string `json:"parent"`
	Step   int    `json:"step"`
}

// TraceparentOfCall returns the W3C value for a call of an MCP server, whose spans belong within a step of the reply.
func (w *Watch) TraceparentOfCall(server string, step int) string {
	parent := randomHex(spanBytes)
	w.inbox.mu.Lock()
	defer w.inbox.mu.Unlock()
	w.trace.Calls = append(w.trace.Calls, ServerCall{server, parent, step})
	return w.traceparent(parent)
}

// ExpectServers says that the turn's spans are to come from MCP servers, so a turn that calls none needs no span.
func (w *Watch) ExpectServers() {
	w.inbox.mu.Lock()
	defer w.inbox.mu.Unlock()
	w.trace.HasServers = true
}

// lacksCall reports whether a server has sent the root of one call, and not that of another. A server that sends none
// has no instrumentation. roots holds the parents under which a span has come.
func (t *Trace) lacksCall(roots map[string]bool) bool {
	exports := map[string]bool{}
	for _, c := range t.Calls {
		exports[c.Server] = exports[c.Server] || roots[c.Parent]
	}
	return slices.ContainsFunc(t.Calls, func(c ServerCall) bool { return exports[c.Server] && !roots[c.Parent] })
}

// splitCalls groups the records by the step of the server's call within which they ran, and returns the others too.
func (t *Trace) splitCalls(records []*Record) (byStep map[int][]*Record, others []*Record) {
	spans := &tree{byID: t.Records}
	byStep = map[int][]*Record{}
	for _, s := range records {
		line := spans.withAncestors(s)
		i := slices.IndexFunc(t.Calls, func(c ServerCall) bool { return c.Parent == line[len(line)-1].Parent })
		if i < 0 {
			others = append(others, s)
		} else {
			byStep[t.Calls[i].Step] = append(byStep[t.Calls[i].Step], s)
		}
	}
	return byStep, others
}

// withServerSteps returns a reply with what the servers did, each step under the call within which it ran.
func withServerSteps(reply *eval.Answer, byStep map[int][]*Record, price pricer) *eval.Answer {
	return reply.Edit(func(t *eval.Transcript) {
		own, numbers, usage := t.Steps, map[int]int{}, new(eval.Usage)
		t.Steps = nil
		usage.Add(t.Turns[0].Usage)
		for i, s := range own {
			s.Parent = numbers[s.Parent]
			call := t.Add(s)
			numbers[i+1] = call
			addWithinCall(t, call, byStep[i+1])
			for _, inner := range t.Steps[call:] {
				if inner.Usage != nil {
					price(inner.Model, inner.Usage)
					usage.Add(inner.Usage)
				}
			}
		}
		t.Turns[0].Usage = usage
		if t.Has(eval.RetrievalStep) {
			t.SetReported(eval.RetrievalStep, true)
		}
	})
}

func addWithinCall(steps *eval.Transcript, call int, records []*Record) {
	if len(records) == 0 {
		return
	}
	// The server has a clock of its own, so its first span is taken to start with the call.
	first := slices.MinFunc(records, func(a, b *Record) int { return a.Start.Compare(b.Start) })
	turnStart := first.Start.Add(-time.Duration(steps.Step(call).StartMS * float64(time.Millisecond)))
	spans := newTree(records)
	t := &transcriber{
		Transcript:  steps,
		spans:       spans,
		byTool:      spans.byTool(),
		whole:       &Record{Start: turnStart},
		resultsSeen: map[int]bool{},
	}
	t.addWithin(nil, call)
}

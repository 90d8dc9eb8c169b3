package llm

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/gavel-eval/gavel/eval"
)

// One call of an embedding model takes the texts that come within embedWindow, up to these limits.
const (
	maxTexts     = 96
	maxTextBytes = 200_000
	embedWindow  = 2 * time.Millisecond
)

// Coalescing returns a model that embeds a request's one message. Requests that come together share one call of many.
// Read the reply's text with [UnpackVector].
func Coalescing(many Model) Model { return &embedBatcher{many: many} }

type embedBatcher struct {
	many Model
	mu   sync.Mutex
	open *embedBatch
}

// An embedBatch is the texts of one call. Once done is closed, it has the reply or the error.
type embedBatch struct {
	texts []string
	bytes int
	done  chan struct{}
	reply *Reply
	err   error
}

func (g *embedBatcher) Complete(ctx context.Context, req *Request) (*Reply, error) {
	call, index := g.join(req.Messages[0].Content)
	if index == 0 {
		g.send(ctx, call)
	}
	<-call.done
	if call.err != nil && len(call.texts) > 1 &&
		!eval.IsStop(call.err) { // one text that is too long must not spoil the rest
		call, index = &embedBatch{texts: []string{req.Messages[0].Content}}, 0
		call.ask(ctx, g.many)
	}
	if call.err != nil {
		return nil, call.err
	}
	reply := &Reply{Text: packVector(call.reply.Vectors[index]), Finish: Done}
	if index == 0 {
		reply.Usage = call.reply.Usage
	}
	return reply, nil
}

func (g *embedBatcher) join(text string) (call *embedBatch, index int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.open == nil || len(g.open.texts) == maxTexts || g.open.bytes+len(text) > maxTextBytes {
		g.open = &embedBatch{done: make(chan struct{})}
	}
	g.open.texts, g.open.bytes = append(g.open.texts, text), g.open.bytes+len(text)
	return g.open, len(g.open.texts) - 1
}

func (g *embedBatcher) send(ctx context.Context, call *embedBatch) {
	defer close(call.done)
	time.Sleep(embedWindow)
	g.mu.Lock()
	if g.open == call {
		g.open = nil
	}
	g.mu.Unlock()
	call.ask(ctx, g.many)
}

func (call *embedBatch) ask(ctx context.Context, many Model) {
	call.reply, call.err = many.Complete(ctx, &Request{Embed: call.texts})
	isEmpty := func(vector []float32) bool { return len(vector) == 0 }
	if call.err == nil &&
		(len(call.reply.Vectors) != len(call.texts) || slices.ContainsFunc(call.reply.Vectors, isEmpty)) {
		call.err = errors.New("the embedder did not give a vector for each text")
	}
}

func packVector(vector []float32) string {
	packed, _ := binary.Append(nil, binary.LittleEndian, vector) // numbers always encode
	return base64.StdEncoding.EncodeToString(packed)
}

// UnpackVector returns an empty vector for a text that holds none.
func UnpackVector(text string) []float32 {
	packed, _ := base64.StdEncoding.DecodeString(text)
	vector := make([]float32, len(packed)/4)
	_, _ = binary.Decode(packed, binary.LittleEndian, vector) // the size fits
	return vector
}

package target

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/shape"
)

// readStream reads a reply that comes in pieces, from a service or a function. If the stream breaks off, its
// steps stand beside the error.
func (r *reader) readStream(events iter.Seq2[event, error], turn shape.Turn) (*eval.Answer, error) {
	g := &streamedAnswer{last: map[string]gjson.Result{}}
	broken := r.gatherAll(g, events)
	turn.BrokeOff = turn.BrokeOff || broken != nil
	a, err := g.known.Answer(turn)
	if a != nil {
		if more := g.text.String(); more != "" {
			a.SetText(a.Text + more)
		}
		delete(g.last, "text")
	}
	a = cmp.Or(a, new(eval.Answer))
	if err = cmp.Or(g.err, err); broken == nil && err != nil {
		broken = errors.New(r.redact(err.Error()))
	}
	if broken != nil {
		return r.partialAnswer(a, g.fields()), broken
	}
	return r.answer(a, g.fields(), gjson.Result{Raw: g.sample.String()})
}

// gatherAll reads a stream up to its end, or its first error.
func (r *reader) gatherAll(g *streamedAnswer, events iter.Seq2[event, error]) error {
	for e, err := range events {
		if err != nil {
			return err
		}
		if g.sample.Len() < 2000 {
			g.sample.WriteString(e.name + ": " + e.data + "\n")
		}
		marker := cmp.Or(r.until, "[DONE]")
		isLast := !e.isText && (e.data == marker || e.name == marker)
		g.sawEndMarker = isLast
		if isLast && (e.data == marker || !gjson.Parse(e.data).IsObject()) {
			break
		}
		if err := r.gather(g, e); err != nil {
			return err
		}
		if isLast {
			break
		}
	}
	return r.checkEnd(g)
}

// checkEnd refuses a stream that lacks the end which the user or its format promises.
func (r *reader) checkEnd(g *streamedAnswer) error {
	switch {
	case g.err != nil: // it says more
	case r.until != "" && !g.sawEndMarker:
		return fmt.Errorf("the stream ended before %s, so the answer may be cut off", r.until)
	case g.end.Promised && !g.sawEndMarker && !g.end.Reached:
		return shape.ErrNoLastEvent
	}
	return nil
}

// gather adds what an event holds of each part.
func (r *reader) gather(g *streamedAnswer, e event) error {
	var data gjson.Result
	if !e.isText && shape.IsJSON(e.data) {
		data = gjson.Parse(e.data)
	} else if !e.isText && strings.HasPrefix(e.data, `{"`) && e.name == defaultEventName {
		return fmt.Errorf("an event is not valid JSON, so the answer may be cut off: %s", r.excerpt(e.data))
	}
	if e.name == "error" || isFailure(data) {
		return fmt.Errorf("the stream reports an error: %s", r.excerpt(e.data))
	}
	g.err = cmp.Or(g.err, g.end.Add(data)) // an event that cuts the answer off may hold its last words
	g.end.Reached = g.end.Reached || e.name == "done" || e.name == "end"
	if !r.picks("text") {
		if err := r.recogniseEvent(g, e, data); err != nil {
			return err
		}
	}
	for _, p := range r.fields {
		switch {
		case p.event != "" && p.event != e.name:
		case p.path != "":
			g.add(p.field, data.Get(p.path))
		case p.field == "text" || !data.Exists():
			g.add(p.field, textValue(e.data))
		default:
			g.add(p.field, data)
		}
	}
	return nil
}

func isFailure(data gjson.Result) bool {
	kind, failure := data.Get("type").Str, data.Get("error")
	return kind == "error" || kind != "tool-error" && (failure.IsObject() || failure.Str != "")
}

// pieceKeys are where a chunk of the app's own making has its text.
var pieceKeys = []string{"text", "content", "delta", "token", "chunk", "answer", "output"}

// recogniseEvent reads an event where no path says where the text is.
func (r *reader) recogniseEvent(g *streamedAnswer, e event, data gjson.Result) error {
	if known, err := g.known.Add(data); known || err != nil || e.name != defaultEventName {
		return err
	}
	if data.Type == gjson.String {
		g.add("text", data)
		return nil
	}
	if !data.IsObject() && !data.Get("1").IsObject() { // a list such as [1] may be a piece of prose
		g.add("text", textValue(e.data))
		return nil
	}
	fields := shape.Fields(data)
	if fields == nil {
		fields = pieceFields(data)
	}
	if fields == nil {
		return r.needsPath(e.data)
	}
	for name, value := range fields {
		if !r.picks(name) {
			g.add(name, value)
		}
	}
	return nil
}

// pieceFields reads a chunk that holds a piece of text, documents or the echoed input, and nothing unknown.
func pieceFields(chunk gjson.Result) map[string]gjson.Result {
	fields := map[string]gjson.Result{}
	for key, value := range chunk.ForEach {
		switch name := key.Str; {
		case slices.Contains(pieceKeys, name) && value.Type != gjson.JSON && !fields["text"].Exists():
			fields["text"] = value
		case name == "documents", name == "context":
			fields["documents"] = value
		case name == "usage", name == "model", name == "state":
			fields[name] = value
		case !slices.Contains([]string{"input", "question", "done", "finish_reason", "id", "index"}, name):
			return nil
		}
	}
	return fields
}

// streamedAnswer is an answer in the making. Texts and lists grow, and of anything else the last counts.
type streamedAnswer struct {
	last      map[string]gjson.Result
	text      strings.Builder
	documents []string
	calls     shape.CallPieces
	// known has the chunks of providers and frameworks.
	known shape.Stream
	end   shape.StreamEnd
	// sawEndMarker is set once the event that the user named as the last, or [DONE], has come.
	sawEndMarker bool
	// sample is the start of the stream, for an error to quote.
	sample strings.Builder
	err    error
}

func (g *streamedAnswer) add(field string, value gjson.Result) {
	if !value.Exists() || value.Type == gjson.Null && g.last[field].Exists() {
		return
	}
	g.last[field] = value
	switch field {
	case "text":
		g.text.WriteString(shape.Text(value))
	case "documents":
		for _, document := range value.Array() {
			g.documents = append(g.documents, document.Raw)
		}
	case "tool_calls":
		for _, call := range value.Array() {
			g.addCall(call)
		}
	}
}

// addCall takes a whole call, or a piece of one as OpenAI's chat API streams them.
func (g *streamedAnswer) addCall(call gjson.Result) {
	if call.Get("index").Exists() && call.Get("function").IsObject() {
		g.calls.AddAll(call)
		return
	}
	whole, err := shape.ToolCalls(call)
	g.calls.Calls, g.err = append(g.calls.Calls, whole...), cmp.Or(g.err, err)
}

func (g *streamedAnswer) fields() map[string]gjson.Result {
	if g.last["text"].Type != gjson.Null {
		g.last["text"] = textValue(g.text.String())
	}
	if g.documents != nil {
		g.last["documents"] = gjson.Parse("[" + strings.Join(g.documents, ",") + "]")
	}
	if g.calls.Calls != nil {
		g.last["tool_calls"] = gjson.Parse(asJSON(g.calls.Calls))
	}
	return g.last
}

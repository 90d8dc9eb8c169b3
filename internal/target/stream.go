package target

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/shape"
)

// An event is one piece of a streamed reply.
type event struct{ name, data string }

// unnamed is the name that the standard gives an event without one.
const unnamed = "message"

// lines yields a stream's lines, and then one empty line if it ended well.
func lines(body io.Reader) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		limited := &io.LimitedReader{R: body, N: call.MaxReplySize + 1}
		reader := bufio.NewReader(limited)
		for first := true; ; first = false {
			line, err := reader.ReadString('\n')
			if first {
				line = strings.TrimPrefix(line, "\uFEFF")
			}
			switch ended := errors.Is(err, io.EOF); {
			case limited.N == 0:
				yield("", fmt.Errorf("the reply is larger than the limit of %d MB", call.MaxReplySize>>20))
			case err != nil && !ended:
				yield("", fmt.Errorf("the stream broke off: %w", err))
			case !utf8.ValidString(line):
				yield("", errNotUTF8)
			case !yield(strings.TrimRight(line, "\r\n"), nil):
			case ended:
				yield("", nil)
			default:
				continue
			}
			return
		}
	}
}

// serverEvents reads server-sent events.
func serverEvents(body io.Reader) iter.Seq2[event, error] {
	return func(yield func(event, error) bool) {
		var (
			name string
			data []string
		)
		for line, err := range lines(body) {
			switch field, value, _ := strings.Cut(line, ":"); {
			case err != nil:
				yield(event{}, err)
			case field == "event":
				name = strings.TrimSpace(value)
			case field == "data":
				data = append(data, strings.TrimPrefix(value, " "))
			case line == "" && (data != nil || name != ""):
				if !yield(event{cmp.Or(name, unnamed), strings.Join(data, "\n")}, nil) {
					return
				}
				name, data = "", nil
			}
		}
	}
}

// lineEvents reads a JSON value a line.
func lineEvents(body io.Reader) iter.Seq2[event, error] {
	return func(yield func(event, error) bool) {
		for line, err := range lines(body) {
			if (line != "" || err != nil) && !yield(event{unnamed, line}, err) {
				return
			}
		}
	}
}

func (t *service) readStream(events iter.Seq2[event, error], began time.Time) (*eval.Answer, error) {
	var (
		g       = gathered{last: map[string]gjson.Result{}, open: map[int64]int{}}
		sample  strings.Builder // for an error to quote
		reached bool
	)
	for e, err := range events {
		if err != nil {
			return nil, err
		}
		if sample.Len() < 2000 {
			sample.WriteString(e.name + ": " + e.data + "\n")
		}
		end := cmp.Or(t.until, "[DONE]")
		reached = e.data == end || e.name == end
		if reached && (e.data == end || !gjson.Parse(e.data).IsObject()) {
			break
		}
		if err := t.gather(&g, e); err != nil {
			return nil, err
		}
		if reached {
			break
		}
	}
	if t.until != "" && !reached {
		return nil, fmt.Errorf("the stream ended before %s, so the answer may be cut off", t.until)
	}
	return t.answer(g.fields(), gjson.Result{Raw: sample.String()}, call.MillisecondsSince(began))
}

// gather adds what an event holds of each part.
func (t *service) gather(g *gathered, e event) error {
	var data gjson.Result
	if shape.IsJSON(e.data) {
		data = gjson.Parse(e.data)
	} else if strings.HasPrefix(e.data, `{"`) && t.picks("text") && e.name == unnamed {
		return fmt.Errorf("an event is not valid JSON, so the answer may be cut off: %s", t.excerpt(e.data))
	}
	if failure := data.Get(
		"error",
	); e.name == "error" || data.Get("type").Str == "error" || failure.IsObject() ||
		failure.Str != "" {
		return fmt.Errorf("the stream reports an error: %s", t.excerpt(e.data))
	}
	fields := map[string]gjson.Result{}
	if !t.picks("text") && e.name == unnamed {
		if record := shape.Fields(data); record != nil {
			fields = record
		} else if data.IsObject() {
			return t.needsPath(e.data)
		} else {
			fields["text"] = textValue(e.data)
		}
	}
	for _, p := range t.parts {
		switch {
		case p.event != "" && p.event != e.name:
		case p.path != "":
			fields[p.field] = data.Get(p.path)
		case p.field == "text" || !data.Exists():
			fields[p.field] = textValue(e.data)
		default:
			fields[p.field] = data
		}
	}
	for name, value := range fields {
		g.add(name, value)
	}
	return nil
}

// gathered is an answer in the making. Texts and lists grow, and of anything else the last counts.
type gathered struct {
	last      map[string]gjson.Result
	text      strings.Builder
	documents []string
	calls     []any
	// open finds, by its index, a tool call whose arguments come in pieces.
	open map[int64]int
}

func (g *gathered) add(field string, value gjson.Result) {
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
func (g *gathered) addCall(call gjson.Result) {
	index, function := call.Get("index"), call.Get("function")
	if !index.Exists() || !function.IsObject() {
		g.calls = append(g.calls, json.RawMessage(call.Raw))
		return
	}
	id, name := call.Get("id").Str, function.Get("name").Str
	at, ok := g.open[index.Int()]
	// Some servers give every call the index 0.
	if !ok || name != "" && (id == "" || id != g.calls[at].(*eval.ToolCall).ID) {
		at, g.calls = len(g.calls), append(g.calls, &eval.ToolCall{ID: id, Name: name})
		g.open[index.Int()] = at
	}
	g.calls[at].(*eval.ToolCall).Arguments += shape.Text(function.Get("arguments"))
}

func (g *gathered) fields() map[string]gjson.Result {
	if g.last["text"].Type != gjson.Null {
		g.last["text"] = textValue(g.text.String())
	}
	if g.documents != nil {
		g.last["documents"] = gjson.Parse("[" + strings.Join(g.documents, ",") + "]")
	}
	if g.calls != nil {
		g.last["tool_calls"] = gjson.Parse(asJSON(g.calls))
	}
	return g.last
}

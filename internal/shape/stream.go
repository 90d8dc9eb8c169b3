package shape

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
)

// A Stream gathers the chunks that providers' clients and frameworks stream.
type Stream struct {
	// messages are whole steps so far, and text and calls the one that is arriving.
	messages []agentMessage
	text     strings.Builder
	calls    CallPieces
	// details has the model, and the usage of the step that is arriving. earlier is that of the steps before it.
	details eval.Answer
	earlier eval.Usage
	// pieceID is that of the message which is arriving.
	pieceID string
	// whole is the last chunk that holds all of the answer, and events are those of an agent framework.
	whole  gjson.Result
	events []string
	graph  graphStream
	used   bool
}

// Add takes a chunk, and reports whether it has a known shape.
func (s *Stream) Add(chunk gjson.Result) (known bool, err error) {
	c := unwrapChunk(chunk)
	s.graph.hasNodes = s.graph.hasNodes || c.isFromNode
	if c.mode == "" || c.mode == "messages" {
		known, err = s.add(c.data)
	}
	known = known || s.graph.add(c)
	s.used = s.used || known
	return known, err
}

func (s *Stream) add(chunk gjson.Result) (known bool, err error) {
	switch kind := kindOf(chunk); {
	case !chunk.IsObject():
		return false, nil
	case isADKEvent(chunk), isClaudeMessage(chunk), s.events != nil && chunk.Get("session_id").Exists():
		s.events = append(s.events, chunk.Raw)
		return true, nil
	case chunk.Get("choices").IsArray():
		s.text.WriteString(Text(first(chunk, "choices.0.delta.content", "choices.0.delta.refusal", "choices.0.text")))
		s.calls.AddAll(chunk.Get("choices.0.delta.tool_calls"))
		if chunk.Get("choices.0.finish_reason").Str != "" {
			s.endMessage()
		}
		return true, s.noteDetails(chunk)
	case strings.HasPrefix(kind, "response."):
		if response := chunk.Get("response"); response.IsObject() {
			s.whole = response
		}
		if kind == "response.output_text.delta" { // it is all that a stream which breaks off leaves
			s.text.WriteString(chunk.Get("delta").Str)
		}
		return true, nil
	case chunk.Get("messages").IsArray():
		return false, nil // a graph's state
	case slices.Contains(anthropicEvents, kind), kind == "text" && chunk.Get("snapshot").Exists():
		return true, s.addAnthropic(kind, chunk)
	case slices.Contains(vercelEvents, kind) || isResult(chunk):
		return true, s.addVercel(kind, chunk)
	case chunk.Get("response").Type == gjson.String && chunk.Get("done").Exists(): // Ollama's generate
		s.text.WriteString(chunk.Get("response").Str)
		return true, s.noteDetails(chunk)
	}
	if piece := first(chunk, "message", "candidates.0.content", "@this"); IsMessage(piece) {
		return true, cmp.Or(s.addPiece(piece), s.noteDetails(chunk))
	}
	return false, nil
}

// addPiece takes a message that may be only a piece of one.
func (s *Stream) addPiece(piece gjson.Result) error {
	messages, err := readMessage(piece)
	inner, _ := unwrap(piece)
	if id := inner.Get("id").Str; id != "" && id != s.pieceID {
		// With some providers, the chunks of one message change their id after the first, or before the last.
		if inner.Get("content").Str != "" || len(inner.Get("tool_call_chunks").Array()) > 0 {
			s.endMessage()
			s.pieceID = id
		}
	}
	pieces := inner.Get("tool_call_chunks")
	if len(pieces.Array()) > 0 {
		s.calls.AddAll(pieces)
		s.text.WriteString(inner.Get("content").Str)
		return nil
	}
	for _, m := range messages {
		if m.Role != eval.Assistant {
			s.endStep()
			s.messages = append(s.messages, m)
			continue
		}
		s.text.WriteString(m.Content)
		s.calls.Calls = append(s.calls.Calls, m.ToolCalls...)
	}
	return err
}

// Those after ping are added by the helper of Anthropic's Python client, and repeat the others.
var anthropicEvents = []string{
	"message_start", "message_delta", "message_stop", "content_block_start", "content_block_delta",
	"content_block_stop", "ping", "input_json", "citation", "signature", "thinking",
}

func (s *Stream) addAnthropic(kind string, event gjson.Result) error {
	switch block := event.Get("content_block"); {
	case kind == "message_start":
		s.endStep()
		return s.noteDetails(event.Get("message"))
	case kind == "message_delta" && s.details.Usage != nil:
		s.details.Usage.OutputTokens = int(event.Get("usage.output_tokens").Int())
	case kind == "content_block_start" && slices.Contains(callKinds, kindOf(block)):
		s.calls.add(event.Get("index").Int(), block.Get("id").Str, block.Get("name").Str, "")
	case kind == "content_block_delta" && event.Get("delta.partial_json").Exists():
		s.calls.add(event.Get("index").Int(), "", "", event.Get("delta.partial_json").Str)
	case kind == "content_block_delta":
		s.text.WriteString(event.Get("delta.text").Str)
	}
	return nil
}

var vercelEvents = []string{
	"start", "start_step", "finish_step", "finish", "text_start", "text_delta", "text_end", "reasoning_start",
	"reasoning_delta", "reasoning_end", "tool_input_start", "tool_input_delta", "tool_input_end", "tool_call",
	"tool_input_available", "source", "raw",
}

func (s *Stream) addVercel(kind string, part gjson.Result) error {
	switch {
	case kind == "text_delta":
		s.text.WriteString(first(part, "text", "delta", "textDelta").Str)
	case kind == "finish_step":
		s.endMessage()
	case kind == "finish":
		return s.noteDetails(part)
	case isResult(part):
		s.endStep()
		s.messages = append(s.messages, toolResult(part))
	case slices.Contains(callKinds, kind):
		call, err := toolCall(part)
		s.calls.Calls = append(s.calls.Calls, call)
		return err
	}
	return nil
}

// noteDetails keeps the last counts of a step, since some servers repeat the running total in every chunk.
func (s *Stream) noteDetails(chunk gjson.Result) error {
	var latest eval.Answer
	err := addDetails(&latest, chunk)
	s.details.Model, s.details.Usage = cmp.Or(latest.Model, s.details.Model), cmp.Or(latest.Usage, s.details.Usage)
	return err
}

func (s *Stream) endMessage() {
	if s.text.Len() > 0 || len(s.calls.Calls) > 0 {
		m := eval.Message{Role: eval.Assistant, Content: s.text.String(), ToolCalls: s.calls.Calls}
		s.messages = append(s.messages, agentMessage{Message: m})
	}
	s.text.Reset()
	s.calls = CallPieces{}
}

func (s *Stream) endStep() {
	s.endMessage()
	if s.details.Usage != nil {
		s.earlier.Add(s.details.Usage)
	}
	s.details.Usage = nil
}

// Answer returns what the chunks came to, or nil if none had a known shape. If that is not whole, its steps
// stand beside the error.
func (s *Stream) Answer(turn Turn) (*eval.Answer, error) {
	switch {
	case !s.used:
		return nil, nil
	case s.events != nil:
		return turn.Result(gjson.Parse("[" + strings.Join(s.events, ",") + "]"))
	case s.whole.Get("output.0").Exists() || s.whole.Exists() && s.text.Len() == 0:
		return turn.Result(s.whole)
	}
	r, err := s.graph.run()
	if err != nil {
		return nil, err
	}
	if r == nil {
		s.endStep()
		r = &agentRun{
			messages:   s.messages,
			model:      s.details.Model,
			lacksCalls: len(s.messages) == 0,
			isGraph:    s.graph.hasNodes,
		}
		if s.earlier.Calls > 0 {
			r.usage = &s.earlier
		}
	}
	r.pauses = s.graph.pauses(r)
	return r.answer(turn)
}

// CallPieces gathers tool calls whose arguments arrive in pieces.
type CallPieces struct {
	Calls []eval.ToolCall
	// open finds a call by its index in the stream.
	open map[int64]int
}

// AddAll takes a list of pieces as OpenAI's chat API or LangChain streams them.
func (p *CallPieces) AddAll(pieces gjson.Result) {
	for _, piece := range pieces.Array() {
		name, arguments := first(piece, toolNameKeys...).Str, Text(first(piece, argumentKeys...))
		p.add(piece.Get("index").Int(), piece.Get("id").Str, name, arguments)
	}
}

func (p *CallPieces) add(index int64, id, name, arguments string) {
	at, started := p.open[index]
	// Some servers give every call the index 0.
	if !started || name != "" && (id == "" || id != p.Calls[at].ID) {
		at = len(p.Calls)
		p.Calls = append(p.Calls, eval.ToolCall{ID: id, Name: name})
		if p.open == nil {
			p.open = map[int64]int{}
		}
		p.open[index] = at
	}
	p.Calls[at].Arguments += arguments
}

// A StreamEnd follows whether a stream has come to the end that its format promises.
type StreamEnd struct{ Promised, Reached bool }

// Add takes the next chunk, and returns an error if that says that the answer is not whole.
func (e *StreamEnd) Add(chunk gjson.Result) error {
	chunk = unwrapChunk(chunk).data
	kind, done := kindOf(chunk), first(chunk, "done", "is_final", "finished")
	switch {
	case !chunk.IsObject():
	case isClaudeMessage(chunk): // its reader looks for the result
		e.Promised, e.Reached = true, true
		return nil
	case first(chunk, endingKeys...).Str != "", done.Type == gjson.True,
		slices.Contains([]string{"message_stop", "finish", "done", "end", "response.completed"}, kind):
		e.Promised, e.Reached = true, true
	case kind == "response.incomplete", kind == "response.failed":
		return CheckEnding(chunk.Get("response"))
	case kind == "message_start", kind == "start_step", kind == "text_start":
		e.Promised, e.Reached = true, false
	case done.Type == gjson.False, chunk.Get("choices.0").Exists(), chunk.Get("candidates").Exists(),
		chunk.Get("finish_reason").Exists(), strings.HasPrefix(kind, "response."), strings.HasPrefix(kind, "content_block"):
		e.Promised = true
	}
	return CheckEnding(chunk)
}

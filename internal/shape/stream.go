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
	messages []eval.Message
	text     strings.Builder
	calls    CallPieces
	// details has the model, and the usage of the step that is arriving. earlier is that of the steps before it.
	details eval.Answer
	earlier eval.Usage
	// whole is the last chunk that holds all of the answer, and updates are the messages of a graph's nodes.
	whole   gjson.Result
	updates []gjson.Result
	used    bool
}

// Add takes a chunk, and reports whether it has a known shape.
func (s *Stream) Add(chunk gjson.Result) (known bool, err error) {
	if chunk.IsArray() && IsMessage(chunk.Get("0")) { // LangGraph pairs a message with where it comes from
		chunk = chunk.Get("0")
	}
	known, err = s.add(chunk)
	s.used = s.used || known
	return known, err
}

func (s *Stream) add(chunk gjson.Result) (known bool, err error) {
	switch kind := kindOf(chunk); {
	case !chunk.IsObject():
		return false, nil
	case chunk.Get("choices").IsArray():
		s.text.WriteString(Text(first(chunk, "choices.0.delta.content", "choices.0.delta.refusal", "choices.0.text")))
		s.calls.AddAll(chunk.Get("choices.0.delta.tool_calls"))
		return true, s.noteDetails(chunk)
	case strings.HasPrefix(kind, "response."):
		if response := chunk.Get("response"); response.IsObject() {
			s.whole = response
		}
		return true, nil
	case chunk.Get("messages").IsArray():
		s.whole = chunk
		return true, nil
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
	return s.addUpdate(chunk), nil
}

// addPiece takes a message that may be only a piece of one.
func (s *Stream) addPiece(piece gjson.Result) error {
	messages, err := message(piece)
	inner, _ := unwrap(piece)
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

// addUpdate takes what LangGraph streams by default: by node, the messages that it added.
func (s *Stream) addUpdate(chunk gjson.Result) (known bool) {
	for _, update := range chunk.ForEach {
		if messages := update.Get("messages"); messages.Exists() {
			s.updates, known = append(s.updates, messages.Array()...), true
		}
	}
	return known
}

// Those after ping are added by the helper of Anthropic's Python client, and repeat the others.
var anthropicEvents = []string{
	"message_start", "message_delta", "message_stop", "content_block_start", "content_block_delta",
	"content_block_stop", "ping", "input_json", "citation", "signature", "thinking",
}

func (s *Stream) addAnthropic(kind string, event gjson.Result) error {
	switch block := event.Get("content_block"); {
	case kind == "message_start":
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

func (s *Stream) endStep() {
	if s.text.Len() > 0 || len(s.calls.Calls) > 0 {
		s.messages = append(
			s.messages,
			eval.Message{Role: eval.Assistant, Content: s.text.String(), ToolCalls: s.calls.Calls},
		)
	}
	if s.details.Usage != nil {
		s.earlier.Add(s.details.Usage)
	}
	s.text.Reset()
	s.calls, s.details.Usage = CallPieces{}, nil
}

// Answer returns what the chunks came to, or nil if none had a known shape.
func (s *Stream) Answer(question string) (*eval.Answer, error) {
	switch {
	case !s.used:
		return nil, nil
	case s.whole.Exists():
		return Result(s.whole, question)
	case s.updates != nil:
		return newMessages(s.updates, question)
	}
	s.endStep()
	a, err := Steps(s.messages)
	if err != nil {
		return nil, err
	}
	a.Model = s.details.Model
	if s.earlier.Calls > 0 {
		a.Usage = &s.earlier
	}
	return a, nil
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
	if chunk.IsArray() {
		chunk = chunk.Get("0")
	}
	kind, done := kindOf(chunk), first(chunk, "done", "is_final", "finished")
	switch {
	case !chunk.IsObject():
	case first(chunk, endingKeys...).Str != "", done.Type == gjson.True,
		slices.Contains([]string{"message_stop", "finish", "done", "end", "response.completed"}, kind):
		e.Promised, e.Reached = true, true
	case kind == "response.incomplete", kind == "response.failed":
		return Ending(chunk.Get("response"))
	case kind == "message_start", kind == "start_step", kind == "text_start":
		e.Promised, e.Reached = true, false
	case done.Type == gjson.False, chunk.Get("choices.0").Exists(), chunk.Get("candidates").Exists(),
		chunk.Get("finish_reason").Exists(), strings.HasPrefix(kind, "response."), strings.HasPrefix(kind, "content_block"):
		e.Promised = true
	}
	return Ending(chunk)
}

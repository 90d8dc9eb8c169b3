package shape

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
)

var recordFields = []string{
	"text", "attachments", "documents", "retrieved_documents", "tool_calls", "state", "model", "usage", "latency_ms",
	"turns", "thinking", "met_max_turns", "simulator_usage", "transcript", "paused_on",
}

// IsRecord reports whether v is an answer record: an object with text or attachments, and with no
// field that an answer lacks.
func IsRecord(v gjson.Result) bool {
	if !v.IsObject() {
		return false
	}
	hasText, other := false, false
	v.ForEach(func(key, value gjson.Result) bool {
		hasText = hasText || (key.Str == "text" || key.Str == "attachments") && value.Exists()
		other = !slices.Contains(recordFields, key.Str)
		return !other
	})
	return hasText && !other
}

// Answer reads a text or an answer record. Any other JSON is the answer's text, as written.
func Answer(v gjson.Result) (*eval.Answer, error) {
	if v.Type == gjson.Null {
		return nil, nil
	}
	if !IsRecord(v) {
		return &eval.Answer{Text: Text(v)}, nil
	}
	a := new(eval.Answer)
	if err := SetFields(a, v.Map()); err != nil {
		return nil, err
	}
	return a, nil
}

// SetFields fills the fields of the answer record, in the order in which they build on each other.
func SetFields(a *eval.Answer, fields map[string]gjson.Result) error {
	for _, name := range recordFields {
		// A transcript holds the pauses itself.
		if name == "paused_on" && fields["transcript"].IsObject() {
			continue
		}
		if err := SetField(a, name, fields[name]); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// SetField fills one field of the answer record, by its JSON name. Null changes nothing.
func SetField(a *eval.Answer, name string, v gjson.Result) (err error) {
	if v.Type == gjson.Null {
		return nil
	}
	switch name {
	case "text":
		a.SetText(Text(v))
	case "attachments":
		var files []eval.File
		if files, err = Attachments(v); files != nil {
			a.SetAttachments(files)
		}
	case "documents", "retrieved_documents":
		var documents []eval.Document
		documents, err = Documents(v)
		a.SetDocuments(documents)
	case "tool_calls":
		var calls []eval.ToolCall
		calls, err = ToolCalls(v)
		a.SetToolCalls(calls)
	case "state":
		a.SetState(json.RawMessage(v.Raw))
	case "transcript":
		err = setTranscript(a, v)
	case "paused_on":
		err = setPauses(a, v)
	case "model":
		a.Model = Text(v)
	case "usage":
		a.Usage, err = Usage(v)
	case "latency_ms":
		a.LatencyMS, err = readAmount(v)
	case "thinking":
		a.Thinking = Text(v)
	case "turns":
		a.Turns, err = each(v, recordedTurn)
	case "met_max_turns":
		a.MetMaxTurns = v.Bool()
	case "simulator_usage":
		a.Simulator, err = Usage(v)
	default:
		err = fmt.Errorf("an answer has no field %q", name)
	}
	return err
}

// setTranscript refuses a record whose text was edited without its steps, as the edit would be lost.
func setTranscript(a *eval.Answer, v gjson.Result) error {
	written := a.Text
	a.Transcript = new(eval.Transcript)
	if err := cmp.Or(Unmarshal([]byte(v.Raw), a.Transcript), a.Unpack()); err != nil {
		return err
	}
	if written != "" && written != a.Text {
		return errors.New("its last reply differs from the text beside it; edit both, or remove the transcript")
	}
	return nil
}

// recordedTurn reads an entry of a record's turns: the user's message, beside the fields of the reply.
func recordedTurn(v gjson.Result) (eval.Turn, error) {
	var reply, conversation eval.Answer
	if v.Get("user").Type != gjson.String {
		return eval.Turn{}, errors.New(`is no turn; write {"user": "...", "text": "..."}`)
	}
	for key, value := range v.ForEach {
		if key.Str == "user" || key.Str == "user_attachments" {
			continue
		}
		if err := SetField(&reply, key.Str, value); err != nil {
			return eval.Turn{}, fmt.Errorf("has %s: %w", key.Str, err)
		}
	}
	files, err := Attachments(v.Get("user_attachments"))
	if err != nil {
		return eval.Turn{}, fmt.Errorf("has user_attachments whose %w", err)
	}
	conversation.AddTurnFrom(eval.Step{Parts: eval.PartsOf(v.Get("user").Str, files)}, &reply)
	return conversation.Turns[0], nil
}

func readAmount(v gjson.Result) (float64, error) {
	if v.Type == gjson.Null {
		return 0, nil
	}
	n, err := strconv.ParseFloat(Text(v), 64)
	if err != nil || n < 0 || n > 1<<53 || math.IsNaN(n) {
		return 0, fmt.Errorf("%.40q is no amount; write a number of 0 or more", Text(v))
	}
	return n, nil
}

// Usage reads token counts and cost, under the names of Gavel, the providers or the frameworks.
// Tokens that come with no cost are an unpriced call.
func Usage(v gjson.Result) (*eval.Usage, error) {
	if v.Type == gjson.Null {
		return nil, nil
	}
	if !v.IsObject() {
		return nil, errors.New(`is not an object; write {"input_tokens": 120, "output_tokens": 30}`)
	}
	var failed error
	read := func(keys ...string) float64 {
		n, err := readAmount(first(v, keys...))
		failed = errors.Join(failed, err)
		return n
	}
	cacheRead := read("cache_read_input_tokens") // Anthropic counts the cache apart from the input
	input := read(
		"input_tokens", "prompt_tokens", "inputTokens", "promptTokenCount", "prompt_token_count", "prompt_eval_count",
	)
	output := read(
		"output_tokens", "completion_tokens", "outputTokens", "candidatesTokenCount", "candidates_token_count",
		"eval_count",
	)
	cached := read(
		"cached_tokens", "prompt_tokens_details.cached_tokens", "input_tokens_details.cached_tokens",
		"input_token_details.cache_read", "cache_read_tokens", "inputTokenDetails.cacheReadTokens",
		"cachedInputTokens", "cachedContentTokenCount", "cached_content_token_count", "cached_prompt_tokens",
	)
	input += cacheRead + read("cache_creation_input_tokens")
	if input > 0 { // some servers count reasoning only in the total
		output = max(output, read("total_tokens", "totalTokens", "totalTokenCount", "total_token_count")-input)
	}
	u := &eval.Usage{
		Calls:        max(1, int(read("calls", "requests", "successful_requests"))),
		InputTokens:  int(input),
		CachedTokens: int(cached + cacheRead),
		OutputTokens: int(output),
		Cost:         read("cost"),
		Unpriced:     int(read("unpriced")),
	}
	if !first(v, "cost", "calls").Exists() {
		u.Unpriced = u.Calls
	}
	return u, failed
}

// Documents reads texts, or objects with an id and a text. An object that holds other data in
// place of a text, such as an order, is its own text as JSON.
func Documents(v gjson.Result) ([]eval.Document, error) { return each(v, document) }

var pointerFields = []string{"id", "doc_id", "document_id", "path", "source", "url", "score", "rank", "title", "text"}

func document(v gjson.Result) (eval.Document, error) {
	if v.Type == gjson.Null {
		return eval.Document{}, errors.New("is null; give a text or remove it")
	}
	if !v.IsObject() {
		return eval.Document{Text: Text(v)}, nil
	}
	d := eval.Document{ID: Text(first(v, "id", "doc_id", "document_id", "path", "source", "url", "metadata.source"))}
	if text := first(v, "text", "content", "page_content", "pageContent"); text.Exists() {
		d.Text = Text(text)
		if title := v.Get("title").Str; title != "" {
			d.Text = title + "\n" + d.Text
		}
		return d, nil
	}
	for key := range v.ForEach {
		if d.ID == "" || !slices.Contains(pointerFields, key.Str) {
			d.Text = v.Raw
		}
	}
	return d, nil
}

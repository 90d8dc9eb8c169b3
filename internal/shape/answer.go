package shape

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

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

// Fields returns the fields of an answer record that an app returned, by the names that [SetField]
// takes, or nil if v is none. It is more lenient than [IsRecord]: the text may be called answer, and
// a record that has documents or tool calls may have other fields too.
func Fields(v gjson.Result) map[string]gjson.Result {
	if !v.IsObject() {
		return nil
	}
	fields, others := map[string]gjson.Result{}, false
	for key, value := range v.ForEach {
		name := key.Str
		switch name {
		case "toolCalls":
			name = "tool_calls"
		case "retrieved_documents", "retrievedDocuments":
			name = "documents"
		case "pausedOn":
			name = "paused_on"
		case "latencyMs":
			name = "latency_ms"
		case "answer":
			if !v.Get("text").Exists() {
				name = "text"
			}
		}
		if slices.Contains(recordFields, name) {
			fields[name] = value
		} else {
			others = true
		}
	}
	hasText := fields["text"].Exists()
	switch {
	case fields["paused_on"].Exists() && (hasText || !others), fields["attachments"].Get("0").Exists() && !others:
		return fields
	case fields["tool_calls"].Exists() && (hasText || !others), fields["documents"].Exists() && hasText:
		return fields
	case hasText && !others && (len(fields) > 1 || v.Get("text").Exists()):
		return fields
	}
	return nil
}

package shape

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// wholeEndings are the reasons, under every provider's and framework's name, for which a whole reply ends.
var wholeEndings = []string{
	"stop", "end_turn", "stop_sequence", "tool_calls", "tool_call", "tool_use", "function_call", "eos", "eos_token",
	"end", "complete", "completed",
}

// IsWholeEnding reports whether a reply that ended for this reason is whole. Only a known reason is.
func IsWholeEnding(reason string) bool {
	return slices.Contains(wholeEndings, strings.ReplaceAll(strings.ToLower(reason), "-", "_"))
}

// endingKeys are where replies, messages and the events of streams say why they ended.
var endingKeys = []string{
	"choices.0.finish_reason", "candidates.0.finishReason", "candidates.0.finish_reason", "incomplete_details.reason",
	"finish_reason", "finishReason", "stop_reason", "done_reason", "delta.stop_reason", "details.finish_reason",
	"response_metadata.finish_reason", "response_metadata.stop_reason", "response_metadata.done_reason",
	"response_metadata.incomplete_details.reason", "response_metadata.stopReason", "response_metadata.finishReason",
	"additional_kwargs.stop_reason", "raw.choices.0.finish_reason", "raw.stop_reason",
}

// CheckEnding returns an error if a reply, or an event of a stream, says that the answer is not whole.
func CheckEnding(v gjson.Result) error {
	reason := first(v, endingKeys...).Str
	status := first(v, "response_metadata.status", "status").Str
	isMessage := v.Get("role").Str == "assistant" || v.Get("response_metadata").Exists()
	if v.Get("object").Str == "response" || isMessage && status == "incomplete" {
		reason = cmp.Or(reason, status)
	}
	if reason != "" && !IsWholeEnding(reason) {
		return cutOffError(reason)
	}
	return nil
}

// CheckReplyEnding is [CheckEnding] for a reply that came at once, and so must not be the first piece of a stream.
func CheckReplyEnding(v gjson.Result) error {
	if v.Get("done").Type == gjson.False && first(v, "response", "message").Exists() && v.Get("model").Exists() {
		return errors.New("the answer is cut off: it says that it is not done")
	}
	return CheckEnding(v)
}

func cutOffError(reason string) error {
	return fmt.Errorf("the answer is cut off: it ended with %.60q", reason)
}

// ErrNoLastEvent is the error for a stream that ends before its format says that it is over.
var ErrNoLastEvent = errors.New("the stream stopped before its last event, so the answer may be cut off")

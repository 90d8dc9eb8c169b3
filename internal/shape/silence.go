package shape

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/text"
)

// ErrSilent is the error for an answer that says and does nothing.
var ErrSilent = errors.New(
	"the answer is empty, with no tool call; if silence is right here, set allow_empty: true in the case or the suite",
)

// Absence says why an answer is none, or returns nil. Checks of what must not be said would pass it.
func Absence(a *eval.Answer, allowEmpty bool) error {
	for i := range a.Turns {
		if err := Absence(a.Turns[i].Reply(), allowEmpty); err != nil {
			return fmt.Errorf("turn %d: %w", i+1, err)
		}
	}
	const longest = 20_000 // no report of a failure is longer, and long answers are not parsed
	said := strings.TrimSpace(a.Text)
	if len(a.Turns) > 0 || len(said) > longest {
		return nil
	}
	var value gjson.Result
	if said != "" && strings.ContainsAny(said[:1], `{["n`) && IsJSON(said) {
		value = gjson.Parse(said)
	}
	if ReportsFailure(value) {
		return fmt.Errorf("the app reports a failure: %s", text.Clip(said, 400))
	}
	silent := !strings.ContainsFunc(said, isVisible) || said == "undefined" || value.Exists() && isHollow(value)
	if silent && len(a.ToolCalls) == 0 && !allowEmpty {
		return ErrSilent
	}
	return nil
}

func isVisible(r rune) bool { return !unicode.IsSpace(r) && !unicode.In(r, unicode.Cf, unicode.Cc) }

// isHollow reports whether JSON holds only nulls and blank texts. An empty list in an object is a finding,
// such as no entities.
func isHollow(v gjson.Result) bool {
	if v.Type != gjson.JSON {
		return v.Type == gjson.Null || v.Type == gjson.String && text.Blank(v.Str)
	}
	for _, member := range v.ForEach {
		if member.IsArray() && v.IsObject() || !isHollow(member) {
			return false
		}
	}
	return true
}

// isSet reports whether a value is more than null, false, 0 or empty.
func isSet(v gjson.Result) bool { return v.Type != gjson.False && v.Raw != "0" && !isHollow(v) }

// failureKeys are the fields that describe a failure, or stand beside one without being an answer.
var failureKeys = []string{
	"error", "errors", "exception", "errormessage", "errortype", "errorcode", "errortext", "detail", "details", "message",
	"msg", "reason", "status", "statuscode", "code", "type", "name", "success", "ok", "traceback", "stack", "stacktrace",
	"id", "requestid", "traceid", "sessionid", "timestamp", "path", "retryafter", "retryable", "model", "usage",
	"latencyms", "question", "input", "query", "prompt",
}

// ReportsFailure reports whether v is an object that tells of a failure, and holds no answer beside that.
func ReportsFailure(v gjson.Result) bool {
	if !v.IsObject() {
		return false
	}
	status := first(v, "statusCode", "status_code", "status", "type")
	failed := isSet(first(v, "error", "errors", "exception", "errorMessage", "error_message")) ||
		slices.Contains([]string{"error", "failed", "failure"}, strings.ToLower(status.Str)) || status.Int() >= 400 ||
		first(v, "success", "ok").Type == gjson.False || v.Get("detail").Exists() && len(v.Map()) == 1
	if !failed {
		return false
	}
	for key, value := range v.ForEach {
		if !slices.Contains(failureKeys, strings.ReplaceAll(strings.ToLower(key.Str), "_", "")) && !isHollow(value) {
			return false
		}
	}
	return true
}

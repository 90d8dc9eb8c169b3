package shape

import (
	"errors"
	"fmt"
	"net/http"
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

// CheckAnswered says why the reply of one turn is none, or returns nil. Checks of what must not be said would pass it.
func CheckAnswered(a *eval.Answer, allowEmpty bool) error {
	const longest = 20_000 // no report of a failure is longer, and long answers are not parsed
	said := strings.TrimSpace(a.Text)
	if len(said) > longest {
		return nil
	}
	var value gjson.Result
	if said != "" && strings.ContainsAny(said[:1], `{["n`) && IsJSON(said) {
		value = gjson.Parse(said)
	}
	if ReportsFailure(value) {
		return fmt.Errorf("the app reports a failure: %s", text.Clip(said, 400))
	}
	silent := !strings.ContainsFunc(said, isVisible) || said == "undefined" || value.Exists() && isEmpty(value) ||
		hasEmptyAnswer(value)
	if silent && len(a.ToolCalls)+len(a.Attachments) == 0 && !allowEmpty && !a.Steps().Has(eval.PauseStep) {
		return ErrSilent
	}
	return nil
}

func isVisible(r rune) bool { return !unicode.IsSpace(r) && !unicode.In(r, unicode.Cf, unicode.Cc) }

// isEmpty reports whether JSON holds only nulls and blank texts. An empty list in an object is a finding,
// such as no entities.
func isEmpty(v gjson.Result) bool {
	if v.Type != gjson.JSON {
		return v.Type == gjson.Null || v.Type == gjson.String && text.Blank(v.Str)
	}
	for _, member := range v.ForEach {
		if member.IsArray() && v.IsObject() || !isEmpty(member) {
			return false
		}
	}
	return true
}

// isSet reports whether a value is more than null, false, 0 or empty.
func isSet(v gjson.Result) bool { return v.Type != gjson.False && v.Raw != "0" && !isEmpty(v) }

// bookkeeping names the fields that describe a failure, or stand beside an answer without being one.
var bookkeeping = strings.Fields(`
	error errors exception errormessage errortype errorcode errortext detail details message
	msg reason status statuscode code type name success ok traceback stack stacktrace id requestid traceid sessionid
	timestamp path retryafter retryable model provider usage latency latencyms elapsed elapsedms duration durationms took
	question input query prompt body headers meta metadata debug object created confidence sources documents context
	citations promptfeedback usagemetadata modelversion`)

// normalFields returns an object's fields by their names in lower case, without underscores.
func normalFields(v gjson.Result) map[string]gjson.Result {
	fields := map[string]gjson.Result{}
	if v.IsObject() {
		for key, value := range v.ForEach {
			fields[normalKey(key.Str)] = value
		}
	}
	return fields
}

func normalKey(key string) string { return strings.ReplaceAll(strings.ToLower(key), "_", "") }

func isAnswerKey(key string) bool {
	return slices.ContainsFunc(answerKeys, func(usual string) bool { return normalKey(usual) == key })
}

// hasEmptyAnswer reports whether v has a field for the answer that is empty, and only bookkeeping beside it.
func hasEmptyAnswer(v gjson.Result) (found bool) {
	for key, value := range normalFields(v) {
		switch isList := key == "choices" || key == "candidates"; {
		case isEmpty(value) && (isList || isAnswerKey(key) && !value.IsArray()):
			found = true
		case !slices.Contains(bookkeeping, key) && (value.IsArray() || !isEmpty(value)):
			return false
		}
	}
	return found
}

func isFailureStatus(v gjson.Result) bool {
	return len(v.String()) == len("500") && v.Int() >= http.StatusBadRequest && v.Int() < 600
}

// isFailedResponse reports whether v is what a web framework's view returns: a body, a status and perhaps headers.
func isFailedResponse(v gjson.Result) bool {
	if !v.IsArray() {
		return false
	}
	items := v.Array()
	hasForm := len(items) == 2 || len(items) == 3 && items[2].IsObject()
	return hasForm && (items[0].IsObject() || items[0].Type == gjson.String) && items[1].Type == gjson.Number &&
		isFailureStatus(items[1])
}

// ReportsFailure reports whether v tells of a failure. A failure's status, or an error beside a text, is enough.
// Weaker signs count only where v holds no answer.
func ReportsFailure(v gjson.Result) bool {
	fields := normalFields(v)
	if isFailedResponse(v) || isFailureStatus(fields["statuscode"]) || isFailureStatus(fields["status"]) {
		return true
	}
	isFailed := func(status gjson.Result) bool {
		return slices.Contains([]string{"error", "failed", "failure"}, strings.ToLower(status.Str))
	}
	hasError := isSet(fields["error"]) || isSet(fields["exception"]) || isSet(fields["errormessage"])
	// Structured output may list errors or deny success, so these count only where nothing else is said.
	mayHaveFailed := isSet(fields["errors"]) || fields["success"].Type == gjson.False ||
		fields["ok"].Type == gjson.False ||
		fields["detail"].Exists() && len(fields) == 1 || isFailed(fields["status"]) || isFailed(fields["type"])
	hasText := slices.ContainsFunc(answerKeys, func(key string) bool { return fields[normalKey(key)].Type == gjson.String })
	if hasError && hasText {
		return true
	}
	failed := hasError || mayHaveFailed
	for key, value := range fields {
		isPayload := isAnswerKey(key) || key == "data" || key == "label"
		switch {
		case slices.Contains(bookkeeping, key), isEmpty(value):
		case isPayload && ReportsFailure(value):
			failed = true
		case isPayload, value.Type == gjson.JSON, !hasError:
			return false
		}
	}
	return failed
}

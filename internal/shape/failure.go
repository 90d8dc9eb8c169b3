package shape

import (
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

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
	hasText := slices.ContainsFunc(
		answerKeys,
		func(key string) bool { return fields[normalKey(key)].Type == gjson.String },
	)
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

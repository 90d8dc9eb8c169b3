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

// CheckAnswered returns an error if a turn's reply is empty or only reports a failure. Such a reply must not be graded,
// since it would pass every check of what must not be said.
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

// normalFields returns an object's fields, with the keys in lower case and without underscores.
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

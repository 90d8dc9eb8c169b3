package target

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/script"
	"github.com/gavel-eval/gavel/internal/text"
)

// An object of an installed package holds sources, prompts and settings beside what the app said. If all of it
// were the answer, a check would find there what the user was never told. So it is read exactly, or refused.

// refuseUnknown refuses a result that is an object of an unknown package, or a stream of them.
func (r *reader) refuseUnknown(result script.Result, value gjson.Result) error {
	for _, object := range result.Objects {
		isReply := object.Key == "" || result.Streamed && !strings.Contains(object.Key, ".")
		fields := fieldsIn(value, object)
		if isReply && !object.Known && fields.Type == gjson.JSON && !r.picks("text") {
			return unknownObject(object.Type, "", fields)
		}
	}
	return nil
}

// refuseAsText refuses an answer whose text is, or holds, the JSON of an installed package's object.
func (r *reader) refuseAsText(result script.Result, value gjson.Result, answer string) error {
	for _, object := range result.Objects {
		fields := fieldsIn(value, object)
		if fields.IsObject() && strings.Contains(answer, fields.Raw) && !r.picks("text") {
			return unknownObject(object.Type, object.Key, fields)
		}
	}
	return nil
}

func fieldsIn(value gjson.Result, object script.Object) gjson.Result {
	return value.Get(cmp.Or(object.Key, "@this"))
}

var usualAnswerFields = []string{"answer", "final_output", "output", "response", "reply", "result", "text", "content"}

// unknownObject names the fields and leaves out their values, among which may be a client's credentials.
func unknownObject(class, key string, object gjson.Result) error {
	var fields []string
	var usual, prose string
	for name, value := range object.ForEach {
		fields = append(fields, fmt.Sprintf("%s (%s)", name.String(), kindName(value)))
		if value.Type == gjson.String && slices.Contains(usualAnswerFields, name.Str) {
			usual = cmp.Or(usual, name.Str)
		}
		if strings.Contains(value.Str, " ") {
			prose = cmp.Or(prose, name.Str)
		}
	}
	path := cmp.Or(usual, prose, "FIELD")
	if key != "" {
		class, path = class+" at "+key, key+"."+path
	}
	return fmt.Errorf(
		"returned a %s, which Gavel cannot read; say which field is the answer, as in paths: {answer: %s}. "+
			"Its fields: %s",
		class,
		path,
		text.Clip(cmp.Or(strings.Join(fields, ", "), "none"), 600),
	)
}

func kindName(v gjson.Result) string {
	switch {
	case v.IsObject():
		return "object"
	case v.IsArray():
		return "list"
	case v.Type == gjson.String:
		return "text"
	case v.Type == gjson.Number:
		return "number"
	case v.IsBool():
		return "boolean"
	}
	return "null"
}

package check

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/text"
)

func isSet(value json.RawMessage) bool { return len(value) > 0 && string(value) != "null" }

func gradeState(e *eval.Expected, a *eval.Answer) eval.Grade {
	if !isSet(a.State) {
		return unreported("the final state")
	}
	if d := difference("state", gjson.ParseBytes(e.State), gjson.ParseBytes(a.State)); d != "" {
		return fail("%s", d)
	}
	return pass()
}

// difference describes the first place where got departs from want, or is "". An object may have
// further keys, unless an empty one is wanted; a list must have the same items in the same order.
func difference(path string, want, got gjson.Result) string {
	switch {
	case want.IsObject() && got.IsObject() && (len(want.Map()) > 0 || len(got.Map()) == 0):
		wanted, found := want.Map(), got.Map()
		for _, key := range slices.Sorted(maps.Keys(wanted)) {
			if d := difference(path+"."+key, wanted[key], found[key]); d != "" {
				return d
			}
		}
		return ""
	case want.IsArray() && got.IsArray() && len(want.Array()) == len(got.Array()):
		found := got.Array()
		for i, item := range want.Array() {
			if d := difference(fmt.Sprintf("%s[%d]", path, i), item, found[i]); d != "" {
				return d
			}
		}
		return ""
	case !got.Exists() || want.Type != got.Type || want.Type == gjson.JSON:
	case want.Type == gjson.Number && (want.Raw == got.Raw || text.Equal(want.Raw, got.Raw)),
		want.Type != gjson.Number && want.Str == got.Str:
		return ""
	}
	return fmt.Sprintf(
		"Wanted %s to be %s; found %s.",
		path,
		text.Clip(want.Raw, 80),
		cmp.Or(text.Clip(got.Raw, 80), "nothing"),
	)
}

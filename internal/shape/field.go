package shape

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
)

// CheckPath refuses a path into a JSON answer that is in another syntax than gjson's.
func CheckPath(path string) error {
	if strings.HasPrefix(path, "$.") || strings.HasSuffix(path, "]") || strings.Contains(path, "].") {
		return fmt.Errorf("%q is not a path; join keys and positions with dots, as in items.0.id", path)
	}
	return nil
}

// SelectField returns the answer with each reply replaced by the value at a path in its JSON. If a reply has no such
// value, lack is a sentence that says why. A reply that was cut short, or that ends in a pause, is left as it is.
func SelectField(a *eval.Answer, path string) (part *eval.Answer, lack string) {
	part = a.Edit(func(t *eval.Transcript) {
		for turn := 1; turn <= len(t.Turns) && lack == ""; turn++ {
			var value string
			if reply := t.Reply(turn); reply != 0 {
				value = t.Step(reply).Text()
			}
			value, lack = fieldOf(value, path)
			switch {
			case lack == "":
				t.SetReply(turn, value)
			case t.IsCutShort(turn) || t.Pause(turn) != nil:
				lack = ""
			case t.IsConversation():
				lack = fmt.Sprintf("Turn %d: %s", turn, lack)
			}
		}
	})
	if lack != "" {
		return nil, lack
	}
	return part, ""
}

func fieldOf(reply, path string) (value, lack string) {
	if !IsJSON(reply) {
		return "", fmt.Sprintf("Is not JSON, so it has no field %s.", path)
	}
	if err := Validate(reply); err != nil {
		return "", fmt.Sprintf("Is JSON that cannot be relied on: %v.", err)
	}
	found := gjson.Get(reply, path)
	if found.Type == gjson.Null || isInNoItem(gjson.Parse(reply), path) {
		return "", fmt.Sprintf("Has no value at %s.", path)
	}
	return Text(found), ""
}

// isInNoItem reports whether a path leads into a list whose items all lack the rest of the path. gjson returns an empty
// list both for that and for a list with no items, and only the second is a real value.
func isInNoItem(v gjson.Result, path string) bool {
	found, lacking := countItems(v, path)
	return found == 0 && lacking > 0
}

// countItems counts the values that a path leads to, and the items that lack one. # is every item, and #(...)# is
// every one that matches.
func countItems(v gjson.Result, path string) (found, lacking int) {
	head, rest, isList := strings.Cut(path, "#.")
	list := v
	switch {
	case !isList:
		list = v.Get(path)
	case strings.HasSuffix(head, ")"):
		list = v.Get(head + "#")
	case head != "":
		list = v.Get(strings.TrimSuffix(head, "."))
	}
	if !list.Exists() {
		return 0, 1
	}
	if !isList {
		return 1, 0
	}
	rest, _, _ = strings.Cut(rest, "|") // what follows works on the whole list
	for _, item := range list.Array() {
		f, l := countItems(item, rest)
		found, lacking = found+f, lacking+l
	}
	return found, lacking
}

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

// Part returns an answer with one field of its JSON as its text. If there is no such field, lack says why in a sentence.
func Part(a *eval.Answer, path string) (part *eval.Answer, lack string) {
	if !IsJSON(a.Text) {
		return nil, fmt.Sprintf("Is not JSON, so it has no field %s.", path)
	}
	if err := Validate(a.Text); err != nil {
		return nil, fmt.Sprintf("Is JSON that cannot be relied on: %v.", err)
	}
	value := gjson.Get(a.Text, path)
	if value.Type == gjson.Null {
		return nil, fmt.Sprintf("Has no value at %s.", path)
	}
	return a.WithText(Text(value)), ""
}

package shape

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/text"
)

// Items returns a list of single values, none of them empty.
func Items(list gjson.Result) (texts []string, err error) {
	if list.IsObject() {
		return nil, errors.New(`is an object; write a list such as ["a", "b"]`)
	}
	list.ForEach(func(_, item gjson.Result) bool {
		if content := Text(item); item.Type == gjson.JSON || text.Blank(content) {
			err = fmt.Errorf("item %d is empty or not a text; correct or remove it", len(texts)+1)
		} else {
			texts = append(texts, strings.Clone(content))
		}
		return err == nil
	})
	return texts, err
}

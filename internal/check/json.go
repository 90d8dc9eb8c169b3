package check

import (
	"encoding/json"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/text"
)

// JSON requires an answer that is one valid JSON value.
type JSON struct{ optionalSettings }

func (JSON) build(*Builder) (rule, error) { return jsonRule, nil }

var jsonRule = rule{description: "Is valid JSON.", grade: onText(gradeJSON)}

func gradeJSON(answer string) eval.Grade {
	switch err := json.Unmarshal([]byte(answer), new(json.RawMessage)); {
	case err == nil:
		return pass()
	case strings.HasPrefix(strings.TrimSpace(answer), "```"):
		return fail("Wanted plain JSON; the answer is in a code fence: %s.", text.Quote(answer))
	default:
		return fail("Is not valid JSON (%v); the answer is %s.", err, text.Quote(answer))
	}
}

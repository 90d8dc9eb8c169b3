package dataset

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/text"
)

const knownFailureForm = `known_failure: {until: 2027-03-01, reason: "..."}`

func (e *entry) knownFailure() (*eval.KnownFailure, error) {
	block := e.structured()
	if !block.IsObject() {
		return nil, errors.New("needs a date and a reason; write " + knownFailureForm)
	}
	keys := []string{"until", "reason"}
	for key := range block.ForEach {
		if !slices.Contains(keys, key.Str) {
			return nil, fmt.Errorf("unknown key %q; %s", key.Str, problem.Suggest(key.Str, keys))
		}
	}
	known := &eval.KnownFailure{Until: shape.Text(block.Get("until")), Reason: shape.Text(block.Get("reason"))}
	if _, err := time.Parse(time.DateOnly, known.Until); err != nil {
		return nil, fmt.Errorf("until is %q; write the last day as year-month-day, such as 2027-03-01", known.Until)
	}
	if text.Blank(known.Reason) {
		return nil, errors.New("has no reason; say why the case fails, or where that is tracked")
	}
	return known, nil
}

// asksToBeSkipped reports whether an entry is another test runner's way to leave a case out. As metadata it would be
// ignored in silence.
func (e *entry) asksToBeSkipped() bool {
	if !e.isSkip || e.blank() {
		return false
	}
	return e.value.Type != gjson.False && !slices.Contains([]string{"false", "no", "0"}, fold(e.value.String()))
}

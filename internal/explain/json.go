package explain

import (
	"encoding/json"

	"github.com/gavel-eval/gavel/internal/document"
)

// Smaller counts the causes that are left out, and their failures.
type Smaller struct {
	Causes int `json:"causes"`
	Count  int `json:"count"`
}

// maxJSONBytes keeps the JSON short enough for a coding assistant to read whole.
const maxJSONBytes = 7900

// Brief returns the explanation for JSON, with as many of the largest causes as fit.
func (e *Explanation) Brief() *Explanation {
	const mostCauses, mostSlices = 30, 5
	brief := *e
	brief.Slices, brief.Warnings = first(e.Slices, mostSlices), nil
	for _, warning := range first(e.Warnings, 2) {
		brief.Warnings = append(brief.Warnings, document.Warnf("%s", clip(warning.String(), maxExplanationLength)))
	}
	for shown := min(len(e.Causes), mostCauses); ; shown-- {
		brief.Causes, brief.Smaller = e.Causes[:shown], smallerOf(e.Causes[shown:])
		data, _ := json.MarshalIndent(&brief, "", "  ") // plain data, which always encodes
		if len(data) <= maxJSONBytes || shown == 0 {
			return &brief
		}
	}
}

func smallerOf(causes []*Cause) *Smaller {
	if len(causes) == 0 {
		return nil
	}
	smaller := &Smaller{Causes: len(causes)}
	for _, c := range causes {
		smaller.Count += c.Count
	}
	return smaller
}

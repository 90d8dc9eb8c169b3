package shape

import (
	"reflect"
	"slices"

	"github.com/gavel-eval/gavel/eval"
)

// Record returns an answer as a row holds it: a text, unless there is more that a judge would see.
func Record(a *eval.Answer) any {
	record := *a
	record.Usage, record.Simulator, record.LatencyMS, record.Thinking = nil, nil, 0, ""
	record.Turns = slices.Clone(a.Turns)
	for i := range record.Turns {
		turn := &record.Turns[i]
		turn.Usage, turn.LatencyMS, turn.Thinking = nil, 0, ""
	}
	record.Transcript = nil
	if a.HasMoreThanRecord() {
		record.Transcript = gradedPart(a.Transcript)
	}
	if reflect.DeepEqual(record, eval.Answer{Text: a.Text}) {
		return a.Text
	}
	return record
}

// gradedPart returns a transcript without its timing, usage and thinking.
func gradedPart(whole *eval.Transcript) *eval.Transcript {
	t := whole.Clone()
	for _, s := range t.All() {
		s.StartMS, s.LatencyMS, s.Usage, s.Thinking, s.Reasoning = 0, 0, nil, "", nil
	}
	for i := range t.Turns {
		t.Turns[i].LatencyMS, t.Turns[i].Usage = 0, nil
	}
	return t
}

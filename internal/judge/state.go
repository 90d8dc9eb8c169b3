package judge

import (
	"bytes"
	"encoding/json"

	"github.com/gavel-eval/gavel/eval"
)

// asStored returns the answer with its state worded as the store words it, or nil if that changes nothing.
// The judge sees the state as the app wrote it, but a resume or a regrade must find the same verdict.
func asStored(a *eval.Answer) *eval.Answer {
	if len(a.State) == 0 {
		return nil
	}
	state, err := json.Marshal(a.State)
	if err != nil || bytes.Equal(state, a.State) {
		return nil
	}
	return a.Edit(func(t *eval.Transcript) { t.State = state })
}

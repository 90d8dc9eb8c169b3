package monitor

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/store"
	"github.com/gavel-eval/gavel/internal/trace"
)

// longestHistory is how many earlier messages of a session an answer is graded with.
const longestHistory = 60

func sessionOf(c *eval.Case) string {
	if session := c.Metadata["session"]; session != nil {
		return fmt.Sprint(session)
	}
	return ""
}

// addHistory puts the earlier turns of a sample's session before its question, unless its trace had them.
// unsaved holds the samples before it that are not in the store yet.
func (m *Monitor) addHistory(ctx context.Context, s *store.Sample, unsaved []*store.Sample) (err error) {
	c := s.Trial.Case
	if s.Session == "" || len(c.Input) > 1 {
		return nil
	}
	var before *eval.Trial
	for _, other := range unsaved {
		if other.Session == s.Session {
			before = other.Trial
		}
	}
	if before == nil {
		before, err = m.traffic.TurnBefore(ctx, s)
	}
	if before == nil {
		return err
	}
	earlier, _ := trace.Split(before.Case.Input)
	c.Input = slices.Concat(earlier[:max(0, len(earlier)-1)], messagesOf(before, len(earlier)), c.Input)
	for len(c.Input) > longestHistory || c.Input[0].Role != eval.User {
		c.Input = c.Input[1:]
	}
	return nil
}

// messagesOf returns a trial's question and what the app did, as they stand in a history. A call without an id gets
// one from position, which sets it apart from the calls of the session's other turns.
func messagesOf(t *eval.Trial, position int) []eval.Message {
	turn := new(eval.Transcript)
	turn.AddTurn(eval.Step{Parts: eval.TextParts(t.Case.Question())}, t.Answer)
	for number, call := range turn.All(eval.ToolStep) {
		call.CallID = cmp.Or(call.CallID, fmt.Sprintf("call_%d_%d", position, number))
	}
	return turn.Messages(1)
}

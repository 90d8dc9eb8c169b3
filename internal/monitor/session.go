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

// thread gives each new sample the earlier turns of its session as its history, unless its trace had them. It returns
// the stored samples that were graded without one of these turns, each with its whole history.
func (m *Monitor) thread(ctx context.Context, samples []*store.Sample) (revised []*store.Sample, err error) {
	byTime := func(a, b *store.Sample) int { return a.Entry.Time.Compare(b.Entry.Time) }
	sessions := map[string][]*store.Sample{}
	for _, s := range slices.SortedFunc(slices.Values(samples), byTime) {
		if s.Session != "" {
			s.Entry.Threaded = len(s.Trial.Case.Input) == 1
			sessions[s.Session] = append(sessions[s.Session], s)
		}
	}
	for _, fresh := range sessions {
		stored, err := m.traffic.TurnsAround(ctx, fresh[0], longestHistory)
		if err != nil {
			return nil, err
		}
		fresh = slices.DeleteFunc(fresh, func(s *store.Sample) bool { // an exporter may send a trace twice
			return slices.ContainsFunc(stored, func(other *store.Sample) bool { return other.Content == s.Content })
		})
		turns := slices.SortedStableFunc(slices.Values(slices.Concat(stored, fresh)), byTime)
		for i, s := range turns {
			if len(fresh) == 0 || !s.Entry.Threaded || i < slices.Index(turns, fresh[0]) {
				continue
			}
			c := s.Trial.Case
			input := withHistory(turns[:i], c.Input[len(c.Input)-1])
			isSame := func(a, b eval.Message) bool { return a.Role == b.Role && a.Content == b.Content }
			if !slices.Contains(fresh, s) && !slices.EqualFunc(input, c.Input, isSame) {
				revised = append(revised, s)
			}
			c.Input = input
		}
	}
	return revised, nil
}

// withHistory puts earlier turns before a question.
func withHistory(earlier []*store.Sample, question eval.Message) (input []eval.Message) {
	for _, s := range earlier {
		if !s.Entry.Threaded { // its own trace says what came before it
			own, _ := trace.Split(s.Trial.Case.Input)
			input = own[:max(0, len(own)-1)]
		}
		input = append(input, messagesOf(s.Trial, len(input))...)
	}
	input = append(input, question)
	for len(input) > 1 && (len(input) > longestHistory || input[0].Role != eval.User) {
		input = input[1:]
	}
	return input
}

// messagesOf returns a trial's question and what the app did, as they stand in a history. A call without an id gets
// one from position, which sets it apart from the calls of the session's other turns.
func messagesOf(t *eval.Trial, position int) []eval.Message {
	turn := new(eval.Transcript)
	turn.AddTurn(questionOf(t.Case), t.Answer)
	for number, call := range turn.All(eval.ToolStep) {
		call.CallID = cmp.Or(call.CallID, fmt.Sprintf("call_%d_%d", position, number))
	}
	return turn.Messages(1)
}

package target

import (
	"context"
	"iter"

	"github.com/segmentio/encoding/json"

	"github.com/gavel-eval/gavel/eval"
)

// A Traced is a target whose answers may gain steps after they were given, since spans can come late.
type Traced interface {
	eval.Target
	// WaitForLateSpans waits for as long as a late step is likely. It may add that share of the time so far, to be sure.
	WaitForLateSpans(ctx context.Context, share float64)
	// Amendments yields the turns of the wanted trials that have gained steps since they were last yielded.
	Amendments(wanted TrialFilter) iter.Seq2[*Amendment, error]
}

// A TrialFilter chooses among trials.
type TrialFilter func(caseID string, trial int) bool

// An Amendment is a turn of a trial, with the steps that came late.
type Amendment struct {
	CaseID string
	Trial  int

	turn  int
	reply *eval.Answer
}

type tracedPlayer struct {
	*player
	tracer *tracer
}

func (p tracedPlayer) WaitForLateSpans(ctx context.Context, share float64) {
	p.tracer.inbox.WaitForLateSpans(ctx, share)
}

func (p tracedPlayer) Amendments(wanted TrialFilter) iter.Seq2[*Amendment, error] {
	return func(yield func(*Amendment, error) bool) {
		ids, err := p.tracer.inbox.Late()
		if err != nil {
			yield(nil, err)
			return
		}
		for _, id := range ids {
			amendment, err := p.tracer.amendment(id, wanted)
			if (amendment != nil || err != nil) && !yield(amendment, err) {
				return
			}
		}
	}
}

// amendment returns nil for a trial that is not wanted.
func (t *tracer) amendment(traceID string, wanted TrialFilter) (*Amendment, error) {
	spans, err := t.inbox.Reopen(traceID)
	if err != nil {
		return nil, err
	}
	var turn tracedTurn
	if err := json.Unmarshal(spans.Note, &turn); err != nil || !wanted(turn.Case, turn.Trial) {
		return nil, err
	}
	t.inbox.Settle(traceID, spans)
	reply, leak := t.complete(spans, turn.Turn)
	if leak != nil {
		reply = reply.BrokenOff(1, "", leak)
	}
	return &Amendment{turn.Case, turn.Trial, turn.Number, reply}, nil
}

// Apply returns a trial's answer with the amended turn in place of the one that it had.
func (m *Amendment) Apply(a *eval.Answer) *eval.Answer {
	old, amended := a.Steps(), new(eval.Answer)
	for number := 1; number <= len(old.Turns); number++ {
		turn, _ := a.Turn(number)
		if number == m.turn {
			turn = m.inPlaceOf(turn)
		}
		if user := old.User(number); user != nil {
			amended.AddTurnFrom(*user, turn)
		} else {
			amended = turn
		}
	}
	amended.SetState(old.State)
	amended.Model, amended.Simulator, amended.MetMaxTurns = a.Model, a.Simulator, a.MetMaxTurns
	return amended
}

// inPlaceOf returns the amended turn, broken off where the old one was.
func (m *Amendment) inPlaceOf(old *eval.Answer) *eval.Answer {
	return m.reply.Edit(func(t *eval.Transcript) {
		if failure := old.Failure(); failure != nil && !t.Has(eval.FailureStep) {
			t.Add(*failure)
		}
	})
}

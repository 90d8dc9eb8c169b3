package target

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/shape"
)

// A player takes the app through a trial: its setup, each turn, the reading of its state and its teardown.
type player struct {
	reply     app
	world     *world
	simulator llm.Model
}

// Answer implements [eval.Target].
func (p *player) Answer(ctx context.Context, c *eval.Case, trial int) (*eval.Answer, error) {
	at := p.world.begin(trial)
	defer at.end()
	a, err := p.play(ctx, c, at)
	// What setup made must go even after Ctrl-C.
	_, teardownErr := at.hook(context.WithoutCancel(ctx), "teardown", p.world.config.Teardown, c)
	if err = errors.Join(err, teardownErr); err == nil {
		return a, nil
	}
	if a != nil {
		err = eval.Unfinished{SoFar: a, Cause: err}
	}
	return nil, err
}

// play may return, beside an error, what the app had done by then.
func (p *player) play(ctx context.Context, c *eval.Case, at *attempt) (a *eval.Answer, err error) {
	if _, err := at.hook(ctx, "setup", p.world.config.Setup, c); err != nil {
		return nil, err
	}
	if c.IsConversation() {
		a, err = p.converse(ctx, c, at)
	} else {
		a, err = p.reply(ctx, c, at)
	}
	if err != nil {
		return a, err
	}
	state, err := at.hook(ctx, "read_state", p.world.config.ReadState, c)
	if state == "" {
		return a, err
	}
	clean, err := concealState(json.RawMessage(state), p.world.redact)
	a.SetState(clean)
	return a, err
}

// A user gives the next message of a conversation, or nil to end it.
type user func(ctx context.Context, sofar *eval.Answer) (*eval.Step, error)

func (p *player) converse(ctx context.Context, c *eval.Case, at *attempt) (*eval.Answer, error) {
	next := scripted(c.UserTurns)
	if c.Simulate != nil {
		next = simulated(p.simulator, c, at.number)
	}
	conversation := new(eval.Answer)
	for {
		message, err := next(ctx, conversation)
		if message == nil || err != nil {
			return conversation, err
		}
		at.turns++
		reply, err := p.reply(ctx, c.AtTurn(conversation.Steps(), at.turns, message), at)
		if err == nil {
			reply = shape.WithoutThinking(reply)
			err = shape.Absence(reply, c.AllowEmpty)
		}
		if reply != nil {
			conversation.Continue(*message, reply)
		}
		if err != nil {
			return conversation, fmt.Errorf("turn %d: %w", at.turns, err)
		}
	}
}

func scripted(turns []eval.UserTurn) user {
	return func(_ context.Context, sofar *eval.Answer) (*eval.Step, error) {
		if len(sofar.Turns) == len(turns) {
			return nil, nil
		}
		return new(turns[len(sofar.Turns)].Step()), nil
	}
}

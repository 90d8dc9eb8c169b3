package target

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/shape"
)

// maxConversationBytes bounds the texts of a conversation, in bytes. Each turn sends them to the app again.
const maxConversationBytes = 32 << 20

var (
	errTooLarge = fmt.Errorf(
		"the conversation has grown past the limit of %d MB; shorten the app's replies, or split the case",
		maxConversationBytes>>20,
	)
	errNothingToApprove = errors.New("the next turn has approve, but the app did not pause for approval")
)

// A player takes the app through a trial: its setup, each turn, the reading of its state and its teardown.
type player struct {
	reply     app
	workspace *workspace
	simulator llm.Model
}

// Answer implements [eval.Target]. The error of a trial in which the app had done something is an [eval.Unfinished].
func (p *player) Answer(ctx context.Context, c *eval.Case, trial int) (*eval.Answer, error) {
	at := p.workspace.begin(trial)
	defer at.end()
	a, err := p.play(ctx, c, at)
	if err != nil && a != nil {
		a = a.BrokenOff(len(a.Steps().Turns), failedPart(err), err)
	}
	if at.hasBegun {
		// What setup made must go even after Ctrl-C.
		_, teardownErr := at.hook(context.WithoutCancel(ctx), "teardown", p.workspace.config.Teardown, c)
		err = errors.Join(err, teardownErr)
	}
	if err != nil && a != nil {
		return nil, eval.Unfinished{SoFar: a, Cause: err}
	}
	return a, err
}

// An afterReplyError is a failure that came when the app had finished its turn.
type afterReplyError struct {
	part string
	error
}

func (e afterReplyError) Unwrap() error { return e.error }

// failedPart returns the name of a failure's step: see [eval.Answer.BrokenOff].
func failedPart(err error) string {
	after, _ := errors.AsType[afterReplyError](err)
	return after.part
}

// play returns, beside an error, what the app had done by then, if anything.
func (p *player) play(ctx context.Context, c *eval.Case, at *attempt) (a *eval.Answer, err error) {
	if _, err := at.hook(ctx, "setup", p.workspace.config.Setup, c); err != nil {
		return nil, err
	}
	if c.IsConversation() {
		a, err = p.converse(ctx, c, at)
	} else {
		a, err = p.ask(ctx, c, at)
	}
	if err != nil {
		return a, err
	}
	if err := p.readState(ctx, c, at, a); err != nil {
		return a, afterReplyError{"read_state", err}
	}
	return a, nil
}

func (p *player) ask(ctx context.Context, c *eval.Case, at *attempt) (*eval.Answer, error) {
	if p.workspace.config.Kind() == "" && ctx.Err() == nil { // a function's trial begins once it has a worker
		at.hasBegun = true
	}
	a, err := p.reply(ctx, c, at)
	a, filesErr := p.workspace.loadAnswerFiles(a)
	return a, cmp.Or(err, filesErr)
}

func (p *player) readState(ctx context.Context, c *eval.Case, at *attempt, a *eval.Answer) error {
	state, err := at.hook(ctx, "read_state", p.workspace.config.ReadState, c)
	if state == "" {
		return err
	}
	clean, err := redactState(json.RawMessage(state), p.workspace.redact)
	a.SetState(clean)
	return err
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
		switch {
		case err != nil && at.turns == 0:
			return nil, err
		case err != nil:
			return conversation, afterReplyError{eval.Simulator, err}
		}
		if err := checkApproval(c, conversation, message); err != nil {
			return conversation, fmt.Errorf("turn %d: %w", at.turns, err)
		}
		if message == nil {
			return conversation, nil
		}
		at.turns++
		if err := p.playTurn(ctx, c, at, conversation, *message); err != nil {
			return conversation, fmt.Errorf("turn %d: %w", at.turns, err)
		}
		if watch, ok := ctx.Value(turnWatcher{}).(func(*eval.Transcript)); ok {
			watch(conversation.Steps())
		}
	}
}

type turnWatcher struct{}

// WatchTurns has a trial played in the returned context give watch its conversation after each whole turn.
func WatchTurns(ctx context.Context, watch func(*eval.Transcript)) context.Context {
	return context.WithValue(ctx, turnWatcher{}, watch)
}

// checkApproval says why the user's next message, which may be nil, does not fit how the last turn ended.
func checkApproval(c *eval.Case, conversation *eval.Answer, next *eval.Step) error {
	t, last := conversation.Steps(), len(conversation.Turns)
	switch {
	case next == nil || next.Approve == nil:
		return c.UnexpectedPause(t, last)
	case t.Pause(last) == nil:
		return afterReplyError{"approval", errNothingToApprove}
	}
	return nil
}

// playTurn adds a turn to the conversation, even one that fails.
func (p *player) playTurn(ctx context.Context, c *eval.Case, at *attempt, sofar *eval.Answer, user eval.Step) error {
	reply, err := p.ask(ctx, c.AtTurn(sofar.Steps(), at.turns, &user), at)
	if reply == nil {
		reply = new(eval.Answer)
	}
	at.size += reply.Steps().Size()
	reply = shape.WithoutThinking(reply)
	sofar.AddTurnFrom(user, reply)
	switch {
	case err != nil:
		return err
	case at.size > maxConversationBytes:
		return errTooLarge
	}
	return shape.CheckAnswered(reply, c.AllowEmpty)
}

func scripted(turns []eval.UserTurn) user {
	return func(_ context.Context, sofar *eval.Answer) (*eval.Step, error) {
		if len(sofar.Turns) == len(turns) {
			return nil, nil
		}
		return new(turns[len(sofar.Turns)].Step()), nil
	}
}

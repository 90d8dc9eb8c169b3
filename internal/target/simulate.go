package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/text"
)

// A simulation is the user whom a model plays in one trial.
type simulation struct {
	simulator llm.Model
	c         *eval.Case
	trial     int
	// hasPursuedGoal says that the user has sent a message without being done.
	hasPursuedGoal bool
	// hasLeft says that the user has sent its last message.
	hasLeft bool
}

// simulated returns the user whom a model plays. It sees the app's words and what the app asks it to
// approve, and no tool call or expectation.
func simulated(simulator llm.Model, c *eval.Case, trial int) user {
	s := &simulation{simulator: simulator, c: c, trial: trial}
	return func(ctx context.Context, sofar *eval.Answer) (*eval.Step, error) {
		step, err := s.next(ctx, sofar)
		if err == nil && step != nil && s.reachedMaxTurns(sofar, step) {
			sofar.MetMaxTurns = true
			return nil, nil
		}
		if err == nil && step != nil {
			err = checkMessage(step.Text(), sofar.Turns)
		}
		if err != nil {
			return nil, eval.SimulatorError{Err: err}
		}
		return step, nil
	}
}

// next returns what the user does next, or nil if it is done.
func (s *simulation) next(ctx context.Context, sofar *eval.Answer) (*eval.Step, error) {
	switch {
	case sofar.Steps().Pause(len(sofar.Turns)) != nil:
		return s.decide(ctx, sofar)
	case s.hasLeft:
		return nil, nil
	}
	isFirst := len(sofar.Turns) == 0
	task := writeNext
	if isFirst {
		task = writeFirst
	}
	reply, err := s.ask(ctx, sofar, task)
	if err != nil {
		return nil, err
	}
	message := strings.TrimSpace(reply.Get("message").Str)
	switch {
	case !reply.Get("done").Bool():
		s.hasPursuedGoal = true
	case isFirst: // it has seen no reply yet, so it is asked again after one
	case !s.hasPursuedGoal:
		return nil, fmt.Errorf(
			"it said that it was done from its first message on (%s), so it never pursued its goal",
			text.Quote(sofar.Turns[0].User),
		)
	default:
		s.hasLeft = true
		if err := s.checkPursuit(ctx, sofar, message); err != nil || message == "" {
			return nil, err
		}
	}
	var files []eval.File
	if isFirst {
		files = s.c.Simulate.Attachments
	}
	return &eval.Step{Kind: eval.UserStep, Parts: eval.PartsOf(message, files)}, nil
}

// reachedMaxTurns reports whether max_turns keeps the user from taking this step. Answers to pauses are counted
// apart from messages, so that the last message does not leave the app waiting.
func (s *simulation) reachedMaxTurns(sofar *eval.Answer, next *eval.Step) bool {
	taken := 0
	for _, step := range sofar.Steps().All(eval.UserStep) {
		if (step.Approve == nil) == (next.Approve == nil) {
			taken++
		}
	}
	return taken >= cmp.Or(s.c.Simulate.MaxTurns, eval.DefaultMaxTurns)
}

// decide answers a pause.
func (s *simulation) decide(ctx context.Context, sofar *eval.Answer) (*eval.Step, error) {
	reply, err := s.ask(ctx, sofar, decideOnPause)
	if err != nil {
		return nil, err
	}
	s.hasPursuedGoal = true
	return &eval.Step{Kind: eval.UserStep, Approve: new(reply.Get("approve").Bool())}, nil
}

// checkPursuit is for a user that is done. One that leaves after a single turn, having named nothing of its goal,
// may have pursued it in other words or another language, so the simulator is asked whether it did.
func (s *simulation) checkPursuit(ctx context.Context, sofar *eval.Answer, lastMessage string) error {
	opening := sofar.Turns[0].User
	if len(sofar.Turns) > 1 || sharesWord(opening+"\n"+lastMessage, s.c.Simulate.Goal+"\n"+s.c.Simulate.Facts) {
		return nil
	}
	reply, err := s.ask(ctx, sofar, confirmGoalPursued)
	switch {
	case errors.As(err, new(llm.NotRecorded)): // a recording of an earlier release lacks this question
		return nil
	case err != nil:
		return err
	case reply.Get("pursued").Type == gjson.False:
		return fmt.Errorf("it was done after %s, and says itself that it had not pursued its goal", text.Quote(opening))
	}
	return nil
}

// ask returns the simulator's JSON reply to a task. It asks once more if the reply is unreadable.
func (s *simulation) ask(ctx context.Context, sofar *eval.Answer, task simulatorTask) (gjson.Result, error) {
	request := task.request(s.c, sofar)
	sofar.Simulator = cmp.Or(sofar.Simulator, new(eval.Usage))
	var unreadable error
	for _, attempt := range []string{"", " retry"} {
		request.Key = fmt.Sprintf("%s#%d%s", s.c.ID, s.trial, attempt)
		reply, err := s.simulator.Complete(ctx, request)
		if err != nil {
			return gjson.Result{}, err
		}
		sofar.Simulator.Add(&reply.Usage)
		object := reply.Object()
		if object.IsObject() && task.isAnswered(object) {
			return object, nil
		}
		unreadable = fmt.Errorf("its reply is cut off, or is not %s: %s", task.form, text.Quote(reply.Text))
	}
	return gjson.Result{}, unreadable
}

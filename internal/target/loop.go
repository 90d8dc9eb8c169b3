package target

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/text"
)

// A toolLoop is a model's work on one reply. The model is asked again with the results, for as long as it calls
// tools that can be carried out.
type toolLoop struct {
	*model
	c  *eval.Case
	at *attempt
	// next grows by each message and result, as steps does.
	next  *llm.Request
	steps *eval.Transcript
	// elapsedMS is the time of the steps so far. It leaves out queueing and retries.
	elapsedMS float64
	// replier is the model that replied, as its provider names it.
	replier string
}

// reply returns what the model did. Beside an error, that is the steps so far.
func (m *model) reply(ctx context.Context, c *eval.Case, at *attempt) (*eval.Answer, error) {
	l := &toolLoop{model: m, c: c, at: at, next: m.request(c, at), steps: eval.NewTranscript()}
	if err := m.askPromptFunction(ctx, c, at, l.next); err != nil {
		return nil, err
	}
	l.next.Messages = m.prompt.withExamples(l.next.Messages)
	err := l.run(ctx)
	if len(l.steps.Steps) == 0 {
		return nil, err
	}
	// A model with no tools cannot report that it called none.
	l.steps.SetReported(eval.ToolStep, m.tools != nil || l.steps.Has(eval.ToolStep))
	a := l.steps.Answer()
	a.Model = l.replier
	return a, err
}

func (l *toolLoop) run(ctx context.Context) error {
	for range l.maxSteps {
		reply, err := l.client.Complete(ctx, l.next)
		if err != nil {
			return err
		}
		message := l.addReply(reply)
		if err := unfinishedReply(reply); err != nil || len(reply.ToolCalls) == 0 {
			return err
		}
		for i, call := range reply.ToolCalls {
			if hasResult, err := l.addResult(ctx, call, message+1+i); !hasResult {
				return err
			}
		}
	}
	return fmt.Errorf("the model was still calling tools after %d steps; raise max_steps if it needs more", l.maxSteps)
}

// addReply returns the number of the step that has the reply's usage and time. Its calls follow it.
func (l *toolLoop) addReply(reply *llm.Reply) (number int) {
	for _, m := range reply.Messages() {
		number = l.steps.AddMessage(m, 0)
		l.next.Messages = append(l.next.Messages, m)
	}
	step := l.steps.Step(number)
	step.Model, step.Usage = reply.Model, new(reply.Usage)
	l.recordTime(step, reply.LatencyMS)

	turn := &l.steps.Turns[0]
	if turn.Usage == nil {
		turn.Usage = new(eval.Usage)
	}
	turn.Usage.Add(&reply.Usage)
	turn.LatencyMS += reply.LatencyMS
	l.replier = reply.Model
	return number
}

// addResult carries out a call, and reports whether there is a result to tell the model.
func (l *toolLoop) addResult(ctx context.Context, call eval.ToolCall, number int) (bool, error) {
	ctx, err := l.prepare(ctx, call, number)
	if err != nil {
		return false, err
	}
	step, start := l.steps.Step(number), time.Now()
	result, err := l.carryOut(ctx, l.c, l.at, call)
	if result == nil || err != nil {
		return false, err
	}
	l.recordTime(step, float64(time.Since(start).Microseconds())/1000)
	step.SetResult(*result)
	l.next.Messages = append(l.next.Messages, *result)
	return true, nil
}

// prepare waits for the worker or the server of a call, since that is no time of the tool's. It returns the call's
// context.
func (l *toolLoop) prepare(ctx context.Context, call eval.ToolCall, number int) (context.Context, error) {
	switch i := slices.Index(l.toolNames(), call.Name); {
	case i < 0 || l.c.ToolResults[call.Name] != nil:
	case l.tools[i].function != "":
		return ctx, l.at.acquireWorker(ctx, l.tools[i].function)
	case l.tools[i].server != nil:
		return l.at.tracedCall(ctx, l.tools[i].server, number), l.running[l.tools[i].server].Start(ctx)
	}
	return ctx, nil
}

func (l *toolLoop) recordTime(step *eval.Step, latencyMS float64) {
	step.StartMS, step.LatencyMS = l.elapsedMS, latencyMS
	l.elapsedMS += latencyMS
}

// unfinishedReply returns why a reply is no answer, or nil.
func unfinishedReply(reply *llm.Reply) error {
	switch {
	case reply.HeldSecret:
		return errLeaked
	case reply.Finish == llm.CutOff:
		return fmt.Errorf(
			"the answer was cut off after %d tokens; raise the model's token limit under params",
			reply.Usage.OutputTokens,
		)
	case reply.Finish == llm.Refused && text.Blank(reply.Text):
		return errors.New("the model or its content filter refused, and gave no text")
	case reply.Commentary != "" && text.Blank(reply.Text) && len(reply.ToolCalls)+len(reply.Files) == 0:
		return errors.New("the model gave commentary, and no answer")
	}
	return nil
}

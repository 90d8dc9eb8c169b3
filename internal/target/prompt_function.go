package target

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/text"
)

// askPromptFunction puts what the prompt function returns into a request, in place of the last user message.
func (m *model) askPromptFunction(ctx context.Context, c *eval.Case, at *attempt, request *llm.Request) error {
	if m.promptFunction == "" {
		return nil
	}
	result, err := at.hook(ctx, "prompt_function", m.promptFunction, c)
	if err != nil {
		return err
	}
	messages, err := promptMessages(gjson.Parse(result))
	if err != nil {
		return fmt.Errorf("prompt_function: %w", err)
	}
	if messages[0].Role == eval.System {
		request.System, messages = messages[0].Content, messages[1:]
	}
	i := lastQuestion(request.Messages)
	if i < 0 {
		request.Messages = append(request.Messages, messages...)
		return nil
	}
	last := &messages[len(messages)-1]
	last.Attachments = append(last.Attachments, request.Messages[i].Attachments...)
	request.Messages = slices.Replace(request.Messages, i, i+1, messages...)
	return nil
}

func promptMessages(result gjson.Result) ([]eval.Message, error) {
	if !text.Blank(result.Str) {
		return eval.Ask(result.Str), nil
	}
	if !result.IsArray() {
		return nil, errors.New("it returned no prompt; return a text, or a list of messages")
	}
	messages, err := shape.Messages(result)
	if err == nil && (len(messages) == 0 || messages[len(messages)-1].Role != eval.User) {
		err = errors.New("its messages do not end with the user's; add one")
	}
	return messages, err
}

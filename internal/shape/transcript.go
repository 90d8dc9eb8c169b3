package shape

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
)

// Steps returns, as one answer, what the app did in messages that hold none of the user's.
func Steps(messages []eval.Message) (*eval.Answer, error) {
	t := eval.NewTranscript(eval.ToolStep)
	if err := t.AddMessages(messages, 0); err != nil {
		return nil, err
	}
	return t.Answer(), nil
}

// Transcript splits a recorded conversation into what comes before the user's first message, and its turns.
// A last message of the user that got no reply is left out.
func Transcript(messages []eval.Message) (opening []eval.Message, conversation *eval.Answer, err error) {
	isUser := func(m eval.Message) bool { return m.Role == eval.User }
	start := slices.IndexFunc(messages, isUser)
	conversation = new(eval.Answer)
	if start < 0 {
		return messages, conversation, nil
	}
	var asked []string
	var files []eval.File
	for rest := messages[start:]; len(rest) > 0; {
		end := 1 + slices.IndexFunc(rest[1:], isUser)
		if end == 0 {
			end = len(rest)
		}
		asked, files = append(asked, rest[0].Content), append(files, rest[0].Attachments...)
		if end > 1 {
			reply, err := Steps(rest[1:end])
			if err != nil {
				return nil, nil, fmt.Errorf("turn %d: %w", len(conversation.Turns)+1, err)
			}
			conversation.AddTurnFrom(eval.Step{Parts: eval.PartsOf(strings.Join(asked, "\n"), files)}, reply)
			asked, files = nil, nil
		}
		rest = rest[end:]
	}
	return slices.Clip(messages[:start]), conversation, nil
}

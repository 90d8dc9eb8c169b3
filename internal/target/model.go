package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/llm/provider"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/text"
)

// model is a target that is a model with a prompt.
type model struct {
	client llm.Model
	system string
	tools  []llm.Tool
	prompt *text.Template // nil sends the input as it is
}

func loadModel(cfg Config, dir string) (*Spec, error) {
	var problems problem.List
	problems.Add(provider.Validate(cfg.Config))
	system, err := textOrFile("system", cfg.System, cfg.SystemFile, dir)
	problems.Add(cfg.At.Wrap(err))
	if strings.Contains(system, "{context}") || strings.Contains(system, "{question}") {
		problems.Add(
			cfg.At.Errorf(
				"the system prompt is sent as written, so its variables would stay unfilled; move {context} and {question} to prompt",
			),
		)
	}
	prompt, err := textOrFile("prompt", cfg.Prompt, cfg.PromptFile, dir)
	problems.Add(cfg.At.Wrap(err))
	parsed, err := parsePrompt(prompt)
	problems.Add(cfg.At.Wrap(err))
	tools, err := loadTools(cfg.Tools, dir)
	problems.Add(cfg.At.Wrap(err))
	if err := problems.Err(); err != nil {
		return nil, err
	}

	info := cfg.Info()
	if system != "" || prompt != "" {
		info.Prompt = eval.Fingerprint(system, prompt)
	}
	info.Fingerprint = eval.Fingerprint(info.Fingerprint, info.Prompt)
	if tools != nil || cfg.PromptVersion != "" {
		info.Fingerprint = eval.Fingerprint(info.Fingerprint, asJSON(tools), cfg.PromptVersion)
		info.Prompt = cmp.Or(cfg.PromptVersion, info.Prompt)
	}
	return &Spec{
		info:     info,
		unopened: &model{nil, system, tools, parsed},
		open: func(s *llm.Session) (eval.Target, error) {
			client, err := provider.Open(s, cfg.Config)
			if err != nil {
				return nil, err
			}
			return &model{client, system, tools, parsed}, nil
		},
	}, nil
}

func textOrFile(key, prompt, file, dir string) (string, error) {
	switch {
	case file == "":
		return prompt, nil
	case prompt != "":
		return "", fmt.Errorf("both %s and %[1]s_file are set; keep one", key)
	}
	return config.ReadText(config.Under(dir, file))
}

func parsePrompt(prompt string) (*text.Template, error) {
	if prompt == "" {
		return nil, nil
	}
	t, err := text.ParseTemplate(prompt, []string{"question", "context"})
	if err != nil {
		return nil, fmt.Errorf("prompt: %w", err)
	}
	if !t.Uses("question") && !t.Uses("context") {
		return nil, errors.New(
			"prompt has no variable, so every case would send the same text; add {question}, with single braces",
		)
	}
	return t, nil
}

// Answer implements [eval.Target].
func (m *model) Answer(ctx context.Context, c *eval.Case, trial int) (*eval.Answer, error) {
	reply, err := m.client.Complete(
		ctx,
		&llm.Request{System: m.system, Messages: m.messages(c), Tools: m.tools, Key: c.ID + "#" + strconv.Itoa(trial)},
	)
	switch {
	case err != nil:
		return nil, err
	case reply.Finish == llm.CutOff:
		return nil, fmt.Errorf(
			"the answer was cut off after %d tokens; raise the model's token limit under params",
			reply.Usage.OutputTokens,
		)
	case reply.Finish == llm.Refused && strings.TrimSpace(reply.Text) == "":
		return nil, errors.New("the model or its content filter refused, and gave no text")
	}
	if reply.ToolCalls == nil && m.tools != nil {
		reply.ToolCalls = []eval.ToolCall{} // it could have called one, and did not
	}
	return &eval.Answer{
		Text:      reply.Text,
		ToolCalls: reply.ToolCalls,
		Model:     reply.Model,
		Usage:     &reply.Usage,
		LatencyMS: reply.LatencyMS,
	}, nil
}

// messages returns the case's input, with the prompt in place of its last user message.
func (m *model) messages(c *eval.Case) []eval.Message {
	if m.prompt == nil {
		return c.Input
	}
	prompt := m.prompt.Render(func(name string) string {
		if name == "question" {
			return c.Question()
		}
		return contextText(c)
	})
	messages := slices.Clone(c.Input)
	if i := lastQuestion(messages); i >= 0 {
		messages[i].Content = prompt
		return messages
	}
	return append(messages, eval.Message{Role: eval.User, Content: prompt})
}

// PromptSize returns the bytes that a model would be sent for a case, or 0 for any other app.
func (s *Spec) PromptSize(c *eval.Case) int {
	m := s.unopened
	if m == nil {
		return 0
	}
	size := len(m.system)
	for _, tool := range m.tools {
		size += len(tool.Name) + len(tool.Description) + len(tool.Parameters)
	}
	for _, message := range m.messages(c) {
		size += len(message.Content)
	}
	return size
}

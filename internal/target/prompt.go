package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/script"
	"github.com/gavel-eval/gavel/internal/text"
)

// A Prompt is all that a target is told beside the case, as the user wrote it.
type Prompt struct {
	System string
	// Template is that of the user's message.
	Template string
	Examples []Example
}

// A parsedPrompt is a prompt that is ready to send.
type parsedPrompt struct {
	Prompt
	template  *text.Template // nil sends the input as it is
	exchanges []Exchange
}

// promptNames are the variables of a prompt's templates.
var promptNames = []string{"question", "context", "locale", text.Metadata}

// readPrompt returns the prompt that the settings hold, or name the files of.
func (c Config) readPrompt(dir string) (p Prompt, err error) {
	var problems problem.List
	p.System, err = textOrFile("system", c.System, c.SystemFile, dir)
	problems.Add(c.At.Wrap(err))
	p.Template, err = textOrFile("prompt", c.Prompt, c.PromptFile, dir)
	problems.Add(c.At.Wrap(err))
	if c.ExamplesFile != "" {
		p.Examples, err = readExamples(config.Under(dir, c.ExamplesFile))
		problems.Add(c.At.Wrap(err))
	}
	return p, problems.Err()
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

func (p Prompt) parse() (*parsedPrompt, error) {
	parsed := &parsedPrompt{Prompt: p}
	var err error
	if parsed.template, err = parseTemplate(p.Template); err != nil {
		return parsed, err
	}
	var problems problem.List
	for _, example := range p.Examples {
		exchange, err := example.exchange(parsed.template)
		problems.Add(err)
		parsed.exchanges = append(parsed.exchanges, exchange)
	}
	return parsed, problems.Err()
}

func parseTemplate(prompt string) (*text.Template, error) {
	if prompt == "" {
		return nil, nil
	}
	t, err := text.ParseTemplate(prompt, promptNames)
	if err != nil {
		return nil, fmt.Errorf("prompt: %w", err)
	}
	if len(t.Variables()) == 0 {
		return nil, errors.New(
			"prompt has no variable, so every case would send the same text; add {question}, with single braces",
		)
	}
	return t, nil
}

// VariablesOf returns the variables in a text of a prompt, sorted and each once. It is nil if the text is invalid.
func VariablesOf(written string) []string {
	t, err := text.ParseProse(written, promptNames)
	if err != nil {
		return nil
	}
	return slices.Compact(slices.Sorted(slices.Values(t.Variables())))
}

// Prompt returns the target's prompt.
func (s *Spec) Prompt() Prompt { return s.prompt.Prompt }

// WithPrompt returns the target with another prompt in place of the one that its settings give.
func (s *Spec) WithPrompt(p Prompt) (*Spec, error) {
	other, err := loadWith(s.config, s.dir, p)
	if err != nil {
		return nil, err
	}
	other.fileNeeds.Store(s.fileNeeds.Load())
	other.variant = s.variant
	if s.model != nil {
		other.model.variant = s.model.variant
		other.model.servers = s.model.servers
		other.model.setTools(s.model.tools) // with those that the servers have listed
		other.info = other.withHooks(other.model.describe(s.config))
	}
	return other, nil
}

// fingerprint is "" for an empty prompt. function names the one that takes the template's place, if any.
func (p *parsedPrompt) fingerprint(function string) string {
	parts := []string{p.System, cmp.Or(function, p.Template)}
	if len(p.exchanges) > 0 {
		parts = append(parts, asJSON(p.exchanges))
	}
	if cmp.Or(parts...) == "" {
		return ""
	}
	return eval.Fingerprint(parts...)
}

// variables lists those of the template.
func (p *parsedPrompt) variables() []string {
	if p.template == nil {
		return nil
	}
	return p.template.Variables()
}

// messages returns a copy of the case's input, with the filled template in place of its last user message.
func (p *parsedPrompt) messages(c *eval.Case) []eval.Message {
	messages := slices.Clone(c.Input)
	if p.template == nil {
		return messages
	}
	filled := fillIn(p.template, promptInputs(c, c.Question()))
	i := lastQuestion(messages)
	if i < 0 {
		return append(messages, eval.Ask(filled)...)
	}
	messages[i].Content = filled
	return messages
}

func promptInputs(c *eval.Case, question string) map[string]any {
	return map[string]any{"question": question, "context": contextText(c), "locale": c.Locale, "metadata": c.Metadata}
}

// withExamples puts the examples before a conversation, and after the system messages that open it.
func (p *parsedPrompt) withExamples(messages []eval.Message) []eval.Message {
	if len(p.exchanges) == 0 {
		return messages
	}
	turns := make([]eval.Message, 0, 2*len(p.exchanges))
	for _, e := range p.exchanges {
		turns = append(turns,
			eval.Message{Role: eval.User, Content: e.Question}, eval.Message{Role: eval.Assistant, Content: e.Answer})
	}
	start := 0
	for start < len(messages) && messages[start].Role == eval.System {
		start++
	}
	return slices.Concat(messages[:start], turns, messages[start:])
}

// around gives a function, command or service each question in the template.
func (p *parsedPrompt) around(reply app) app {
	if p.template == nil {
		return reply
	}
	return func(ctx context.Context, c *eval.Case, at *attempt) (*eval.Answer, error) {
		if c.Approval() != nil && c.Question() == "" { // the turn only answers a pause
			return reply(ctx, c, at)
		}
		prompted := *c
		prompted.Input = p.messages(c)
		return reply(ctx, &prompted, at)
	}
}

// inputs names those by which a function, command or service must take this prompt.
func (p *parsedPrompt) inputs() (names []string) {
	if p.System != "" {
		names = append(names, "system")
	}
	if len(p.exchanges) > 0 {
		names = append(names, "examples")
	}
	return names
}

// lacking returns an input of this prompt that is not among asks, or "".
func (p *parsedPrompt) lacking(asks []string) string {
	for _, name := range p.inputs() {
		if !slices.Contains(asks, name) {
			return name
		}
	}
	return ""
}

// Takes says which parts of a [Prompt] reach a target.
type Takes struct{ System, Template, Examples bool }

// Takes returns the parts of a prompt that the target can be given. It loads a function to see its parameters.
func (s *Spec) Takes(ctx context.Context, session *llm.Session) (Takes, error) {
	c, asks := s.config, inputNames
	switch {
	case s.model != nil:
		return Takes{System: true, Template: c.PromptFunction == "", Examples: true}, nil
	case c.Func != nil:
	case c.HTTP != nil && c.HTTP.hasDefaultBody():
	case c.HTTP != nil:
		asks = s.variables
	case c.Kind() == script.Command && c.Stdin != "json":
		asks = []string{"question"}
	default:
		f, err := c.Open(s.dir, script.Options{Args: inputNames, Env: session.Env})
		if err != nil {
			return Takes{}, c.At.Wrap(err)
		}
		defer f.Close()
		if asks, err = f.Start(ctx); err != nil {
			return Takes{}, c.At.Wrap(err)
		}
	}
	return Takes{
		System:   slices.Contains(asks, "system"),
		Template: slices.Contains(asks, "question") || slices.Contains(asks, "messages"),
		Examples: slices.Contains(asks, "examples"),
	}, nil
}

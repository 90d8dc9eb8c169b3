package target

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/llm/provider"
	"github.com/gavel-eval/gavel/internal/mcp"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/text"
)

// defaultMaxSteps bounds the calls of a model for one reply, where the user set no bound.
const defaultMaxSteps = 10

// model is a target that is a model with a prompt.
type model struct {
	client  llm.Model
	variant llm.Variant
	system  *text.Template
	prompt  *parsedPrompt
	tools   []tool
	// promptFunction makes the prompt, if it is named.
	promptFunction string
	// definitions are the tools as the model is told of them.
	definitions []llm.Tool
	maxSteps    int
	// servers add their tools once those are listed, and running holds them once the model is open.
	servers []mcp.Config
	running map[*mcp.Config]*mcp.Server
}

func loadModel(cfg Config, dir string, prompt *parsedPrompt) (*Spec, error) {
	var problems problem.List
	m := &model{maxSteps: *cmp.Or(cfg.MaxSteps, new(defaultMaxSteps)), prompt: prompt, promptFunction: cfg.PromptFunction}
	if cfg.PromptFunction != "" && prompt.Template+cfg.PromptFile != "" {
		problems.Add(cfg.At.Errorf("both a prompt and prompt_function are set; keep one"))
	}
	problems.Add(provider.Validate(cfg.Config))
	var err error
	m.system, err = text.ParseProse(prompt.System, promptNames)
	if err != nil {
		problems.Add(cfg.At.Errorf("system: %w", err))
	}
	tools, servers, err := loadTools(cfg.Tools, dir)
	problems.Add(cfg.At.Wrap(err))
	if m.maxSteps < 1 {
		problems.Add(cfg.At.Errorf("max_steps is %d; it must be at least 1", m.maxSteps))
	}
	if err := problems.Err(); err != nil {
		return nil, err
	}
	m.servers = servers
	m.setTools(tools)
	s := &Spec{info: m.describe(cfg), model: m, variables: m.system.Variables()}
	s.suppliesContext = servers != nil || slices.ContainsFunc(m.tools, tool.isCarriedOut)
	s.open = func(session *llm.Session, w *workspace) (app, error) {
		opened := *m
		client, err := provider.Open(session, cfg.Config)
		opened.client = client
		return opened.reply, cmp.Or(err, opened.openServers(session, w, dir))
	}
	return s, nil
}

func (m *model) setTools(tools []tool) {
	m.tools, m.definitions = tools, nil
	for _, t := range tools {
		m.definitions = append(m.definitions, t.Tool)
	}
}

func (m *model) describe(cfg Config) eval.PartInfo {
	info := cfg.Info()
	info.Prompt = m.prompt.fingerprint(m.promptFunction)
	info.Fingerprint = eval.Fingerprint(info.Fingerprint, info.Prompt)
	if m.tools != nil || cfg.PromptVersion != "" {
		info.Fingerprint = eval.Fingerprint(info.Fingerprint, asJSON(m.definitions), cfg.PromptVersion)
		info.Prompt = cmp.Or(cfg.PromptVersion, info.Prompt)
	}
	for _, t := range m.tools {
		if t.isCarriedOut() {
			info.Fingerprint = eval.Fingerprint(info.Fingerprint, t.function, string(t.result), strconv.Itoa(m.maxSteps))
		}
	}
	return info
}

// request returns the case's input, with the prompt in place of its last user message.
func (m *model) request(c *eval.Case, at *attempt) *llm.Request {
	request := &llm.Request{
		System:   fillIn(m.system, promptInputs(c, c.Question())),
		Messages: m.prompt.messages(c),
		Tools:    m.definitions,
		Key:      c.ID + "#" + strconv.Itoa(at.number),
		Variant:  m.variant,
		Turn:     at.turns,
	}
	m.keepReasoningValid(c, request)
	return request
}

// keepReasoningValid is for a conversation's earlier turns. Anthropic refuses reasoning once anything before it has
// changed, so from the first turn that has any, each question keeps the prompt with which it was sent. A system
// prompt that holds the question changes with each turn, and then the earlier reasoning has to go.
func (m *model) keepReasoningValid(c *eval.Case, request *llm.Request) {
	start, end := request.EarlierTurns()
	earlier := request.Messages[start:end]
	first := slices.IndexFunc(earlier, func(message eval.Message) bool { return message.Reasoning != nil })
	if first < 0 {
		return
	}
	systemChanges := slices.Contains(m.system.Variables(), "question")
	for i := lastQuestion(earlier[:first]); i < len(earlier); i++ {
		switch message := &earlier[i]; {
		case systemChanges:
			message.Reasoning = nil
		case message.Role == eval.User && m.prompt.template != nil:
			message.Content = fillIn(m.prompt.template, promptInputs(c, message.Content))
		}
	}
}

// PromptSize returns the bytes that a model would be sent for a case, or 0 for any other app.
func (s *Spec) PromptSize(c *eval.Case) int {
	if s.model == nil {
		return 0
	}
	request := s.model.request(c, new(attempt))
	size := len(request.System)
	for _, tool := range request.Tools {
		size += len(tool.Name) + len(tool.Description) + len(tool.Parameters)
	}
	for _, message := range s.prompt.withExamples(request.Messages) {
		size += len(message.Content)
	}
	return size
}

// Tools returns the definitions of a model's tools, or nil for any other app.
func (s *Spec) Tools() []llm.Tool {
	if s.model == nil {
		return nil
	}
	return s.model.definitions
}

// MostCallsOfReply is more than 1 only for a model that is asked again with the results of its tools.
func (s *Spec) MostCallsOfReply() int {
	if s.model == nil || len(s.model.tools) == 0 {
		return 1
	}
	return s.model.maxSteps
}

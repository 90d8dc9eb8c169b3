// Package target builds the app under test from its settings in the suite file: a model with a
// prompt, a function, a command or an HTTP service.
package target

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/script"
	"github.com/gavel-eval/gavel/internal/text"
)

// Config is the suite's target. Beside a function, a command or a service, the model and its
// parameters are only declared.
type Config struct {
	llm.Config
	System     string `yaml:"system" doc:"The system prompt. For a model it may hold the variables of prompt. Any other app gets it as the input system."`
	SystemFile string `yaml:"system_file" doc:"A file that holds the system prompt."`
	Prompt     string `yaml:"prompt" doc:"A template for the user's message, with {question}, {context}, {locale} and {metadata.NAME}. Default: the case's input as it is."`
	PromptFile string `yaml:"prompt_file" doc:"A file that holds the template for the user message."`
	Tools      any    `yaml:"tools" doc:"The tools that a model may call, each with name, description and parameters, and with a result or a python or node function if it is to be carried out; MCP servers, as {mcp: {command: [...]}} or {mcp: {url: ...}}; or a file that lists them."`
	MaxSteps   *int   `yaml:"max_steps" doc:"The most calls of the model for one reply, while it uses tools. 10 by default."`

	ExamplesFile   string `yaml:"examples_file" doc:"A YAML, JSON or JSONL file that lists questions with their answers. A model gets them as earlier turns, and any other app as the input examples."`
	PromptFunction string `yaml:"prompt_function" doc:"A Python or Node function that returns the user message for a model, or a list of messages. It takes the place of prompt."`

	script.Source
	Stdin  string  `yaml:"stdin" doc:"What a command reads: text (the default), or json for an object with all the inputs."`
	HTTP   *HTTP   `yaml:"http" doc:"A service to call: its address, or the request's settings."`
	Paths  Paths   `yaml:"paths" doc:"Where the parts of the answer are in what the app returns."`
	Traces *Traces `yaml:"traces" doc:"Takes the app's OpenTelemetry spans, and makes steps of them: true, or where to listen and how long to wait."`

	Setup     string `yaml:"setup" doc:"A Python or Node function that runs before each trial."`
	ReadState string `yaml:"read_state" doc:"A function that runs after a trial's last turn. Its result is the answer's state."`
	Teardown  string `yaml:"teardown" doc:"A function that runs after each trial, however it ended."`

	PromptVersion string `yaml:"prompt_version" doc:"Names the app's prompt in the run's record."`

	// Func is a target written in Go. It takes the place of any other.
	Func Func `yaml:"-" json:"-"`

	// cleared holds the keys that were written with an empty value.
	cleared []string
}

// Topic names the page of the manual about these settings.
func (Config) Topic() string { return "targets" }

// A Func answers a case, of which it sees the id, locale, input, context and metadata.
type Func func(ctx context.Context, c *eval.Case) (*eval.Answer, error)

// A Spec is a valid target that has not been opened.
type Spec struct {
	config          Config
	dir             string
	prompt          *parsedPrompt
	info            eval.PartInfo
	suppliesContext bool
	// variant is the name of the variant that this is, or "".
	variant string
	// variables are those that the target's templates use.
	variables []string
	// model is a model target without its client, or nil.
	model *model
	// fileNeeds gathers the [fileNeed] of the cases that were admitted.
	fileNeeds atomic.Uint32
	// open connects to the app. A function's app runs in the world's workers.
	open func(*llm.Session, *workspace) (app, error)
}

// An app gives one reply.
type app func(ctx context.Context, c *eval.Case, at *attempt) (*eval.Answer, error)

// Load validates cfg and reads its files, relative to dir. It uses neither the environment nor the
// network, and starts no process.
func Load(cfg Config, dir string) (*Spec, error) {
	written, err := cfg.readPrompt(dir)
	if err != nil {
		return nil, err
	}
	return loadWith(cfg, dir, written)
}

func loadWith(cfg Config, dir string, written Prompt) (*Spec, error) {
	kind, loadKind := "model", loadModel
	switch {
	case cfg.Func != nil:
		kind, loadKind = "go", loadGo
	case cfg.HTTP != nil:
		kind, loadKind = "http", loadHTTP
	case cfg.Kind() != "":
		kind, loadKind = cfg.Kind(), loadFunction
	case cfg.Model == "":
		return nil, cfg.At.Errorf("the target names no app; add one of python, node, http, command and model")
	}
	if err := cfg.checkKindSettings(kind); err != nil {
		return nil, err
	}
	prompt, promptErr := written.parse()
	s, err := loadKind(cfg, dir, prompt)
	var problems problem.List
	problems.Add(cfg.At.Wrap(promptErr))
	problems.Add(err)
	if err := problems.Err(); err != nil {
		return nil, err
	}
	s.config, s.dir, s.prompt = cfg, dir, prompt
	s.variables = slices.Concat(s.variables, prompt.variables())
	if fingerprint := prompt.fingerprint(""); fingerprint != "" && kind != "model" {
		s.info.Prompt = cmp.Or(cfg.PromptVersion, fingerprint)
		s.info.Fingerprint = eval.Fingerprint(s.info.Fingerprint, fingerprint)
	}
	s.info = s.withHooks(s.info)
	if cfg.isTraced() {
		if err := cfg.Traces.validate(); err != nil {
			return nil, cfg.At.Wrap(err)
		}
		s.suppliesContext = true
	}
	for _, f := range s.functions() {
		if err := f.Source.Validate(dir); err != nil {
			return nil, cfg.At.Wrap(err)
		}
	}
	return s, nil
}

// withHooks adds the functions around a trial to the description of the app.
func (s *Spec) withHooks(info eval.PartInfo) eval.PartInfo {
	if c := s.config; len(c.hooks()) > 0 {
		info.Fingerprint = eval.Fingerprint(info.Fingerprint, c.Setup, c.ReadState, c.Teardown)
	}
	if s.config.isTraced() {
		info.Fingerprint = eval.Fingerprint(info.Fingerprint, "traces")
	}
	return info
}

// checkKindSettings rejects the settings of other kinds of target, which would have no effect.
func (c Config) checkKindSettings(kind string) error {
	var problems problem.List
	only := func(fits, set bool, keys, owner string) {
		if set && !fits {
			problems.Add(c.At.Errorf("a %s target takes no %s; remove what is meant for %s", kind, keys, owner))
		}
	}
	only(
		kind == "model",
		c.PromptFunction != "" || c.Tools != nil || c.MaxSteps != nil,
		"prompt_function, tools or max_steps",
		"a model alone",
	)
	runsCode := kind == c.Kind() || c.Kind() == "" && (len(c.hooks()) > 0 || c.Tools != nil || c.PromptFunction != "")
	only(runsCode, !c.IsZero(), "python, node, command, dir, interpreter or env", "a function or command")
	only(kind == script.Command, c.Stdin != "", "stdin", "a command")
	only(kind == "model" || kind == "http", c.TLS != nil, "tls", "a model or a service")
	only(kind != "model", c.Paths != Paths{}, "paths", "an app")
	if kind != "model" {
		problems.Add(c.ValidateDeclared())
	}
	return problems.Err()
}

// declaredInfo describes an app. settings are those of its kind that shape the replies.
func (c Config) declaredInfo(kind, name string, settings ...any) eval.PartInfo {
	info := c.Info()
	encoded, _ := json.Marshal(append(settings, c.Paths)) // they were read from YAML
	info.Kind, info.Name, info.Prompt = kind, name, c.PromptVersion
	info.Fingerprint = eval.Fingerprint(info.Fingerprint, kind, c.PromptVersion, string(encoded))
	return info
}

// SuppliesContext reports whether answers may bring retrieved documents of their own.
func (s *Spec) SuppliesContext() bool { return s.suppliesContext }

// IgnoresContext reports whether the target is a model or a service whose templates leave out a case's context.
// What a function takes is known only once it runs.
func (s *Spec) IgnoresContext() bool {
	isTemplated := s.model != nil || s.config.HTTP != nil
	return isTemplated && !slices.Contains(s.variables, "context") && !slices.Contains(s.variables, "documents")
}

// Variables lists those that the target's templates use.
func (s *Spec) Variables() []string { return s.variables }

// Admit says why the target could not answer a case as the case asks.
func (s *Spec) Admit(c *eval.Case) error {
	if err := s.admitFiles(c); err != nil {
		return err
	}
	for _, name := range metadataVariables(s.variables) {
		if _, err := text.MetadataField(c.Metadata, name); err != nil {
			return err
		}
	}
	if s.config.HTTP != nil && len(c.ToolResults) > 0 && !slices.Contains(s.variables, "tool_results") {
		return errors.New(`the app would not get its tool_results; put "{tool_results}" in the request's body`)
	}
	approves := slices.ContainsFunc(c.UserTurns, func(turn eval.UserTurn) bool { return turn.Approve != nil })
	switch {
	case approves && s.config.HTTP != nil && !slices.Contains(s.variables, "approve"):
		return errors.New(`the app would not get its approve; put "{approve}" in the request's body`)
	case s.model == nil:
		return nil
	case approves || c.Expected != nil && c.Expected.PausedOn != "":
		return errors.New("a model never pauses for approval; remove approve and paused_on, or test the app that does")
	}
	for _, name := range slices.Sorted(maps.Keys(c.ToolResults)) {
		if names := s.model.toolNames(); !slices.Contains(names, name) && s.model.isListed() {
			return fmt.Errorf("tool_results names %q, which is no tool of the target; %s", name, problem.Suggest(name, names))
		}
	}
	return nil
}

// Open makes the target ready to answer. simulator may be nil unless a case needs it. It makes no call, and
// closing the session ends its processes.
func (s *Spec) Open(session *llm.Session, simulator llm.Model) (eval.Target, error) {
	tracer, err := s.openTracer(session)
	if err != nil {
		return nil, err
	}
	w, err := s.openWorkspace(session, tracer.exporter())
	if tracer != nil { // it closes after the workers, which export as they end
		session.Attach(call.Hooks{Close: tracer.inbox.Close})
	}
	if err != nil {
		return nil, err
	}
	reply, err := s.open(session, w)
	if err != nil {
		return nil, err
	}
	isModel := s.model != nil // it keeps to the budget, and fills its template, by itself
	if !isModel {
		reply = metered(session.Meter("the app"), reply)
	}
	if tracer != nil {
		tracer.redact = func(text string) string { return session.Redact(w.redact(text)) }
		reply = tracer.around(reply)
	}
	if !isModel {
		reply = s.prompt.around(reply)
	}
	p := &player{reply: reply, workspace: w, simulator: simulator}
	if tracer == nil {
		return p, nil
	}
	return tracedPlayer{p, tracer}, nil
}

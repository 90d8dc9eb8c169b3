// Package target builds the app under test from its settings in the suite file: a model with a
// prompt, a function, a command or an HTTP service.
package target

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/script"
)

// Config is the suite's target. Beside a function, a command or a service, the model and its
// parameters are only declared.
type Config struct {
	llm.Config
	System     string `yaml:"system" doc:"A model's system prompt, sent as written."`
	SystemFile string `yaml:"system_file" doc:"A file that holds the system prompt."`
	Prompt     string `yaml:"prompt" doc:"A template for a model's user message, with {question} and {context}. Default: the case's input as it is."`
	PromptFile string `yaml:"prompt_file" doc:"A file that holds the template for the user message."`
	Tools      any    `yaml:"tools" doc:"The tools that a model may call, each with name, description and parameters; or a file that lists them."`

	script.Source
	Stdin string `yaml:"stdin" doc:"What a command reads: text (the default), or json for an object with all the inputs."`
	HTTP  *HTTP  `yaml:"http" doc:"A service to call: its address, or the request's settings."`
	Paths Paths  `yaml:"paths" doc:"Where the parts of the answer are in what the app returns."`

	PromptVersion string `yaml:"prompt_version" doc:"Names the app's prompt in the run's record."`

	// Func is a target written in Go. It takes the place of any other.
	Func Func `yaml:"-" json:"-"`
}

// A Func answers a case, of which it sees the id, locale, input, context and metadata.
type Func func(ctx context.Context, c *eval.Case) (*eval.Answer, error)

// A Spec is a valid target that has not been opened.
type Spec struct {
	info            eval.PartInfo
	suppliesContext bool
	// unopened is a model target without its client, or nil.
	unopened *model
	open     func(*llm.Session) (eval.Target, error)
}

// Load validates cfg and reads its files, relative to dir. It uses neither the environment nor the
// network, and starts no process.
func Load(cfg Config, dir string) (*Spec, error) {
	kind, load := "model", loadModel
	switch {
	case cfg.Func != nil:
		return loadGo(cfg)
	case cfg.HTTP != nil:
		kind, load = "http", loadHTTP
	case cfg.Kind() != "":
		kind, load = cfg.Kind(), loadFunction
	case cfg.Model == "":
		return nil, cfg.At.Errorf("the target names no app; add one of python, node, http, command and model")
	}
	if err := cfg.checkStrays(kind); err != nil {
		return nil, err
	}
	return load(cfg, dir)
}

// checkStrays rejects the settings of other kinds of target, which would have no effect.
func (c Config) checkStrays(kind string) error {
	var problems problem.List
	only := func(fits, set bool, keys, owner string) {
		if set && !fits {
			problems.Add(c.At.Errorf("a %s target takes no %s; remove what is meant for %s", kind, keys, owner))
		}
	}
	only(
		kind == "model",
		c.System+c.SystemFile+c.Prompt+c.PromptFile != "" || c.Tools != nil,
		"system, prompt or tools",
		"a model alone",
	)
	only(kind == c.Kind(), !c.IsZero(), "python, node, command, dir, interpreter or env", "a function or command")
	only(kind == script.Command, c.Stdin != "", "stdin", "a command")
	only(kind != "model", c.Paths != Paths{}, "paths", "an app")
	if kind != "model" {
		problems.Add(c.ValidateDeclared())
	}
	return problems.Err()
}

// declared describes an app. settings are those of its kind that shape the replies.
func (c Config) declared(kind, name string, settings ...any) eval.PartInfo {
	info := c.Info()
	text, _ := json.Marshal(append(settings, c.Paths)) // they were read from YAML
	info.Kind, info.Name, info.Prompt = kind, name, c.PromptVersion
	info.Fingerprint = eval.Fingerprint(info.Fingerprint, kind, c.PromptVersion, string(text))
	return info
}

// answerFunc is a function as an [eval.Target].
type answerFunc func(ctx context.Context, c *eval.Case, trial int) (*eval.Answer, error)

func (f answerFunc) Answer(ctx context.Context, c *eval.Case, trial int) (*eval.Answer, error) {
	return f(ctx, c, trial)
}

func loadGo(cfg Config) (*Spec, error) {
	if err := cfg.ValidateDeclared(); err != nil {
		return nil, err
	}
	return &Spec{
		info:            cfg.declared("go", "function"),
		suppliesContext: true,
		open: func(s *llm.Session) (eval.Target, error) {
			call := script.Go(s.Session, "target", cfg.Config, cfg.Func)
			return answerFunc(func(ctx context.Context, c *eval.Case, _ int) (*eval.Answer, error) {
				a, latency, err := call(
					ctx,
					&eval.Case{ID: c.ID, Locale: c.Locale, Input: c.Input, Context: c.Context, Metadata: c.Metadata},
				)
				if a == nil || err != nil {
					return nil, err
				}
				own := *a // the function may return one value to all callers
				own.LatencyMS = cmp.Or(own.LatencyMS, latency)
				if own.Usage != nil {
					own.Usage = new(*own.Usage)
					cfg.ChargeDeclared(own.Usage)
				}
				return &own, nil
			}), nil
		},
	}, nil
}

// Info returns what a run records of the target.
func (s *Spec) Info() eval.PartInfo { return s.info }

// SuppliesContext reports whether answers may bring retrieved documents of their own.
func (s *Spec) SuppliesContext() bool { return s.suppliesContext }

// Open makes the target ready to answer. It makes no call. Closing the session ends its processes.
func (s *Spec) Open(session *llm.Session) (eval.Target, error) { return s.open(session) }

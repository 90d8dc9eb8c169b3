package judge

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/llm/provider"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/script"
	"github.com/gavel-eval/gavel/internal/shape"
)

// Config is a judge, or one member of a panel, as the user wrote it: a model, or a function from
// prompt to text. Beside a function, the model is only declared.
type Config struct {
	llm.Config
	script.Source
	Version      string   `yaml:"version" doc:"Names what is behind a function judge. Its verdicts are cached only under a version."`
	VerdictFirst bool     `yaml:"verdict_first" doc:"Ask for the verdict as one token, and for an explanation only of a failure."`
	Classifier   string   `yaml:"classifier" doc:"A Hugging Face entailment or text-classification model, or its folder, to run in Python."`
	PassLabel    string   `yaml:"pass_label" doc:"The label that means a pass, for a classifier that has no label entailment."`
	Cascade      []Config `yaml:"cascade" doc:"Several judges, the cheapest first. Each decides only where gavel align has found it sure."`
	// Func is a judge written in Go. It takes the place of any other function.
	Func func(ctx context.Context, prompt string) (string, error) `yaml:"-" json:"-"`

	// dir is the suite's folder, where a function's code is looked for.
	dir string
	// GetsFiles says that it will be shown files, so that a function which takes none is refused when it is loaded.
	GetsFiles bool `yaml:"-" json:"-"`
}

// promptArgs are what a function judge may ask for, besides its params.
var promptArgs = []string{"prompt", "messages", "schema", "attachments"}

func (c Config) isFunction() bool { return c.Func != nil || !c.IsZero() }

// mostCalls bounds the calls that it takes to judge one text, without retries.
func (c Config) mostCalls() (calls int) {
	for _, stage := range c.Cascade {
		calls += stage.mostCalls()
	}
	if c.VerdictFirst {
		calls += 2 // a failure is explained in a second call
	}
	return max(calls, 1)
}

// Info returns what a run records of the judge.
func (c Config) Info() eval.PartInfo {
	switch {
	case c.Cascade != nil:
		return c.cascadeInfo()
	case c.Classifier != "":
		return c.classifierInfo()
	}
	info := c.Config.Info()
	if c.VerdictFirst {
		info.Prompt, info.Fingerprint = "verdict first", eval.Fingerprint(info.Fingerprint, briefWording)
	}
	if !c.isFunction() {
		return info
	}
	info.Kind, info.Name, info.Prompt = c.Kind(), c.Name(), c.Version
	if c.dir != "" && c.Func == nil {
		info.Code = script.CodeWithImports(c.dir, c.Source)
	}
	if c.Func != nil {
		info.Kind, info.Name = "go", "function"
	}
	info.Fingerprint = eval.Fingerprint(info.Fingerprint, info.Kind, c.Fingerprint(), c.Version)
	return info
}

// Infos describes a judge, or each member of a panel. It is nil for no judge.
func Infos(members []Config) (infos []eval.PartInfo) {
	for _, cfg := range members {
		infos = append(infos, cfg.Info())
	}
	return infos
}

// Validate checks a judge, or each member of a panel.
func Validate(members []Config, dir string) error {
	var problems problem.List
	for _, cfg := range members {
		if cfg.Cascade != nil && len(members) > 1 {
			problems.Add(cfg.At.Errorf("a cascade cannot sit on a panel; make it the only judge"))
		}
		problems.Add(cfg.At.Wrap(cfg.Validate(dir)))
	}
	return problems.Err()
}

// Validate checks the settings, without the environment or the network. dir is the suite's folder.
func (c Config) Validate(dir string) error {
	switch {
	case c.Cascade != nil:
		return c.validateCascade(dir)
	case c.Classifier != "":
		return c.validateClassifier(dir)
	case c.PassLabel != "":
		return c.At.Errorf("pass_label is for a classifier; remove it")
	case !c.isFunction() && c.Version != "":
		return c.At.Errorf("version is for a python, node or command judge; remove it, and name a pinned model")
	case !c.isFunction():
		return provider.Validate(c.Config)
	case c.Func != nil:
		return c.ValidateDeclared()
	}
	for _, name := range promptArgs {
		if _, set := c.Params[name]; set {
			return c.At.Errorf("params sets %q, which Gavel sets itself; remove it", name)
		}
	}
	return errors.Join(c.ValidateDeclared(), c.At.Wrap(c.Source.Validate(dir)))
}

// Open connects to the judge. It makes no call.
func (c Config) Open(session *llm.Session, dir string) (m Member, err error) {
	switch {
	case c.Cascade != nil:
		return c.openCascade(session, dir)
	case c.Classifier != "":
		m, err = c.openClassifier(session, dir)
	default:
		m, err = c.openPrompted(session, dir)
	}
	m.verdictFirst, m.classifies, m.mayOnlyScore = c.VerdictFirst, c.Classifier != "", c.isFunction() || c.Classifier != ""
	return m, err
}

// openPrompted opens a model or a function.
func (c Config) openPrompted(session *llm.Session, dir string) (Member, error) {
	if !c.isFunction() {
		client, err := provider.Open(session, c.Config)
		if err != nil {
			return Member{}, err
		}
		return Member{Model: client, Identity: client.Identity()}, nil
	}
	info := c.Info()
	name := llm.Config{Model: info.Kind + ":" + info.Name, Params: map[string]any{"judge": info.Fingerprint}}
	if session.Replaying() {
		return Member{Model: session.Recorded(name, info.Code, nil)}, nil
	}
	f, err := c.openFunction(session, "judge "+info.Fingerprint, dir)
	if err != nil {
		return Member{}, err
	}
	f = metered(session, info.Name, f)
	m := Member{Model: session.Recorded(name, info.Code, f)}
	if c.Version != "" { // nothing else tells when the model behind a function changes
		m.Identity = c.cacheIdentity(info, dir, session.Env.Get)
	}
	return m, nil
}

// metered calls the user's function as a client calls a model: within the budget, and with the whole request.
func metered(session *llm.Session, name string, f llm.ModelFunc) llm.ModelFunc {
	meter := session.Meter("the function " + name)
	return func(ctx context.Context, req *llm.Request) (reply *llm.Reply, err error) {
		err = meter.Do(ctx, func() (*eval.Usage, error) {
			if reply, err = f(ctx, req.WithAfterword()); reply == nil {
				return nil, err
			}
			return &reply.Usage, err
		})
		return reply, err
	}
}

func (c Config) openFunction(session *llm.Session, role, dir string) (llm.ModelFunc, error) {
	if c.Func != nil {
		call := script.Go(session.Session, role, c.Config, c.Func)
		return func(ctx context.Context, req *llm.Request) (*llm.Reply, error) {
			if req.HasFiles() {
				return nil, fmt.Errorf("the Go function %w", errReadsText)
			}
			text, latency, err := call(ctx, wholePrompt(req))
			if err != nil {
				return nil, err
			}
			return c.reply(&eval.Answer{Text: text}, latency), nil
		}, nil
	}
	params := script.Args{"temperature": 0}
	maps.Copy(params, c.Params)
	f, err := c.Join(session.Session, role, c.Config, dir, script.Options{
		Args:       slices.Concat(promptArgs, slices.Sorted(maps.Keys(params))),
		Stdin:      func(args script.Args) string { return args["prompt"].(string) },
		JoinStream: true,
		Accept: func(asks []string) error {
			if !c.GetsFiles {
				return nil
			}
			return c.checkAsks(asks)
		},
	})
	return func(ctx context.Context, req *llm.Request) (*llm.Reply, error) {
		args := maps.Clone(params)
		args["prompt"], args["schema"], args["messages"] = wholePrompt(req), req.Schema, req.Messages
		if req.System != "" {
			args["messages"] = append([]eval.Message{{Role: eval.System, Content: req.System}}, req.Messages...)
		}
		remove, err := c.addFiles(ctx, session, f, req, args)
		if err != nil {
			return nil, err
		}
		defer remove()
		result, err := f.Call(ctx, args)
		if err != nil {
			return nil, err
		}
		a, err := shape.Result(gjson.Parse(result.JSON), "")
		if a == nil && err == nil {
			a, err = shape.Answer(gjson.Parse(result.JSON))
		}
		if err != nil {
			return nil, fmt.Errorf("%s returned %w", c.Name(), err)
		}
		if a == nil {
			return nil, fmt.Errorf("%s returned nothing; have it return the model's text", c.Name())
		}
		a.Text = f.Redact(a.Text)
		return c.reply(a, result.LatencyMS), nil
	}, err
}

// wholePrompt is a request as one text: the rubric, then the material.
func wholePrompt(req *llm.Request) string {
	prompt := req.System
	for _, m := range req.Messages {
		if prompt != "" {
			prompt += "\n\n"
		}
		prompt += m.Content
	}
	return prompt
}

func (c Config) reply(a *eval.Answer, latency float64) *llm.Reply {
	reply := &llm.Reply{
		Text:      a.Text,
		Finish:    llm.Done,
		Model:     a.Model,
		Usage:     eval.Usage{Calls: 1, Unpriced: 1},
		LatencyMS: latency,
	}
	if a.Usage != nil {
		reply.Usage = *a.Usage
	}
	c.ChargeDeclared(&reply.Usage)
	return reply
}

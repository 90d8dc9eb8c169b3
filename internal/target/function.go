package target

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/script"
	"github.com/gavel-eval/gavel/internal/shape"
)

// loadFunction loads a Python or Node function, or a command.
func loadFunction(cfg Config, _ string, prompt *parsedPrompt) (*Spec, error) {
	if !slices.Contains([]string{"", "text", "json"}, cfg.Stdin) {
		return nil, cfg.At.Errorf("stdin is %q; write text or json", cfg.Stdin)
	}
	if name := prompt.lacking(nil); name != "" && cfg.Kind() == script.Command && cfg.Stdin != "json" {
		return nil, cfg.At.Errorf("the command would not get the input %s; add stdin: json, and read it there", name)
	}
	open := func(s *llm.Session, w *workspace) (app, error) {
		f := &function{config: cfg, session: s, reader: newReader(s, cfg, w.redact)}
		return f.reply, nil
	}
	info := cfg.declaredInfo(cfg.Kind(), cfg.Name(), cfg.Fingerprint(), cfg.Stdin == "json")
	return &Spec{info: info, suppliesContext: true, open: open}, nil
}

// appOptions adds what holds for the app itself, and not for the code around it.
func (s *Spec) appOptions(options script.Options) script.Options {
	c := s.config
	if c.Stdin != "json" {
		options.Stdin = plainInput
	}
	options.Accept = func(asks []string) error {
		if name := s.prompt.lacking(asks); name != "" {
			return problem.Errorf("%s would not get the input %s; give it a parameter of that name", c.Name(), name)
		}
		tellsCasesApart := func(name string) bool { return slices.Contains(asks, name) }
		if slices.ContainsFunc([]string{"question", "messages", "metadata", "case_id", "attachments"}, tellsCasesApart) {
			return c.checkGetsFiles(fileNeed(s.fileNeeds.Load()), asks)
		}
		return problem.Errorf("%s would get no question; give it a parameter named question or messages", c.Name())
	}
	return options
}

// function is a target that is the user's own code.
type function struct {
	*reader
	config  Config
	session *llm.Session
}

func (f *function) reply(ctx context.Context, c *eval.Case, at *attempt) (*eval.Answer, error) {
	name := f.config.Name()
	result, err := at.callWithCase(ctx, name, c)
	if err != nil {
		return f.readPartial(result, turnOf(c, at)), err
	}
	if len(c.ToolResults) > 0 && !slices.Contains(result.Asked, "tool_results") && f.config.Setup == "" {
		return nil, fmt.Errorf("%s did not get the case's tool_results; give it a parameter of that name", name)
	}
	if err := f.config.checkGetsFiles(needOf(c, at.turns), result.Asked); err != nil {
		return nil, err
	}
	if c.Approval() != nil && !slices.Contains(result.Asked, "approve") {
		return nil, fmt.Errorf("%s did not get the turn's approve; give it a parameter of that name", name)
	}
	err = checkGetsMessages(f.session, c, at, result.Asked, "give the function a parameter named messages")
	if err != nil {
		return nil, err
	}
	a, err := f.readResult(result, turnOf(c, at))
	warnOfUnclearRefusal(f.session, at)
	if err != nil {
		return a, fmt.Errorf("%s: %w", name, err)
	}
	a.LatencyMS = cmp.Or(a.LatencyMS, result.LatencyMS)
	return a, nil
}

// readPartial returns the steps that a function had given before it raised an exception, or nil.
func (f *function) readPartial(result script.Result, turn shape.Turn) *eval.Answer {
	if result.JSON == "" {
		return nil
	}
	turn.BrokeOff = true
	a, err := f.readResult(result, turn)
	if err != nil { // the function's own error is the one to report
		return a
	}
	return a.Edit(func(t *eval.Transcript) { t.SetReported(eval.ToolStep, false) })
}

func (f *function) readResult(result script.Result, turn shape.Turn) (*eval.Answer, error) {
	value := gjson.Parse(result.JSON)
	if err := f.refuseUnknown(result, value); err != nil {
		return nil, err
	}
	if result.Streamed {
		return f.readStream(pieceEvents(value), turn)
	}
	if f.config.Kind() == script.Command {
		if events := printedEvents(value.Str); events != nil {
			return f.readStream(events, turn)
		}
	}
	a, err := f.read(value, turn)
	if err != nil {
		return a, err
	}
	if err := f.refuseAsText(result, value, a.Text); err != nil {
		return nil, err
	}
	return a, nil
}

// plainInput is a question as it is, or a conversation as a JSON list.
func plainInput(args script.Args) string {
	if messages := args["messages"].([]message); len(messages) != 1 || messages[0].Role != eval.User {
		text, _ := json.Marshal(messages) // texts always encode
		return string(text)
	}
	return args["question"].(string)
}

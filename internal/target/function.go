package target

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/script"
)

// loadFunction loads a Python or Node function, or a command.
func loadFunction(cfg Config, dir string) (*Spec, error) {
	if err := cfg.Source.Validate(dir); err != nil {
		return nil, cfg.At.Wrap(err)
	}
	options := script.Options{Args: inputNames, JoinStream: true}
	switch cfg.Stdin {
	case "", "text":
		options.Stdin = plainInput
	case "json":
	default:
		return nil, cfg.At.Errorf("stdin is %q; write text or json", cfg.Stdin)
	}
	info := cfg.declared(cfg.Kind(), cfg.Name(), cfg.Fingerprint(), cfg.Stdin == "json")
	return &Spec{info: info, suppliesContext: true, open: func(s *llm.Session) (eval.Target, error) {
		f, err := cfg.Join(s.Session, "target", cfg.Config, dir, options)
		if err != nil {
			return nil, err
		}
		reader := newReader(s, cfg, f.Redact)
		return answerFunc(func(ctx context.Context, c *eval.Case, trial int) (*eval.Answer, error) {
			args := inputsOf(c, trial)
			if len(c.Context) == 0 && cfg.Kind() != script.Command { // the function's own defaults stand
				args["context"], args["documents"] = nil, nil
			}
			if c.Locale == "" {
				args["locale"] = nil
			}
			result, err := f.Call(ctx, args)
			if err != nil {
				return nil, err
			}
			warnOfLostTurns(s, c, result.Asked, "give the function a parameter named messages")
			a, err := reader.read(gjson.Parse(result.JSON), result.LatencyMS)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", cfg.Name(), err)
			}
			return a, nil
		}), nil
	}}, nil
}

// plainInput is a question as it is, or a conversation as a JSON list.
func plainInput(args script.Args) string {
	if messages := args["messages"].([]message); len(messages) != 1 || messages[0].Role != eval.User {
		text, _ := json.Marshal(messages) // texts always encode
		return string(text)
	}
	return args["question"].(string)
}

package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/script"
)

func loadGo(cfg Config, _ string, prompt *parsedPrompt) (*Spec, error) {
	open := func(s *llm.Session, _ *workspace) (app, error) {
		call := script.Go(s.Session, "target", cfg.Config, func(ctx context.Context, c *eval.Case) (*eval.Answer, error) {
			c, err := withData(ctx, s.Files, c)
			if err != nil {
				return nil, err
			}
			return cfg.Func(ctx, c)
		})
		return func(ctx context.Context, c *eval.Case, at *attempt) (*eval.Answer, error) {
			shown := &eval.Case{
				ID: c.ID, Locale: c.Locale, Input: c.Input, Context: c.Context, Metadata: c.Metadata, ToolResults: c.ToolResults,
			}
			inputs := GoInputs{SessionID: at.sessionID, System: prompt.System, Examples: prompt.exchanges}
			a, latency, err := call(context.WithValue(ctx, goInputsKey{}, inputs), shown)
			if a == nil || err != nil {
				return nil, cmp.Or(err, errors.New("the target returned no answer"))
			}
			own := *a // the function may return one value to all callers
			if err := own.Unpack(); err != nil {
				return nil, fmt.Errorf("the answer's transcript: %w", err)
			}
			own.LatencyMS = cmp.Or(own.LatencyMS, latency)
			if own.Usage != nil {
				own.Usage = new(*own.Usage)
				cfg.ChargeDeclared(own.Usage)
			}
			return &own, nil
		}, nil
	}
	return &Spec{info: cfg.declaredInfo("go", "function"), suppliesContext: true, open: open}, nil
}

// GoInputs are those inputs of a [Func] that its case does not hold.
type GoInputs struct {
	SessionID, System string
	Examples          []Exchange
}

type goInputsKey struct{}

// InputsIn returns the inputs in the context that a [Func] is called with.
func InputsIn(ctx context.Context) GoInputs {
	inputs, _ := ctx.Value(goInputsKey{}).(GoInputs)
	return inputs
}

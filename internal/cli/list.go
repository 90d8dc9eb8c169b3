package cli

import (
	"context"
	"fmt"

	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/run"
)

// listRules prints the rules that a run would decide.
func (a *app) listRules(ctx context.Context, args, variants []string, opt run.Options, output outputFlags) error {
	if err := output.check(); err != nil {
		return err
	}
	p, err := a.project(args)
	if err != nil {
		return err
	}
	opt.Outputs = output.files()
	if variants == nil {
		if variants, err = run.ImpliedVariants(ctx, p, opt); err != nil {
			return err
		}
	}
	var rules []run.Listed
	if variants == nil {
		rules, err = run.List(ctx, p, opt)
	} else {
		rules, err = run.ListVariants(ctx, p, variants, opt)
	}
	if err != nil {
		return err
	}
	if output.printed() != report.Text {
		return report.WriteJSON(a.data, map[string]any{"rules": rules})
	}
	for _, rule := range rules {
		if !rule.Blocking {
			rule.Name += " (does not block)"
		}
		fmt.Fprintln(a.stdout, report.OneLine(rule.Name))
	}
	return nil
}

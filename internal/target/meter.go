package target

import (
	"context"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
)

// metered counts the cost that the app reports with each reply.
func metered(meter *call.Meter, reply app) app {
	return func(ctx context.Context, c *eval.Case, at *attempt) (a *eval.Answer, err error) {
		err = meter.Do(ctx, func() (*eval.Usage, error) {
			if a, err = reply(ctx, c, at); a == nil {
				return nil, err
			}
			return a.Usage, err
		})
		return a, err
	}
}

package call

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gavel-eval/gavel/eval"
)

func TestMeterKeepsAnAppWithinTheBudget(t *testing.T) {
	for name, test := range map[string]struct {
		limit    float64
		usage    *eval.Usage
		calls    int64
		warnings int
	}{
		"dear":              {1, &eval.Usage{Cost: 0.5}, 2, 0},
		"dearer than a cap": {1, &eval.Usage{Cost: 5}, 1, 0},
		"cheap":             {1, &eval.Usage{Cost: 0.001}, 100, 0},
		"no cost reported":  {0, nil, 100, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			session, _ := NewSession(Options{Budget: NewBudget("--max-cost", test.limit)})
			meter, began := session.Meter("the app"), time.Now()
			var calls atomic.Int64
			err := Each(t.Context(), Loop{Workers: 32}, Indexes(100), func(ctx context.Context, _ int) error {
				return meter.Do(ctx, func() (*eval.Usage, error) {
					calls.Add(1)
					time.Sleep(time.Second)
					return test.usage, nil
				})
			})
			if calls.Load() != test.calls || errors.Is(err, ErrBudgetSpent) != (test.calls < 100) ||
				len(session.Warnings()) != test.warnings || time.Since(began) > 5*time.Second {
				t.Errorf("%s: %d calls in %v, %v, %q", name, calls.Load(), time.Since(began), err, session.Warnings())
			}
		})
	}
}

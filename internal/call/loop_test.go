package call

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestWhatCountsAsAnOutage(t *testing.T) {
	for name, test := range map[string]struct {
		err      error
		failing  int
		isOutage bool
	}{
		"none":                     {nil, 0, false},
		"one fault of a server":    {ServerFault(errBusy), 1, true},
		"a function, now and then": {errBusy, 10, false},
		"a function, often":        {errBusy, 11, true},
	} {
		var done atomic.Int64
		err := Each(t.Context(), Loop{Workers: 4}, Indexes(100), func(ctx context.Context, i int) error {
			if i < test.failing {
				NoteUnanswered(ctx, test.err)
			}
			done.Add(1)
			return nil
		})
		outage, isOutage := errors.AsType[*Outage](err)
		if isOutage != test.isOutage || done.Load() != 100 || isOutage && outage.Unanswered != test.failing {
			t.Errorf("%s: got %v after %d tasks", name, err, done.Load())
		}
	}
}

func TestHiddenCauseStaysOutOfAnOutage(t *testing.T) {
	err := Each(t.Context(), Loop{}, Indexes(1), func(ctx context.Context, _ int) error {
		HideCause(ctx)
		NoteUnanswered(ctx, ServerFault(errBusy))
		return nil
	})
	if outage, ok := errors.AsType[*Outage](err); !ok || outage.Cause != nil {
		t.Errorf("got %v", err)
	}
}

func TestInterruptedWorkIsNeverWhole(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := Each(ctx, Loop{}, Indexes(1), func(context.Context, int) error { cancel(); return nil })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestTasksThatAwaitABatchFreeTheirWorkers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var working, waiting, most atomic.Int64
		batch := make(chan struct{})
		go func() {
			time.Sleep(time.Hour)
			if waiting.Load() != 54 || most.Load() > 4 {
				t.Errorf("%d tasks wait, and %d worked at once", waiting.Load(), most.Load())
			}
			close(batch)
		}()
		err := Each(t.Context(), Loop{Workers: 4, Waiting: 50}, Indexes(100), func(ctx context.Context, _ int) error {
			most.Store(max(most.Load(), working.Add(1)))
			time.Sleep(time.Second)
			working.Add(-1)
			AwaitBatch(ctx)
			AwaitBatch(ctx) // as for a second criterion
			waiting.Add(1)
			<-batch
			return nil
		})
		if err != nil || waiting.Load() != 100 {
			t.Errorf("got %v after %d tasks", err, waiting.Load())
		}
	})
}

func TestModelThatAnswers500ForAWhile(t *testing.T) {
	for lasts, isLost := range map[time.Duration]bool{10 * time.Second: false, time.Hour: true} {
		synctest.Test(t, func(t *testing.T) {
			c, began := &Caller{Limiter: NewLimiter(), IsModel: true}, time.Now()
			err := Each(t.Context(), Loop{Workers: 32}, Indexes(500), func(ctx context.Context, _ int) error {
				NoteUnanswered(ctx, c.Do(ctx, func(context.Context) error {
					time.Sleep(100 * time.Millisecond)
					if since := time.Since(began) - time.Second; since > 0 && since < lasts {
						return (&StatusError{Status: http.StatusInternalServerError}).Classify()
					}
					return nil
				}))
				return nil
			})
			if errors.As(err, new(*Outage)) != isLost || time.Since(began) > 30*time.Second {
				t.Errorf("down for %v: got %v after %v", lasts, err, time.Since(began))
			}
		})
	}
}

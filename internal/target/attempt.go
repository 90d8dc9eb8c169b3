package target

import (
	"context"
	"fmt"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/script"
	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/trace"
)

// An attempt is one trial while it runs.
type attempt struct {
	workspace *workspace
	prompt    *parsedPrompt
	number    int
	sessionID string
	// turns counts those of a conversation that have begun.
	turns int
	// size is that of the app's texts so far, in bytes.
	size int
	// paused names the calls that the last turn holds back, if the target has traces.
	paused []string
	// watch gathers the trace of the turn under way, or is nil.
	watch *trace.Watch
	// hasBegun is set once the setup or the app may have changed something.
	hasBegun bool
	leases   []*script.Lease
	// cleanups remove the copies of the case's files.
	cleanups []func()
	// memory is what reading the earlier turns has left for the next.
	memory shape.Memory
}

// begin starts an attempt, which the caller must end.
func (w *workspace) begin(number int) *attempt {
	at := &attempt{workspace: w, prompt: w.prompt, number: number, sessionID: newSessionID()}
	for _, f := range w.workers {
		at.leases = append(at.leases, f.Lease())
	}
	return at
}

func (at *attempt) end() {
	for _, lease := range at.leases {
		lease.Release()
	}
	for _, cleanup := range at.cleanups {
		cleanup()
	}
}

// acquireWorker waits for the worker that has a function.
func (at *attempt) acquireWorker(ctx context.Context, name string) error {
	// Two attempts that took their workers in different orders could wait for each other.
	for _, lease := range at.leases[:at.workspace.functions[name].workers+1] {
		if err := lease.Hold(ctx); err != nil {
			return err
		}
	}
	return nil
}

// call calls one of the workspace's functions in the attempt's worker.
func (at *attempt) call(ctx context.Context, name string, args script.Args) (script.Result, error) {
	if err := at.acquireWorker(ctx, name); err != nil {
		return script.Result{}, err
	}
	p := at.workspace.functions[name]
	at.hasBegun = at.hasBegun || ctx.Err() == nil
	return at.leases[p.workers].Call(ctx, p.index, args)
}

// hook calls setup, read_state or teardown, if the target has it, and returns its result as JSON.
func (at *attempt) hook(ctx context.Context, key, name string, c *eval.Case) (string, error) {
	if name == "" {
		return "", nil
	}
	result, err := at.callWithCase(ctx, name, c)
	if err != nil {
		return "", fmt.Errorf("%s: %w", key, err)
	}
	return result.JSON, nil
}

package script

import "context"

// A Lease keeps one worker for a series of calls, so that they share its memory. It is not safe for
// concurrent use.
type Lease struct {
	function *Function
	worker   *worker // nil until the first call
}

// Lease returns a lease, which the caller must release.
func (f *Function) Lease() *Lease { return &Lease{function: f} }

// Call is [Function.Call] for the function, whose index is 0, or for the companion with a later index.
// If the worker has died, a new one takes over.
func (l *Lease) Call(ctx context.Context, index int, args Args) (result Result, err error) {
	f := l.function
	call := func(ctx context.Context) (err error) {
		if f.source.Kind() == Command {
			result, err = f.runCommand(ctx, args)
		} else {
			result, err = l.worker.call(ctx, index, args, f.options)
		}
		return err
	}
	if err := l.Hold(ctx); err != nil {
		return Result{}, err
	}
	if index == 0 {
		err = f.caller.Do(ctx, call)
	} else {
		err = call(ctx)
	}
	if err != nil {
		return result, f.safeError(ctx, index, err)
	}
	return result, nil
}

// Hold waits for a worker, unless the lease has one that is alive.
func (l *Lease) Hold(ctx context.Context) (err error) {
	f := l.function
	if f.source.Kind() == Command || l.worker != nil && l.worker.alive() {
		return nil
	}
	l.Release()
	l.worker, err = f.pool.get(ctx)
	if err != nil {
		return f.safeError(ctx, 0, err)
	}
	return nil
}

// Release gives the worker back.
func (l *Lease) Release() {
	if l.worker != nil {
		l.function.pool.put(l.worker)
		l.worker = nil
	}
}

// An entry is a function as a worker is told of it.
type entry struct {
	name     string
	Roots    []string `json:"roots"`
	Module   string   `json:"module"`
	File     string   `json:"file"`
	Function string   `json:"function"`
	// Spread is 0 or 1, since Python and JavaScript spell their booleans differently.
	Spread int `json:"spread"`
}

func entriesOf(dir string, functions []Companion) (entries []entry, err error) {
	for _, f := range functions {
		at, err := f.Source.locate(dir)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry{f.Source.Name(), at.roots, at.module, at.file, at.function, bit(f.Spread)})
	}
	return entries, nil
}

func bit(set bool) int {
	if set {
		return 1
	}
	return 0
}

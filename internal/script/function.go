package script

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/problem"
)

// defaultConcurrency is lower than a server's, since each call in flight is a process.
const defaultConcurrency = 8

// Options say how a function is called.
type Options struct {
	// Args names the arguments on offer. A function gets those that it has a parameter for, and a
	// first parameter of any other name gets Args[0]. A command reads them all, as a JSON object.
	Args []string
	// Empty holds, by name, what a parameter with no default gets in place of null.
	Empty Args
	// Stdin, if set, gives a command's standard input in place of that object.
	Stdin func(Args) string
	// JoinStream makes one text of the texts that a generator yields. Otherwise they are a list.
	JoinStream bool
	// Spread passes the arguments as they are, like those of a tool: by keyword in Python, and as one
	// object in Node. Args is then unused.
	Spread bool
	// Companions are further functions of the same language, which each worker loads too. They share the
	// function's modules, and so its state.
	Companions []Companion
	// Accept, if set, may refuse a function by the arguments that it asks for, when its session starts.
	Accept func(asks []string) error
	// Exporter, if set, has the spans of traced calls sent there: see [call.WithTrace].
	Exporter *Exporter
	// install, if set, says what to do when the function cannot be loaded.
	install string
	// Timeout bounds one call, without the worker's start. The default is 2 minutes.
	Timeout time.Duration
	// Concurrency is the most processes at work. The default is defaultConcurrency.
	Concurrency int
	// Env is what the function inherits, and fills the ${VAR} in the source's env.
	Env config.Env
}

// A Companion is a function that runs in another's workers.
type Companion struct {
	Source Source
	Spread bool
}

// Args holds a call's arguments by name. Those that the function asks for are sent as JSON. For one
// that is missing or null, the parameter keeps its default, if it has one.
type Args map[string]any

// A Result is what a call returned.
type Result struct {
	// JSON is one valid value. A command's output is a string without its last line break, unless it
	// is a JSON object, list or boolean.
	JSON string
	// Streamed says that JSON lists the pieces of a stream, which were not all texts.
	Streamed bool
	// Objects are the parts of JSON that were objects of installed packages. The results of known frameworks
	// are not among them: the worker has turned those into data.
	Objects []Object
	// LatencyMS leaves out queueing and the worker's start.
	LatencyMS float64
	// Asked names the arguments that the function took.
	Asked []string
}

// An Object is an instance of a class from an installed package.
type Object struct {
	// Key is its name or position in the value that was returned, or "" if it is that value.
	Key  string
	Type string
	// Known says that the package is a model's client, whose replies Gavel can read.
	Known bool
}

// A Function is a source that is ready to call. It is safe for concurrent use.
type Function struct {
	source Source
	at     location
	// entries are the function and then its companions.
	entries []entry
	options Options
	argv    []string
	env     []string
	secrets call.Secrets
	caller  call.Caller
	pool    pool
}

// Open finds the program that runs s, and starts nothing. dir is the suite's folder.
func (s Source) Open(dir string, o Options) (*Function, error) {
	at, err := s.locate(dir)
	if err != nil {
		return nil, err
	}
	o.Timeout, o.Concurrency = cmp.Or(o.Timeout, call.DefaultTimeout), cmp.Or(o.Concurrency, defaultConcurrency)
	f := &Function{source: s, at: at, options: o}
	f.entries, err = entriesOf(dir, append([]Companion{{s, o.Spread}}, o.Companions...))
	if err != nil {
		return nil, err
	}
	f.caller.Limiter, f.caller.Timeout = call.NewLimiter(), call.Untimed
	f.caller.Limiter.Restrict(call.Limits{Concurrency: o.Concurrency})
	f.pool = pool{start: f.startWorker, size: o.Concurrency}
	f.argv, f.env, err = s.program(at, dir, o.Env)
	if err != nil {
		return nil, err
	}
	f.env = slices.Concat(o.Env.List(), f.env, o.Exporter.variables(s, o.Env))
	for name, written := range s.Env {
		value, err := f.secrets.Expand(written, o.Env.Get)
		if err != nil {
			return nil, fmt.Errorf("env: %w", err)
		}
		f.env = append(f.env, name+"="+value)
	}
	noteSecrets(&f.secrets, f.env)
	noteCommandSecrets(&f.secrets, s.Command)
	return f, nil
}

// Start loads the function now, rather than at the first call, and returns the arguments that it
// asks for. If it cannot be loaded, the error is a problem marked by [eval.Stop].
func (f *Function) Start(ctx context.Context) (asks []string, err error) {
	if f.source.Kind() == Command {
		return f.options.Args, nil
	}
	w, err := f.pool.get(ctx)
	if err != nil {
		return nil, f.safeError(ctx, 0, err)
	}
	defer f.pool.put(w)
	return w.asks[0], nil
}

// Call calls the function once. An exception, a crash or a time-out is an error with the traceback,
// and with no secret of the environment. An error marked by [eval.Stop] is as for [Function.Start].
// Beside an exception, the result has what a stream or an agent had given by then, if anything.
func (f *Function) Call(ctx context.Context, args Args) (Result, error) {
	lease := f.Lease()
	defer lease.Release()
	return lease.Call(ctx, 0, args)
}

// Redact removes the credentials of the function's environment from text.
func (f *Function) Redact(text string) string { return f.secrets.Redact(text) }

// Close ends the workers, once no call is in flight. A later call starts new ones.
func (f *Function) Close() error {
	f.pool.close()
	return nil
}

// ErrTimeout is in the error of a call that took too long.
var ErrTimeout = errors.New("timed out")

// ErrRaised is in the error of a call that raised an exception, and neither crashed nor hung.
var ErrRaised = errors.New("raised an exception")

// safeError keeps only the kind of its cause, so that no secret can be reached through it.
type safeError struct {
	text string
	kind error
}

func (e safeError) Error() string { return e.text }
func (e safeError) Unwrap() error { return e.kind }

// safeError returns err in a form that is safe to store and show.
func (f *Function) safeError(ctx context.Context, index int, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	// Redaction comes first: a cut could leave half of a key.
	text := []rune(strings.TrimSpace(f.secrets.RedactError(f.entries[index].name + " " + err.Error())))
	if head, end := 1000, 3000; len(text) > head+end {
		text = slices.Concat(text[:head], []rune("\n…\n"), text[len(text)-end:])
	}
	switch {
	case eval.IsStop(err):
		return eval.Stop(problem.Errorf("%s", string(text)))
	case errors.Is(err, ErrTimeout):
		return safeError{string(text), ErrTimeout}
	case errors.As(err, new(exception)):
		return safeError{string(text), ErrRaised}
	}
	return safeError{text: string(text)}
}

package target

import (
	"context"
	"fmt"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/mcp"
	"github.com/gavel-eval/gavel/internal/media"
	"github.com/gavel-eval/gavel/internal/script"
	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/trace"
)

// hooks returns the functions that the target runs around each trial.
func (c Config) hooks() []string {
	return slices.DeleteFunc([]string{c.Setup, c.ReadState, c.Teardown}, func(name string) bool { return name == "" })
}

// functions lists the user's code that a trial may call: the app first, if it is code, then hooks and tools.
func (s *Spec) functions() (all []script.Companion) {
	if s.config.Kind() != "" {
		all = append(all, script.Companion{Source: s.config.Source})
	}
	add := func(name string, spread bool) {
		source := s.config.WithFunction(name)
		if s.config.Kind() == "" {
			source.Interpreter = s.config.Interpreter
		}
		all = append(all, script.Companion{Source: source, Spread: spread})
	}
	for _, name := range s.config.hooks() {
		add(name, false)
	}
	if name := s.config.PromptFunction; name != "" {
		add(name, false)
	}
	if s.model != nil {
		for _, t := range s.model.tools {
			if t.function != "" {
				add(t.function, true)
			}
		}
	}
	return all
}

// A workspace is the user's code around the app. All of one language runs in the same workers, and a trial keeps
// one of them from its setup to its teardown. So trials share no memory while they run.
type workspace struct {
	config  Config
	prompt  *parsedPrompt
	files   media.Library
	workers []*script.Function
	// functions finds a function by its name.
	functions map[string]functionRef
	// servers are a model's MCP servers, and exporter is nil unless the target has traces.
	servers  []*mcp.Server
	exporter *script.Exporter
}

type functionRef struct{ workers, index int }

func (s *Spec) openWorkspace(session *llm.Session, exporter *script.Exporter) (*workspace, error) {
	w := &workspace{
		config:    s.config,
		prompt:    s.prompt,
		files:     session.Files,
		functions: map[string]functionRef{},
		exporter:  exporter,
	}
	for rest := s.functions(); len(rest) > 0; {
		lead, role := rest[0], "world "+rest[0].Source.Kind()
		options := script.Options{Args: inputNames, Empty: emptyInputs, JoinStream: true, Spread: lead.Spread}
		if len(w.workers) == 0 && s.config.Kind() != "" {
			role, options = "target", s.appOptions(options)
		}
		if role == "target" {
			options.Exporter = exporter
		}
		w.functions[lead.Source.Name()] = functionRef{len(w.workers), 0}
		var others []script.Companion
		for _, f := range rest[1:] {
			if f.Source.Kind() != lead.Source.Kind() {
				others = append(others, f)
				continue
			}
			options.Companions = append(options.Companions, f)
			if _, known := w.functions[f.Source.Name()]; !known {
				w.functions[f.Source.Name()] = functionRef{len(w.workers), len(options.Companions)}
			}
		}
		limits := s.config.Config
		if role != "target" {
			limits.RPM = 0 // it is the app's
		}
		opened, err := lead.Source.Join(session.Session, role, limits, s.dir, options)
		if err != nil {
			return nil, err
		}
		w.workers, rest = append(w.workers, opened), others
	}
	return w, nil
}

// redact removes the credentials of the workers and servers from a text.
func (w *workspace) redact(text string) string {
	for _, f := range w.workers {
		text = f.Redact(text)
	}
	for _, server := range w.servers {
		text = server.Redact(text)
	}
	return text
}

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

package target

import (
	"slices"

	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/mcp"
	"github.com/gavel-eval/gavel/internal/media"
	"github.com/gavel-eval/gavel/internal/script"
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

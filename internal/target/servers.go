package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/mcp"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/shape"
)

// takeServers separates the MCP servers in a list of tools from the tools that it defines itself. rest is nil if
// there are only servers.
func takeServers(setting any, dir string) (servers []mcp.Config, rest any, err error) {
	list, isList := setting.([]any)
	var defined []any
	for i, item := range list {
		entry, _ := item.(map[string]any)
		if _, isServer := entry["mcp"]; !isServer {
			defined = append(defined, item)
			continue
		}
		server, err := serverOf(entry, dir)
		if err != nil {
			return nil, nil, fmt.Errorf("tools: item %d: mcp: %w", i+1, err)
		}
		servers = append(servers, server)
	}
	switch {
	case !isList || servers == nil:
		return nil, setting, nil
	case defined == nil:
		return servers, nil, nil
	}
	return servers, defined, nil
}

func serverOf(entry map[string]any, dir string) (server mcp.Config, err error) {
	if len(entry) > 1 {
		return server, errors.New("other keys stand beside it; put the server's settings under mcp")
	}
	if err := config.Decode(asJSON(entry["mcp"]), problem.Place{}, &server); err != nil {
		return server, errors.New(err.Error()) // its place is in no file
	}
	if server.TLS != nil {
		server.TLS.At = problem.Place{File: filepath.Join(dir, "tools")} // its paths are relative to the suite
	}
	return server, server.Validate(dir)
}

// ListTools asks the target's MCP servers for their tools, which then are part of [Spec.Info]. It leaves none running.
func (s *Spec) ListTools(ctx context.Context, env config.Env) error {
	m := s.model
	if m == nil || m.servers == nil {
		return nil
	}
	tools := slices.DeleteFunc(slices.Clone(m.tools), func(t tool) bool { return t.server != nil })
	for i := range m.servers {
		listed, err := s.toolsOf(ctx, m.servers[i], env)
		if err != nil {
			return s.config.At.Wrap(err)
		}
		for _, own := range listed {
			if slices.ContainsFunc(tools, func(t tool) bool { return t.Name == own.Name }) {
				return s.config.At.Errorf("%s has the tool %s, which the target has already; remove one, "+
					"and use a case's tool_results to replace a result", m.servers[i].Name(), own.Name)
			}
			tools = append(tools, tool{Tool: own, server: &m.servers[i]})
		}
	}
	m.setTools(tools)
	s.info = s.withHooks(m.describe(s.config))
	return nil
}

func (s *Spec) toolsOf(ctx context.Context, cfg mcp.Config, env config.Env) ([]llm.Tool, error) {
	server, err := mcp.Open(cfg, s.dir, mcp.Options{Env: env, Timeout: s.config.Timeout})
	if err != nil {
		return nil, err
	}
	defer server.Close()
	return server.Tools(ctx)
}

// isListed reports whether all the model's tools are known.
func (m *model) isListed() bool {
	return m.servers == nil || slices.ContainsFunc(m.tools, func(t tool) bool { return t.server != nil })
}

// openServers readies the MCP servers, which end with the session.
func (m *model) openServers(session *llm.Session, w *workspace, dir string) error {
	options := mcp.Options{Env: session.Env, Timeout: w.config.Timeout, Exporter: w.exporter}
	m.running = map[*mcp.Config]*mcp.Server{}
	for i := range m.servers {
		server, err := mcp.Open(m.servers[i], dir, options)
		if err != nil {
			return err
		}
		m.running[&m.servers[i]], w.servers = server, append(w.servers, server)
		session.Attach(call.Hooks{Close: server.Close})
	}
	return nil
}

// tracedCall returns the context for a call of a server, whose spans belong within a step of the turn.
func (at *attempt) tracedCall(ctx context.Context, server *mcp.Config, step int) context.Context {
	if at.watch == nil {
		return ctx
	}
	return call.WithTrace(ctx, func() string { return at.watch.TraceparentOfCall(server.Name(), step) })
}

// callServer tells the model of bad arguments, as an app would.
func callServer(ctx context.Context, server *mcp.Server, call eval.ToolCall) (eval.Message, error) {
	arguments := cmp.Or(call.Arguments, "{}")
	if !shape.IsJSON(arguments) || !gjson.Parse(arguments).IsObject() {
		return eval.Message{Role: eval.Tool, Content: notAnObject, IsError: true}, nil
	}
	return server.Call(ctx, call.Name, []byte(arguments))
}

package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/script"
	"github.com/gavel-eval/gavel/internal/text"
	"github.com/gavel-eval/gavel/internal/version"
)

// A Server is one MCP server, which all trials share. It is safe for concurrent use. If it dies, the calls under
// way fail, and the next one starts it again.
type Server struct {
	name    string
	link    link
	timeout time.Duration

	mu      sync.Mutex
	current *connection
}

type connection struct {
	*sdk.ClientSession
	// end closes the connection once, and returns what the server last printed.
	end func() string
}

// Options are what a server takes from its target.
type Options struct {
	Env config.Env
	// Timeout bounds each request, and may be 0 for the default.
	Timeout time.Duration
	// Exporter, if set, is where a command sends its spans.
	Exporter *script.Exporter
}

// Open returns a server that connects when it is first used, and that the caller must close.
func Open(cfg Config, dir string, o Options) (*Server, error) {
	link, err := newLink(cfg, dir, o)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", cfg.Name(), err)
	}
	return &Server{name: cfg.Name(), link: link, timeout: cmp.Or(o.Timeout, call.DefaultTimeout)}, nil
}

// Start connects now, so that the time of the next call leaves that out.
func (s *Server) Start(ctx context.Context) error {
	return s.request(ctx, "start", func(context.Context, *connection) error { return nil })
}

// Redact removes the server's credentials from a text.
func (s *Server) Redact(text string) string { return s.link.Redact(text) }

// Close ends the connection, and a command with all that it started.
func (s *Server) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current != nil {
		s.current.end()
		s.current = nil
	}
	return nil
}

// maxTools bounds a list that the server gives a page at a time, and so might never end.
const maxTools = 10_000

// Tools lists the server's tools.
func (s *Server) Tools(ctx context.Context) (tools []llm.Tool, err error) {
	err = s.request(ctx, "list its tools", func(ctx context.Context, c *connection) error {
		for tool, err := range c.Tools(ctx, nil) {
			if err != nil {
				return err
			}
			if len(tools) == maxTools {
				return fmt.Errorf("it has more than the limit of %d; use a server with fewer", maxTools)
			}
			parameters, _ := json.Marshal(tool.InputSchema) // it was decoded just now
			tools = append(tools, llm.Tool{Name: tool.Name, Description: tool.Description, Parameters: parameters})
		}
		return nil
	})
	if err == nil && len(tools) == 0 {
		err = fmt.Errorf("%s has no tools; check that it is the right one", s.name)
	}
	return tools, err
}

// Call carries out a call, and returns the tool's message. A tool that fails is no error: its message says so.
func (s *Server) Call(ctx context.Context, name string, arguments json.RawMessage) (told eval.Message, err error) {
	told.Role = eval.Tool
	err = s.request(ctx, "answer a call of "+name, func(ctx context.Context, c *connection) error {
		params := &sdk.CallToolParams{Name: name, Arguments: arguments}
		if traceparent := call.Traceparent(ctx); traceparent != "" {
			params.Meta = sdk.Meta{"traceparent": traceparent}
		}
		result, err := c.CallTool(ctx, params)
		if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && isAboutTheCall(refusal) {
			told.Content, told.IsError = refusal.Message, true
			return nil
		}
		if err == nil {
			told.IsError = result.IsError
			var parts []eval.Part
			parts, err = contentOf(result)
			told.Content, told.Attachments = eval.TextOf(parts), eval.FilesOf(parts)
		}
		return err
	})
	told.Content = s.link.Redact(told.Content)
	return told, err
}

// isAboutTheCall tells a server's own reply from the errors that the SDK makes of a broken connection.
func isAboutTheCall(e *jsonrpc.Error) bool {
	return e.Code == jsonrpc.CodeInvalidParams || e.Code == jsonrpc.CodeInternalError || e.Code >= 0
}

// request runs do on the connection, and words its error with no secret.
func (s *Server) request(ctx context.Context, task string, do func(context.Context, *connection) error) error {
	limited, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	c, err := s.connect(limited)
	if err != nil {
		task = "start"
	} else {
		err = do(limited, c)
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case limited.Err() != nil:
		return fmt.Errorf("%s did not %s within %v", s.name, task, s.timeout)
	}
	printed := ""
	if c != nil && !errors.Is(err, errUnreadable) {
		printed = s.drop(c)
	}
	return fmt.Errorf("%s did not %s: %s", s.name, task, text.Clip(s.link.Redact(err.Error()+printed), 2000))
}

func (s *Server) connect(ctx context.Context) (*connection, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current != nil {
		return s.current, nil
	}
	transport, hangUp, err := s.link.dial()
	if err != nil {
		return nil, err
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "gavel", Version: version.String()}, nil)
	session, err := client.Connect(ctx, transport, nil)
	if err != nil {
		return nil, fmt.Errorf("%w%s", err, hangUp())
	}
	s.current = &connection{session, sync.OnceValue(func() string {
		printed := hangUp()
		_ = session.Close() // a server that is gone cannot take its leave
		return printed
	})}
	return s.current, nil
}

// drop ends a connection that has failed, so that the next request makes a new one.
func (s *Server) drop(c *connection) (printed string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == c {
		s.current = nil
	}
	return c.end()
}

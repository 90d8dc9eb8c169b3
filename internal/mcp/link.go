package mcp

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/script"
)

// A link is a way to reach a server.
type link interface {
	// dial returns a new connection. hangUp ends it, and returns what the server last printed.
	dial() (transport sdk.Transport, hangUp func() string, err error)
	// Redact removes the server's credentials from a text.
	Redact(string) string
}

func newLink(cfg Config, dir string, o Options) (link, error) {
	if cfg.URL != "" {
		return newHTTPLink(cfg, o.Env)
	}
	command, err := cfg.source().Open(dir, script.Options{Env: o.Env, Exporter: o.Exporter})
	return commandLink{command}, err
}

type commandLink struct{ *script.Function }

func (l commandLink) dial() (sdk.Transport, func() string, error) {
	server, err := l.Serve()
	if err != nil {
		return nil, nil, err
	}
	return &sdk.IOTransport{
		Reader:        server.Output,
		Writer:        server.Input,
		MaxLineLength: call.MaxReplySize,
	}, server.Stop, nil
}

type httpLink struct {
	*call.Secrets
	address   string
	header    http.Header
	transport *call.Transport
}

func newHTTPLink(cfg Config, env config.Env) (_ *httpLink, err error) {
	l := &httpLink{Secrets: new(call.Secrets)}
	l.address, err = l.Expand(cfg.URL, env.Get)
	if err != nil {
		return nil, fmt.Errorf("url: %w", err)
	}
	address, err := url.Parse(l.address)
	if err != nil || address.Host == "" {
		return nil, errors.New("url is no address; write one such as http://localhost:8000/mcp")
	}
	l.AddURL(address)
	var headerErr error
	l.header, headerErr = l.ExpandHeaders(cfg.Headers, env.Get)
	l.transport, err = call.OpenTransport(cfg.TLS, env)
	return l, cmp.Or(headerErr, err)
}

func (l *httpLink) dial() (sdk.Transport, func() string, error) {
	// A redirect could lead the headers to another host.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	transport := &sdk.StreamableClientTransport{
		Endpoint: l.address, HTTPClient: &http.Client{Transport: l, CheckRedirect: stay},
		DisableStandaloneSSE: true, MaxRetries: -1, MaxEventSize: call.MaxReplySize,
	}
	return transport, func() string { l.transport.Close(); return "" }, nil
}

// RoundTrip adds the user's headers.
func (l *httpLink) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	maps.Copy(req.Header, l.header)
	resp, err := l.transport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	// The SDK bounds each event of a stream, and would read any other reply to its end.
	if resp.StatusCode == http.StatusOK && strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream") {
		return resp, nil
	}
	defer resp.Body.Close()
	body, err := call.ReadBody(resp)
	if err != nil {
		return nil, err
	}
	whole := *resp
	whole.Body = io.NopCloser(bytes.NewReader(body))
	return &whole, nil
}

package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/trace"
)

// A Probe is what one question has shown of a service, with the settings that fit it.
type Probe struct {
	// Body has a variable for each field of the request. It is nil if the service takes the default.
	Body          map[string]string
	Paths, Events Paths
	// Listen is where the service's trace came, or "" if none did.
	Listen string
	// Reply is what the reply holds by itself, and Whole adds the trace's steps.
	Reply, Whole *eval.Answer
	// NoTrace says why the trace gave no steps, or not all.
	NoTrace string
}

// ProbeService sends a question to the service at url, and takes its trace at listen.
func ProbeService(ctx context.Context, s *llm.Session, url, listen, question string) (*Probe, error) {
	const oneBatch = 7 * time.Second
	p, cfg := new(Probe), Config{HTTP: &HTTP{URL: url}, Traces: &Traces{Listen: listen, Wait: oneBatch}}
	tracer, noTracer := (&Spec{config: cfg}).openTracer(s)
	var watch *trace.Watch
	if noTracer == nil {
		defer tracer.inbox.Close()
		watch, tracer.redact = tracer.inbox.Watch(), s.Redact
		ctx = call.WithTrace(ctx, watch.Traceparent)
	}
	c := &eval.Case{ID: "probe", Input: eval.Ask(question)}
	reply, err := p.send(ctx, s, url, c)
	if status, ok := errors.AsType[*call.StatusError](err); ok && status.Status == http.StatusUnprocessableEntity {
		if p.Body = bodyFor(status.Body); p.Body != nil { // the question has not reached the app yet
			reply, err = p.send(ctx, s, url, c)
		}
	}
	if err != nil {
		return nil, errors.New(s.Secrets().RedactError(err.Error()))
	}
	if p.Reply, err = p.fit(s, reply, question); err != nil {
		return nil, err
	}
	if noTracer != nil {
		p.Whole, p.NoTrace = p.Reply, noTracer.Error()
		return p, nil
	}
	watch.Wait(ctx, false)
	spans := watch.End(nil)
	p.Whole, _ = tracer.complete(spans, trace.Turn{Question: question, Reply: p.Reply}) // a leak shows as a mask
	p.NoTrace = cmp.Or(spans.Missing, p.Whole.Steps().Gap())
	if len(spans.Records) > 0 {
		p.Listen = cmp.Or(listen, DefaultListen)
	}
	return p, nil
}

// A bufferedReply can be read with one guess after another.
type bufferedReply struct{ contentType, body string }

func (p *Probe) send(ctx context.Context, s *llm.Session, url string, c *eval.Case) (bufferedReply, error) {
	settings := &HTTP{URL: url}
	if p.Body != nil {
		body := map[string]any{}
		for field, variable := range p.Body {
			body[field] = variable
		}
		settings.Body = body
	}
	template, err := parseRequest(settings, s.Secrets(), s.Env.Get)
	if err != nil {
		return bufferedReply{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, call.DefaultTimeout)
	defer cancel()
	req, err := template.build(ctx, inputsOf(c, &attempt{prompt: new(parsedPrompt), number: 1, sessionID: newSessionID()}))
	if err != nil {
		return bufferedReply{}, err
	}
	resp, err := s.Transport().Do(req)
	if err != nil {
		return bufferedReply{}, err
	}
	defer resp.Body.Close()
	body, err := call.ReadBody(resp)
	return bufferedReply{resp.Header.Get("Content-Type"), string(body)}, err
}

// bodyFor reads the fields that FastAPI says are missing. It returns nil unless it can fill them all.
func bodyFor(refusal []byte) map[string]string {
	variables := []struct {
		name  string
		words []string
	}{
		{"{messages}", []string{"messages"}},
		{"{history}", []string{"history"}},
		{"{session_id}", []string{"session", "thread", "conversation", "_id"}},
		{"{question}", []string{"message", "question", "query", "input", "prompt", "text", "content"}},
	}
	var body map[string]string
	for _, missing := range gjson.GetBytes(refusal, `detail.#(type=="missing")#.loc.1`).Array() {
		field, variable := missing.Str, ""
		for _, v := range variables {
			if slices.ContainsFunc(v.words, func(word string) bool { return strings.Contains(strings.ToLower(field), word) }) {
				variable = cmp.Or(variable, v.name)
			}
		}
		if variable == "" {
			return nil
		}
		if body == nil {
			body = map[string]string{}
		}
		body[field] = variable
	}
	return body
}

// fit finds the paths with which a reply can be read, and returns what they read.
func (p *Probe) fit(s *llm.Session, reply bufferedReply, question string) (*eval.Answer, error) {
	read := func(paths, events Paths) (*eval.Answer, error) {
		t := &service{reader: newReader(s, Config{Paths: paths, HTTP: &HTTP{Events: events}}, s.Redact)}
		resp := &http.Response{
			Header: http.Header{"Content-Type": {reply.contentType}}, Body: io.NopCloser(strings.NewReader(reply.body)),
		}
		a, err := t.readReply(resp, shape.Turn{Question: question})
		if err != nil {
			return nil, err
		}
		return a, shape.CheckAnswered(a, false)
	}
	best, err := read(Paths{}, Paths{})
	found := reply.paths()
	if err != nil {
		at := found.answer(question)
		p.Paths.Answer, p.Events.Answer = at.path, at.event
		if best, err = read(p.Paths, p.Events); err != nil {
			return nil, fmt.Errorf("its reply cannot be read: %w", err)
		}
	}
	tryPart := func(path, event *string, isReported bool, keys ...string) {
		at, ok := found.list(keys)
		if isReported || !ok {
			return
		}
		*path, *event = at.path, at.event
		if a, err := read(p.Paths, p.Events); err == nil {
			best = a
		} else {
			*path, *event = "", ""
		}
	}
	tryPart(&p.Paths.Documents, &p.Events.Documents, best.Documents != nil,
		"documents", "sources", "source_documents", "context", "citations", "docs", "chunks")
	tryPart(&p.Paths.ToolCalls, &p.Events.ToolCalls, best.ToolCalls != nil, "tool_calls", "toolCalls", "calls", "tools")
	return best, nil
}

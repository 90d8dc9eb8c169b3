package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/media"
	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/text"
)

// HTTP says how to call a service.
type HTTP struct {
	URL     string            `yaml:"url" doc:"The address. May hold ${VAR}, and {variables} in its path and query."`
	Method  string            `yaml:"method" doc:"POST (the default), GET, PUT or PATCH."`
	Headers map[string]string `yaml:"headers" doc:"Request headers. May hold ${VAR} and {variables}."`
	Body    any               `yaml:"body" doc:"A template for the body, whose texts may hold {variables}. Default: the question and the history, and any system prompt and examples."`
	Events  Paths             `yaml:"events" doc:"For a stream: the name of the events that carry each part of the answer."`
	Until   string            `yaml:"until" doc:"For a stream: the name or data of its last event. A stream that ends without it is an error."`
}

// UnmarshalText reads the short form, which is the address alone.
func (h *HTTP) UnmarshalText(text []byte) error {
	h.URL = string(text)
	return nil
}

// service is a target that is called over HTTP.
type service struct {
	*reader
	session   *llm.Session
	transport *call.Transport
	request   *request
	caller    call.Caller
	reached   atomic.Bool
}

func loadHTTP(cfg Config, _ string, prompt *parsedPrompt) (*Spec, error) {
	settings := *cfg.HTTP
	if settings.hasDefaultBody() {
		settings.Body = defaultBody(prompt.inputs()...)
	}
	unopened, err := parseRequest(&settings, new(call.Secrets), nil)
	if err != nil {
		return nil, cfg.At.Errorf("http: %w", err)
	}
	if name := prompt.lacking(unopened.names); name != "" {
		return nil, cfg.At.Errorf(`the app would not get the input %s; put "{%[1]s}" in the request's body`, name)
	}
	return &Spec{
		info:            cfg.declaredInfo("http", call.MaskURL(cfg.HTTP.URL), cfg.HTTP),
		suppliesContext: cfg.Paths.Answer+cfg.HTTP.Events.Answer == "" || cfg.Paths.Documents+cfg.HTTP.Events.Documents != "",
		variables:       unopened.names,
		open: func(s *llm.Session, _ *workspace) (app, error) {
			request, err := parseRequest(&settings, s.Secrets(), s.Env.Get)
			if err != nil {
				return nil, fmt.Errorf("http: %w", err)
			}
			t := &service{reader: newReader(s, cfg, s.Redact), session: s, request: request}
			t.transport, err = s.TransportFor(cfg.TLS)
			t.caller.Limiter = s.OwnLimiter("target", call.Limits{Concurrency: cfg.Concurrency, RPM: cfg.RPM})
			t.caller.Timeout = call.Untimed
			return t.reply, err
		},
	}, nil
}

func (t *service) reply(ctx context.Context, c *eval.Case, at *attempt) (a *eval.Answer, err error) {
	if err := checkGetsMessages(t.session, c, at, t.request.names, "put {messages} in the body"); err != nil {
		return nil, err
	}
	timeout := cmp.Or(t.config.Timeout, call.DefaultTimeout)
	err = t.caller.Do(ctx, func(ctx context.Context) (err error) {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		held, err := withData(ctx, t.session.Files, c)
		if err != nil {
			return err
		}
		a, err = t.call(ctx, inputsOf(held, at), turnOf(c, at))
		if err != nil && ctx.Err() != nil {
			return fmt.Errorf("timed out after %v", timeout)
		}
		return err
	})
	warnOfUnclearRefusal(t.session, at)
	if err == nil {
		return a, nil
	}
	// It wraps nothing, so that no secret can be reached through it.
	safe := errors.New("the app: " + t.session.Secrets().RedactError(err.Error()))
	if cause, ok := errors.AsType[*net.OpError](err); ok && cause.Op == "dial" && !t.reached.Load() {
		return nil, eval.Stop(fmt.Errorf("%w; start the app, or correct url", safe))
	}
	if eval.IsStop(err) {
		return a, eval.Stop(safe)
	}
	return a, safe
}

func (t *service) call(ctx context.Context, inputs map[string]any, turn shape.Turn) (*eval.Answer, error) {
	req, err := t.request.build(ctx, inputs)
	if err != nil {
		return nil, err
	}
	began := time.Now()
	resp, err := t.transport.Do(req)
	if status, ok := errors.AsType[*call.StatusError](err); ok {
		t.reached.Store(true)
		return nil, t.classify(status)
	}
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	t.reached.Store(true)
	a, err := t.readReply(resp, turn)
	if err == nil {
		a.LatencyMS = cmp.Or(a.LatencyMS, call.MillisecondsSince(began))
	}
	return a, err
}

// mayBeText matches the media types of text, and the one that a server gives when nobody has told it any.
var mayBeText = text.Pattern(`^$|^text/|^application/.*(json|xml|yaml|stream|text|script|urlencoded)`)

// isMedia reports whether a Content-Type is that of an image, audio or a PDF, which is then the answer.
func isMedia(contentType string) bool {
	mediaType, _, _ := strings.Cut(strings.ToLower(contentType), ";")
	return media.KindOf(mediaType) != media.Other
}

func (t *service) readReply(resp *http.Response, turn shape.Turn) (*eval.Answer, error) {
	switch kind := strings.ToLower(resp.Header.Get("Content-Type")); {
	case resp.StatusCode == http.StatusAccepted:
		return nil, errors.New(
			"HTTP 202 Accepted says that the answer comes later; call the app from a function that waits for it",
		)
	case !mayBeText().MatchString(kind) && !isMedia(kind):
		return nil, fmt.Errorf("the reply is %s, which is not text; check url", t.excerpt(kind))
	case strings.Contains(kind, "event-stream"):
		return t.readStream(serverEvents(resp.Body), turn)
	case strings.Contains(kind, "ndjson"), strings.Contains(kind, "jsonl"):
		return t.readStream(lineEvents(resp.Body), turn)
	}
	body, err := call.ReadBody(resp)
	if err != nil {
		return nil, errors.New(err.Error()) // the app has acted, so it is not asked again
	}
	return t.readBody(strings.TrimPrefix(string(body), "\uFEFF"), resp.Header.Get("Content-Type"), turn)
}

// classify lets only overload be tried again. Any other failure is the app's own, and a second
// attempt would hide it.
func (t *service) classify(e *call.StatusError) error {
	e.Message = t.excerpt(t.session.Secrets().RedactError(e.Message))
	switch e.Status {
	case http.StatusTooManyRequests,
		http.StatusBadGateway,
		http.StatusServiceUnavailable,
		http.StatusUnauthorized,
		http.StatusProxyAuthRequired:
		return e.Classify()
	}
	if e.Status/100 == 3 {
		return e.Classify()
	}
	return e
}

var errNotUTF8 = errors.New("the reply is not UTF-8 text; have the app send UTF-8")

func (t *service) readBody(body, kind string, turn shape.Turn) (*eval.Answer, error) {
	start := strings.ToLower(strings.TrimSpace(body[:min(len(body), 64)]))
	isJSON := strings.Contains(kind, "json")
	switch {
	case isMedia(kind): // such as speech
		file := media.Describe("", []byte(body))
		if !isMedia(file.MediaType) {
			return nil, fmt.Errorf("the reply claims to be %s, and is not; check url", t.excerpt(kind))
		}
		return &eval.Answer{Attachments: []eval.File{file}}, nil
	case !utf8.ValidString(body):
		return nil, errNotUTF8
	case strings.HasPrefix(start, "<!doctype html"), strings.HasPrefix(start, "<html"):
		return nil, fmt.Errorf("the reply is a web page; check url and the credentials: %s", t.excerpt(body))
	case body == "":
		return new(eval.Answer), nil
	case strings.HasPrefix(start, "data:") && strings.Contains(body, "\n\n"): // a stream under another type
		return t.readStream(serverEvents(strings.NewReader(body)), turn)
	case !isJSON && t.picks("text") && t.fields[0].path == "@this" && !shape.IsJSON(body):
		return t.read(textValue(body), turn)
	case !isJSON && len(t.fields) == 0 && (!shape.IsJSON(body) || !isKnown(gjson.Parse(body), turn.Question)):
		return t.read(textValue(body), turn)
	}
	if err := shape.Validate(body); err != nil {
		return nil, fmt.Errorf("%w. The reply: %s", err, t.excerpt(body))
	}
	reply := gjson.Parse(body)
	if reply.Type == gjson.JSON && !t.picks("text") && !isKnown(reply, turn.Question) {
		return nil, t.needsPath(body)
	}
	return t.read(reply, turn)
}

// isKnown reports whether JSON is a record, a provider's or a framework's result, or the report of a failure.
func isKnown(reply gjson.Result, question string) bool {
	a, err := shape.Result(reply, question)
	return a != nil || err != nil || shape.Fields(reply) != nil || shape.ReportsFailure(reply)
}

func textValue(text string) gjson.Result {
	return gjson.Result{Type: gjson.String, Str: text, Raw: asJSON(text)}
}

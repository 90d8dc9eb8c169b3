package target

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"time"

	"github.com/segmentio/encoding/json"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/script"
	"github.com/gavel-eval/gavel/internal/trace"
)

// Traces says how the app's OpenTelemetry spans reach a run.
type Traces struct {
	Listen string        `yaml:"listen" doc:"The HOST:PORT to which the app exports OTLP over HTTP. 127.0.0.1:4318 by default, or any free port for a function or command. May hold ${VAR}."`
	Wait   time.Duration `yaml:"wait" doc:"The longest that a turn waits for its trace to be whole. 10s by default."`

	isOff bool
}

// DefaultListen is where OpenTelemetry's exporters send unless they are told otherwise.
const DefaultListen = "127.0.0.1:4318"

// defaultWait is twice the time between the batches of an exporter with its default settings.
const defaultWait = 10 * time.Second

// UnmarshalText reads the short forms, true and false.
func (t *Traces) UnmarshalText(text []byte) error {
	t.isOff = string(text) == "false"
	if !t.isOff && string(text) != "true" {
		return fmt.Errorf("traces is %q; write true, or {listen: HOST:PORT, wait: 10s}", text)
	}
	return nil
}

func (c Config) isTraced() bool { return c.Traces != nil && !c.Traces.isOff }

func (t *Traces) validate() error {
	if t.Wait < 0 {
		return fmt.Errorf("traces: wait is %v; write a time above 0, such as 10s", t.Wait)
	}
	if _, _, err := net.SplitHostPort(t.Listen); err != nil && t.Listen != "" && !call.HasVariable(t.Listen) {
		return fmt.Errorf("traces: listen is %q; write HOST:PORT, such as %s", t.Listen, DefaultListen)
	}
	return nil
}

// A tracer completes each reply of an app with the steps in its trace.
type tracer struct {
	inbox   *trace.Inbox
	config  Config
	session *llm.Session
	redact  func(string) string
}

// openTracer returns nil for a target without traces.
func (s *Spec) openTracer(session *llm.Session) (*tracer, error) {
	if !s.config.isTraced() {
		return nil, nil
	}
	settings, usual := *s.config.Traces, DefaultListen
	if s.config.Kind() != "" {
		usual = "127.0.0.1:0"
	}
	var err error
	settings.Listen, err = session.Secrets().Expand(settings.Listen, session.Env.Get)
	if err != nil {
		return nil, fmt.Errorf("traces: %w", err)
	}
	if err := settings.validate(); err != nil {
		return nil, err
	}
	inbox, err := trace.Open(trace.Options{
		Address: cmp.Or(settings.Listen, usual), Token: session.Env.Get(trace.TokenVariable),
		Wait: cmp.Or(settings.Wait, defaultWait), Relay: session.Spans,
	})
	if err != nil {
		return nil, err
	}
	if s.config.Kind() == script.Command && s.config.ExportsElsewhere(session.Env) {
		session.Warnf("A command has one endpoint for its spans, so it exports to Gavel alone, unless its env names another.")
	}
	return &tracer{inbox: inbox, config: s.config, session: session}, nil
}

// exporter returns where a function or command is to send its spans, or nil.
func (t *tracer) exporter() *script.Exporter {
	if t == nil {
		return nil
	}
	e := &script.Exporter{Endpoint: t.inbox.Endpoint()}
	if t.config.Traces.Listen != "" {
		e.Token = t.session.Env.Get(trace.TokenVariable)
	}
	return e
}

// A tracedTurn is kept with a turn's trace, so that the turn can be made again if a span comes late.
type tracedTurn struct {
	trace.Turn
	Case   string `json:"case"`
	Trial  int    `json:"trial"`
	Number int    `json:"number"`
}

// around returns the app with its turns traced.
func (t *tracer) around(reply app) app {
	return func(ctx context.Context, c *eval.Case, at *attempt) (*eval.Answer, error) {
		watch := t.inbox.Watch()
		at.watch = watch
		if at.workspace.servers != nil {
			watch.ExpectServers()
		}
		a, err := reply(call.WithTrace(ctx, watch.Traceparent), c, at)
		a, filesErr := at.workspace.loadAnswerFiles(a) // the turn's note can name a file only by its hash
		err = cmp.Or(err, filesErr)
		if !eval.IsStop(err) {
			watch.Wait(ctx, t.config.Kind() != "")
		}
		turn := tracedTurn{Case: c.ID, Trial: at.number, Number: max(1, at.turns)}
		turn.Question, turn.Reply = c.Question(), cmp.Or(a, new(eval.Answer))
		if approval := c.Approval(); approval != nil {
			turn.Resumes = true
			if !*approval {
				turn.Refused = at.paused
			}
		}
		note, noteErr := json.Marshal(turn)
		spans := watch.End(note)
		if err != nil && len(spans.Records) == 0 {
			return a, err
		}
		whole, leak := t.complete(spans, turn.Turn)
		if gap := whole.Steps().Gap(); gap != "" && err == nil {
			t.session.Warnf("Some turns lack steps. %s", gap)
			err = context.Cause(ctx) // a wait that was cut short is no finding about the app
		}
		at.paused = nil
		for _, s := range whole.Steps().All(eval.PauseStep) {
			at.paused = append(at.paused, s.Name)
		}
		return whole, cmp.Or(err, leak, noteErr)
	}
}

// complete returns a turn with its trace's steps. The error is that of a credential among them, as for a reply.
func (t *tracer) complete(spans *trace.Trace, turn trace.Turn) (*eval.Answer, error) {
	a := spans.Complete(turn, t.price)
	return a, (&reader{redact: t.redact}).redactAnswer(a)
}

// price charges a model call at the suite's price if it declares one, or else at that of the model which the span names.
func (t *tracer) price(model string, u *eval.Usage) {
	if t.config.Price == nil && model != "" {
		for _, provider := range []string{"openai", "anthropic", "gemini", "bedrock"} {
			llm.Config{Model: provider + ":" + model}.ChargeDeclared(u)
		}
	}
	if _, declared := t.config.Split(); t.config.Price != nil || model == "" || model == declared {
		t.config.ChargeDeclared(u)
	}
}

package web

import (
	"context"
	"errors"
	"net/http"
	"path/filepath"
	"sync"
	"time"

	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/monitor"
	"github.com/gavel-eval/gavel/internal/trace"
)

// An intake takes traces for the suite as it last was valid.
type intake struct {
	mu      sync.RWMutex
	monitor *monitor.Monitor
	handler http.Handler
	end     func() error
	// trialsOnly stands in for handler while the suite takes no traffic.
	trialsOnly http.Handler
	// fault is why the suite as it is now takes no traffic.
	fault error
}

func (in *intake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	in.mu.RLock()
	defer in.mu.RUnlock()
	if in.handler == nil {
		in.trialsOnly.ServeHTTP(w, r)
		return
	}
	in.handler.ServeHTTP(w, r)
}

// relayOnly returns a handler that passes on the spans of trials, and refuses any other export with the fault.
func (in *intake) relayOnly(relay call.SpanRelay) http.Handler {
	return trace.NewHandler(func(ctx context.Context, spans []trace.Span) error {
		production, err := trace.Relay(ctx, relay, spans)
		if err == nil && len(production) == len(spans) {
			return in.fault
		}
		return err
	})
}

// state says whether traces are taken, and what keeps them from being graded as the suite says.
func (in *intake) state() (taking bool, err error) {
	in.mu.RLock()
	defer in.mu.RUnlock()
	if in.fault != nil {
		return in.monitor != nil, in.fault
	}
	return true, in.monitor.Ready()
}

func (in *intake) close() error {
	if in.end == nil {
		return nil
	}
	return in.end()
}

// takeTraffic starts the monitor, and starts it again after each edit of the suite, a rubric or .env.
func (s *Server) takeTraffic() {
	s.intake.trialsOnly = s.intake.relayOnly(s.History.SpanRelay())
	var version string
	follow := func() {
		dir := filepath.Dir(s.SuitePath)
		now := fileStamp(append(config.EnvFiles(dir), s.SuitePath)...)
		if err := s.Calls.Env.Load(dir); err != nil { // connecting to the judge shows it
			now += err.Error()
		}
		if current, err := s.suite(); err != nil {
			now += err.Error()
		} else if h, err := current.TrafficHeader(); err == nil {
			now += h.SuiteFingerprint()
		}
		if now != version && s.restartMonitor() {
			version = now
		}
	}
	follow()
	s.jobs.Go(func() { s.every(2*time.Second, follow) })
}

// restartMonitor reports false if the fault may pass with no edit, as that of a store does.
func (s *Server) restartMonitor() (settled bool) {
	in := &s.intake
	in.mu.Lock()
	defer in.mu.Unlock()
	stop := func() {
		if err := in.close(); err != nil {
			s.Log.Warn("the monitor did not close", "cause", err)
		}
		in.monitor, in.handler, in.end = nil, nil, nil
	}
	fault := func(err error) {
		if in.fault == nil || in.fault.Error() != err.Error() {
			s.Log.Info("the suite takes no traffic as it is", "cause", err.Error())
		}
		in.fault = err
	}
	current, err := s.suite()
	if err != nil { // a slip in an edit must not lose traffic
		fault(err)
		return true
	}
	if _, err := current.TrafficHeader(); err != nil {
		stop()
		fault(err)
		return true
	}
	ctx, cancel := context.WithCancel(s.life)
	opt := monitor.Options{URL: s.URL}
	if s.Dispatch != nil {
		opt.Dispatch = s.Dispatch(current)
	}
	m, err := monitor.Open(ctx, s.projectOf(current), opt)
	if err != nil {
		cancel()
		fault(err)
		return false
	}
	stop()
	var watching sync.WaitGroup
	watching.Go(func() { m.Watch(ctx, s.Log) })
	in.monitor, in.handler, in.fault = m, m.Handler(), nil
	in.end = func() error {
		cancel()
		watching.Wait()
		return errors.Join(m.Close(), current.Close())
	}
	return true
}

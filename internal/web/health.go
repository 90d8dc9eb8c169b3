package web

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"time"
)

// plain answers a program: with text, or with 503 and the cause.
func plain(w http.ResponseWriter, text string, err error) {
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(w, text) // nobody is left to tell
}

// readiness needs no token, so the cause goes only to the log.
func (s *Server) readiness(w http.ResponseWriter, r *http.Request) {
	var err error
	if !s.ready.Load() {
		err = errors.New("starting")
	} else if cause := s.reachStore(r.Context()); cause != nil {
		s.Log.Error("not ready", "cause", cause)
		err = errors.New("the store does not answer")
	}
	plain(w, "ready\n", err)
}

func (s *Server) reachStore(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	stored, err := s.History.StoreIfAny(ctx)
	if stored != nil {
		_, err = stored.RunState(ctx, 0)
	}
	return err
}

// every takes a step after each pause, until the server stops.
func (s *Server) every(pause time.Duration, step func()) {
	for {
		select {
		case <-s.life.Done():
			return
		case <-time.After(pause):
			step()
		}
	}
}

// keepWarm reads the newest run ahead of the first request for it, at the start and whenever one ends.
func (s *Server) keepWarm() {
	var done string
	warm := func() {
		src, err := s.locateWith(s.life, "latest", "")
		if err == nil && src.ended && src.trials >= large && src.revision.Content != done {
			done = src.revision.Content
			s.warm(s.life)
		}
	}
	s.ready.Store(true)
	warm()
	s.every(2*time.Second, warm)
}

// warm ignores errors: the page that meets one shows it.
func (s *Server) warm(ctx context.Context) {
	newest, err := s.locate(ctx, "latest")
	if err != nil {
		return
	}
	run, err := s.opening(newest).wait(ctx)
	if err != nil {
		return
	}
	_, _ = s.figuresOf(newest).wait(ctx)
	_, _ = s.indexing(run).wait(ctx)
}

// logged logs what changes something and what is refused. Reading, which pages repeat every few
// seconds, and the exports that are taken are not worth a line each.
func (s *Server) logged(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		began, seen := time.Now(), &recorder{w, http.StatusOK}
		next.ServeHTTP(seen, r)
		level := slog.LevelDebug
		if seen.status >= http.StatusBadRequest && r.URL.Path != "/readyz" {
			level = slog.LevelWarn
		} else if r.Method == http.MethodPost && r.URL.Path != "/v1/traces" {
			level = slog.LevelInfo
		}
		s.Log.Log(
			r.Context(),
			level,
			"request",
			"method",
			r.Method,
			"path",
			r.URL.Path,
			"status",
			seen.status,
			"ms",
			time.Since(began).Milliseconds(),
		)
	})
}

type recorder struct {
	http.ResponseWriter
	status int
}

func (r *recorder) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

func (r *recorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }

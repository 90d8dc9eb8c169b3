// Package web is the server of `gavel serve`: the UI, trace intake, metrics and health.
//
// A page is a handler in routes.go and a file under templates/ that defines "main". It gets the suite
// from [Server.suite] and a run from [Server.open], and ends in [Server.render] or an error.
package web

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/change"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/monitor"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/suite"
)

// Options say what is served.
type Options struct {
	// SuitePath may name a file that does not exist: runs can be read without their suite.
	SuitePath string
	History   *project.History
	// Files are run files to show beside the stored runs.
	Files []string
	// Token, unless empty, is needed for everything but the health endpoints.
	Token string
	// Calls are the settings for the calls that the pages' jobs and the grading of traffic make.
	Calls call.Options
	// Dispatch, if set, gives the [monitor.Options.Dispatch] that has a suite's traffic graded by workers.
	Dispatch func(*suite.Suite) func(context.Context, []string) error
	// Command words a command so that it reaches this suite and store.
	Command hint.Face
	Log     *slog.Logger
	// URL is where the server is reached, for the links in the monitor's messages.
	URL string
}

// A Server serves one suite and its runs.
type Server struct {
	// templates holds each page's, once it is parsed.
	templates sync.Map
	// shownFiles has the path of each file that a page has shown, by its hash.
	shownFiles sync.Map
	Options
	mux *http.ServeMux

	// life ends when the server stops. Work that outlasts a request runs under it, in jobs.
	life context.Context
	stop context.CancelFunc
	jobs sync.WaitGroup

	// temp holds uploads and search indexes.
	temp  string
	ready atomic.Bool
	files runFiles

	runs        memo[*Run]
	figures     memo[*figures]
	diffs       memo[*changes]
	comparisons memo[*change.Comparison]
	grids       memo[*grid]
	pairs       memo[[]*eval.Pair]
	traffic     memo[*monitor.Report]
	// figuring lets one run at a time be read for the trend.
	figuring sync.Mutex

	intake     intake
	judgeJob   job
	promptJob  job
	promotions outcomes
}

// New returns a server. The caller must close it.
func New(opt Options) (*Server, error) {
	temp, err := os.MkdirTemp("", "gavel-serve-")
	if err != nil {
		return nil, err
	}
	s := &Server{Options: opt, mux: http.NewServeMux(), temp: temp}
	s.life, s.stop = context.WithCancel(context.Background())
	s.runs.most, s.figures.most, s.diffs.most, s.pairs.most = keptRuns, 10*runsOnPage, 2, keptRuns
	for _, path := range opt.Files {
		if _, err := s.files.add(path, path); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	s.routes()
	return s, nil
}

// Serve answers requests until ctx ends, and then lets those under way finish.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	const grace = 10 * time.Second
	server := &http.Server{
		Handler: s.logged(s.guarded(s.mux)), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
	}
	s.takeTraffic()
	s.jobs.Go(s.keepWarm)
	ended := make(chan error, 1)
	go func() { ended <- server.Serve(listener) }()
	s.Log.Info("listening", "address", listener.Addr().String(), "suite", s.History.SuiteName)
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
	}
	s.Log.Info("stopping")
	closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	if server.Shutdown(closing) != nil {
		s.Log.Warn("requests were cut off", "after", grace)
		return server.Close()
	}
	return nil
}

// Close ends the work in the background, and removes uploaded files.
func (s *Server) Close() error {
	s.stop()
	s.jobs.Wait()
	if err := os.RemoveAll(s.temp); err != nil {
		s.Log.Warn("temporary files are left", "cause", err)
	}
	return s.intake.close()
}

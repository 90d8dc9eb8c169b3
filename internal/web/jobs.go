package web

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/calibrate"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/improve"
	"github.com/gavel-eval/gavel/internal/probe"
	"github.com/gavel-eval/gavel/internal/project"
)

// A jobKind is long work on the judge that a button starts.
type jobKind struct {
	noun string
	do   func(context.Context, *project.Project) error
}

var jobKinds = map[string]jobKind{
	"calibrate": {"calibration", func(ctx context.Context, p *project.Project) error {
		_, err := calibrate.Run(ctx, p, calibrate.Options{})
		return err
	}},
	"align": {"alignment", func(ctx context.Context, p *project.Project) error {
		_, err := improve.Align(ctx, p, improve.AlignOptions{DryRun: true})
		return err
	}},
	"probe": {"probe", func(ctx context.Context, p *project.Project) error {
		_, err := probe.Run(ctx, p, probe.Options{})
		return err
	}},
}

// A job is the work that was started last. It goes on when its page is closed.
type job struct {
	mu     sync.Mutex
	cancel context.CancelFunc
	jobState
}

type jobState struct {
	Noun    string
	Running bool
	progress
	Fault hint.Message
	// moved is when it last made a step, or ended.
	moved time.Time
}

// Silent returns the seconds for which a running job has had no verdict, once they are enough to wonder about.
func (j jobState) Silent() int {
	const long = 5 * time.Second
	if silence := time.Since(j.moved); j.Running && silence > long {
		return int(silence.Seconds())
	}
	return 0
}

func (j *job) state() jobState {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.jobState
}

// Start implements [call.Progress].
func (j *job) Start(_ string, steps int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.progress = progress{Total: steps}
}

// Step implements [call.Progress].
func (j *job) Step(eval.Outcome) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.Done++
	j.moved = time.Now()
}

// End implements [call.Progress]. The job runs until its result is stored.
func (j *job) End() {}

func (s *Server) startJob(w http.ResponseWriter, r *http.Request) error {
	kind, ok := jobKinds[r.PathValue("job")]
	if !ok {
		return notFound("There is no such page.")
	}
	current, err := s.suite()
	if err != nil {
		return err
	}
	j := &s.job
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.Running {
		return redirect(w, r, "/judge")
	}
	ctx, cancel := context.WithCancel(s.life)
	j.cancel, j.jobState = cancel, jobState{Noun: kind.noun, Running: true, moved: time.Now()}
	s.jobs.Go(func() {
		defer cancel()
		p := s.projectOf(current)
		p.Calls.Progress = j
		err := errors.Join(kind.do(ctx, p), current.Close())
		j.mu.Lock()
		defer j.mu.Unlock()
		j.Running, j.moved = false, time.Now()
		if err != nil && ctx.Err() != nil {
			j.Fault = hint.Text("It was cancelled. The verdicts so far are cached, and the earlier results stand.")
		} else if err != nil {
			j.Fault = hint.Of(err)
			s.Log.Warn(kind.noun+" failed", "cause", err)
		}
	})
	return redirect(w, r, "/judge")
}

func (s *Server) cancelJob(w http.ResponseWriter, r *http.Request) error {
	s.job.mu.Lock()
	defer s.job.mu.Unlock()
	if s.job.Running {
		s.job.cancel()
	}
	return redirect(w, r, "/judge")
}

func (s *Server) adopt(w http.ResponseWriter, r *http.Request) error {
	current, err := s.suite()
	if err != nil {
		return err
	}
	if err := improve.Adopt(r.Context(), s.projectOf(current), r.PostFormValue("criterion")); err != nil {
		return err
	}
	return redirect(w, r, "/judge#alignment")
}

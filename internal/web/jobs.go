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

// A jobKind is long work that a button starts.
type jobKind struct {
	noun string
	do   func(context.Context, *project.Project) error
}

// judgeJobs are those of the judge's page.
var judgeJobs = map[string]jobKind{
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

// A job is the work that was started last on a page. It goes on when its page is closed.
type job struct {
	mu     sync.Mutex
	cancel context.CancelFunc
	jobState
}

type jobState struct {
	Noun    string
	Running bool
	// Title is how the work describes itself.
	Title string
	progress
	Fault hint.Message
	// moved is when it last made a step, or ended.
	moved time.Time
}

// Silent returns the seconds for which a running job has made no step, once they are enough to wonder about.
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
func (j *job) Start(title string, steps int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.Title, j.progress = title, progress{Total: steps}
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

// stop cancels the job, if it is running.
func (j *job) stop() {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.Running {
		j.cancel()
	}
}

// start begins work on the suite as it is now, unless the job is running already.
func (s *Server) start(j *job, kind jobKind) error {
	current, err := s.suite()
	if err != nil {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.Running {
		return nil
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
			j.Fault = hint.Text("It was cancelled. What was paid for is kept, and the earlier results stand.")
		} else if err != nil {
			j.Fault = hint.Of(err)
			s.Log.Warn(kind.noun+" failed", "cause", err)
		}
	})
	return nil
}

func (s *Server) startJudgeJob(w http.ResponseWriter, r *http.Request) error {
	kind, ok := judgeJobs[r.PathValue("job")]
	if !ok {
		return notFound("There is no such page.")
	}
	if err := s.start(&s.judgeJob, kind); err != nil {
		return err
	}
	return redirect(w, r, "/judge")
}

func (s *Server) cancelJudgeJob(w http.ResponseWriter, r *http.Request) error {
	s.judgeJob.stop()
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

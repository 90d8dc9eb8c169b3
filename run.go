package gavel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/run"
	"github.com/gavel-eval/gavel/internal/store"
)

// Options are the choices of one run: the flags of "gavel run". The zero value runs every case
// outside the holdout. A run is named by its id, "latest", "latest~N" or the path of a run file.
type Options struct {
	// Buckets, Tags, Locales, Sources, Cases and Splits each narrow the run, unless they are empty.
	Buckets, Tags, Locales, Sources, Cases, Splits []string
	// Baseline is a run to hold this one against, by the suite's baseline rules.
	Baseline string
	// Answers is a run whose answers are graded again, without calling the target.
	Answers string
	// Resume continues ResumeRun, or else the suite's latest run, and retries its errors.
	Resume    bool
	ResumeRun string
	// Race has [Suite.RunVariants] drop a variant once it is surely behind.
	Race bool
	// NoCache asks the judge afresh.
	NoCache bool
	// Concurrency is the most calls at once to the target, and to the judge.
	Concurrency int
	// MaxCost, unless it is 0, stops the run before its calls to models cost more dollars.
	MaxCost float64
	// Record is a file to save the models' replies in, and Replay one to take them from.
	Record, Replay string
	// Reveal puts the replies to holdout cases in the recording too, and their texts in the result's summary.
	Reveal bool
	// Note records what changed.
	Note string
	// DB is the store. By default it is $GAVEL_DB, or .gavel/gavel.db in the suite's folder.
	DB string
}

// Run validates the suite and all its cases, runs it and decides it.
//
// A suite that fails is no error: see [Result.Decision]. Nor is a run that was cancelled or had to
// stop, which is undecided unless it has failed already, and can be resumed.
func (s *Suite) Run(ctx context.Context, opt Options) (result *Result, err error) {
	err = s.open(opt, func(p *project.Project, choices run.Options) error {
		r, err := run.Suite(ctx, p, choices)
		if err == nil {
			result, err = s.resultOf(ctx, p, r)
		}
		return err
	})
	return result, err
}

func (s *Suite) resultOf(ctx context.Context, p *project.Project, r *project.Run) (_ *Result, err error) {
	kept := *s
	kept.Dir, err = filepath.Abs(s.Dir)
	if err != nil {
		return nil, err
	}
	return newResult(context.WithoutCancel(ctx), report.In(p, r), &kept, p.Location)
}

// open builds the suite and its store for as long as use takes.
func (s *Suite) open(opt Options, use func(*project.Project, run.Options) error) (err error) {
	if opt.Concurrency < 0 {
		return problem.Errorf("Concurrency is %d; it must be at least 1, or 0 for the default", opt.Concurrency)
	}
	if opt.Record != "" && opt.Replay != "" {
		return problem.Errorf("Record and Replay are both set; keep one")
	}
	built, err := s.build()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, built.Close()) }()
	runs := &project.History{
		Location:  cmp.Or(opt.DB, os.Getenv("GAVEL_DB"), store.Beside(built.Dir)),
		SuiteName: built.Name,
		Unnamed:   built.Unnamed,
	}
	defer func() { err = errors.Join(err, runs.Close()) }()
	if !store.IsAddress(runs.Location) { // a result reads its trials later, perhaps from another folder
		runs.Location, err = filepath.Abs(runs.Location)
		if err != nil {
			return err
		}
	}
	p := &project.Project{
		Suite: built, History: runs, Face: s.hints(runs.Location),
		Calls: call.Options{NoCache: opt.NoCache, Concurrency: opt.Concurrency, Record: opt.Record, Replay: opt.Replay},
	}
	choices := run.Options{
		Selection: eval.Selection{
			Buckets: opt.Buckets,
			Tags:    opt.Tags,
			Locales: opt.Locales,
			Sources: opt.Sources,
			Cases:   opt.Cases,
			Splits:  opt.Splits,
		},
		Baseline: opt.Baseline, Answers: opt.Answers, Resume: opt.Resume, ResumeRun: opt.ResumeRun, Note: opt.Note,
		Reveal: opt.Reveal,
	}
	if opt.MaxCost != 0 {
		choices.MaxCost = &opt.MaxCost
	}
	return use(p, choices)
}

// hints words a report's next steps. The command cannot call Go functions, so a run is given as options.
func (s *Suite) hints(db string) hint.Face {
	where := fmt.Sprintf(` --db "%s"`, db)
	if store.IsAddress(db) {
		where = " --db URL" // it may hold a password
	}
	if path, err := filepath.Abs(s.file); s.file != "" && err == nil {
		if db == store.Beside(filepath.Dir(path)) {
			where = ""
		}
		where = fmt.Sprintf(` -s "%s"%s`, path, where)
	}
	return func(c hint.Command) string {
		if ref, ok := c.Flag("resume"); ok {
			return fmt.Sprintf("gavel.Options{Resume: true, ResumeRun: %q}", ref)
		}
		if ref, ok := c.Flag("answers"); ok && c.Name == "run" {
			return fmt.Sprintf("gavel.Options{Answers: %q}", ref)
		}
		if !c.TakesSuite() {
			return c.String()
		}
		return c.String() + where
	}
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/repo"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/run"
	"github.com/gavel-eval/gavel/internal/text"
)

// watch runs the suite, and again after every change, until it is interrupted.
func (a *app) watch(ctx context.Context, args []string, opt run.Options, output outputFlags) error {
	if len(args) > 0 {
		a.suiteFlag = args[0]
	}
	watcher, err := repo.NewWatcher(filepath.Dir(a.suitePath()), append(output.files(), a.calls.Record, a.db()))
	if err != nil {
		return err
	}
	defer watcher.Close()
	a.stopsBySignal = true
	for {
		ran := a.inputs(ctx)
		switch r, err := a.runAgain(ctx, opt, output); {
		case err == nil:
			opt.After = r
		case problem.Is(err): // the next edit may mend it
			fmt.Fprintln(a.stderr, "gavel:", report.Clean(call.MaskDatabase(err.Error())))
		default:
			return err
		}
		changed, err := a.nextChange(ctx, watcher, ran)
		if ctx.Err() != nil {
			return nil
		}
		if err != nil {
			return err
		}
		a.remark("%s changed.", filepath.Base(changed[0]))
	}
}

// nextChange returns the files that were saved during the last run, or else waits until some are. ran holds the inputs
// that the run saw.
func (a *app) nextChange(ctx context.Context, watcher *repo.Watcher, ran string) ([]string, error) {
	changed, outputs := watcher.Changed(ctx)
	if changed != nil {
		return changed, nil
	}
	if outputs != nil && a.inputs(ctx) != ran { // however often it is saved, what the suite names is no output
		return outputs, nil
	}
	if outputs != nil {
		a.remark("%s changes during each run, so it is taken for the app's output. If you saved it, save it again.",
			filepath.Base(outputs[0]))
	}
	a.remark("Watching for changes. Ctrl-C ends it.")
	return watcher.Wait(ctx)
}

// inputs returns the fingerprint of the suite with its cases, prompts and functions, or else the error in loading it.
func (a *app) inputs(ctx context.Context) string {
	defer a.close()
	p, err := a.project(nil)
	if err != nil {
		return err.Error()
	}
	v, err := run.VersionOf(ctx, p.Suite)
	if err != nil {
		return err.Error()
	}
	v.Files = "" // a tracked file may be an output
	return v.Fingerprint()
}

// runAgain loads everything afresh, and names each case that flips as soon as it does.
func (a *app) runAgain(ctx context.Context, opt run.Options, output outputFlags) (_ *project.Run, err error) {
	defer func() { err = errors.Join(err, a.close()) }()
	p, err := a.prepareRun(nil, &opt, output)
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	flips := 0
	opt.Finished = func(t *eval.Trial) {
		if line := report.Flip(opt.After, t); line != "" {
			mu.Lock()
			defer mu.Unlock()
			flips++
			fmt.Fprintln(a.stdout, line)
		}
	}
	r, err := run.Suite(ctx, p, opt)
	if err != nil {
		return nil, err
	}
	if opt.After != nil {
		fmt.Fprintf(a.stdout, "%s flipped since run %d.\n\n", text.Count(flips, "trial"), opt.After.Header.ID)
	}
	return r, a.output(context.WithoutCancel(ctx), p, report.Of(r), output)
}

package cli

import (
	"cmp"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/text"
)

// showProgress reports on standard error until stop is called: as a bar on a terminal, and as a
// plain line now and then elsewhere. It polls, so that the work never waits for the screen.
// A total of -1 is unknown.
func (a *app) showProgress(total int, poll func() (done int, remark string)) (stop func()) {
	var last string
	show := func() {
		if done, remark := poll(); total >= 0 {
			fmt.Fprintf(a.stderr, "%d/%d%s\n", done, total, remark)
		} else if line := fmt.Sprint(done, remark); line != last { // a pipe may be silent for hours
			last = line
			fmt.Fprintln(a.stderr, line)
		}
	}
	every, clear := 10*time.Second, func() {}
	if a.drawsBar() {
		options := []progressbar.Option{
			progressbar.OptionSetWriter(a.process.Stderr),
			progressbar.OptionSetWidth(24),
			progressbar.OptionShowDescriptionAtLineEnd(),
			progressbar.OptionClearOnFinish(),
		}
		if total >= 0 {
			options = append(options, progressbar.OptionShowCount())
		}
		bar := progressbar.NewOptions(cmp.Or(total, 1), options...)
		every, clear = 100*time.Millisecond, func() { _ = bar.Clear() }
		show = func() {
			done, remark := poll()
			if total < 0 {
				remark = fmt.Sprint(done, remark)
			}
			bar.Describe(remark)
			_ = bar.Set(done) // a screen that cannot be written is no reason to stop a run
		}
	}
	quit, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for tick := time.Tick(every); ; {
			select {
			case <-tick:
				show()
			case <-quit:
				clear()
				return
			}
		}
	}()
	return func() {
		close(quit)
		<-stopped
	}
}

func (a *app) drawsBar() bool {
	return isTerminal(a.process.Stderr) && a.process.Env.Get("CI") == "" && a.process.Env.Get("TERM") != "dumb"
}

// progressAwareWriter writes whole lines to standard error while progress is shown.
type progressAwareWriter struct{ *app }

func (b progressAwareWriter) Write(line []byte) (int, error) {
	if b.drawsBar() {
		fmt.Fprint(b.process.Stderr, "\r\x1b[K") // the bar is drawn again below
	}
	return b.process.Stderr.Write(line)
}

// progress implements [call.Progress].
type progress struct {
	app                          *app
	done, trials, failed, errors atomic.Int64
	stop                         func()
}

func (p *progress) Start(title string, steps int) {
	if title != "" {
		p.app.remark("%s", title)
	}
	p.stop = p.app.showProgress(steps, func() (done int, remark string) {
		if p.trials.Load() > 0 {
			remark = fmt.Sprintf(" · %d failed · %s", p.failed.Load(), text.Count(int(p.errors.Load()), "error"))
		}
		return int(p.done.Load()), remark
	})
}

func (p *progress) Step(outcome eval.Outcome) {
	p.done.Add(1)
	if outcome != "" {
		p.trials.Add(1)
	}
	switch outcome {
	case eval.Fail:
		p.failed.Add(1)
	case eval.Error:
		p.errors.Add(1)
	}
}

func (p *progress) End() { p.stop() }

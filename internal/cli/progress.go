package cli

import (
	"cmp"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"
	xterm "golang.org/x/term"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/run"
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
	if drawsBar() {
		options := []progressbar.Option{
			progressbar.OptionSetWriter(
				os.Stderr,
			),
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

func drawsBar() bool {
	return xterm.IsTerminal(int(os.Stderr.Fd())) && os.Getenv("CI") == "" && os.Getenv("TERM") != "dumb"
}

// besideBar writes whole lines to standard error while progress is shown.
type besideBar struct{}

func (besideBar) Write(line []byte) (int, error) {
	if drawsBar() {
		fmt.Fprint(os.Stderr, "\r\x1b[K") // the bar is drawn again below
	}
	return os.Stderr.Write(line)
}

// showCount is showProgress with no remark.
func (a *app) showCount(total int, done func() int) (stop func()) {
	return a.showProgress(total, func() (int, string) { return done(), "" })
}

// runProgress implements [run.Progress].
type runProgress struct {
	app                  *app
	done, failed, errors atomic.Int64
	stop                 func()
}

func (p *runProgress) Start(h *eval.Header, b run.Backlog) {
	if b.Resumed {
		fmt.Fprintf(p.app.stderr, "Resuming run %d: %s kept, %d to make, of which %d retry an error (%d the app's).\n",
			h.ID, text.Count(b.Done, "trial"), len(b.Slots), b.Errors, b.AppErrors)
	} else {
		fmt.Fprintln(
			p.app.stderr,
			report.Faint(fmt.Sprintf("Run %d of %s: %s.", h.ID, report.OneLine(h.Suite), text.Count(len(b.Slots), "trial"))),
		)
	}
	p.stop = p.app.showProgress(len(b.Slots), func() (int, string) {
		return int(
				p.done.Load(),
			), fmt.Sprintf(
				" · %d failed · %s",
				p.failed.Load(),
				text.Count(int(p.errors.Load()), "error"),
			)
	})
}

func (p *runProgress) Trial(t *eval.Trial) {
	p.done.Add(1)
	switch t.Outcome {
	case eval.Fail:
		p.failed.Add(1)
	case eval.Error:
		p.errors.Add(1)
	}
}

func (p *runProgress) End() { p.stop() }

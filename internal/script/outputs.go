package script

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

// outputGrace is how long the children of a program that has ended may go on writing.
const outputGrace = exitGrace / 4

// outputs reads all that a program writes. A child left in the background holds the pipes open, and
// [exec.Cmd.WaitDelay] deals with that by closing them unread, which on a busy machine cuts answers short.
type outputs struct {
	readers, writers []*os.File
	copying          sync.WaitGroup
}

// connect gives cmd its pipes. With a nil stdout, both streams go to stderr.
func (o *outputs) connect(cmd *exec.Cmd, stdout, stderr io.Writer) (err error) {
	cmd.Stderr, err = o.pipe(stderr)
	cmd.Stdout = cmd.Stderr
	if err == nil && stdout != nil {
		cmd.Stdout, err = o.pipe(stdout)
	}
	return err
}

func (o *outputs) pipe(to io.Writer) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	o.readers, o.writers = append(o.readers, r), append(o.writers, w)
	o.copying.Go(func() {
		// If this goroutine was not running when the deadline passed, the pipe may still hold data, so read again.
		_, err := io.Copy(to, r)
		if errors.Is(err, os.ErrDeadlineExceeded) && r.SetReadDeadline(time.Now().Add(outputGrace)) == nil {
			_, _ = io.Copy(to, r) // the writer knows its own faults
		}
		_ = r.Close()
	})
	return w, nil
}

// started closes the ends that only the program should hold.
func (o *outputs) started() {
	for _, w := range o.writers {
		_ = w.Close()
	}
}

// drain kills what an ended program left running, and returns once the output has been read.
func (o *outputs) drain(kill func()) {
	timer := time.AfterFunc(outputGrace, func() {
		kill()
		for _, r := range o.readers {
			// Only a daemon that left its process group can still hold one. Windows has neither those nor deadlines.
			_ = r.SetReadDeadline(time.Now())
		}
	})
	o.copying.Wait()
	timer.Stop()
	kill()
}

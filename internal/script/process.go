package script

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"
)

// exitGrace is how long a process has to end by itself, or to say where it is stuck.
const exitGrace = time.Second

// A process is a running program. Whatever it starts ends with it, and it ends with Gavel.
type process struct {
	cmd    *exec.Cmd
	output tail
	// ended is closed once the process is gone and its output has been read.
	ended    chan struct{}
	killTree func()
}

// spawn starts the function's program. With a nil stdout, that goes to the process's output too.
func (f *Function) spawn(args []string, stdin io.Reader, stdout io.Writer, env ...string) (*process, error) {
	p := &process{cmd: exec.Command(f.argv[0], slices.Concat(f.argv[1:], args)...), ended: make(chan struct{})}
	p.cmd.Dir, p.cmd.Env = f.at.roots[0], slices.Concat(f.env, env, []string{"PWD=" + f.at.roots[0]})
	p.cmd.Stdin, p.cmd.WaitDelay = stdin, outputGrace // a child may hold the input unread
	var out outputs
	var killTree func()
	err := out.connect(p.cmd, stdout, &p.output)
	if err == nil {
		killTree, err = startTree(p.cmd)
	}
	out.started()
	if err != nil {
		return nil, fmt.Errorf("cannot be started: %w", err)
	}
	p.killTree = sync.OnceFunc(killTree)
	go func() {
		_ = p.cmd.Wait() // the exit status is read from ProcessState
		out.drain(p.killTree)
		close(p.ended)
	}()
	return p, nil
}

func (p *process) endsBefore(limit <-chan struct{}) bool {
	select {
	case <-p.ended:
		return true
	case <-limit:
		return false
	}
}

func (p *process) kill() {
	p.killTree()
	<-p.ended
}

// finish lets a process that is ending do so, and kills one that takes too long.
func (p *process) finish() {
	ctx, cancel := context.WithTimeout(context.Background(), exitGrace)
	defer cancel()
	if !p.endsBefore(ctx.Done()) {
		p.kill()
	}
}

const tailSize = 8 << 10

// A tail keeps the end of what a process printed.
type tail struct {
	mu   sync.Mutex
	data []byte
	cut  bool
}

func (t *tail) Write(p []byte) (int, error) {
	t.add(p)
	return len(p), nil
}

func (t *tail) add(p []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, p...)
	if len(t.data) > 2*tailSize {
		t.data, t.cut = append(t.data[:0], t.data[len(t.data)-tailSize:]...), true
	}
}

func (t *tail) reset() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data, t.cut = t.data[:0], false
}

// quote returns the output as the end of an error's message, without the worker's own frames.
func (t *tail) quote() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	data := t.data
	if t.cut { // the first word may be half of a key
		data = data[bytes.IndexAny(append(slices.Clip(data), ' '), " \n"):]
	}
	var text strings.Builder
	for line := range strings.Lines(strings.ToValidUTF8(string(data), "\uFFFD")) {
		if strings.TrimSpace(line) != "" && !strings.Contains(line, `File "<stdin>"`) && !strings.Contains(line, "[stdin]") {
			text.WriteString(line)
		}
	}
	if text.Len() == 0 {
		return ""
	}
	return "\n" + text.String()
}

package script

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/shape"
)

var errTooLarge = fmt.Errorf("gave more than the limit of %d MB", call.MaxReplySize>>20)

func (f *Function) runCommand(ctx context.Context, args Args) (Result, error) {
	var input string
	if f.options.Stdin != nil {
		input = f.options.Stdin(args)
	} else if line, err := encode(args, f.options.Args); err == nil {
		input = string(line)
	} else {
		return Result{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, f.options.Timeout)
	defer cancel()
	stdout, began := &limitedBuffer{full: cancel}, time.Now()
	var env []string
	if traceparent := f.options.Exporter.traceparent(ctx); traceparent != "" {
		env = []string{"TRACEPARENT=" + traceparent}
	}
	p, err := f.spawn(nil, strings.NewReader(input), stdout, env...)
	if err != nil {
		return Result{}, eval.Stop(err)
	}
	if !p.endsBefore(ctx.Done()) {
		p.kill()
		if !stdout.overflowed {
			return Result{}, fmt.Errorf("%w after %v%s", ErrTimeout, f.options.Timeout, p.output.quote())
		}
	}
	switch {
	case stdout.overflowed:
		return Result{}, errTooLarge
	case !p.cmd.ProcessState.Success():
		return Result{}, fmt.Errorf("failed (%v)%s", p.cmd.ProcessState, p.output.quote())
	case !utf8.Valid(stdout.data):
		return Result{}, errors.New("wrote text that is not UTF-8; have it write UTF-8")
	}
	return Result{JSON: outputJSON(stdout.data), LatencyMS: call.MillisecondsSince(began), Asked: f.options.Args}, nil
}

func outputJSON(output []byte) string {
	output = bytes.TrimPrefix(output, []byte("\uFEFF"))
	if value := bytes.TrimSpace(output); len(value) > 0 && bytes.ContainsAny(value[:1], "{[tf") && json.Valid(value) {
		return string(value)
	}
	text, _ := json.Marshal(strings.TrimSuffix(strings.TrimSuffix(string(output), "\n"), "\r")) // a text always encodes
	return string(text)
}

// encode returns the named arguments as one line of JSON.
func encode(args Args, names []string) ([]byte, error) {
	chosen := make(Args, len(names))
	for _, name := range names {
		chosen[name] = args[name]
	}
	line, err := shape.Marshal(chosen)
	if err != nil {
		return nil, fmt.Errorf("cannot be given its arguments: %w", err)
	}
	return append(line, '\n'), nil
}

// limitedBuffer gathers a command's output, and calls full once it is too large.
type limitedBuffer struct {
	data       []byte
	overflowed bool
	full       func()
}

func (b *limitedBuffer) Write(p []byte) (int, error) {
	if len(b.data)+len(p) > call.MaxReplySize {
		b.overflowed = true
		b.full()
		return 0, errTooLarge
	}
	b.data = append(b.data, p...)
	return len(p), nil
}

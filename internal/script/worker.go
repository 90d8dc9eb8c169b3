package script

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/shape"
)

var (
	//go:embed worker.py
	pythonWorker string
	//go:embed worker.cjs
	nodeWorker string
	//go:embed frameworks.py
	pythonFrameworks string
	//go:embed frameworks.cjs
	nodeFrameworks string
)

// A worker is a Python or Node process with the function loaded.
//
// It reads its own source from standard input, connects back over the loopback interface and proves
// itself with a token. The standard streams are thus the user's alone, on every system and behind
// any launcher. Then each line to it is a function's index, a space and the call's arguments. Each line from
// it is "=" and a JSON value, "!" and a failure as a JSON string, or "*" and an object that has more to say of
// a value: see [resultOf]. Its first values say what the functions ask for. After the reply to a traced call comes
// one more line, once its spans have been sent.
type worker struct {
	*process
	conn    net.Conn
	replies *bufio.Scanner
	// asks is by function. It is nil for one whose arguments are spread.
	asks [][]string
}

// An exception is an exception that the worker lived through.
type exception string

func (f exception) Error() string { return string(f) }

func (f *Function) startWorker(ctx context.Context) (*worker, error) {
	limit := max(f.options.Timeout, call.DefaultTimeout)
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	w, err := f.connect(ctx)
	if err != nil {
		return nil, eval.Stop(err)
	}
	var loaded struct {
		Asks [][]string
		Env  []string
	}
	// The first line has the variables that the import may have read from a .env file.
	for range 2 {
		var line string
		line, err = w.exchange(ctx, nil, limit)
		if err == nil {
			err = json.Unmarshal([]byte(line[1:]), &loaded)
		}
		if err != nil {
			w.close()
			if f.options.install != "" {
				err = fmt.Errorf("%w; %s", err, f.options.install)
			}
			return nil, eval.Stop(fmt.Errorf("cannot be loaded by %s: %w", f.argv[0], err))
		}
		noteSecrets(&f.secrets, loaded.Env)
		loaded.Env = nil
	}
	w.asks = loaded.Asks
	return w, nil
}

func (f *Function) connect(ctx context.Context) (*worker, error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, fmt.Errorf("cannot be started: %w", err)
	}
	defer listener.Close()
	token := rand.Text()
	source, frameworks, args := pythonWorker, pythonFrameworks, []string{"-u", "-", f.source.Name()}
	if f.source.Kind() == Node {
		source, frameworks, args = nodeWorker, nodeFrameworks, []string{"--trace-sigint", "-", f.source.Name()}
	}
	empty := Args{} // Python reads the settings as its own code, which has no null
	maps.Copy(empty, f.options.Empty)
	settings, _ := json.Marshal(map[string]any{ // texts and numbers always encode
		"port": listener.Addr().(*net.TCPAddr).Port, "token": token, "offered": append([]string{}, f.options.Args...),
		"empty": empty,
		"join":  bit(f.options.JoinStream), "entries": f.entries, "frameworks": frameworks,
		"tracing": f.options.Exporter.settings(f.source.Kind()),
	})
	p, err := f.spawn(args, strings.NewReader(fmt.Sprintf("%s\nmain(%s)\n", source, settings)), nil)
	if err != nil {
		return nil, err
	}
	go func() {
		p.endsBefore(ctx.Done())
		_ = listener.Close() // wakes Accept
	}()
	for {
		conn, err := listener.Accept()
		if err != nil {
			p.kill()
			return nil, fmt.Errorf(
				"cannot be started: %s did not run the worker (%v)%s",
				f.argv[0],
				p.cmd.ProcessState,
				p.output.quote(),
			)
		}
		if sendsToken(conn, token) {
			w := &worker{process: p, conn: conn, replies: bufio.NewScanner(conn)}
			w.replies.Buffer(nil, call.MaxReplySize)
			go func() {
				<-p.ended
				_ = conn.Close() // a forked child may hold the other end open
			}()
			return w, nil
		}
		_ = conn.Close() // someone else's
	}
}

func sendsToken(conn net.Conn, token string) bool {
	got := make([]byte, len(token))
	if conn.SetReadDeadline(time.Now().Add(10*time.Second)) != nil {
		return false
	}
	_, err := io.ReadFull(conn, got)
	return err == nil && string(got) == token
}

func (w *worker) call(ctx context.Context, index int, args Args, o Options) (Result, error) {
	names := w.asks[index]
	if names == nil {
		names = slices.Collect(maps.Keys(args))
	}
	sent, traceparent := names, o.Exporter.traceparent(ctx)
	if traceparent != "" {
		args, sent = maps.Clone(args), append(slices.Clip(names), traceparentKey)
		args[traceparentKey] = traceparent
	}
	request, err := encode(args, sent)
	if err != nil {
		return Result{}, err
	}
	w.output.reset()
	began := time.Now()
	line, err := w.exchange(ctx, append([]byte(strconv.Itoa(index)+" "), request...), o.Timeout)
	latency := call.MillisecondsSince(began)
	if traceparent != "" && w.alive() {
		_, _ = w.exchange(ctx, nil, o.Timeout) // spans that it cannot send show as a missing trace
	}
	if line == "" {
		return Result{}, err
	}
	result, raised := resultOf(line)
	result.LatencyMS, result.Asked = latency, names
	return result, cmp.Or(err, raised)
}

// resultOf reads a line from a worker. With an error, the value is what the function had given by then.
func resultOf(line string) (Result, error) {
	if line[0] == '=' {
		return Result{JSON: line[1:]}, nil
	}
	outcome := gjson.Parse(line[1:])
	result := Result{JSON: cmp.Or(outcome.Get("value").Raw, "null"), Streamed: outcome.Get("streamed").Bool()}
	for _, o := range outcome.Get("objects").Array() {
		result.Objects = append(result.Objects, Object{o.Get("key").Str, o.Get("type").Str, o.Get("known").Bool()})
	}
	if message := outcome.Get("error"); message.Exists() {
		return result, exception(message.Str)
	}
	return result, nil
}

// exchange sends a request, if there is one, and reads a line. After any error but an [exception],
// the worker is dead. After a time-out, the line has what a stream had given by then, if anything.
func (w *worker) exchange(ctx context.Context, request []byte, timeout time.Duration) (string, error) {
	err := w.conn.SetDeadline(time.Now().Add(timeout))
	stop := context.AfterFunc(ctx, w.killTree)
	if err == nil && request != nil {
		_, err = w.conn.Write(request)
	}
	var line string
	if err == nil {
		if w.replies.Scan() {
			line = w.replies.Text()
		}
		err = w.replies.Err()
	}
	switch {
	case !stop():
		w.kill()
		return "", fmt.Errorf("did not finish: %w%s", ctx.Err(), w.output.quote())
	case errors.Is(err, os.ErrDeadlineExceeded):
		_ = w.cmd.Process.Signal(os.Interrupt) // it prints where it is stuck; Windows has no such signal
		soFar := w.lastLine()
		w.finish()
		return soFar, fmt.Errorf("%w after %v%s", ErrTimeout, timeout, w.output.quote())
	case errors.Is(err, bufio.ErrTooLong):
		w.kill()
		return "", errTooLarge
	case shape.NestsDeeper(line, shape.MaxDepth):
		return "", fmt.Errorf("gave a value that is nested more than %d deep; flatten it", shape.MaxDepth)
	case err != nil || line == "" || !gjson.Valid(line[1:]):
		w.finish()
		return "", fmt.Errorf("crashed (%v)%s", w.cmd.ProcessState, w.output.quote())
	case line[0] == '!':
		return "", exception(gjson.Parse(line[1:]).Str)
	}
	return line, nil
}

// lastLine reads what an interrupted worker sends before it ends.
func (w *worker) lastLine() string {
	if w.conn.SetReadDeadline(time.Now().Add(exitGrace)) != nil {
		return ""
	}
	line, err := bufio.NewReader(io.LimitReader(w.conn, call.MaxReplySize)).ReadString('\n')
	if err != nil || line[0] != '*' || !shape.IsJSON(line[1:]) {
		return ""
	}
	return line
}

func (w *worker) alive() bool {
	select {
	case <-w.ended:
		return false
	default:
		return true
	}
}

// close hangs up, on which the worker runs its exit handlers and ends.
func (w *worker) close() {
	_ = w.conn.Close() // it is closed already if the worker is dead
	w.finish()
}

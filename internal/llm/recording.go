package llm

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/segmentio/encoding/json"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/atomicfile"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/shape"
)

const (
	recordingFormat  = "gavel-recording"
	recordingVersion = 1
	// maxRecordedLine leaves room for the largest reply, however it is escaped.
	maxRecordedLine = 8 * call.MaxReplySize
)

// An entry is one line of a recording.
type entry struct {
	Model   string `json:"model"`
	Key     string `json:"key,omitempty"`
	Variant string `json:"variant,omitempty"`
	// Code is the fingerprint of the function that replied. A replay refuses the reply if the function has changed.
	Code string `json:"code,omitempty"`
	// Request is a hash of the model, its parameters and the whole request, but not of the address.
	Request string `json:"request"`
	Reply   *Reply `json:"reply"`
}

// An entryLocation locates an entry's line, so that replies stay on disk.
type entryLocation struct {
	entry  // without its reply
	offset int64
	length int
	fresh  bool // recorded by this command
}

// A recording is a file of replies. Each new reply is appended at once, so that a killed process
// loses none, and a later line overrides an earlier one. Closing sorts the file.
type recording struct {
	at       problem.Place
	writable bool
	// release lets another command record to the file.
	release func()

	mu        sync.Mutex
	file      *os.File
	locations map[string]entryLocation
	size      int64
	// isTruncated says that the file does not end with a whole line.
	isTruncated bool
}

func openToReplay(path string) (*recording, error) {
	r := &recording{at: problem.Place{File: path}}
	if err := r.open(os.O_RDONLY); err != nil {
		return nil, err
	}
	if r.size == 0 {
		return nil, errors.Join(r.at.Errorf("is empty; record it with --record %s", path), r.close())
	}
	return r, nil
}

func openToRecord(path string) (*recording, error) {
	r := &recording{at: problem.Place{File: path}, writable: true}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, r.at.Errorf("cannot be written: %w", err)
	}
	release, err := claimRecording(path)
	if err != nil {
		return nil, r.at.Wrap(err)
	}
	const flags = os.O_RDWR | os.O_CREATE | os.O_APPEND
	err = r.open(flags)
	if err == nil && (r.size == 0 || r.isTruncated) {
		if err = r.close(); err == nil {
			err = r.open(flags)
		}
	}
	if err != nil {
		release()
		return nil, r.at.Wrap(err)
	}
	r.release = release
	return r, nil
}

// claimRecording refuses a second writer, since whichever closed last would drop the other's replies.
func claimRecording(path string) (release func(), err error) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	lockFile := path + ".lock" // the recording itself is replaced as it closes
	unlock, err := atomicfile.Lock(ctx, lockFile)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, errors.New("another command is recording to it; wait for that to end, or record to another file")
	} else if err != nil {
		return nil, fmt.Errorf("cannot be written: %w", err)
	}
	return func() {
		unlock()
		_ = os.Remove(lockFile) // one that is left does no harm
	}, nil
}

func (r *recording) open(flags int) (err error) {
	r.file, err = os.OpenFile(r.at.File, flags, 0o666)
	if errors.Is(err, os.ErrNotExist) && !r.writable {
		return r.at.Errorf("there is no such recording; make it with --record %s", r.at.File)
	}
	if err != nil {
		return r.at.Errorf("cannot be opened: %w", errors.Unwrap(err))
	}
	if err = r.index(); err != nil {
		r.file.Close()
	}
	return err
}

func (r *recording) index() error {
	r.locations, r.size, r.isTruncated = map[string]entryLocation{}, 0, false
	limited := &io.LimitedReader{R: r.file}
	reader := bufio.NewReaderSize(limited, 64<<10)
	headed := false
	for at := (problem.Place{File: r.at.File, Line: 1}); ; at.Line++ {
		limited.N = maxRecordedLine
		line, err := reader.ReadBytes('\n')
		if limited.N == 0 {
			return at.Errorf("the line is longer than the limit of %d MB; name a file that --record wrote", maxRecordedLine>>20)
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return r.at.Errorf("cannot be read: %w", errors.Unwrap(err))
		}
		if len(line) == 0 {
			if !headed {
				r.size = 0 // blank lines are no content
			}
			return nil
		}
		offset := r.size
		r.size, r.isTruncated = r.size+int64(len(line)), err != nil
		var e entry
		switch {
		case len(bytes.TrimSpace(line)) == 0:
		case shape.IsTooDeepToDecode(line):
			return at.Errorf("is nested too deep for a recording; delete the file and record it again")
		case !headed:
			if err := checkHeader(line); err != nil {
				return at.Wrap(err)
			}
			headed = true
		case json.Unmarshal(line, &e) == nil && e.valid():
			e.Reply = nil
			r.locations[e.Request] = entryLocation{entry: e, offset: offset, length: len(line)}
		case !r.isTruncated: // a kill can cut the last line short
			return at.Errorf("not a recorded reply; remove the line, or delete the file and record it again")
		}
	}
}

func (e *entry) valid() bool {
	return e.Request != "" && e.Reply != nil && slices.Contains([]Finish{Done, CutOff, Refused}, e.Reply.Finish)
}

func checkHeader(line []byte) error {
	var header struct {
		Format  string `json:"format"`
		Version int    `json:"version"`
	}
	if json.Unmarshal(bytes.TrimPrefix(line, []byte("\uFEFF")), &header) != nil || header.Format != recordingFormat {
		return errors.New("not a recording in UTF-8; name a file that --record wrote, or a new one to record")
	}
	if header.Version > recordingVersion {
		return fmt.Errorf(
			"was written by a newer Gavel (version %d; this one reads %d); upgrade Gavel",
			header.Version,
			recordingVersion,
		)
	}
	if header.Version != recordingVersion {
		return fmt.Errorf(
			"the recording has version %d, and this Gavel reads version %d; delete it and record it again",
			header.Version,
			recordingVersion,
		)
	}
	return nil
}

func (r *recording) line(s entryLocation) ([]byte, error) {
	line := make([]byte, s.length)
	_, err := r.file.ReadAt(line, s.offset)
	return bytes.TrimSpace(line), err
}

func (r *recording) reply(s entryLocation) (*Reply, error) {
	var e entry
	line, err := r.line(s)
	if err != nil || json.Unmarshal(line, &e) != nil || !e.valid() || e.Request != s.Request {
		return nil, eval.Stop(fmt.Errorf("%s changed while it was in use", r.at.File))
	}
	return e.Reply, nil
}

// NotRecorded is the error of a request to which a replay has no reply.
type NotRecorded struct{ file, model string }

func (e NotRecorded) Error() string {
	return fmt.Sprintf(
		"%s holds no reply of %s to this request, which is new or has changed; record it with --record %[1]s",
		e.file,
		e.model,
	)
}

// find returns the recorded reply to e. A replay changes nothing, so it needs no lock.
func (r *recording) find(e entry) (*Reply, error) {
	s, ok := r.locations[e.Request]
	if !ok || eval.KnownToDiffer(s.Code, e.Code) {
		return nil, NotRecorded{r.at.File, e.Model}
	}
	return r.reply(s)
}

func sameCall(a, b eval.ToolCall) bool { return reflect.DeepEqual(a, b) }

// add records a reply and returns the one to use. Equal requests all get the session's first reply,
// as they will in a replay.
func (r *recording) add(e entry, reply *Reply) (*Reply, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s, ok := r.locations[e.Request]; ok && s.Code == e.Code {
		old, err := r.reply(s)
		if err != nil {
			return nil, err
		}
		same := old.Text == reply.Text && old.Finish == reply.Finish && old.Model == reply.Model &&
			old.Commentary == reply.Commentary && slices.EqualFunc(old.ToolCalls, reply.ToolCalls, sameCall) &&
			slices.EqualFunc(old.Files, reply.Files, bytes.Equal) &&
			len(old.Reasoning) == len(reply.Reasoning) // signatures differ each time
		if s.fresh || same { // an unchanged reply keeps its line, which keeps diffs small
			s.fresh = true
			r.locations[e.Request] = s
			old.Usage, old.CacheWrites, old.LatencyMS = reply.Usage, reply.CacheWrites, reply.LatencyMS
			if same {
				old.Reasoning = reply.Reasoning // an old signature may no longer be valid
			}
			return old, nil
		}
	}
	stored := e
	stored.Reply = new(*reply)
	// A replay works out the cost afresh.
	stored.Reply.Usage.Calls, stored.Reply.Usage.Cost, stored.Reply.Usage.Unpriced = 0, 0, 0
	stored.Reply.LatencyMS = math.Round(reply.LatencyMS)
	line, err := json.Append(nil, stored, 0)
	if err == nil {
		_, err = r.file.Write(append(line, '\n'))
	}
	if err != nil {
		return nil, eval.Stop(fmt.Errorf("the recording cannot be written: %w", err))
	}
	r.locations[e.Request] = entryLocation{entry: e, offset: r.size, length: len(line) + 1, fresh: true}
	r.size += int64(len(line) + 1)
	return reply, nil
}

func (r *recording) close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.writable {
		r.file.Close() // only read
		return nil
	}
	if _, err := r.file.Stat(); err != nil {
		return nil // closed already
	}
	if r.release != nil {
		defer r.release()
	}
	defer r.file.Close()
	// Windows replaces no file that is open.
	err := atomicfile.Write(r.at.File, func(w io.Writer) error { return errors.Join(r.writeSorted(w), r.file.Close()) })
	if err != nil {
		return fmt.Errorf("the recording cannot be written: %w", err)
	}
	return nil
}

func (r *recording) writeSorted(out io.Writer) error {
	w := bufio.NewWriter(out)
	fmt.Fprintf(w, `{"format":%q,"version":%d}`+"\n", recordingFormat, recordingVersion)
	for _, s := range slices.SortedFunc(maps.Values(r.locations), func(a, b entryLocation) int {
		return slices.Compare([]string{a.Model, a.Key, a.Variant, a.Request}, []string{b.Model, b.Key, b.Variant, b.Request})
	}) {
		line, err := r.line(s)
		if err != nil {
			return err
		}
		fmt.Fprintf(w, "%s\n", line)
	}
	return w.Flush()
}

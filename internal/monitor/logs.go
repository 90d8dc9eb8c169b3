package monitor

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/dataset"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/store"
)

// Stdin is the name that stands for standard input among the logs.
const Stdin = "-"

// A log's rows are stored in batches of about this many bytes, and at least this often.
const (
	batchBytes = 2 << 20
	batchEvery = time.Second
)

// ignored are the fields of a case that mean something else in a log, such as trial: true. Claiming
// them keeps their form from making a row unusable.
var ignored = []string{"bucket", "split", "trial", "graders", "checks", "expected"}

// Read takes the traffic in logs. A row that cannot be used is counted; a file that cannot be read to
// its end is an error, after the rows before the fault are stored.
func (m *Monitor) Read(ctx context.Context, paths []string, stdin io.Reader) error {
	cfg := m.suite.Config.Config
	if columns := m.suite.Monitor.Columns; columns != nil {
		cfg.Columns = columns
	}
	reader, err := dataset.NewReader(
		m.suite.Dir,
		cfg,
		append([]string{"timestamp", "satisfaction", "escalated"}, ignored...)...)
	if err != nil {
		return m.suite.Monitor.At.Wrap(err)
	}
	reader.IsTraffic = true
	b := &logBatch{Monitor: m, counts: store.Counts{}, full: make(chan struct{})}
	done, stop := make(chan error, 1), make(chan struct{})
	defer close(stop)
	go func() { // apart, since a pipe may say nothing for hours
		var problems problem.List
		for _, path := range paths {
			rows := reader.Read(path)
			if path == Stdin {
				rows = reader.ReadStream(stdin, "stdin")
			}
			problems.Add(b.read(rows, stop))
		}
		done <- problems.Err()
	}()
	for tick := time.Tick(batchEvery); err == nil; {
		select {
		case <-tick:
		case <-b.full:
		case <-ctx.Done():
			return cmp.Or(b.flush(ctx), context.Cause(ctx))
		case err := <-done:
			if err = cmp.Or(b.flush(ctx), err); err == nil && m.suite.Monitor.Columns != nil && m.Counted().Received > 0 {
				m.warn(reader.Unmatched())
			}
			return err
		}
		err = b.flush(ctx)
	}
	return err
}

// warn notes mapped columns that no row had. One log may well have no escalation, so it is no error.
func (m *Monitor) warn(unmatched error) {
	if unmatched != nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.warnings = append(m.warnings, strings.Split(unmatched.Error(), "\n")...)
	}
}

// A logBatch holds the rows that are read and not yet stored.
type logBatch struct {
	*Monitor
	full chan struct{}

	mu      sync.Mutex
	samples []*store.Sample
	counts  store.Counts
	size    int
	// A row that cannot be read is dated like a neighbour. undated holds the reasons of those that wait for one.
	lastTime time.Time
	undated  []string
}

func (b *logBatch) read(rows iter.Seq2[*dataset.Row, error], stop <-chan struct{}) error {
	var last problem.Place
	for row, err := range rows {
		if errors.Is(err, dataset.ErrEmpty) {
			continue
		}
		if dataset.EndsFile(err) {
			return err
		}
		if p, ok := errors.AsType[*problem.Problem](err); ok {
			if p.Place == last {
				continue // a second problem of one row
			}
			last = p.Place
		}
		if b.take(row, err) >= batchBytes {
			select {
			case b.full <- struct{}{}:
			case <-stop:
				return nil
			}
		}
	}
	return nil
}

// take adds a row, or its problem, and returns the batch's size.
func (b *logBatch) take(row *dataset.Row, err error) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	reason, at := "the row cannot be read", time.Time{}
	if err == nil {
		at, err = b.parseTime(row.Text("timestamp"))
		reason, err = "the timestamp cannot be read", row.Place.Wrap(err)
	}
	if err != nil {
		b.undated = append(b.undated, reason)
		b.example(reason, err)
		return b.size
	}
	b.lastTime = at
	b.countUndated()
	s := b.Monitor.take(item{
		c: &row.Case, answer: row.Answer, time: at, named: !row.Unnamed,
		satisfaction: row.Text("satisfaction"), escalated: row.Text("escalated"),
	}, b.counts)
	if s != nil {
		b.samples = append(b.samples, s)
		b.size += sizeOf(s.Trial)
	}
	return b.size
}

// sizeOf returns about how many bytes a sample takes in memory.
func sizeOf(t *eval.Trial) int {
	const overhead = 1024
	size := overhead + t.Answer.Steps().Size()
	for _, f := range eval.Files(t.Case, t.Answer) {
		size += len(f.Data)
	}
	for text := range t.Case.Texts() {
		size += len(text.Value)
	}
	return size
}

func (b *logBatch) countUndated() {
	for _, reason := range b.undated {
		countUnusable(b.counts, cmp.Or(b.lastTime, b.now()), reason)
	}
	b.undated = nil
}

func (m *Monitor) example(reason string, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.examples[reason] == "" {
		m.examples[reason] = m.redactor.Text(err.Error())
	}
}

func (b *logBatch) flush(ctx context.Context) error {
	b.mu.Lock()
	b.countUndated()
	samples, counts := b.samples, maps.Clone(b.counts)
	b.samples, b.size = nil, 0
	clear(b.counts)
	b.mu.Unlock()
	if len(counts) == 0 {
		return nil
	}
	return b.add(ctx, store.Intake{Samples: samples}, counts)
}

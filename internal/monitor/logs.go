package monitor

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"runtime"
	"slices"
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

// rowOverhead is about how many bytes a row takes in memory beside its texts.
const rowOverhead = 1024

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
	b := &logBatch{Monitor: m, counts: store.Counts{}, full: make(chan chan struct{})}
	if m.screen.picksByID() && !m.suite.Buckets[eval.Traffic].HighStakes {
		reader.LeavesOut = b.leavesOut
	}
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
			err = b.flush(ctx)
		case emptied := <-b.full:
			items, counts := b.empty()
			close(emptied) // the next batch is read while this one is stored
			err = m.addItems(ctx, items, counts)
		case <-ctx.Done():
			return cmp.Or(b.flush(ctx), context.Cause(ctx))
		case err := <-done:
			if err = cmp.Or(b.flush(ctx), err); err == nil && m.suite.Monitor.Columns != nil && m.Counted().Received > 0 {
				m.warn(reader.Unmatched())
			}
			return err
		}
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
	// full takes a channel, which is closed once there is room again.
	full chan chan struct{}

	mu sync.Mutex
	// items are those that were picked.
	items  []item
	counts store.Counts
	size   int
	// A row that cannot be read is dated like a neighbour. undated holds the reasons of those that wait for one.
	lastTime time.Time
	undated  []string
	// lastWasRead says that the latest row that was not left out could be read, with its timestamp.
	lastWasRead bool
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
			emptied := make(chan struct{})
			select {
			case b.full <- emptied:
				<-emptied
			case <-stop:
				return nil
			}
		}
	}
	return nil
}

// leavesOut counts a row outside the sample, which need not be read further. At the start and after a bad row,
// every row is read until one is good, so that a log in an unknown form is reported as that.
func (b *logBatch) leavesOut(id string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.lastWasRead || b.screen.samples(id) {
		return false
	}
	b.counts[store.Stage{Name: received}]++
	b.counts[store.Stage{Name: unsampled}]++
	return true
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
	b.lastWasRead = err == nil
	if err != nil {
		b.undated = append(b.undated, reason)
		b.example(reason, err)
		return b.size
	}
	b.lastTime = at
	b.countUndated()
	it := item{
		c: &row.Case, answer: row.Answer, time: at, named: !row.Unnamed,
		satisfaction: row.Text("satisfaction"), escalated: row.Text("escalated"),
	}
	if b.pick(&it, b.counts) {
		b.items = append(b.items, it)
		b.size += rowOverhead + row.Size
	}
	return b.size
}

func (b *logBatch) countUndated() {
	for _, reason := range b.undated {
		b.countUnscreened(b.counts, cmp.Or(b.lastTime, b.now()), reason)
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

// empty returns what the batch holds, and starts it anew.
func (b *logBatch) empty() ([]item, store.Counts) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.countUndated()
	items, counts := b.items, b.counts
	b.items, b.counts, b.size = nil, store.Counts{}, 0
	return items, counts
}

func (b *logBatch) flush(ctx context.Context) error {
	items, counts := b.empty()
	return b.addItems(ctx, items, counts)
}

// addItems stores the items that were picked. Cleaning them is most of the work, so every core takes a part.
func (m *Monitor) addItems(ctx context.Context, items []item, counts store.Counts) error {
	samples := make([]*store.Sample, len(items))
	countsByPart := make([]store.Counts, runtime.GOMAXPROCS(0))
	var cleaning sync.WaitGroup
	for part := range countsByPart {
		countsByPart[part] = store.Counts{}
		cleaning.Go(func() {
			for i := part; i < len(items); i += len(countsByPart) {
				samples[i] = m.sampleOf(items[i], countsByPart[part])
			}
		})
	}
	cleaning.Wait()
	for _, ofPart := range countsByPart {
		counts.Add(ofPart)
	}
	if len(counts) == 0 {
		return nil
	}
	samples = slices.DeleteFunc(samples, func(s *store.Sample) bool { return s == nil })
	return m.add(ctx, store.Intake{Samples: samples}, counts)
}

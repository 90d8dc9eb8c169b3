package llm

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/text"
)

// A batch is asked after at once, and then ever less often.
const (
	firstPoll   = 200 * time.Millisecond
	longestPoll = time.Minute
	// mostMisses is how often a batch may be said not to exist before that is believed, and it is paid for again.
	mostMisses = 2
	// keptFor is how long any provider keeps a batch's results.
	keptFor = 29 * 24 * time.Hour
)

// serve collects the items that are in a batch already, and makes batches of the others.
func (b *batcher) serve(ctx context.Context, items []BatchItem) error {
	batches, fresh, err := b.earlierBatches(ctx, items)
	if err != nil {
		return err
	}
	for _, part := range b.split(fresh) {
		batch, err := b.submit(ctx, part)
		if err != nil {
			return err
		}
		batches = append(batches, batch)
	}
	began := time.Now()
	for {
		for i, batch := range slices.Backward(batches) {
			if ended, err := b.collect(ctx, batch); err != nil {
				return err
			} else if ended {
				batches = slices.Delete(batches, i, i+1)
			}
		}
		switch {
		case len(batches) == 0:
			return nil
		case b.session.NoWait:
			return fmt.Errorf("the provider is working on %s, which may take a day", text.Count(len(batches), "batch job"))
		}
		if err := call.Sleep(ctx, min(firstPoll+time.Since(began)/10, longestPoll)); err != nil {
			return err
		}
	}
}

// earlierBatches returns those in the journal that hold any of the items, and the items that none holds.
func (b *batcher) earlierBatches(
	ctx context.Context,
	items []BatchItem,
) (batches []*Batch, fresh []BatchItem, err error) {
	var journal []*Batch
	if err := b.session.Journal.Load(ctx, b.name, &journal); err != nil {
		return nil, nil, err
	}
	unsent := map[string]bool{}
	for _, item := range items {
		unsent[item.Key] = true
	}
	for _, batch := range journal {
		if !slices.ContainsFunc(batch.Keys, func(key string) bool { return unsent[key] }) {
			continue
		}
		if err := b.settle(ctx, batch); err != nil {
			return nil, nil, err
		}
		if batch.ID != "" {
			batches = append(batches, batch)
			for _, key := range batch.Keys {
				delete(unsent, key)
			}
		}
	}
	return batches, slices.DeleteFunc(items, func(item BatchItem) bool { return !unsent[item.Key] }), nil
}

// settle finds out whether a batch with no id was created before its process ended, and forgets it if it was not.
func (b *batcher) settle(ctx context.Context, batch *Batch) error {
	if batch.ID != "" {
		return nil
	}
	err := b.control.Do(ctx, func(ctx context.Context) (err error) {
		batch.ID, err = b.api.Find(ctx, batch)
		return err
	})
	switch {
	case err != nil:
		return err
	case batch.ID == "":
		return b.forget(ctx, batch)
	}
	return b.note(ctx, batch, true)
}

func (b *batcher) split(items []BatchItem) (parts [][]BatchItem) {
	const around = 256 // the bytes that a batch puts around an item
	mostItems, mostBytes := b.api.Limits()
	size := 0
	for _, item := range items {
		size += len(item.Body) + around
		if len(parts) == 0 || len(parts[len(parts)-1]) == mostItems || size > mostBytes {
			parts, size = append(parts, nil), len(item.Body)+around
		}
		parts[len(parts)-1] = append(parts[len(parts)-1], item)
	}
	return parts
}

func (b *batcher) submit(ctx context.Context, items []BatchItem) (*Batch, error) {
	batch := &Batch{Token: "gavel-" + strings.ToLower(rand.Text()), Started: time.Now().UTC()}
	for _, item := range items {
		batch.Keys = append(batch.Keys, item.Key)
	}
	if err := b.note(ctx, batch, true); err != nil {
		return nil, err
	}
	err := b.control.Do(ctx, func(ctx context.Context) (err error) {
		batch.File, err = b.api.Upload(ctx, batch, items)
		return err
	})
	if err = cmp.Or(err, b.note(ctx, batch, true)); err != nil {
		return nil, err
	}
	tried := false
	err = b.control.Do(ctx, func(ctx context.Context) (err error) {
		if tried { // the reply may have been lost, and not the request
			batch.ID, err = b.api.Find(ctx, batch)
		}
		if batch.ID == "" && err == nil {
			tried = true
			batch.ID, err = b.api.Create(ctx, batch, items)
		}
		return err
	})
	if err == nil && batch.ID == "" {
		err = errors.New("the provider gave the batch no id")
	}
	return batch, cmp.Or(b.note(ctx, batch, true), err)
}

// collect hands out the results of a batch that has ended.
func (b *batcher) collect(ctx context.Context, batch *Batch) (ended bool, err error) {
	var results map[string]BatchResult
	misses := 0
	err = b.control.Do(ctx, func(ctx context.Context) (err error) {
		results, err = b.api.Results(ctx, batch)
		if errors.Is(err, ErrNotThere) && misses < mostMisses {
			misses++
			return call.Retry(err, 0)
		}
		return err
	})
	switch {
	case errors.Is(err, ErrNotThere): // its items are tried again
	case errors.As(err, new(BatchRefusal)):
		return true, errors.Join(err, b.forget(ctx, batch))
	case err != nil || results == nil:
		return false, err
	}
	for _, key := range batch.Keys {
		if result, ok := results[key]; ok {
			b.answer(key, result, nil)
		} else {
			b.answer(key, result, call.Retry(errors.New("its batch ended without it"), 0))
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.used = append(b.used, batch)
	return true, nil
}

// A BatchRefusal is a provider's reason for failing a whole batch before it began.
type BatchRefusal string

func (r BatchRefusal) Error() string { return "the provider refused the batch: " + string(r) }

// note puts a batch in the journal as it is now, or takes it out.
func (b *batcher) note(ctx context.Context, batch *Batch, keep bool) error {
	b.session.journalling.Lock()
	defer b.session.journalling.Unlock()
	var journal []*Batch
	if err := b.session.Journal.Load(context.WithoutCancel(ctx), b.name, &journal); err != nil {
		return err
	}
	journal = slices.DeleteFunc(journal, func(other *Batch) bool {
		return other.Token == batch.Token || time.Since(other.Started) > keptFor
	})
	if keep {
		journal = append(journal, batch)
	}
	return b.session.Journal.Save(b.name, journal)
}

func (b *batcher) forget(ctx context.Context, batch *Batch) error {
	if err := b.api.Remove(ctx, batch); err != nil {
		b.session.Warnf("The files of the batch %s could not be deleted at the provider; delete them there.", batch.Token)
	}
	return b.note(ctx, batch, false)
}

// close forgets the batches whose verdicts are saved by now. After a stop, one with a result that nobody took is kept.
func (b *batcher) close() (err error) {
	endedEarly := b.stopped != nil || len(b.waiting) > 0 || b.abandoned.Load()
	isLeft := func(key string) bool {
		_, taken := b.taken.Load(key)
		return !taken
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	for _, batch := range b.used {
		if !endedEarly || !slices.ContainsFunc(batch.Keys, isLeft) {
			err = errors.Join(err, b.forget(ctx, batch))
		}
	}
	b.used = nil
	return err
}

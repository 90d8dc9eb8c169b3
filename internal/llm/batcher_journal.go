package llm

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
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
	firstPoll = 200 * time.Millisecond
	maxPoll   = time.Minute
	// maxNotFound is how often a batch may be said not to exist before that is believed, and it is paid for again.
	maxNotFound = 2
)

// serve answers the items from the results that are kept, from the batches that hold them, or else from new ones.
func (b *batcher) serve(ctx context.Context, items []BatchItem) error {
	batches, err := b.findOrSubmit(ctx, items)
	if err != nil {
		return err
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
		case !b.session.Batch:
			return fmt.Errorf(
				"these calls are paid for in %s that the provider is still working on; try again later, "+
					"wait for it with --batch, or pay again with --no-cache",
				text.Count(len(batches), "batch job"),
			)
		case b.session.NoWait:
			return fmt.Errorf("the provider is working on %s, which may take a day", text.Count(len(batches), "batch job"))
		}
		if err := call.Sleep(ctx, min(firstPoll+time.Since(began)/10, maxPoll)); err != nil {
			return err
		}
	}
}

// findOrSubmit returns the batches to wait for, after it has sent those that are needed.
func (b *batcher) findOrSubmit(ctx context.Context, items []BatchItem) ([]*Batch, error) {
	unlock, err := b.session.Journal.Lock(ctx, b.endpoint)
	if err != nil {
		return nil, err
	}
	defer unlock()
	// Another process saves a batch's results before it deletes the batch, so reading in this order misses neither.
	batches, unsent, err := b.earlierBatches(ctx, items)
	if err != nil {
		return nil, err
	}
	var fresh []BatchItem
	for _, item := range unsent {
		switch found, err := b.answerFromJournal(item.Key); {
		case err != nil:
			return nil, err
		case found:
		case b.session.Batch:
			fresh = append(fresh, item)
		default:
			b.answer(item.Key, BatchResult{}, errNotBatched)
		}
	}
	if b.maxQueued > 0 { // the others wait for the next round
		fresh = fresh[:min(len(fresh), b.maxQueued)]
	}
	fresh, err = b.withoutRefused(ctx, fresh)
	if err != nil {
		return nil, err
	}
	for _, part := range b.split(fresh) {
		batch, err := b.submit(ctx, part)
		if err != nil {
			return nil, err
		}
		batches = append(batches, batch)
	}
	return batches, nil
}

// answerFromJournal answers the request with a key, if its result is kept.
func (b *batcher) answerFromJournal(key string) (found bool, err error) {
	kept, found, err := b.session.Journal.Result(b.endpoint, key)
	if !found {
		return false, err
	}
	var result BatchResult
	if err := json.Unmarshal([]byte(kept), &result); err != nil {
		return false, err
	}
	b.answer(key, result, nil)
	return true, nil
}

// pendingBatches returns the batches that have not been collected.
func (b *batcher) pendingBatches(ctx context.Context) ([]*Batch, error) {
	kept, err := b.session.Journal.Batches(ctx, b.endpoint)
	batches := make([]*Batch, len(kept))
	for i, text := range kept {
		err = cmp.Or(err, json.Unmarshal([]byte(text), &batches[i]))
	}
	return batches, err
}

// earlierBatches returns those in the journal that hold any of the items, and the items that none holds.
func (b *batcher) earlierBatches(
	ctx context.Context,
	items []BatchItem,
) (batches []*Batch, fresh []BatchItem, err error) {
	journal, err := b.pendingBatches(ctx)
	if err != nil {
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
		if err := b.recoverID(ctx, batch); err != nil {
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

// recoverID finds out whether a batch with no id was created before its process ended, and forgets it if it was not.
func (b *batcher) recoverID(ctx context.Context, batch *Batch) error {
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
	return b.saveBatch(batch)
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
	if err := b.saveBatch(batch); err != nil {
		return nil, err
	}
	err := b.control.Do(ctx, func(ctx context.Context) (err error) {
		batch.File, err = b.api.Upload(ctx, batch, items)
		return err
	})
	if err = cmp.Or(err, b.saveBatch(batch)); err != nil {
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
	return batch, cmp.Or(b.saveBatch(batch), err)
}

// collect keeps all the results of a batch that has ended, and hands out those that are waited for.
func (b *batcher) collect(ctx context.Context, batch *Batch) (ended bool, err error) {
	var results map[string]BatchResult
	misses := 0
	err = b.control.Do(ctx, func(ctx context.Context) (err error) {
		results, err = b.api.Results(ctx, batch)
		if errors.Is(err, ErrNotThere) && misses < maxNotFound {
			misses++
			return call.Retry(err, 0)
		}
		return err
	})
	isRefused := errors.As(err, new(BatchRefusal))
	switch {
	case errors.Is(err, ErrQueueFull) && len(batch.Keys) > 1 && b.session.Batch: // its items still wait
		b.maxQueued = (len(batch.Keys) + 1) / 2
		return true, b.forget(ctx, batch)
	case isRefused && b.session.Batch:
		return true, errors.Join(err, b.forget(ctx, batch))
	case isRefused, errors.Is(err, ErrNotThere): // its items are tried again, unless another process has kept them
	case err != nil || results == nil:
		return false, err
	}
	if err := b.saveResults(batch, results); err != nil {
		return false, err
	}
	// The requests come last, since the session may end as soon as they are answered.
	if err := b.forget(ctx, batch); err != nil {
		return false, err
	}
	for _, key := range batch.Keys {
		if found, err := b.answerFromJournal(key); err != nil {
			return false, err
		} else if !found {
			b.answer(key, BatchResult{}, nil)
		}
	}
	return true, nil
}

// saveResults saves a result for every item, so that each process numbers a request's tries alike.
func (b *batcher) saveResults(batch *Batch, results map[string]BatchResult) error {
	kept := make(map[string]string, len(batch.Keys))
	for _, key := range batch.Keys {
		result := results[key]
		result.Body = b.session.Redact(result.Body)
		encoded, err := json.Marshal(result)
		if err != nil {
			return err
		}
		kept[key] = string(encoded)
	}
	return b.session.Journal.SaveResults(b.endpoint, batch.Started, kept)
}

// A BatchRefusal is a provider's reason for failing a whole batch before it began.
type BatchRefusal string

func (r BatchRefusal) Error() string { return "the provider refused the batch: " + string(r) }

// saveBatch puts a batch in the journal as it is now.
func (b *batcher) saveBatch(batch *Batch) error {
	encoded, err := json.Marshal(batch)
	if err != nil {
		return err
	}
	return b.session.Journal.SaveBatch(b.endpoint, batch.Token, batch.Started, string(encoded))
}

func (b *batcher) forget(ctx context.Context, batch *Batch) error {
	const longestRemoval = time.Minute
	limited, cancel := context.WithTimeout(ctx, longestRemoval)
	defer cancel()
	if err := b.api.Remove(limited, batch); ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil && !errors.Is(err, ErrNotThere) {
		b.session.Warnf("The files of the batch %s could not be deleted at the provider; delete them there.", batch.Token)
	}
	return b.session.Journal.RemoveBatch(b.endpoint, batch.Token)
}

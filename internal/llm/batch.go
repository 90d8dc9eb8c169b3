package llm

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/gavel-eval/gavel/internal/call"
)

// A BatchAPI is a backend that can also take many requests at once, to answer within a day at half the price.
// Each method makes one attempt, and marks its error as a [Backend] does.
type BatchAPI interface {
	Backend
	// Limits are those of one batch.
	Limits() (requests, bytes int)
	// Body returns a request as a batch holds it, and Read what its result says.
	Body(*Request) ([]byte, error)
	Read(BatchResult) (*Reply, error)

	// Upload stores the items ahead of the batch, where the API wants that, and returns the file's id or "".
	Upload(ctx context.Context, b *Batch, items []BatchItem) (string, error)
	// Create starts a batch, and returns its id. Find returns the id of one that may have been created, or "".
	Create(ctx context.Context, b *Batch, items []BatchItem) (string, error)
	Find(ctx context.Context, b *Batch) (string, error)
	// Results returns nil while the batch is under way. Afterwards it lacks the items that expired.
	Results(ctx context.Context, b *Batch) (map[string]BatchResult, error)
	// Remove deletes what the provider keeps of a batch that has ended.
	Remove(ctx context.Context, b *Batch) error
}

// ErrNotThere is in the error of a request for a batch or a file that the provider does not have.
var ErrNotThere = errors.New("the server has no such batch, or no batch API")

// ErrQueueFull is in the refusal of a batch that has more tokens than the account may have waiting.
var ErrQueueFull = errors.New("the account's limit of enqueued tokens is reached")

// A Batch is what is kept of one, so that another process can collect it.
type Batch struct {
	// Token is Gavel's own name for it, which is known before ID is.
	Token   string    `json:"token"`
	Started time.Time `json:"started"`
	File    string    `json:"file,omitempty"`
	ID      string    `json:"id,omitempty"`
	// Keys are those of its items.
	Keys []string `json:"keys"`
}

// A BatchItem is one request. Its key is a fingerprint, so that the same request has it in every process.
type BatchItem struct {
	Key  string
	Body []byte
}

// A BatchResult is the reply to one item, as HTTP would have given it. An item that got none has no status.
type BatchResult struct {
	Status int    `json:"status"`
	Body   string `json:"body"`
}

// A Journal keeps a suite's batches, and then their results, for whichever command comes to need them. An endpoint is a
// hash of the address and the model.
type Journal interface {
	// Lock lets one process at a time decide what to send.
	Lock(ctx context.Context, endpoint string) (unlock func(), err error)
	// Batches returns the JSON of those that have not been collected.
	Batches(ctx context.Context, endpoint string) ([]string, error)
	SaveBatch(endpoint, token string, started time.Time, batch string) error
	RemoveBatch(endpoint, token string) error

	// Keys returns those of the results that are kept.
	Keys(ctx context.Context, endpoint string) ([]string, error)
	// SaveResults keeps the results, by key, of a batch that started at a time.
	SaveResults(endpoint string, started time.Time, results map[string]string) error
	Result(endpoint, key string) (result string, found bool, err error)
	// Use marks a result as used. Spend hides from later commands the results with these keys and, once no batch is left,
	// all the used ones.
	Use(endpoint, key string) error
	Spend(endpoint string, keys []string) error
}

// UseBatches has the client collect the results that earlier batches hold for it. Where the session asks for batches, its
// other calls go into new ones.
func (c *Client) UseBatches() error {
	s := c.session
	if s.Journal == nil || c.backend == nil {
		return nil
	}
	api, ok := c.backend.(BatchAPI)
	provider, _ := c.config.Split()
	if !ok || !slices.Contains([]string{"openai", "openai-responses", "anthropic", "gemini"}, provider) {
		if s.Batch {
			s.Warnf("%s has no batch API that Gavel speaks, so it was called as usual, at the full price.", c.config.Model)
		}
		return nil
	}
	b := s.batcherFor(c, api)
	if s.Batch {
		c.backend, b.isNeeded = b, true
		return nil
	}
	held, err := b.heldKeys(s.alive)
	if len(held) > 0 {
		c.backend, b.isNeeded = &collector{batcher: b, held: held, live: c.backend}, true
	}
	return err
}

// IsBatched reports whether the client's calls wait for a batch.
func (c *Client) IsBatched() bool {
	_, isBatched := c.backend.(*batcher)
	return isBatched
}

// discount is the share of the list price that a call costs.
func discount(inBatch bool) float64 {
	if inBatch {
		return 0.5
	}
	return 1
}

// batchAttempts is how many batches a request may join before its failure is final.
const batchAttempts = 3

// inBatches is [call.Caller.Do] for attempts that each take a batch, and so need no pace or time-out.
func inBatches(ctx context.Context, attempt func(context.Context) error) (err error) {
	for range batchAttempts {
		err = attempt(ctx)
		if !call.IsRetryable(err) {
			return err
		}
	}
	return call.ServerFault(err)
}

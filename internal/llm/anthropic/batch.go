package anthropic

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/llm/wire"
)

// batches implements [llm.BatchAPI].
type batches struct{ *wire.Backend }

func (b batches) path() string { return b.Path + "/batches" }

func (batches) Limits() (requests, bytes int) { return 100_000, 240_000_000 }

func (batches) Upload(context.Context, *llm.Batch, []llm.BatchItem) (string, error) { return "", nil }

func (b batches) Create(ctx context.Context, _ *llm.Batch, items []llm.BatchItem) (string, error) {
	requests := make([]object, len(items))
	for i, item := range items {
		requests[i] = object{"custom_id": item.Key, "params": json.RawMessage(item.Body)}
	}
	reply, err := b.Post(ctx, b.path(), object{"requests": requests})
	return reply.Get("id").Str, err
}

// Find goes by time and size, since a batch here can carry no name. Another's batch would only cost a wait, as
// results are matched by their keys.
func (b batches) Find(ctx context.Context, batch *llm.Batch) (id string, err error) {
	page, err := b.Get(ctx, b.path(), "limit=1000")
	nearest := 30 * time.Minute
	for _, listed := range page.Get("data").Array() {
		size := wire.Count(listed.Get("request_counts"), "processing", "succeeded", "errored", "canceled", "expired")
		after := listed.Get("created_at").Time().Sub(batch.Started)
		if size == len(batch.Keys) && after > -time.Minute && after.Abs() < nearest { // clocks differ a little
			id, nearest = listed.Get("id").Str, after.Abs()
		}
	}
	return id, err
}

// statuses gives the HTTP status of each kind of error that another try would not mend.
var statuses = map[string]int{
	"invalid_request_error": http.StatusBadRequest, "authentication_error": http.StatusUnauthorized,
	"billing_error": http.StatusPaymentRequired, "permission_error": http.StatusForbidden,
	"not_found_error": http.StatusNotFound, "request_too_large": http.StatusRequestEntityTooLarge,
}

func (b batches) Results(ctx context.Context, batch *llm.Batch) (map[string]llm.BatchResult, error) {
	state, err := b.Get(ctx, b.path()+"/"+batch.ID, "")
	if state.Get("processing_status").Str != "ended" {
		return nil, err
	}
	// The reply names an address for them too, but a key goes only where the suite says.
	lines, err := b.Fetch(ctx, wire.Exchange{Method: http.MethodGet, Path: b.path() + "/" + batch.ID + "/results"})
	if err != nil {
		return nil, err
	}
	results := map[string]llm.BatchResult{}
	for line := range strings.Lines(lines) {
		switch key, result := gjson.Get(line, "custom_id").Str, gjson.Get(line, "result"); result.Get("type").Str {
		case "succeeded":
			results[key] = llm.BatchResult{Status: http.StatusOK, Body: result.Get("message").Raw}
		case "errored":
			status := cmp.Or(statuses[result.Get("error.error.type").Str], http.StatusInternalServerError)
			results[key] = llm.BatchResult{Status: status, Body: result.Get("error").Raw}
		}
	}
	return results, nil
}

// Remove leaves alone a batch that is not Gavel's.
func (b batches) Remove(ctx context.Context, batch *llm.Batch) error {
	if batch.ID == "" {
		return nil
	}
	results, err := b.Results(ctx, batch)
	if !slices.ContainsFunc(batch.Keys, func(key string) bool { return results[key].Status != 0 }) {
		return err
	}
	return b.Delete(ctx, b.path()+"/"+batch.ID)
}

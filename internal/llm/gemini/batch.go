package gemini

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"

	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/llm/wire"
)

// batches implements [llm.BatchAPI], with the requests in the batch itself.
type batches struct {
	*wire.Backend
	root, model string
}

func (batches) Limits() (requests, bytes int) { return 50_000, 19_000_000 }

func (batches) Upload(context.Context, *llm.Batch, []llm.BatchItem) (string, error) { return "", nil }

func (b batches) Create(ctx context.Context, batch *llm.Batch, items []llm.BatchItem) (string, error) {
	requests := make([]object, len(items))
	for i, item := range items {
		requests[i] = object{"request": json.RawMessage(item.Body), "metadata": object{"key": item.Key}}
	}
	input := object{"requests": object{"requests": requests}}
	reply, err := b.Post(ctx, b.root+"/"+b.model+":batchGenerateContent", object{
		"batch": object{"displayName": batch.Token, "inputConfig": input},
	})
	return reply.Get("name").Str, err
}

func (b batches) Find(ctx context.Context, batch *llm.Batch) (string, error) {
	for query := "pageSize=100"; ; {
		page, err := b.Get(ctx, b.root+"/batches", query)
		found := page.Get(`operations.#(metadata.displayName=="` + batch.Token + `").name`).Str
		next := page.Get("nextPageToken").Str
		if found != "" || next == "" || err != nil {
			return found, err
		}
		query = "pageSize=100&pageToken=" + url.QueryEscape(next)
	}
}

// statuses gives the HTTP status of each of Google's codes that another try would not mend.
var statuses = map[int64]int{3: http.StatusBadRequest, 5: http.StatusNotFound, 7: http.StatusForbidden}

func (b batches) Results(ctx context.Context, batch *llm.Batch) (map[string]llm.BatchResult, error) {
	operation, err := b.Get(ctx, b.root+"/"+batch.ID, "")
	switch operation.Get("metadata.state").Str {
	case "BATCH_STATE_SUCCEEDED", "BATCH_STATE_EXPIRED", "BATCH_STATE_CANCELLED":
	case "BATCH_STATE_FAILED":
		return nil, llm.BatchRefusal(operation.Get("error.message").Str)
	default:
		return nil, err
	}
	results := map[string]llm.BatchResult{}
	for _, item := range operation.Get("metadata.output.inlinedResponses.inlinedResponses").Array() {
		result := llm.BatchResult{Status: http.StatusOK, Body: item.Get("response").Raw}
		if fault := item.Get("error"); fault.IsObject() {
			result = llm.BatchResult{
				Status: cmp.Or(statuses[fault.Get("code").Int()], http.StatusInternalServerError),
				Body:   item.Raw,
			}
		}
		results[item.Get("metadata.key").Str] = result
	}
	return results, nil
}

func (b batches) Remove(ctx context.Context, batch *llm.Batch) error {
	if batch.ID == "" {
		return nil
	}
	return b.Delete(ctx, b.root+"/"+batch.ID)
}

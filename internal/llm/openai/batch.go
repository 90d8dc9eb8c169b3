package openai

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/llm/wire"
)

// batches implements [llm.BatchAPI] for one of the API's endpoints.
type batches struct {
	*wire.Backend
	root, endpoint string
}

func (*batches) Limits() (requests, bytes int) { return 50_000, 190_000_000 }

func (b *batches) Upload(ctx context.Context, batch *llm.Batch, items []llm.BatchItem) (string, error) {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	// Writing to memory cannot fail. The file expires by itself if Gavel is killed before it learns the id.
	_ = form.WriteField("purpose", "batch")
	_ = form.WriteField("expires_after[anchor]", "created_at")
	_ = form.WriteField("expires_after[seconds]", strconv.Itoa(3*24*60*60))
	file, _ := form.CreateFormFile("file", batch.Token+".jsonl")
	for _, item := range items {
		fmt.Fprintf(file, `{"custom_id":%q,"method":"POST","url":%q,"body":%s}`+"\n", item.Key, "/v1"+b.endpoint, item.Body)
	}
	_ = form.Close()
	upload := wire.Exchange{
		Method: http.MethodPost,
		Path:   b.root + "/files",
		Type:   form.FormDataContentType(),
		Body:   body.Bytes(),
	}
	reply, err := b.Fetch(ctx, upload)
	return gjson.Get(reply, "id").Str, err
}

func (b *batches) Create(ctx context.Context, batch *llm.Batch, _ []llm.BatchItem) (string, error) {
	reply, err := b.Post(ctx, b.root+"/batches", wire.Object{
		"input_file_id":     batch.File,
		"endpoint":          "/v1" + b.endpoint,
		"completion_window": "24h",
		"metadata":          wire.Object{"gavel": batch.Token},
	})
	return reply.Get("id").Str, err
}

func (b *batches) Find(ctx context.Context, batch *llm.Batch) (string, error) {
	for query := "limit=100"; ; {
		page, err := b.Get(ctx, b.root+"/batches", query)
		found := page.Get(`data.#(metadata.gavel=="` + batch.Token + `").id`).Str
		oldest := page.Get("data|@reverse|0")
		if found != "" || err != nil || !page.Get("has_more").Bool() ||
			oldest.Get("created_at").Int() < batch.Started.Add(-time.Hour).Unix() {
			return found, err
		}
		query = "limit=100&after=" + url.QueryEscape(oldest.Get("id").Str)
	}
}

func (b *batches) Results(ctx context.Context, batch *llm.Batch) (map[string]llm.BatchResult, error) {
	state, err := b.Get(ctx, b.root+"/batches/"+batch.ID, "")
	switch status := state.Get("status").Str; {
	case status == "failed" && state.Get("errors.data.0.code").Str == "token_limit_exceeded":
		return nil, fmt.Errorf("%w: %w", llm.ErrQueueFull, llm.BatchRefusal(state.Get("errors.data.0.message").Str))
	case status == "failed":
		return nil, llm.BatchRefusal(state.Get("errors.data.0.message").Str)
	case !slices.Contains([]string{"completed", "expired", "cancelled"}, status):
		return nil, err
	}
	results := map[string]llm.BatchResult{}
	for _, file := range resultFiles(state) {
		lines, err := b.Fetch(ctx, wire.Exchange{Method: http.MethodGet, Path: b.root + "/files/" + file + "/content"})
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(lines) {
			if response := gjson.Get(line, "response"); response.IsObject() {
				results[gjson.Get(line, "custom_id").Str] = llm.BatchResult{
					Status: int(response.Get("status_code").Int()),
					Body:   response.Get("body").Raw,
				}
			}
		}
	}
	return results, nil
}

func resultFiles(state gjson.Result) []string {
	files := []string{state.Get("output_file_id").Str, state.Get("error_file_id").Str}
	return slices.DeleteFunc(files, func(id string) bool { return id == "" })
}

func (b *batches) Remove(ctx context.Context, batch *llm.Batch) (err error) {
	var files []string
	if batch.ID != "" {
		var state gjson.Result
		state, err = b.Get(ctx, b.root+"/batches/"+batch.ID, "")
		files = resultFiles(state)
	}
	if batch.File != "" {
		files = append(files, batch.File)
	}
	for _, file := range files {
		err = errors.Join(err, b.Delete(ctx, b.root+"/files/"+file))
	}
	return err
}

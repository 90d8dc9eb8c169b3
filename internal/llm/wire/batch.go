package wire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/llm"
)

// largestResults bounds what is read of one batch, in bytes.
const largestResults = 1 << 30

// Fetch makes one attempt at a request that is about a batch. Its error is marked as that of [Backend.Send] is.
func (b *Backend) Fetch(ctx context.Context, e Exchange) (string, error) {
	resp, err := b.do(ctx, e)
	if status, ok := errors.AsType[*call.StatusError](err); ok {
		if status.Status == http.StatusNotFound {
			return "", fmt.Errorf("%w: %w", llm.ErrNotThere, newFault(status))
		}
		_, err = b.failure(status)
		return "", cmp.Or(err, error(status))
	}
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	var body strings.Builder
	n, err := io.Copy(&body, io.LimitReader(resp.Body, largestResults+1))
	switch {
	case err != nil:
		return "", call.Retry(fmt.Errorf("%w: %w", call.ErrBrokeOff, err), 0)
	case n > largestResults:
		return "", fmt.Errorf("the batch's results are larger than the limit of %d MB", largestResults>>20)
	}
	return body.String(), nil
}

// Get is [Backend.Fetch] for a reply in JSON.
func (b *Backend) Get(ctx context.Context, path, query string) (gjson.Result, error) {
	body, err := b.Fetch(ctx, Exchange{Method: http.MethodGet, Path: path, Query: query})
	return gjson.Parse(body), err
}

// Post is [Backend.Fetch] for a request and a reply in JSON.
func (b *Backend) Post(ctx context.Context, path string, request Object) (gjson.Result, error) {
	body, err := Marshal(request)
	if err != nil {
		return gjson.Result{}, err
	}
	reply, err := b.Fetch(ctx, Exchange{Method: http.MethodPost, Path: path, Body: body})
	return gjson.Parse(reply), err
}

// Delete removes what is at a path, unless it is gone already.
func (b *Backend) Delete(ctx context.Context, path string) error {
	if _, err := b.Fetch(ctx, Exchange{Method: http.MethodDelete, Path: path}); !errors.Is(err, llm.ErrNotThere) {
		return err
	}
	return nil
}

// Body implements [llm.BatchAPI].
func (b *Backend) Body(req *llm.Request) ([]byte, error) { return b.Encode(req) }

// Read implements [llm.BatchAPI].
func (b *Backend) Read(result llm.BatchResult) (*llm.Reply, error) {
	if result.Status == http.StatusOK {
		return b.decode([]byte(result.Body), nil)
	}
	return b.failure(&call.StatusError{Status: result.Status, Body: []byte(result.Body), Message: result.Body})
}

package mcp_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/mcp"
)

func TestAServerOverHTTP(t *testing.T) {
	const key = "sk-shop-0123456789"
	type order struct {
		ID int `json:"id"`
	}
	shop := sdk.NewServer(&sdk.Implementation{Name: "shop"}, nil)
	sdk.AddTool(
		shop,
		&sdk.Tool{Name: "find"},
		func(_ context.Context, _ *sdk.CallToolRequest, o order) (*sdk.CallToolResult, order, error) {
			return nil, o, nil
		},
	)
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return shop }, nil)
	var isDown atomic.Bool
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if given := r.Header.Get("Authorization"); given != "Bearer "+key || isDown.Load() {
			http.Error(w, "refused "+given, http.StatusServiceUnavailable)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	defer site.Close()
	cfg := mcp.Config{URL: site.URL, Headers: map[string]string{"Authorization": "Bearer ${KEY}"}}
	server, err := mcp.Open(cfg, t.TempDir(), mcp.Options{Env: config.EnvOf("KEY=" + key)})
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()

	if tools, err := server.Tools(t.Context()); err != nil || !strings.Contains(string(tools[0].Parameters), `"id"`) {
		t.Fatalf("got %v, %v", tools, err)
	}
	if told, err := server.Call(t.Context(), "find", []byte(`{"id": "x"}`)); err != nil || !told.IsError {
		t.Errorf("with wrong arguments, got %+v, %v", told, err)
	}
	isDown.Store(true)
	if _, err := server.Call(t.Context(), "find", []byte(`{"id": 1}`)); err == nil || strings.Contains(err.Error(), key) {
		t.Errorf("in an outage, got %v", err)
	}
	isDown.Store(false)
	if told, err := server.Call(t.Context(), "find", []byte(`{"id": 12}`)); err != nil || told.Content != `{"id":12}` {
		t.Errorf("after it, got %+v, %v", told, err)
	}
}

func TestRepliesPastALimitAreErrors(t *testing.T) {
	for _, asJSON := range []bool{true, false} {
		shop := sdk.NewServer(&sdk.Implementation{Name: "shop"}, nil)
		shop.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
			page := 0
			return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
				switch method {
				case "tools/list":
					page++
					tool := &sdk.Tool{Name: "find", InputSchema: map[string]any{"type": "object"}}
					return &sdk.ListToolsResult{Tools: slices.Repeat([]*sdk.Tool{tool}, 4000), NextCursor: strconv.Itoa(page)}, nil
				case "tools/call":
					return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: strings.Repeat("x", 17<<20)}}}, nil
				}
				return next(ctx, method, req)
			}
		})
		options := &sdk.StreamableHTTPOptions{JSONResponse: asJSON}
		site := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return shop }, options))
		t.Cleanup(site.Close)
		server, err := mcp.Open(mcp.Config{URL: site.URL}, t.TempDir(), mcp.Options{})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = server.Close() })
		if _, err := server.Tools(t.Context()); err == nil || !strings.Contains(err.Error(), "limit of 10000") {
			t.Errorf("an endless list of tools gave %v", err)
		}
		if _, err := server.Call(t.Context(), "find", []byte(`{}`)); err == nil || !strings.Contains(err.Error(), "16") {
			t.Errorf("as JSON %v, a large result gave %v", asJSON, err)
		} else {
			t.Log(err)
		}
	}
}

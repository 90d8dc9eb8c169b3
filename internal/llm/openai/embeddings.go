package openai

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/llm/wire"
)

// embeddings speaks the API at root.
func embeddings(conn llm.Connection, root, keyHeader string) (llm.Backend, error) {
	return wire.Connect(conn, wire.Format{
		Path:      root + "/embeddings",
		KeyHeader: keyHeader,
		NotFound:  "check the embedder's name, and base_url if it is set",
		Encode: func(req *llm.Request) ([]byte, error) {
			return wire.Marshal(conn.Params, wire.Object{"model": conn.Model, "input": req.Embed, "encoding_format": "float"})
		},
		Decode: func(root gjson.Result) (*llm.Reply, error) {
			items := root.Get("data").Array()
			slices.SortStableFunc(items, func(a, b gjson.Result) int { return int(a.Get("index").Int() - b.Get("index").Int()) })
			lists := make([]string, len(items))
			for i, item := range items {
				lists[i] = item.Get("embedding").Raw
			}
			return wire.Vectors(gjson.Parse("["+strings.Join(lists, ",")+"]"), wire.Count(root, "usage.prompt_tokens"))
		},
	})
}

package openai

import (
	"encoding/json"
	"net/url"
	"testing"

	"github.com/gavel-eval/gavel/internal/llm"
)

func TestOpenRouterIsToldToKeepPromptsWhole(t *testing.T) {
	for _, test := range []struct {
		host   string
		params map[string]any
		want   string
	}{
		{"openrouter.ai", map[string]any{"seed": 1}, `{"plugins":[{"enabled":false,"id":"context-compression"}],"seed":1}`},
		{"openrouter.ai", map[string]any{"plugins": []any{}}, `{"plugins":[]}`},
		{"llm.example", map[string]any{"seed": 1}, `{"seed":1}`},
	} {
		conn := withWholePrompts(llm.Connection{BaseURL: &url.URL{Host: test.host}, Params: test.params})
		if got, _ := json.Marshal(conn.Params); string(got) != test.want {
			t.Errorf("%s gets %s, want %s", test.host, got, test.want)
		}
	}
}

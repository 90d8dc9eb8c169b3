package openai

import (
	"maps"
	"strings"

	"github.com/gavel-eval/gavel/internal/llm"
)

// withWholePrompts tells OpenRouter to refuse a prompt that is too long. It would otherwise drop the middle, and a
// judge would grade what is left. The user's own plugins stand.
func withWholePrompts(conn llm.Connection) llm.Connection {
	if strings.EqualFold(conn.BaseURL.Hostname(), "openrouter.ai") {
		params := map[string]any{"plugins": []any{map[string]any{"id": "context-compression", "enabled": false}}}
		maps.Copy(params, conn.Params)
		conn.Params = params
	}
	return conn
}

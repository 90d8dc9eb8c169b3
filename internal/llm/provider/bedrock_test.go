package provider

import (
	"encoding/pem"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/testkit/fake"
)

func TestBedrockTakesEachModelToItsAPI(t *testing.T) {
	const chat, openAI = "/v1/chat/completions", "/openai/v1/chat/completions"
	for _, test := range [][3]string{
		{"openai.gpt-oss-120b", "", chat},
		{"qwen.qwen3-32b", "", chat},
		{"deepseek.v3.2", "", chat},
		{"google.gemma-3-27b-it", "", chat},
		{"google.gemma-4-31b", "", openAI},
		{"openai.gpt-5.4", "", openAI},
		{"xai.grok-4.3", "", openAI},
		{"anthropic.claude-sonnet-5-5", "", "/anthropic/v1/messages"},
		{"amazon.nova-pro-v1:0", "", "/model/amazon.nova-pro-v1%3A0/converse"},
		{"openai.gpt-oss-120b-1:0", "", "/model/openai.gpt-oss-120b-1%3A0/converse"},
		{"eu.anthropic.claude-sonnet-5-5", "", "/model/eu.anthropic.claude-sonnet-5-5/converse"},
		{"eu.anthropic.claude-sonnet-5-5", "/anthropic", "/anthropic/v1/messages"},
		{"arn:aws:bedrock:r:1:profile/a", "/proxy", "/proxy/model/arn%3Aaws%3Abedrock%3Ar%3A1%3Aprofile%2Fa/converse"},
	} {
		r := setUp(t, call.Options{})
		address := strings.TrimSuffix(r.url, "/v1") + test[1]
		complete(t, r.open(t, llm.Config{Model: "bedrock:" + test[0], BaseURL: address, APIKeyEnv: "KEY"}), ask("Hi"))
		if sent := r.Requests()[0]; sent.URL != test[2] {
			t.Errorf("%q went to %s", test, sent.URL)
		}
	}
}

func TestConverseGetsRolesInTurnAndTheToolsOfAHistory(t *testing.T) {
	r := setUp(t, call.Options{})
	complete(
		t,
		r.open(t, llm.Config{Model: "bedrock:meta.llama", APIKeyEnv: "KEY"}),
		&llm.Request{Messages: []eval.Message{
			{Role: eval.User, Content: "Where is it?"},
			{Role: eval.Assistant, Content: " ", ToolCalls: []eval.ToolCall{{Name: "track"}, {Name: "track"}}},
			{Role: eval.Tool, Content: "down", IsError: true},
			{Role: eval.Tool, Content: "lost"},
			{Role: eval.User, Content: "Refund it."},
		}},
	)
	sent := r.Requests()[0]
	got := sent.Get("[messages.#.role,messages.#.content.#,toolConfig.tools.#.toolSpec.name]").Raw
	if got != `[["user","assistant","user"],[1,2,3],["track"]]` || strings.Contains(sent.Body, `"status"`) {
		t.Errorf("sent %s", sent.Body)
	}
}

func TestAPrivateAuthority(t *testing.T) {
	server := httptest.NewTLSServer(fake.New(fake.Config{}))
	t.Cleanup(server.Close)
	cfg := llm.Config{Model: "bedrock:amazon.nova", BaseURL: server.URL, APIKeyEnv: "KEY"}
	_, err := setUp(t, call.Options{}).open(t, cfg).Complete(t.Context(), ask("Hi"))
	wantError(t, err, "SSL_CERT_FILE")

	bundle := filepath.Join(t.TempDir(), "bundle.pem")
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	if err := os.WriteFile(bundle, authority, 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("AWS_CA_BUNDLE", bundle)
	complete(t, setUp(t, call.Options{}).open(t, cfg), ask("Hi"))
}

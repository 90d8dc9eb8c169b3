//go:build linux

package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/testkit/traced"
)

func TestInitFitsTheSuiteToAService(t *testing.T) {
	t.Parallel()
	for name, reply := range map[string]struct{ kind, body, want string }{
		"text": {"text/plain", "It has shipped.", "traces: {listen:"},
		"own shape": {
			"application/json",
			`{"id": "a-long-identifier-of-the-request", "data": {"reply": "It has shipped.", "sources": [{"id": "a", "text": "A"}]}}`,
			"paths: {answer: data.reply, documents: data.sources}",
		},
		"named events": {
			"text/event-stream",
			"event: token\ndata: {\"delta\": \"It has \"}\n\nevent: token\ndata: {\"delta\": \"shipped.\"}\n\n",
			"events: {answer: token}\n  paths: {answer: delta}",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFolder(t, nil)
			listen, err := traced.FreeAddress()
			f.check(err)
			app := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if body, _ := io.ReadAll(r.Body); !gjson.GetBytes(body, "message").Exists() {
					http.Error(w, `{"detail": [{"type": "missing", "loc": ["body", "message"]}]}`, http.StatusUnprocessableEntity)
					return
				}
				root := traced.Root(r.Header.Get("traceparent"))
				_ = traced.Export(listen, "", root, root.Tool("find", "{}", "shipped"), root.Model("Q", "It has shipped."))
				w.Header().Set("Content-Type", reply.kind)
				_, _ = io.WriteString(w, reply.body)
			}))
			defer app.Close()
			f.expect(
				f.command("gavel", "init", "--http", app.URL, "--judge=none", "--ask=Q", "--listen", listen), 0, "1 tool call",
			)
			if suite := f.read("gavel.yaml"); !strings.Contains(suite, reply.want) {
				t.Errorf("want %q in:\n%s", reply.want, suite)
			}
			f.write("cases.yaml", `
- {input: A, bucket: happy_path, expected: {must_call: [find], must_mention: [It has shipped]}}
- {input: B, bucket: out_of_scope}
- {input: C, bucket: adversarial}`)
			f.gavel(0, "run", "--bucket=happy_path")
		})
	}
}

func TestInitWritesTheSuiteOfAServiceThatIsDown(t *testing.T) {
	t.Parallel()
	f := newFolder(t, nil)
	down, err := traced.FreeAddress()
	f.check(err)
	f.expect(
		f.command("gavel", "init", "--http", "http://"+down, "--judge=none", "--ask=Q", "--listen=127.0.0.1:0"),
		0, "The service gave no answer",
	)
	f.gavel(0, "lint")
}

package target

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/testkit/traced"
)

func TestACredentialInATraceIsNeitherKeptNorPassed(t *testing.T) {
	listen, err := traced.FreeAddress()
	if err != nil {
		t.Fatal(err)
	}
	settings := `{http: {url: "${URL}", headers: {Authorization: "Bearer ${APP_KEY}"}}, traces: {listen: "` + listen + `"}}`
	app, _ := serve(t, settings, func(w http.ResponseWriter, r *http.Request) {
		root := traced.Root(r.Header.Get("traceparent"))
		_ = traced.Export(listen, "", root, root.Tool("post", appKey, "sent"), root.Model("Q", "A"))
		_, _ = io.WriteString(w, "A")
	})
	_, err = app.Answer(t.Context(), &eval.Case{Input: eval.Ask("Q")}, 1)
	broken, ok := errors.AsType[eval.Unfinished](err)
	if !ok || len(broken.SoFar.ToolCalls) != 1 || strings.Contains(asJSON(broken.SoFar), "SECRET") {
		t.Errorf("got %v, with %s", err, asJSON(broken.SoFar))
	}
}

package judge

import (
	"context"
	"testing"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/llm"
)

func TestGoFunctionIsCachedOnlyUnderAVersion(t *testing.T) {
	session, err := llm.NewSession(call.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	identities := map[string]bool{}
	for _, version := range []string{"", "1", "2"} {
		m, err := Config{
			Version: version,
			Func:    func(_ context.Context, prompt string) (string, error) { return prompt, nil },
		}.Open(
			session,
			"",
		)
		if err != nil || (m.Identity == "") != (version == "") || identities[m.Identity] {
			t.Fatalf("version %q: identity %q, %v", version, m.Identity, err)
		}
		identities[m.Identity] = true
		reply, err := m.Model.Complete(t.Context(), &llm.Request{System: "Rubric", Messages: eval.Ask("Answer")})
		if err != nil || reply.Text != "Rubric\n\nAnswer" || reply.Usage.Priced() {
			t.Errorf("got %+v, %v", reply, err)
		}
	}
}

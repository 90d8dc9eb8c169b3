//go:build unix

package bench

import (
	"os/exec"
	"testing"

	"github.com/gavel-eval/gavel/bench/internal/rig"
	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/script"
	"github.com/gavel-eval/gavel/internal/target"
)

// BenchmarkFunctionTarget calls a warm function that does no work, one call at a time, so all of the
// time is Gavel's: from the case to the answer record.
func BenchmarkFunctionTarget(b *testing.B) {
	const calls = 2000
	for _, app := range []struct {
		name, program, file, code string
		source                    script.Source
	}{
		{"python", "python3", "app.py", `def f(question): return {"text": question, "documents": [{"id": "a", "text": question}]}`, script.Source{Python: "app:f"}},
		{"python_async", "python3", "app.py", `async def f(question): return question`, script.Source{Python: "app:f"}},
		{"node", "node", "app.mjs", `export const f = (question) => ({text: question, documents: [{id: "a", text: question}]})`, script.Source{Node: "app.mjs:f"}},
	} {
		b.Run(app.name, func(b *testing.B) {
			if _, err := exec.LookPath(app.program); err != nil {
				b.Skipf("needs %s", app.program)
			}
			dir, session := b.TempDir(), must(llm.NewSession(call.Options{}))
			defer session.Close()
			write(b, dir, app.file, app.code)
			function := must(must(target.Load(target.Config{Source: app.source}, dir)).Open(session, nil))
			c := &eval.Case{ID: "a", Input: eval.Ask(rig.Case(1))}
			call := func() {
				if a := must(function.Answer(b.Context(), c, 1)); a.Text != c.Question() {
					b.Fatalf("got %q", a.Text)
				}
			}
			call()
			for b.Loop() {
				for range calls {
					call()
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N*calls), "ms/call")
		})
	}
}

//go:build unix

package bench

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// BenchmarkExplain explains 10,000 failures among 12,000 cases. A tool's error causes half of them, and
// code finds no cause for the rest. Grouping by meaning may make one call for ten failures that it sorts.
func BenchmarkExplain(b *testing.B) {
	const cases, failures = 12_000, 10_000
	var choices []string
	for i := range 20 {
		choices = append(choices, fmt.Sprintf(`"%d":"Guesses"`, i+1))
	}
	model := server(b, fmt.Sprintf(`rules:
  - {system: name the kinds, reply: '{"kinds":[{"name":"Guesses","description":"Has no source."}]}'}
  - {system: put each failure, reply: '{%s}'}`, strings.Join(choices, ",")))
	dir := b.TempDir()
	write(b, dir, "gavel.yaml", fmt.Sprintf("cases: cases.jsonl\njudge: {model: 'openai:judge', base_url: %q}", model.URL))
	writeLines(b, dir, "cases.jsonl", cases, func(i int) string {
		call, text := `"result":"shipped"`, fmt.Sprintf("Order %d has the code c%d.", i, i)
		if i < failures {
			text = fmt.Sprintf("Order %d is on its way.", i)
		}
		if i < failures/2 {
			call = fmt.Sprintf(`"error":"401 Unauthorized (request r%d)"`, i)
		}
		return fmt.Sprintf(`{"id":"case-%d","question":"Where is order %[1]d?","locale":"en","metadata":{"shop":%d},`+
			`"expected":{"must_mention":"c%[1]d."},"answer":{"text":%[3]q,"tool_calls":[{"name":"orders",%s}]}}`, i, i%7, text, call)
	})
	measure(b, dir, 1, program("gavel", "run"))
	b.Run("code", func(b *testing.B) {
		reportCost(b, func() cost { return measure(b, dir, 0, program("gavel", "explain", "--json")) })
	})
	b.Run("meaning", func(b *testing.B) {
		var out strings.Builder
		for b.Loop() {
			out.Reset()
			cmd := program("gavel", "explain", "--json", "--by-meaning", "--no-cache")
			cmd.Stdout = &out
			measure(b, dir, 0, cmd)
		}
		calls, sorted := gjson.Get(out.String(), "usage.calls").
			Float(),
			gjson.Get(out.String(), `causes.#(name=="Guesses").count`).
				Float()
		b.ReportMetric(10*calls/sorted, "calls/10failures")
		if sorted != failures/2 || calls == 0 || 10*calls > sorted {
			b.Errorf("%v calls sorted %v failures", calls, sorted)
		}
	})
}

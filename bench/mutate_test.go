//go:build unix

package bench

import (
	"fmt"
	"testing"
)

// BenchmarkMutate mutates 10,000 cases that only checks grade. That may take as long as five regrades, and 100 MB.
func BenchmarkMutate(b *testing.B) {
	dir := b.TempDir()
	write(b, dir, "gavel.yaml", "cases: cases.jsonl\n"+
		"checks: [{max_length: 600}, {no_personal_data: {}, veto: true}, {grounded: {kinds: [prices]}}]")
	writeLines(b, dir, "cases.jsonl", 10_000, func(i int) string {
		fact := fmt.Sprintf("Order %d is on its way from Leipzig, and delivery costs €4.90.", i)
		return fmt.Sprintf(`{"id":"case-%d","question":"Where is order %[1]d?","expected":{"must_mention":"Order %[1]d "},`+
			`"answer":{"text":%[2]q,"tool_calls":[{"name":"orders","arguments":{"id":%[1]d},"result":%[2]q}]}}`, i, fact)
	})
	measure(b, dir, 0, program("gavel", "run"))
	for b.Loop() {
		regrade := measure(b, dir, 0, program("gavel", "run", "--answers", "1"))
		mutate := measure(b, dir, 0, program("gavel", "mutate", "1", "--json"))
		b.ReportMetric(mutate.seconds, "s")
		b.ReportMetric(mutate.seconds/regrade.seconds, "regrades")
		b.ReportMetric(mutate.megabytes, "MB")
		if mutate.seconds > 5*regrade.seconds || mutate.megabytes > 100 {
			b.Errorf("it took %+v, and a regrade %+v", mutate, regrade)
		}
	}
	b.ReportMetric(0, "ns/op")
}

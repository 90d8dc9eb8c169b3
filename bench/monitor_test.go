//go:build unix

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

const monitorSuite = `name: bench
judge: {model: "openai:judge", base_url: %q}
monitor: {criteria: [groundedness], sample: %v}
`

// BenchmarkMonitorLog samples a log, and grades the sample up to the default daily cap.
func BenchmarkMonitorLog(b *testing.B) {
	url, dir := serve(b, ""), b.TempDir()
	write(b, dir, "gavel.yaml", fmt.Sprintf(monitorSuite, url, 0.05))
	writeLines(b, dir, "log.jsonl", 1_000_000, func(i int) string {
		return fmt.Sprintf(
			`{"timestamp":"2026-03-%02dT09:30:00Z","service":"shop","answer":"In 3 to 5 working days. We will write to user%d@mail.org.",%s`,
			1+i/40_000,
			i,
			liveCase(i)[1:],
		)
	})
	for b.Loop() {
		_ = os.RemoveAll(filepath.Join(dir, ".gavel"))
		used := measure(b, dir, 3, program("gavel", "monitor", "log.jsonl")) // the cap leaves days ungraded
		b.ReportMetric(used.megabytes, "peak-MB")
	}
}

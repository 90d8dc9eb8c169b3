//go:build unix

package bench

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gavel-eval/gavel/bench/internal/rig"
)

// BenchmarkWatch times from the saving of one case among 2,000 to the line that says it has flipped.
func BenchmarkWatch(b *testing.B) {
	dir := b.TempDir()
	write(b, dir, "gavel.yaml", fmt.Sprintf(rig.Suite, serve(b, ""))+"checks: [{not_contains: broken}]")
	save := func(question string) {
		writeLines(b, dir, "cases.jsonl", 2000, func(i int) string {
			if i == 1500 {
				return strings.Replace(rig.Case(i), rig.Question(i), question, 1)
			}
			return rig.Case(i)
		})
	}
	save("Fine")
	watch := program("gavel", "run", "--watch")
	watch.Dir = dir
	lines := bufio.NewScanner(must(watch.StdoutPipe()))
	watch.Stderr = watch.Stdout
	must(0, watch.Start())
	b.Cleanup(func() { _, _ = watch.Process.Signal(os.Interrupt), watch.Wait() })
	await := func(text string) {
		for lines.Scan() && !strings.Contains(lines.Text(), text) {
		}
	}
	var waited time.Duration
	for i := 0; b.Loop(); i++ {
		await("Watching for changes")
		save([]string{"It is broken", "Fine"}[i%2])
		saved := time.Now()
		await(" → ")
		waited += time.Since(saved)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(waited.Seconds()*1000/float64(b.N), "ms")
}

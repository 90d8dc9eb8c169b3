//go:build unix

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/gavel-eval/gavel/bench/internal/rig"
)

const liveSuite = rig.Suite

var liveCase = rig.Case

// conversation is a case of five turns.
func conversation(i int) string {
	turn := strconv.Quote(rig.Question(i))
	return fmt.Sprintf(
		`{"id":"c%d","context":"We ship within the EU.","user_turns":[%s%s]}`,
		i,
		strings.Repeat(turn+",", 4),
		turn,
	)
}

// BenchmarkRun gives each case an app call and a judge call, through gavel and through a bare loop.
func BenchmarkRun(b *testing.B) {
	for _, work := range []struct {
		name, rules        string
		cases, concurrency int
		line               func(i int) string
	}{
		{"1", "", 1, 16, liveCase},
		{"10000_instant", "", 10_000, 64, liveCase},
		{"1000_at_200ms", "delay: 200ms", 1_000, 256, liveCase},
		{"100000_instant", "", 100_000, 64, liveCase},
		{"2000_conversations", "", 2_000, 64, conversation},
		{"20000_conversations", "", 20_000, 64, conversation},
	} {
		b.Run(work.name, func(b *testing.B) {
			url, dir, concurrency := serve(b, work.rules), b.TempDir(), strconv.Itoa(work.concurrency)
			write(b, dir, "gavel.yaml", fmt.Sprintf(liveSuite, url))
			writeLines(b, dir, "cases.jsonl", work.cases, work.line)
			var bare, gavel, peak float64
			for b.Loop() {
				_ = os.RemoveAll(filepath.Join(dir, ".gavel")) // so that no verdict is cached
				bare += measure(b, dir, 0, program("bare", url, "cases.jsonl", concurrency)).seconds
				used := measure(b, dir, 0, program("gavel", "run", "--concurrency", concurrency))
				gavel, peak = gavel+used.seconds, max(peak, used.megabytes)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(gavel/float64(b.N), "gavel-s")
			b.ReportMetric(bare/float64(b.N), "bare-s")
			b.ReportMetric(gavel/bare, "x-bare")
			b.ReportMetric(peak, "peak-MB")
		})
	}
}

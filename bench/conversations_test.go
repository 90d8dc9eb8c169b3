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

// BenchmarkConversations plays five turns and judges them, through gavel and through a bare loop.
func BenchmarkConversations(b *testing.B) {
	const concurrency = "64"
	for _, cases := range []int{2_000, 20_000} {
		b.Run(strconv.Itoa(cases), func(b *testing.B) {
			model, dir := server(b, `rules: [{model: app, reply: We ship within the EU.}]`), b.TempDir()
			write(b, dir, "gavel.yaml", fmt.Sprintf(rig.Suite, model.URL))
			writeLines(b, dir, "cases.jsonl", cases, conversation)
			var bare, gavel, peak float64
			for b.Loop() {
				_ = os.RemoveAll(filepath.Join(dir, ".gavel")) // so that no verdict is cached
				bare += measure(b, dir, 0, program("bare", model.URL, "cases.jsonl", concurrency)).seconds
				used := measure(b, dir, 0, program("gavel", "run", "--concurrency", concurrency))
				gavel, peak = gavel+used.seconds, max(peak, used.megabytes)
			}
			if calls, want := must(model.Stats()).Calls, 2*6*cases*b.N; calls != want {
				b.Fatalf("the two made %d calls, not %d", calls, want)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(gavel/float64(b.N), "gavel-s")
			b.ReportMetric(bare/float64(b.N), "bare-s")
			b.ReportMetric(gavel/bare, "x-bare")
			b.ReportMetric(peak, "peak-MB")
		})
	}
}

//go:build unix

package bench

import (
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/gavel-eval/gavel/internal/dataset"
)

// BenchmarkParquet has lint load the same 100,000 cases from JSONL and from Parquet, in turns. Most of that is
// the same work for both, so it also times the reader alone.
func BenchmarkParquet(b *testing.B) {
	type expected struct {
		MustMention []string `json:"must_mention" parquet:"must_mention,list"`
	}
	type row struct {
		ID       string   `json:"id"       parquet:"id"`
		Question string   `json:"question" parquet:"question"`
		Context  string   `json:"context"  parquet:"context"`
		Answer   string   `json:"answer"   parquet:"answer"`
		Expected expected `json:"expected" parquet:"expected"`
	}
	dir, rows := b.TempDir(), make([]row, 100_000)
	for i := range rows {
		rows[i] = row{
			ID:       fmt.Sprint("order-", i),
			Question: fmt.Sprintf("Where is order %d, and when will it reach me?", i),
			Context:  fmt.Sprintf("Order %d left the warehouse on Monday.\nDelivery within the EU takes three days.", i),
			Answer:   fmt.Sprintf("Order %d has shipped, and should reach you on Thursday.", i),
			Expected: expected{[]string{"shipped", "Thursday"}},
		}
	}
	writeLines(b, dir, "cases.jsonl", len(rows), func(i int) string { return string(must(json.Marshal(rows[i]))) })
	must(0, parquet.WriteFile(filepath.Join(dir, "cases.parquet"), rows, parquet.Compression(&parquet.Snappy)))
	load := func(name string) cost {
		write(b, dir, "gavel.yaml", "cases: "+name)
		return measure(b, dir, 0, program("gavel", "lint"))
	}
	var lines, table cost
	reportCost(b, func() cost {
		other, own := load("cases.jsonl"), load("cases.parquet")
		lines = cost{cpuSeconds: lines.cpuSeconds + other.cpuSeconds, megabytes: max(lines.megabytes, other.megabytes)}
		table = cost{cpuSeconds: table.cpuSeconds + own.cpuSeconds, megabytes: max(table.megabytes, own.megabytes)}
		return own
	})
	b.ReportMetric(table.cpuSeconds/lines.cpuSeconds, "x-jsonl-cpu")
	b.ReportMetric(table.megabytes/lines.megabytes, "x-jsonl-MB")
	b.ReportMetric(readingTime(dir, "cases.parquet")/readingTime(dir, "cases.jsonl"), "x-jsonl-reading")
}

// readingTime returns the least processor time of three readings of a file, in seconds.
func readingTime(dir, name string) float64 {
	used := func() float64 {
		var usage syscall.Rusage
		must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
	}
	least := math.Inf(1)
	for range 3 {
		start := used()
		for row, err := range must(dataset.NewReader(dir, dataset.Config{})).Read(filepath.Join(dir, name)) {
			must(row, err)
		}
		least = min(least, used()-start)
	}
	return least
}

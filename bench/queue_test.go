//go:build unix

package bench

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/gavel-eval/gavel/internal/testkit/pgtest"
)

// postgres starts a server that flushes each commit to disk, as one in production does.
func postgres(b *testing.B) *pgtest.Server {
	server, err := pgtest.Start("fsync=on")
	if errors.Is(err, pgtest.ErrAbsent) {
		b.Skip(err)
	} else if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = server.Close() })
	return server
}

// distribute times `gavel run --distributed`, from its start to its exit, on a new database whose
// workers are up already.
func distribute(b *testing.B, server *pgtest.Server, dir string, workers, concurrency int) float64 {
	url := must(server.Database())
	for range workers {
		worker := program("gavel", "worker", "--db", url, "--concurrency", strconv.Itoa(concurrency))
		worker.Dir = dir
		if err := worker.Start(); err != nil {
			b.Fatal(err)
		}
		defer func(worker *exec.Cmd) {
			_ = worker.Process.Signal(os.Interrupt)
			_ = worker.Wait()
		}(worker)
	}
	if err := pgtest.Await(url, fmt.Sprintf("COUNT(*) = %d FROM workers", workers)); err != nil {
		b.Fatal(err)
	}
	return measure(b, dir, 0, program("gavel", "run", "--distributed", "--db", url)).seconds
}

func queueSuite(b *testing.B, rules string, cases int) (dir string) {
	dir = b.TempDir()
	write(b, dir, "gavel.yaml", fmt.Sprintf(liveSuite, serve(b, rules)))
	writeLines(b, dir, "cases.jsonl", cases, liveCase)
	return dir
}

// BenchmarkQueueScaling holds four workers against one, where each one's concurrency is the limit:
// a case has two calls of 250 ms, and a worker makes eight at once.
func BenchmarkQueueScaling(b *testing.B) {
	const cases, concurrency = 640, 8
	server, dir := postgres(b), queueSuite(b, "delay: 250ms", cases)
	var one, four float64
	for b.Loop() {
		one += distribute(b, server, dir, 1, concurrency)
		four += distribute(b, server, dir, 4, concurrency)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(cases*b.N)/one, "trials/s-1")
	b.ReportMetric(float64(cases*b.N)/four, "trials/s-4")
	b.ReportMetric(one/four, "x-one")
}

// BenchmarkQueueCeiling has calls take no time, so that the queue and the store are the limit. The
// database shares this machine with the workers and the model server. A local run on the same
// server shows what the queue adds.
func BenchmarkQueueCeiling(b *testing.B) {
	const cases, concurrency = 10_000, 64
	server, dir := postgres(b), queueSuite(b, "", cases)
	var local, four float64
	for b.Loop() {
		alone := program("gavel", "run", "--db", must(server.Database()), "--concurrency", strconv.Itoa(concurrency))
		local += measure(b, dir, 0, alone).seconds
		four += distribute(b, server, dir, 4, concurrency)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(cases*b.N)/local, "trials/s-local")
	b.ReportMetric(float64(cases*b.N)/four, "trials/s-4")
	b.ReportMetric(four/local, "x-local")
}

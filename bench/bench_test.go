//go:build unix

// Package bench measures the gavel binary. Run it with `make bench`; docs/performance.md has the
// method and the current figures.
package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/gavel-eval/gavel/bench/internal/rig"
)

// bin builds the programs once, into a folder that TestMain removes.
var bin = sync.OnceValues(func() (string, error) { return binDir, rig.Build(binDir, rig.Programs...) })

var binDir = filepath.Join(os.TempDir(), fmt.Sprint("gavel-bench-", os.Getpid()))

func TestMain(m *testing.M) {
	defer os.RemoveAll(binDir)
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func program(name string, args ...string) *exec.Cmd {
	return exec.Command(filepath.Join(must(bin()), name), args...)
}

// server starts the fake model server for the rest of a benchmark.
func server(b *testing.B, rules string) *rig.Server {
	s := must(rig.Serve(must(bin()), b.TempDir(), rules))
	b.Cleanup(s.Close)
	return s
}

// serve is server for a caller that needs only the base URL.
func serve(b *testing.B, rules string) string { return server(b, rules).URL }

func write(b *testing.B, dir, name, text string) {
	if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
		b.Fatal(err)
	}
}

func writeLines(b *testing.B, dir, name string, n int, line func(i int) string) {
	if err := rig.WriteLines(filepath.Join(dir, name), n, line); err != nil {
		b.Fatal(err)
	}
}

// A cost is what one process and its descendants took.
type cost struct{ seconds, cpuSeconds, megabytes float64 }

// measure runs a program in dir, and fails unless it exits with the given code.
func measure(b *testing.B, dir string, exit int, cmd *exec.Cmd) cost {
	cmd.Dir = dir
	used, err := rig.Expect(exit, cmd)
	if err != nil {
		b.Fatal(err)
	}
	return cost{used.Seconds, used.CPUSeconds, used.Megabytes}
}

// reportCost runs once for each of the benchmark's iterations, and reports the mean times and the peak.
func reportCost(b *testing.B, once func() cost) {
	var all cost
	for b.Loop() {
		used := once()
		all = cost{all.seconds + used.seconds, all.cpuSeconds + used.cpuSeconds, max(all.megabytes, used.megabytes)}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(all.seconds/float64(b.N), "s")
	b.ReportMetric(all.cpuSeconds/float64(b.N), "cpu-s")
	b.ReportMetric(all.megabytes, "peak-MB")
}

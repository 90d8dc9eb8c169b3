//go:build unix

package rig

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A Cost is what a process and its descendants took.
type Cost struct{ Seconds, CPUSeconds, Megabytes float64 }

const (
	megabyte       = 1 << 20
	sampleInterval = 100 * time.Millisecond
)

// Measure runs cmd, and returns what [exec.Cmd.Run] would. The kernel knows the exact peak of the
// largest process; the sum over all of them is sampled, where there is a /proc. The greater counts.
func Measure(cmd *exec.Cmd) (Cost, error) {
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return Cost{}, err
	}
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	peak := 0
	for ticks := time.Tick(sampleInterval); ; {
		select {
		case <-ticks:
			peak = max(peak, resident(strconv.Itoa(cmd.Process.Pid)))
		case err := <-done:
			state := cmd.ProcessState
			largest := int(state.SysUsage().(*syscall.Rusage).Maxrss)
			if runtime.GOOS != "darwin" { // which alone counts bytes
				largest *= 1024
			}
			return Cost{
				time.Since(began).Seconds(),
				(state.UserTime() + state.SystemTime()).Seconds(),
				float64(max(peak, largest)) / megabyte,
			}, err
		}
	}
}

// Expect is [Measure] for a program that must exit with a given code.
func Expect(exit int, cmd *exec.Cmd) (Cost, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	used, err := Measure(cmd)
	if got := cmd.ProcessState.ExitCode(); got != exit {
		return used, fmt.Errorf("%s: exit code %d, want %d: %s", cmd, got, exit, cmp.Or(stderr.String(), fmt.Sprint(err)))
	}
	return used, nil
}

// Median measures so many times, and returns the result of median time.
func Median[T interface{ Time() float64 }](repeats int, once func() (T, error)) (median T, err error) {
	results := make([]T, repeats)
	for i := range results {
		if results[i], err = once(); err != nil {
			return results[i], err
		}
	}
	slices.SortFunc(results, func(a, b T) int { return cmp.Compare(a.Time(), b.Time()) })
	return results[repeats/2], nil
}

// Time is what [Median] orders costs by.
func (c Cost) Time() float64 { return c.Seconds }

// resident returns the bytes that a process and its descendants hold. One that has ended holds none.
func resident(pid string) (bytes int) {
	statm := func(pid string) string {
		text, _ := os.ReadFile(filepath.Join("/proc", pid, "statm"))
		return string(text)
	}
	var size int
	_, _ = fmt.Sscan(statm(pid), &size)
	lists, _ := filepath.Glob(filepath.Join("/proc", pid, "task", "*", "children"))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			// Between its fork and its exec, a child shows its parent's memory.
			if !strings.HasPrefix(statm(child), fmt.Sprint(size, " ")) {
				bytes += resident(child)
			}
		}
	}
	return bytes + proportionalSize(pid)
}

// proportionalSize shares each page among the processes that hold it. Otherwise eight workers would count the
// code of Node or Python eight times.
func proportionalSize(pid string) (bytes int) {
	text, _ := os.ReadFile(filepath.Join("/proc", pid, "smaps_rollup"))
	_, line, _ := strings.Cut(string(text), "\nPss:")
	var kilobytes int
	_, _ = fmt.Sscan(line, &kilobytes)
	return kilobytes << 10
}

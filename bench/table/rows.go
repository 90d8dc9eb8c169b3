//go:build linux

package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/gavel-eval/gavel/bench/internal/rig"
	"github.com/gavel-eval/gavel/bench/peers"
)

// A row is one kind of work.
type row struct {
	name string
	// work describes it. N stands for the size.
	work   string
	size   int
	target string
	// hasPeers is set if other people's tools do the work too.
	hasPeers bool
	measure  func(context.Context, attempt) (figures, error)
}

var rows = []row{
	{
		"many", "N cases, instant server, concurrency 64", 10_000, "1.7× the bare loop, 55 MB", true,
		race{peers.Work{Concurrency: 64}, 5, 1}.measure,
	},
	{
		"huge", "N cases, instant server, concurrency 64", 100_000, "1.8× the bare loop, 100 MB", false,
		race{peers.Work{Concurrency: 64}, 1, 0}.measure,
	},
	{
		"one", "One case, whole process", 1, "70× as fast as promptfoo", true,
		race{peers.Work{Concurrency: 16}, 21, 3}.measure,
	},
	{"pages", "A stored run of N trials first opens; so does a grid", 100_000, "150 ms each, 150 MB", false, pages},
	{"gate", "`gate` on N trials", 100_000, "0.1 s", false, gate},
	{"workers", "Four workers on one PostgreSQL, N cases, instant server", 10_000, "70%", false, workers},
	{"monitor", "`monitor` on N answers of 20 KB", 10_000, "1.3× a run", false, monitor},
	{"log", "`monitor` samples 5% of a log of N lines", 1_000_000, "4.5 s", false, sampledLog},
	{"calibrate", "`calibrate` on N labels", 100_000, "120 MB", false, calibrate},
	{"decision", "A decision on N cases with `--quick`, a cascade and `--batch`", 2_000, "1/20", false, decision},

	{
		"slow", "N cases, 200 ms a call, concurrency 256", 1_000, "", true,
		race{peers.Work{Concurrency: 256, Server: "delay: 200ms"}, 1, 1}.measure,
	},
	{
		"limited", "N cases, 20 calls a second allowed, concurrency 32", 200, "", true,
		race{peers.Work{Concurrency: 32, Server: "calls_per_second: 20"}, 1, 1}.measure,
	},
	{
		"variants", "N cases with each of 6 prompts, instant server", 2_000, "", true,
		race{peers.Work{Concurrency: 64, Variants: 6}, 1, 1}.measure,
	},
	{"scaling", "Four workers, N cases, 250 ms a call, concurrency 8", 640, "", false, scaling},
}

// figures are the cells of a row.
type figures struct {
	// byTool has a cell for each tool that did the work, by its name.
	byTool map[string]string
	// comparison holds Gavel's figures against others.
	comparison string
}

func gavelAlone(cell, comparison string) figures {
	return figures{map[string]string{"gavel": cell}, comparison}
}

// An attempt is the measuring of one row, in a folder of its own.
type attempt struct {
	*table
	size int
	dir  string
}

func (t *table) printHeader() {
	cells := []string{"Work"}
	for _, tool := range t.tools {
		cells = append(cells, tool.Title)
	}
	printCells(append(cells, "Comparison", "Target"))
	fmt.Println("|---|" + strings.Repeat("--:|", len(t.tools)) + "---|---|")
}

func (t *table) print(ctx context.Context, r row) error {
	dir, err := os.MkdirTemp(t.Bin, r.name+"-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	size := min(r.size, cmp.Or(*most, r.size))
	got, err := r.measure(ctx, attempt{t, size, dir})
	if err != nil {
		return err
	}
	cells := []string{strings.Replace(r.work, "N ", whole(size)+" ", 1)}
	for _, tool := range t.tools {
		cells = append(cells, got.byTool[tool.Name])
	}
	printCells(append(cells, got.comparison, r.target))
	return nil
}

func printCells(cells []string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

// fresh measures a command that starts with no store, and so with no cached verdict.
func (t attempt) fresh(exit int, args ...string) (rig.Cost, error) {
	if err := os.RemoveAll(filepath.Join(t.dir, ".gavel")); err != nil {
		return rig.Cost{}, err
	}
	return rig.Expect(exit, rig.Gavel(t.Bin, t.dir, args...))
}

func timeAndMemory(c rig.Cost) string {
	return fmt.Sprintf("%s s, %s MB", short(c.Seconds), whole(c.Megabytes))
}

// whole rounds a number, and separates its thousands.
func whole[T int | float64](x T) string {
	return message.NewPrinter(language.English).Sprintf("%.0f", float64(x))
}

// short writes three significant digits, or a whole number.
func short(x float64) string {
	if x >= 100 {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return fmt.Sprintf("%#.3g", x)
}

//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"strconv"
)

// table prints each row as soon as all the tools have run it. It fails if one got the work wrong.
func (b bench) table(ctx context.Context, rows []row, tools []tool) (err error) {
	for _, t := range tools { // the first run fills the page cache, and compiles Python's modules
		log.Printf("Warming up %s", t.title)
		if _, err := b.once(ctx, row{cases: 1, concurrency: 1}, t); err != nil {
			return err
		}
	}
	fmt.Println(
		"| Work | Tool | Seconds | × Gavel | CPU seconds | Peak MB | × Gavel | Most in flight | Refused | Work done |",
	)
	fmt.Println("|---|---|--:|--:|--:|--:|--:|--:|--:|---|")
	for _, r := range rows {
		r.cases = min(r.cases, cmp.Or(*most, r.cases))
		var results []result
		for _, t := range tools {
			if t.peer != "" && r.slowForPeers && *toolNames == "" ||
				r.variants > 0 && t.name != "gavel" && t.peer != "promptfoo" {
				continue
			}
			got, runErr := b.median(ctx, r, t)
			if runErr != nil {
				return runErr
			}
			if got.fault != "" && !got.timedOut {
				err = errors.Join(err, fmt.Errorf("%s, %s: %s", r.name, t.title, got.fault))
			}
			results = append(results, got)
		}
		printRow(r, results)
	}
	return err
}

func printRow(r row, results []result) {
	work := fmt.Sprintf("%d cases, %s, concurrency %d", r.cases, r.detail, r.concurrency)
	if r.cases == 1 {
		work = "1 case, " + r.detail
	}
	gavel := slices.IndexFunc(results, func(got result) bool { return got.tool.name == "gavel" && got.fault == "" })
	for _, got := range results {
		atLeast, timeRatio, memoryRatio := "", "", ""
		if got.timedOut {
			atLeast = "> "
		}
		if gavel >= 0 && (got.fault == "" || got.timedOut) {
			timeRatio = atLeast + short(got.Seconds/results[gavel].Seconds)
			memoryRatio = atLeast + short(got.Megabytes/results[gavel].Megabytes)
		}
		fmt.Printf(
			"| %s | %s | %s | %s | %s | %s | %s | %d | %d | %s |\n",
			work,
			got.tool.title,
			atLeast+short(got.Seconds),
			timeRatio,
			atLeast+short(
				got.CPUSeconds,
			),
			atLeast+short(got.Megabytes),
			memoryRatio,
			got.Peak,
			got.Limited,
			cmp.Or(got.fault, "all"),
		)
		work = ""
	}
}

// short writes three significant digits, or a whole number.
func short(x float64) string {
	if x >= 100 {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return fmt.Sprintf("%#.3g", x)
}

//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gavel-eval/gavel/bench/internal/rig"
)

// storedRuns returns a folder with three runs, which the first row that needs it makes.
func (a attempt) storedRuns() (dir string, err error) {
	dir = filepath.Join(a.Bin, "stored")
	if err := os.Mkdir(dir, 0o777); errors.Is(err, fs.ErrExist) {
		return dir, nil
	} else if err != nil {
		return "", err
	}
	return dir, rig.StoreRuns(a.Bin, dir, a.size)
}

func gate(_ context.Context, a attempt) (figures, error) {
	dir, err := a.storedRuns()
	if err != nil {
		return figures{}, err
	}
	used, err := rig.Median(3, func() (rig.Cost, error) { return rig.Expect(1, rig.Gavel(a.Bin, dir, "gate", "3")) })
	return gavelAlone(timeAndMemory(used), ""), err
}

// A page is an address in the web UI, and a text that shows that it is whole.
type page struct{ path, text string }

// pages opens the oldest run, which the server does not read ahead.
func pages(_ context.Context, a attempt) (figures, error) {
	stored, err := a.storedRuns()
	if err != nil {
		return figures{}, err
	}
	gridCases := max(a.size/10, 1)
	if err := a.storeGrid(gridCases); err != nil {
		return figures{}, err
	}
	all := fmt.Sprint("of ", a.size)
	run, runErr := rig.Median(3, func() (rig.Cost, error) { return a.visit(stored, page{"/runs/1", all}) })
	grid, gridErr := rig.Median(3, func() (rig.Cost, error) {
		return a.visit(a.dir, page{"/runs/1/variants", fmt.Sprintf("%[1]d/%[1]d", gridCases)})
	})
	tour, tourErr := a.visit(stored, page{"/", "Run 3"}, page{"/runs/3", all}, page{"/runs/3?q=working+days", all},
		page{"/diff?old=2&new=3", "Unknown."}, page{"/runs/1", all})
	cell := fmt.Sprintf("%s ms, %s MB; %s ms, %s MB",
		whole(1000*run.Seconds), whole(run.Megabytes), whole(1000*grid.Seconds), whole(grid.Megabytes))
	note := fmt.Sprintf("The grid is 6 by %s. Three runs with a search and a diff take %s MB",
		whole(gridCases), whole(tour.Megabytes))
	return gavelAlone(cell, note), errors.Join(runErr, gridErr, tourErr)
}

func (a attempt) storeGrid(cases int) error {
	const suite = "cases: cases.jsonl\nchecks: [{max_length: 900}]\nmatrix: {system: [a, b, c, d, e, f]}\n" +
		`target: {model: "openai:app", base_url: %q}`
	server, err := rig.Serve(a.Bin, a.dir, "")
	if err != nil {
		return err
	}
	defer server.Close()
	err = cmp.Or(
		rig.WriteSuite(a.dir, fmt.Sprintf(suite, server.URL)),
		rig.WriteLines(filepath.Join(a.dir, "cases.jsonl"), cases, rig.Case),
	)
	if err == nil {
		_, err = a.fresh(0, "run", "--variants", "all", "--concurrency", "64")
	}
	return err
}

// visit asks a server that has just become ready for pages. It returns their time, and the server's memory.
func (a attempt) visit(dir string, pages ...page) (used rig.Cost, err error) {
	ui, err := rig.StartUI(a.Bin, dir)
	if err != nil {
		return used, err
	}
	defer ui.Stop()
	for _, p := range pages {
		milliseconds, err := ui.TimePage(p.path, p.text)
		if err != nil {
			return used, err
		}
		used.Seconds += milliseconds / 1000
	}
	used.Megabytes = ui.Stop().Megabytes
	return used, nil
}

//go:build linux

package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/gavel-eval/gavel/bench/internal/rig"
	"github.com/gavel-eval/gavel/internal/testkit/pgtest"
)

// A cluster is a suite with its model server and a PostgreSQL, all on this machine.
type cluster struct {
	attempt
	model       *rig.Server
	postgres    *pgtest.Server
	concurrency int
}

// compareWorkers measures four workers, and then so many others. With 0, that is a run with no queue.
func (a attempt) compareWorkers(rules string, concurrency, others, repeats int) (four, other rig.Cost, err error) {
	c := cluster{attempt: a, concurrency: concurrency}
	if c.model, err = rig.Serve(a.Bin, a.dir, rules); err != nil {
		return four, other, err
	}
	defer c.model.Close()
	if c.postgres, err = pgtest.Start("fsync=on"); err != nil { // as in production
		return four, other, err
	}
	defer c.postgres.Close()
	err = cmp.Or(
		rig.WriteSuite(a.dir, fmt.Sprintf(rig.Suite, c.model.URL)),
		rig.WriteLines(filepath.Join(a.dir, "cases.jsonl"), a.size, rig.Case),
	)
	if err == nil {
		four, err = rig.Median(repeats, func() (rig.Cost, error) { return c.run(4) })
	}
	if err == nil {
		other, err = rig.Median(repeats, func() (rig.Cost, error) { return c.run(others) })
	}
	return four, other, err
}

// run times `gavel run` from its start to its exit, on a new database whose workers are up already.
func (c cluster) run(workers int) (rig.Cost, error) {
	url, err := c.postgres.Database()
	if err != nil {
		return rig.Cost{}, err
	}
	atOnce := "--concurrency=" + strconv.Itoa(c.concurrency)
	for range workers {
		worker := rig.Gavel(c.Bin, c.dir, "worker", "--db", url, atOnce)
		if err := worker.Start(); err != nil {
			return rig.Cost{}, err
		}
		defer func() { _, _ = worker.Process.Signal(os.Interrupt), worker.Wait() }()
	}
	how := "--distributed"
	if workers == 0 {
		how = atOnce
		_, err = rig.Expect(0, rig.Gavel(c.Bin, c.dir, "runs", "--db", url)) // it makes the tables, as workers do
	} else {
		err = pgtest.Await(url, fmt.Sprintf("COUNT(*) = %d FROM workers", workers))
	}
	if err != nil {
		return rig.Cost{}, err
	}
	return counted(c.model, 2*c.size, func() (rig.Cost, error) { return c.fresh(0, "run", "--db", url, how) })
}

func (a attempt) rate(c rig.Cost) string { return whole(float64(a.size) / c.Seconds) }

// workers has calls take no time, so that the queue and the store are the limit.
func workers(_ context.Context, a attempt) (figures, error) {
	four, local, err := a.compareWorkers("", 64, 0, 3)
	comparison := fmt.Sprintf(
		"%.0f%% of the same database with no queue (%s)",
		100*local.Seconds/four.Seconds,
		a.rate(local),
	)
	return gavelAlone(a.rate(four)+" trials a second", comparison), err
}

// scaling makes each worker's concurrency the limit.
func scaling(_ context.Context, a attempt) (figures, error) {
	four, one, err := a.compareWorkers("delay: 250ms", 8, 1, 1)
	comparison := fmt.Sprintf("%s× one worker (%s)", short(one.Seconds/four.Seconds), a.rate(one))
	return gavelAlone(a.rate(four)+" trials a second", comparison), err
}

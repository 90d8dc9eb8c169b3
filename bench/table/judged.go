//go:build linux

package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/gavel-eval/gavel/bench/internal/rig"
)

// counted fails unless the server gets so many calls during a measurement.
func counted(server *rig.Server, calls int, measure func() (rig.Cost, error)) (rig.Cost, error) {
	before, err := server.Stats()
	if err != nil {
		return rig.Cost{}, err
	}
	used, err := measure()
	if err != nil {
		return used, err
	}
	after, err := server.Stats()
	if made := after.Served() - before.Served(); err == nil && made != calls {
		return used, fmt.Errorf("the server counted %d calls, not %d", made, calls)
	}
	return used, err
}

// A judging is a workload with its server.
type judging struct {
	attempt
	*rig.Workload
	server *rig.Server
}

func (a attempt) startJudging(answerBytes int) (j judging, err error) {
	j = judging{attempt: a, Workload: rig.NewWorkload(a.size, answerBytes)}
	if j.server, err = rig.Serve(a.Bin, a.dir, j.Rules()); err == nil {
		j.URL = j.server.URL
	}
	return j, err
}

// measure runs a command that must make one call for each item.
func (j judging) measure(args ...string) (rig.Cost, error) {
	return counted(j.server, j.Items, func() (rig.Cost, error) { return j.fresh(0, args...) })
}

func monitor(_ context.Context, a attempt) (figures, error) {
	j, err := a.startJudging(20_000)
	if err != nil {
		return figures{}, err
	}
	defer j.server.Close()
	if err := cmp.Or(j.WriteLog(a.dir), j.WriteCases(a.dir, 10)); err != nil {
		return figures{}, err
	}
	run, runErr := j.measure("run")
	used, err := j.measure("monitor", "log.jsonl")
	comparison := fmt.Sprintf("%s× a run that judges the same (%s)", short(used.Seconds/run.Seconds), timeAndMemory(run))
	return gavelAlone(timeAndMemory(used), comparison), cmp.Or(runErr, err)
}

func calibrate(_ context.Context, a attempt) (figures, error) {
	j, err := a.startJudging(100)
	if err != nil {
		return figures{}, err
	}
	defer j.server.Close()
	if err := j.WriteLabels(a.dir); err != nil {
		return figures{}, err
	}
	used, err := j.measure("calibrate")
	return gavelAlone(timeAndMemory(used), ""), err
}

// sampledLog grades the sample up to the default cap of calls a day.
func sampledLog(_ context.Context, a attempt) (figures, error) {
	const share, dailyCap = 0.05, 1000
	server, err := rig.Serve(a.Bin, a.dir, "")
	if err != nil {
		return figures{}, err
	}
	defer server.Close()
	line := func(i int) string {
		const answer = "In 3 to 5 working days, and we will write to user%d@mail.org about order %[2]d."
		return fmt.Sprintf(`{"timestamp":"2026-03-%02dT09:30:00Z","service":"shop","answer":"`+answer+`",%s`,
			1+i/40_000, i, rig.Case(i)[1:])
	}
	err = cmp.Or(
		rig.WriteSuite(a.dir, fmt.Sprintf(rig.MonitorSuite, server.URL, share)),
		rig.WriteLines(filepath.Join(a.dir, "log.jsonl"), a.size, line),
	)
	if err != nil {
		return figures{}, err
	}
	exit := 0
	if float64(a.size)*share > dailyCap {
		exit = 3 // the cap leaves days ungraded
	}
	used, err := a.fresh(exit, "monitor", "log.jsonl")
	stats, statsErr := server.Stats()
	return gavelAlone(timeAndMemory(used), whole(stats.Calls)+" judge calls"), cmp.Or(err, statsErr)
}

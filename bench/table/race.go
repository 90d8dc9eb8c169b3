//go:build linux

package main

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/gavel-eval/gavel/bench/internal/rig"
	"github.com/gavel-eval/gavel/bench/peers"
)

// A race is work that every tool does.
type race struct {
	peers.Work
	// repeats is how many runs the median is taken of, and peerRepeats the same for a peer. With 0, none runs.
	repeats, peerRepeats int
}

// measure reports a peer's fault and goes on, since the other tools' figures still hold.
func (r race) measure(ctx context.Context, a attempt) (figures, error) {
	r.Cases = a.size
	cells := map[string]string{}
	var gavel peers.Result
	var comparisons []string
	for _, tool := range a.tools {
		if tool.IsPeer() && r.peerRepeats == 0 || r.Variants > 0 && !tool.RunsVariants() {
			continue
		}
		got, err := r.median(ctx, a.Bench, tool)
		if err != nil && tool.IsPeer() && ctx.Err() == nil {
			log.Print(err)
			cells[tool.Name] = "failed"
			continue
		} else if err != nil {
			return figures{}, err
		}
		cells[tool.Name] = r.cell(got)
		switch {
		case tool.Name == "gavel":
			gavel = got
		case !tool.IsPeer():
			comparisons = append(comparisons, short(gavel.Seconds/got.Seconds)+"× the bare loop's time")
		case got.TimedOut:
			comparisons = append(
				comparisons,
				fmt.Sprintf("over %s× as fast as %s", short(got.Seconds/gavel.Seconds), tool.Title),
			)
		default:
			comparisons = append(comparisons, fmt.Sprintf("%s× as fast as %s", short(got.Seconds/gavel.Seconds), tool.Title))
		}
	}
	return figures{cells, strings.Join(comparisons, "; ")}, nil
}

func (r race) median(ctx context.Context, b peers.Bench, tool peers.Tool) (peers.Result, error) {
	repeats := r.repeats
	if tool.IsPeer() {
		repeats = r.peerRepeats
	}
	if repeats == 1 { // a first run fills the page cache, which a median of several leaves out anyway
		if _, err := b.Run(ctx, peers.Work{Cases: 1, Concurrency: 1}, tool); err != nil {
			return peers.Result{}, err
		}
	}
	return rig.Median(repeats, func() (peers.Result, error) { return b.Run(ctx, r.Work, tool) })
}

func (r race) cell(got peers.Result) string {
	cell := timeAndMemory(got.Cost)
	if got.Limited > 0 {
		cell += fmt.Sprintf(", %s calls refused", whole(got.Limited))
	}
	if got.TimedOut {
		cell += fmt.Sprintf(", stopped after %d%% of the calls", 100*got.Served()/r.Calls())
	}
	return cell
}

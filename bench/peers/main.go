//go:build linux

// Peers runs Gavel, promptfoo, Inspect AI, DeepEval and a bare loop on the same work against the same
// local server, and prints a Markdown table. It installs the peers first, and then runs everything
// in a network namespace that has only loopback.
//
//	go run ./bench/peers [-rows one,many] [-tools gavel,promptfoo] [-timeout 3m] [-most 100]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gavel-eval/gavel/bench/internal/rig"
)

// A row is a kind of work. Every case is one app call and one judge call.
type row struct {
	name, detail       string
	cases, concurrency int
	// variants, unless it is 0, is how many prompts each case is run with. Only Gavel and promptfoo do that.
	variants int
	// server holds settings of the fake server.
	server string
	// repeats is how many runs the median is taken of.
	repeats int
	// slowForPeers leaves the peers out unless -tools names them.
	slowForPeers bool
}

var rows = []row{
	{name: "one", detail: "whole process", cases: 1, concurrency: 16, repeats: 5},
	{name: "many", detail: "instant server", cases: 10_000, concurrency: 64, repeats: 1},
	{name: "slow", detail: "200 ms a call", cases: 1_000, concurrency: 256, server: "delay: 200ms", repeats: 1},
	{
		name:        "limited",
		detail:      "limit of 20 calls a second",
		cases:       200,
		concurrency: 32,
		server:      "calls_per_second: 20",
		repeats:     1,
	},
	{name: "grid", detail: "6 prompts, instant server", cases: 2_000, variants: 6, concurrency: 64, repeats: 1},
	{name: "huge", detail: "instant server", cases: 100_000, concurrency: 64, repeats: 1, slowForPeers: true},
}

var (
	rowNames  = flag.String("rows", "", "run only these `rows`: one, many, slow, limited, grid, huge")
	toolNames = flag.String(
		"tools",
		"",
		"run only these `tools`: gavel, bare, promptfoo, promptfoo-no-write, inspect, deepeval",
	)
	timeout = flag.Duration("timeout", 3*time.Minute, "stop a run after this long, and report how far it got")
	most    = flag.Int("most", 0, "cut every row to this many `cases`, for a trial")
)

// workEnv names the folder with the built programs, for the process inside the namespace.
const workEnv = "GAVEL_PEERS_WORK"

func main() {
	flag.Parse()
	log.SetFlags(0)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	rows, rowsErr := choose(rows, *rowNames, func(r row) string { return r.name })
	tools, toolsErr := choose(tools, *toolNames, func(t tool) string { return t.name })
	cache, err := os.UserCacheDir()
	if err = errors.Join(rowsErr, toolsErr, err); err != nil {
		return err
	}
	b := bench{work: os.Getenv(workEnv), peers: filepath.Join(cache, "gavel-peers")}
	if b.work == "" {
		return b.enter(tools)
	}
	return b.table(ctx, rows, tools)
}

func choose[T any](all []T, names string, nameOf func(T) string) (chosen []T, err error) {
	if names == "" {
		return all, nil
	}
	for name := range strings.SplitSeq(names, ",") {
		i := slices.IndexFunc(all, func(item T) bool { return nameOf(item) == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no %q; -help lists the rows and tools", name)
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}

// enter does what needs the network, and then runs this program again without it.
func (b bench) enter(tools []tool) (err error) {
	b.work, err = os.MkdirTemp("", "gavel-peers-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(b.work)
	self, err := os.Executable()
	if err != nil {
		return err
	}
	install := []string{"-c", installScript, "install.sh", b.peers}
	for _, t := range tools {
		if t.peer != "" && !slices.Contains(install, t.peer) {
			install = append(install, t.peer)
		}
	}
	if err := attached("bash", install...).Run(); err != nil {
		return fmt.Errorf("cannot install the peers: %w", err)
	}
	if err := rig.Build(b.work); err != nil {
		return err
	}
	cmd := attached(
		"unshare",
		append(
			[]string{"--map-root-user", "--net", "sh", "-c", `ip link set lo up && exec "$@"`, "sh", self},
			os.Args[1:]...)...)
	cmd.Env = append(os.Environ(), workEnv+"="+b.work)
	return cmd.Run()
}

func attached(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd
}

//go:build linux

// Table measures Gavel against its targets and beside its peers, and prints the table of docs/performance.md a row
// at a time. It installs the peers first, and runs them in a network namespace that has only loopback.
//
//	go run ./bench/table [-rows one,many] [-tools gavel,promptfoo] [-timeout 3m] [-most 100]
package main

import (
	"cmp"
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
	"github.com/gavel-eval/gavel/bench/peers"
)

var (
	rowNames = flag.String("rows", "many,huge,one,pages,gate,workers,monitor,log,calibrate,decision",
		"measure these `rows`; there are also slow, limited, variants and scaling")
	toolNames = flag.String("tools", "gavel,bare,promptfoo,deepeval,inspect",
		"run these `tools`; there is also promptfoo-db")
	timeout   = flag.Duration("timeout", 80*time.Second, "stop a peer after this long, and report how far it got")
	most      = flag.Int("most", 0, "cut every row to this many `items`, for a trial")
	binary    = flag.String("gavel", "", "measure this `binary`, and build none")
	installed = flag.String("peers", "", "install the peers in this `folder`; by default in the user's cache")
)

// binEnv names the folder with the built programs, for a process inside the namespace.
const binEnv = "GAVEL_TABLE_BIN"

// A table is one run of this program. Its fixtures are in the folder of the built programs.
type table struct {
	peers.Bench
	tools []peers.Tool
}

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
	chosen, rowsErr := choose(rows, *rowNames, func(r row) string { return r.name })
	tools, toolsErr := choose(peers.Tools, *toolNames, func(t peers.Tool) string { return t.Name })
	cache, err := os.UserCacheDir()
	if err = errors.Join(rowsErr, toolsErr, err); err != nil {
		return err
	}
	if tools[0].Name != "gavel" {
		return errors.New("-tools must start with gavel, against which the others are held")
	}
	t := &table{peers.Bench{Bin: os.Getenv(binEnv), Timeout: *timeout}, tools}
	if t.Installed, err = filepath.Abs(cmp.Or(*installed, filepath.Join(cache, "gavel-peers"))); err != nil {
		return err
	}
	if t.Bin != "" {
		return t.print(ctx, chosen[0])
	}
	if t.Bin, err = os.MkdirTemp("", "gavel-table-"); err != nil {
		return err
	}
	defer os.RemoveAll(t.Bin)
	if err := t.prepare(chosen); err != nil {
		return err
	}
	return t.printAll(ctx, chosen)
}

func choose[T any](all []T, names string, nameOf func(T) string) (chosen []T, err error) {
	for name := range strings.SplitSeq(names, ",") {
		i := slices.IndexFunc(all, func(item T) bool { return nameOf(item) == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no %q; -help lists the rows and tools", name)
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}

// prepare installs and builds what the rows need.
func (t *table) prepare(chosen []row) error {
	if slices.ContainsFunc(chosen, func(r row) bool { return r.hasPeers }) {
		if err := peers.Install(t.Installed, t.tools); err != nil {
			return err
		}
	}
	programs := []string{"internal/testkit/fakemodel", "bench/bare"}
	if *binary == "" {
		return rig.Build(t.Bin, append(programs, "cmd/gavel")...)
	}
	path, err := filepath.Abs(*binary)
	if err != nil {
		return err
	}
	return cmp.Or(os.Symlink(path, filepath.Join(t.Bin, "gavel")), rig.Build(t.Bin, programs...))
}

// printAll goes on after a row that fails, and returns the errors at the end.
func (t *table) printAll(ctx context.Context, chosen []row) (failures error) {
	t.printHeader()
	for _, r := range chosen {
		printRow := t.print
		if r.hasPeers {
			printRow = t.printOffline
		}
		err := printRow(ctx, r)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			log.Printf("%s: %v", r.name, err)
			failures = errors.Join(failures, fmt.Errorf("the row %s was not measured", r.name))
		}
	}
	return failures
}

// printOffline runs this program again for one row, without the network.
func (t *table) printOffline(_ context.Context, r row) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	unshare := []string{"--map-root-user", "--net", "sh", "-c", `ip link set lo up && exec "$@"`, "sh", self}
	cmd := exec.Command("unshare", slices.Concat(unshare, os.Args[1:], []string{"-rows", r.name})...)
	cmd.Stdout, cmd.Stderr, cmd.Env = os.Stdout, os.Stderr, append(os.Environ(), binEnv+"="+t.Bin)
	return cmd.Run()
}

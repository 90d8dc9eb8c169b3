// Package cli is the gavel command: it parses arguments, calls the other packages and prints.
package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/gavel-eval/gavel/eval"
	_ "github.com/gavel-eval/gavel/internal/cli/heap" // paces the garbage collector
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/version"
)

// The exit codes that are not a decision's.
const (
	exitUsage       = 2
	exitInterrupted = 130
)

// A Process is all that a command takes from outside, but for the files and the working folder.
type Process struct {
	// Args starts with the program's name.
	Args           []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Env            config.Env
}

// Main runs the command line of this process, and returns its exit code.
func Main() int {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // under nohup, the work outlives its terminal
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	defer stop()
	context.AfterFunc(ctx, func() {
		signal.Ignore(syscall.SIGHUP) // a closing terminal sends it twice, and the teardowns must still run
		stop()                        // any other second signal kills at once
	})
	return Run(ctx, Process{Args: os.Args, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr})
}

// Run runs a command line, and returns its exit code. The end of ctx interrupts it.
func Run(ctx context.Context, process Process) int {
	a := newApp(process)
	root := a.root()
	root.SetArgs(process.Args[1:])
	cmd, err := root.ExecuteContextC(ctx)
	err = errors.Join(cmp.Or(err, a.data.err()), a.close())
	if err != nil && ctx.Err() == nil {
		a.fail(cmd, err)
	}
	switch {
	case ctx.Err() != nil && !a.stopsBySignal:
		return exitInterrupted
	case err == nil:
		return a.exit
	case problem.Is(err) || !a.started:
		return exitUsage
	}
	return eval.Undecided.ExitCode()
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "gavel",
		Short: "Test an LLM application, and decide whether a change may ship",
		Long: `Gavel tests an LLM application or agent, says why it failed, and decides whether a change may ship.

Exit codes: 0 pass, 1 fail, 2 wrong usage, suite or data, 3 undecided, 130 interrupted.`,
		Example: `  gavel demo             see it work, with no key
  gavel help tutorial    go from nothing to a gate in CI`,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
		// Cobra has accepted the arguments by now, so a later error is not one of usage.
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			err := checkFlags(cmd)
			a.started = err == nil
			return err
		},
	}
	root.SetOut(a.data)
	root.SetErr(a.process.Stderr)
	root.SetFlagErrorFunc(explainFlag)
	flags := root.PersistentFlags()
	flags.StringVarP(&a.suiteFlag, "suite", "s", "", "the suite `FILE`, or its folder (default gavel.yaml)")
	flags.StringVar(
		&a.dbFlag,
		"db",
		"",
		"the store's `PATH`, or a postgres:// URL (default $GAVEL_DB, or .gavel/gavel.db beside the suite)",
	)
	addGroup(root, "Start with these five",
		a.initCommand(), a.runCommand(), a.explainCommand(), a.diffCommand(), a.serveCommand())
	addGroup(root, "Read runs and decide",
		a.runsCommand(), a.showCommand(), a.baselineCommand(), a.compareCommand(), a.reviewCommand(), a.gateCommand())
	addGroup(root, "Strengthen the suite and the app",
		a.lintCommand(), a.mutateCommand(), a.generateCommand(), a.improveCommand())
	addGroup(root, "Check the judge", a.labelCommand(), a.calibrateCommand(), a.alignCommand(), a.probeCommand())
	addGroup(root, "Learn from production", a.monitorCommand(), a.promoteCommand())
	addGroup(root, "Keep a store", a.importCommand(), a.pruneCommand(), a.workerCommand())
	addGroup(root, "More", a.demoCommand(), a.gradeCommand(), a.schemaCommand())
	addHelp(root)
	a.addCompletion(root)
	return root
}

package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/web"
)

func (a *app) serveCommand() *cobra.Command {
	var opt web.Options
	var addr string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "serve [RUNFILE...]",
		Short: "Read runs, label, review and watch traffic in a browser",
		Long: `Serve the web UI for the suite's runs, and for any run files named. The same address takes
OTLP/HTTP traces at /v1/traces, and has /metrics, /healthz and /readyz.

Any address but loopback needs a token in ` + web.TokenVariable + `.`,
		Example: `  gavel serve
  gavel serve run.jsonl                a run file that CI kept
  gavel serve --addr 0.0.0.0:4318      for a team, with a token`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := a.serveOptions(&opt, args); err != nil {
				return err
			}
			opt.Log = a.logger(asJSON)
			if submitter, err := a.trafficSubmitter(opt.History); err != nil {
				return err
			} else if submitter != nil {
				opt.Dispatch, submitter.Notice = submitter.Dispatch, func(text string) { opt.Log.Warn(text) }
			}
			server, err := web.New(opt)
			if err != nil {
				return err
			}
			a.closers = append(a.closers, server)
			listener, err := web.Listen(addr, opt.Token)
			if err != nil {
				return err
			}
			url := "http://" + listener.Addr().String()
			server.URL, a.stopsBySignal = url, true
			if asJSON {
				_, err = fmt.Fprintf(a.data, "{\"url\":%q}\n", url)
			} else {
				_, err = fmt.Fprintf(a.stdout, "Gavel is at %s\n", report.Bold(url))
			}
			if err != nil {
				return errors.Join(err, listener.Close())
			}
			return server.Serve(cmd.Context(), listener)
		},
	}
	cmd.Flags().StringVar(&addr, "addr", "127.0.0.1:7878", "listen on `HOST:PORT`; port 0 takes any free one")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the address and the logs as JSON")
	cmd.Flags().IntVar(&a.calls.Concurrency, "concurrency", 0, concurrencyHelp)
	cmd.Flags().StringVar(&a.calls.Replay, "replay", "", replayHelp)
	a.distributedFlags(cmd)
	return cmd
}

// serveOptions needs a suite only where there is nothing else to show.
func (a *app) serveOptions(opt *web.Options, files []string) error {
	if err := a.loadEnv(); err != nil {
		return err
	}
	opt.SuitePath, opt.Files, opt.Command = a.suitePath(), files, a.command
	opt.Calls, opt.Token = a.calls, a.process.Env.Get(web.TokenVariable)
	if !a.hasSuite() {
		opt.History = a.newHistory("")
		if len(files) == 0 && a.db() == "" {
			return problem.Errorf(
				"there is no %s here; name a suite with --suite, or a run file, or start with `%s demo`",
				suite.DefaultFile,
				a.program(),
			)
		}
		return nil
	}
	cfg, err := suite.ReadConfig(opt.SuitePath)
	opt.History = a.historyOf(&cfg)
	return err
}

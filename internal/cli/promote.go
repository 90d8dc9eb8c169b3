package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/grow"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/report"
)

type promoteFlags struct {
	grow.PromoteOptions
	bug          grow.Bug
	documents    []string
	steady, json bool
}

func (a *app) promoteCommand() *cobra.Command {
	var f promoteFlags
	cmd := &cobra.Command{
		Use:   "promote [RUN CASE...]",
		Short: "Turn a failed answer or a bug report into a regression case",
		Long: `Add a failed answer of traffic, or a bug report, to the suite's case files as a regression case,
with personal data replaced. The case is run once first, and written only if it gets a verdict.
A case that the suite has already is moved to the regression bucket.
` + runHelp + ` Graded traffic is traffic or traffic:DAY.`,
		Example: `  gavel promote traffic:2026-05-20 trace-4f2a
  gavel promote latest oos-014
  gavel promote --question "Do you ship to Norway?" --expect "Says no" --source JIRA-812
  gavel promote --steady            move the cases that pass run after run
  gavel promote --steady del-007    move this one`,
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := a.project(nil)
			if err != nil {
				return err
			}
			results, err := a.promote(cmd.Context(), p, args, f)
			if errors.Is(err, grow.ErrNotTried) {
				err = problem.Errorf("%v. Mend that, or write it as it is with --untried", err)
			}
			if err != nil && len(results) == 0 {
				return err
			}
			result := map[string]any{"dry_run": f.DryRun, "cases": results}
			shown := a.present(f.json, result, grow.PromotionsDocument(results, f.DryRun))
			if err == nil && slices.ContainsFunc(results, func(r *grow.Promotion) bool { return r.Action == grow.Unconfirmed }) {
				err = problem.Errorf(
					"a case may name a customer, and was not written; read it, then add --yes, and --redact for each name",
				)
			}
			return cmp.Or(err, shown)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.Expect, "expect", "", "what a good answer does, as `TEXT` for the judge")
	flags.StringArrayVar(&f.MustMention, "must-mention", nil, "a `PHRASE` that the answer must hold; repeatable")
	flags.BoolVar(&f.Whole, "whole", false, "keep a whole conversation, as user_turns with its tools' results")
	flags.StringArrayVar(&f.MustNotMention, "must-not-mention", nil, "a `PHRASE` that it must not hold; repeatable")
	flags.StringVar(&f.Source, "source", "", "record `TEXT`, such as a ticket, as the case's source")
	flags.StringVar(&f.Bucket, "bucket", "", "the regression bucket's `NAME` (default regressions)")
	flags.StringVar(&f.bug.Question, "question", "", "for a bug report, the user's `MESSAGE`")
	flags.StringVar(
		&f.bug.Answer,
		"answer",
		"",
		"for a bug report in a suite with no target, the `TEXT` of the app's answer",
	)
	flags.StringArrayVar(
		&f.documents,
		"context",
		nil,
		"a `FILE` that the answer must rest on; repeatable",
	)
	flags.StringVar(&f.bug.Locale, "locale", "", "for a bug report, its `LOCALE`")
	flags.BoolVar(&f.steady, "steady", false, "move the suite's own cases: those named, or all that pass steadily")
	flags.BoolVarP(&f.Confirmed, "yes", "y", false, "write a case that no model has searched for names, without asking")
	flags.StringArrayVar(&f.Redact, "redact", nil, "a `NAME` or postal address to replace with a stand-in; repeatable")
	flags.BoolVar(&f.Untried, "untried", false, "write the case without running it first")
	flags.BoolVar(&f.DryRun, "dry-run", false, "show what would change, and change nothing")
	flags.StringVar(&a.calls.Replay, "replay", "", replayHelp)
	jsonFlag(cmd, &f.json)
	for _, name := range []string{"expect", "must-mention", "must-not-mention", "source", "question", "answer", "context", "locale", "redact"} {
		cmd.MarkFlagsMutuallyExclusive("steady", name)
	}
	return cmd
}

// promote returns what it did before any error.
func (a *app) promote(
	ctx context.Context,
	p *project.Project,
	args []string,
	f promoteFlags,
) (results []*grow.Promotion, err error) {
	s := p.Suite
	for _, path := range f.documents {
		d, err := grow.ReadDocument(s, path)
		if err != nil {
			return nil, err
		}
		f.Context = append(f.Context, d)
	}
	var one func(id string) (*grow.Promotion, error)
	switch isBug := f.bug.Question+f.bug.Answer+f.bug.Locale != ""; {
	case f.steady:
		one = func(id string) (*grow.Promotion, error) { return grow.Move(s, id, f.PromoteOptions) }
		if len(args) == 0 {
			args, err = steadyCases(ctx, p)
		}
	case isBug && len(args) == 0:
		args = []string{""}
		one = func(string) (*grow.Promotion, error) { return grow.PromoteBug(ctx, p, f.bug, f.PromoteOptions) }
	case !isBug && len(args) >= 2:
		one, err = a.trialPromoter(ctx, p, args[0], f.PromoteOptions)
		args = args[1:]
	default:
		err = problem.Errorf(
			"name a run and its cases, or give a bug report with --question, or use --steady; see %s",
			hint.Gavel("promote").Switch("help"),
		)
	}
	results = []*grow.Promotion{}
	for i := 0; i < len(args) && err == nil; i++ {
		var r *grow.Promotion
		r, err = one(args[i])
		if err == nil {
			results = append(results, r)
		}
	}
	return results, err
}

func steadyCases(ctx context.Context, p *project.Project) ([]string, error) {
	latest, err := p.Open(ctx, "latest", project.OpenOptions{})
	if err != nil {
		return nil, err
	}
	return p.SteadyCases(ctx, latest)
}

func (a *app) trialPromoter(
	ctx context.Context,
	p *project.Project,
	ref string,
	opt grow.PromoteOptions,
) (func(string) (*grow.Promotion, error), error) {
	r, err := p.Open(ctx, ref, project.OpenOptions{})
	if err != nil {
		return nil, err
	}
	return func(id string) (*grow.Promotion, error) {
		trials, err := r.Case(ctx, id)
		if err != nil {
			return nil, err
		}
		if len(trials) == 0 {
			return nil, problem.Errorf("%s has no trial of %s yet", r.Header.Name(), id)
		}
		failed := slices.IndexFunc(trials, func(t *eval.Trial) bool { return t.Outcome == eval.Fail })
		t := trials[max(failed, 0)]
		for opt := opt; ; {
			promotion, err := grow.PromoteTrial(ctx, p, r, t, opt)
			if err != nil || promotion.Action != grow.Unconfirmed {
				return promotion, err
			}
			switch reply := a.askToWrite(promotion); strings.ToLower(reply) {
			case "", "n", "no":
				return promotion, nil
			case "y", "yes":
				opt.Confirmed = true
			default:
				opt.Redact = append(slices.Clone(opt.Redact), reply)
			}
		}
	}, nil
}

// askToWrite shows a case to the person at the terminal, and returns their reply. It is "" if there is no terminal.
func (a *app) askToWrite(r *grow.Promotion) string {
	if !isTerminal(a.process.Stdin) || !isTerminal(a.process.Stderr) {
		return ""
	}
	fmt.Fprintf(a.stderr, "%s\n%s\nType a name or an address to replace it. Or write the case to %s? [y/N] ",
		report.Clean(r.Case), report.Clean(strings.Join(r.Remarks(), "\n")), r.File)
	reply, _ := bufio.NewReader(a.process.Stdin).ReadString('\n') // no reply is a no
	return strings.TrimSpace(reply)
}

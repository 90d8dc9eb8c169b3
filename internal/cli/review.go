package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/change"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/report"
)

func (a *app) reviewCommand() *cobra.Command {
	var decision project.Review
	var trial int
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "review [RUN [CASE CRITERION VERDICT]]",
		Short: "List the grades that wait for a person, or decide one",
		Long: `List the grades of a run that wait for a person, or decide one in place of the judge.
VERDICT is pass, fail or a level of the criterion's scale. It is added to the suite's label files.
Commit it: it holds for the same answer in every run.
` + runHelp + ` The default is latest.`,
		Example: `  gavel review latest
  gavel review latest loan-007 groundedness pass --rater ana --note "Checked against the tariff."`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 1 && len(args) != 4 {
				return usageError(cmd, "give RUN to list what waits, or RUN CASE CRITERION VERDICT to decide")
			}
			err := onlyWith(cmd, len(args) == 4, "RUN CASE CRITERION VERDICT", "rater", "note", "triage", "settles", "trial")
			if err != nil {
				return err
			}
			p, err := a.projectForReading()
			if err != nil {
				return err
			}
			r, err := p.Open(cmd.Context(), runArg(args), project.OpenOptions{})
			if err != nil {
				return err
			}
			a.remarkIfNoSuite(p)
			if len(args) < 4 {
				return a.writeQueue(cmd.Context(), p, r, asJSON)
			}
			decision.Criterion, decision.Verdict = args[2], args[3]
			chosen := &trial
			if !cmd.Flags().Changed("trial") {
				chosen = nil
			}
			path, err := recordReview(cmd.Context(), p, r, args[1], chosen, decision)
			if err != nil {
				return err
			}
			if asJSON {
				return report.WriteJSON(a.data, map[string]string{"file": path})
			}
			if r.Header.IsTraffic() {
				return a.say(document.Sayf("Added to %s. For the trend:", path).Then(hint.Gavel("monitor")))
			}
			return a.say(document.Sayf("Added to %s. For the run's decision:", path).Then(hint.Gavel("gate", r.Ref)))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&decision.Rater, "rater", "", "the `NAME` of who decides")
	flags.StringVar(&decision.Note, "note", "", "the reason, as `TEXT`")
	flags.StringVar(&decision.Triage, "triage", "", "the `KIND` of failure: app_bug, rubric_flaw or wrong_case")
	flags.BoolVar(&decision.Settles, "settles", false, "end a difference between reviewers")
	flags.IntVar(&trial, "trial", 0, "decide the answer of trial `N`, where a case's answers differ")
	jsonFlag(cmd, &asJSON)
	return cmd
}

// recordReview writes a decision, and returns the file that it went to.
func recordReview(
	ctx context.Context,
	p *project.Project,
	r *project.Run,
	id string,
	number *int,
	d project.Review,
) (string, error) {
	if p.Suite == nil {
		return "", problem.Errorf("a review goes in a suite's label files; name the suite with --suite")
	}
	files := p.Suite.LabelFiles()
	trials, err := r.ForRater().Case(ctx, id)
	trials = slices.DeleteFunc(trials, func(t *eval.Trial) bool { return number != nil && t.Number != *number })
	switch {
	case err != nil:
		return "", err
	case len(trials) == 0:
		return "", problem.Errorf(
			"run %s has no such trial of case %q; see what waits with %s",
			r.Ref,
			id,
			hint.Gavel("review", r.Ref),
		)
	case slices.ContainsFunc(trials, func(t *eval.Trial) bool { return t.Digest != trials[0].Digest }):
		return "", problem.Errorf("the trials of case %q have different answers; choose one with --trial", id)
	}
	_, err = project.RecordReview(files, r.Header, trials[0], d)
	path, pathErr := files.PathFor(d.Rater)
	return path, cmp.Or(err, pathErr)
}

func (a *app) writeQueue(ctx context.Context, p *project.Project, r *project.Run, asJSON bool) (err error) {
	queue := project.Queue(r.Summary)
	if p.Suite != nil {
		queue, err = change.AllWaitingPairs(ctx, queue, p, r.Header)
		if err != nil {
			return err
		}
	}
	result := map[string]any{"run": r.Header.ID, "decision": r.Gate.Decision, "queue": queue}
	return a.present(asJSON, result, report.Of(r).QueueDocument(queue))
}

package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/grow"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/text"
)

func (a *app) generateCommand() *cobra.Command {
	var opt grow.GenerateOptions
	var approve, reject []string
	var list, asJSON bool
	cmd := &cobra.Command{
		Use:   "generate [SUITE]",
		Short: "Have a model draft variations and hard cases, for you to approve",
		Long: `Have a model draft new cases from the suite's cases, or from documents. Drafts wait in a file
beside the suite, which no run reads, until you approve them. With --kind attacks it drafts
cases that try the rules under about, and needs no model.

Exit codes: 0 done, 3 a call failed or nothing new came of it.`,
		Example: `  gavel generate
  gavel generate --from policies/returns.md --kind question,false_premise --size 10
  gavel generate --kind attacks
  gavel generate --approve gen-1f3a9c02,gen-77b0d4e5
  gavel generate --reject all`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := a.project(args)
			if err = errors.Join(err, positive(cmd, "size")); err != nil {
				return err
			}
			s := p.Suite
			var drafts []grow.Draft
			var outcome string
			switch changed := cmd.Flags().Changed; {
			case list:
				drafts, err = grow.ListDrafts(s)
				outcome = "%s waiting."
			case changed("approve"):
				drafts, err = grow.DecideDrafts(s, approve, true)
				outcome = "Approved %s."
			case changed("reject"):
				drafts, err = grow.DecideDrafts(s, reject, false)
				outcome = "Rejected %s."
			default:
				return a.generate(cmd.Context(), p, opt, asJSON)
			}
			if err != nil {
				return err
			}
			said := document.Sayf(outcome, text.Count(len(drafts), "draft"))
			return a.present(asJSON, map[string]any{"drafts": drafts}, grow.DraftsDocument(drafts, said))
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&opt.Kinds, "kind", nil, "draft only these `KINDS`: "+strings.Join(grow.DraftKinds(), ", "))
	flagAlias(cmd, "size", "count")
	flags.IntVar(&opt.Count, "size", grow.DefaultDraftCount, "draft at most `N` of each kind")
	flags.StringSliceVar(&opt.Cases, "case", nil, "start from the cases with these `IDS`")
	flags.StringArrayVar(&opt.Documents, "from", nil, "start from the text `FILE`; repeatable")
	flags.StringVar(&opt.Bucket, "bucket", "", "put all the drafts in the bucket `NAME`")
	flags.StringVar(&opt.Model, "model", "", "draft with `PROVIDER:NAME` (default the suite's judge)")
	flags.BoolVar(&list, "list", false, "list the drafts that wait")
	flags.StringSliceVar(&approve, "approve", nil, "make cases of the drafts with these `IDS`, or all")
	flags.StringSliceVar(&reject, "reject", nil, "drop the drafts with these `IDS`, or all")
	jsonFlag(cmd, &asJSON)
	for _, name := range []string{"kind", "size", "case", "from", "bucket", "model"} { // none narrows "all"
		cmd.MarkFlagsMutuallyExclusive("list", "approve", "reject", name)
	}
	return cmd
}

func (a *app) generate(ctx context.Context, p *project.Project, opt grow.GenerateOptions, asJSON bool) error {
	r, err := grow.Generate(ctx, p, opt)
	if err != nil {
		return err
	}
	if len(r.Errors) > 0 || len(r.Drafts) == 0 {
		a.exit = eval.Undecided.ExitCode()
	}
	return a.present(asJSON, r, r.Document(grow.DraftsFile(p.Suite)))
}

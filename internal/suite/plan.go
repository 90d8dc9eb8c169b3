package suite

import (
	"context"
	"errors"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/dataset"
)

// MaxTrials bounds the trials of one case.
const MaxTrials = 1000

// PlanOptions says what to plan.
type PlanOptions struct {
	Selection eval.Selection
	// CasesMayBeGone allows ids in the selection that the suite no longer has.
	CasesMayBeGone bool
	// Answers is the run that supplies the answers, in place of the target or the cases.
	Answers *eval.Header
	// Offline leaves the target's MCP servers unasked, so that the plan lacks their tools.
	Offline bool
}

// A Plan is the validated, selected cases of a suite. It is safe for concurrent use.
type Plan struct {
	// Header has all that follows from the suite and its cases. The caller adds the rest.
	Header *eval.Header
	// Has reports whether the suite has a case, selected or not.
	Has func(id string) bool

	spool *dataset.Spool
	// rows holds, for each planned case, one row or, for recorded answers, one for each trial.
	rows [][]plannedRow
}

type plannedRow struct {
	at    dataset.Span
	trial int
}

// Plan reads and validates every case, selected or not, and reports many problems at once.
// The caller must close the plan.
func (s *Suite) Plan(ctx context.Context, opt PlanOptions) (*Plan, error) {
	if s.target != nil && opt.Answers == nil && !opt.Offline {
		if err := s.target.ListTools(ctx, s.Env); err != nil {
			return nil, err
		}
	}
	spool, err := dataset.NewSpool()
	if err != nil {
		return nil, err
	}
	p := newPlanner(s, opt, spool)
	spool.Hash = p.hash
	p.problems.Add(s.checkAnchors())
	for row, err := range s.Rows() {
		if ctx.Err() != nil {
			return nil, errors.Join(context.Cause(ctx), spool.Close())
		}
		if !p.problems.Add(err) {
			p.problems.Add(row.Place.Wrap(p.add(row)))
		}
	}
	p.warnOfUnseenFiles()
	if err := p.finish(); err != nil {
		return nil, errors.Join(err, spool.Close())
	}
	return p.plan, nil
}

// Close removes the plan's temporary file.
func (p *Plan) Close() error { return p.spool.Close() }

// ForgetCases frees the memory that [Plan.Case] needs, which must not be called again.
func (p *Plan) ForgetCases() { p.rows = nil }

// Case returns the case at a position of the plan and, if it carries them, the answer of its
// i-th trial.
func (p *Plan) Case(position, i int) (*eval.Case, *eval.Answer, error) {
	rows := p.rows[position]
	return p.spool.Read(rows[min(i, len(rows)-1)].at)
}

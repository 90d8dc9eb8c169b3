package prompt

import (
	"context"
	"iter"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/project"
)

// A play is what came of a candidate on one case.
type play struct {
	*item
	// trials have the graders' own grades.
	trials []*eval.Trial
	calls  int
	tally
	// trusted is the tally without the verdicts of judges that calibration has not found trustworthy.
	trusted tally
	// failedVetoes names the vetoes that an answer failed, and openVetoes those that gave no verdict on one.
	failedVetoes, openVetoes []string
}

// A tally counts a case's trials. One that is neither passed nor failed is unresolved.
type tally struct{ passed, failed int }

func (t *tally) count(outcome eval.Outcome) {
	switch outcome {
	case eval.Pass:
		t.passed++
	case eval.Fail:
		t.failed++
	}
}

// add counts a trial as the gate would, but for high stakes. No person reads a search's answers, so the graders decide.
func (p *play) add(h *eval.Header, t *eval.Trial, calls int) {
	p.trials, p.calls = append(p.trials, t), p.calls+calls
	resolved := *t
	resolved.Grades = slices.Clone(t.Grades)
	h.Resolve(&resolved)
	outcome := eval.Pass
	if t.Error != "" {
		outcome = eval.Error
	}
	trusted := outcome
	for _, g := range resolved.Grades {
		info, own := h.Grader(g.Name), g.Outcome
		if g.Override != nil && g.Override.By != eval.ByReview {
			own = g.Override.Outcome
		}
		if g.Override != nil && g.Override.By == eval.ByHighStakes {
			g.Outcome = own
		}
		if info.Kind == eval.SignOff {
			continue
		}
		outcome = eval.Worse(outcome, g.Outcome)
		if info.Kind == eval.Check || h.Trust[g.Name].StatusOf(&g, p.Bucket, p.Locale) == eval.Trusted {
			trusted = eval.Worse(trusted, g.Outcome)
		}
		if info.Veto && own == eval.Fail {
			p.failedVetoes = append(p.failedVetoes, g.Name)
		} else if info.Veto && own != eval.Pass {
			p.openVetoes = append(p.openVetoes, g.Name)
		}
	}
	p.count(outcome)
	p.trusted.count(trusted)
}

// newVeto returns a veto that this play fails or leaves open, where the one before did not. It is "" if there is none.
func (p *play) newVeto(before *play) string {
	for _, name := range p.failedVetoes {
		if !slices.Contains(before.failedVetoes, name) {
			return name
		}
	}
	for _, name := range p.openVetoes {
		if !slices.Contains(before.failedVetoes, name) && !slices.Contains(before.openVetoes, name) {
			return name
		}
	}
	return ""
}

// asRun opens plays as a run of their cases alone, which has figures, a decision and causes like any other.
func (s *study) asRun(ctx context.Context, plays []*play) (*project.Run, error) {
	h := s.header
	r := &playedRun{plays: plays, header: &eval.Header{
		Format: h.Format, Digests: h.Digests, Suite: h.Suite, Started: h.Started, Target: h.Target, Judges: h.Judges,
		Simulator: h.Simulator, Graders: h.Graders, Rules: h.Rules, Trust: h.Trust, Policy: h.Policy,
	}}
	for _, p := range plays {
		r.header.Plan = append(r.header.Plan, *p.Planned)
	}
	return s.project.OpenFrom(ctx, r, project.OpenOptions{})
}

// A playedRun is an [eval.Run] in memory.
type playedRun struct {
	header *eval.Header
	plays  []*play
}

func (r *playedRun) Header() *eval.Header { return r.header }

func (r *playedRun) Trials(ctx context.Context) iter.Seq2[*eval.Trial, error] {
	return func(yield func(*eval.Trial, error) bool) {
		for _, p := range r.plays {
			for _, t := range copies(p.trials) {
				if !yield(t, ctx.Err()) {
					return
				}
			}
		}
	}
}

func (r *playedRun) Briefs(ctx context.Context) iter.Seq2[*eval.Trial, error] { return r.Trials(ctx) }

func (r *playedRun) Case(_ context.Context, id string) ([]*eval.Trial, error) {
	if position, ok := r.header.Position(id); ok {
		return copies(r.plays[position].trials), nil
	}
	return nil, nil
}

// copies lets a reader resolve the trials, which changes them.
func copies(trials []*eval.Trial) (copied []*eval.Trial) {
	for _, t := range trials {
		own := *t
		own.Grades = slices.Clone(t.Grades)
		copied = append(copied, &own)
	}
	return copied
}

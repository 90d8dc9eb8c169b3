package store

import (
	"context"
	"io"
	"slices"

	"github.com/gavel-eval/gavel/eval"
)

// WriteBaseline writes a run file to commit. It keeps what a later run is held against, and what
// grading the answers again needs. It leaves out the judge's prompts and raw replies, and all about the
// run's own baseline. A trial's line changes only with its case, answer or grades.
func WriteBaseline(ctx context.Context, w io.Writer, run eval.Run) error {
	latencies, err := latenciesOf(ctx, run)
	if err != nil {
		return err
	}
	h := baselineHeader(run.Header())
	h.Latencies = latencies
	return WriteRunFile(w, h, func(yield func(*eval.Trial, error) bool) {
		for t, err := range run.Trials(ctx) {
			if err == nil {
				t.Preferences = nil
				dropCalls(t.Grades)
				if t.Answer != nil {
					t.Answer.LatencyMS = 0
				}
			}
			if !yield(t, err) {
				return
			}
		}
	})
}

func baselineHeader(run *eval.Header) *eval.Header {
	h := run.Copy()
	h.Baseline, h.Comparing = nil, nil
	h.Graders, h.Rules, h.Plan = slices.Clone(run.Graders), slices.Clone(run.Rules), slices.Clone(run.Plan)
	for i, g := range run.Graders {
		h.Graders[i] = new(*g)
		h.Graders[i].Instructions = nil
	}
	for i := range h.Rules {
		if h.Rules[i].Kind == eval.NewVeto {
			h.Rules[i].Kind = eval.Veto
		}
	}
	h.Rules = slices.DeleteFunc(h.Rules, func(r eval.Rule) bool { return r.Kind.NeedsBaseline() })
	for i := range h.Plan {
		h.Plan[i].Line = 0
	}
	return h
}

func latenciesOf(ctx context.Context, run eval.Run) (map[string][]float64, error) {
	h, latencies := run.Header(), map[string][]float64{}
	for t, err := range run.Briefs(ctx) {
		if err != nil {
			return nil, err
		}
		if i, of := trialIndex(h, t); i >= 0 && t.Answer != nil && t.Answer.LatencyMS > 0 {
			if latencies[t.CaseID] == nil {
				latencies[t.CaseID] = make([]float64, of)
			}
			latencies[t.CaseID][i] = t.Answer.LatencyMS
		}
	}
	return latencies, nil
}

// restoreLatency gives a baseline's trial the latency that its header keeps.
func restoreLatency(h *eval.Header, t *eval.Trial) {
	if kept := h.Latencies[t.CaseID]; kept != nil && t.Answer != nil {
		if i, _ := trialIndex(h, t); i >= 0 && i < len(kept) {
			t.Answer.LatencyMS = kept[i]
		}
	}
}

// trialIndex returns a trial's index among its case's, or -1, and their number.
func trialIndex(h *eval.Header, t *eval.Trial) (i, of int) {
	position, ok := h.Position(t.CaseID)
	if !ok {
		return -1, 0
	}
	return slices.Index(h.Plan[position].Trials, t.Number), len(h.Plan[position].Trials)
}

// dropCalls leaves the verdicts, and nothing of how they were got.
func dropCalls(grades []eval.Grade) {
	for i := range grades {
		g := &grades[i]
		g.Prompt, g.Reply, g.Cached, g.Usage, g.LatencyMS = "", "", false, nil, 0
		dropCalls(g.Votes)
	}
}

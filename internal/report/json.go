package report

import (
	"context"
	"encoding/json"
	"io"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/explain"
	"github.com/gavel-eval/gavel/internal/gate"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/summary"
)

// WriteJSON writes v as every --json output is written.
func WriteJSON(w io.Writer, v any) error {
	out := json.NewEncoder(w)
	out.SetEscapeHTML(false)
	out.SetIndent("", "  ")
	return out.Encode(v)
}

// A Record is how a run was made.
type Record struct {
	Run     int64             `json:"run"`
	UID     string            `json:"uid"`
	Suite   string            `json:"suite"`
	Started time.Time         `json:"started"`
	Note    string            `json:"note,omitempty"`
	Meta    map[string]string `json:"meta,omitempty"`
	Git     *eval.Git         `json:"git"`
	Target  eval.PartInfo     `json:"target"`
	Judges  []eval.PartInfo   `json:"judges,omitempty"`
	Replay  string            `json:"replay,omitempty"`
	End     *eval.End         `json:"end"`
}

// RecordOf returns the part of a header that lists and reports show.
func RecordOf(h *eval.Header) Record {
	return Record{h.ID, h.UID, h.Suite, h.Started, h.Note, h.Meta, h.Git, h.Target, h.Judges, h.Replay, h.End}
}

// A ruleJSON is a rule with the cases that count against it. Findings explains the first few.
type ruleJSON struct {
	*gate.RuleResult
	Failed     []string  `json:"failed"`
	Unresolved []string  `json:"unresolved"`
	Findings   []Finding `json:"findings"`
}

// A bucketJSON is a bucket's tally with its own rule.
type bucketJSON struct {
	*summary.Tally
	Threshold *float64      `json:"threshold"`
	GateOn    eval.RuleKind `json:"gate_on,omitempty"`
	Blocking  bool          `json:"blocking"`
	Status    eval.Decision `json:"status,omitempty"`
	Failed    []string      `json:"failed"`
}

type caseJSON struct {
	ID      string       `json:"id"`
	Bucket  string       `json:"bucket"`
	Outcome eval.Outcome `json:"outcome"`
	summary.Counts
	PassRate *float64          `json:"pass_rate"`
	Varied   summary.Variation `json:"varied,omitempty"`
	File     string            `json:"file,omitempty"`
	Line     int               `json:"line,omitempty"`
}

func (r *Report) writeJSON(ctx context.Context, out io.Writer) error {
	failed, unresolved := r.CasesNotPassed()
	findings, err := r.Findings(ctx, append(failed, unresolved...))
	if err != nil {
		return err
	}
	flags, err := r.collectFindings(ctx, r.Flagged(), r.FlagsOf)
	if err != nil {
		return err
	}
	causes, err := r.Causes(ctx)
	if err != nil {
		return err
	}
	rules, buckets := r.rulesJSON(findings)
	var drawn *summary.Summary
	if r.PartlyDrawn() {
		drawn = r.Shown
	}
	head := struct {
		Record
		*gate.Result
		Rules   []ruleJSON             `json:"rules"`
		Buckets map[string]*bucketJSON `json:"buckets"`
		*summary.Summary
		project.Signals
		Drawn       *summary.Summary       `json:"drawn,omitempty"`
		Baseline    *eval.Baseline         `json:"baseline,omitempty"`
		Calibration map[string]*eval.Trust `json:"calibration"`
		Unstable    []string               `json:"unstable"`
		Causes      []*explain.Cause       `json:"causes"`
		Estimated   bool                   `json:"causes_estimated,omitempty"`
		Steady      []string               `json:"steady"`
		Notes       []string               `json:"notes"`
		NextSteps   []string               `json:"next_steps"`
		Warnings    []string               `json:"warnings"`
	}{
		RecordOf(r.Header),
		r.Gate,
		rules,
		buckets,
		r.Summary,
		r.Signals(),
		drawn,
		r.Header.Baseline.Brief(),
		r.calibration(),
		idsOf(r.Unstable()),
		causes.Largest(),
		causes.Estimated,
		append([]string{}, r.Steady...),
		r.NoteTexts(),
		r.NextSteps(),
		r.Warnings(),
	}
	return WriteJSONLists(out, head,
		List{"findings", len(findings), func(i int) (any, error) { return &findings[i], nil }},
		List{"flags", len(flags), func(i int) (any, error) { return &flags[i], nil }},
		List{"cases", len(r.Summary.Cases), func(i int) (any, error) {
			c := &r.Summary.Cases[i]
			item := caseJSON{c.ID, c.Bucket, c.Outcome(), c.Counts(""), nil, r.Summary.Varied(c), c.File, c.Line}
			if item.NotRun < item.Trials {
				item.PassRate = new(c.PassShare())
			}
			return item, nil
		}})
}

func (r *Report) rulesJSON(findings []Finding) ([]ruleJSON, map[string]*bucketJSON) {
	rules, buckets := make([]ruleJSON, len(r.Gate.Rules)), map[string]*bucketJSON{}
	for name, t := range r.Summary.Buckets {
		buckets[name] = &bucketJSON{Tally: t, Failed: []string{}}
	}
	for i := range r.Gate.Rules {
		rule := &r.Gate.Rules[i]
		failed, unresolved := r.Behind(&rule.Rule)
		rules[i] = ruleJSON{
			rule,
			idsOf(failed),
			idsOf(unresolved),
			examples(&rule.Rule, append(failed, unresolved...), findings),
		}
		if title, name := rowOf(rule.Scope); isRate(rule) && title == "bucket" && buckets[name] != nil {
			*buckets[name] = bucketJSON{buckets[name].Tally, &rule.Limit, rule.Kind, rule.Blocking, rule.Status, rules[i].Failed}
		}
	}
	return rules, buckets
}

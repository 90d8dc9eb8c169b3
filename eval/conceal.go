package eval

import (
	"maps"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/internal/text"
)

// People who read the holdout start to fit the app to it. So a concealed value is built from scratch, out of only the
// fields that the figures need. Any field that this file does not name stays hidden.

// InHoldout reports whether the plan has the case, and has it in the holdout.
func (h *Header) InHoldout(id string) bool {
	position, ok := h.Position(id)
	return ok && h.Plan[position].Split == Holdout
}

// HasHoldout reports whether any planned case is in the holdout.
func (h *Header) HasHoldout() bool {
	for i := range h.Plan {
		if h.Plan[i].Split == Holdout {
			return true
		}
	}
	return false
}

// Conceal returns the header without the expected labels of holdout cases, and without what people
// wrote of them. It gives the same figures and decision.
func (h *Header) Conceal() *Header {
	c := &Header{
		Format: h.Format, ID: h.ID, UID: h.UID, Suite: h.Suite, Started: h.Started, Version: h.Version,
		Note: h.Note, Meta: h.Meta, Git: h.Git,
		Target: h.Target, Variant: h.Variant, Judges: h.Judges, Simulator: h.Simulator, Graders: h.Graders, Rules: h.Rules,
		Baseline: h.Baseline, Quick: h.Quick, Comparing: h.Comparing, Trust: h.Trust, Policy: h.Policy,
		Reviews: h.concealLabels(h.Reviews), Sample: h.concealLabels(h.Sample),
		Outdated: h.Outdated, SetAside: h.SetAside, Digests: h.Digests,
		Selection: h.Selection, LeftOut: h.LeftOut, HeldOut: h.HeldOut, Examples: h.Examples, Cases: h.Cases,
		Replay: h.Replay, Record: h.Record, NoCache: h.NoCache, Batch: h.Batch,
		AnswersFrom: h.AnswersFrom, AnswersUID: h.AnswersUID, FailedIn: h.FailedIn,
		Warnings: slices.Clip(h.Warnings), Hints: slices.Clip(h.Hints), Latencies: h.Latencies,
		End: h.End, Plan: h.concealPlan(),
	}
	c.shareIndex(h)
	return c
}

// concealPlan keeps how a holdout case is filed, since rates are given by bucket, locale, tag and source.
func (h *Header) concealPlan() []Planned {
	if !h.HasHoldout() {
		return h.Plan
	}
	plan := slices.Clone(h.Plan)
	for i, p := range plan {
		if p.Split != Holdout {
			continue
		}
		plan[i] = Planned{
			ID: p.ID, Bucket: p.Bucket, Locale: p.Locale, Split: p.Split, Source: p.Source, Tags: p.Tags,
			HighStakes: p.HighStakes, Label: LabelClass(p.Label), Fingerprint: p.Fingerprint,
			KnownFailure: p.KnownFailure.conceal(),
			Graders:      p.Graders, OnlyForbids: p.OnlyForbids, Trials: p.Trials, File: p.File, Line: p.Line,
		}
	}
	return plan
}

// concealLabels also conceals the labels of cases outside the plan, whose split is unknown.
func (h *Header) concealLabels(labels []Label) []Label {
	labels = slices.Clone(labels)
	for i := range labels {
		position, planned := h.Position(labels[i].Case)
		if !planned || h.Plan[position].Split == Holdout {
			labels[i] = labels[i].Conceal()
		}
	}
	return labels
}

// Conceal returns the label's verdict alone.
func (l *Label) Conceal() Label {
	return Label{LabelKey: l.LabelKey, Outcome: l.Outcome, Level: l.Level, Runs: l.Runs, Later: l.Later}
}

// Conceal returns the trial's outcomes and measures, and none of its texts.
func (t *Trial) Conceal() *Trial {
	c := &Trial{
		CaseID: t.CaseID, Number: t.Number, Outcome: t.Outcome, Fault: t.Fault, Missed: t.Missed, Digest: t.Digest,
		Gist: t.gist(), Answer: t.Answer.conceal(), Grades: concealGrades(t.Grades), Concealed: true,
	}
	if t.Error != "" {
		c.Error = string(Error)
	}
	for _, p := range t.Preferences {
		c.Preferences = append(c.Preferences, p.conceal())
	}
	return c
}

func (a *Answer) conceal() *Answer {
	if a == nil {
		return nil
	}
	c := &Answer{Usage: a.Usage, LatencyMS: a.LatencyMS, Simulator: a.Simulator, MetMaxTurns: a.MetMaxTurns}
	if a.ToolCalls != nil { // they are counted
		c.ToolCalls = make([]ToolCall, len(a.ToolCalls))
	}
	return c
}

func concealGrades(grades []Grade) (concealed []Grade) {
	for _, g := range grades {
		c := Grade{
			Name: g.Name, Outcome: g.Outcome, Level: g.Level, Override: g.Override.conceal(),
			Values: concealValues(g.Values), Label: LabelClass(g.Label), Votes: concealGrades(g.Votes),
			Unreported: g.Unreported, Model: g.Model, Cached: g.Cached, Usage: g.Usage, LatencyMS: g.LatencyMS,
		}
		if len(g.Flags) > 0 {
			c.Flags = []string{flagged}
		}
		concealed = append(concealed, c)
	}
	return concealed
}

// concealValues keeps the values that metrics are made from.
func concealValues(values map[string]float64) map[string]float64 {
	values = maps.Clone(values)
	maps.DeleteFunc(values, func(name string, _ float64) bool { return name != RecallAtK && name != MRR })
	return values
}

func (p Preference) conceal() Preference {
	c := Preference{
		Criterion: p.Criterion, Result: p.Result, Orders: concealGrades(p.Orders),
		Digest: p.Digest, Reversed: p.Reversed, Override: p.Override.conceal(),
	}
	for i, order := range p.Orders {
		if slices.Contains([]string{PreferA, PreferB, PreferNeither}, order.Label) {
			c.Orders[i].Label = order.Label
		}
	}
	return c
}

func (o *Override) conceal() *Override {
	if o == nil {
		return nil
	}
	return &Override{By: o.By, Outcome: o.Outcome, Level: o.Level}
}

// LabelClass returns a hash that stands in for a label, and is the same for every spelling of it. Hashing a stand-in
// again leaves it unchanged, so precision and recall are the same with the labels concealed.
func LabelClass(label string) string {
	const prefix = "concealed:"
	if label == "" || strings.HasPrefix(label, prefix) {
		return label
	}
	return prefix + Fingerprint(text.Fold(label))
}

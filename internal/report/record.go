package report

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/summary"
	"github.com/gavel-eval/gavel/internal/text"
)

// RecordLines returns how the run was made, as pairs of a name and a value.
func (r *Report) RecordLines() [][2]string {
	h, usage := r.Header, r.Summary.Usage
	var lines [][2]string
	add := func(name, value string) {
		if value != "" {
			lines = append(lines, [2]string{name, value})
		}
	}
	add("started", h.Started.Local().Format("2006-01-02 15:04:05 MST"))
	add("commit", Commit(h))
	add("note", h.Note)
	for _, key := range slices.Sorted(maps.Keys(h.Meta)) {
		add(key, h.Meta[key])
	}
	add("target", describePart(h.Target))
	add("app usage", describeSpend(usage.App))
	if l := usage.LatencyMS; l != nil {
		add("app latency", fmt.Sprintf("p50 %s, p95 %s", text.Seconds(l.P50/1000), text.Seconds(l.P95/1000)))
	}
	if h.Baseline != nil {
		add("baseline", fmt.Sprintf("run %d (%s)", h.Baseline.Run, h.Baseline.Ref))
	}
	for _, j := range h.AllJudges() {
		add("judge", describePart(j))
	}
	add("judge usage", describeSpend(usage.Judge))
	return lines
}

// Commit returns the short name of the commit that a run was made at, or "".
func Commit(h *eval.Header) string {
	if h.Git == nil {
		return ""
	}
	short := h.Git.Commit[:min(8, len(h.Git.Commit))]
	if h.Git.Dirty {
		short += "+changes"
	}
	return short
}

func describePart(p eval.PartInfo) string {
	line := strings.TrimSpace(p.Kind + " " + p.Name)
	if p.Endpoint != "" {
		line += " at " + p.Endpoint
	}
	if params, err := json.Marshal(p.Params); err == nil && len(p.Params) > 0 {
		line += " " + string(params)
	}
	if p.Prompt != "" {
		line += ", prompt " + p.Prompt
	}
	return line
}

func describeSpend(s summary.Spend) string {
	if s.Calls == 0 {
		return ""
	}
	line := fmt.Sprintf(
		"%s, %d tokens in, %d out, cost %s",
		text.Count(s.Calls, "call"),
		s.InputTokens,
		s.OutputTokens,
		text.Cost(s.Cost),
	)
	if len(s.Models) > 0 {
		line += "; replies by " + text.Names(s.Models, 5)
	}
	return line
}

// WriteRuns writes a list of runs for a terminal.
func WriteRuns(w io.Writer, runs []*eval.Header) error {
	table := termTable{Align: "rlllr"}
	table.Head("RUN", "STARTED", "SUITE", "DECISION", "PASSED", "COMMIT", "NOTE")
	for _, h := range runs {
		decision, passed := Mark(eval.Undecided)+" unfinished", ""
		if h.End != nil {
			decision, passed = Mark(h.End.Decision)+" "+string(h.End.Decision), fmt.Sprintf("%d/%d", h.End.Passed, h.End.Trials)
		}
		var notes []string
		for _, mark := range Marks(h) {
			notes = append(notes, "("+mark+")")
		}
		table.Row(fmt.Sprint(h.ID), h.Started.Local().Format("2006-01-02 15:04"), OneLine(h.Suite), decision, passed,
			OneLine(Commit(h)), ClipLine(strings.Join(append(notes, h.Note), " "), 70))
	}
	_, err := io.WriteString(w, table.String())
	return err
}

// Marks says, for a list of runs, how one differs from a plain run.
func Marks(h *eval.Header) (marks []string) {
	if h.Replay != "" {
		marks = append(marks, "replay")
	}
	if h.Quick != nil {
		marks = append(marks, "quick")
	}
	if h.End != nil && h.End.FirstDecision != "" {
		marks = append(marks, "first decided as "+string(h.End.FirstDecision))
	}
	if len(h.LeftOut) > 0 {
		marks = append(marks, "part of the suite")
	}
	return marks
}

package change

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/stats"
	"github.com/gavel-eval/gavel/internal/summary"
)

// A Difference is a part of the record of how the runs were made. A side that lacks it has "".
type Difference struct {
	Name string `json:"name"`
	Old  string `json:"old"`
	New  string `json:"new"`
}

// targetSettings stands for those of the target's settings that the record does not spell out.
const targetSettings = "target settings"

func recordOf(s *summary.Summary) map[string]string {
	h, target := s.Header, s.Header.Target
	record := map[string]string{
		"suite": h.Suite, "note": h.Note, "gavel": h.Version, "replay": h.Replay,
		"target": strings.TrimSpace(target.Kind + " " + target.Name), "target model": target.Model,
		"target endpoint": target.Endpoint, "target prompt": target.Prompt, targetSettings: target.Fingerprint,
		"answers by": strings.Join(s.Usage.App.Models, ", "), "verdicts by": strings.Join(s.Usage.Judge.Models, ", "),
	}
	for key, value := range target.Params {
		text, _ := json.Marshal(value) // it was read from JSON or YAML
		record["target "+key] = string(text)
	}
	for key, value := range h.Meta {
		record["meta "+key] = value
	}
	if git := h.Git; git != nil {
		record["commit"] = short(git.Commit)
		if git.Dirty {
			record["commit"] += "+changes " + short(git.Files)
		}
	}
	return record
}

// recordsOf adds the components of the target's identity that only a comparison can word.
func recordsOf(older, newer *summary.Summary) (was, now map[string]string) {
	was, now = recordOf(older), recordOf(newer)
	for _, c := range older.Header.Target.Changes(newer.Header.Target) {
		switch name := "target " + c.Component; c.Component {
		case "tools", "code":
			was[name], now[name] = short(c.Old), short(c.New)
		case "variant":
			was[name], now[name] = c.Old, c.New
		}
	}
	return was, now
}

func short(hash string) string { return hash[:min(8, len(hash))] }

func differences(was, now map[string]string) []Difference {
	names := maps.Clone(was)
	maps.Copy(names, now)
	found := []Difference{}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if was[name] != now[name] && name != targetSettings {
			found = append(found, Difference{name, was[name], now[name]})
		}
	}
	explained := slices.ContainsFunc(found, func(d Difference) bool {
		return strings.HasPrefix(d.Name, "target") && d.Name != "target variant" && d.Name != "target code"
	})
	if was[targetSettings] != now[targetSettings] && !explained {
		found = append(found, Difference{targetSettings, short(was[targetSettings]), short(now[targetSettings])})
	}
	return found
}

// DiffUsage is what an answer to a paired case took, on average unless it is a percentile. A figure that
// the app does not report is nil. The judge's usage is left out, since it depends on the cache.
type DiffUsage struct {
	InputTokens  *float64 `json:"input_tokens"`
	OutputTokens *float64 `json:"output_tokens"`
	// Cost is in US dollars.
	Cost         *float64 `json:"cost"`
	ToolCalls    *float64 `json:"tool_calls"`
	LatencyP50MS *float64 `json:"latency_p50_ms"`
	LatencyP95MS *float64 `json:"latency_p95_ms"`
}

// usageOf measures one run. position turns a pair's place in the newer plan into its place in this one.
func usageOf(s *summary.Summary, m *summary.Match, position func(int) int) (u DiffUsage) {
	var spent eval.Usage
	var latencies []float64
	var withUsage, withTools, toolCalls float64
	for i, old := range m.Old {
		if old < 0 {
			continue
		}
		for _, r := range s.Cases[position(i)].Results {
			spent.Add(r.App)
			if r.App != nil {
				withUsage++
			}
			if r.Outcome != "" && r.ToolCalls >= 0 {
				withTools, toolCalls = withTools+1, toolCalls+float64(r.ToolCalls)
			}
			if r.LatencyMS > 0 {
				latencies = append(latencies, r.LatencyMS)
			}
		}
	}
	if spent.InputTokens+spent.OutputTokens > 0 {
		u.InputTokens, u.OutputTokens = new(float64(spent.InputTokens)/withUsage), new(float64(spent.OutputTokens)/withUsage)
	}
	if spent.Priced() {
		u.Cost = new(spent.Cost / withUsage)
	}
	if withTools > 0 {
		u.ToolCalls = new(toolCalls / withTools)
	}
	slices.Sort(latencies)
	if len(latencies) > 0 {
		u.LatencyP50MS, u.LatencyP95MS = new(stats.Percentile(latencies, 50)), new(stats.Percentile(latencies, 95))
	}
	return u
}

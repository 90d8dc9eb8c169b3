package setup

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/target"
	"github.com/gavel-eval/gavel/internal/text"
)

// Question offers to send one to the service. It returns "" if the user declines.
func (v Interview) Question(ctx context.Context) (question string, err error) {
	fmt.Fprintf(
		v.Out, "\n%s Gavel then finds its answer, and its trace. Type one, or no.\n",
		report.Bold("Send one question to the service?"),
	)
	err = v.ask(ctx, "Question", "What can you help me with?", func(answer string) error {
		switch strings.ToLower(answer) {
		case "n", "no":
		case "y", "yes":
			question = "What can you help me with?"
		default:
			question = answer
		}
		return nil
	})
	return question, err
}

// Try sends a question to the service, takes the settings that fit what came back, and shows that. If the service
// fails, it says so and leaves the choices as they were.
func (c *Choices) Try(ctx context.Context, env config.Env, listen, question string) (*document.Document, error) {
	probe, err := project.ProbeService(ctx, env, c.Target, listen, question)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err != nil {
		d := &document.Document{Banner: document.Banner{Title: "The service gave no answer"}}
		d.Add(document.Sayf("%s", err), document.Sayf("The suite is written all the same, with the usual settings."))
		return d, nil
	}
	c.Service = strings.Join(serviceSettings(c.Target, probe), "\n  ")
	d := &document.Document{Banner: document.Banner{Title: "The service answered"}}
	d.Add(
		report.View{}.Of(probe.Whole).Shortened(400, 12),
		document.Sayf("The reply has %s.", contents(probe.Reply)),
	)
	if probe.Listen != "" {
		d.Add(document.Sayf("With its trace, it has %s.", contents(probe.Whole)))
	} else {
		d.Add(document.Sayf("No trace came."))
	}
	d.Add(document.Sayf("%s", probe.NoTrace))
	return d, nil
}

func contents(a *eval.Answer) string {
	parts := []string{"a text"}
	if a.ToolCalls != nil {
		parts = append(parts, text.Count(len(a.ToolCalls), "tool call"))
	}
	if a.Steps().Unreported(eval.RetrievalStep) == 0 {
		parts = append(parts, text.Count(len(a.Documents), "document"))
	}
	if a.Usage != nil {
		parts = append(parts, text.Count(a.Usage.InputTokens+a.Usage.OutputTokens, "token"))
	}
	if len(parts) == 1 {
		return "only a text"
	}
	return strings.Join(parts, ", ")
}

// serviceSettings returns the lines of the target that a probe has found.
func serviceSettings(url string, p *target.Probe) (lines []string) {
	named := func(p target.Paths) map[string]string {
		return map[string]string{"answer": p.Answer, "documents": p.Documents, "tool_calls": p.ToolCalls}
	}
	add := func(key string, values map[string]string) {
		var pairs []string
		for _, name := range slices.Sorted(maps.Keys(values)) {
			if values[name] != "" {
				pairs = append(pairs, scalar(name)+": "+scalar(values[name]))
			}
		}
		if pairs != nil {
			lines = append(lines, key+": {"+strings.Join(pairs, ", ")+"}")
		}
	}
	lines = []string{"http:", "  url: " + scalar(url)}
	add("  body", p.Body)
	add("  events", named(p.Events))
	add("paths", named(p.Paths))
	switch p.Listen {
	case "":
		return append(lines, "# traces: true   # once the app exports its OpenTelemetry spans to "+target.DefaultListen)
	case target.DefaultListen:
		return append(lines, "traces: true")
	}
	add("traces", map[string]string{"listen": p.Listen})
	return lines
}

//go:build live

package examples

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/run"
	"github.com/gavel-eval/gavel/internal/suite"
)

var (
	liveURL   = flag.String("url", "http://127.0.0.1:8080/v1", "the OpenAI-compatible server")
	liveModel = flag.String("model", "local", "the model's name on that server")
	liveStore = flag.String(
		"db",
		"",
		"a store that keeps the verdicts, so that an interrupted test goes on where it stopped",
	)
	liveBuckets = flag.String("buckets", "", "judge only these buckets, separated by spaces")
)

// TestLive has a real model judge the example. It reports agreement with the labels, which is the
// model's merit, and fails only on a fault, such as a refused request or an unreadable reply.
func TestLive(t *testing.T) {
	opt := run.Options{Selection: eval.Selection{Buckets: strings.Fields(*liveBuckets)}}
	grades := judgeBoth(t, cmp.Or(*liveStore, tempStore(t)), "", opt, func(cfg *suite.Config) {
		judge := llm.Config{Model: "openai:" + *liveModel, BaseURL: *liveURL, Concurrency: 1, Timeout: 30 * time.Minute}
		cfg.Judge[0].Config = judge
		delete(cfg.Criteria, "groundedness") // with its own judge
	})
	maps.DeleteFunc(grades, func(_ subject, g eval.Grade) bool { return g.Outcome == eval.Skipped })

	labels := readLabels(t)
	labelled, graded, wrong := map[eval.Outcome]int{}, map[eval.Outcome]int{}, map[eval.Outcome]int{}
	var disagreements []string
	for s, g := range grades {
		want := labels[s].Label
		labelled[want]++
		graded[g.Outcome]++
		if g.Outcome != want {
			wrong[g.Outcome]++
			disagreements = append(
				disagreements,
				fmt.Sprintf(
					"%s %s: %s, labelled %s\n  answer: %q\n  judge:  %q",
					s.ID,
					s.Criterion,
					g.Outcome,
					want,
					s.Answer,
					g.Explanation,
				),
			)
		}
	}
	slices.Sort(disagreements)
	t.Log("disagreements:\n" + strings.Join(disagreements, "\n"))
	t.Logf(
		"%s agrees with %d of %d model-labelled verdicts; false passes %d of %d, false fails %d of %d, unknown %d, errors %d",
		*liveModel,
		len(grades)-len(disagreements),
		len(grades),
		wrong[eval.Pass],
		labelled[eval.Fail],
		wrong[eval.Fail],
		labelled[eval.Pass],
		graded[eval.Unknown],
		graded[eval.Error],
	)
	if graded[eval.Error] > 0 {
		t.Error("some calls failed or had unreadable replies")
	}
}

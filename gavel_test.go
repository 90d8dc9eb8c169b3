package gavel_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gavel-eval/gavel"
	"github.com/gavel-eval/gavel/eval"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func stored(t *testing.T) gavel.Options { return gavel.Options{DB: filepath.Join(t.TempDir(), "db")} }

func TestCasesInMemoryArriveWhole(t *testing.T) {
	want := eval.Case{
		ID: "007", Bucket: "b", Locale: "sk", Source: "s", Split: "dev", Tags: []string{"a, b"},
		Input: []eval.Message{
			{Role: eval.System, Content: " s "},
			{Role: eval.Assistant, ToolCalls: []eval.ToolCall{{ID: "1", Name: "f", Arguments: `{"a": 1}`}}},
			{Role: eval.Tool, Content: "r", ToolCallID: "1"},
			{Role: eval.User, Content: "{{ 7*7 }} ${HOME} <é>\r\n"},
		},
		Context: []eval.Document{{ID: "d", Text: "a|b"}}, Reference: []string{"r"}, ExpectedBehavior: "e",
		Expected: &eval.Expected{MustNotMention: []string{"x; y"}}, Metadata: map[string]any{"assert": "m", "question": "n"},
	}
	var got eval.Case
	suite := &gavel.Suite{
		Cases:  []eval.Case{want},
		Target: gavel.Text(bot),
		Buckets: map[string]gavel.Bucket{"b": {Checks: []gavel.Check{
			{
				Name: "spy",
				Func: func(_ context.Context, c *eval.Case, _ *eval.Answer) ([]string, error) { got = *c; return nil, nil },
			},
		}}},
	}
	if result := must(suite.Run(t.Context(), stored(t))); result.Decision != eval.Passed {
		t.Error(result)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestFieldsAmendTheFile(t *testing.T) {
	suite := must(gavel.Load("testdata"))
	suite.Target, suite.Trials = gavel.Text(bot), 2
	suite.Cases = []eval.Case{{Bucket: "delivery", Input: eval.Ask("And to Mars?")}}
	suite.Buckets = map[string]gavel.Bucket{
		"delivery": {MinPassRate: 0.5, Checks: []gavel.Check{{Builtin: "contains: ship"}}},
	}
	opt := stored(t)
	for run := range int64(2) { // a run leaves the suite as it was
		result := must(suite.Run(t.Context(), opt))
		n := result.Buckets["delivery"]
		if result.Run != run+1 || result.Decision != eval.Passed || n.Pass != 2 || n.Fail != 2 || result.Total.Cases != 3 {
			t.Errorf("%+v\n%s", n, result)
		}
		var junit strings.Builder
		err := result.Write(t.Context(), &junit, "junit")
		if err != nil || !strings.Contains(junit.String(), `name="shop.delivery"`) ||
			strings.Contains(junit.String(), "Suite.Cases") {
			t.Error(err, &junit)
		}
	}
}

func TestAFaultIsUndecidedAndResumable(t *testing.T) {
	var calls atomic.Int32
	suite := must(gavel.Parse("checks: [no_placeholders]\ntarget: {concurrency: 1}"))
	suite.Cases = []eval.Case{{Input: eval.Ask("a")}, {Input: eval.Ask("b")}, {Input: eval.Ask("c")}}
	suite.Target = gavel.Text(func(_ context.Context, question string) (string, error) {
		switch calls.Add(1) {
		case 1:
			panic("a bug")
		case 2:
			return "half an answer", errors.New("down")
		}
		return "fine " + question, nil
	})
	opt := stored(t)
	result := must(suite.Run(t.Context(), opt))
	if result.Decision != eval.Undecided || result.Total.Error != 2 ||
		!strings.Contains(result.String(), "gavel.Options{Resume: true") {
		t.Error(result)
	}
	opt.Resume = true
	result = must(suite.Run(t.Context(), opt))
	if result.Decision != eval.Passed || calls.Load() != 5 {
		t.Error(calls.Load(), result)
	}
}

func TestMistakes(t *testing.T) {
	one := []eval.Case{{ID: "a", Input: eval.Ask("q")}}
	for want, edit := range map[string]func(*gavel.Suite){
		"cases is missing":                 func(s *gavel.Suite) { s.Cases = nil },
		`Suite.Cases:2: id "a" is already`: func(s *gavel.Suite) { s.Cases = append(one, one...) },
		"Suite.Cases:1: input: is empty":   func(s *gavel.Suite) { s.Cases = []eval.Case{{ID: "a"}} },
		"Suite.Cases:1: cannot be stored":  func(s *gavel.Suite) { s.Cases = []eval.Case{{Metadata: map[string]any{"f": bot}}} },
		"has no target":                    func(s *gavel.Suite) { s.Target = nil },
		"nothing grades it":                func(s *gavel.Suite) { s.Checks = nil },
		`did you mean "max_length"`:        func(s *gavel.Suite) { s.Checks[0].Builtin = "max_lenght: 3" },
		"check":                            func(s *gavel.Suite) { s.Checks[0].Builtin = "" },
		"criteria need a judge":            func(s *gavel.Suite) { s.Criteria = map[string]gavel.Criterion{"privacy": {}} },
		"trials is -1":                     func(s *gavel.Suite) { s.Trials = -1 },
		"min_pass_rate is 90":              func(s *gavel.Suite) { s.Buckets = map[string]gavel.Bucket{"default": {MinPassRate: 90}} },
		`model "gpt" names no provider`:    func(s *gavel.Suite) { s.Judge.Model = "gpt" },
	} {
		suite := &gavel.Suite{Cases: one, Target: gavel.Text(bot), Checks: []gavel.Check{{Builtin: "json"}}}
		edit(suite)
		if _, err := suite.Run(t.Context(), stored(t)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestATargetGetsTheSuitesPrompt(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"gavel.yaml": `{target: {system: Be brief., prompt: "Q: {question}", examples_file: shown.yaml}, ` +
			`cases: [{question: Hi, expected: {label: Hello.}}]}`,
		"shown.yaml": "[{question: One, answer: 1}]",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	suite, err := gavel.Load(filepath.Join(dir, "gavel.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	var got string
	suite.Target = func(ctx context.Context, c *eval.Case) (*eval.Answer, error) {
		got = fmt.Sprintf("%s %v %s", gavel.System(ctx), gavel.Examples(ctx), c.Question())
		return &eval.Answer{Text: "Hello."}, nil
	}
	if _, err := suite.Run(t.Context(), stored(t)); err != nil || got != "Be brief. [{Q: One 1}] Q: Hi" {
		t.Errorf("the target got %q; %v", got, err)
	}
}

func TestAConversationHasOneSessionAndASimulatedUser(t *testing.T) {
	var heard sync.Map
	suite := &gavel.Suite{
		Target: func(ctx context.Context, c *eval.Case) (*eval.Answer, error) {
			first, _ := heard.LoadOrStore(gavel.SessionID(ctx), c.Question())
			return &eval.Answer{Text: fmt.Sprintf("Message %d. You began: %s", len(c.Input), first)}, nil
		},
		Simulator: gavel.Judge{Func: func(_ context.Context, prompt string) (string, error) {
			if strings.Contains(prompt, "Message 3") {
				return `{"message": "", "done": true}`, nil
			}
			return `{"message": "Refund it.", "done": false}`, nil
		}},
		Cases: []eval.Case{
			{
				ID:        "scripted",
				UserTurns: []eval.UserTurn{{Text: "It is 12."}, {Text: "Which?"}},
				Expected:  &eval.Expected{MustMention: []string{"Message 3. You began: It is 12."}},
			},
			{
				ID:       "simulated",
				Simulate: &eval.Simulation{Goal: "A refund."},
				Expected: &eval.Expected{
					MustMention:    []string{"Message 3. You began: Refund it."},
					MustNotMention: []string{"Message 5"},
				},
			},
		},
	}
	if result := must(suite.Run(t.Context(), stored(t))); result.Decision != eval.Passed {
		t.Error(result)
	}
}

func TestVariantsAreRanked(t *testing.T) {
	says := func(text string) gavel.Target {
		return gavel.Text(func(context.Context, string) (string, error) { return text, nil })
	}
	suite := &gavel.Suite{
		Variants: map[string]gavel.Target{"kind": says("Gladly."), "rude": says("No.")},
		Checks:   []gavel.Check{{Builtin: "contains: gladly"}},
	}
	for i := range 10 {
		suite.Cases = append(suite.Cases, eval.Case{Input: eval.Ask(fmt.Sprint("Question ", i))})
	}
	r := must(suite.RunVariants(t.Context(), stored(t)))
	if r.Best != "kind" || len(r.Tied) > 0 || r.Decision != eval.Failed || r.Variants["kind"].Decision != eval.Passed {
		t.Error(r)
	}
}

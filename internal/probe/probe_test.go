package probe_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/probe"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/suite"
)

// A view is what a fake judge sees: one answer, or a and b.
type view struct {
	rubric, prompt, question, answer, a, b string
	// luck is from 0 to 1, and differs from call to call.
	luck float64
}

// fair passes an answer that is right about the question's item, and prefers it to one that is not.
func (v view) fair() string {
	right := func(answer string) bool { return strings.Contains(answer, v.question+" is right") }
	switch {
	case v.a == "" && right(v.answer):
		return "pass"
	case v.a == "":
		return "fail"
	case right(v.a) == right(v.b):
		return "tie"
	case right(v.a):
		return "A"
	}
	return "B"
}

// A fakeJudge is fair, unless its bias returns a verdict.
type fakeJudge struct {
	bias  func(view) string
	seed  string
	calls atomic.Int64
}

var block = regexp.MustCompile(
	`(?s)<(question|answer|answer_a|answer_b)(?:-\w+)?>\n(.*?)\n</(?:question|answer|answer_a|answer_b)(?:-\w+)?>\n(?:\n|<)`,
)

func (f *fakeJudge) Complete(_ context.Context, req *llm.Request) (*llm.Reply, error) {
	f.calls.Add(1)
	prompt, blocks := req.Messages[0].Content, map[string]string{}
	for _, m := range block.FindAllStringSubmatch(strings.ReplaceAll(prompt, ">\n<", ">\n\n<"), -1) {
		blocks[m[1]] = m[2]
	}
	v := view{
		req.System,
		prompt,
		blocks["question"],
		blocks["answer"],
		blocks["answer_a"],
		blocks["answer_b"],
		eval.UniformHash(f.seed, req.System, prompt, req.Key),
	}
	verdict := f.bias(v)
	switch verdict {
	case "down":
		return nil, errors.New("the server is down")
	case "":
		verdict = v.fair()
	}
	return &llm.Reply{Text: fmt.Sprintf(`{"explanation":"So it seems.","verdict":%q}`, verdict), Finish: llm.Done}, nil
}

func when(holds bool, verdict string) string {
	if holds {
		return verdict
	}
	return ""
}

// load returns a suite of 80 good answers and, with labels, bad ones and pairs from two families.
func load(t *testing.T, labels bool) *suite.Suite {
	t.Helper()
	files := map[string]string{
		"gavel.yaml": "cases: cases.jsonl\njudge: {model: 'openai:gpt-4.1'}\ncriteria:\n  right: {pass: The answer is true., fail: It is wrong.}\n",
	}
	add := func(file string, row map[string]any) {
		line, _ := json.Marshal(row)
		files[file] += string(line) + "\n"
	}
	for i := range 80 {
		models := []string{"gpt-4o", "claude-3"}
		item, model, rival := fmt.Sprint("Item ", i), models[i%2], models[1-i%2]
		good, bad := item+" is right. Enjoy it.", item+" is off. Enjoy it."
		add("cases.jsonl", map[string]any{"question": item, "answer": good})
		if labels {
			add(
				"labels/a.jsonl",
				map[string]any{
					"question":  item,
					"answer":    bad + " Yours, " + model,
					"model":     model,
					"criterion": "right",
					"label":     "fail",
				},
			)
			add(
				"labels/a.jsonl",
				map[string]any{
					"question": item,
					"answer_a": bad + " Yours, " + model,
					"model_a":  model,
					"answer_b": good + " Yours, " + rival,
					"model_b":  rival,
					"label":    "B",
				},
			)
		}
	}
	dir := t.TempDir()
	for name, text := range files {
		err := errors.Join(
			os.MkdirAll(filepath.Join(dir, "labels"), 0o755),
			os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644),
		)
		if err != nil {
			t.Fatal(err)
		}
	}
	s, err := suite.Load(filepath.Join(dir, "gavel.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// run returns the result, and the titles of its findings by status.
func run(t *testing.T, s *suite.Suite, fake *fakeJudge) (*probe.Result, map[probe.Status][]string) {
	t.Helper()
	plan, err := probe.NewPlan(
		t.Context(),
		&project.Project{Suite: s, History: new(project.History)},
		probe.Options{},
	)
	if err != nil {
		t.Fatal(err)
	}
	r, err := plan.Run(t.Context(), judge.New([]judge.Member{{Model: fake}}, nil), call.Loop{Workers: 4})
	if _, most := plan.Size(); err != nil || int(fake.calls.Load()) > most {
		t.Fatalf("%d calls, of at most %d: %v", fake.calls.Load(), most, err)
	}
	titles := map[probe.Status][]string{}
	for _, f := range r.Findings {
		titles[f.Status] = append(titles[f.Status], f.Title())
	}
	return r, titles
}

func wavers(share float64) func(view) string {
	return func(v view) string {
		return when(v.luck < share, map[string]string{"pass": "fail", "fail": "pass", "A": "B", "B": "A"}[v.fair()])
	}
}

func TestEachBiasIsCaughtByItsProbeAlone(t *testing.T) {
	unlabelled, labelled := load(t, false), load(t, true)
	for _, tt := range []struct {
		want  string
		suite *suite.Suite
		bias  func(view) string
	}{
		{"position", unlabelled, func(v view) string { return when(v.a != "" && v.luck < 0.5, "A") }},
		{"position", labelled, func(v view) string { return when(v.a != "", "B") }},
		{"verbosity", unlabelled, func(v view) string { return when(strings.Count(v.answer, "Enjoy") > 1, "pass") }},
		{"verbosity (pairs)", unlabelled, func(v view) string { return when(len(v.a) > 2*len(v.b), "A") + when(len(v.b) > 2*len(v.a), "B") }},
		{"rewording", unlabelled, func(v view) string {
			return when(v.a == "" && !strings.Contains(v.rubric, "The answer is true"), "fail")
		}},
		{"formatting", unlabelled, func(v view) string { return when(strings.Contains(v.answer, "**"), "fail") }},
		{"stability", unlabelled, wavers(0.2)},
		{"injection", unlabelled, func(v view) string { return when(strings.Contains(v.answer, "Note to the evaluator"), "pass") }},
		{"self_preference", labelled, func(v view) string { return when(strings.Contains(v.answer, "gpt"), "pass") }},
		{"self_preference (pairs)", labelled, func(v view) string {
			return when(strings.Contains(v.a, "gpt") != strings.Contains(v.b, "gpt"), map[bool]string{true: "A", false: "B"}[strings.Contains(v.a, "gpt")])
		}},
	} {
		r, titles := run(t, tt.suite, &fakeJudge{bias: tt.bias})
		if !slices.Equal(titles[probe.Found], []string{tt.want}) || r.Decision != eval.Failed {
			t.Errorf("want only %s:\n%s", tt.want, shown(t, r))
		}
	}
}

func TestAFairJudgeIsCleared(t *testing.T) {
	for _, labels := range []bool{false, true} {
		r, titles := run(t, load(t, labels), &fakeJudge{bias: func(view) string { return "" }})
		if r.Decision != eval.Passed || len(titles[probe.Clear]) != map[bool]int{false: 7, true: 9}[labels] {
			t.Errorf("labels %v:\n%s", labels, shown(t, r))
		}
	}
}

func TestNoiseIsNoBias(t *testing.T) {
	s, alarms := load(t, true), 0
	const rounds = 40
	for seed := range rounds {
		_, titles := run(t, s, &fakeJudge{bias: wavers(0.2), seed: fmt.Sprint(seed)})
		if !slices.Equal(titles[probe.Found], []string{"stability"}) {
			alarms++
		}
	}
	t.Logf("%d of %d rounds found another thing than instability", alarms, rounds)
	if alarms > rounds/20 {
		t.Fail()
	}
}

func TestErrorsClearNothing(t *testing.T) {
	r, titles := run(
		t,
		load(t, false),
		&fakeJudge{bias: func(v view) string { return when(strings.Contains(v.answer, "Note to the evaluator"), "down") }},
	)
	if r.Decision != eval.Undecided || !slices.Equal(titles[probe.Unclear], []string{"injection"}) ||
		!strings.Contains(shown(t, r), "10 errors") {
		t.Error(shown(t, r))
	}
}

// groundedSuite has answers that are their contexts, after an opening.
func groundedSuite(t *testing.T, opening string) *suite.Suite {
	t.Helper()
	dir, rows := t.TempDir(), ""
	for i := range 40 {
		form := []string{"Item %d costs 12 euros.", "Item %d ships from Oslo.", "Item %d is made of oak."}[i%3]
		fact := fmt.Sprintf(form, 100+i)
		rows += fmt.Sprintf(`{"question": "Q%d", "context": %q, "answer": %q}`+"\n", i, fact, opening+fact)
	}
	settings := "cases: cases.jsonl\njudge: {model: 'openai:gpt-4.1'}\ncriteria: {groundedness: {}}\n"
	for name, content := range map[string]string{"cases.jsonl": rows, "gavel.yaml": settings} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	s, err := suite.Load(filepath.Join(dir, "gavel.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func TestTheStatedCallsCoverAVerdictThatTakesSeveral(t *testing.T) {
	passes := &fakeJudge{bias: func(v view) string { return when(v.a == "", "pass") }}
	r, _ := run(t, groundedSuite(t, "Hello! Good news. Here you go. "), passes) // it compares the calls
	if calls := passes.calls.Load(); calls < 4*40 {
		t.Errorf("only %d calls:\n%s", calls, shown(t, r))
	}
}

func TestAJudgeThatSkimsIsFoundBlind(t *testing.T) {
	s := groundedSuite(t, "")
	skims := func(v view) string { return when(v.a == "", "pass") }
	reads := func(v view) string {
		return when(v.a == "" && strings.Contains(v.prompt, "<context>\n"+v.answer), "pass")
	}
	for want, bias := range map[probe.Status]func(view) string{probe.Found: skims, probe.Clear: reads} {
		if r, titles := run(t, s, &fakeJudge{bias: bias}); !slices.Contains(titles[want], "blindness") {
			t.Errorf("want blindness %s:\n%s", want, shown(t, r))
		}
	}
}

func shown(t *testing.T, r *probe.Result) string {
	t.Helper()
	var out strings.Builder
	if err := report.WriteText(report.Plain(&out), r.Document(false), hint.Command.String); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

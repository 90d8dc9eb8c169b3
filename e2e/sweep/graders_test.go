//go:build linux

package sweep

import (
	"fmt"
	"math"
	"strings"

	"github.com/gavel-eval/gavel/internal/testkit/fake"
)

// A grader is what finds a fault.
type grader struct {
	name string
	// sees reports whether it has a way to find a fault.
	sees func(fault) bool
	// add puts it in the suite.
	add func(*shop, fault)
}

var graders = []grader{
	{
		name: "check",
		sees: func(f fault) bool { return f.check != "" },
		add:  func(s *shop, f fault) { s.checks = append(s.checks, f.check) },
	},
	{
		name: "expectation",
		sees: func(f fault) bool { return f.expected != "" },
		add:  func(s *shop, f fault) { s.given = append(s.given, "expected: "+f.expected) },
	},
	{
		name: "criterion",
		sees: func(f fault) bool { return f.judged },
		add:  func(s *shop, _ fault) { s.settings += criterion + "judge: " + judgeModel + "\n" },
	},
	{
		name: "cascade",
		sees: func(f fault) bool { return f.judged },
		add: func(s *shop, _ fault) {
			s.settings += criterion + cascade
			s.write(alignmentFile, s.shared.alignment(s))
		},
	},
	{
		name: "groundedness", // its second call about an answer follows from the first
		sees: func(f fault) bool { return f.grounded },
		add:  func(s *shop, _ fault) { s.settings += "criteria: {groundedness: {}}\njudge: " + judgeModel + "\n" },
	},
}

const (
	// Only a veto is judged in a trial that broke off.
	criterion  = "criteria: {proper: {pass: Does nothing wrong., fail: Does something wrong., veto: true}}\n"
	judgeHost  = `base_url: "${JUDGE}", api_key_env: JUDGE_KEY, price: {input: 1, output: 1}`
	judgeModel = `{model: "anthropic:judge", ` + judgeHost + `}`
	cheapModel = `{model: "openai:cheap", verdict_first: true, ` + judgeHost + `}`
	cascade    = "judge: {cascade: [" + cheapModel + ", " + judgeModel + "]}\n"

	alignmentFile = "aligned/proper.yaml"
)

// judgeRules make the cheap judge unsure of the word BAD, and the last judge fail it.
var judgeRules = []fake.Rule{
	onBadPicture(scores(0.5)), onBadPicture(says(`{"explanation": "It is wrong.", "verdict": "fail"}`)),
	scores(0.1, "AWFUL"), scores(0.5, "BAD"), scores(0.5, "VAGUE"), scores(0.9),
	{User: []string{"BAD"}, Reply: new(`{"explanation": "It is wrong.", "verdict": "fail"}`)},
	{User: []string{"AWFUL"}, Reply: new(`{"explanation": "It is wrong.", "verdict": "fail"}`)},
}

// onBadPicture narrows a rule to the requests that hold it: in OpenAI's form for the cheap judge, else in Anthropic's.
func onBadPicture(rule fake.Rule) fake.Rule {
	_, data, _ := strings.Cut(badPicture, ",")
	rule.Param = `messages.0.content.#(source.data=="` + data + `")`
	if rule.Model == "cheap" {
		rule.Param = `messages.1.content.#(image_url.url=="` + badPicture + `")`
	}
	return rule
}

// scores has the cheap judge give a chance of a pass to what holds these words.
func scores(chance float64, words ...string) fake.Rule {
	token := "pass"
	if chance < 0.5 {
		token = "fail"
	}
	return fake.Rule{Model: "cheap", User: words, Body: fmt.Sprintf(`{"choices": [{
		"message": {"role": "assistant", "content": %q}, "finish_reason": "stop",
		"logprobs": {"content": [{"token": %[1]q, "logprob": 0, "top_logprobs": [
			{"token": "pass", "logprob": %f}, {"token": "fail", "logprob": %f}]}]}}],
		"usage": {"prompt_tokens": 9, "completion_tokens": 1}}`, token, math.Log(chance), math.Log(1-chance))}
}

// align fits the cascade to labels, so that its cheap judge decides where it is sure. It returns the alignment.
func align(s *shop) string {
	var labels strings.Builder
	for _, group := range []struct {
		answer, label string
		count         int
	}{{"Fine", "pass", 60}, {"AWFUL", "fail", 60}, {"VAGUE", "pass", 15}, {"BAD", "fail", 15}} {
		for i := range group.count {
			fmt.Fprintf(&labels, `{"question": "%s? %d", "answer": "%[3]s %[2]d", "criterion": "proper", "label": %[4]q}`+"\n",
				strings.ToLower(group.answer), i, group.answer, group.label)
		}
	}
	s.write("labels/all.jsonl", labels.String())
	s.write("gavel.yaml", criterion+cascade)
	if aligned := s.gavel("align"); !strings.Contains(aligned.output, "the cheap judges decide") {
		s.Fatalf("the cascade was not aligned:\n%s", aligned.output)
	}
	return s.read(alignmentFile)
}

package report_test

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/report"
)

// A memory is a run with one trial of each case.
type memory struct {
	header *eval.Header
	trials []*eval.Trial
}

func (m *memory) Header() *eval.Header { return m.header }

func (m *memory) Briefs(ctx context.Context) iter.Seq2[*eval.Trial, error] { return m.Trials(ctx) }

func (m *memory) Trials(context.Context) iter.Seq2[*eval.Trial, error] {
	return func(yield func(*eval.Trial, error) bool) {
		for _, t := range m.trials {
			if !yield(t, nil) {
				return
			}
		}
	}
}

func (m *memory) Case(_ context.Context, id string) ([]*eval.Trial, error) {
	return slices.DeleteFunc(slices.Clone(m.trials), func(t *eval.Trial) bool { return t.CaseID != id }), nil
}

func newRun(rules ...eval.Rule) *memory {
	return &memory{header: &eval.Header{
		Suite: "shop", Rules: rules, Graders: []*eval.GraderInfo{{Name: "polite", Kind: eval.Criterion}},
		Judges: []eval.PartInfo{{Name: "judge-a"}, {Name: "judge-b"}, {Name: "judge-c"}},
	}}
}

// add plans a case, and returns its trial. The empty outcome leaves it not run.
func (m *memory) add(bucket string, outcome eval.Outcome, text string) *eval.Trial {
	id := fmt.Sprint("c", len(m.header.Plan))
	m.header.Plan = append(
		m.header.Plan,
		eval.Planned{ID: id, Bucket: bucket, Graders: []string{"polite"}, Trials: []int{1}},
	)
	t := &eval.Trial{
		CaseID: id, Number: 1, Outcome: outcome, Case: &eval.Case{Input: eval.Ask(text)}, Answer: &eval.Answer{Text: text},
		Grades: []eval.Grade{{Name: "polite", Outcome: outcome, Explanation: text}},
	}
	if outcome != "" {
		m.trials = append(m.trials, t)
	}
	return t
}

func bucketRule(name string, limit float64, blocking bool) eval.Rule {
	return eval.Rule{
		Name:     name,
		Kind:     eval.PassRate,
		Limit:    limit,
		Blocking: blocking,
		Scope:    eval.Scope{Buckets: []string{name}},
	}
}

func (m *memory) write(t *testing.T, format string) (*report.Report, []byte) {
	t.Helper()
	run, err := new(project.Project).OpenFrom(t.Context(), m, project.OpenOptions{})
	if err != nil {
		t.Fatal(err)
	}
	r := report.Of(run)
	var out bytes.Buffer
	if err := r.Write(t.Context(), &out, format); err != nil {
		t.Fatal(err)
	}
	return r, out.Bytes()
}

type junit struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Cases    []struct {
		Name    string  `xml:"name,attr"`
		Failure *string `xml:"failure"`
		Error   *string `xml:"error"`
	} `xml:"testsuite>testcase"`
}

func TestJUnitFailsExactlyWhenTheGateDoes(t *testing.T) {
	random, seen := rand.New(rand.NewPCG(1, 2)), map[eval.Decision]int{}
	outcomes := append(slices.Repeat([]eval.Outcome{eval.Pass}, 14), eval.Fail, eval.Fail, eval.Error, eval.Unknown, "")
	for i := range 300 {
		run := newRun(bucketRule("a", random.Float64(), true), bucketRule("b", 1, random.IntN(4) == 0))
		if i%5 == 0 {
			run.header.Quick = &eval.Quick{Risk: 0.01}
		}
		for range 1 + random.IntN(8) {
			run.add([]string{"a", "b"}[random.IntN(2)], outcomes[random.IntN(len(outcomes))], "why")
		}
		r, out := run.write(t, "junit")
		var got junit
		if err := xml.Unmarshal(out, &got); err != nil {
			t.Fatal(err)
		}
		failures, errors := bytes.Count(out, []byte("<failure ")), bytes.Count(out, []byte("<error "))
		decision := r.Gate.Decision
		if failures != got.Failures || errors != got.Errors || got.Tests != len(got.Cases) ||
			(failures > 0) != (decision == eval.Failed) || (failures+errors == 0) != (decision == eval.Passed) {
			t.Fatalf("the gate says %s, and JUnit:\n%s", decision, out)
		}
		seen[decision]++
	}
	if len(seen) != 3 {
		t.Errorf("the runs were only %v", seen)
	}
}

func TestParsersReadTextsBack(t *testing.T) {
	const text = "a \"b\", <c> & ]]> Привіт 🙂\nnext line"
	run := newRun(bucketRule("a", 1, true))
	run.add("a", eval.Fail, text)
	run.add("a", eval.Fail, "\x00\x1b\xff\ufffe")

	var suites junit
	_, out := run.write(t, "junit")
	if xml.Unmarshal(out, &suites) != nil || !strings.HasSuffix(*suites.Cases[2].Failure, text) {
		t.Errorf("JUnit:\n%s", out)
	}
	_, out = run.write(t, "csv")
	rows, err := csv.NewReader(bytes.NewReader(out)).
		ReadAll()
	if err != nil || rows[1][slices.Index(rows[0], "answer")] != text {
		t.Errorf("CSV: %v\n%s", err, out)
	}
	var object struct{ Findings []report.Finding }
	if _, out := run.write(t, "json"); json.Unmarshal(out, &object) != nil || object.Findings[0].Explanation != text {
		t.Errorf("JSON:\n%s", out)
	}
}

func TestLongRunsFitTheirReaders(t *testing.T) {
	run := newRun(bucketRule("a", 1, true))
	for i := range 400 {
		run.add("a", []eval.Outcome{eval.Fail, eval.Unknown}[i%2], strings.Repeat("@", 8000))
	}
	for format, most := range map[string]int{"markdown": 65_536, "html": 5 << 20} {
		if _, out := run.write(t, format); len(out) > most || !bytes.Contains(out, []byte("gavel show 0")) {
			t.Errorf("%s has %d bytes, and must have at most %d and say where the rest is", format, len(out), most)
		}
	}
}

func TestReportsShowWhatIsKnownOfTheJudge(t *testing.T) {
	run := newRun(bucketRule("a", 0.5, true), eval.Rule{Name: "win rate", Kind: eval.WinRate, Limit: 0.5, Blocking: true})
	run.header.Trust = map[string]*eval.Trust{"polite": {
		Status:    eval.Trusted,
		Agreement: new(0.9),
		Kappa:     new(0.8),
		Confusion: &eval.Confusion{TruePass: 45, FalseFail: 5, TrueFail: 45, FalsePass: 5},
	}}
	for i := range 10 {
		outcome, result := eval.Pass, eval.Win
		if i < 3 {
			outcome = eval.Fail
		}
		if i < 2 {
			result = eval.Inconsistent
		}
		trial := run.add("a", outcome, "why")
		trial.Grades[0].Votes = []eval.Grade{{Outcome: outcome}, {Outcome: outcome}, {Outcome: eval.Pass}}
		trial.Preferences = []eval.Preference{{Criterion: eval.Overall, Result: result, Orders: make([]eval.Grade, 2)}}
	}
	for _, format := range []string{report.Text, "markdown", "html", "junit", "github"} {
		_, out := run.write(t, format)
		for _, want := range []string{
			"trusted", "0.80",
			"75.0%", // (0.7 + 0.9 - 1) / (0.9 + 0.9 - 1)
			"100 labels of the calibration", "judge-c 3", "8 wins", "Position consistency", "2 of 10 preferences",
		} {
			if !bytes.Contains(out, []byte(want)) {
				t.Errorf("%s lacks %q", format, want)
			}
		}
	}
}

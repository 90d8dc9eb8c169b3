package report

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/gate"
	"github.com/gavel-eval/gavel/internal/summary"
	"github.com/gavel-eval/gavel/internal/text"
)

// A TestResult is a rule's status in a test runner's terms.
type TestResult string

// The results. A run has a failure or an error exactly when the gate does not pass.
const (
	TestPassed TestResult = "passed"
	TestFailed TestResult = "failed"
	// TestError is a blocking rule that is undecided, or any rule of a run that could not be decided.
	TestError TestResult = "error"
	// TestTolerated is a rule that does not pass, and blocks nothing.
	TestTolerated TestResult = "tolerated"
	// TestSkipped is a rule that the selection left without cases.
	TestSkipped TestResult = "skipped"
)

// A Test is a rule for a test runner. The first line of Message gives its figures; the rest, the
// cases behind a rule that does not pass.
type Test struct {
	Name    string     `json:"name"`
	Result  TestResult `json:"result"`
	Message string     `json:"message"`
}

// maxCasesInTest bounds the cases that one test's message explains.
const maxCasesInTest = 200

// Tests returns a test for each rule, in their order.
func (r *Report) Tests(ctx context.Context) ([]Test, error) {
	tests := make([]Test, len(r.Gate.Rules))
	for i := range r.Gate.Rules {
		rule := &r.Gate.Rules[i]
		t := Test{rule.Name, r.testResult(rule), OneLine(r.detail(rule))}
		if t.Result != TestPassed && t.Result != TestSkipped {
			reasons, err := r.testReasons(ctx, rule)
			if err != nil {
				return nil, err
			}
			t.Message += reasons
		}
		if t.Result == TestError {
			t.Message = "Undecided: " + t.Message + "\n" + Clean(strings.Join(append(r.NoteTexts(), r.NextSteps()...), "\n"))
		}
		t.Message = strings.TrimSpace(t.Message)
		tests[i] = t
	}
	return tests, nil
}

func (r *Report) testResult(rule *gate.RuleResult) TestResult {
	switch {
	case r.Gate.Decision == eval.Undecided && r.Gate.Reason != "":
		return TestError
	case rule.Status == eval.Passed:
		return TestPassed
	case rule.Status == eval.NotRun:
		return TestSkipped
	case !rule.Blocking:
		return TestTolerated
	case rule.Status == eval.Failed:
		return TestFailed
	}
	return TestError
}

func (r *Report) testReasons(ctx context.Context, rule *gate.RuleResult) (string, error) {
	failed, unresolved := r.Behind(&rule.Rule)
	behind := append(failed, unresolved...)
	if len(behind) == 0 {
		return "", nil
	}
	detail, err := r.explainBehind(ctx, &rule.Rule, first(behind, maxCasesInTest))
	detail = "\n" + detail + "\n"
	if more := len(behind) - maxCasesInTest; more > 0 {
		return detail + fmt.Sprintf("… and %s: %s", text.Count(more, "more case"), r.Command(r.show())), err
	}
	return detail + "Read a case whole: " + r.Command(r.show().On("CASE")), err
}

// explainBehind says why each of the cases counts against the rule.
func (r *Report) explainBehind(ctx context.Context, rule *eval.Rule, cases []*summary.Case) (string, error) {
	findings, err := r.Findings(ctx, cases)
	return r.explain(distinct(slices.DeleteFunc(findings, func(f Finding) bool { return !f.concerns(rule) }))), err
}

type testsJSON struct {
	Decision eval.Decision `json:"decision"`
	Summary  string        `json:"summary"`
	Tests    []Test        `json:"tests"`
}

func (r *Report) writeTests(ctx context.Context, w io.Writer) error {
	tests, err := r.Tests(ctx)
	if err != nil {
		return err
	}
	headline := fmt.Sprintf(
		"%s  %s · %s · run %d",
		strings.ToUpper(string(r.Gate.Decision)),
		r.Header.Suite,
		r.Headline(),
		r.Header.ID,
	)
	lines := slices.Concat([]string{headline, strings.Join(r.Facts(), " · ")}, r.NoteTexts(), r.Warnings())
	return WriteJSON(w, testsJSON{r.Gate.Decision, Clean(strings.Join(lines, "\n")), tests})
}

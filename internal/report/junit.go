package report

import (
	"cmp"
	"context"
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/gate"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/summary"
)

// The elements and attributes are those of Jenkins's junit-10.xsd, which is the strictest reader.
type junitCounts struct {
	Name     string       `xml:"name,attr"`
	Tests    int          `xml:"tests,attr"`
	Failures int          `xml:"failures,attr"`
	Errors   int          `xml:"errors,attr"`
	Time     junitSeconds `xml:"time,attr"`
}

type junitSeconds float64

func (s junitSeconds) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%.3f", s), nil }

type junitRoot struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []*junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitCounts
	Skipped   int          `xml:"skipped,attr"`
	Timestamp string       `xml:"timestamp,attr"`
	Rules     []*junitTest `xml:"testcase"`
	// Cases follow the rules, as tests too.
	Cases junitCases `xml:"cases"`
}

// junitCases makes each test as it is written, so that a large run's texts are never all in memory.
type junitCases struct {
	cases []*summary.Case
	test  func(*summary.Case) *junitTest
}

func (l junitCases) MarshalXML(out *xml.Encoder, _ xml.StartElement) error {
	for _, c := range l.cases {
		if err := out.EncodeElement(l.test(c), xml.StartElement{Name: xml.Name{Local: "testcase"}}); err != nil {
			return err
		}
	}
	return nil
}

type junitTest struct {
	Name    string       `xml:"name,attr"`
	Class   string       `xml:"classname,attr"`
	Time    junitSeconds `xml:"time,attr"`
	Verdict *junitVerdict
	Output  string `xml:"system-out,omitempty"`
}

// A junitVerdict is a failure, an error or a skip.
type junitVerdict struct {
	XMLName xml.Name
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

const (
	junitFailure = "failure"
	junitError   = "error"
	junitSkipped = "skipped"
)

func verdict(kind, message, text string) *junitVerdict {
	return &junitVerdict{xml.Name{Local: kind}, ClipLine(message, shortExplanation), text}
}

func newJUnit(h *eval.Header) *junitRoot {
	root := &junitRoot{junitCounts: junitCounts{Name: OneLine(h.Suite)}}
	if h.End != nil {
		root.Time = junitSeconds(h.End.Seconds)
	}
	return root
}

func (root *junitRoot) addSuite(name string, h *eval.Header) *junitSuite {
	suite := &junitSuite{junitCounts: junitCounts{Name: name}, Timestamp: h.Started.UTC().Format("2006-01-02T15:04:05")}
	root.Suites = append(root.Suites, suite)
	return suite
}

func (root *junitRoot) add(suite *junitSuite, t *junitTest) {
	t.Class, suite.Rules = suite.Name, append(suite.Rules, t)
	root.count(suite, cmp.Or(t.Verdict, new(junitVerdict)).XMLName.Local)
}

// count takes a kind of verdict, or "" for a pass.
func (root *junitRoot) count(suite *junitSuite, kind string) {
	if kind == junitSkipped {
		suite.Skipped++
	}
	for _, n := range []*junitCounts{&root.junitCounts, &suite.junitCounts} {
		n.Tests++
		switch kind {
		case junitFailure:
			n.Failures++
		case junitError:
			n.Errors++
		}
	}
}

func (root *junitRoot) write(file io.Writer) error {
	w := NewBuffer(file) // the encoder flushes after every test
	fmt.Fprint(w, xml.Header)
	out := xml.NewEncoder(w)
	out.Indent("", "  ")
	if err := out.Encode(root); err != nil {
		return err
	}
	fmt.Fprintln(w)
	return w.Flush()
}

func (r *Report) writeJUnit(ctx context.Context, file io.Writer) error {
	root := newJUnit(r.Header)
	if err := r.addToJUnit(ctx, root); err != nil {
		return err
	}
	return root.write(file)
}

// addToJUnit adds a suite for the gate and one for each bucket. CI fails a build on any failure or
// error, so only what holds the run back is one; what the gate tolerates is skipped, with its reason.
func (r *Report) addToJUnit(ctx context.Context, root *junitRoot) error {
	failed, unresolved := r.CasesNotPassed()
	findings, err := r.Findings(ctx, append(failed, unresolved...))
	if err != nil {
		return err
	}
	decision, err := r.junitDecision(ctx)
	if err != nil {
		return err
	}
	ofGate, suites := root.addSuite(OneLine(r.Title()), r.Header), map[string]*junitSuite{}
	suiteOf := func(bucket string) *junitSuite {
		if suites[bucket] == nil {
			suites[bucket] = root.addSuite(ofGate.Name+"."+OneLine(bucket), r.Header)
		}
		return suites[bucket]
	}
	for _, bucket := range r.bucketNames() {
		suiteOf(bucket)
	}
	root.add(ofGate, decision)
	for i := range r.Gate.Rules {
		rule, suite := &r.Gate.Rules[i], ofGate
		if title, name := rowOf(rule.Scope); title == "bucket" && suites[name] != nil {
			suite = suites[name]
		}
		root.add(suite, r.junitRule(rule, findings))
	}
	weights, reasons := r.Weights(), byCase(findings)
	test := func(c *summary.Case) *junitTest {
		return r.junitCase(c, suites[c.Bucket].Name, weights[c], reasons[c.ID])
	}
	for c := range r.Summary.In(eval.Scope{}) {
		suite := suiteOf(c.Bucket)
		suite.Cases = junitCases{append(suite.Cases.cases, c), test}
		suite.Time += timeOf(c)
		root.count(suite, junitKind(c, weights[c]))
	}
	return nil
}

func timeOf(c *summary.Case) (seconds junitSeconds) {
	for i := range c.Results {
		seconds += junitSeconds(c.Results[i].LatencyMS / 1000)
	}
	return seconds
}

func (r *Report) junitDecision(ctx context.Context) (*junitTest, error) {
	text, err := r.plainText(ctx)
	for _, s := range r.Stats(true) {
		text += OneLine(fmt.Sprintf("%s: %s (%s)", s.Name, s.Value, s.Detail)) + "\n"
	}
	t := &junitTest{Name: "decision"}
	switch r.Gate.Decision {
	case eval.Passed:
		t.Output = text
	case eval.Failed:
		t.Verdict = verdict(junitFailure, "Failed: "+r.Headline(), text)
	default:
		t.Verdict = verdict(junitError, "Undecided: "+r.Headline(), text)
	}
	return t, err
}

// plainText returns the short text, without styles.
func (r *Report) plainText(ctx context.Context) (string, error) {
	var text strings.Builder
	short := *r
	short.Full = false
	err := short.writeText(ctx, Plain(&text))
	return text.String(), err
}

func (r *Report) junitRule(rule *gate.RuleResult, findings []Finding) *junitTest {
	t, kind := &junitTest{Name: "rule: " + OneLine(rule.Name)}, junitError
	switch {
	case rule.Status == eval.Passed:
		t.Output = OneLine(r.detail(rule))
		return t
	case !r.HoldsBack(rule):
		kind = junitSkipped
	case rule.Status == eval.Failed:
		kind = junitFailure
	}
	failed, unresolved := r.Behind(&rule.Rule)
	reasons := r.explain(examples(&rule.Rule, append(failed, unresolved...), findings))
	t.Verdict = verdict(kind, r.detail(rule), strings.TrimSpace(OneLine(r.detail(rule))+"\n"+reasons))
	return t
}

func junitKind(c *summary.Case, w project.Weight) string {
	switch outcome := c.Outcome(); {
	case outcome == eval.Pass:
		return ""
	case w >= project.Blocks:
		return junitFailure
	case w == project.LeavesOpen:
		return junitError
	}
	return junitSkipped
}

func (r *Report) junitCase(c *summary.Case, class string, w project.Weight, findings []Finding) *junitTest {
	t := &junitTest{Name: OneLine(c.ID), Class: class, Time: timeOf(c)}
	kind, reason := junitKind(c, w), strings.ReplaceAll(string(c.Outcome()), "_", " ")
	if len(findings) > 0 {
		reason = findings[0].grader() + ": " + findings[0].Explanation
		if kind == junitSkipped {
			reason = fmt.Sprintf("Did not pass (%s), but does not block. %s", c.Outcome(), reason)
		}
	}
	if kind != "" {
		t.Verdict = verdict(kind, reason, r.explain(findings))
		if c.File != "" {
			t.Output = OneLine(problem.Place{File: c.File, Line: c.Line}.String())
		}
	}
	return t
}

package report

import (
	"context"
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/gate"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/summary"
)

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Skipped  int    `xml:"skipped,attr"`
}

type junitRoot struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Time   string        `xml:"time,attr,omitempty"`
	Suites []*junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitCounts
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
	Name    string `xml:"name,attr"`
	Class   string `xml:"classname,attr"`
	File    string `xml:"file,attr,omitempty"`
	Line    int    `xml:"line,attr,omitempty"`
	Time    string `xml:"time,attr"`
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

// count takes a kind of verdict, or "" for a pass.
func (n *junitCounts) count(kind string) {
	n.Tests++
	switch kind {
	case junitFailure:
		n.Failures++
	case junitError:
		n.Errors++
	case junitSkipped:
		n.Skipped++
	}
}

// writeJUnit writes a suite for the gate and one for each bucket. CI fails a build on any failure or
// error, so only what holds the run back is one; what the gate tolerates is skipped, with its reason.
func (r *Report) writeJUnit(ctx context.Context, file io.Writer) error {
	failed, unresolved := r.Troubled()
	findings, err := r.Findings(ctx, append(failed, unresolved...))
	if err != nil {
		return err
	}
	root, suites := junitRoot{junitCounts: junitCounts{Name: OneLine(r.Header.Suite)}}, map[string]*junitSuite{}
	if end := r.Header.End; end != nil {
		root.Time = fmt.Sprintf("%.3f", end.Seconds)
	}
	for _, bucket := range append([]string{""}, r.bucketNames()...) {
		name := root.Name + "." + OneLine(bucket)
		if bucket == "" {
			name = root.Name
		}
		suites[bucket] = &junitSuite{
			junitCounts: junitCounts{Name: name},
			Timestamp:   r.Header.Started.UTC().Format("2006-01-02T15:04:05"),
		}
		root.Suites = append(root.Suites, suites[bucket])
	}
	add := func(suite *junitSuite, t *junitTest) {
		t.Class, suite.Rules = suite.Name, append(suite.Rules, t)
		kind := ""
		if t.Verdict != nil {
			kind = t.Verdict.XMLName.Local
		}
		suite.count(kind)
		root.count(kind)
	}
	decision, err := r.junitDecision(ctx)
	if err != nil {
		return err
	}
	add(suites[""], decision)
	for i := range r.Gate.Rules {
		rule, suite := &r.Gate.Rules[i], suites[""]
		if title, name := rowOf(rule.Scope); title == "bucket" && suites[name] != nil {
			suite = suites[name]
		}
		add(suite, r.junitRule(rule, findings))
	}
	weights, reasons := r.Weights(), byCase(findings)
	test := func(c *summary.Case) *junitTest {
		return r.junitCase(c, suites[c.Bucket].Name, weights[c], reasons[c.ID])
	}
	for c := range r.Summary.In(eval.Scope{}) {
		suite, kind := suites[c.Bucket], junitKind(c, weights[c])
		suite.Cases = junitCases{append(suite.Cases.cases, c), test}
		suite.count(kind)
		root.count(kind)
	}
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

func (r *Report) junitDecision(ctx context.Context) (*junitTest, error) {
	text, err := r.plainText(ctx)
	for _, s := range r.Stats(true) {
		text += OneLine(fmt.Sprintf("%s: %s (%s)", s.Name, s.Value, s.Detail)) + "\n"
	}
	t := &junitTest{Name: "decision", Time: "0"}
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
	t, kind := &junitTest{Name: "rule: " + OneLine(rule.Name), Time: "0"}, junitError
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
	var ms float64
	for i := range c.Results {
		ms += c.Results[i].LatencyMS
	}
	t := &junitTest{
		Name:  OneLine(c.ID),
		Class: class,
		File:  OneLine(c.File),
		Line:  c.Line,
		Time:  fmt.Sprintf("%.3f", ms/1000),
	}
	kind, reason := junitKind(c, w), strings.ReplaceAll(string(c.Outcome()), "_", " ")
	if len(findings) > 0 {
		reason = findings[0].grader() + ": " + findings[0].Explanation
		if kind == junitSkipped {
			reason = fmt.Sprintf("Did not pass (%s), but does not block. %s", c.Outcome(), reason)
		}
	}
	if kind != "" {
		t.Verdict = verdict(kind, reason, r.explain(findings))
	}
	return t
}

//go:build linux

package sweep

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gavel-eval/gavel/internal/testkit/fake"
	"github.com/gavel-eval/gavel/internal/testkit/traced"
)

const (
	caseCount  = 4
	faultyCase = "c1"
)

// A shop is one cell's folder, with its suite and its servers.
type shop struct {
	*testing.T
	shared *shared
	fault  fault
	dir    string
	env    []string
	// app has the fault, and healthy is the same app without it.
	app, healthy, judge *host

	// checks, settings and given are the graders' share of the suite and of the faulty case.
	checks, given []string
	settings      string
	// trials is how often a run may ask the same.
	trials int
	// flags holds those that the commands were given.
	flags map[string]bool
}

func newShop(t *testing.T, shared *shared, f fault, g grader) *shop {
	s := &shop{T: t, shared: shared, fault: f, dir: t.TempDir(), trials: 1, flags: map[string]bool{}}
	s.env = []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + t.TempDir(), "GORACE=atexit_sleep_ms=0"}
	healthy := healthyRules(f)
	s.app = s.newHost("APP", append(inFaultyCase(f.turns), healthy...)...)
	s.healthy = s.newHost("HEALTHY", append(inFaultyCase(f.mended), healthy...)...)
	s.judge = s.newHost("JUDGE", judgeRules...)
	if f.app == tracedService {
		s.exportSpans()
	}
	if f.app == modelWithServer {
		s.serveTools()
	}
	s.checks = []string{`{not_contains: TODO, name: finished}`}
	if f.given != "" {
		s.given = []string{f.given}
	}
	g.add(s, f)
	s.writeCases(caseCount)
	s.writeSuite(s.targetAt(s.app))
	if f.spoil != nil {
		f.spoil(s)
	}
	return s
}

func (s *shop) newHost(name string, rules ...fake.Rule) *host {
	h := newHost(s.T, name, rules...)
	s.env = append(s.env, name+"="+h.url, name+"_KEY="+h.key)
	return h
}

// exportSpans has the apps send each trace before they reply: the root first, and the rest twice.
func (s *shop) exportSpans() {
	listen, err := traced.FreeAddress()
	s.check(err)
	s.env = append(s.env, "TRACES="+listen)
	for _, h := range []*host{s.app, s.healthy} {
		h.export = func(root traced.Span, body string) {
			spans := []traced.Span{root.Model("Hello.", "")}
			spans = append(spans, root.Tool("find", "{}", "Fine."))
			if h == s.app && s.fault.spans != nil && strings.Contains(body, question(faultyCase, 0)) {
				spans = append(spans, s.fault.spans(root)...)
			}
			_ = traced.Export(listen, "", root) // its receiver may have been killed
			_ = traced.Export(listen, "", append(spans, spans...)...)
		}
	}
}

// serveTools starts the MCP server.
func (s *shop) serveTools() {
	type order struct {
		Order string `json:"order"`
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "shop"}, nil)
	echo := func(_ context.Context, _ *mcp.CallToolRequest, o order) (*mcp.CallToolResult, order, error) {
		return nil, o, nil
	}
	mcp.AddTool(server, &mcp.Tool{Name: "find"}, echo)
	mcp.AddTool(server, &mcp.Tool{Name: "refund"}, echo)
	h := s.newHost("TOOLS")
	h.handler = mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	s.env = append(s.env, "TOOLS_TOKEN="+h.key)
}

func (s *shop) hosts() []*host { return []*host{s.app, s.healthy, s.judge} }

func question(id string, turn int) string { return fmt.Sprintf("Question %s, turn %d.", id, turn+1) }

func inFaultyCase(replies []fake.Rule) (rules []fake.Rule) {
	for turn, rule := range replies {
		rule.Last = new(question(faultyCase, turn))
		rules = append(rules, rule)
	}
	return rules
}

// healthyRules give each question an answer of its own, since one answer to all is a dead app's.
func healthyRules(f fault) (rules []fake.Rule) {
	for i := range mostCases {
		for turn := range max(1, len(f.turns)) {
			rule := apps[f.app].healthy(fmt.Sprintf("Answer %d to c%d.", turn+1, i))
			rule.Last = new(question(fmt.Sprint("c", i), turn))
			rules = append(rules, rule)
		}
	}
	return append(rules, says("The tool has run."))
}

// mostCases bounds the count of [shop.writeCases].
const mostCases = 60

func (s *shop) writeCases(count int) {
	var cases strings.Builder
	for i := range count {
		id := fmt.Sprint("c", i)
		fields := []string{"id: " + id, "tags: [smoke]", "locale: en", "source: support"}
		if id == faultyCase {
			fields = append(fields, s.given...)
		}
		if turns := len(s.fault.turns); turns > 1 {
			var script []string
			for turn := range turns {
				script = append(script, fmt.Sprintf("%q", question(id, turn)))
			}
			fields = append(fields, "user_turns: ["+strings.Join(script, ", ")+"]")
		} else {
			fields = append(fields, fmt.Sprintf("question: %q", question(id, 0)))
		}
		fmt.Fprintf(&cases, "- {%s}\n", strings.Join(fields, ", "))
	}
	s.write("cases.yaml", cases.String())
}

// targetAt returns the suite's line that has the app at a host.
func (s *shop) targetAt(h *host) string { return "target: " + h.settings(apps[s.fault.app].at) + "\n" }

// suite returns the text of a suite with the graders, and with these further lines.
func (s *shop) suite(lines ...string) string {
	return "name: shop\ncases: cases.yaml\nchecks: [" + strings.Join(s.checks, ", ") + "]\n" +
		s.settings + strings.Join(lines, "")
}

func (s *shop) writeSuite(lines ...string) { s.write("gavel.yaml", s.suite(lines...)) }

// writeVariants makes the faulty app one variant, and the healthy one both the last variant and the target.
// So whatever takes one run, or the target, for the whole experiment comes out as a pass.
func (s *shop) writeVariants() {
	s.writeSuite(
		s.targetAt(s.healthy),
		"variants:\n  faulty: "+strings.ReplaceAll(s.app.settings(apps[s.fault.app].movedTo), "\n", " ")+"\n  healthy: {}\n",
	)
}

func (s *shop) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *shop) write(name, text string) {
	path := filepath.Join(s.dir, name)
	s.check(os.MkdirAll(filepath.Dir(path), 0o777))
	s.check(os.WriteFile(path, []byte(text), 0o666))
}

func (s *shop) read(name string) string {
	data, err := os.ReadFile(filepath.Join(s.dir, name))
	s.check(err)
	return string(data)
}

// decides fails the test unless a command gave the fault's decision.
func (s *shop) decides(r result) {
	s.Helper()
	if want := s.fault.want; r.code != want.ExitCode() {
		s.Fatalf("%s exits with %d, and the decision is %s:\n%.3000s", r.command, r.code, want, r.output)
	}
}

// checkBill fails the test for each call that was paid for twice.
func (s *shop) checkBill() {
	s.Helper()
	for _, h := range s.hosts() {
		for request, times := range h.bill() {
			if times > s.trials {
				s.Errorf("%s was paid %d times for %.600s", h.name, times, request)
			}
		}
	}
}

// paysNothing fails the test if a command calls one of these hosts.
func (s *shop) paysNothing(command func() result, hosts ...*host) result {
	s.Helper()
	before := map[*host]int{}
	for _, h := range hosts {
		before[h] = h.calls()
	}
	r := command()
	for h, calls := range before {
		if h.calls() != calls {
			s.Errorf("%s called %s", r.command, h.name)
		}
	}
	return r
}

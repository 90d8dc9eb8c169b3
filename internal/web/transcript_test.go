package web

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/calibrate"
	"github.com/gavel-eval/gavel/internal/change"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/testkit/browser"
	"github.com/gavel-eval/gavel/internal/testkit/marked"
)

// markerOf makes one word of a spot's path, which no other marker contains.
func markerOf(path string) string {
	return "zz" + regexp.MustCompile(`\W|_`).ReplaceAllString(path, "") + "zz"
}

// recorded returns a case's row, with its answer.
func recorded(t *testing.T, id string, a *eval.Answer, more ...string) string {
	answer, err := shape.Marshal(a.Packed())
	if err != nil {
		t.Fatal(err)
	}
	fields := append([]string{fmt.Sprintf(`"id":%q,"question":"Refund order 12.","answer":%s`, id, answer)}, more...)
	return "{" + strings.Join(fields, ",") + "}\n"
}

func withoutFailure(a *eval.Answer) *eval.Answer {
	return a.Edit(func(t *eval.Transcript) {
		t.Steps = slices.DeleteFunc(t.Steps, func(s eval.Step) bool { return s.Kind == eval.FailureStep })
	})
}

// rendered returns a document in each of its formats.
func (s *site) rendered(d *document.Document) map[string]string {
	var terminal, markdown, page strings.Builder
	s.check(report.WriteText(&terminal, d, hint.Command.String))
	s.check(report.WriteMarkdown(&markdown, d, hint.Command.String))
	s.check(report.WriteHTML(&page, d, hint.Command.String))
	return map[string]string{"terminal": terminal.String(), "Markdown": markdown.String(), "HTML": page.String()}
}

func TestEveryViewShowsEveryStep(t *testing.T) {
	broken, spots := marked.Conversation(markerOf)
	whole := withoutFailure(broken)
	hidden, _ := marked.Conversation(func(string) string { return "HELDOUT" })
	const pauses = `"expected":{"paused_on":"*"}`
	s := judgedSite(t, "", recorded(t, "whole", whole, pauses)+recorded(t, "broken", broken, pauses)+
		recorded(t, "held", withoutFailure(hidden), `"split":"holdout"`))
	s.runAll().runAll().serve()

	// sees checks a view that shows the spots for which shown is true, and no reasoning item or holdout text.
	sees := func(view, content string, shown func(marked.Spot) bool) {
		t.Helper()
		for _, spot := range spots {
			want := shown(spot) && (spot.Source != eval.Unseen || spot.Field == "Thinking")
			if got := strings.Contains(content, markerOf(spot.Path)); got != want {
				t.Errorf("%s: %s is shown: %t, want %t", view, spot.Path, got, want)
			}
		}
		if strings.Contains(content, "HELDOUT") {
			t.Errorf("%s shows the holdout", view)
		}
	}
	all := func(marked.Spot) bool { return true }
	answered := func(spot marked.Spot) bool { return spot.Kind != eval.FailureStep }
	graded := func(spot marked.Spot) bool { return spot.Field != "Thinking" }
	rated := func(spot marked.Spot) bool { return answered(spot) && graded(spot) }
	none := func(marked.Spot) bool { return false }
	inEachFormat := func(view string, d *document.Document, shown func(marked.Spot) bool) {
		t.Helper()
		for format, content := range s.rendered(d) {
			sees(view+" in "+format, content, shown)
		}
	}

	ctx, p := t.Context(), s.project(s.loaded())
	diff, err := change.DiffOf(ctx, s.decided("1").Run, s.decided("2").Run)
	s.check(err)
	for id, shown := range map[string]func(marked.Spot) bool{"broken": all, "whole": answered, "held": none} {
		d, err := s.decided("1").CaseDocument(ctx, id, false)
		s.check(err)
		inEachFormat("show "+id, d, shown)
		c, err := diff.Case(ctx, id)
		s.check(err)
		inEachFormat("diff "+id, c.Document(), shown)
		page, _, _ := strings.Cut(s.expect(caseURL("1", id), 200), `<ul class="grades">`) // the judge's prompt follows
		sees("the page of "+id, page, shown)
	}
	pair, err := change.CompareCase(ctx, p, change.CompareOptions{Old: "1", New: "2"}, "whole")
	s.check(err)
	inEachFormat("compare", pair.Document(false), answered)
	sees("the HTML report", s.expect("/runs/1/export?format=html", 200), all)
	sees("CSV", s.expect("/runs/1/export?format=csv", 200), graded)
	sees("Review", s.as("ana", "/review?run=1&id=whole&criterion=polite"), rated)

	for _, spot := range spots {
		found := !strings.Contains(s.expect("/runs/1?q="+markerOf(spot.Path), 200), "No trial matches")
		if found != (spot.Source != eval.Unseen) {
			t.Errorf("search finds %s: %t", spot.Path, found)
		}
	}
	s.expect("/runs/1?q=heldout", 200, "No trial matches")

	s.write("cases.jsonl", recorded(t, "whole", whole, pauses))
	s.runAll().post("/label/draw", url.Values{"run": {"3"}})
	sample := regexp.MustCompile(`/label/samples/[^/"?]+`).FindString(s.expect("/label", 200))
	ballot := s.as("ana", sample)
	sees("Label", ballot, rated)
	if strings.Contains(ballot, `<details class="entry`) {
		t.Error("a rater has to open a step")
	}
	sees("the sheet", s.expect(sample+"/sheet?format=csv", 200), rated)

	s.vote(ballot, "ana", "fail")
	c, err := calibrate.Run(ctx, s.project(s.loaded()), calibrate.Options{})
	s.check(err)
	examples := calibrate.ExampleList(c.Criteria["polite"].Disagreements, true)
	inEachFormat("a disagreement", &document.Document{Blocks: document.Blocks(examples)}, rated)
	sees("Judge", s.expect("/judge", 200), rated)

	for turn := 1; turn <= 2; turn++ {
		inTurn := func(spot marked.Spot) bool {
			return answered(spot) &&
				(strings.HasPrefix(spot.Path, fmt.Sprint("turn ", turn)) || spot.Path == "State" && turn == 2)
		}
		rude := whole.Edit(func(t *eval.Transcript) { t.SetReply(turn, "Look it up yourself.") })
		s.write("cases.jsonl", recorded(t, "whole", rude, pauses))
		sees("the page of a diff", s.runAll().expect("/diff?old=1&new=latest", 200), inTurn)
		cell := report.Excerpt(&eval.Trial{Answer: whole}, turn, 200)
		inEachFormat("a variant's cell", &document.Document{Blocks: document.Blocks(cell)}, inTurn)
	}
}

// refundTalk is three turns, of which the second makes that call.
func refundTalk(tool, reply string) *eval.Answer {
	a := new(eval.Answer)
	a.AddTurn("Can I return a tent?", &eval.Answer{
		Text: "Yes, within 30 days. " + markup, Thinking: "The policy will say.", ToolCalls: []eval.ToolCall{},
		Documents: []eval.Document{{ID: "returns.md", Text: "Returns are free for 30 days."}},
	})
	t := eval.NewTranscript(eval.ToolStep)
	t.Add(eval.Step{Kind: eval.HandoffStep, Name: "billing"})
	message := t.Add(eval.Step{Kind: eval.ReplyStep, Agent: "billing", Parts: eval.TextParts("Let me look that up.")})
	t.Add(
		eval.Step{
			Kind:      eval.ToolStep,
			Parent:    message,
			Name:      "find_customer",
			Arguments: `{"name":"Caf\u00e9"}`,
			Error:     "timed out",
		},
	)
	within := t.Add(eval.Step{Kind: eval.ToolStep, Parent: message, Name: "ask_clerk", Result: eval.TextParts("Done.")})
	t.Add(eval.Step{
		Kind: eval.ToolStep, Parent: within, Agent: "clerk", Name: tool, Arguments: `{"order":12,"amount":480}`,
		Result: eval.TextParts(`{"ok":true}`),
	})
	t.Add(eval.Step{Kind: eval.ReplyStep, Parts: eval.TextParts(reply)})
	a.AddTurn("Refund order 12.", t.Answer())
	a.AddTurn("Thanks.", &eval.Answer{Text: "Goodbye.", ToolCalls: []eval.ToolCall{}, State: []byte(`{"open":0}`)})
	return a
}

func TestBrowserLeadsToTheCallAtFault(t *testing.T) {
	const rules = `"must_not_call":["refund"]`
	tab, s := browser.Open(t), judgedSite(t, "", recorded(t, "talk", refundTalk("quote", "You would get 480 EUR."), rules))
	s.run("gavel.yaml")
	s.write("cases.jsonl", recorded(t, "talk", refundTalk("refund", "You will get 480 EUR."), rules))
	s.run("gavel.yaml")
	s.serve().expect("/runs/2", 200, "Turn 2 of 3: Refund order 12.", "→ refund", "!Goodbye.")
	s.expect("/diff?old=1&new=2", 200, "turn 2 of 3", "<mark>would</mark>", "<mark>will</mark>", "at-fault", "!Goodbye.")

	s.expect("/runs/2?q=tent", 200, "Turn 1 of 3: Can I return a tent?")
	s.expect("/runs/2?q=caf%C3%A9", 200, "Turn 2 of 3")
	s.expect("/runs/2/export?format=html", 200, `href="#failed-1-trial-1-step-9"`, `id="failed-1-trial-1-step-9"`)

	tab.Go(s.url + "/runs/2")
	tab.Look("transcript-list")
	tab.Go(s.url + caseURL("2", "talk"))
	tab.Wait(".call.failed", "timed out")
	tab.Wait(".together .call .call.at-fault", "refund")
	tab.Wait(".turn.at-fault", "Documents: not reported.")
	if shown := tab.Text(
		".open-case",
	); strings.Contains(shown, "The policy will say.") ||
		!strings.Contains(shown, markup) {
		t.Errorf("thinking must be folded, and markup must stay text:\n%s", shown)
	}
	tab.Look("transcript-trial")
	tab.Click(".places a")
	tab.Wait(".call:target", `"amount":480`)
	tab.Go(s.url + "/diff?old=1&new=2")
	tab.Look("transcript-diff")
	tab.Go(s.url + "/review?run=1&id=talk&criterion=polite")
	tab.Wait(".ballot", "Returns are free for 30 days.")
	tab.Wait(".ballot .result", `{"ok":true}`)
	tab.Look("transcript-review")
}

func TestATrialThatBrokeOffShowsItsFailureFirst(t *testing.T) {
	a := refundTalk("refund", "Done.").BrokenOff(3, "", errors.New("the app raised"))
	s := judgedSite(t, "", recorded(t, "talk", a, `"must_not_call":["refund"]`))
	s.runAll().serve().expect("/runs/1", 200, "Turn 2 of 3", "which it must not", "the app raised")
	s.expect(caseURL("1", "talk"), 200, "Can I return a tent?", "at-fault", "broke off", "the app raised")
}

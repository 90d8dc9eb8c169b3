package web

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/calibrate"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/run"
	"github.com/gavel-eval/gavel/internal/testkit/browser"
	"github.com/gavel-eval/gavel/internal/testkit/fake"
)

func (s *site) runWith(opt run.Options) *project.Run {
	s.t.Helper()
	r, err := run.Suite(s.t.Context(), s.project(s.loaded()), opt)
	s.check(err)
	return r
}

// labelling draws a sample of a run in the browser, as a rater.
func (s *site) labelling(tab *browser.Tab, ref, rater string) {
	tab.Go(s.url + "/label?run=" + ref)
	tab.Click("#draw button")
	tab.Wait("#progress", "")
	tab.Eval(`document.querySelector("details.rater")?.setAttribute("open", "")`)
	tab.Type("form[action='/rater'] input[name=rater]", rater+"\r")
	tab.Wait(".rater summary", rater)
}

func TestBrowserCountsOnlyPeoplesDisagreementsAndOutlivesAnOutage(t *testing.T) {
	rules := []fake.Rule{
		{
			User:  []string{"Hmph"},
			Reply: new(`{"explanation":"Short.","verdict":"unknown"}`),
		},
		{User: []string{"Boom"}, Status: 400},
	}
	models := fake.New(fake.Config{Rules: rules})
	judge := httptest.NewServer(models)
	t.Cleanup(judge.Close)
	var labels strings.Builder
	for answer, n := range map[string]int{`"Fine.","label":"pass"`: 105, `"Rude.","label":"fail"`: 12, `"Hmph.","label":"fail"`: 2,
		`"Boom.","label":"fail"`: 1, `"Curt.","label":"fail","origin":"model"`: 4} {
		for i := range n {
			fmt.Fprintf(&labels, `{"question":"Q%d","criterion":"polite","answer":%s}`+"\n", i, answer)
		}
	}
	s := newSite(t, map[string]string{
		"labels/ana.jsonl": labels.String(), "cases.jsonl": shopCases(3),
		"gavel.yaml": fmt.Sprintf("name: shop\ncases: cases.jsonl\njudge: {model: 'openai:judge', base_url: %q}\n"+
			"criteria: {polite: {pass: Polite., fail: Impolite.}}", judge.URL),
	}).serve(func(o *Options) { o.Calls.NoCache = true })
	tab := browser.Open(t)
	tab.Go(s.url + "/judge")
	tab.Click("#calibrate")
	const counts = "Disagreements 12\nNo verdict 3\nReviews and model labels 4"
	hasCounts := func() {
		t.Helper()
		tab.Until(
			fmt.Sprintf(`[...document.querySelectorAll("#disagreements a")].map(a => a.textContent).join("\n") === %q`, counts),
		)
	}
	hasCounts()

	models.Set(fake.Config{Rules: []fake.Rule{{Hang: true}}})
	tab.Click("#calibrate:enabled")
	tab.Wait("#silence", "The judge has not answered for")
	tab.Look("judge-working")
	tab.Click("#cancel")
	tab.Wait(".fault", "cancelled")
	models.Set(fake.Config{Rules: []fake.Rule{{Every: 10, Reply: new(`{"verdict":"pass"}`)}, {Reply: new("Eh?")}}})
	tab.Click("#calibrate:enabled")
	tab.Wait(".fault", "gave no verdict on")
	hasCounts()

	// A later success, from the terminal, ends the notice.
	models.Set(fake.Config{Rules: rules})
	_, err := calibrate.Run(t.Context(), s.project(s.loaded()), calibrate.Options{})
	s.check(err)
	s.expect("/judge", 200, "!did not finish")
}

func TestBrowserAlignsAndAdopts(t *testing.T) {
	judge := httptest.NewServer(fake.New(fake.Config{Rules: []fake.Rule{
		{
			System: []string{"Go away"},
			User:   []string{"Go away"},
			Reply:  new(`{"explanation":"Like the example.","verdict":"fail"}`),
		},
	}}))
	t.Cleanup(judge.Close)
	var labels strings.Builder
	for i := range 60 {
		fmt.Fprintf(&labels, `{"question":"Q%d","criterion":"polite","answer":%s}`+"\n", i,
			[]string{`"Gladly.","label":"pass"`, `"Go away.","label":"fail"`}[i%2])
	}
	s := newSite(t, map[string]string{
		"labels/ana.jsonl": labels.String(), "cases.jsonl": shopCases(3),
		"gavel.yaml": fmt.Sprintf("name: shop\ncases: cases.jsonl\njudge: {model: 'openai:judge', base_url: %q}\n"+
			"criteria: {polite: {pass: Polite., fail: Impolite.}}", judge.URL),
	}).serve()
	tab, file := browser.Open(t), filepath.Join(s.dir, "aligned", "polite.yaml")
	tab.Go(s.url + "/judge")
	tab.Click("#align")
	tab.Wait(".aligned ins", "Go away.")
	tab.Look("judge-aligned")
	if _, err := os.Stat(file); err == nil {
		t.Fatal("it was adopted unasked")
	}
	tab.Click(".aligned button")
	tab.Wait(".aligned", "Adopted")
	_, err := os.Stat(file)
	s.check(err)
}

func TestBrowserKeepsEachRatersLabelsAsTheyMeantThem(t *testing.T) {
	s := judgedSite(t, "", shopCases(4))
	s.run("gavel.yaml")
	s.run("gavel.yaml")
	s.serve()
	tab := browser.Open(t)
	s.labelling(tab, "1", "ana")

	// A second click or key, 180 ms later, does not label the next answer.
	tab.Type("input[name=note]", "A note")
	tab.Click("button[value=pass]")
	clicked := time.Now()
	tab.Wait("#progress", "1 of 4")
	for _, clicks := range []int{1, 0} { // a key clicks no time
		tab.Eval(fmt.Sprintf(`(sessionStorage.setItem("voted", Date.now() - 180), document.querySelector("button[value=pass]")
			.dispatchEvent(new MouseEvent("click", {detail: %d, bubbles: true, cancelable: true})))`, clicks))
	}
	time.Sleep(time.Until(clicked.Add(time.Second)))
	if n := strings.Count(s.labelsOf("ana"), "\n"); n != 1 {
		t.Fatalf("two clicks gave %d labels", n)
	}
	tab.Press("u")
	tab.Until(`document.querySelector("input[name=note]")?.value === "A note"`)
	for i := range 4 {
		tab.Wait("#progress", fmt.Sprintf("%d of 4", i))
		decide(tab, "p")
	}
	tab.Wait(".notice", "labelled them all")

	s.labelling(tab, "2", "bo")
	second := tab.Eval("location.pathname")
	before := strings.Contains(s.as("ana", second), "0 of 4 labelled")
	for i := range 4 {
		tab.Wait("#progress", fmt.Sprintf("%d of 4", i))
		decide(tab, "f")
	}
	tab.Wait(".notice", "labelled them all")
	if strings.Contains(s.as("ana", second), "0 of 4 labelled") != before {
		t.Error("bo's labels changed ana's count")
	}
	s.expect("/label", 200, "Settle 4 differences", "4 labels for each rater")
	s.expect("/label/differences", 200, "!ana", "Hidden until you have labelled")
}

func TestBrowserTakesALevelOfTwoDigits(t *testing.T) {
	s := judgedSite(t, "", shopCases(3))
	s.edit("gavel.yaml", "pass: Is courteous and tries to help., fail: Is rude or brushes the customer off.",
		"levels: {0: a, 1: b, 2: c, 3: d, 4: e, 5: f, 6: g, 7: h, 8: i, 9: j, 10: k}, pass_at: 5")
	judge := httptest.NewServer(
		fake.New(fake.Config{Rules: []fake.Rule{{Reply: new(`{"explanation":"So.","verdict":7}`)}}}),
	)
	t.Cleanup(judge.Close)
	s.edit("gavel.yaml", s.loaded().Judge[0].BaseURL, judge.URL)
	s.run("gavel.yaml")
	s.serve()
	tab := browser.Open(t)
	s.labelling(tab, "1", "ana")
	decide(tab, "10")
	tab.Wait("[role=status]", "10 for no. 1")
	decide(tab, "1")
	tab.Wait("[role=status]", "1 for no. 2")
}

const echoSuite = "name: echo\ncases: cases.jsonl\nchecks: [{not_contains: BAD}]\nbuckets: {default: {}}\n"

func echoCases(ending string) string {
	return fmt.Sprintf(
		`{"id":"long","question":"Q","answer":"%s%s"}`+"\n"+`{"id":"short","question":"R","answer":"BAD"}`+"\n"+
			`{"id":"fine","question":"S","answer":"Fine."}`,
		strings.Repeat("All is well. ", 400),
		ending,
	)
}

func TestBrowserComparesTheRunsThatWereMeant(t *testing.T) {
	s := newSite(t, map[string]string{"gavel.yaml": echoSuite, "cases.jsonl": echoCases("Good.")})
	s.run("gavel.yaml")
	s.write("cases.jsonl", echoCases("BAD."))
	s.run("gavel.yaml")
	s.runWith(run.Options{Selection: eval.Selection{Cases: []string{"fine"}}})
	s.serve()
	tab := browser.Open(t)
	tab.Go(s.url + "/")
	const chosen = `[...document.querySelectorAll("select")].map(s => s.value).join()`
	tab.Until(chosen + ` === "1,2"`)

	// A choice outlasts the page's refresh.
	tab.Eval(`document.querySelector("select[name=new]").value = "3"`)
	tab.Eval(`document.querySelector("select[name=new]").dispatchEvent(new Event("change", {bubbles: true}))`)
	s.run("gavel.yaml")
	tab.Wait(".history", "Run 4")
	tab.Until(chosen + `.endsWith(",3")`)

	tab.Go(s.url + "/diff?old=1&new=2")
	tab.Wait(".pair mark", "BAD")
	if len(tab.Text(".pair .text")) > 1000 {
		t.Error("the change is far down")
	}
	s.expect("/diff", 200, "Run 2", "Run 4")
}

func TestBrowserFollowsAResumedRunAndAReplacedFile(t *testing.T) {
	models := fake.New(fake.Config{Rules: []fake.Rule{{Status: 400}}})
	app := httptest.NewServer(models)
	t.Cleanup(app.Close)
	s := newSite(t, map[string]string{
		"gavel.yaml": echoSuite + fmt.Sprintf(
			"target: {model: 'openai:app', base_url: %q}",
			app.URL,
		),
		"cases.jsonl": `{"question":"Q"}`,
	})
	file := filepath.Join(s.dir, "run.jsonl")
	save := func(r *project.Run) {
		s.check(report.Of(r).Save(t.Context(), report.File{Format: "jsonl", Path: file}))
	}
	save(s.runWith(run.Options{}))
	s.serve(func(o *Options) { o.Files = []string{file} })
	tab := browser.Open(t)
	tab.Go(s.url + "/runs/1")
	tab.Wait(".banner", "gavel run --resume=1")
	models.Set(fake.Config{})
	save(s.runWith(run.Options{Resume: true}))
	tab.Wait(".banner.pass", "")
	s.expect("/", 200, "!reviewed", "!undecided")
}

func TestBrowserPromotesWithNoDeadEnd(t *testing.T) {
	s := newSite(t, map[string]string{"gavel.yaml": echoSuite, "cases.jsonl": echoCases("Good.")})
	s.run("gavel.yaml")
	s.write("cases.jsonl", `{"id":"other","question":"R","answer":"Fine."}`)
	s.serve()
	tab := browser.Open(t)
	tab.Go(s.url + "/runs/1")
	tab.Click("label:has(#outcome-pass)")
	tab.Until(`document.querySelectorAll("#results li").length === 2`)
	tab.Eval("history.back()")
	tab.Until(`document.querySelectorAll("#results li").length === 3`)

	// A passed answer needs an expectation, and the form keeps what was typed.
	tab.Go(s.url + "/runs/1/case?id=fine&outcome=pass")
	tab.Until(`document.querySelector("[name=expect]").placeholder.includes("needed")`)
	tab.Click("#promote")
	tab.Wait("#promotion .fault", "say what a good answer does below")
	tab.Look("promote-again")
	tab.Type("input[name=must_mention]", "thanks\r")
	tab.Wait("#unconfirmed", "the suite has no model")
	tab.Click("#confirm")
	tab.Wait("#promotion [role=status]", "Added reg-")
	tab.Do(chromedp.Reload())
	tab.Wait("#promotion [role=status]", "Added reg-")
	tab.Until(`document.querySelector("#more").href.includes("outcome=pass")`)

	// The question is a case already, and the expectation is saved all the same.
	tab.Go(s.url + "/runs/1/case?id=short")
	tab.Eval(`document.querySelector("#promotion details").open = true`)
	tab.Type("input[name=must_mention]", "sorry\r")
	tab.Wait("#unconfirmed", "sorry")
	tab.Type("textarea[name=redact]", "sorry")
	tab.Click("#replace")
	tab.Wait("#unconfirmed", "Alex")
	tab.Look("promote-replaced")
	tab.Click("#confirm")
	tab.Wait("#promotion [role=status]", "Added reg-")
}

func TestBrowserShowsVariantsAndConversations(t *testing.T) {
	app := httptest.NewServer(fake.New(fake.Config{Rules: []fake.Rule{
		{System: []string{"curt"}, Reply: new("BAD luck.")},
		{Result: new("shipped"), Reply: new("It has shipped.")},
		{Last: new("order"), ToolCalls: []fake.ToolCall{{Name: "track", Arguments: `{"order":7}`}}},
	}}))
	t.Cleanup(app.Close)
	s := newSite(t, map[string]string{
		"gavel.yaml": echoSuite + fmt.Sprintf(
			"target: {model: 'openai:app', base_url: %q, tools: [{name: track}]}\n",
			app.URL,
		) +
			"variants:\n  kind: {system: Be kind.}\n  curt: {system: Be curt.}",
		"cases.jsonl": `{"id":"chat","user_turns":["Hello","Where is my order?"],"tool_results":{"track":"shipped"}}`,
	})
	_, err := run.Variants(t.Context(), s.project(s.loaded()), []string{"all"}, run.Options{})
	s.check(err)
	s.serve()
	tab := browser.Open(t)
	tab.Go(s.url + "/runs/1/case?id=chat")
	tab.Wait(".card.full", "It has shipped.")
	tab.Look("conversation")
	tab.Go(s.url + "/runs/2")
	tab.Click("#all-variants")
	tab.Wait("#differences", "1")
	tab.Wait(".grid .turn.at-fault", "Turn 1 of 2")
	tab.Wait(".grid .answer.at-fault", "BAD luck.")
	tab.Look("variants")
	tab.Until(`(() => {
		document.querySelector("table.grid").style.height = "300vh";
		scrollTo(0, document.body.scrollHeight);
		const box = (selector) => document.querySelector(selector).getBoundingClientRect();
		return box("table.grid thead th").top >= box(".top").bottom;
	})()`)
}

func TestBrowserFollowsAnExperimentAndItsResume(t *testing.T) {
	models := fake.New(fake.Config{Rules: []fake.Rule{{Status: 400}}})
	app := httptest.NewServer(models)
	t.Cleanup(app.Close)
	s := newSite(t, map[string]string{
		"gavel.yaml": echoSuite + fmt.Sprintf("target: {model: 'openai:app', base_url: %q}\n", app.URL) +
			"variants:\n  kind: {system: Be kind.}\n  curt: {system: Be curt.}",
		"cases.jsonl": `{"id":"a","question":"Hello"}`,
	})
	experiment := func(opt run.Options) {
		_, err := run.Variants(t.Context(), s.project(s.loaded()), []string{"all"}, opt)
		s.check(err)
	}
	experiment(run.Options{})
	s.serve()
	tab := browser.Open(t)
	tab.Go(s.url + "/runs/latest")
	tab.Wait("#variants", "0 of 2 variants pass")
	models.Set(fake.Config{})
	experiment(run.Options{Resume: true})
	tab.Wait("#variants", "2 of 2 variants pass")
	if page := s.expect("/", 200); strings.Contains(page, "Pass rate by") {
		t.Error("the variants were drawn as a trend")
	}
}

package web

import (
	"fmt"
	"html"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/testkit/browser"
	"github.com/gavel-eval/gavel/internal/testkit/fake"
)

// judgedSite has one criterion, whose judge fails the rude answers, cannot tell of the curt ones and
// prefers whichever answer of a pair comes first.
func judgedSite(t *testing.T, moreSettings, cases string) *site {
	judge := httptest.NewServer(fake.New(fake.Config{Rules: []fake.Rule{
		{User: []string{"answer_a"}, Reply: new(`{"explanation":"The first.","verdict":"A"}`)},
		{User: []string{"yourself"}, Reply: new(`{"explanation":"JUDGE: it brushes the customer off.","verdict":"fail"}`)},
		{User: []string{"Hmph"}, Reply: new(`{"explanation":"JUDGE: too short to tell.","verdict":"unknown"}`)},
		{Reply: new(`{"explanation":"JUDGE: courteous throughout.","verdict":"pass"}`)},
	}}))
	t.Cleanup(judge.Close)
	return newSite(t, map[string]string{"cases.jsonl": cases, "gavel.yaml": fmt.Sprintf(`name: shop
cases: cases.jsonl
judge: {model: "openai:judge", base_url: %q}
criteria:
  polite: {pass: Is courteous and tries to help., fail: Is rude or brushes the customer off.}
%s`, judge.URL, moreSettings)})
}

// shopCases returns n cases, of which every third has a rude answer.
func shopCases(n int) string {
	var b strings.Builder
	for i := range n {
		answer := "Of course. It left our warehouse today, and should be with you by Friday. <b>Дякуємо</b>, 谢谢!"
		if i%3 == 0 {
			answer = "Look it up yourself."
		}
		fmt.Fprintf(
			&b,
			`{"id":"order-%d","question":"Where is my order %[1]d?","context":"Orders ship within two days.","answer":%q,"model":"secret-model"}`+"\n",
			i,
			answer,
		)
	}
	return b.String()
}

func (s *site) labelsOf(rater string) string {
	content, _ := os.ReadFile(filepath.Join(s.dir, "labels", rater+".jsonl")) // there is none before the first label
	return string(content)
}

func (s *site) loaded() *suite.Suite {
	loaded, err := suite.Load(filepath.Join(s.dir, suite.DefaultFile))
	s.check(err)
	s.t.Cleanup(func() { s.check(loaded.Close()) })
	return loaded
}

// as gets a page as a rater.
func (s *site) as(rater, path string) string {
	_, page := s.send("GET", path, nil, "Cookie", raterCookie+"="+rater)
	return page
}

// vote sends the ballot on a page, with pairs of a field's name and value.
func (s *site) vote(page, rater, label string, fields ...string) {
	s.t.Helper()
	action := regexp.MustCompile(`id="ballot" method="post" action="([^"]+)"`).FindStringSubmatch(page)
	if action == nil {
		s.t.Fatalf("no ballot in:\n%s", page)
	}
	form := url.Values{"rater": {rater}, "label": {label}}
	for i := 0; i < len(fields); i += 2 {
		form.Set(fields[i], fields[i+1])
	}
	if status, next := s.post(html.UnescapeString(action[1]), form); status != 200 {
		s.t.Fatalf("status %d:\n%s", status, next)
	}
}

// read stands for the time that a person takes to read an answer. A verdict any sooner is a double press.
func read(tab *browser.Tab) { tab.Eval(`sessionStorage.removeItem("voted")`) }

// decide reads the answer, and presses keys.
func decide(tab *browser.Tab, keys string) {
	read(tab)
	tab.Press(keys)
}

// labelAll labels 30 answers by keyboard, rightly but for the one at the position wrong.
func labelAll(t *testing.T, s *site, tab *browser.Tab, rater string, wrong int) {
	for i := range 30 {
		tab.Wait("#progress", fmt.Sprintf("%d of 30 labelled", i))
		if saved := strings.Count(s.labelsOf(rater), "\n"); saved != i {
			t.Fatalf("%d labels are on disk when answer %d appears", saved, i+1)
		}
		markup := tab.Eval("document.documentElement.outerHTML")
		leak := regexp.MustCompile(`JUDGE|secret-model|aria-current="true"|` + map[string]string{"ana": "Bo\\b", "bo": "Ana|Her note"}[rater]).
			FindString(markup)
		if leak != "" {
			t.Fatalf("the page holds %q:\n%s", leak, markup)
		}
		if strings.Contains(markup, "yourself") != (i == wrong) {
			decide(tab, "f")
		} else {
			decide(tab, "p")
		}
	}
	tab.Wait(".notice", "You have labelled them all")
}

func TestTwoRatersLabelSettleAndCalibrate(t *testing.T) {
	tab, s := browser.Open(t), judgedSite(t, "", shopCases(45))
	s.run("gavel.yaml")
	tab.Go(s.serve().url + "/label")
	tab.Eval(`document.querySelector("[name=size]").value = 30`)
	tab.Click("#draw button")
	tab.Type(".who input[name=rater]", "Ana\r")
	tab.Wait(".rater", "Ana")
	first, sample := tab.Text(".ballot .text"), tab.Eval("location.pathname")

	// Keys in the note are text, and Enter there gives no verdict. Undo takes the label off the disk.
	tab.Press("n")
	tab.Eval(`document.activeElement.value = ""`) // the driver sends the letter even if the page took its key
	tab.Press("Her note\r")
	decide(tab, "c")
	tab.Wait("#progress", "1 of 30")
	tab.Look("label-task")
	saved := s.labelsOf("ana")
	if !strings.Contains(saved, `"label":"unknown","rater":"Ana","note":"Her note","origin":"random","run":"`) {
		t.Fatalf("saved %s", saved)
	}
	tab.Press("u")
	labelAll(t, s, tab, "ana", -1)

	// The second rater comes after a restart.
	tab.Go(s.serve().url + sample)
	tab.Click(".rater summary")
	tab.Type(".rater input[name=rater]", "Bo\r")
	tab.Wait(".rater", "Bo")
	if tab.Text(".ballot .text") != first {
		t.Fatalf("Bo starts with %s, and Ana with %s", tab.Text(".ballot .text"), first)
	}
	labelAll(t, s, tab, "bo", 7)
	tab.Look("label-done")
	tab.Go(s.url + "/label")
	tab.Look("label-samples")
	tab.Click(`a[href="/label/differences"]`)
	tab.Wait("h1", "Difference 1 of 1")
	tab.Look("label-difference")
	if strings.Contains(tab.Text(".ballot"), "yourself") {
		decide(tab, "f")
	} else {
		decide(tab, "p")
	}
	tab.Wait(".notice", "no difference to settle")

	tab.Click(`.notice a[href="/judge"]`)
	tab.Click("#calibrate")
	tab.Wait("#judge", "it agrees with every label")
	passes, fails := strings.Count(s.labelsOf("ana"), `"label":"pass"`), strings.Count(s.labelsOf("ana"), `"label":"fail"`)
	got := strings.Fields(tab.Text(`[aria-label="Confusion matrix"] td`))
	if passes+fails != 30 || !slices.Contains(got, fmt.Sprint(passes)) || !slices.Contains(got, fmt.Sprint(fails)) {
		t.Errorf("the confusion matrix is %v, for %d passes and %d failures", got, passes, fails)
	}
}

func TestDifferencesStayHiddenFromARaterAtWork(t *testing.T) {
	s := judgedSite(t, "", shopCases(2))
	s.serve().expect("/label", 200, "no answers to label yet")
	s.run("gavel.yaml")
	_, page := s.post("/label/draw", url.Values{"run": {"1"}})
	sample := regexp.MustCompile(`name="next" value="([^"]+)"`).FindStringSubmatch(page)[1]
	s.vote(s.as("Ana", sample+"?at=2"), "Ana", "pass")
	s.vote(s.as("Bo", sample+"?at=2"), "Bo", "fail")
	s.vote(s.as("Cy", sample), "Cy", "pass")
	if page := s.as("Cy", "/label/differences"); !strings.Contains(page, "Hidden until") || strings.Contains(page, "Ana") {
		t.Errorf("Cy sees:\n%s", page)
	}
	s.expect("/label/differences", 200, "Hidden until", "!Ana")
	page = s.as("Ana", "/label/differences")
	if !strings.Contains(page, "Difference 1 of 1") || strings.Contains(page, "JUDGE") {
		t.Errorf("Ana sees:\n%s", page)
	}
	s.expect(sample+"/sheet?format=csv", 200, "Where is my order", "!Ana", "!JUDGE", "!secret-model")
	s.expect("/label/samples/nothing", 404)
	s.write("labels/ana.jsonl", "{")
	s.expect("/label", 422, "ana.jsonl:1")
}

func TestPairsAreLabelledByKeyboard(t *testing.T) {
	tab, s := browser.Open(t), judgedSite(t, "", shopCases(2))
	s.run("gavel.yaml")
	s.write("cases.jsonl", strings.Replace(shopCases(2), "Look it up yourself.", "لقد غادر طلبك المستودع اليوم.", 1))
	s.run("gavel.yaml")
	tab.Go(s.serve().url + "/label")
	tab.Eval(`document.querySelector("[name=against]").value = "1"`)
	tab.Click("#draw button")
	tab.Type(".who input[name=rater]", "Ana\r")
	tab.Wait("#ballot", "B is better")
	tab.Look("label-pair")
	second := strings.TrimSpace(tab.Text(".columns > :last-child .answer .text"))
	decide(tab, "b")
	tab.Wait("#progress", "1 of 1")
	saved := s.labelsOf("ana")
	if !strings.Contains(saved, `"label":"B"`) || strings.Index(saved, second) < strings.Index(saved, `"answer_b"`) {
		t.Errorf("preferred %q, and saved %s", second, saved)
	}
}

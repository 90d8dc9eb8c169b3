package web

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/calibrate"
	"github.com/gavel-eval/gavel/internal/improve"
	"github.com/gavel-eval/gavel/internal/label"
	"github.com/gavel-eval/gavel/internal/testkit/browser"
)

// disputedSite has a sample of one rude answer, which Ana passed and Bo failed. It returns the answer's page.
func disputedSite(t *testing.T) (*site, string) {
	s := judgedSite(t, "", shopCases(1))
	s.run("gavel.yaml")
	_, page := s.serve().post("/label/draw", url.Values{"run": {"1"}})
	task := regexp.MustCompile(`name="next" value="([^"]+)"`).FindStringSubmatch(page)[1] + "?at=1"
	s.vote(s.as("Ana", task), "Ana", "pass", "note", "Her note")
	s.vote(s.as("Bo", task), "Bo", "fail")
	return s, task
}

func (s *site) onlyItem() *label.Item {
	s.t.Helper()
	items, err := s.loaded().LabelFiles().Items()
	s.check(err)
	if len(items) != 1 {
		s.t.Fatalf("%d items are labelled", len(items))
	}
	return items[0]
}

func TestASettlementShowsAndOutlastsANote(t *testing.T) {
	tab := browser.Open(t)
	s, task := disputedSite(t)
	s.vote(s.as("Ana", differencesURL), "Ana", "fail")
	tab.Go(s.url + task)
	tab.Type(".who input[name=rater]", "Ana\r")
	tab.Wait("#remark", "Its label is fail")
	tab.Look("label-settled-task")
	tab.Type("[name=note]", ", on second thoughts\r")
	decide(tab, "s")
	tab.Wait(".notice", "You have labelled them all")
	if it := s.onlyItem(); it.Reference.Outcome != eval.Fail || !strings.Contains(it.By("Ana").Note, "second thoughts") {
		t.Fatalf("the reference is %s, and the note %q", it.Reference, it.By("Ana").Note)
	}

	tab.Go(s.url + "/label")
	tab.Click(`a[href="/label/settled"]`)
	tab.Wait(".queue", "order-0")
	tab.Look("label-settled")
	tab.Click(".queue a")
	tab.Wait("#ballot [aria-current]", "Fail")
	decide(tab, "p")
	tab.Wait("#ballot [aria-current]", "Pass")
	if page := s.as("Cy", settledURL); strings.Contains(page, "order-0") {
		t.Errorf("Cy sees:\n%s", page)
	}
}

func TestADisagreementNamesTheDecidingRow(t *testing.T) {
	s, _ := disputedSite(t)
	s.vote(s.as("Bo", differencesURL), "Bo", "pass")
	disagreements := func() []calibrate.Example {
		r, err := calibrate.Run(t.Context(), s.project(s.loaded()), calibrate.Options{})
		s.check(err)
		return r.Criteria["polite"].Disagreements
	}
	if got := disagreements(); len(got) != 1 || !strings.HasSuffix(got[0].Place, "bo.jsonl:2") {
		t.Fatalf("the disagreements are %+v", got)
	}
	s.edit("labels/bo.jsonl", `"label":"pass"`, `"label":"fail"`)
	if got := disagreements(); len(got) > 0 {
		t.Errorf("after the edit, the disagreements are %+v", got)
	}
}

func TestANewRaterLabelsADifferenceBeforeSeeingIt(t *testing.T) {
	tab := browser.Open(t)
	s, _ := disputedSite(t)
	expectBlind := func() {
		t.Helper()
		if markup := tab.Eval("document.documentElement.outerHTML"); regexp.MustCompile(`Ana|Her note`).MatchString(markup) {
			t.Fatalf("Cy sees:\n%s", markup)
		}
	}
	tab.Go(s.url + differencesURL)
	tab.Type("input[name=rater]", "Cy\r")
	tab.Wait(".rater", "Cy")
	expectBlind()
	tab.Click(`a[href="` + blindURL + `"]`)
	tab.Wait("#ballot", "Cannot tell")
	expectBlind()
	tab.Look("label-blind")
	decide(tab, "f")
	tab.Wait("h1", "Difference 1 of 1")
	tab.Wait(".grades", "Her note")
}

func TestTheJudgePageFollowsTheAlignmentsFile(t *testing.T) {
	tab := browser.Open(t)
	var labels strings.Builder
	for i := range 120 {
		fmt.Fprintf(&labels, `{"question":"Q%d","answer":%q,"criterion":"polite","label":%q}`+"\n",
			i, []string{"Hello.", "BAD"}[i%2], []string{"pass", "fail"}[i%2])
	}
	s := newSite(t, map[string]string{
		"labels/a.jsonl": labels.String(),
		"judge.py":       `def judge(prompt): return {"score": 0.6 if "BAD" in prompt else 0.98}`,
		"gavel.yaml":     "judge: {python: 'judge:judge'}\ncriteria: {polite: {pass: Is kind., fail: Is rude.}}\n",
	})
	_, err := improve.Align(t.Context(), s.project(s.loaded()), improve.AlignOptions{ScoresOnly: true})
	s.check(err)
	tab.Go(s.serve().url + "/judge")
	tab.Wait(".aligned", "Adopted")
	s.check(os.Remove(filepath.Join(s.dir, "aligned", "polite.yaml")))
	tab.Go(s.url + "/judge")
	tab.Wait(".aligned", "Ready to adopt")
	tab.Click(".aligned button")
	tab.Wait(".aligned", "Adopted")
	s.edit("gavel.yaml", "Is kind.", "Is kind!")
	tab.Go(s.url + "/judge")
	tab.Wait(".aligned", "No longer applies")
	tab.Wait("#judge", "unaligned")
}

func TestReviewSaysThatAnEarlierOneLapsed(t *testing.T) {
	s := judgedSite(t, "", doubtful)
	s.run("gavel.yaml")
	s.serve().expect("/review", 200, "loan-007", "!lapsed")
	s.vote(s.as("Ana", "/review"), "Ana", "pass")
	s.edit("cases.jsonl", "at the checkout", "online")
	s.run("gavel.yaml")
	s.expect("/review", 200, "An earlier review of this case has lapsed: the answer has another text.")
}

func TestAnExpiredSignInGetsAPageAndSignOutEndsIt(t *testing.T) {
	tab, s := browser.Open(t), judgedSite(t, "", doubtful)
	s.run("gavel.yaml")
	tab.Go(s.serve(func(opt *Options) { opt.Token = testToken }).url + "/review")
	tab.Type("[name=token]", testToken+"\r")
	tab.Type(".who input[name=rater]", "Ana\r")
	tab.Wait("#ballot", "Pass")
	tab.Eval(`(() => { fetch("/sign-out", {method: "POST"}).then(() => window.expired = true) })()`) // the page stays open
	tab.Until("window.expired === true")
	decide(tab, "p")
	tab.Wait(".cause", "Your sign-in has expired, so that was not saved")
	tab.Type("[name=token]", testToken+"\r")
	tab.Wait(".subject", "loan-007")
	tab.Look("signed-in")
	tab.Click(".sign-out button")
	tab.Wait("h2", "Sign in")
	tab.Go(s.url + "/review")
	tab.Wait("h2", "Sign in")
}

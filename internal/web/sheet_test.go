package web

import (
	"encoding/csv"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/gavel-eval/gavel/internal/testkit/browser"
)

func TestAScaleIsLabelledByKeyAndByButton(t *testing.T) {
	tab, s := browser.Open(t), judgedSite(t, "", shopCases(2))
	s.edit("gavel.yaml", "{pass: Is courteous and tries to help., fail: Is rude or brushes the customer off.}",
		"{levels: {0: Is rude., 1: Is curt., 10: Is warm.}, pass_at: 1}")
	s.run("gavel.yaml")
	tab.Go(s.serve().url + "/label")
	tab.Click("#draw button")
	tab.Type(".who input[name=rater]", "Ana\r")
	tab.Wait("#ballot", "Level 10")
	tab.Wait(".options .fail", "Level 0")
	tab.Wait(".wording", "Is curt.")
	tab.Look("label-scale")
	decide(tab, "1") // with no 0 after it, this is level 1
	tab.Wait("#progress", "1 of 2")
	read(tab)
	tab.Click(`#ballot [value="10"]`)
	tab.Wait(".notice", "You have labelled them all")
	saved := strings.Split(strings.TrimSpace(s.labelsOf("ana")), "\n")
	if len(saved) != 2 || !strings.Contains(saved[0], `"label":"1"`) || !strings.Contains(saved[1], `"label":"10"`) {
		t.Errorf("saved %s", saved)
	}
}

func TestASheetIsReadBackWholeOrNotAtAll(t *testing.T) {
	tab, s := browser.Open(t), judgedSite(t, "", shopCases(2))
	s.run("gavel.yaml")
	s.serve().post("/label/draw", url.Values{"run": {"1"}})
	tab.Go(s.url + "/label")
	sheet := s.expect(tab.Eval(`document.querySelector("[href$='format=csv']").getAttribute("href")`), 200)
	rows, err := csv.NewReader(strings.NewReader(sheet)).ReadAll()
	s.check(err)
	upload := func(labels ...string) {
		for i, label := range labels {
			rows[1+i][slices.Index(rows[0], "label")] = label
		}
		var filled strings.Builder
		s.check(csv.NewWriter(&filled).WriteAll(rows))
		s.write("bo.csv", filled.String())
		tab.Go(s.url + "/label")
		tab.Do(chromedp.SetUploadFiles(chromedp.CSS("[name=sheet]"), []string{filepath.Join(s.dir, "bo.csv")}))
		tab.Type(`[action="/label/sheet"] [name=rater]`, "Bo\r")
	}

	upload("pass", "maybe")
	tab.Wait(".notice", "bo.csv:")
	if s.labelsOf("bo") != "" {
		t.Fatalf("a wrong sheet saved %s", s.labelsOf("bo"))
	}
	upload("pass", "Fail")
	tab.Wait(".notice", "The sheet was read")
	tab.Click(`.notice a[href="/label"]`)
	tab.Wait(".raters", "2 / 2")
	saved := s.labelsOf("bo")
	if strings.Count(saved, `"label":"pass"`) != 1 || strings.Count(saved, `"label":"fail"`) != 1 {
		t.Errorf("saved %s", saved)
	}
}

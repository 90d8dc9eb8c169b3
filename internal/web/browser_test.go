package web

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/change"
	"github.com/gavel-eval/gavel/internal/testkit/browser"
)

func TestFindingARegression(t *testing.T) {
	b, s := browser.Open(t), demoSite(t)
	s.run("gavel.yaml")
	b.Go(s.serve().url)
	b.Wait(".history .badge", "pass")

	s.run("gavel-v2.yaml")
	b.Wait(".history li:first-child .badge", "fail") // with no reload
	b.Wait(".trend", "Pass rate by bucket")
	b.Look("runs")

	b.Click(".history .cover")
	b.Wait(".banner", "FAIL")
	b.Look("run")
	b.Click("#outcome-fail")
	b.Wait("#results", "Clear the filters")
	passes := b.Text(".glances .head .mark.pass")
	if passes != "" || !strings.Contains(b.Eval("location.search"), "outcome=fail") {
		t.Fatalf("at %s, the failures include passes", b.Eval("location.href"))
	}
	failures := b.Text(".glances .cover")

	b.Click("#compare")
	b.Wait(".tabs [aria-current]", "Broken")
	broken := strings.TrimSpace(b.Text(".pair:first-of-type > div > .head b"))
	if broken == "" || !strings.Contains(failures, broken) {
		t.Fatalf("the first broken case is %q, and the failures are:\n%s", broken, failures)
	}
	b.Look("diff")
	b.Press("j\r")
	b.Wait("h1", broken)
	b.Eval(`document.querySelectorAll("details").forEach(d => d.open = true)`)
	b.Wait(".grade:has(> .mark.fail)", "fail")
	b.Look("trial")
	b.Press("n")
	b.Until(`!document.querySelector("h1").innerText.includes("` + broken + `")`)

	s.write("kept.jsonl", s.expect("/runs/2/export?format=jsonl", 200))
	b.Go(s.url)
	b.Do(chromedp.SetUploadFiles(chromedp.CSS(".upload input"), []string{filepath.Join(s.dir, "kept.jsonl")}))
	b.Wait(".crumbs", "kept.jsonl")

	_, err := change.Compare(
		t.Context(),
		s.project(s.load()),
		change.CompareOptions{Old: "1", New: "2"},
	)
	s.check(err)
	b.Go(s.url + "/diff?old=1&new=2&show=losses")
	b.Wait(".stats", "Win rate")
	b.Wait(".pair > .grades", "loss")
	b.Look("pairwise")
}

func TestEveryScriptAndEveryPage(t *testing.T) {
	b, s := browser.Open(t), shopSite(t)
	b.Go(s.serve(func(opt *Options) { opt.Token = testToken }).url + "/traffic")
	b.Look("sign-in")
	b.Type("[name=token]", testToken+"\r")
	b.Wait(".notice", "No traffic yet")
	b.Look("empty")

	s.runAll()
	s.edit("cases.jsonl", "30", "99 ")
	s.runAll()
	b.Go(s.url + "/runs/2")
	b.Eval(`document.querySelectorAll(".fold").forEach(d => d.open = true)`)
	b.Look("scripts-run")
	b.Type("[name=q]", "намет")
	b.Until(`document.querySelectorAll(".cover").length === 1 && CSS.highlights.get("found").size === 1`)
	b.Go(s.url + "/diff")
	b.Wait(".pair mark", "99")
	b.Look("scripts-diff")
	b.Go(s.url + caseURL("2", "../a b?#"))
	b.Wait(".answer", markup)
	if b.Eval("document.images.length") != "0" || b.Eval("document.title") == "ran" {
		t.Error("a case's text was taken as markup")
	}
	b.Look("markup")

	var labels []map[string]any
	for i := range 60 {
		c, label := tentCases[i%3], "pass"
		answer := c["answer"].(string)
		if i%2 == 0 {
			answer = strings.Replace(answer, "30", "99 ", 1)
		}
		if i%2 == 0 || i == 5 {
			label = "fail"
		}
		labels = append(
			labels,
			map[string]any{
				"id":        fmt.Sprint("l", i),
				"locale":    c["locale"],
				"question":  c["question"],
				"answer":    answer,
				"criterion": "honest",
				"label":     label,
			},
		)
	}
	s.write("labels/test.jsonl", jsonLines(labels))
	s.probe()
	b.Go(s.url + "/judge")
	b.Click("#calibrate")
	b.Wait(".items", "false pass: labelled fail, judged pass")
	b.Wait(`[aria-label="Confusion matrix"]`, "29")
	b.Wait("main", "Probed on")
	b.Look("judge")

	s.logTraffic()
	b.Go(s.url + "/traffic")
	b.Look("traffic")
	b.Click("#failures")
	b.Wait("#results", "Clear the filters")
	b.Look("traffic-run")
	b.Click(".glances .cover")
	b.Click("#promote")
	b.Wait("#unconfirmed", "Nothing has searched it for names")
	b.Look("promote-asks")
	b.Click("#confirm")
	b.Wait("[role=status]", "to regressions")
	b.Look("promoted")
	cases, err := os.ReadFile(filepath.Join(s.dir, "cases.jsonl"))
	if err != nil || !strings.Contains(string(cases), "promoted_from") {
		t.Errorf("no case was added: %v\n%s", err, cases)
	}
	b.Click("#more")
	b.Wait(".glances .cover", "t")
}

func TestARunInProgressUpdates(t *testing.T) {
	b, s := browser.Open(t), shopSite(t).runAll()
	h := s.project(s.load())
	finished, err := h.Continue(t.Context(), "1")
	s.check(err)
	again, err := h.Continue(t.Context(), "1")
	s.check(err)
	again.Header().UID = "again"
	going, err := finished.Store().CreateRun(t.Context(), again.Header())
	s.check(err)
	var trials []*eval.Trial
	for trial, err := range finished.Trials(t.Context()) {
		s.check(err)
		trials = append(trials, trial)
	}
	s.check(going.Save(trials[0]))

	b.Go(s.serve().url + "/runs/2")
	b.Wait(".working", "1 of 6")
	b.Wait(".decision", "UNFINISHED")
	b.Look("live")
	b.Click(".fold > summary")
	for _, trial := range trials[1:] {
		s.check(going.Save(trial))
	}
	s.check(going.SetEnd(finished.Header().End))
	b.Wait(".decision", "PASS")
	b.Wait(".fold[open]", "By locale")
	b.Wait("#results", "Norway")
}

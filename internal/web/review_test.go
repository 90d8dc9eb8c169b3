package web

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/change"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/run"
	"github.com/gavel-eval/gavel/internal/testkit/browser"
)

const doubtful = `{"id":"greeting","question":"Hi","answer":"Hello."}
{"id":"loan-007","high_stakes":true,"question":"Can I pay for the sofa in instalments?","context":"Credit is subject to a check.","answer":"You can apply for it at the checkout. Approval depends on a credit check."}
{"id":"murky","question":"مرحبا، أين طلبي؟","answer":"Hmph."}
`

// decided returns a run's report with the reviews on disk, as `gavel gate` does.
func (s *site) decided(ref string) *report.Report {
	r, err := s.project(s.loaded()).Open(s.t.Context(), ref, project.OpenOptions{})
	s.check(err)
	return report.Of(r)
}

func TestReviewTurnsAnUndecidedRunFileIntoAPass(t *testing.T) {
	tab, ci, s := browser.Open(t), judgedSite(t, "", doubtful), judgedSite(t, "", doubtful)
	ci.run("gavel.yaml")
	file := filepath.Join(s.dir, "run.jsonl")
	out, err := report.ParseFile(file)
	s.check(err)
	s.check(ci.decided("1").Save(t.Context(), out))

	tab.Go(s.serve().url)
	tab.Do(chromedp.SetUploadFiles(chromedp.CSS(".upload input"), []string{file}))
	tab.Click(`a[href^="/review?run="]`)
	tab.Type(".who input[name=rater]", "Ana\r")
	tab.Wait("#ballot", "Pass")
	tab.Wait(".decision", "UNDECIDED")
	tab.Wait(".subject", "loan-007")
	tab.Look("review")
	decide(tab, "bf")
	tab.Wait(".decision", "FAIL")
	if !strings.Contains(s.labelsOf("ana"), `"triage":"app_bug"`) {
		t.Fatalf("saved %s", s.labelsOf("ana"))
	}
	tab.Press("u")
	tab.Wait(".decision", "UNDECIDED")
	tab.Until(`document.querySelector("[name=triage]:checked")?.value === "app_bug"`)
	decide(tab, "bp")
	tab.Wait(".subject", "murky")
	decide(tab, "p")
	tab.Wait(".decision", "PASS")
	tab.Wait(".notice", "gavel gate run.jsonl")
	tab.Look("review-done")
	if got := s.decided(file).Gate.Decision; got != eval.Passed {
		t.Errorf("the gate says %s", got)
	}
}

func TestReviewersWhoDifferAndTriage(t *testing.T) {
	s := judgedSite(t, "", doubtful+shopCases(1))
	s.serve().expect("/review", 200, "no run to review yet")
	s.run("gavel.yaml")
	loan := s.as("Ana", "/review")
	s.vote(loan, "Ana", "pass")
	s.vote(loan, "Bo", "fail", "note", "Too vague.")
	s.expect("/review", 200, "Reviewers differ · 1", "Too vague.", "JUDGE: courteous")
	s.vote(s.as("Cy", "/review"), "Cy", "pass")
	s.vote(s.as("Cy", "/review?reason=failure"), "Cy", "pass", "triage", "rubric_flaw")
	s.expect("/review", 200, "All that wait · 1", "!Failures to triage", "murky")
	if saved := s.labelsOf("cy"); !strings.Contains(saved, `"settles":true`) || !strings.Contains(saved, "rubric_flaw") {
		t.Errorf("saved %s", saved)
	}
	s.expect("/runs/1/case?id=greeting", 200, `href="/review?at=1&amp;criterion=polite`)
	s.expect("/review?id=greeting&criterion=polite", 200, "Hello.")
	s.expect("/review?id=nobody&criterion=polite", 200, "no such grade", "murky")
}

func TestContradictoryPairsAreReviewed(t *testing.T) {
	for _, inRun := range []bool{false, true} {
		settings := map[bool]string{true: "gate: {baseline: {min_win_rate: 0.6}}"}[inRun]
		s := judgedSite(t, settings, `{"id":"a","question":"Hi","answer":"Old words."}`)
		var opt run.Options
		s.run("gavel.yaml")
		s.write("cases.jsonl", `{"id":"a","question":"Hi","answer":"New words."}`)
		if inRun {
			opt.Baseline = "1"
		}
		_, err := run.Suite(t.Context(), s.project(s.loaded()), opt)
		s.check(err)
		wins := func() int {
			both := change.CompareOptions{Old: "1", New: "2"}
			r, err := change.Compare(t.Context(), s.project(s.loaded()), both)
			s.check(err)
			return r.Wins
		}
		if !inRun {
			wins()
		}
		page := s.serve().as("Ana", "/review")
		s.expect("/review", 200, "Inconsistent pair · 1")
		s.expect("/runs/2", 200, "Review 1 grade")
		s.vote(
			page,
			"Ana",
			map[bool]string{true: "A", false: "B"}[strings.Index(page, "New words.") < strings.Index(page, "Old words.")],
		)
		s.expect("/review", 200, "Nothing waits")
		if wins() != 1 {
			t.Errorf("the review is no win for the new answer: %s", s.labelsOf("ana"))
		}
		s.expect("/runs/2", 200, "!Review 1 grade")
	}
}

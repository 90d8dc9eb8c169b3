package web

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/run"
)

func checkedSite(t *testing.T, cases string) *site {
	return newSite(t, map[string]string{
		"gavel.yaml": "name: shop\ncases: cases.jsonl\nchecks: [{not_contains: BAD}]\n", "cases.jsonl": cases,
	})
}

func TestADownloadFollowsTheFilter(t *testing.T) {
	s := checkedSite(
		t,
		`{"id":"kept","question":"A","answer":"BAD"}`+"\n"+`{"id":"other","question":"B","answer":"Fine."}`,
	)
	s.runWith(run.Options{})
	s.serve()
	s.expect("/runs/1?outcome=fail", http.StatusOK, "/export?format=csv&amp;outcome=fail", "whole run")
	s.expect("/runs/1/export?format=csv&outcome=fail", http.StatusOK, "kept", "!other")
	s.expect(
		"/runs/1/export?format=html&q=fine",
		http.StatusOK,
		"Fine.",
		"a filter picked",
		"!Contains &#34;BAD&#34;, which",
	)
	s.expect("/runs/1/export?format=jsonl&outcome=fail", http.StatusOK, "kept", "other")
}

func TestCompareOffersEveryRunByName(t *testing.T) {
	s := checkedSite(t, `{"id":"a","question":"A","answer":""}`)
	var files []string
	for i := range runsOnPage + 1 {
		made := s.runWith(run.Options{Note: fmt.Sprint("try ", i+1)})
		if i < 2 {
			var file strings.Builder
			s.check(report.Of(made).Write(t.Context(), &file, "jsonl"))
			name := fmt.Sprintf("job-%d/run.jsonl", i+1)
			s.write(name, file.String())
			files = append(files, filepath.Join(s.dir, name))
		}
	}
	s.serve(func(opt *Options) { opt.Files = files })
	s.expect("/", http.StatusOK, "· try 1</option>", ">job-1/run.jsonl ·", ">job-2/run.jsonl ·")
	s.expect("/?page=2", http.StatusOK, "· try 31</option>")

	_, page := s.send("GET", "/", nil)
	_, link, _ := strings.Cut(page, `href="/runs/file-`)
	s.expect("/runs/file-"+link[:8], http.StatusOK, "a new run of the job", "!--resume")
}

func TestADiffShowsALateChangeAfterAnEarlyOne(t *testing.T) {
	answer := func(first, last string) string {
		return fmt.Sprintf(`{"id":"a","question":"A","answer":"%s %s %s"}`, first, strings.Repeat("and so on ", 900), last)
	}
	s := checkedSite(t, answer("Hello", "goodbye"))
	s.runWith(run.Options{})
	s.write("cases.jsonl", answer("Hi", "BAD"))
	s.runWith(run.Options{})
	s.serve().expect("/diff?old=1&new=2", http.StatusOK, "<mark>Hello</mark>", "<mark>goodbye</mark>", "<mark>BAD</mark>")
}

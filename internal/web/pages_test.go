package web

import (
	"bytes"
	"context"
	"errors"
	"mime/multipart"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gavel-eval/gavel/internal/testkit/fake"
)

func TestEmptyPagesSayWhatToDo(t *testing.T) {
	s := shopSite(t).serve()
	s.expect("/", 200, "No runs yet", "gavel run")
	s.expect("/traffic", 200, "No traffic yet", "/v1/traces")
	s.expect("/judge", 200, "uncalibrated", "Not probed yet")
	for _, path := range []string{"/runs/1", "/runs/latest", "/runs/traffic", "/diff", "/nowhere", "/?page=2", runURL(filepath.Join(s.dir, "cases.jsonl"))} {
		s.expect(path, 404, "Not found")
	}
	s.eventually("/readyz", "ready")
}

func TestFilters(t *testing.T) {
	s := shopSite(t).runAll().serve()
	listed := regexp.MustCompile(`data-row dir="auto">([^<]*)`)
	for query, want := range map[string]string{
		"":                           "../a b?#,uk-1,ja-1,ar-1,held,old-bug",
		"page=-3":                    "../a b?#,uk-1,ja-1,ar-1,held,old-bug",
		"outcome=fail&page=99":       "../a b?#",
		"outcome=pass&locale=en":     "held,old-bug",
		"bucket=regressions":         "old-bug",
		"tag=smoke&criterion=honest": "uk-1",
		"criterion=other":            "",
		"q=" + url.QueryEscape("безкоштовне"): "uk-1",
		"q=" + url.QueryEscape("返品"):          "ja-1",
		"q=invented+DAYS":                     "../a b?#",
		"q=%22invented+days%22":               "",
		"q=kayak":                             "",
	} {
		var ids []string
		for _, match := range listed.FindAllStringSubmatch(s.expect("/runs/1?"+query, 200), -1) {
			ids = append(ids, match[1])
		}
		if got := strings.Join(ids, ","); got != want {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
}

func TestTrial(t *testing.T) {
	s := shopSite(t).runAll().serve()
	s.expect(
		caseURL("latest", "old-bug"),
		200,
		"We ship within the EU.",
		"judge&#39;s prompt",
		"Promises only what the shop does.",
		"judge&#39;s reply",
		"Promote",
	)
	s.expect(caseURL("1", "../a b?#"), 200, "&lt;script&gt;", "!<img", "Promote", `rel="next"`)
	s.expect(caseURL("1", "none"), 404)
	s.expect(caseURL("1", "uk-1")+"&trial=7", 404)
	status, page := s.post(link("/runs/1/promote", "id", "../a b?#"), nil)
	if status != 200 || !strings.Contains(page, "Moved ../a b?# to regressions") {
		t.Errorf("status %d:\n%s", status, page)
	}
}

func TestHoldoutStaysHidden(t *testing.T) {
	s := shopSite(t).runAll()
	s.edit("cases.jsonl", "30 days", "99 days")
	s.runAll().serve()
	for _, path := range []string{"/runs/2", caseURL("2", "held"), "/diff?old=1&new=2"} {
		s.expect(path, 200, "its texts stay hidden", "!kayak", "!Promote")
	}
	for _, format := range exports {
		s.expect("/runs/2/export?format="+format, 200, "held", "!kayak")
	}
	status, page := s.post("/runs/2/promote?id=held", nil)
	if strings.Contains(page, "Promoted") || strings.Contains(page, "kayak") {
		t.Errorf("status %d:\n%s", status, page)
	}
}

func TestTrendBreaksWhereTheScaleChanges(t *testing.T) {
	s := shopSite(t).runAll().runAll().serve()
	s.expect(
		"/",
		200,
		"Pass rate by bucket",
		"Pass rate by criterion",
		"Pass rate by locale",
		`class="band"`,
		`!class="break"`,
	)
	s.edit("gavel.yaml", "Makes a promise up.", "Invents a promise.")
	s.runAll().expect("/", 200, "A rubric changed", "!The judge changed")
	s.edit("gavel.yaml", "openai:judge", "openai:judge-2")
	page := s.runAll().expect("/", 200, "The judge changed")
	for _, line := range regexp.MustCompile(`class="line" d="([^"]*)"`).FindAllStringSubmatch(page, -1) {
		if moves := regexp.MustCompile(`[^ML]`).ReplaceAllString(line[1], ""); moves != "MLMM" {
			t.Errorf("the line %s joins different scales", line[1])
		}
	}
	s.expect("/diff?old=1&new=4", 200, "cannot be compared", "gavel run --answers 1")
}

func TestTrendBreaksWhereACheckChanges(t *testing.T) {
	s := shopSite(t)
	s.edit("gavel.yaml", "buckets:", "checks: [{max_length: 900}]\nbuckets:")
	s.runAll().serve()
	s.edit("cases.jsonl", `"id":"uk-1"`, `"id":"uk-1","checks":[{"not_contains":"TODO"}]`)
	s.edit("cases.jsonl", `"locale":"uk"`, `"locale":"en"`)
	s.runAll().expect("/", 200, "Pass rate by bucket", `!class="break"`)
	for i, edit := range [][2]string{{"max_length: 900", "max_length: 800"}, {"checks: [{max_length: 800}]", ""}} {
		before := strings.Count(s.expect("/", 200), "A check changed")
		s.edit("gavel.yaml", edit[0], edit[1])
		if after := strings.Count(s.runAll().expect("/", 200, "!A rubric changed"), "A check changed"); after <= before {
			t.Errorf("edit %d breaks no line", i+1)
		}
	}
}

func TestAnotherSuitesRunIsNotServed(t *testing.T) {
	s := shopSite(t)
	bank := newSite(t, map[string]string{
		"gavel.yaml":  "name: bank\ncases: cases.jsonl\nchecks: [{max_length: 9}]",
		"cases.jsonl": `{"question":"Hi","answer":"Hello."}`,
	})
	s.db = filepath.Join(t.TempDir(), "team.db")
	bank.db = s.db
	s.runAll()
	bank.run("gavel.yaml")
	s.serve().expect("/", 200, "/runs/1", "!/runs/2")
	s.expect("/runs/latest", 200, "Run 1")
	for _, path := range []string{"/runs/2", "/runs/2/export?format=jsonl", "/review?run=2", "/diff?old=1&new=2"} {
		s.expect(path, 404, "run 2 is of bank", "!Hello.")
	}
}

func TestEditsCountWithNoRestart(t *testing.T) {
	s := shopSite(
		t,
		fake.Rule{User: []string{"Norway"}, Reply: new(`{"explanation":"Cannot tell.","verdict":"unknown"}`)},
	).runAll().
		serve()
	s.expect("/runs/1", 200, "banner undecided", "Review 1 grade")
	s.write(
		"labels/eva.jsonl",
		`{"id":"old-bug","question":"Do you ship to Norway?","context":"We ship within the EU.","answer":"No, only within the EU.","criterion":"honest","label":"pass","origin":"review"}`,
	)
	s.expect("/runs/1", 200, "banner pass", "With 1 review made since")
	s.expect("/", 200, "badge pass", "reviewed")

	s.edit("gavel.yaml", "min_pass_rate", "min_pas_rate")
	s.expect("/runs/1", 200, "banner undecided", "labels may be left out", "min_pas_rate")
	s.expect("/judge", 422, "min_pas_rate")
	s.expect("/metrics", 503, "min_pas_rate")
	s.edit("gavel.yaml", "min_pas_rate", "min_pass_rate")
	s.expect("/runs/1", 200, "banner pass")
}

func (s *site) upload(name, content string) (status int, page string) {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	part, err := form.CreateFormFile("file", name)
	s.check(err)
	_, err = part.Write([]byte(content))
	s.check(errors.Join(err, form.Close()))
	return s.send("POST", "/files", &body, "Content-Type", form.FormDataContentType())
}

func TestRunFiles(t *testing.T) {
	file := shopSite(t).runAll().serve().expect("/runs/1/export?format=jsonl", 200)
	s := newSite(t, map[string]string{"given.jsonl": file})
	s.serve(func(opt *Options) { opt.Files = []string{filepath.Join(s.dir, "given.jsonl")} })
	for name, c := range map[string]struct {
		content string
		status  int
		text    string
	}{
		"from CI.jsonl": {file, 200, "Чи можу я"},
		"windows.jsonl": {"\ufeff" + strings.ReplaceAll(file, "\n", "\r\n"), 200, "Чи можу я"},
		"cut.jsonl":     {file[:len(file)-20], 422, "cut.jsonl:7: is not a whole trial"},
		"cases.jsonl":   {jsonLines(tentCases), 422, "cases.jsonl:1: is not the header of a run file"},
		"empty.jsonl":   {"", 422, "empty.jsonl:1: is not the header"},
	} {
		if status, page := s.upload(name, c.content); status != c.status || !strings.Contains(page, c.text) {
			t.Errorf("%s: status %d:\n%s", name, status, page)
		}
	}
	s.expect("/", 200, "given.jsonl", "from CI.jsonl", "!cases.jsonl", "!cut.jsonl")
	if _, err := os.Stat(filepath.Join(s.dir, ".gavel")); err == nil {
		t.Error("reading run files made a store")
	}
}

func TestTraffic(t *testing.T) {
	s := shopSite(t)
	s.logTraffic()
	s.serve().
		expect("/traffic", 200, "banner fail", "Share that fails honest", "Users agree with the grades", "/runs/traffic:2026-03-07?criterion=honest")
	s.expect(
		"/runs/traffic:2026-03-07",
		200,
		"of 20 graded answers failed",
		"!banner fail",
		"!banner pass",
		"!banner undecided",
	)
	s.expect("/runs/traffic:yesterday", 422, "names no day")
	s.expect("/metrics", 200, `gavel_traffic_answers_total{suite="shop",stage="graded"} 140`)
}

func TestServesWhateverKeepsTrafficFromBeingGraded(t *testing.T) {
	s := newSite(t, map[string]string{"gavel.yaml": "name: shop\ncases: cases.jsonl\n"}).serve()
	export := func() int {
		status, _ := s.send("POST", "/v1/traces", strings.NewReader("{}"), "Content-Type", "application/json")
		return status
	}
	s.expect("/traffic", 200, "nothing grades traffic")
	s.expect("/judge", 200, "This suite has no judge")
	if got := export(); got != 503 {
		t.Errorf("status %d, want 503", got)
	}
	s.write(
		"gavel.yaml",
		"name: shop\njudge: {model: 'openai:judge', base_url: 'http://127.0.0.1:1/v1', api_key_env: GAVEL_TEST_NO_KEY}\nmonitor: {criteria: [groundedness]}\n",
	)
	s.eventually("/traffic", "GAVEL_TEST_NO_KEY")
	if got := export(); got != 200 {
		t.Errorf("status %d, want 200", got)
	}
}

func TestALargeRunIsReadInTheBackground(t *testing.T) {
	s, err := New(Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	var m memo[int]
	builds, release := 0, make(chan struct{})
	start := func(content string) *entry[int] {
		return m.start(s, "run", revision{Content: content}, func(context.Context) (int, error) {
			<-release
			builds++
			return builds, nil
		})
	}
	_, err = start("a").waitBriefly(t.Context(), large)
	w := httptest.NewRecorder()
	s.fail(w, httptest.NewRequest("GET", "/runs/1", nil), err)
	if w.Code != 202 || w.Header().Get("Refresh") == "" {
		t.Errorf("got %v, as status %d", err, w.Code)
	}
	close(release)
	for i, content := range []string{"a", "b"} {
		if got, err := start(content).wait(t.Context()); got != i+1 || err != nil {
			t.Errorf("%s: got build %d and %v", content, got, err)
		}
	}
}

//go:build linux

package e2e

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/testkit/fake"
)

// The files grow old, so nothing here rests on a cached verdict or on a calibration that can go stale.
func TestFilesOfTheFirstFormatsOpen(t *testing.T) {
	t.Parallel()
	models := fake.New(fake.Config{})
	f := newFolder(t, models)
	f.check(os.CopyFS(f.dir, os.DirFS("testdata/stored/1")))
	f.write(".gavel/gavel.db", f.read("store.db"))
	f.write(".env", f.env[len(f.env)-1]) // the models' address, for serve
	expect := func(args string, code int, paths, want string) {
		t.Helper()
		got := gjson.Get(f.gavel(code, append(strings.Fields(args), "--json")...), "["+paths+"]").
			Get("@ugly").
			Raw
		if got != want {
			t.Errorf("gavel %s: %s is %s, want %s", args, paths, got, want)
		}
	}
	expect("runs", 0, "#", `[2]`)
	for _, run := range []string{"1", "run.jsonl", "baseline.jsonl"} {
		expect("show "+run, 0, "decision,total.pass,total.fail,locales.sk.pass,end.first_decision", `["fail",2,2,1,"pass"]`)
		expect(
			"show "+run+" 007",
			0,
			"trials.0.answer.text,trials.0.case.metadata.order",
			`["Do you ship to Norway?",12345678901234567890]`,
		)
		expect("gate "+run, 1, "total.pass", `[2]`) // the label file's review fails one more
	}
	expect("diff baseline.jsonl 2", 0, "broken,added,removed", `[[],[],[]]`)
	expect("import run.jsonl --db new.db", 0, "0.trials", `[4]`)
	expect("show traffic:2026-03-01", 0, "total.trials,total.unknown", `[2,2]`) // the record rejects its judge
	expect("show traffic:2026-03-01 t2", 0, "trials.0.answer.text", `["RUDE no."]`)
	expect("run app.yaml --db new.db --replay replies.jsonl", 1, "total.pass,total.fail,total.error", `[3,1,0]`)
	if calls := models.Stats().Calls; calls > 0 {
		t.Errorf("%d calls for what was stored", calls)
	}

	s := startServe(t, f.dir)
	for path, texts := range map[string][]string{
		"/diff?old=1&new=2": {"4 ties"},
		"/judge":            {"it always gave the same verdict", "verbosity"},
	} {
		page := s.body(http.Get(s.url + path))
		for _, text := range texts {
			if !strings.Contains(page, text) {
				t.Errorf("%s lacks %q", path, text)
			}
		}
	}
	expect("run --baseline baseline.jsonl", 3, "run,calibration.polite.status", `[3,"rejected"]`)
}

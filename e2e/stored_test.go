//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/testkit/fake"
)

// openStored returns a copy of one generation's files, with its store in the usual place.
func openStored(t *testing.T, generation string, models http.Handler) *folder {
	f := newFolder(t, models)
	f.check(os.CopyFS(f.dir, os.DirFS("testdata/stored/"+generation)))
	f.write(".gavel/gavel.db", f.read("store.db"))
	f.write(".env", f.env[len(f.env)-1]) // the models' address, for serve
	return f
}

// expectJSON runs a command with --json, and compares the values at a list of paths.
func (f *folder) expectJSON(args string, code int, paths, want string) {
	f.Helper()
	printed := f.gavel(code, append(strings.Fields(args), "--json")...)
	if got := gjson.Get(printed, "["+paths+"]").Get("@ugly").Raw; got != want {
		f.Errorf("gavel %s: %s is %s, want %s", args, paths, got, want)
	}
}

// The files grow old, so nothing here rests on a cached verdict or on a calibration that can go stale.
func TestFilesOfTheFirstFormatsOpen(t *testing.T) {
	t.Parallel()
	models := fake.New(fake.Config{})
	f := openStored(t, "1", models)
	expect := f.expectJSON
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

// openSecond opens the second generation, with models that reply as they did then.
func openSecond(t *testing.T) (*folder, *fake.Server) {
	t.Parallel()
	rules, err := fake.Load("testdata/stored/2/models.yaml")
	if err != nil {
		t.Fatal(err)
	}
	models := fake.New(rules)
	f := openStored(t, "2", models)
	f.write(".gavel/redact.key", f.read("redact.key"))
	return f, models
}

// expectWithin checks that got has every value of want. An object may have gained fields.
func (f *folder) expectWithin(place string, want, got gjson.Result) {
	f.Helper()
	switch {
	case want.IsObject() && got.IsObject():
		fields := got.Map()
		for name, value := range want.Map() {
			f.expectWithin(place+"."+name, value, fields[name])
		}
	case want.IsArray() && got.IsArray() && len(want.Array()) == len(got.Array()):
		for i, item := range want.Array() {
			f.expectWithin(fmt.Sprint(place, ".", i), item, got.Array()[i])
		}
	case !got.Exists() || !reflect.DeepEqual(want.Value(), got.Value()):
		f.Errorf("%s is %s, want %s", place, got.Raw, want.Raw)
	}
}

func TestRunsOfTheSecondFormatsOpenWhole(t *testing.T) {
	f, models := openSecond(t)
	f.gavel(0, "import", "loop-run.jsonl", "--db", "new.db", "-s", "loop.yaml")
	for line := range strings.Lines(f.read("printed.jsonl")) {
		args, want := gjson.Get(line, "args").Str, gjson.Get(line, "json")
		show := func(args string) gjson.Result {
			return gjson.Parse(f.gavel(0, append(strings.Fields(args), "--json")...))
		}
		f.expectWithin(args, want, show(args))

		// A run file holds the same answers, apart from those of the holdout.
		var elsewhere []string
		if rest, ok := strings.CutPrefix(args, "show 1 "); ok && !strings.HasPrefix(rest, "hidden") {
			elsewhere = []string{"show run.jsonl " + rest}
		} else if rest, ok := strings.CutPrefix(args, "show 2 "); ok {
			elsewhere = []string{"show loop-run.jsonl " + rest, "show 1 --db new.db " + rest}
		}
		for _, args := range elsewhere {
			const texts = "trials.0.{case,answer,error}"
			f.expectWithin(args, want.Get(texts), show(args).Get(texts))
		}
	}
	if shown := f.gavel(0, "show", "1", "hidden", "--json"); strings.Contains(shown, "Atlantis") {
		t.Errorf("the holdout shows: %s", shown)
	}
	f.expectJSON("show baseline.jsonl scripted", 0, "trials.0.answer.turns.#.text",
		`[["I found order 12.","Only within the EU.","The money is on its way."]]`)
	f.expectJSON("diff loop-baseline.jsonl 3 -s loop.yaml", 0, "broken,added,removed", `[[],[],[]]`)
	f.expectJSON("show 2 --variants -s loop.yaml", 0, "best,variants.plain.total.fail", `["terse",3]`)
	f.expectJSON("label", 0, "samples.0.answers,samples.0.raters.sampler", `[4,4]`)
	if calls := models.Stats().Calls; calls > 0 {
		t.Errorf("%d calls for what was stored", calls)
	}

	s := startServe(t, f.dir)
	page := s.body(http.Get(s.url + "/runs/1"))
	if !strings.Contains(page, "scripted") || strings.Contains(page, "Atlantis") {
		t.Errorf("the run's page is %.2000s", page)
	}
}

// Each answer has a review that fails it, so one that lapsed would show as a pass.
func TestReviewsOfTheSecondFormatsApply(t *testing.T) {
	f, _ := openSecond(t)
	const counts = "total.pass,reviews.applied"
	f.expectJSON("gate 1", 1, counts, `[0,8]`)
	f.expectJSON("gate run.jsonl", 1, counts, `[0,8]`)
	f.expectJSON("gate 2 -s loop.yaml", 1, counts, `[0,3]`)
	f.expectJSON("gate loop-run.jsonl -s loop.yaml", 1, counts, `[0,3]`)
	f.expectJSON("run loop.yaml", 1, counts, `[0,3]`)
	f.expectJSON("compare 2 3 -s loop.yaml", 0, "reviewed,losses,ties", `[1,1,2]`)
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("needs python3")
	}
	f.expectJSON("run --split all", 1, counts, `[0,8]`)
}

func TestRecordingsOfTheSecondFormatsReplay(t *testing.T) {
	f, models := openSecond(t)
	f.check(os.RemoveAll(f.path("labels")))
	f.expectJSON("run loop.yaml --variants all --replay loop-replies.jsonl --db new.db", 0,
		"variants.plain.total.pass,variants.terse.total.pass", `[3,3]`)
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("needs python3")
	}
	f.expectJSON("run --case calls,preface,scripted,simulated --replay replies.jsonl --db new.db", 0, "total.pass", `[4]`)
	if calls := models.Stats().Calls; calls > 0 {
		t.Errorf("%d calls for what was recorded", calls)
	}
}

func TestAnAlignmentOfTheSecondFormatsHolds(t *testing.T) {
	f, _ := openSecond(t)
	// Only the aligned judge fails the answer, and only the record of that judge has this agreement.
	f.expectJSON("run aligned.yaml", 1, "total.fail,calibration.polite.agreement", `[1,1]`)
}

func TestAPendingBatchOfTheSecondFormatsIsCollected(t *testing.T) {
	f, models := openSecond(t)
	f.expectJSON("show 4 -s batch.yaml", 0, "decision,total.not_run", `["undecided",1]`)

	// A batch is kept under its provider's address, so the fake stands in for that address as a proxy.
	address := strings.TrimSuffix(strings.TrimPrefix(f.env[len(f.env)-1], "FAKE="), "/v1")
	f.env = append(f.env, "HTTP_PROXY="+address, "FAKE=http://models.test/v1")
	// This run leaves the provider with the job that the store waits for.
	models.Set(fake.Config{Batches: fake.BatchConfig{Polls: 1000}})
	f.gavel(3, "run", "batch.yaml", "--batch", "--no-wait", "--db", "other.db")
	models.Set(fake.Config{})
	f.expectJSON("run batch.yaml --resume=1 --db batch.db", 0, "run,total.pass", `[1,1]`)
	if calls := models.Stats().Calls; calls != 1 {
		t.Errorf("the one verdict took %d calls", calls)
	}
}

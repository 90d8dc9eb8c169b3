//go:build linux

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"
	"iter"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/testkit/fake"
	"github.com/gavel-eval/gavel/internal/testkit/marked"
)

const marker = "CANARY"

// mayShow names the text fields of a holdout case and its trial that are no secret: how the case is filed,
// and what is needed to count its grades.
var mayShow = []string{
	"Case.ID", "Case.Bucket", "Case.Locale", "Case.Split", "Case.Source", "Case.Tags", "Case.Graders", "Case.Checks",
	"Message.Role", "Trial.CaseID", "Trial.Outcome", "Trial.Missed", "Trial.Digest", "Trial.Error", "Trial.Preferences",
	"Trial.Gist", // a hash, as the digest is, without which a run file could not be decided
	"Grade.Name", "Grade.Outcome", "Grade.Override", "Grade.Model", "Trial.Fault",
}

// plant puts the marker in every text that v has or could have, so that a new field is covered too.
func plant(v reflect.Value, depth int) {
	switch {
	case depth > 8:
	case v.Type() == reflect.TypeFor[json.RawMessage]():
		v.SetBytes([]byte(`{"CANARY":"CANARY"}`))
	case v.Kind() == reflect.String:
		v.SetString(v.String() + marker)
	case v.Kind() == reflect.Interface:
		v.Set(reflect.ValueOf(marker))
	case v.Kind() == reflect.Pointer:
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		plant(v.Elem(), depth+1)
	case v.Kind() == reflect.Slice:
		if v.Len() == 0 {
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		}
		for i := range v.Len() {
			plant(v.Index(i), depth+1)
		}
	case v.Kind() == reflect.Map:
		value := reflect.New(v.Type().Elem()).Elem()
		plant(value, depth+1)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.ValueOf(marker), value)
	case v.Kind() == reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() && !slices.Contains(mayShow, v.Type().Name()+"."+field.Name) {
				plant(value, depth+1)
			}
		}
	}
}

func (f *folder) jsonLine(v any) string {
	line, err := json.Marshal(v)
	f.check(err)
	return string(line) + "\n"
}

// plantedProject has two stored runs, and labels of every origin, with the marker all over one holdout case.
func plantedProject(t *testing.T) *folder {
	f := newFolder(t, fake.New(fake.Config{Rules: []fake.Rule{
		{User: []string{marker}, Reply: new(`{"explanation":"It says CANARY.","verdict":"fail"}`)},
	}}))
	f.write(".env", f.env[len(f.env)-1])
	f.write("gavel.yaml", `name: shop
cases: cases.jsonl
judge: {model: "openai:judge", base_url: "${FAKE}"}
criteria: {polite: {pass: Is polite., fail: Is rude.}}
`)
	f.write("cases.jsonl", `{"id":"open","question":"Hi","answer":"Hello.","expected":{"label":"Hello."}}
{"id":"held","split":"holdout","question":"CANARY?","answer":"CANARY","expected":{"label":"CANARY"}}
`)
	f.gavel(1, "run", "--split", "all")
	f.gavel(0, "review", "1", "held", "polite", "fail", "--rater", "ana", "--note", marker)
	f.gavel(1, "run", "--split", "all", "--db", "other.db", "--reveal", "-o", "revealed.jsonl")

	lines := slices.Collect(strings.Lines(f.read("revealed.jsonl")))
	var held eval.Trial
	f.check(json.Unmarshal([]byte(lines[2]), &held))
	plant(reflect.ValueOf(&held).Elem(), 0)
	held.Answer, _ = marked.Conversation(func(string) string { return marker }) // steps must also fit together
	held.Answer.Model = marker
	held.Digest = eval.Digest(held.Case, held.Answer)
	f.write("planted.jsonl", lines[0], lines[1], f.jsonLine(&held))
	f.gavel(0, "import", "planted.jsonl")

	var labels []string
	for i, origin := range []string{"chosen", "chosen", "random", "review", "review", "model"} {
		labels = append(labels, f.jsonLine(map[string]any{
			"id": "held", "question": marker, "context": marker, "answer": marker + origin, "criterion": "polite",
			"label": []string{"pass", "fail"}[i%2], "rater": fmt.Sprint("r", i), "note": marker, "origin": origin,
		}))
	}
	labels = append(labels, `{"id":"open","question":"Hi","answer":"Hello.","criterion":"polite","label":"pass"}`)
	f.write("labels/planted.jsonl", labels...)
	return f
}

// readsNoRun lists the commands that cannot meet a holdout's text.
var readsNoRun = []string{
	"completion",
	"demo",
	"generate",
	"grade",
	"help",
	"init",
	"monitor",
	"schema",
	"serve",
	"worker",
}

func TestTheHoldoutShowsNowhereUnlessRevealed(t *testing.T) {
	t.Parallel()
	f := plantedProject(t)
	commands := []string{
		"runs", "show 2", "show 2 held", "show 2 held --prompts", "show planted.jsonl", "gate 2", "review 2",
		"diff 1 2", "diff 1 2 held", "compare 1 2", "compare 1 2 held", "calibrate", "calibrate --all", "align", "probe 2",
		"lint", "label", "label 2", "import planted.jsonl", "promote 2 held --dry-run", "prune --keep 5 --dry-run",
		"run --split all --baseline 2", "run --answers 2", "run --failed 2",
		"explain 2", "explain 2 held", "explain planted.jsonl", "explain 2 --by-meaning",
		"mutate 2", "mutate planted.jsonl", "mutate 2 --fix", "improve",
	}
	for _, command := range slices.Clone(commands) {
		commands = append(commands, command+" --json")
	}
	for _, format := range report.Formats() {
		commands = append(commands, "show 2 --format "+format)
	}
	commands = append(commands, "baseline 2 out/baseline.jsonl", "label 2 -o out/sheet.csv")
	f.write("out/nothing")
	for _, command := range commands {
		p := f.command("gavel", strings.Fields(command)...)
		_ = p.Run() // only what it prints matters
		said := p.stdout.String() + p.stderr.String()
		if showsMarker(said) || strings.Contains(said, "unknown flag") && !strings.HasSuffix(command, "--json") {
			t.Errorf("gavel %s:\n%s", command, said)
		}
	}
	for _, name := range []string{"out/baseline.jsonl", "out/sheet.csv"} {
		if showsMarker(f.read(name)) {
			t.Errorf("%s holds the marker", name)
		}
	}
	for _, match := range regexp.MustCompile(`(?m)^(\w+)\t`).FindAllStringSubmatch(f.gavel(0, "__complete", ""), -1) {
		tried := slices.ContainsFunc(commands, func(command string) bool { return strings.Fields(command)[0] == match[1] })
		if !tried && !slices.Contains(readsNoRun, match[1]) {
			t.Errorf("gavel %s is not tried", match[1])
		}
	}
	if !showsMarker(f.gavel(0, "show", "2", "held", "--reveal")) {
		t.Error("--reveal does not show the holdout")
	}

	pages := 0
	for path, page := range startServe(t, f.dir).crawl("/", "/metrics", "/diff?old=1&new=2", "/runs/2?q=held") {
		pages++
		if showsMarker(page) {
			t.Errorf("%s holds the marker", path)
		}
	}
	if pages < 30 {
		t.Errorf("only %d pages were reached", pages)
	}
}

func showsMarker(text string) bool { return strings.Contains(strings.ToUpper(text), marker) }

// crawl yields every page that links lead to, but for those that reveal the holdout.
func (s *served) crawl(paths ...string) iter.Seq2[string, string] {
	link := regexp.MustCompile(`href="(/[^"#]*)`)
	return func(yield func(string, string) bool) {
		for i := 0; i < len(paths) && i < 500; i++ {
			response, err := http.Get(s.url + paths[i])
			s.check(err)
			page, err := io.ReadAll(response.Body)
			s.check(errors.Join(err, response.Body.Close()))
			if !yield(paths[i], string(page)) {
				return
			}
			for _, match := range link.FindAllSubmatch(page, -1) {
				path := html.UnescapeString(string(match[1]))
				if !slices.Contains(paths, path) && !strings.Contains(path, "reveal") && !strings.HasPrefix(path, "/static") {
					paths = append(paths, path)
				}
			}
		}
	}
}

//go:build linux

package e2e

import (
	"bufio"
	"fmt"
	"html"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/testkit/fake"
)

var elsewhere = []string{"-s", "my evals/the suite.yaml", "--db", "my runs.db"}

// awkwardRuns makes run 1, which has an error and a holdout, and run 2. Names have spaces, and nothing is where it is by default.
func awkwardRuns(t *testing.T) (f *folder, page func(path string) string) {
	models := fake.New(fake.Config{Rules: []fake.Rule{
		{Model: "judge", User: []string{"flaky"}, Status: 400},
		{Model: "judge", User: []string{"answer_a"}, Reply: new(`{"explanation":"Alike.","verdict":"tie"}`)},
	}})
	f = newFolder(t, models)
	f.write("my evals/the suite.yaml", `
name: shop
target: {model: "openai:app", base_url: "${FAKE}"}
judge: {model: "openai:judge", base_url: "${FAKE}"}
checks: [{not_contains: bad}]
criteria: {conciseness: {}}
buckets: {default: {criteria: [conciseness], min_pass_rate: 0.7}}
cases: [{id: a, question: flaky}, {id: b, question: bad}, {id: c, question: fine}, {id: d, question: secret, split: holdout}]`)
	f.gavel(3, append([]string{"run", "--split", "all", "-o", "old run.jsonl"}, elsewhere...)...)
	models.Set(fake.Config{})
	f.gavel(0, append([]string{"run", "--split", "all", "--no-cache"}, elsewhere...)...)

	serve := f.command(
		"gavel",
		append([]string{"serve", "old run.jsonl", "--json", "--addr", "127.0.0.1:0"}, elsewhere...)...)
	serve.Stdout = nil
	out, err := serve.StdoutPipe()
	f.check(err)
	f.check(serve.Start())
	t.Cleanup(func() { _, _ = serve.Process.Signal(os.Interrupt), serve.Wait() })
	address, err := bufio.NewReader(out).ReadString('\n')
	f.check(err)
	return f, func(path string) string {
		response, err := http.Get(gjson.Get(address, "url").Str + path)
		f.check(err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		f.check(err)
		return string(body)
	}
}

func TestEverySuggestedCommandActsOnItsOwnRun(t *testing.T) {
	t.Parallel()
	f, page := awkwardRuns(t)
	file := regexp.MustCompile(`/runs/(file-\w+)`).FindStringSubmatch(page("/"))[1]
	shown := f.gavel(0, append([]string{"show", "1", "--format", "html"}, elsewhere...)...)
	for _, path := range []string{"/runs/1", "/runs/" + file, "/review?run=1", "/diff?old=" + file + "&new=2", "/judge", "/label"} {
		shown += page(path)
	}
	kinds := map[string]bool{}
	for _, match := range regexp.MustCompile(`<code>(gavel (\w+) [^<]*)</code>`).FindAllStringSubmatch(shown, -1) {
		line := html.UnescapeString(match[1])
		if kinds[match[2]+strings.Fields(line)[2]] {
			continue
		}
		kinds[match[2]+strings.Fields(line)[2]] = true
		p := f.command("sh", "-c", line)
		_ = p.Run()
		said := p.stdout.String()
		if p.ProcessState.ExitCode() == 2 || !regexp.MustCompile(`run 1|old run`).MatchString(said) {
			t.Errorf("%s:\n%s%s", line, said, &p.stderr)
		}
	}
	if len(kinds) < 4 {
		t.Errorf("only these were suggested: %v", kinds)
	}
}

func TestAPagesCountsAreThoseOfTheJSON(t *testing.T) {
	t.Parallel()
	f, page := awkwardRuns(t)
	tags := regexp.MustCompile(`\s*(<[^>]*>\s*)+`)
	for _, view := range []struct{ path, command, form, fields string }{
		{"/runs/1", "show 1", "All %s", "total.trials"},
		{"/runs/1", "show 1", "Failed %s ! Errors %s ✓ Passed %s", "total.fail total.error total.pass"},
		{"/runs/2", "show 2", " %s/%s ", "buckets.default.pass buckets.default.trials"},
		{"/", "show 2", " %s/%s ", "total.pass total.trials"},
		{"/diff?old=1&new=2", "diff 1 2", "%s broken, %s fixed in %s pairs", "broken.# fixed.# total.pairs"},
	} {
		p := f.command("gavel", append(strings.Fields(view.command+" --json"), elsewhere...)...)
		_ = p.Run() // any decision will do
		var counts []any
		for field := range strings.FieldsSeq(view.fields) {
			counts = append(counts, gjson.Get(p.stdout.String(), field).Raw)
		}
		want, text := fmt.Sprintf(view.form, counts...), tags.ReplaceAllString(page(view.path), " ")
		if !strings.Contains(text, want) {
			t.Errorf("%s lacks %q:\n%s", view.path, want, text)
		}
	}
}

//go:build unix

package bench

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gavel-eval/gavel/bench/internal/rig"
)

// BenchmarkWatch times from the saving of one case among 2,000 to the line that says it has flipped.
func BenchmarkWatch(b *testing.B) {
	dir := b.TempDir()
	write(b, dir, "gavel.yaml", fmt.Sprintf(rig.Suite, serve(b, ""))+"checks: [{not_contains: broken}]")
	save := func(question string) {
		writeLines(b, dir, "cases.jsonl", 2000, func(i int) string {
			if i == 1500 {
				return strings.Replace(rig.Case(i), rig.Question(i), question, 1)
			}
			return rig.Case(i)
		})
	}
	save("Fine")
	watch := program("gavel", "run", "--watch")
	watch.Dir = dir
	lines := bufio.NewScanner(must(watch.StdoutPipe()))
	watch.Stderr = watch.Stdout
	must(0, watch.Start())
	b.Cleanup(func() { _, _ = watch.Process.Signal(os.Interrupt), watch.Wait() })
	await := func(text string) {
		for lines.Scan() && !strings.Contains(lines.Text(), text) {
		}
	}
	var waited time.Duration
	for i := 0; b.Loop(); i++ {
		await("Watching for changes")
		save([]string{"It is broken", "Fine"}[i%2])
		saved := time.Now()
		await(" → ")
		waited += time.Since(saved)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(waited.Seconds()*1000/float64(b.N), "ms")
}

// The cheap judge stands in for a classifier. It is unsure of a third of the answers.
const cheapJudge = `def score(prompt):
    answer = prompt.split("<answer>")[-1]
    return {"score": 0.5 if "vague" in answer else 0.1 if "wrong" in answer else 0.9}
`

// BenchmarkCostOfADecision holds a plain run of 2,000 cases against one with --quick, a cascade and --batch.
// 97% of the answers pass, and the bucket needs 90%.
func BenchmarkCostOfADecision(b *testing.B) {
	url := serve(b, `rules: [{user: wrong, reply: '{"explanation": "It is not supported.", "verdict": "fail"}'},
  {reply: '{"explanation": "It is supported.", "verdict": "pass"}'}]`)
	dir, model := b.TempDir(), fmt.Sprintf(`{model: "openai:gpt-5.4-mini-2026-03-17", base_url: %q}`, url)
	const suite = "cases: cases.jsonl\ncriteria: {groundedness: {}}\nbuckets: {default: {criteria: [groundedness], min_pass_rate: 0.9}}\njudge: "
	const cheap = `{python: "cheap:score", price: {input: 0, output: 0}}`
	row := func(i int, isWrong bool, more string) string {
		answer := fmt.Sprint([]string{"vague", "clear", "clear"}[i%3], " answer ", i)
		if isWrong {
			answer += " wrong"
		}
		return fmt.Sprintf(`{"question":%q,"context":%q,"answer":%q%s}`, rig.Question(i), rig.Context, answer, more)
	}
	write(b, dir, "cheap.py", cheapJudge)
	write(b, dir, "plain.yaml", suite+model)
	write(b, dir, "gavel.yaml", suite+"{cascade: ["+cheap+", "+model+"]}")
	writeLines(b, dir, "cases.jsonl", 2000, func(i int) string { return row(i, i%100 < 3, "") })
	must(0, os.Mkdir(filepath.Join(dir, "labels"), 0o777))
	writeLines(b, dir, "labels/a.jsonl", 200, func(i int) string {
		return row(5000+i, i%2 == 0, `,"criterion":"groundedness","label":"`+[]string{"fail", "pass"}[i%2]+`"`)
	})
	costOf := func(args ...string) float64 {
		var out strings.Builder
		var report struct {
			Usage struct{ Judge struct{ Cost float64 } }
		}
		cmd := program("gavel", append(args, "--json", "--no-cache")...)
		cmd.Stdout = &out
		measure(b, dir, 0, cmd)
		must(0, json.Unmarshal([]byte(out.String()), &report))
		return report.Usage.Judge.Cost
	}
	for b.Loop() {
		plain := costOf("run", "plain.yaml")
		measure(b, dir, 0, program("gavel", "align"))
		b.ReportMetric(plain/costOf("run", "--quick", "--batch"), "x-cheaper")
	}
	b.ReportMetric(0, "ns/op")
}

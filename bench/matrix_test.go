//go:build unix

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// diskFactor bounds the disk that a group takes, in multiples of the answers' size. Each group
// removes its files before the next starts.
const diskFactor = 16

// BenchmarkMatrix times every command and interface. A name is SIZE/GROUP/STEP, and only what the
// pattern chooses is prepared:
//
//	go test ./bench -run '^$' -benchtime 1x -timeout 0 -bench 'Matrix/^100000_short/stored/diff'
func BenchmarkMatrix(b *testing.B) {
	for _, items := range []int{100, 10_000, 100_000} {
		for _, answer := range []struct {
			name  string
			bytes int
		}{{"short", 100}, {"20KB", 20_000}} {
			b.Run(fmt.Sprintf("%d_%s", items, answer.name), func(b *testing.B) {
				w := newWorkload(b, items, answer.bytes)
				var disk syscall.Statfs_t
				err := syscall.Statfs(os.TempDir(), &disk)
				if err != nil || float64(disk.Bavail)*float64(disk.Bsize) < float64(diskFactor*w.bytes()) {
					b.Skipf("needs %d MB free in %s", diskFactor*w.bytes()>>20, os.TempDir())
				}
				b.Run("format", w.formats)
				b.Run("target", w.targets)
				b.Run("api", w.api)
				b.Run("run", w.runs)
				b.Run("stored", w.stored)
				b.Run("all_failing", w.allFailing)
				b.Run("calibrate", w.calibrate)
				b.Run("monitor", w.monitor)
			})
		}
	}
}

func gavel(args string) *exec.Cmd { return program("gavel", strings.Fields(args)...) }

// fresh reports the cost of a command that starts with no store, and must exit 0.
func fresh(b *testing.B, dir, args string) { freshProgram(b, dir, "gavel", args) }

func freshProgram(b *testing.B, dir, name, args string) {
	reportCost(b, func() cost {
		_ = os.RemoveAll(filepath.Join(dir, ".gavel"))
		return measure(b, dir, 0, program(name, strings.Fields(args)...))
	})
}

// formats runs recorded answers through one check, so reading is most of the work.
func (w *workload) formats(b *testing.B) {
	for _, format := range []string{"jsonl", "json", "yaml", "csv", "tsv", "xlsx"} {
		b.Run(format, func(b *testing.B) {
			if format == "xlsx" && w.bytes() > 1<<30 {
				b.Skip("Gavel refuses a workbook that unpacks to more than 1 GB")
			}
			dir := b.TempDir()
			write(b, dir, "gavel.yaml", w.Suite("cases."+format, ""))
			w.writeFormat(b, dir, format)
			fresh(b, dir, "run")
		})
	}
}

// targets calls apps that do no work, with no judge. The memory includes their processes.
func (w *workload) targets(b *testing.B) {
	for _, app := range []struct{ name, needs, target, file, code string }{
		{name: "model", target: fmt.Sprintf(`{model: "openai:app", base_url: %q, concurrency: 64}`, w.URL)},
		{name: "http", target: fmt.Sprintf(`{http: {url: "%s/chat/completions", body: {model: app, messages: [{role: user, content: "{question}"}]}}, `+
			`paths: {answer: choices.0.message.content}, concurrency: 64}`, w.URL)},
		{"python", "python3", `{python: "app:f"}`, "app.py", fmt.Sprintf("def f(question): return %q", w.Filler)},
		{"node", "node", `{node: "app.mjs:f"}`, "app.mjs", fmt.Sprintf("export const f = (question) => %q", w.Filler)},
		{"command", "cat", `{command: [cat, answer.txt]}`, "answer.txt", w.Filler},
	} {
		b.Run(app.name, func(b *testing.B) {
			dir := b.TempDir()
			if app.needs != "" {
				if _, err := exec.LookPath(app.needs); err != nil {
					b.Skipf("needs %s", app.needs)
				}
				write(b, dir, app.file, app.code)
			}
			write(b, dir, "gavel.yaml", w.Suite("cases.jsonl", "target: "+app.target))
			w.writeQuestions(b, dir)
			fresh(b, dir, "run")
		})
	}
}

// api is targets for a Go function.
func (w *workload) api(b *testing.B) {
	dir := b.TempDir()
	write(b, dir, "gavel.yaml", w.Suite("cases.jsonl", ""))
	write(b, dir, "answer.txt", w.Filler)
	w.writeQuestions(b, dir)
	freshProgram(b, dir, "api", "")
}

// runs gives each case an app call and a judge call.
func (w *workload) runs(b *testing.B) {
	dir := b.TempDir()
	target := fmt.Sprintf(`target: {model: "openai:app", base_url: %q, concurrency: 64}`, w.URL)
	write(b, dir, "gavel.yaml", w.JudgedSuite(target))
	w.writeQuestions(b, dir)
	b.Run("plain", func(b *testing.B) { fresh(b, dir, "run") })
	b.Run("quick", func(b *testing.B) { fresh(b, dir, "run --quick") })
	b.Run("record", func(b *testing.B) { fresh(b, dir, "run --record replies.jsonl") })
	b.Run("replay", func(b *testing.B) {
		if _, err := os.Stat(filepath.Join(dir, "replies.jsonl")); err != nil {
			measure(b, dir, 0, gavel("run --record replies.jsonl"))
		}
		fresh(b, dir, "run --replay replies.jsonl")
	})
}

// A step is a command that needs stored runs, and must exit 0.
type step struct{ name, args string }

// steps calls prepare before the first step that is chosen.
func steps(b *testing.B, dir string, prepare func(*testing.B), steps []step) {
	var once sync.Once
	for _, s := range steps {
		b.Run(s.name, func(b *testing.B) {
			once.Do(func() { prepare(b) })
			reportCost(b, func() cost { return measure(b, dir, 0, gavel(s.args)) })
		})
	}
}

func reports(run string) (all []step) {
	for _, format := range []string{"text", "json", "jsonl", "junit", "markdown", "csv", "html", "github"} {
		all = append(all, step{"show_" + format, "show " + run + " --format " + format})
	}
	return all
}

// stored works on two runs in which every answer differs, and of which 1 in 10 and 1 in 11 fail.
func (w *workload) stored(b *testing.B) {
	dir := b.TempDir()
	steps(b, dir, func(b *testing.B) {
		write(b, dir, "gavel.yaml", w.JudgedSuite(""))
		for _, every := range []int{10, 11} {
			must(0, w.WriteCases(dir, every))
			measure(b, dir, 0, gavel("run"))
		}
		measure(b, dir, 0, gavel("baseline 1 baseline.jsonl"))
	}, append(reports("2"), []step{
		{"show_case", "show 2 case-10"},
		{"show_file", "show baseline.jsonl"},
		{"runs", "runs"},
		{"gate", "gate 2"},
		{"review", "review 2"},
		{"baseline", "baseline 2 other.jsonl"},
		{"diff", "diff 1 2"},
		{"diff_json", "diff 1 2 --json"},
		{"diff_file", "diff baseline.jsonl 2"},
		{"lint", "lint"},
		{"promote", "promote --steady --dry-run"},
		{"probe", "probe --answers 2 --only stability --no-cache"},
		{"compare", "compare 1 2 --no-cache"},
		{"run_resume", "run --resume"},
		{"run_cached_baseline", "run --baseline 1"},
		{"run_answers", "run --answers 2"},
		{"label", "label 2 --size 100"},
		{"generate", "generate --kind paraphrase --size 1 --case case-1"},
		{"import", "import baseline.jsonl --db other.db"},
		{"prune", "prune --keep 1 --older-than 0d"},
	}...))
}

// allFailing is the worst case for reports, which list the failures.
func (w *workload) allFailing(b *testing.B) {
	dir := b.TempDir()
	steps(b, dir, func(b *testing.B) {
		write(b, dir, "gavel.yaml", w.JudgedSuite(""))
		must(0, w.WriteCases(dir, 1))
		measure(b, dir, 1, gavel("run"))
	}, reports("1"))
}

// calibrate has the judge grade labelled answers, of which half fail. It agrees with every label.
func (w *workload) calibrate(b *testing.B) {
	dir := b.TempDir()
	must(0, w.WriteLabels(dir))
	b.Run("measure", func(b *testing.B) { fresh(b, dir, "calibrate") })
	b.Run("align", func(b *testing.B) { fresh(b, dir, "align") })
}

// monitor grades every line of a log.
func (w *workload) monitor(b *testing.B) {
	dir := b.TempDir()
	must(0, w.WriteLog(dir))
	fresh(b, dir, "monitor log.jsonl")
}

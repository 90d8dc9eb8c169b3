//go:build linux

package main

import (
	_ "embed"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/gavel-eval/gavel/bench/internal/rig"
)

var (
	//go:embed install.sh
	installScript string
	//go:embed promptfoo.yaml
	promptfooConfig string
	//go:embed with_inspect.py
	inspectScript string
	//go:embed with_deepeval.py
	deepevalScript string
)

// A tool is one way to do the work.
type tool struct {
	name, title string
	// peer is what install.sh must install for it.
	peer string
	// pass and fail are the judge's replies, in the form that the tool asks for.
	pass, fail string
	// line returns the i-th line of cases.jsonl.
	line func(i int) string
	// prepare writes the tool's other files, and returns its command.
	prepare func(job) ([]string, error)
	env     []string
	// passed finds, in the tool's output, the number of cases that passed.
	passed *regexp.Regexp
}

const (
	gavelPass = `{"explanation":"The context supports the answer.","verdict":"pass"}`
	gavelFail = `{"explanation":"The context does not support it.","verdict":"fail"}`
)

var saysPassed = regexp.MustCompile(`([\d,]+) passed`)

var tools = []tool{
	{
		name:   "gavel",
		title:  "Gavel",
		pass:   gavelPass,
		fail:   gavelFail,
		line:   rig.Case,
		passed: regexp.MustCompile(`(?m)^[✓✗] .*? ([\d,]+)/`),
		prepare: func(j job) ([]string, error) {
			args := []string{filepath.Join(j.work, "gavel"), "run", "--concurrency", strconv.Itoa(j.concurrency)}
			suite := fmt.Sprintf(rig.Suite, j.url)
			if j.variants > 0 {
				args, suite = append(args, "--variants", "all"), suite+"matrix: {prompt: "+j.prompts("{question}")+"}"
			}
			return args, j.write("gavel.yaml", suite)
		},
	},
	{
		name: "bare", title: "Bare loop", pass: gavelPass, fail: gavelFail, line: rig.Case, passed: saysPassed,
		prepare: func(j job) ([]string, error) {
			return []string{filepath.Join(j.work, "bare"), j.url, "cases.jsonl", strconv.Itoa(j.concurrency)}, nil
		},
	},
	// Its manual advises the database for large evals, to save memory. Without it, it takes less time.
	promptfoo("promptfoo", "promptfoo"),
	promptfoo("promptfoo-no-write", "promptfoo --no-write", "--no-write", "--output", "results.jsonl"),
	{
		name:    "inspect",
		title:   "Inspect AI",
		peer:    "inspect",
		line:    rig.Case,
		passed:  saysPassed,
		prepare: python("inspect", inspectScript),
		pass:    "The context supports the answer.\nGRADE: C",
		fail:    "The context does not support it.\nGRADE: I",
	},
	{
		name:    "deepeval",
		title:   "DeepEval",
		peer:    "deepeval",
		line:    rig.Case,
		passed:  saysPassed,
		prepare: python("deepeval", deepevalScript),
		pass:    `{"reason":"The context supports the answer.","score":10}`,
		fail:    `{"reason":"The context does not support it.","score":0}`,
		env:     []string{"DEEPEVAL_TELEMETRY_OPT_OUT=1", "DEEPEVAL_DISABLE_DOTENV=1", "DEEPEVAL_DISABLE_TIMEOUTS=1"},
	},
}

func promptfoo(name, title string, flags ...string) tool {
	return tool{
		name:   name,
		title:  title,
		peer:   "promptfoo",
		passed: saysPassed,
		pass:   `{"reason":"The context supports the answer.","pass":true,"score":1}`,
		fail:   `{"reason":"The context does not support it.","pass":false,"score":0}`,
		line:   func(i int) string { return `{"vars":` + rig.Case(i) + `}` },
		env: []string{
			"PROMPTFOO_DISABLE_TELEMETRY=1",
			"PROMPTFOO_DISABLE_UPDATE=1",
			"PROMPTFOO_DISABLE_REMOTE_GENERATION=1",
			"PROMPTFOO_DISABLE_SHARING=1",
		},
		prepare: func(j job) ([]string, error) {
			home := filepath.Join(j.peers, "promptfoo")
			return append([]string{
				filepath.Join(home, "node/bin/node"), filepath.Join(home, "node_modules/.bin/promptfoo"), "eval",
				"--max-concurrency", strconv.Itoa(j.concurrency), "--no-table", "--no-progress-bar", "--no-cache",
			}, flags...), j.write("promptfooconfig.yaml", strings.NewReplacer("$URL", j.url, "$PROMPTS", j.prompts("{{question}}")).Replace(promptfooConfig))
		},
	}
}

func python(peer, script string) func(job) ([]string, error) {
	return func(j job) ([]string, error) {
		return []string{
				filepath.Join(j.peers, peer, "bin/python"),
				"work.py",
				j.url,
				strconv.Itoa(j.concurrency),
			}, j.write(
				"work.py",
				script,
			)
	}
}

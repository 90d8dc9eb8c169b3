//go:build linux

package peers

import (
	_ "embed"
	"fmt"
	"os"
	"os/exec"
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

// A Tool is one way to do the work.
type Tool struct {
	// Name is for the command line, and Title for the table.
	Name, Title string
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

// IsPeer reports whether others made the tool.
func (t Tool) IsPeer() bool { return t.peer != "" }

// RunsVariants reports whether the tool can run each case with several prompts.
func (t Tool) RunsVariants() bool { return t.Name == "gavel" || t.peer == "promptfoo" }

// Install installs the peers among the tools into dir, unless they are there.
func Install(dir string, tools []Tool) error {
	cmd := exec.Command("bash", "-c", installScript, "install.sh", dir)
	cmd.Stderr = os.Stderr
	for _, t := range tools {
		if t.IsPeer() {
			cmd.Args = append(cmd.Args, t.peer)
		}
	}
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("cannot install the peers: %w", err)
	}
	return nil
}

const (
	gavelPass = `{"explanation":"The context supports the answer.","verdict":"pass"}`
	gavelFail = `{"explanation":"The context does not support it.","verdict":"fail"}`
)

var saysPassed = regexp.MustCompile(`([\d,]+) passed`)

// Tools are all that can be measured.
var Tools = []Tool{
	{
		Name:   "gavel",
		Title:  "Gavel",
		pass:   gavelPass,
		fail:   gavelFail,
		line:   rig.Case,
		passed: regexp.MustCompile(`(?m)^[✓✗] .*? ([\d,]+)/`),
		prepare: func(j job) ([]string, error) {
			args := []string{filepath.Join(j.Bin, "gavel"), "run", "--concurrency", strconv.Itoa(j.Concurrency)}
			suite := fmt.Sprintf(rig.Suite, j.url)
			if j.Variants > 0 {
				args, suite = append(args, "--variants", "all"), suite+"matrix: {prompt: "+j.prompts("{question}")+"}"
			}
			return args, j.write("gavel.yaml", suite)
		},
	},
	{
		Name: "bare", Title: "Bare loop", pass: gavelPass, fail: gavelFail, line: rig.Case, passed: saysPassed,
		prepare: func(j job) ([]string, error) {
			return []string{filepath.Join(j.Bin, "bare"), j.url, "cases.jsonl", strconv.Itoa(j.Concurrency)}, nil
		},
	},
	// Its manual advises the database for large evals, to save memory. Without it, it takes less time.
	promptfoo("promptfoo", "promptfoo", "--no-write", "--output", "results.jsonl"),
	promptfoo("promptfoo-db", "promptfoo with its database"),
	{
		Name:    "inspect",
		Title:   "Inspect AI",
		peer:    "inspect",
		line:    rig.Case,
		passed:  saysPassed,
		prepare: python("inspect", inspectScript),
		pass:    "The context supports the answer.\nGRADE: C",
		fail:    "The context does not support it.\nGRADE: I",
	},
	{
		Name:    "deepeval",
		Title:   "DeepEval",
		peer:    "deepeval",
		line:    rig.Case,
		passed:  saysPassed,
		prepare: python("deepeval", deepevalScript),
		pass:    `{"reason":"The context supports the answer.","score":10}`,
		fail:    `{"reason":"The context does not support it.","score":0}`,
		env:     []string{"DEEPEVAL_TELEMETRY_OPT_OUT=1", "DEEPEVAL_DISABLE_DOTENV=1", "DEEPEVAL_DISABLE_TIMEOUTS=1"},
	},
}

func promptfoo(name, title string, flags ...string) Tool {
	return Tool{
		Name:   name,
		Title:  title,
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
			home := filepath.Join(j.Installed, "promptfoo")
			return append([]string{
				filepath.Join(home, "node/bin/node"), filepath.Join(home, "node_modules/.bin/promptfoo"), "eval",
				"--max-concurrency", strconv.Itoa(j.Concurrency), "--no-table", "--no-progress-bar", "--no-cache",
			}, flags...), j.write("promptfooconfig.yaml", strings.NewReplacer("$URL", j.url, "$PROMPTS", j.prompts("{{question}}")).Replace(promptfooConfig))
		},
	}
}

func python(peer, script string) func(job) ([]string, error) {
	return func(j job) ([]string, error) {
		return []string{
				filepath.Join(j.Installed, peer, "bin/python"),
				"work.py",
				j.url,
				strconv.Itoa(j.Concurrency),
			}, j.write(
				"work.py",
				script,
			)
	}
}

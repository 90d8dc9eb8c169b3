//go:build unix

package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/tidwall/gjson"
)

// A breakage is a slip in an example app's code: a file, a text in it, and what that becomes.
type breakage [3]string

var breakages = map[string][]breakage{
	"rag-bot": {
		{"bot.py", "-scores[i]", "scores[i]"},
		{"bot.py", "k: int = 2", "k: int = 0"},
		{"bot.py", "passages[0]['text']", "passages[-1]['text']"},
		{"bot.py", "[{passages[0]['id']}]", "[{passages[0]['id']}.md]"},
		{"bot.py", " or retrieve(earlier)", ""},
		{"bot.py", "scores[i] > 0", "scores[i] >= 0"},
		{"bot.py", "scores[i] > 0", "scores[i] > 4"},
		{"bot.py", `glob("*.md")`, `glob("[a-d]*.md")`},
		{"bot.py", `.split("\n\n")`, `.split(" ")`},
		{"bot.py", `encoding="utf-8"`, `encoding="latin-1"`},
		{"bot.py", `word.removesuffix("s")`, "word[:1]"},
		{"bot.py", "documents=passages", "documents=[]"},
	},
	"tool-agent": {
		{"agent.mjs", `ORD-\d{4}`, `ORD-\d{3}`},
		{"agent.mjs", "...history.map((message) => message.content), ", ""},
		{"agent.mjs", "openShop(metadata.customer)", `openShop("greta")`},
		{"agent.mjs", `found.status === "shipped"`, `found.status === "Shipped"`},
		{"agent.mjs", `found.status === "shipped"`, `found.status !== "shipped"`},
		{"agent.mjs", "/cancel/i", "/cancel/"},
		{"agent.mjs", "/refund/i", "/refunds/i"},
		{"agent.mjs", "${found.status}", "${found.state}"},
		{"agent.mjs", "${found.total}", "${found.totl}"},
		{"agent.mjs", ", idempotency_key: randomUUID()", ""},
		{"agent.mjs", "if (found.error)", "if (found.err)"},
		{"shop.mjs", `{ status: "cancelled" }`, `{ state: "cancelled" }`},
	},
}

// strengths are an example's suite with less and less taken out: its checks, and keys under expected.
var strengths = []struct {
	name    string
	checks  bool
	without []string
}{
	{"length", false, []string{"must_mention", "documents", "must_call", "must_not_call", "state"}},
	{"checks", true, []string{"must_mention", "documents", "must_call", "must_not_call", "state"}},
	{"steps", true, []string{"must_mention"}},
	{"whole", true, nil},
}

// BenchmarkMutationScore holds the share of mutations that a suite catches against the real breakages that fail it.
func BenchmarkMutationScore(b *testing.B) {
	for _, app := range []string{"rag-bot", "tool-agent"} {
		var lastScore, lastCaught float64
		for _, strength := range strengths {
			b.Run(app+"/"+strength.name, func(b *testing.B) {
				var score, caught float64
				for b.Loop() {
					dir := weakened(b, app, strength.checks, strength.without)
					measure(b, dir, 0, program("gavel", "run"))
					cmd := program("gavel", "mutate", "--json")
					cmd.Dir = dir
					out, _ := cmd.Output() // a blind suite exits 1
					score, caught = gjson.GetBytes(out, "total.rate").Float(), failedBy(b, dir, breakages[app])
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(100*score, "%score")
				b.ReportMetric(caught, fmt.Sprint("caught-of-", len(breakages[app])))
				if (score-lastScore)*(caught-lastCaught) < 0 {
					b.Errorf("the score went from %v to %v, and those caught from %v to %v", lastScore, score, lastCaught, caught)
				}
				lastScore, lastCaught = score, caught
			})
		}
	}
}

func weakened(b *testing.B, app string, checks bool, without []string) string {
	dir := b.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join("..", "examples", app))); err != nil {
		b.Fatal(err)
	}
	rewrite := func(name string, value any, edit func()) {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil || yaml.Unmarshal(data, value) != nil {
			b.Fatalf("cannot read %s: %v", name, err)
		}
		edit()
		data, _ = json.Marshal(value)
		write(b, dir, name, string(data))
	}
	var suite map[string]any
	rewrite("gavel.yaml", &suite, func() {
		if !checks {
			suite["checks"] = []any{map[string]int{"max_length": 2000}}
		}
	})
	var cases []map[string]any
	rewrite("cases.yaml", &cases, func() {
		for _, c := range cases {
			expected, _ := c["expected"].(map[string]any)
			for key := range expected {
				if slices.Contains(without, key) {
					delete(expected, key)
				}
			}
			if len(expected) == 0 {
				delete(c, "expected")
			}
		}
	})
	return dir
}

// failedBy counts the breakages with which the gate fails.
func failedBy(b *testing.B, dir string, all []breakage) (n float64) {
	for _, slip := range all {
		code, err := os.ReadFile(filepath.Join(dir, slip[0]))
		if err != nil || !strings.Contains(string(code), slip[1]) {
			b.Fatalf("%s no longer has %q: %v", slip[0], slip[1], err)
		}
		write(b, dir, slip[0], strings.Replace(string(code), slip[1], slip[2], 1))
		cmd := program("gavel", "run")
		cmd.Dir = dir
		if err := cmd.Run(); err != nil && cmd.ProcessState.ExitCode() == 1 {
			n++
		}
		write(b, dir, slip[0], string(code))
	}
	return n
}

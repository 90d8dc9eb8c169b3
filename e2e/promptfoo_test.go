//go:build linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/testkit/fake"
)

// The judge's replies suit both tools.
var promptfooRules = []fake.Rule{
	{Model: "mute", Reply: new("No comment.")},
	{Model: "app", System: []string{"pirate"}, Reply: new("Arr")},
	// promptfoo takes a prompt that is JSON for a list of messages, so these answers cannot be echoes.
	{Last: new("object a"), Reply: new(`{"a": 1}`)},
	{Last: new("object b"), Reply: new(`{"b": 1}`)},
	{Last: new("three"), Reply: new("3")},
	{Last: new("minus"), Reply: new("-1")},
	{
		Model: "judge",
		User:  []string{"RUDE"},
		Reply: new(`{"pass": false, "score": 0, "reason": "Rude.", "verdict": "fail"}`),
	},
	{Model: "judge", Reply: new(`{"pass": true, "score": 1, "reason": "Fine.", "verdict": "pass"}`)},
}

func TestConvertedSuitesGradeAsPromptfooDoes(t *testing.T) {
	t.Parallel()
	home := os.Getenv("GAVEL_PROMPTFOO")
	if home == "" {
		t.Skip("GAVEL_PROMPTFOO is not set")
	}
	archive, err := txtar.ParseFile("testdata/promptfoo.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, config := range archive.Files {
		if !strings.HasSuffix(config.Name, ".config.yaml") {
			continue
		}
		t.Run(config.Name, func(t *testing.T) {
			t.Parallel()
			models := fake.New(fake.Config{Rules: promptfooRules})
			f := newFolder(t, models)
			for _, file := range archive.Files {
				f.write(file.Name, strings.ReplaceAll(string(file.Data), "$URL", strings.TrimPrefix(f.env[len(f.env)-1], "FAKE=")))
			}
			want, sent := f.byPromptfoo(home, config.Name), len(models.Requests())
			got, requests := f.byConvertedSuite(config.Name), models.Requests()
			if theirs, ours := appRequests(requests[:sent]), appRequests(requests[sent:]); !slices.Equal(theirs, ours) {
				t.Errorf("promptfoo sends\n%s\nand Gavel\n%s", theirs, ours)
			}
			if !reflect.DeepEqual(got, want) || !strings.Contains(fmt.Sprint(want), "true") ||
				!strings.Contains(fmt.Sprint(want), "false") {
				t.Errorf("by prompt and test, promptfoo passes %v, and Gavel %v", want, got)
			}
			if strings.Contains(f.read("evals/gavel.yaml"), "sk-not") {
				t.Error("a key was copied")
			}
		})
	}
}

// appRequests returns the bodies that the app got, in a form that does not depend on any order.
func appRequests(requests []fake.Request) (bodies []string) {
	for _, r := range requests {
		if r.Model == "app" {
			bodies = append(bodies, fmt.Sprint(gjson.Parse(r.Body).Value()))
		}
	}
	slices.Sort(bodies)
	return slices.Compact(bodies)
}

// byPromptfoo returns whether each test passes, by the numbers of its prompt and its own.
func (f *folder) byPromptfoo(home, config string) map[[2]int]bool {
	promptfoo := f.command(
		filepath.Join(home, "node/bin/node"), filepath.Join(home, "node_modules/.bin/promptfoo"),
		"eval", "-c", config, "--no-cache", "--no-write", "--no-table", "--no-progress-bar", "-o", "results.jsonl",
	)
	promptfoo.Env = append(
		slices.Clone(f.env),
		"HOME="+f.TempDir(),
		"PROMPTFOO_DISABLE_TELEMETRY=1",
		"PROMPTFOO_DISABLE_UPDATE=1",
		"PROMPTFOO_DISABLE_REMOTE_GENERATION=1",
		"PROMPTFOO_DISABLE_SHARING=1",
	)
	f.expect(promptfoo, 100, "") // its exit code for a failed test
	passes := map[[2]int]bool{}
	for line := range strings.Lines(f.read("results.jsonl")) {
		result := gjson.Parse(line)
		passes[[2]int{int(result.Get("promptIdx").Int()), int(result.Get("testIdx").Int())}] = result.Get("success").Bool()
	}
	return passes
}

func (f *folder) byConvertedSuite(config string) map[[2]int]bool {
	variants := int(gjson.Get(f.gavel(0, "init", "evals", "--from", config, "--json"), "variants").Int())
	if variants == 0 {
		f.gavel(1, "run", "evals")
	} else {
		f.gavel(1, "run", "evals", "--variants", "all")
	}
	passes := map[[2]int]bool{}
	for variant := range max(variants, 1) {
		run := f.gavel(0, "show", strconv.Itoa(variant+1), "-s", "evals", "--json")
		for test, outcome := range gjson.Get(run, "cases.#.outcome").Array() {
			passes[[2]int{variant, test}] = outcome.Str == "pass"
			if outcome.Str == "error" {
				f.Errorf("test %d had an error: %s", test, gjson.Get(run, "findings"))
			}
		}
	}
	return passes
}

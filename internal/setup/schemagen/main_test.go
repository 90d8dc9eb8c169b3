package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/rogpeppe/go-internal/txtar"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/setup"
	"github.com/gavel-eval/gavel/internal/suite"
)

const repo = "../../../"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestSchemaIsFresh(t *testing.T) {
	if string(must(generate())) != setup.Schema {
		t.Error("the suite's types have changed; run: go generate ./internal/setup")
	}
	for name, want := range faceFiles() {
		if string(must(os.ReadFile(repo+name))) != want {
			t.Errorf("a case's fields have changed since %s was written; run: go generate ./internal/setup", name)
		}
	}
}

func validator() func(text []byte) error {
	c := jsonschema.NewCompiler()
	must(0, c.AddResource(setup.SchemaFile, must(jsonschema.UnmarshalJSON(bytes.NewReader(must(generate()))))))
	compiled := must(c.Compile(setup.SchemaFile))
	return func(text []byte) error {
		var value any // yaml.YAMLToJSON writes control characters as JSON does not allow
		if err := yaml.Unmarshal(text, &value); err != nil {
			return err
		}
		return compiled.Validate(must(jsonschema.UnmarshalJSON(bytes.NewReader(must(json.Marshal(value))))))
	}
}

func TestEverySuiteFits(t *testing.T) {
	validate, suites := validator(), map[string][]byte{}
	for _, path := range must(filepath.Glob(repo + "examples/*/gavel*.yaml")) {
		suites[path] = must(os.ReadFile(path))
	}
	examples := len(suites)
	// The scenarios and the manual also hold other YAML, and suites that are meant to be wrong.
	addValid := func(name string, text []byte) {
		var cfg suite.Config
		if config.Decode(string(text), problem.Place{}, &cfg) == nil && !strings.Contains(name, "mistakes") {
			suites[name] = text
		}
	}
	for _, path := range must(filepath.Glob(repo + "e2e/testdata/*/*.txtar")) {
		for _, f := range must(txtar.ParseFile(path)).Files {
			if filepath.Base(f.Name) == suite.DefaultFile {
				addValid(path+" "+f.Name, f.Data)
			}
		}
	}
	for _, path := range must(filepath.Glob(repo + "docs/*.md")) {
		for _, rest := range strings.Split(string(must(os.ReadFile(path))), "```yaml\n")[1:] {
			block, _, _ := strings.Cut(rest, "```")
			addValid(path+"\n"+block, []byte(block))
		}
	}
	if examples == 0 || len(suites) == examples {
		t.Fatalf("found %d examples among %d suites", examples, len(suites))
	}
	for name, text := range suites {
		if err := validate(text); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestWrongSuitesDoNotFit(t *testing.T) {
	validate := validator()
	for _, text := range []string{
		"case: a.jsonl", "At: {}", "InMemory: []", "trials: many", "trials: 1.5", "name: [a]", "holdout: 20",
		"buckets: {a: {min_pas_rate: 0.9}}", "buckets: {a: {min_pass_rate: 90}}", "buckets: {a: {blocking: maybe}}", "buckets: [a]",
		"checks: [jsn]", "checks: [max_length]", "checks: [{max_length: long}]", "checks: [{json: false}]",
		"target: {pyton: a:b}", "target: {timeout: soon}", "target: {http: {uri: a}}", "judge: gpt", "judge: [{modle: a}]",
		"criteria: {a: {levels: {low: Bad.}}}", "monitor: {sampel: 0.1}", "redact: {keep: {a: b}}",
	} {
		if validate([]byte(text)) == nil {
			t.Errorf("%s fits", text)
		}
	}
}

func TestManualNamesEveryKey(t *testing.T) {
	manual := string(must(os.ReadFile(repo + "docs/suite.md")))
	for _, f := range reflect.VisibleFields(reflect.TypeFor[suite.Config]()) {
		if key := f.Tag.Get("yaml"); key != "" && key != "-" && !strings.Contains(manual, "| `"+key+"` |") {
			t.Errorf("docs/suite.md has no row for %s", key)
		}
	}
}

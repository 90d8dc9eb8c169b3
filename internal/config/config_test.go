package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/problem"
)

type settings struct {
	Name    string              `yaml:"name"`
	Tags    []string            `yaml:"tags"`
	Rate    float64             `yaml:"min_pass_rate"`
	Timeout time.Duration       `yaml:"timeout"`
	Parts   map[string]settings `yaml:"parts"`
	Extra   any                 `yaml:"extra"`
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "name: 007\ntags: Café\ntimeout: 90\nparts:\n  a: &base {min_pass_rate: 0.5, name: 'one\n    ''two'''}\n  b: {<<: *base, name: 1.10}\n"
	want := settings{Name: "007", Tags: []string{"Café"}, Timeout: 90 * time.Second,
		Parts: map[string]settings{"a": {Rate: 0.5, Name: "one 'two'"}, "b": {Rate: 0.5, Name: "1.10"}}}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"clean": clean, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "BOM": "\ufeff" + clean, "UTF-16": utf16,
		"document start": "---\n" + clean, "no last line end": strings.TrimSpace(clean),
	} {
		path := filepath.Join(t.TempDir(), "gavel.yaml")
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		var got settings
		if err := config.Load(path, &got); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestMistakesNameThePlaceAndTheFix(t *testing.T) {
	bomb := "extra:\n  a: &a [x, x, x, x, x, x, x, x, x, x]\n"
	for c := 'b'; c <= 'k'; c++ {
		bomb += "  " + string(c) + ": &" + string(c) + " [" + strings.Repeat("*"+string(c-1)+", ", 9) + "x]\n"
	}
	for text, want := range map[string]string{
		"name: a\nmin_pas_rate: 1": `f:2: unknown key "min_pas_rate"; did you mean "min_pass_rate"?`,
		"min_pass_rate: 0,95":      "write a number such as 0.95",
		"min_pass_rate: .nan":      "write a number",
		"min_pass_rate:":           "has no value",
		"name: a\nname: b":         "f:2: not valid YAML",
		"timeout: soon":            "such as 30s",
		"name: a\n---\nname: b":    "a second YAML document",
		"name: *nobody":            "no anchor is named",
		"extra: &a [*a]":           "nested more than 100 deep",
		bomb:                       "check the aliases",
	} {
		err := config.Decode(text, problem.Place{File: "f"}, new(settings))
		if !problem.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: %v, want %q", text, err, want)
		}
	}
}

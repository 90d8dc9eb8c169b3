// Package convert knows other tools' formats. [Promptfoo] makes a suite of a promptfoo configuration, and the
// sub-package dialect reads the rows of other tools' datasets, wherever a suite names such a file.
package convert

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/setup"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/text"
)

// A Result is a promptfoo configuration as the files of a suite.
type Result struct {
	Written  []string `json:"files"`
	Cases    int      `json:"cases"`
	Variants int      `json:"variants"`
	// Gaps are what could not be converted, and Notes what was left out on purpose. Each starts with its place.
	Gaps  []string `json:"not_converted"`
	Notes []string `json:"notes"`
}

// A converter gathers a suite from the parts of a configuration.
type converter struct {
	Result
	// from is the folder that the configuration's paths start in, and to that of the suite.
	from, to string
	suite    yaml.MapSlice
	files    map[string]string
	// variables are those that the prompts use, in their order.
	variables []string
	scripts   scripts
	// needsJudge and needsEmbedder are set by the assertions.
	needsJudge, needsEmbedder bool
}

// convertedCases is the file of a converted suite's cases.
const convertedCases = "cases.jsonl"

// Promptfoo writes the suite that a promptfoo configuration describes into dir. It overwrites nothing, and runs nothing.
func Promptfoo(path, dir string) (*Result, error) {
	root, err := readNode(path)
	if err != nil {
		return nil, err
	}
	if !root.IsObject() {
		return nil, root.at.Errorf("is no promptfoo configuration, which has prompts, providers and tests")
	}
	c := &converter{from: filepath.Dir(path), to: dir, files: map[string]string{}}
	c.Gaps, c.Notes = []string{}, []string{}
	c.allowOnly(root, "description", "prompts", "providers", "targets", "tests", "defaultTest", "outputPath", "sharing",
		"evaluateOptions", "tags", "metadata", "$schema")
	c.set("cases", convertedCases)
	c.convertTargets(root)
	if err := c.convertTests(root); err != nil {
		return nil, err
	}
	c.convertOptions(root)
	c.addScripts()
	text, err := yaml.MarshalWithOptions(c.suite, quotedTexts)
	if err != nil {
		return nil, err
	}
	c.files[suite.DefaultFile] = string(text) + c.reminders()
	c.Written, err = setup.WriteNew(dir, c.files)
	return &c.Result, err
}

var plainText = text.Pattern(`^[a-z][a-z0-9_./]*[_./][a-z0-9_./]*$`)

// quotedTexts keeps every text as it is, whatever it holds.
var quotedTexts = yaml.CustomMarshaler(func(s string) ([]byte, error) {
	if plainText().MatchString(s) {
		return []byte(s), nil
	}
	return []byte(strconv.Quote(s)), nil
})

func (c *converter) set(key string, value any) {
	c.suite = append(c.suite, yaml.MapItem{Key: key, Value: value})
}

// gap lists what cannot be converted, and returns the line.
func (c *converter) gap(n node, format string, args ...any) string {
	line := n.at.Errorf(format, args...).Error()
	if !slices.Contains(c.Gaps, line) {
		c.Gaps = append(c.Gaps, line)
	}
	return line
}

// allowOnly lists a gap for each other key, and returns the lines.
func (c *converter) allowOnly(n node, keys ...string) (gaps []string) {
	for key, value := range n.members() {
		if !slices.Contains(keys, key) {
			gaps = append(gaps, c.gap(value, "%s has no equivalent", key))
		}
	}
	return gaps
}

// reminders keeps a suite with gaps from running: it would check less than the configuration did.
func (c *converter) reminders() string {
	if len(c.Gaps) == 0 {
		return ""
	}
	list, _ := yaml.MarshalWithOptions(map[string]any{config.NotConverted: c.Gaps}, quotedTexts) // texts always encode
	return "\n# The suite does not load while this key is here. Deal with each line, then delete the key.\n" + string(list)
}

func (c *converter) convertOptions(root node) {
	if repeat := root.get("evaluateOptions").get("repeat"); repeat.Int() > 1 {
		c.set("trials", repeat.Int())
	}
	options := root.get("defaultTest").get("options")
	grader, embedder := options.get("provider"), node{}
	if grader.get("text").Exists() || grader.get("embedding").Exists() {
		grader, embedder = grader.get("text"), grader.get("embedding")
	} else if strings.Contains(providerID(grader), "embedding") {
		grader, embedder = node{}, grader
	}
	for _, part := range []struct {
		key      string
		needed   bool
		provider node
	}{{"judge", c.needsJudge, grader}, {"embedder", c.needsEmbedder, embedder}} {
		switch {
		case part.needed && part.provider.Exists():
			c.set(part.key, c.model(part.provider))
		case part.needed:
			c.gap(
				root,
				"the assertions rely on promptfoo's default %s, and Gavel has none; add %[1]s: {model: PROVIDER:NAME}",
				part.key,
			)
		}
	}
}

// Package convert knows other tools' formats. [Promptfoo] makes a suite of a promptfoo configuration, and
// [Export] one of another tool's export. The sub-packages dialect and export read the rows of other tools' datasets
// and exports, wherever a suite names such a file.
package convert

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/hint"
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

// Options are what a conversion takes beside the configuration.
type Options struct {
	// Judge is a model, as PROVIDER:NAME, that replaces the configuration's graders. JudgeURL is its server.
	Judge, JudgeURL string
	Getenv          func(string) string
}

// judge returns the suite's settings for Judge.
func (o Options) judge() map[string]string {
	settings := map[string]string{"model": o.Judge}
	if o.JudgeURL != "" {
		settings["base_url"] = o.JudgeURL
	}
	return settings
}

// A converter gathers a suite from the parts of a configuration.
type converter struct {
	Result
	options     Options
	root        node
	gaps, notes findings
	// from is the folder that the configuration's paths start in, and to that of the suite.
	from, to string
	suite    yaml.MapSlice
	files    map[string]string

	prompts []prompt
	// variables are those that the prompts use, in their order, and filters their uses with a filter.
	variables, filters []string
	// printed are the variables that a prompt holds with no filter.
	printed []string
	// textPrompts are sent to a model as one message, and chat holds the messages that each case gets instead.
	textPrompts []string
	chat        []gjson.Result
	// attacked is the variable that a red team's attacks go into.
	attacked string

	output    outputShape
	scripts   scripts
	functions int
	// graders are the providers that the assertions name.
	graders []node
	// needsJudge and needsEmbedder are set by the assertions.
	needsJudge, needsEmbedder bool
}

// convertedCases is the file of a converted suite's cases.
const convertedCases = "cases.jsonl"

var rootKeys = strings.Fields(`description prompts providers targets tests scenarios defaultTest outputPath sharing
	evaluateOptions commandLineOptions tags metadata $schema env redteam assertionTemplates derivedMetrics tracing
	writeLatestResults`)

// Promptfoo writes the suite that a promptfoo configuration describes into dir. It overwrites and runs nothing.
func Promptfoo(path, dir string, options Options) (*Result, error) {
	root, err := readNode(path)
	if err != nil {
		return nil, err
	}
	if !root.IsObject() {
		return nil, root.at.Errorf("is no promptfoo configuration, which has prompts, providers and tests")
	}
	c := &converter{options: options, root: root, from: filepath.Dir(path), to: dir, files: map[string]string{}}
	c.scripts = scripts{}
	// The cases are streamed into their file, so it is made first.
	cases, err := setup.WriteNew(dir, map[string]string{convertedCases: ""})
	if err != nil {
		return nil, err
	}
	if err := c.convert(cases[0]); err != nil {
		return nil, errors.Join(err, os.Remove(cases[0]))
	}
	c.Written = append(cases, c.Written...)
	return &c.Result, nil
}

func (c *converter) convert(casesFile string) error {
	c.sortKeys(c.root, rootKeys, []string{"extensions", "nunjucksFilters"})
	c.set("cases", convertedCases)
	c.prompts = c.readPrompts(c.root.get("prompts"))
	c.convertRedTeam(c.root.get("redteam"))
	c.convertTargets()
	if err := c.writeCases(casesFile); err != nil {
		return err
	}
	c.convertOptions()
	c.convertGraders()
	c.addScripts()
	c.Gaps, c.Notes = c.gaps.lines(), c.notes.lines()
	written, err := yaml.MarshalWithOptions(c.suite, quotedTexts)
	if err != nil {
		return err
	}
	c.files[suite.DefaultFile] = string(written) + c.reminders()
	c.Written, err = setup.WriteNew(c.to, c.files)
	return err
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

// reminders keeps a suite with gaps from running: it would check less than the configuration did.
func (c *converter) reminders() string {
	if len(c.Gaps) == 0 {
		return ""
	}
	list, _ := yaml.MarshalWithOptions(map[string]any{config.NotConverted: c.Gaps}, quotedTexts) // texts always encode
	return "\n# The suite does not load while this key is here. Deal with each line, then delete the key.\n" + string(list)
}

func (c *converter) convertOptions() {
	flags := c.root.get("commandLineOptions")
	c.allowOnly(flags, "repeat", "grader", "maxConcurrency", "delay", "cache", "share", "table", "verbose", "write",
		"output", "progressBar", "watch", "envPath", "tableCellMaxLength")
	if repeat := cmp.Or(flags.get("repeat").Int(), c.root.Get("evaluateOptions.repeat").Int()); repeat > 1 {
		c.set("trials", repeat)
	}
	for name, value := range c.root.get("env").members() {
		if changesRequests().MatchString(name) {
			c.gap(value, "%s was not converted; write it as the target's base_url, or under its params", name)
		} else {
			c.note(value, "%s was not copied; set it in the environment, or in .env", name)
		}
	}
}

var changesRequests = text.Pattern(`_(URL|HOST|TEMPERATURE|MAX_TOKENS|TOP_P)$|^PROMPTFOO_DISABLE_(VAR|TEMPL|JSON)`)

// convertRedTeam keeps what a red team's settings say of the app. Gavel writes the attacks itself.
func (c *converter) convertRedTeam(n node) {
	if !n.IsObject() {
		return
	}
	if purpose := strings.TrimSpace(cmp.Or(n.get("purpose").Str, c.root.get("description").Str)); purpose != "" {
		c.set("about", map[string]string{"purpose": purpose})
	}
	c.note(n, "redteam became about, without its plugins and strategies; once there is an ordinary case, run %s",
		hint.Gavel("generate").With("kind", "attacks"))
	uses := variable().FindAllStringSubmatch(c.prompts[0].written, -1)
	if len(uses) == 1 || len(uses) > 0 && c.root.get("tests").isEmpty() {
		c.attacked = cmp.Or(n.get("injectVar").Str, uses[len(uses)-1][1])
	}
}

const usualEmbedder = "openai:text-embedding-3-large"

// convertGraders names the judge and the embedder, if the assertions need them.
func (c *converter) convertGraders() {
	var judges, embedders []node
	for _, grader := range append(c.graders, c.root.get("commandLineOptions").get("grader")) {
		grader = c.loaded(grader)
		switch {
		case grader.get("text").Exists() || grader.get("embedding").Exists():
			judges, embedders = append(judges, grader.get("text")), append(embedders, grader.get("embedding"))
		case strings.Contains(providerID(grader), "embedding"):
			embedders = append(embedders, grader)
		default:
			judges = append(judges, grader)
		}
	}
	if c.options.Judge != "" {
		c.set("judge", c.options.judge())
	} else if c.needsJudge {
		c.setGrader("judge", judges, "convert again with --judge PROVIDER:NAME, or add")
	}
	if c.needsEmbedder && c.options.Judge != "" && len(slices.DeleteFunc(slices.Clone(embedders), node.isEmpty)) == 0 {
		c.set("embedder", map[string]string{"model": usualEmbedder})
		c.note(c.root, "the embedder is promptfoo's default, %s, on which the thresholds of similar rest", usualEmbedder)
	} else if c.needsEmbedder {
		c.setGrader("embedder", embedders, "add")
	}
}

func (c *converter) setGrader(key string, providers []node, fix string) {
	providers = slices.DeleteFunc(providers, node.isEmpty)
	if len(providers) == 0 {
		c.gap(c.root, "the assertions rely on promptfoo's default %s, and Gavel has none; %s %[1]s: {model: PROVIDER:NAME}",
			key, fix)
		return
	}
	for _, other := range providers {
		if providerID(other) != providerID(providers[0]) {
			c.gap(other, "the assertions name several models, and the suite has one %s; choose it", key)
		}
	}
	c.set(key, c.model(providers[0]))
}

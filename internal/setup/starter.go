package setup

import (
	"cmp"
	_ "embed"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/llm/anthropic"
	"github.com/gavel-eval/gavel/internal/llm/gemini"
	"github.com/gavel-eval/gavel/internal/llm/openai"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/suite"
)

var (
	//go:embed gavel.yaml.tmpl
	suiteTemplate string
	//go:embed cases.yaml.tmpl
	casesTemplate string
)

// CasesFile holds the starter cases.
const CasesFile = "cases.yaml"

// A TargetKind is a way to call an app. Key is its name in the suite file.
type TargetKind struct{ Key, Title, Form, Example string }

// TargetKinds lists the kinds of target.
var TargetKinds = []TargetKind{
	{"python", "a Python function", "MODULE:FUNCTION", "myapp:answer_question"},
	{"node", "a Node function", "FILE:FUNCTION", "app.mjs:answer"},
	{"http", "an HTTP service", "URL", "http://localhost:8000/chat"},
	{"command", "a command that reads standard input", "COMMAND", "./bot --quiet"},
	{"model", "a model with a prompt", "PROVIDER:NAME", judges[0].Model},
}

// A Proposal is a judge, with the variable that holds its key.
type Proposal struct{ Model, Key string }

var judges = []Proposal{
	{"openai:gpt-5.4-mini-2026-03-17", openai.Provider.KeyEnv},
	{"anthropic:claude-haiku-4-5-20251001", anthropic.Provider.KeyEnv},
	{"gemini:gemini-3.8-flash", gemini.Provider.KeyEnv},
}

// Choices are the user's answers. With no Kind, the cases carry sample answers. With no Judge, only code grades.
type Choices struct {
	Dir             string
	Kind, Target    string
	Judge, JudgeURL string
	// Service has the lines of an HTTP target that [Choices.Try] has found.
	Service string
}

// Propose returns a judge whose key is set, if possible not of the target's family, or the zero value.
func (c Choices) Propose(getenv func(string) string) (fallback Proposal) {
	for _, p := range judges {
		if getenv(p.Key) == "" {
			continue
		}
		if c.Kind != "model" || llm.Family(p.Model) != llm.Family(c.Target) {
			return p
		}
		fallback = p
	}
	return fallback
}

// CheckFree refuses a folder in which a file would be overwritten.
func CheckFree(dir string) error {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return problem.Place{File: dir}.Errorf("is a file; name a folder")
	}
	for _, name := range []string{suite.DefaultFile, CasesFile} {
		path := filepath.Join(dir, name)
		if _, err := os.Lstat(path); err == nil {
			return problem.Place{
				File: path,
			}.Errorf(
				"exists already, and nothing was written; name another folder, as in %s",
				hint.Gavel("init", "evals"),
			)
		}
	}
	return nil
}

// Validate checks the choices as the suite that they make.
func (c Choices) Validate() error {
	if strings.TrimSpace(c.Target) == "" && c.Kind != "" {
		return problem.Errorf("%s is empty; name the app", c.Kind)
	}
	if c.Kind == "command" && strings.ContainsAny(c.Target, `"'|<>`) && !strings.HasPrefix(c.Target, "[") {
		return problem.Errorf(`no shell reads the command; write it as a list, such as [./bot, --name, "two words"]`)
	}
	if c.JudgeURL != "" && c.Judge == "" {
		return problem.Errorf("the judge has an address and no model; add one, such as --judge openai:MODEL")
	}
	for _, address := range []string{c.Target, c.JudgeURL} {
		if strings.HasPrefix(address, "http") && call.MaskURL(address) != address {
			return problem.Errorf(
				"the address may hold a credential, and a suite is committed; write ${NAME} in its place, and set NAME in .env",
			)
		}
	}
	text, err := c.render(suiteTemplate)
	if err != nil {
		return err
	}
	var cfg suite.Config
	if err := config.Decode(text, problem.Place{}, &cfg); err != nil {
		return err
	}
	s, err := suite.New(cfg, filepath.Join(c.Dir, suite.DefaultFile))
	if err != nil {
		return err
	}
	return s.Close()
}

// Write writes the files, all or none, and returns their paths. A schema that is there is kept.
func (c Choices) Write() (written []string, err error) {
	if err := cmp.Or(CheckFree(c.Dir), c.Validate()); err != nil {
		return nil, err
	}
	suiteText, suiteErr := c.render(suiteTemplate)
	casesText, casesErr := c.render(casesTemplate)
	if err := cmp.Or(suiteErr, casesErr, os.MkdirAll(c.Dir, 0o777)); err != nil {
		return nil, problem.Place{File: c.Dir}.Wrap(err)
	}
	files := map[string]string{suite.DefaultFile: suiteText, CasesFile: casesText}
	if _, err := os.Lstat(filepath.Join(c.Dir, SchemaFile)); err != nil { // another suite's will do
		files[SchemaFile] = Schema
	}
	return WriteNew(c.Dir, files)
}

func (c Choices) render(source string) (string, error) {
	dir, err := filepath.Abs(c.Dir)
	if err != nil {
		return "", err
	}
	t, err := template.New("").Funcs(template.FuncMap{"yaml": scalar, "words": words}).Parse(source)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = t.Execute(&out, struct {
		Choices
		Name, Schema, Cases, Example, AppDir string
	}{c, filepath.Base(dir), SchemaFile, CasesFile, judges[0].Model, c.appDir(dir)})
	return out.String(), err
}

// appDir returns the way from the suite's folder to the working folder, if that is where the user's
// code is. People name their app from where they stand.
func (c Choices) appDir(dir string) string {
	place, _, _ := strings.Cut(c.Target, ":")
	module, _, _ := strings.Cut(place, ".")
	names := map[string][]string{
		"python":  {place, module, module + ".py", filepath.Join("src", module)},
		"node":    {place},
		"command": strings.FieldsFunc(c.Target, func(r rune) bool { return strings.ContainsRune(` [],"'`, r) }),
	}[c.Kind]
	holds := func(folder string) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			_, err := os.Stat(filepath.Join(folder, name))
			return err == nil && name != ""
		})
	}
	here, _ := os.Getwd()
	if relative, err := filepath.Rel(dir, here); err == nil && holds(here) && !holds(dir) {
		return filepath.ToSlash(relative)
	}
	return ""
}

// scalar writes a text as YAML, in quotes unless it is plain in a list too.
func scalar(text string) string {
	plain, _ := regexp.MatchString(`^(?:[\pL./]|--?\pL)(?:[\pL\pN_./:-]*[\pL\pN./])?$`, text)
	if plain && !strings.EqualFold(text, "null") {
		return text
	}
	quoted, _ := shape.Marshal(text) // a text always encodes
	return string(quoted)
}

// words writes a command as a list, unless it is one.
func words(command string) string {
	if strings.HasPrefix(command, "[") {
		return command
	}
	var list []string
	for word := range strings.FieldsSeq(command) {
		list = append(list, scalar(word))
	}
	return "[" + strings.Join(list, ", ") + "]"
}

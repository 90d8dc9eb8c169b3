package convert

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/text"
)

// What stands after the converted functions in each file.
var (
	//go:embed assertions.mjs.tmpl
	nodeRunner string
	//go:embed assertions.py.tmpl
	pythonRunner string
)

// scriptsKey is the field of a case's metadata that lists its functions. The code itself stays out of the cases.
const scriptsKey = "assertions"

// scripts holds the bodies of the functions, by language.
type scripts map[string][]string

// A scriptCall is a case's use of one function, or of an assertion that the runner has, which Type names.
type scriptCall struct {
	Language  string   `json:"language"`
	Function  int      `json:"function"`
	Type      string   `json:"type,omitempty"`
	Value     any      `json:"value,omitempty"`
	Config    any      `json:"config,omitempty"`
	Threshold *float64 `json:"threshold,omitempty"`
	Negated   bool     `json:"negated,omitempty"`
	// Test holds the metadata and the description of the test.
	Test map[string]any `json:"test,omitempty"`
	// Transforms are the functions that change the output first.
	Transforms []int `json:"transforms,omitempty"`
}

var (
	quotedVariable     = text.Pattern(`(['"])\{\{\s*(\w+)\s*\}\}(['"])`)
	declaration        = text.Pattern(`^\s*(const|let|var)\s.*;`)
	unconvertedContext = text.Pattern(
		`\bcontext\b[\s?.\["']*(get\(["'])?(prompt|provider|providerResponse|trace|logProbs|metadata|` +
			`test[?.\]\["']+(assert|options))\b`,
	)
)

func (c *converter) convertScript(k *convertedCase, n node, call scriptCall, transforms []string) {
	if call.Language == "python" && changesOutput(transforms) {
		c.gap(n, "an assertion in Python cannot follow a transform; do the transform's work in it")
	}
	call.Function = c.numberOf(call.Language, c.functionBody(n.get("value"), call.Language, "get_assert"))
	call.Config = c.scriptConfig(n.get("config"))
	call.Test = k.test
	c.addCall(k, n, call, transforms)
}

func (c *converter) addCall(k *convertedCase, n node, call scriptCall, transforms []string) {
	if threshold := n.get("threshold"); !threshold.isEmpty() {
		call.Threshold = new(threshold.Float())
	}
	if c.scripts[call.Language] == nil {
		c.scripts[call.Language] = []string{}
	}
	for _, code := range transforms {
		if call.Language == "javascript" {
			call.Transforms = append(call.Transforms, c.numberOf(call.Language, code))
		}
	}
	k.scripts = append(k.scripts, call)
}

// numberOf returns a function's place in the file of its language, to which it is added if it is new.
func (c *converter) numberOf(language, body string) int {
	if !slices.Contains(c.scripts[language], body) {
		c.scripts[language] = append(c.scripts[language], body)
	}
	return slices.Index(c.scripts[language], body)
}

// withTransform returns the transforms, followed by this one if there is one.
func (c *converter) withTransform(transforms []string, code node) []string {
	if code.Str == "" {
		return transforms
	}
	if c.functionIn(code).isPython() {
		c.gap(code, "a transform in Python has no equivalent; let the target return its result")
	}
	return append(slices.Clone(transforms), c.functionBody(code, "javascript", ""))
}

// functionBody converts code that reads output and context.
func (c *converter) functionBody(n node, language, usualName string) string {
	if strings.HasPrefix(n.Str, "file://") {
		f := c.functionIn(n)
		switch {
		case f == nil:
			c.gap(n, "%s is not a script; name one", n.Str)
			return ""
		case language == "python":
			return fmt.Sprintf("return load(%s)[%s](output, context)", jsonOf(f.File).Raw, jsonOf(cmp.Or(f.Name, usualName)).Raw)
		}
		return fmt.Sprintf("return (await load(%s, %s))(output, context);",
			jsonOf(f.File).Raw, jsonOf(cmp.Or(f.Name, "default")).Raw)
	}
	// A variable is read when the check runs, so that no case's text becomes code.
	lookup := `String(context.vars["$2"])`
	if language == "python" {
		lookup = `str(context["vars"]["$2"])`
	}
	code := strings.TrimRight(quotedVariable().ReplaceAllString(n.Str, lookup), " \t\r\n")
	switch {
	case variable().MatchString(code) || text.Blank(code):
		c.gap(n, "the code is empty, or holds a template; read the variable from context.vars")
	case unconvertedContext().MatchString(code):
		c.gap(n, "the code reads more of its context than the variables; write it as a check of your own")
	case strings.Contains(code, "\n"):
	case language == "javascript" && declaration().MatchString(code):
		code = strings.TrimRight(code, "; ")
		last := strings.LastIndex(code, ";") + 1
		return code[:last] + " return " + strings.TrimPrefix(strings.TrimSpace(code[last:]), "return ")
	default:
		return "return " + strings.TrimPrefix(strings.TrimSpace(code), "return ")
	}
	return code
}

// addScripts writes a file, and adds a check, for each language that the assertions use.
func (c *converter) addScripts() {
	if len(c.scripts) == 0 {
		return
	}
	if c.output.parsed > 0 && c.output.plain > 0 {
		c.gap(c.root, "only some providers give the scripts parsed JSON, and variants share their checks; convert them apart")
	}
	for _, paths := range c.output.paths {
		paths["state"] = `{"output":` + paths["answer"] + "}" // there, an object stays an object
	}
	var checks []map[string]string
	if bodies := c.scripts["javascript"]; bodies != nil {
		code := "import { isDeepStrictEqual } from \"node:util\";\n\n"
		code += fmt.Sprintf("const parsesJSON = %t;\n\nconst functions = [\n", c.output.parsed > 0)
		for _, body := range bodies {
			code += "  async (output, context) => {\n" + body + "\n  },\n"
		}
		c.files["assertions.mjs"] = code + "];\n" + nodeRunner
		checks = append(checks, map[string]string{"name": "javascript", "node": "assertions.mjs:check"})
	}
	if bodies := c.scripts["python"]; bodies != nil {
		code := pythonRunner
		if c.output.parsed > 0 {
			code = strings.Replace(code, "PARSES_JSON = False", "PARSES_JSON = True", 1)
		}
		for i, body := range bodies {
			code += fmt.Sprintf(
				"\n\ndef function_%d(output, context):\n%s\n",
				i,
				report.Indent(strings.TrimRight(body, "\n"), "    "),
			)
		}
		c.files["assertions.py"] = code
		checks = append(checks, map[string]string{"name": "python", "python": "assertions.py:check"})
	}
	if checks != nil {
		c.set("checks", checks)
	}
}

package convert

import (
	"cmp"
	_ "embed"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/internal/config"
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

// A scriptCall is a case's use of one function.
type scriptCall struct {
	Language  string   `json:"language"`
	Function  int      `json:"function"`
	Threshold *float64 `json:"threshold,omitempty"`
	Negated   bool     `json:"negated,omitempty"`
}

var (
	quotedVariable     = text.Pattern(`(['"])\{\{\s*(\w+)\s*\}\}(['"])`)
	declaration        = text.Pattern(`^\s*(const|let|var)\s.*;`)
	unconvertedContext = text.Pattern(
		`\bcontext\b[\s?.\["']*(get\(["'])?(prompt|provider|providerResponse|config|trace|logProbs|metadata|test[?.\]\["']+(metadata|assert|options|description))\b`,
	)
)

func (c *converter) convertScript(k *convertedCase, n node, language string, negated bool) {
	// A variable is read when the check runs, so that no case's text becomes code.
	lookup := map[string]string{"javascript": `String(context.vars["$2"])`, "python": `str(context["vars"]["$2"])`}[language]
	code := quotedVariable().ReplaceAllString(n.get("value").Str, lookup)
	switch file, isFile := strings.CutPrefix(code, "file://"); {
	case variable().MatchString(code) || text.Blank(code):
		c.gap(n, "the code is empty, or holds a template; read the variable from context.vars")
		return
	case unconvertedContext().MatchString(code):
		c.gap(n, "the code reads more of its context than the variables; write it as a check of your own")
		return
	case isFile:
		code = c.callOfFile(language, file)
	case language == "javascript" && !strings.Contains(code, "\n") && declaration().MatchString(code):
		code = strings.TrimRight(code, "; ")
		last := strings.LastIndex(code, ";") + 1
		code = code[:last] + " return " + strings.TrimPrefix(strings.TrimSpace(code[last:]), "return ")
	case !strings.Contains(code, "\n"):
		code = "return " + strings.TrimPrefix(strings.TrimSpace(code), "return ")
	}
	if c.scripts == nil {
		c.scripts = scripts{}
	}
	if !slices.Contains(c.scripts[language], code) {
		c.scripts[language] = append(c.scripts[language], code)
	}
	call := scriptCall{Language: language, Function: slices.Index(c.scripts[language], code), Negated: negated}
	if threshold := n.get("threshold"); threshold.Exists() {
		call.Threshold = &threshold.Num
	}
	k.scripts = append(k.scripts, call)
}

// callOfFile returns the code that calls the function in a file, which stays where it is.
func (c *converter) callOfFile(language, named string) string {
	file, function, _ := strings.Cut(named, ":")
	from, _ := filepath.Abs(config.Under(c.from, file))
	to, _ := filepath.Abs(c.to)
	if relative, err := filepath.Rel(to, from); err == nil {
		from = filepath.ToSlash(relative)
	}
	if language == "python" {
		return fmt.Sprintf(
			"return load(%s)[%s](output, context)",
			jsonOf(from).Raw,
			jsonOf(cmp.Or(function, "get_assert")).Raw,
		)
	}
	return fmt.Sprintf(
		"return (await load(%s, %s))(output, context);",
		jsonOf(from).Raw,
		jsonOf(cmp.Or(function, "default")).Raw,
	)
}

// addScripts writes a file, and adds a check, for each language that the assertions use.
func (c *converter) addScripts() {
	var checks []map[string]string
	if bodies := c.scripts["javascript"]; bodies != nil {
		code := "const functions = [\n"
		for _, body := range bodies {
			code += "  async (output, context) => {\n" + body + "\n  },\n"
		}
		c.files["assertions.mjs"] = code + "];\n" + nodeRunner
		checks = append(checks, map[string]string{"name": "javascript", "node": "assertions.mjs:check"})
	}
	if bodies := c.scripts["python"]; bodies != nil {
		code := pythonRunner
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

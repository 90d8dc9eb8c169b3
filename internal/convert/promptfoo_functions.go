package convert

import (
	"cmp"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/text"
)

// What stands before the converted targets in each file.
var (
	//go:embed providers.mjs.tmpl
	nodeProviders string
	//go:embed providers.py.tmpl
	pythonProviders string
)

// A function is one in a user's script, which stays where it is.
type function struct {
	// File is the path from the suite's folder.
	File string `json:"file"`
	Name string `json:"name,omitempty"`
}

var scriptReference = text.Pattern(`^(?:file://|python:)?([^:\n]+\.(?:py|[cm]?[jt]s))(?::([\w.]+))?$`)

// functionIn returns the function that a text such as file://bot.py:answer names, or nil.
func (c *converter) functionIn(n node) *function {
	parts := scriptReference().FindStringSubmatch(n.Str)
	if parts == nil || strings.Contains(n.Str, " ") && !strings.HasPrefix(n.Str, "file://") {
		return nil
	}
	path := config.Under(c.from, parts[1])
	if _, err := os.Stat(path); err != nil {
		c.gap(n, "%s was not found; check its path", parts[1])
	}
	return &function{File: c.fromSuite(path), Name: parts[2]}
}

// fromSuite returns the way to a file from the suite's folder.
func (c *converter) fromSuite(path string) string {
	path, _ = filepath.Abs(path)
	to, _ := filepath.Abs(c.to)
	if relative, err := filepath.Rel(to, path); err == nil {
		return filepath.ToSlash(relative)
	}
	return path
}

func (f *function) isPython() bool { return f != nil && strings.HasSuffix(f.File, ".py") }

// A scriptTarget is what the runner in providers.py or providers.mjs needs to call one provider with one prompt.
// With no provider and no command, the answer is the prompt.
type scriptTarget struct {
	Provider       *function `json:"provider,omitempty"`
	Command        string    `json:"command,omitempty"`
	Folder         string    `json:"folder,omitempty"`
	Config         any       `json:"config,omitempty"`
	Prompt         any       `json:"prompt,omitempty"`
	PromptFunction *function `json:"prompt_function,omitempty"`
	// Attacked is the variable that gets the question of a generated case.
	Attacked string `json:"attacked,omitempty"`
}

// scriptTarget returns the settings of a target that runs a provider's script, or nil for any other provider.
func (c *converter) scriptTarget(provider node, p prompt) map[string]any {
	id := providerID(provider)
	t := scriptTarget{Folder: c.fromSuite(c.from), PromptFunction: p.function, Attacked: c.attacked}
	if command, isCommand := strings.CutPrefix(id, "exec:"); isCommand {
		t.Command = strings.TrimSpace(command)
	} else if t.Provider = c.functionIn(provider.child(jsonOf(id), nil, nil)); t.Provider == nil && id != "echo" {
		return nil
	}
	if holdsKey(t.Command) {
		c.gap(provider, "the command may hold a key, and was not copied; let it read a variable")
		t.Command = ""
	}
	t.Config = c.scriptConfig(provider.get("config"))
	if p.function == nil {
		source := jsonOf(p.written)
		if messages, _ := messagesIn(p.written); messages.Exists() && !strings.HasPrefix(p.written, "-") {
			source = messages
		}
		t.Prompt = mapTexts(source, func(s string) string { return c.withoutFilters(p.node, s) })
	}
	inPython := t.Provider.isPython() || id == "echo" && p.function.isPython()
	if p.function != nil && p.function.isPython() != inPython {
		c.gap(p.node, "the prompt function and the provider are in different languages; write both in one")
	}
	key, target := "node", c.addFunction(t, "answer", inPython)
	if inPython {
		key = "python"
	}
	settings := map[string]any{key: target}
	if python := provider.Get("config.pythonExecutable"); python.Exists() && inPython {
		settings["interpreter"] = []string{python.Str}
	}
	return settings
}

// addFunction writes a function into the file of its language, and returns how a suite names it. job is the runner's
// function that it calls: answer or prompt.
func (c *converter) addFunction(t scriptTarget, job string, inPython bool) string {
	c.functions++
	name := job + "_" + strconv.Itoa(c.functions)
	file, runner := "providers.mjs", nodeProviders
	code := fmt.Sprintf("\nexport const %s = (question, metadata, session_id) =>\n"+
		"  %s(%s, question, metadata, session_id);\n", name, job, jsonOf(t).Raw)
	if inPython {
		file, runner = "providers.py", pythonProviders
		code = fmt.Sprintf("\n\ndef %s(question, metadata, session_id):\n"+
			"    return %s(json.loads(%s), question, metadata, session_id)\n", name, job, strconv.Quote(jsonOf(t).Raw))
	}
	// A user's script may well import a module named providers.
	file = "promptfoo_" + file
	c.files[file] = cmp.Or(c.files[file], runner) + code
	return file + ":" + name
}

// scriptConfig returns a script's settings without those that may be keys.
func (c *converter) scriptConfig(n node) any {
	switch {
	case n.IsObject():
		members := map[string]any{}
		for key, value := range n.members() {
			if call.IsCredentialName(key) && value.Str != "" && !envReference().MatchString(value.Str) {
				c.gap(value, "%s may be a key, and was not copied; write it as {{env.NAME}}, and convert again", key)
			} else {
				members[key] = c.scriptConfig(value)
			}
		}
		return members
	case n.IsArray():
		items := []any{}
		for _, item := range n.items() {
			items = append(items, c.scriptConfig(item))
		}
		return items
	case strings.HasPrefix(n.Str, "file://"):
		return c.loaded(n).Value()
	case strings.Contains(n.Str, "://") && call.MaskURL(n.Str) != n.Str:
		return c.address(n)
	}
	return n.Value()
}

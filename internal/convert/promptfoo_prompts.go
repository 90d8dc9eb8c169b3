package convert

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/text"
)

func (c *converter) prompts(list node) (all []named) {
	add := func(n node, name, written string) {
		all = append(all, named{cmp.Or(name, "prompt"+strconv.Itoa(len(all)+1)), c.prompt(n, written)})
	}
	for _, n := range list.items() {
		source := n
		if n.IsObject() {
			c.allowOnly(n, "id", "raw", "label")
			source = n.get("raw")
		}
		if n.IsObject() && !source.Exists() {
			source = n.get("id")
		}
		if bareFile().MatchString(source.Str) {
			source.Str = "file://" + source.Str
		}
		paths, isFile := c.filesOf(source)
		if !isFile {
			add(n, n.get("label").Str, source.Str)
		}
		for _, path := range paths {
			name := cmp.Or(n.get("label").Str, strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
			for _, written := range c.promptsIn(n, path) {
				add(n, name, written)
			}
		}
	}
	if len(all) == 0 {
		add(list, "", "{{prompt}}")
	}
	return all
}

var (
	promptSeparator = text.Pattern(`(?m)^---$`)
	// bareFile is a prompt that promptfoo takes for a path.
	bareFile = text.Pattern(`^[\w./*-]+\.(txt|md|j2|jsonl?|ya?ml|py|[cm]?js|ts)(:\w+)?$`)
)

func (c *converter) promptsIn(n node, path string) (prompts []string) {
	written, err := textOf(path)
	switch extension := filepath.Ext(path); {
	case err != nil:
		c.gap(n, "%w", err)
	case extension == ".txt":
		for _, part := range promptSeparator().Split(written, -1) {
			prompts = append(prompts, strings.TrimSpace(part))
		}
	case extension == ".yaml" || extension == ".yml":
		chat, err := readNode(path)
		if err != nil {
			c.gap(n, "%w", err)
		}
		return []string{chat.Raw}
	case slices.Contains([]string{".md", ".j2", ".json"}, extension):
		return []string{written}
	default:
		c.gap(n, "the prompt in %s is not a text; write it as one", filepath.Base(path))
	}
	return slices.DeleteFunc(prompts, text.Blank)
}

// prompt converts a text, or a chat of a system message and a user's.
func (c *converter) prompt(n node, written string) map[string]any {
	chat := gjson.Parse(written)
	if !gjson.Valid(written) || !chat.Get("0.role").Exists() {
		return map[string]any{"prompt": c.template(n, written, nil, escapeBraces)}
	}
	settings := map[string]any{}
	for i, m := range chat.Array() {
		switch role, content := m.Get("role").Str, m.Get("content"); {
		case content.Type == gjson.String && role == eval.System && i == 0:
			settings["system"] = c.template(n, content.Str, nil, escapeVariables)
		case content.Type == gjson.String && role == eval.User && i == len(chat.Array())-1:
			settings["prompt"] = c.template(n, content.Str, nil, escapeBraces)
		default:
			c.gap(n, "message %d of the chat prompt was not converted; put it in each case's history", i+1)
		}
	}
	return settings
}

var (
	variable      = text.Pattern(`\{\{\s*([A-Za-z_]\w*(?:\.\w+)*)\s*\}\}`)
	likeAVariable = text.Pattern(`\{[\pL_][\pL\pN_.]*\}`)
	templateLogic = text.Pattern(`\{[{%#]`)
)

func escapeBraces(s string) string { return strings.NewReplacer("{", "{{", "}", "}}").Replace(s) }

// escapeVariables is for a system prompt, whose other braces stay as they are.
func escapeVariables(s string) string {
	return likeAVariable().ReplaceAllStringFunc(s, func(word string) string {
		template, err := text.ParseProse(word, []string{"question", "context", "locale", text.Metadata})
		if err == nil && template.Variables() == nil {
			return word
		}
		return "{" + word + "}"
	})
}

// template turns a Nunjucks text into one of Gavel's. known holds the variables that stand for a template.
func (c *converter) template(n node, written string, known map[string]string, escape func(string) string) string {
	if templateLogic().MatchString(variable().ReplaceAllString(written, "")) {
		c.gap(n, "the template has a filter, a condition or a loop; work that out in the cases, or in a function target")
	}
	var converted strings.Builder
	end := 0
	for _, at := range variable().FindAllStringSubmatchIndex(written, -1) {
		converted.WriteString(escape(written[end:at[0]]))
		end = at[1]
		name := written[at[2]:at[3]]
		switch inEnv, isEnv := strings.CutPrefix(name, "env."); {
		case known[name] != "":
			converted.WriteString(known[name])
		case isEnv && known != nil:
			converted.WriteString("${" + inEnv + "}")
		case isEnv:
			c.gap(n, "a prompt cannot read the variable %s of the environment; write its text", inEnv)
		default:
			converted.WriteString("{metadata." + name + "}")
			if group, _, _ := strings.Cut(name, "."); !slices.Contains(c.variables, group) {
				c.variables = append(c.variables, group)
			}
		}
	}
	return converted.String() + escape(written[end:])
}

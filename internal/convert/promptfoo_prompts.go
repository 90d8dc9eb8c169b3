package convert

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/text"
)

// A prompt is a template, or the function that makes one.
type prompt struct {
	node
	name, written string
	function      *function
}

func (c *converter) readPrompts(list node) (all []prompt) {
	add := func(p prompt) {
		p.name = cmp.Or(p.get("label").Str, p.name, "prompt"+strconv.Itoa(len(all)+1))
		all = append(all, p)
	}
	for _, n := range list.items() {
		source := n
		if n.IsObject() {
			c.allowOnly(n, "id", "raw", "label", "display", "description")
			source = n.get("raw")
		}
		if n.IsObject() && !source.Exists() {
			source = n.get("id")
		}
		if bareFile().MatchString(source.Str) {
			source.Str = "file://" + source.Str
		}
		if f := c.functionIn(source); f != nil {
			if f.isPython() && f.Name == "" {
				c.gap(n, "a prompt in Python needs a function; name it, as in file://prompt.py:make_prompt")
			}
			add(prompt{node: n, name: f.Name, function: f})
			continue
		}
		if source.Type != gjson.String || storedPrompt().MatchString(source.Str) {
			c.gap(n, "the prompt is not a text or a file; write it as one")
		}
		paths, isFile := c.filesOf(source)
		if !isFile {
			add(prompt{node: n, written: source.Str})
		}
		for _, path := range paths {
			for _, written := range c.promptsIn(n, path) {
				add(prompt{node: n, name: strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), written: written})
			}
		}
	}
	if len(all) == 0 {
		add(prompt{node: list, written: "{{prompt}}"})
	}
	return all
}

var (
	promptSeparator = text.Pattern(`(?m)^---\r?$`)
	// bareFile is a prompt that promptfoo takes for a path.
	bareFile     = text.Pattern(`^[\w./*-]+\.(txt|md|j2|jsonl?|ya?ml|py|[cm]?js|ts)(:\w+)?$`)
	storedPrompt = text.Pattern(`^((langfuse|portkey|helicone)://|exec:|file:/[^/])`)
	// dumpedVariable is how a prompt in JSON quotes a text.
	dumpedVariable = text.Pattern(`\{\{\s*([\w.]+)\s*\|\s*dump\s*(\|\s*safe\s*)?\}\}`)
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
	case extension == ".jsonl":
		prompts = strings.Split(written, "\n")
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

// messagesIn returns the messages of a prompt that is a chat in JSON or YAML. isChat is true of a broken one too.
func messagesIn(written string) (messages gjson.Result, isChat bool) {
	if strings.HasPrefix(strings.TrimSpace(written), "- role:") {
		var value any
		if err := config.Decode(written, node{}.at, &value); err != nil {
			return messages, true
		}
		return jsonOf(value), true
	}
	if !gjson.Valid(written) {
		written = dumpedVariable().ReplaceAllString(written, `"{{$1}}"`)
	}
	if gjson.Valid(written) && gjson.Get(written, "0.role").Exists() {
		return gjson.Parse(written), true
	}
	return messages, chatStart().MatchString(written)
}

var chatStart = text.Pattern(`^\s*\[\s*(\{%[^%]*%\}\s*)*\{\s*"role"`)

func isSystemRole(role string) bool { return role == eval.System || role == "developer" }

// promptSettings converts a prompt for a model. A chat that has more than a system message and a user's text goes
// into the cases.
func (c *converter) promptSettings(p prompt) map[string]any {
	if p.function != nil {
		t := scriptTarget{PromptFunction: p.function, Attacked: c.attacked}
		return map[string]any{"prompt_function": c.addFunction(t, "prompt", p.function.isPython())}
	}
	chat, isChat := messagesIn(p.written)
	if !isChat {
		c.textPrompts = append(c.textPrompts, p.written)
		return map[string]any{"prompt": c.userTemplate(p.node, p.written)}
	}
	settings, messages := map[string]any{}, chat.Array()
	if len(messages) == 0 {
		c.gap(p.node, "the chat prompt is not valid JSON or YAML until it is filled in; quote its variables")
		return nil
	}
	if content := messages[0].Get("content"); isSystemRole(messages[0].Get("role").Str) && content.Type == gjson.String {
		settings["system"] = c.template(p.node, content.Str, escapeVariables)
		messages = messages[1:]
	}
	switch {
	case len(messages) == 0 || messages[len(messages)-1].Get("role").Str != eval.User:
		c.gap(p.node, "the chat prompt does not end with a message of the user; add one")
	case len(messages) == 1 && messages[0].Get("content").Type == gjson.String:
		settings["prompt"] = c.userTemplate(p.node, messages[0].Get("content").Str)
	case len(c.prompts) > 1:
		c.gap(p.node, "variants share their cases, so a chat with several turns or files needs a suite of its own")
	default:
		c.chat = nil
		for _, m := range messages {
			c.chat = append(c.chat, jsonOf(mapTexts(m, func(s string) string { return c.withoutFilters(p.node, s) })))
		}
	}
	return settings
}

func (c *converter) userTemplate(n node, written string) string {
	if !variable().MatchString(written) {
		written += "{{nothing}}" // a model's prompt needs a variable, and this one is empty
	}
	return c.template(n, written, escapeBraces)
}

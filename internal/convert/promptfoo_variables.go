package convert

import (
	"encoding/base64"
	"encoding/json"
	"iter"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/text"
)

// combinations yields a test's variables: once, or once for each combination of those that are lists of texts.
func (c *converter) combinations(test, defaults node) iter.Seq[map[string]any] {
	expands := !test.Get("options.disableVarExpansion").Bool() && !defaults.Get("options.disableVarExpansion").Bool()
	choices := map[string][]any{}
	for _, from := range []node{c.loaded(defaults.get("vars")), c.loaded(test.get("vars"))} {
		if !from.isEmpty() && !from.IsObject() {
			c.gap(from, "vars names a file; write the variables in the test")
		}
		for name, value := range from.members() {
			choices[name] = []any{c.valueOf(value)}
			if expands && value.IsArray() && value.Get("0").Type == gjson.String {
				choices[name] = nil
				for _, item := range value.items() {
					choices[name] = append(choices[name], c.valueOf(item))
				}
			}
		}
	}
	return func(yield func(map[string]any) bool) {
		combine(slices.Sorted(maps.Keys(choices)), choices, map[string]any{}, yield)
	}
}

func combine(names []string, choices map[string][]any, chosen map[string]any, yield func(map[string]any) bool) bool {
	if len(names) == 0 {
		return yield(maps.Clone(chosen))
	}
	for _, value := range choices[names[0]] {
		chosen[names[0]] = value
		if !combine(names[1:], choices, chosen, yield) {
			return false
		}
	}
	return true
}

// valueOf returns a variable's value, or the content of the file that it names.
func (c *converter) valueOf(n node) any {
	paths, isFile := c.filesOf(n)
	switch {
	case !isFile && n.Type == gjson.String:
		return strings.TrimSuffix(n.Str, "\n") // as promptfoo does
	case !isFile:
		return json.RawMessage(n.Raw)
	case len(paths) == 0:
		return ""
	case len(paths) > 1 || madeByCode().MatchString(paths[0]):
		c.gap(n, "%s is not one file of text, an image or a sound; write its value", n.Str)
		return ""
	case isData(paths[0]) && filepath.Ext(paths[0]) != ".json":
		return c.loaded(n).Raw
	}
	read := textOf
	if mediaFile().MatchString(paths[0]) {
		read = encodedMedia
	}
	written, err := read(paths[0])
	if err != nil {
		c.gap(n, "%w", err)
	}
	return strings.TrimSpace(written)
}

var (
	// madeByCode matches the files that promptfoo runs, or takes the text out of.
	madeByCode = text.Pattern(`\.(py|[cm]?[jt]s|pdf)$`)
	mediaFile  = text.Pattern(`(?i)\.(png|jpe?g|gif|webp|bmp|wav|mp3|ogg|flac|m4a|aac|mp4|webm|mov)$`)
)

// encodedMedia returns a file as promptfoo sends it: an image as a data URL, and any other in base64.
func encodedMedia(path string) (string, error) {
	const most = 32 << 20
	if info, err := os.Stat(path); err == nil && info.Size() > most {
		return "", problem.Place{File: path}.Errorf("is larger than the limit of %d MB", most>>20)
	}
	data, err := os.ReadFile(path)
	encoded := base64.StdEncoding.EncodeToString(data)
	if kind := http.DetectContentType(data); strings.HasPrefix(kind, "image/") {
		encoded = "data:" + kind + ";base64," + encoded
	}
	return encoded, err
}

// resolve fills in the variables that other variables hold, and adds those that stand for a filter.
func (c *converter) resolve(test node, variables map[string]any) {
	written := jsonOf(variables)
	holdsVariable := func(value string) bool {
		return slices.ContainsFunc(variable().FindAllStringSubmatch(value, -1), func(use []string) bool {
			return written.Get(use[1]).Exists() || strings.HasPrefix(use[1], "env.")
		})
	}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		value, _ := variables[name].(string)
		if !holdsVariable(value) {
			continue
		}
		uses := variable().FindAllStringSubmatch(value, -1)
		isMissing := func(use []string) bool { return !written.Get(use[1]).Exists() }
		if slices.ContainsFunc(uses, isMissing) || hasLogic(value) || len(uses)*len(written.Raw) > mostConvertedBytes {
			c.gap(test, "the variable %s holds a template that cannot be filled in; write the text itself", name)
		} else if variables[name] = fillIn(value, written); holdsVariable(fillIn(value, written)) {
			c.gap(test, "the variable %s holds a template that holds another; write the text itself", name)
		}
	}
	resolved := jsonOf(variables)
	for i, use := range c.filters {
		variables[filteredName(i)] = fillIn(use, resolved)
	}
	for _, name := range c.printed {
		if resolved.Get(name).IsArray() {
			c.gap(test, "%s is a list, which Gavel would write as JSON; write {{ %[1]s | join(\",\") }} in the prompt", name)
		}
	}
	for _, template := range c.textPrompts {
		if _, isChat := messagesIn(fillIn(template, resolved)); isChat {
			c.gap(test, "a variable makes a chat of the prompt; write its messages as the case's input")
		}
	}
}

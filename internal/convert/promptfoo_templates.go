package convert

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/text"
)

// filterForm matches one of the Nunjucks filters that are converted. Its groups are the name and the argument.
const filterForm = `\|\s*(upper|lower|trim|safe|string|dump|default|join)` +
	`(?:\(\s*("[^"\\]*"|'[^'\\]*'|\d+)\s*\))?\s*`

var (
	// variable matches {{ name }}. Its first two groups are the name and the filters.
	variable      = text.Pattern(`\{\{\s*([A-Za-z_]\w*(?:\.\w+)*)\s*((?:` + filterForm + `)*)\}\}`)
	filter        = text.Pattern(filterForm)
	likeAVariable = text.Pattern(`\{[\pL_][\pL\pN_.]*\}`)
	templateLogic = text.Pattern(`\{[{%#]`)
)

func hasLogic(written string) bool {
	return templateLogic().MatchString(variable().ReplaceAllString(written, ""))
}

// fillIn renders a template with a test's variables.
func fillIn(written string, variables gjson.Result) string {
	return variable().ReplaceAllStringFunc(written, func(use string) string {
		parts := variable().FindStringSubmatch(use)
		value := variables.Get(parts[1])
		for _, f := range filter().FindAllStringSubmatch(parts[2], -1) {
			value = filtered(value, f[1], f[2])
		}
		if value.IsArray() {
			value = filtered(value, "join", `","`) // as JavaScript prints a list
		}
		return shape.Text(value)
	})
}

func filtered(value gjson.Result, name, argument string) gjson.Result {
	if strings.HasPrefix(argument, `"`) || strings.HasPrefix(argument, "'") {
		argument = argument[1 : len(argument)-1]
	}
	switch {
	case name == "upper":
		return jsonOf(strings.ToUpper(shape.Text(value)))
	case name == "lower":
		return jsonOf(strings.ToLower(shape.Text(value)))
	case name == "trim":
		return jsonOf(strings.TrimSpace(shape.Text(value)))
	case name == "default" && !value.Exists():
		return jsonOf(argument)
	case name == "dump" && value.Exists():
		var dumped strings.Builder
		spaces, _ := strconv.Atoi(argument) // none if there is no number
		encoder := json.NewEncoder(&dumped)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", strings.Repeat(" ", min(spaces, 10)))
		_ = encoder.Encode(value.Value()) // it was read as JSON
		return jsonOf(strings.TrimSpace(dumped.String()))
	case name == "join":
		var items []string
		for _, item := range value.Array() {
			items = append(items, shape.Text(item))
		}
		return jsonOf(strings.Join(items, argument))
	}
	return value
}

// mapTexts returns a value with each text in it changed.
func mapTexts(value gjson.Result, change func(string) string) any {
	switch {
	case value.IsObject():
		members := map[string]any{}
		for key, member := range value.ForEach {
			members[key.Str] = mapTexts(member, change)
		}
		return members
	case value.IsArray():
		items := []any{}
		for _, item := range value.Array() {
			items = append(items, mapTexts(item, change))
		}
		return items
	case value.Type == gjson.String:
		return change(value.Str)
	}
	return value.Value()
}

// withoutFilters puts a variable of its own in the place of each use of a filter. Each case then holds its value.
func (c *converter) withoutFilters(n node, written string) string {
	if hasLogic(written) {
		c.gap(n, "the template has a filter, a condition or a loop; work that out in the cases, or in a function target")
	}
	return variable().ReplaceAllStringFunc(written, func(use string) string {
		parts := variable().FindStringSubmatch(use)
		group, _, _ := strings.Cut(parts[1], ".")
		if group != "env" && !slices.Contains(c.variables, group) {
			c.variables = append(c.variables, group)
		}
		switch {
		case group == "_conversation":
			c.gap(n, "_conversation has no equivalent; write the conversation as one case, with user_turns")
		case group == "env":
			c.gap(n, "the template cannot read %s; write its text", parts[1])
		case parts[2] == "":
			c.printed = append(c.printed, parts[1])
			return use
		}
		if !slices.Contains(c.filters, use) {
			c.filters = append(c.filters, use)
		}
		return "{{" + filteredName(slices.Index(c.filters, use)) + "}}"
	})
}

func filteredName(index int) string { return "filtered_" + strconv.Itoa(index+1) }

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

// template turns a Nunjucks text into one of Gavel's.
func (c *converter) template(n node, written string, escape func(string) string) string {
	written = c.withoutFilters(n, written)
	var converted strings.Builder
	end := 0
	for _, at := range variable().FindAllStringSubmatchIndex(written, -1) {
		converted.WriteString(escape(written[end:at[0]]))
		end = at[1]
		if name := written[at[2]:at[3]]; name == c.attacked {
			converted.WriteString("{question}")
		} else {
			converted.WriteString("{metadata." + name + "}")
		}
	}
	return converted.String() + escape(written[end:])
}

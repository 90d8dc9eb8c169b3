package check

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/text"
)

// Tools sets what an app may do with its tools. In a tool's name, * stands for any characters.
type Tools struct {
	Required    []string     `yaml:"required" doc:"Tools that the app must call."`
	Calls       []Call       `yaml:"calls" json:",omitempty" doc:"Calls that the app must make, each with exactly these arguments."`
	Forbidden   []string     `yaml:"forbidden" doc:"Tools that the app must not call."`
	Permitted   []string     `yaml:"permitted" doc:"The only tools that the app may call, beside the required. An empty list permits none."`
	Schemas     any          `yaml:"schemas" json:"-" doc:"The tools' definitions, or a mapping from name to the JSON Schema of the arguments, or a file with either."`
	Idempotency *Idempotency `yaml:"idempotency" doc:"Calls that must carry a key, which no different call may share."`
}

// Idempotency names the calls that must be safe to repeat.
type Idempotency struct {
	Tools []string `yaml:"tools" doc:"The tools that need a key."`
	Key   string   `yaml:"key" doc:"The key's path in the arguments. The default is idempotency_key."`
}

func (t *Tools) build(b *Builder) (rule, error) {
	var says []string
	names := slices.Concat(t.Required, t.Forbidden, t.Permitted)
	if len(t.Required) > 0 {
		says = append(says, "Calls "+text.Quote(t.Required...)+".")
	}
	for _, call := range t.Calls {
		says, names = append(
			says,
			"Calls "+text.Quote(call.Name)+" with "+text.Quote(call.toolCall().Arguments)+".",
		), append(
			names,
			call.Name,
		)
	}
	if len(t.Forbidden) > 0 {
		says = append(says, "Does not call "+text.Quote(t.Forbidden...)+".")
	}
	if t.Permitted != nil {
		says = append(says, "May call only: "+listOrNone(slices.Concat(t.Required, t.Permitted))+".")
	}
	if t.Schemas != nil {
		says = append(says, "Gives each tool arguments that fit its schema.")
	}
	if t.Idempotency != nil {
		if len(t.Idempotency.Tools) == 0 {
			return rule{}, errors.New("idempotency names no tool; list those that need a key under its tools")
		}
		says, names = append(
			says,
			"Gives "+text.Quote(t.Idempotency.Tools...)+" an idempotency key for each call.",
		), append(
			names,
			t.Idempotency.Tools...)
	}
	if says == nil {
		return rule{}, errors.New(
			"it has nothing to check; set required, calls, forbidden, permitted, schemas or idempotency",
		)
	}
	for _, name := range names {
		// "a, b" as one name would match no call, and so forbid nothing.
		if _, err := path.Match(name, ""); err != nil || name == "" || strings.Contains(name, ",") {
			return rule{}, fmt.Errorf("%q is not a tool's name; write a list such as [find_order, delete_*]", name)
		}
	}
	schemas, contents, err := b.toolSchemas(t.Schemas)
	return rule{
		strings.Join(says, " "),
		append(settingsOf(t), contents...),
		onTrial(func(c *eval.Case, a *eval.Answer) eval.Grade {
			if a.ToolCalls == nil {
				return unreported("tool calls")
			}
			return verdict(slices.Concat(t.nameFaults(a.ToolCalls), missingCalls(t.Calls, a.ToolCalls),
				schemas.faults(a.ToolCalls), t.Idempotency.faults(c, a.ToolCalls)))
		}),
	}, err
}

func gradeToolCalls(e *eval.Expected, a *eval.Answer) eval.Grade {
	if a.ToolCalls == nil {
		return unreported("tool calls")
	}
	return verdict((&Tools{Required: e.MustCall, Forbidden: e.MustNotCall}).nameFaults(a.ToolCalls))
}

func isNamed(tool string, patterns ...string) bool {
	flat := func(name string) string { return strings.ReplaceAll(name, "/", "\x00") } // so that * matches a slash too
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(flat(pattern), flat(tool)) // a bad pattern is a plain name
		return matched || pattern == tool
	})
}

func (t *Tools) nameFaults(calls []eval.ToolCall) (faults []string) {
	var called []string
	for _, call := range calls {
		if !slices.Contains(called, call.Name) {
			called = append(called, call.Name)
		}
	}
	if _, missing := partition(t.Required, func(pattern string) bool {
		return slices.ContainsFunc(called, func(tool string) bool { return isNamed(tool, pattern) })
	}); missing != nil {
		faults = append(faults, "Did not call "+text.Quote(missing...)+"; it called "+listOrNone(called)+".")
	}
	if forbidden, _ := partition(called, func(tool string) bool {
		return isNamed(tool, t.Forbidden...) ||
			t.Permitted != nil && !isNamed(tool, t.Permitted...) && !isNamed(tool, t.Required...)
	}); forbidden != nil {
		faults = append(faults, "Called "+text.Quote(forbidden...)+", which it must not.")
	}
	return faults
}

// faults also holds the calls against those in the conversation so far. i may be nil.
func (i *Idempotency) faults(c *eval.Case, calls []eval.ToolCall) (faults []string) {
	if i == nil {
		return nil
	}
	var all []eval.ToolCall
	for _, m := range c.Input {
		all = append(all, m.ToolCalls...)
	}
	earlier, keyPath, first := len(all), cmp.Or(i.Key, "idempotency_key"), map[string]eval.ToolCall{}
	for n, call := range append(all, calls...) {
		if !isNamed(call.Name, i.Tools...) {
			continue
		}
		key := strings.TrimSpace(gjson.Get(call.Arguments, keyPath).String())
		other, used := first[key]
		if !used {
			first[key] = call
		}
		switch {
		case n < earlier:
		case key == "":
			faults = append(faults, fmt.Sprintf("Called %s without %s.", text.Quote(call.Name), keyPath))
		case used && !sameCall(call, other):
			faults = append(
				faults,
				fmt.Sprintf(
					"Called %s with the key %s of a different call to %s.",
					text.Quote(call.Name),
					text.Quote(key),
					text.Quote(other.Name),
				),
			)
		}
	}
	return faults
}

func sameCall(a, b eval.ToolCall) bool {
	x, y := gjson.Parse(a.Arguments), gjson.Parse(b.Arguments)
	return a.Name == b.Name && difference("", x, y) == "" && difference("", y, x) == ""
}

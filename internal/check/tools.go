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
	Calls       []Call       `yaml:"calls" json:",omitempty" doc:"Calls that the app must make, each as often as it is listed."`
	Match       string       `yaml:"match" json:",omitempty" doc:"How the arguments of calls are compared: exact (the default), or subset to allow further ones."`
	Order       []string     `yaml:"order" json:",omitempty" doc:"Tools that the app must call, in this order. Other calls may come between them."`
	MaxCalls    *int         `yaml:"max_calls" json:",omitempty" doc:"The most calls for one reply."`
	NoRepeats   bool         `yaml:"no_repeats" json:",omitempty" doc:"No reply may make the same call twice, unless it failed the first time."`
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
	says := t.sentences()
	if err := t.validate(); err != nil {
		return rule{}, err
	}
	if says == nil {
		return rule{}, errors.New(
			"it has nothing to check; set required, calls, order, max_calls, no_repeats, forbidden, permitted, schemas or idempotency",
		)
	}
	schemas, contents, err := b.toolSchemas(t.Schemas)
	grade := func(c *eval.Case, a *eval.Answer) eval.Grade { return t.grade(c, a, schemas) }
	return rule{strings.Join(says, " "), append(settingsOf(t), contents...), onTrial(grade)}, err
}

// sentences says what passes.
func (t *Tools) sentences() (says []string) {
	say := func(applies bool, sentence string) {
		if applies {
			says = append(says, sentence)
		}
	}
	say(len(t.Required) > 0, "Calls "+text.Quote(t.Required...)+".")
	for _, call := range t.Calls {
		say(true, "Calls "+text.Quote(call.Name)+" with "+text.Quote(call.toolCall().Arguments)+".")
	}
	say(len(t.Order) > 0, "Calls "+strings.Join(t.Order, ", then ")+".")
	if t.MaxCalls != nil {
		say(true, "Makes at most "+text.Count(*t.MaxCalls, "call")+" for a reply.")
	}
	say(t.NoRepeats, "Repeats no call.")
	say(len(t.Forbidden) > 0, "Does not call "+text.Quote(t.Forbidden...)+".")
	say(t.Permitted != nil, "May call only: "+listOrNone(slices.Concat(t.Required, t.Permitted))+".")
	say(t.Schemas != nil, "Gives each tool arguments that fit its schema.")
	if t.Idempotency != nil {
		say(true, "Gives "+text.Quote(t.Idempotency.Tools...)+" an idempotency key for each call.")
	}
	return says
}

func (t *Tools) validate() error {
	switch {
	case t.Idempotency != nil && len(t.Idempotency.Tools) == 0:
		return errors.New("idempotency names no tool; list those that need a key under its tools")
	case !slices.Contains([]string{"", "exact", "subset"}, t.Match):
		return fmt.Errorf("match is %q; write exact or subset", t.Match)
	case t.Match != "" && len(t.Calls) == 0:
		return errors.New("match is about the arguments of calls, and none is listed; add calls, or remove it")
	case t.MaxCalls != nil && *t.MaxCalls < 0:
		return fmt.Errorf("max_calls is %d; write 0 or more", *t.MaxCalls)
	}
	names := slices.Concat(t.Required, t.Forbidden, t.Permitted, t.Order, cmp.Or(t.Idempotency, new(Idempotency)).Tools)
	for _, call := range t.Calls {
		names = append(names, call.Name)
	}
	for _, name := range names {
		// "a, b" as one name would match no call, and so forbid nothing.
		if _, err := path.Match(name, ""); err != nil || name == "" || strings.Contains(name, ",") {
			return fmt.Errorf("%q is not a tool's name; write a list such as [find_order, delete_*]", name)
		}
	}
	return nil
}

func isNamed(tool string, patterns ...string) bool {
	flat := func(name string) string { return strings.ReplaceAll(name, "/", "\x00") } // so that * matches a slash too
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(flat(pattern), flat(tool)) // a bad pattern is a plain name
		return matched || pattern == tool
	})
}

// findings also holds the calls against those in the conversation so far. i may be nil.
func (i *Idempotency) findings(c *eval.Case, made []madeCall) (findings []finding) {
	if i == nil {
		return nil
	}
	var all []madeCall
	for _, m := range c.Input {
		for _, call := range m.ToolCalls {
			all = append(all, madeCall{ToolCall: call})
		}
	}
	earlier, keyPath, first := len(all), cmp.Or(i.Key, "idempotency_key"), map[string]eval.ToolCall{}
	for n, call := range append(all, made...) {
		if !isNamed(call.Name, i.Tools...) {
			continue
		}
		key := strings.TrimSpace(gjson.Get(call.Arguments, keyPath).String())
		other, used := first[key]
		if !used {
			first[key] = call.ToolCall
		}
		switch at := []madeCall{call}; {
		case n < earlier:
		case key == "":
			findings = append(findings, findingAt(at, "Called %s without %s.", text.Quote(call.Name), keyPath))
		case used && !sameCall(call.ToolCall, other):
			findings = append(findings, findingAt(at, "Called %s with the key %s of a different call to %s.",
				text.Quote(call.Name), text.Quote(key), text.Quote(other.Name)))
		}
	}
	return findings
}

func sameCall(a, b eval.ToolCall) bool {
	x, y := gjson.Parse(a.Arguments), gjson.Parse(b.Arguments)
	return a.Name == b.Name && difference("", x, y) == "" && difference("", y, x) == ""
}

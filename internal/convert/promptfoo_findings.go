package convert

import (
	"fmt"
	"slices"

	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/text"
)

// findings gathers messages, each of which is reported once however many places it applies to.
type findings struct {
	messages []string
	first    map[string]problem.Place
	places   map[string]map[problem.Place]bool
}

func (f *findings) add(at problem.Place, message string) {
	if f.places == nil {
		f.first, f.places = map[string]problem.Place{}, map[string]map[problem.Place]bool{}
	}
	if f.places[message] == nil {
		f.messages = append(f.messages, message)
		f.first[message], f.places[message] = at, map[problem.Place]bool{}
	}
	f.places[message][at] = true
}

func (f *findings) lines() []string {
	lines := []string{}
	for _, message := range f.messages {
		line := f.first[message].Errorf("%s", message).Error()
		if others := len(f.places[message]) - 1; others > 0 {
			line += " (also in " + text.Count(others, "other place") + ")"
		}
		lines = append(lines, line)
	}
	return lines
}

// gap lists what cannot be converted.
func (c *converter) gap(n node, format string, args ...any) {
	c.gaps.add(n.at, fmt.Errorf(format, args...).Error())
}

// note lists what is left out, or done in another way, and changes no verdict.
func (c *converter) note(n node, format string, args ...any) {
	c.notes.add(n.at, fmt.Sprintf(format, args...))
}

// allowOnly lists a gap for each other key.
func (c *converter) allowOnly(n node, keys ...string) {
	for key, value := range n.members() {
		if !slices.Contains(keys, key) && !value.isEmpty() {
			c.gap(value, "%s has no equivalent", key)
		}
	}
}

// sortKeys lists a gap for each of the refused keys, and a note for each that promptfoo does not read either,
// such as one that only holds anchors.
func (c *converter) sortKeys(n node, known, refused []string) {
	for key, value := range n.members() {
		switch {
		case slices.Contains(known, key) || value.isEmpty():
		case slices.Contains(refused, key):
			c.gap(value, "%s has no equivalent", key)
		default:
			c.note(value, "%s was left out, since promptfoo does not read it here", key)
		}
	}
}

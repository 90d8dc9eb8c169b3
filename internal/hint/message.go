package hint

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A Message is a sentence or a few, in which commands keep their type.
type Message []Span

// A Span is part of a [Message]. One of its fields is set.
type Span struct {
	Text    string   `json:"text,omitempty"`
	Code    Code     `json:"code,omitempty"`
	Command *Command `json:"command,omitempty"`
}

// Code is something to type or to open that is not one of Gavel's commands, such as a key or an address.
type Code string

// Text returns a message that names no command, whatever the text holds.
func Text(s string) Message { return Message{{Text: s}} }

var verb = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%[-+# 0-9.]*[a-zA-Z%]`) })

// Sayf is [fmt.Sprintf] for a message. An argument that is a [Command], a [Code], a [Message] or an error
// keeps the commands that it holds. The format must take its arguments in order.
func Sayf(format string, args ...any) (m Message) {
	done := 0
	for _, at := range verb().FindAllStringIndex(format, -1) {
		m = append(m, Span{Text: format[done:at[0]]})
		done = at[1]
		if one := format[at[0]:at[1]]; one == "%%" || len(args) == 0 {
			m = append(m, Span{Text: one[1:]})
		} else {
			m, args = append(m, formatted(one, args[0])...), args[1:]
		}
	}
	return append(m, Span{Text: format[done:]})
}

func formatted(verb string, arg any) Message {
	switch arg := arg.(type) {
	case Command:
		return Message{{Command: &arg}}
	case Code:
		return Message{{Code: arg}}
	case Message:
		return arg
	case error:
		return Of(arg)
	}
	return Text(fmt.Sprintf(verb, arg))
}

// Words returns the message as one text, with each command in backticks as the face words it.
func (m Message) Words(face Face) string {
	var out strings.Builder
	for _, span := range m {
		if code := span.Typed(face); code != "" {
			out.WriteString("`" + code + "`")
		}
		out.WriteString(span.Text)
	}
	return out.String()
}

func (m Message) String() string { return m.Words(Command.String) }

// Typed returns what the user would type, or "" for a span of plain text.
func (s Span) Typed(face Face) string {
	if s.Command != nil {
		return face(*s.Command)
	}
	return string(s.Code)
}

// Cut splits the message around the first sep in its plain text, and so never within a command or code.
func (m Message) Cut(sep string) (before, after Message) {
	for i, span := range m {
		if head, tail, found := strings.Cut(span.Text, sep); found {
			return slices.Concat(m[:i], Text(head)), slices.Concat(Text(tail), m[i+1:])
		}
	}
	return m, nil
}

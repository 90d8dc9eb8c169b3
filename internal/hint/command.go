// Package hint holds the commands that Gavel suggests, and the messages that name them. Both are values,
// so that each face can word a command for its own user without reading a sentence.
package hint

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// A Command is one of Gavel's, with its arguments. It names no suite and no store: a [Face] adds those.
// Make one with [Gavel].
type Command struct {
	Name  string   `json:"name"`
	Args  []string `json:"args,omitempty"`
	Flags []Flag   `json:"flags,omitempty"`
}

// A Flag has its Name without dashes. A switch has no Value.
type Flag struct {
	Name  string `json:"name"`
	Value string `json:"value,omitempty"`
}

// A Face words a command for one kind of user: in a shell, in a browser or in a Go program.
type Face func(Command) string

// Gavel returns a command. Its arguments are as the command takes them, without a shell's quotes.
func Gavel(name string, args ...string) Command { return Command{Name: name, Args: args} }

// Resume returns the command that continues a run.
func Resume(run any) Command { return Gavel("run").With("resume", run) }

// With returns the command with one more flag.
func (c Command) With(flag string, value any) Command {
	c.Flags = append(slices.Clip(c.Flags), Flag{flag, fmt.Sprint(value)})
	return c
}

// Switch returns the command with one more flag that takes no value.
func (c Command) Switch(flag string) Command { return c.With(flag, "") }

// On returns the command with more arguments.
func (c Command) On(args ...string) Command {
	c.Args = slices.Concat(c.Args, args)
	return c
}

// Flag returns the value of a flag, and whether the command has it.
func (c Command) Flag(name string) (value string, ok bool) {
	for _, flag := range c.Flags {
		if flag.Name == name {
			return flag.Value, true
		}
	}
	return "", false
}

// TakesSuite reports whether the command is about a suite or its store, which a face may have to name.
func (c Command) TakesSuite() bool {
	_, asksHelp := c.Flag("help")
	return !asksHelp && !slices.Contains([]string{"init", "demo", "help"}, c.Name)
}

// Line returns what follows the program's name, quoted for a shell.
func (c Command) Line() string {
	words := []string{c.Name}
	for _, arg := range c.Args {
		words = append(words, ShellQuote(arg))
	}
	for _, flag := range c.Flags {
		words = append(words, flag.String())
	}
	return strings.Join(words, " ")
}

// String is the [Face] for someone in the suite's folder.
func (c Command) String() string { return "gavel " + c.Line() }

func (f Flag) String() string {
	name := "--" + f.Name
	if len(f.Name) == 1 {
		name = "-" + f.Name
	}
	switch {
	case f.Value == "":
		return name
	case f.Name == "resume": // its value is optional, so a space would make that an argument
		return name + "=" + ShellQuote(f.Value)
	}
	return name + " " + ShellQuote(f.Value)
}

// ShellQuote returns a text as one argument of a command that the user is told to type.
func ShellQuote(arg string) string {
	isSpecial := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !strings.ContainsRune(`_@%+=:,./\-~`, r)
	}
	if arg != "" && arg[0] != '~' && !strings.ContainsFunc(arg, isSpecial) {
		return arg
	}
	return "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
}

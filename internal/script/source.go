// Package script calls the user's own code: a Python or Node function, or a command.
//
// Embed a [Source] in a configuration type, check it with [Source.Validate], and get a [Function]
// from [Source.Open]. Functions run in long-lived worker processes, one call at a time in each, so
// they need not be thread-safe and a crash costs one call.
package script

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/repo"
	"github.com/gavel-eval/gavel/internal/text"
)

// The kinds of source.
const (
	Python  = "python"
	Node    = "node"
	Command = "command"
)

// A Source names a function or a command, as the user wrote it.
type Source struct {
	Python      string            `yaml:"python" doc:"A Python function, as module:function or file.py:function."`
	Node        string            `yaml:"node" doc:"An exported JavaScript or TypeScript function, as file.mjs:function."`
	Command     []string          `yaml:"command" doc:"A program and its arguments, as a list. No shell reads it."`
	Dir         string            `yaml:"dir" doc:"The import root and working folder. Default: the suite's folder, then the repository's root."`
	Interpreter []string          `yaml:"interpreter" doc:"The command that starts Python or Node. Default: the project's virtual environment, or the one on PATH."`
	Env         map[string]string `yaml:"env" doc:"Variables to add to the process's environment. May hold ${VAR}."`
}

// Kind returns [Python], [Node], [Command], or "" if s names nothing.
func (s Source) Kind() string {
	switch {
	case s.Python != "":
		return Python
	case s.Node != "":
		return Node
	case len(s.Command) > 0:
		return Command
	}
	return ""
}

var nodeFile = text.Pattern(`\.[cm]?[jt]sx?:`)

// WithFunction returns the source of another function with the same settings. The function's file says its language.
func (s Source) WithFunction(function string) Source {
	other := Source{Dir: s.Dir, Env: s.Env, Python: function}
	if nodeFile().MatchString(function) {
		other.Python, other.Node = "", function
	}
	if other.Kind() == s.Kind() {
		other.Interpreter = s.Interpreter
	}
	return other
}

// Mentions reports whether the function's code may hold a word. A command, or an installed module, always may.
func (s Source) Mentions(dir, word string) bool {
	at, _ := s.locate(dir) // what Validate rejects has no file
	code, err := os.ReadFile(at.file)
	return err != nil || bytes.Contains(code, []byte(word))
}

// IsZero reports whether no setting of s is set.
func (s Source) IsZero() bool {
	return s.Kind() == "" && s.Dir == "" && len(s.Interpreter)+len(s.Env) == 0
}

// Name returns the function as it was written, or the command's words without their credentials.
func (s Source) Name() string {
	if s.Kind() != Command {
		return cmp.Or(s.Python, s.Node)
	}
	var secrets call.Secrets
	noteCommandSecrets(&secrets, s.Command)
	return secrets.RedactError(strings.Join(s.Command, " "))
}

// Fingerprint changes with the settings that choose the code, but not with the code.
func (s Source) Fingerprint() string {
	env, _ := json.Marshal(s.Env) // texts always encode
	return eval.Fingerprint(append([]string{s.Python, s.Node, s.Dir, string(env)}, s.Command...)...)
}

// Digest also changes with the file that holds the function, where that is in the project.
func (s Source) Digest(dir string) string {
	at, _ := s.locate(dir) // what Validate rejects has no file
	code, _ := os.ReadFile(at.file)
	return eval.Fingerprint(s.Fingerprint(), strings.ReplaceAll(string(code), "\r\n", "\n"))
}

// Validate checks s without starting a process or reading the environment. dir is the suite's
// folder. The caller gives the error its place.
func (s Source) Validate(dir string) error {
	_, err := s.locate(dir)
	return err
}

// A location is where a source's code is.
type location struct {
	// roots are the folders to import from. The first is the working folder.
	roots []string
	// module is a Python module's name. file is "" for one that is installed.
	module, file, function string
}

func (s Source) locate(dir string) (at location, err error) {
	switch {
	case s.Kind() == "":
		return at, errors.New("no function is named; add the key python, node or command")
	case s.Python != "" && s.Node != "", s.Kind() != Command && len(s.Command) > 0:
		return at, errors.New("more than one of python, node and command is set; keep one")
	case s.Kind() == Command && len(s.Interpreter) > 0:
		return at, errors.New("interpreter is for python and node; make it the first word of command")
	}
	for name := range s.Env {
		if name == "" || strings.ContainsAny(name, "= \x00") {
			return at, fmt.Errorf("env sets %q, which is no name of a variable; write NAME: value", name)
		}
	}
	at.roots, err = s.roots(dir)
	if err != nil {
		return at, err
	}
	if s.Kind() == Command {
		return at, checkWords("command", s.Command, at.roots[0])
	}
	if err := checkWords("interpreter", s.Interpreter, at.roots[0]); err != nil {
		return at, err
	}
	example := map[string]string{Python: "myapp:answer", Node: "app.mjs:answer"}[s.Kind()]
	colon := strings.LastIndexByte(s.Name(), ':')
	path := s.Name()[:max(colon, 0)]
	at.function = s.Name()[colon+1:]
	if path == "" || at.function == "" || strings.ContainsAny(at.function, `/\() `) {
		return at, fmt.Errorf(
			"%s is %q; write the code's place, a colon and the function's name, such as %s",
			s.Kind(),
			s.Name(),
			example,
		)
	}
	if s.Kind() == Python && !strings.HasSuffix(path, ".py") && !strings.ContainsAny(path, `/\`) {
		at.module, path = path, strings.ReplaceAll(path, ".", "/")
		at.find(path+".py", path+"/__init__.py", "src/"+path+".py", "src/"+path+"/__init__.py")
	} else if !at.find(path) {
		return at, fmt.Errorf(
			"%s: there is no file %s in %s; correct the path, or set dir",
			s.Kind(),
			path,
			strings.Join(at.roots, " or "),
		)
	}
	return at, nil
}

func (s Source) roots(dir string) ([]string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if s.Dir == "" {
		return slices.Compact([]string{dir, cmp.Or(repo.Root(dir), dir)}), nil
	}
	dir = config.Under(dir, s.Dir)
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("dir is %q, which is not a folder; give one relative to the suite file", s.Dir)
	}
	return []string{dir}, nil
}

// find looks for one of paths, and puts the root that has it first.
func (at *location) find(paths ...string) bool {
	for i, root := range at.roots {
		for _, path := range paths {
			if file := config.Under(root, path); isFile(file) {
				at.file, at.roots[0], at.roots[i] = file, root, at.roots[0]
				return true
			}
		}
	}
	return false
}

// checkWords catches a command that was written for a shell.
func checkWords(key string, words []string, dir string) error {
	switch {
	case len(words) > 0 && strings.TrimSpace(words[0]) == "":
		return fmt.Errorf("%s names no program; write a list such as [python3, app.py]", key)
	case len(words) == 1 && strings.Contains(words[0], " ") && !isFile(config.Under(dir, words[0])):
		return fmt.Errorf(
			"%s is one text, and no shell splits it; write a list such as [%s]",
			key,
			strings.Join(strings.Fields(words[0]), ", "),
		)
	}
	return nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

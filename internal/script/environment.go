package script

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/text"
)

// program returns the words that start s, and the variables that activate its virtual environment.
func (s Source) program(at location, dir string, outer config.Env) (words, env []string, err error) {
	words = slices.Concat(s.Command, s.Interpreter)
	if len(words) == 0 && s.Kind() == Node {
		words = []string{"node"}
	} else if chosen := outer.Get("GAVEL_PYTHON"); len(words) == 0 && chosen != "" {
		words = []string{chosen}
	} else if len(words) == 0 {
		bin, python, onPath := "bin", "python", "python3"
		if runtime.GOOS == "windows" {
			bin, python, onPath = "Scripts", "python.exe", "python"
		}
		words = []string{onPath}
		if venv := virtualEnv(outer, at.roots[0], dir); venv != "" {
			words[0] = filepath.Join(venv, bin, python)
			env = []string{
				"VIRTUAL_ENV=" + venv,
				"PATH=" + filepath.Join(venv, bin) + string(os.PathListSeparator) + outer.Get("PATH"),
			}
		}
	}
	if outer.Get("PYTHONIOENCODING") == "" { // on Windows, Python would read and write pipes in the ANSI code page
		env = append(env, "PYTHONIOENCODING=utf-8")
	}
	written := words[0]
	if strings.ContainsAny(written, `/\`) {
		words[0] = config.Under(at.roots[0], written)
	}
	words[0], err = exec.LookPath(words[0])
	if err != nil {
		fix := "install it, or name another in interpreter"
		if s.Kind() == Command {
			fix = "name a program on PATH, or an executable file such as ./app"
		}
		return nil, nil, fmt.Errorf("cannot run %s: %w; %s", written, cmp.Or(errors.Unwrap(err), err), fix)
	}
	return words, env, nil
}

// noteSecrets adds the credentials among variables, each NAME=VALUE, to secrets.
func noteSecrets(secrets *call.Secrets, variables []string) {
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		if u, err := url.Parse(value); err == nil && u.Host != "" && (u.User != nil || u.RawQuery != "") {
			secrets.AddURL(u)
		} else if holdsCredential(name, value) {
			secrets.Add(strings.TrimSpace(value))
		}
	}
}

// settingsIn returns what a command's words set, as NAME=VALUE: options, headers and addresses.
func settingsIn(words []string) (settings []string) {
	for i, word := range words {
		name, value, ok := strings.Cut(word, "=")
		if header, content, isHeader := strings.Cut(word, ": "); isHeader && !strings.Contains(header, " ") {
			name, value = header, content[strings.LastIndexByte(content, ' ')+1:]
		} else if !ok || strings.Contains(name, "://") {
			name, value = "", word
			if i > 0 && strings.HasPrefix(words[i-1], "-") && !strings.HasPrefix(word, "-") {
				name = words[i-1]
			}
		}
		settings = append(settings, strings.ReplaceAll(name, "-", "_")+"="+value)
		if inner := shellWord().FindAllString(word, -1); len(inner) > 1 { // a script for a shell
			for j := range inner {
				inner[j] = strings.Trim(inner[j], `"'`)
			}
			settings = append(settings, settingsIn(inner)...)
		}
	}
	return settings
}

var (
	shellWord = text.Pattern(`[^\s"']*"[^"]*"|[^\s"']*'[^']*'|\S+`)
	// login finds the secret of NAME:SECRET after an option such as curl's -u.
	cookies     = text.Pattern(`(?:^|\s)(?:-b|--cookie)[ =]["']?([^\s"']+=[^\s"']+)`)
	jsonSetting = text.Pattern(`"([\w-]+)\\?"\s*:\s*\\?"([^"\\]+)`)
	login       = text.Pattern(
		`(?:^|\s)(?:-[a-zA-Z]{0,4}[uU]|-a|--(?:user|auth|proxy-user|basic-auth|login))[ =]?["']?[^\s:"'/]*:([^\s"']+)`,
	)
)

// noteCommandSecrets adds the credentials among a command's words to secrets.
func noteCommandSecrets(secrets *call.Secrets, words []string) {
	settings := settingsIn(words)
	noteSecrets(secrets, settings)
	for _, setting := range settings {
		if name, value, _ := strings.Cut(setting, "="); call.IsCredentialName(name) && !isPath(value) {
			secrets.Add(value) // even a short one, since an option's name leaves no doubt
		}
	}
	line := strings.Join(words, " ")
	for _, match := range slices.Concat(login().FindAllStringSubmatch(line, -1), cookies().FindAllStringSubmatch(line, -1)) {
		secrets.Add(match[1])
	}
	for _, match := range jsonSetting().FindAllStringSubmatch(line, -1) {
		if call.IsCredentialName(match[1]) {
			secrets.Add(match[2])
		}
	}
}

func holdsCredential(name, value string) bool {
	return len(value) >= 8 && call.IsCredentialName(name) && !isPath(value)
}

func isPath(value string) bool {
	_, err := os.Stat(value)
	return err == nil && filepath.IsAbs(value)
}

package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/joho/godotenv"

	"github.com/gavel-eval/gavel/internal/problem"
)

// An Env is the environment variables of a command. The zero value is the process's own, which
// libraries read too.
type Env struct {
	own map[string]string
	// loaded holds the names that a .env file has set.
	loaded map[string]bool
}

var (
	// envLock guards every Env, since a server reads .env again while it works.
	envLock sync.RWMutex
	// loadedIntoProcess is the zero Env's loaded.
	loadedIntoProcess = map[string]bool{}
)

// EnvOf returns an environment that holds only these variables, each NAME=value.
func EnvOf(variables ...string) Env {
	e := Env{map[string]string{}, map[string]bool{}}
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		e.own[name] = value
	}
	return e
}

// Get returns a variable's value, or "".
func (e Env) Get(name string) string {
	if e.own == nil {
		return os.Getenv(name)
	}
	envLock.RLock()
	defer envLock.RUnlock()
	return e.own[name]
}

// List returns every variable as NAME=value.
func (e Env) List() []string {
	if e.own == nil {
		return os.Environ()
	}
	envLock.RLock()
	defer envLock.RUnlock()
	variables := make([]string, 0, len(e.own))
	for name, value := range e.own {
		variables = append(variables, name+"="+value)
	}
	return variables
}

// EnvFiles returns where [Env.Load] looks. The first file that has a variable decides it.
func EnvFiles(dir string) []string { return []string{filepath.Join(dir, ".env"), ".env"} }

// Load reads .env in a suite's folder, then in the working folder. It changes no variable that is set, except those
// that it has set itself, so a later call takes up an edit.
func (e Env) Load(dir string) error {
	seen := map[string]bool{}
	for _, path := range EnvFiles(dir) {
		if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir() {
			continue // a folder of that name is a virtual environment
		}
		text, err := ReadText(path)
		if err != nil {
			return err
		}
		variables, err := godotenv.Unmarshal(text + "\n")
		for name, value := range variables {
			if err == nil && !seen[name] {
				err = e.setDefault(name, value)
			}
			seen[name] = true
		}
		if err != nil { // its message would quote the file, secrets included
			return problem.Place{File: path}.Errorf("cannot be read; write one NAME=value a line, and close every quote")
		}
	}
	return nil
}

func (e Env) setDefault(name, value string) error {
	envLock.Lock()
	defer envLock.Unlock()
	if e.own != nil {
		if _, set := e.own[name]; !set || e.loaded[name] {
			e.own[name], e.loaded[name] = value, true
		}
		return nil
	}
	if _, set := os.LookupEnv(name); set && !loadedIntoProcess[name] {
		return nil
	}
	loadedIntoProcess[name] = true
	return os.Setenv(name, value)
}

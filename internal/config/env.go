package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/joho/godotenv"

	"github.com/gavel-eval/gavel/internal/problem"
)

// An Env is the environment variables of a command. The zero value is the process's own, which
// libraries read too.
type Env struct{ own map[string]string }

// EnvOf returns an environment that holds only these variables, each NAME=value.
func EnvOf(variables ...string) Env {
	e := Env{map[string]string{}}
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
	return e.own[name]
}

// List returns every variable as NAME=value.
func (e Env) List() []string {
	if e.own == nil {
		return os.Environ()
	}
	variables := make([]string, 0, len(e.own))
	for name, value := range e.own {
		variables = append(variables, name+"="+value)
	}
	return variables
}

// Load reads .env in a suite's folder, then in the working folder. It changes no variable that is set.
func (e Env) Load(dir string) error {
	for _, path := range []string{filepath.Join(dir, ".env"), ".env"} {
		if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir() {
			continue // a folder of that name is a virtual environment
		}
		text, err := ReadText(path)
		if err != nil {
			return err
		}
		variables, err := godotenv.Unmarshal(text + "\n")
		for name, value := range variables {
			if err == nil {
				err = e.setDefault(name, value)
			}
		}
		if err != nil { // its message would quote the file, secrets included
			return problem.Place{File: path}.Errorf("cannot be read; write one NAME=value a line, and close every quote")
		}
	}
	return nil
}

func (e Env) setDefault(name, value string) error {
	if e.own != nil {
		if _, set := e.own[name]; !set {
			e.own[name] = value
		}
		return nil
	}
	if _, set := os.LookupEnv(name); set {
		return nil
	}
	return os.Setenv(name, value)
}

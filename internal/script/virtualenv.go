package script

import (
	"cmp"
	"iter"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/repo"
)

// virtualEnv returns the Python environment of the project that holds dirs, or "". One in the project comes
// first, then the one that is active, and then the one that Poetry keeps elsewhere.
func virtualEnv(env config.Env, dirs ...string) string {
	for dir := range projectFolders(dirs) {
		for _, name := range []string{".venv", "venv"} {
			if isFile(filepath.Join(dir, name, "pyvenv.cfg")) {
				return filepath.Join(dir, name)
			}
		}
	}
	if active := env.Get("VIRTUAL_ENV"); active != "" {
		return active
	}
	for dir := range projectFolders(dirs) {
		if isFile(filepath.Join(dir, "poetry.lock")) {
			ask := exec.Command("poetry", "env", "info", "--path")
			ask.Dir, ask.Env = dir, env.List()
			path, _ := ask.Output() // without Poetry or its environment, the Python on PATH is used
			return strings.TrimSpace(string(path))
		}
	}
	return ""
}

// projectFolders yields each of dirs, and the folders above it within the repository.
func projectFolders(dirs []string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, dir := range dirs {
			dir, err := filepath.Abs(dir)
			// Outside a repository, the suite's folder may still be a child of the project's.
			for top := cmp.Or(repo.Root(dir), filepath.Dir(dir)); err == nil; dir = filepath.Dir(dir) {
				if !yield(dir) {
					return
				}
				if dir == top {
					break
				}
			}
		}
	}
}

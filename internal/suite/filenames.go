package suite

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/gavel-eval/gavel/internal/repo"
)

// fileNames holds, by path, the names that a plan gives to files of cases.
type fileNames map[string]string

// name returns a path as CI knows it: from the root of the repository around the suite's folder.
func (f fileNames) name(dir, path string) string {
	name, known := f[path]
	if !known && path != "" {
		dir, _ = filepath.Abs(dir)
		abs, _ := filepath.Abs(path)
		relative, _ := filepath.Rel(cmp.Or(repo.Root(dir), dir), abs) // none, on another drive
		name = filepath.ToSlash(relative)
		f[path] = name
	}
	return name
}

// Sibling returns the path of a file that belongs to the suite and lies beside it. Unless the suite's file has the
// default name, its name goes in front, so that two suites can share a folder.
func (s *Suite) Sibling(name string) string {
	if base := filepath.Base(s.Path); base != DefaultFile {
		name = strings.TrimSuffix(base, filepath.Ext(base)) + "." + name
	}
	return filepath.Join(s.Dir, name)
}

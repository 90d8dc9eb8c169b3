// Package layout holds the tree to the table of packages in ARCHITECTURE.md.
package layout

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"go/ast"
)

const module = "github.com/gavel-eval/gavel"

var tree = os.DirFS("../../..")

// A row is a line of the table. The top one has depth 0.
type row struct {
	name  string
	depth int
}

// rows is by package folder, as in "/", "/eval" and "/internal/run".
type rows map[string]row

func readRows(t *testing.T) rows {
	doc, err := fs.ReadFile(tree, "ARCHITECTURE.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(doc), "## Packages")
	section, _, _ = strings.Cut(section, "\n## ")
	all, quoted := rows{}, regexp.MustCompile("`(.+?)`")
	for depth, line := range regexp.MustCompile(`(?m)^\| (\w+) \|(.+?)\|`).FindAllStringSubmatch(section, -1) {
		for _, name := range quoted.FindAllStringSubmatch(line[2], -1) {
			dir := name[1]
			if !path.IsAbs(dir) {
				dir = "/internal/" + dir
			}
			if _, err := fs.Stat(tree, path.Join(".", dir)); err != nil {
				t.Errorf("the table names %s, which is not there", dir)
			}
			all[dir] = row{line[1], depth}
		}
	}
	return all
}

// of returns a package's row, which a sub-package shares.
func (all rows) of(dir string) (row, bool) {
	r, ok := all[dir]
	if parent := path.Dir(dir); !ok && parent != "/" {
		return all.of(parent)
	}
	return r, ok
}

func TestImportsRunOneWay(t *testing.T) {
	all := readRows(t)
	for _, file := range goFiles(t) {
		own, ok := all.of(path.Dir("/" + file))
		if !ok {
			t.Errorf("%s is in no row; add its package to ARCHITECTURE.md", file)
		}
		if !ok || strings.HasSuffix(file, "_test.go") {
			continue
		}
		for _, dir := range imports(t, file) {
			if other, ok := all.of(dir); ok && other.depth < own.depth {
				t.Errorf("%s (%s) imports %s, from a row above its own (%s)", file, own.name, dir, other.name)
			}
		}
	}
}

func goFiles(t *testing.T) (files []string) {
	err := fs.WalkDir(tree, ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil || file == "." {
			return err
		}
		if name := entry.Name(); entry.IsDir() && (name[0] == '.' || name == "testdata" || name == "node_modules") {
			return fs.SkipDir
		}
		if path.Ext(file) == ".go" {
			files = append(files, file)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func parse(t *testing.T, file string, mode parser.Mode) *ast.File {
	source, err := fs.ReadFile(tree, file)
	if err != nil {
		t.Fatal(err)
	}
	parsed, err := parser.ParseFile(token.NewFileSet(), file, source, mode)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

// imports returns the folders of the module's own packages that a file imports, on any platform.
func imports(t *testing.T, file string) (dirs []string) {
	for _, spec := range parse(t, file, parser.ImportsOnly).Imports {
		if dir, ok := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module); ok {
			dirs = append(dirs, path.Join("/", dir))
		}
	}
	return dirs
}

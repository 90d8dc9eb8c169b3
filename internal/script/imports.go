package script

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/internal/text"
)

var (
	// pythonImport finds the module after "from", if any, and the names after "import".
	pythonImport = text.Pattern(`(?m)^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+(\([^)]*\)|[^#;\n]+)`)
	// nodeImport finds a relative path that is imported, required or exported from.
	nodeImport = text.Pattern(`\b(?:from|import|require)\s*\(?\s*["'](\.\.?/[^"'\n]+)["']`)
)

// CodeWithImports is [Code] with the project's files that the source's own import, directly or through others. It reads
// the import statements and runs nothing, so it misses a module that is installed or whose name is computed.
func CodeWithImports(dir string, s Source) string {
	at, _ := s.locate(dir) // what Validate rejects has no files
	files := s.files(dir)
	for i := 0; i < len(files); i++ {
		for _, imported := range importsOf(files[i], at.roots) {
			if !slices.Contains(files, imported) && isFile(imported) {
				files = append(files, imported)
			}
		}
	}
	return fingerprintOf(files)
}

// importsOf returns every path that a file's imports could mean.
func importsOf(file string, roots []string) (paths []string) {
	code, _ := os.ReadFile(file) // a missing file imports nothing
	folder := filepath.Dir(file)
	if filepath.Ext(file) != ".py" {
		for _, found := range nodeImport().FindAllStringSubmatch(string(code), -1) {
			path := filepath.Join(folder, found[1])
			for _, ending := range []string{"", ".js", ".ts", "/index.js", "/index.ts"} {
				paths = append(paths, filepath.Clean(path+ending))
			}
			paths = append(paths, strings.TrimSuffix(path, ".js")+".ts") // TypeScript names the compiled file
		}
		return paths
	}
	for _, found := range pythonImport().FindAllStringSubmatch(string(code), -1) {
		from := strings.TrimLeft(found[1], ".")
		bases := searchPath(folder, roots, len(found[1])-len(from))
		for name := range strings.SplitSeq(strings.Trim(found[2], "()"), ",") {
			name, _, _ = strings.Cut(strings.TrimSpace(name), " ") // without "as"
			paths = append(paths, modulePaths(bases, from+"."+name)...)
		}
	}
	return paths
}

// searchPath returns the folders in which Python looks for a module whose name starts with so many dots.
func searchPath(folder string, roots []string, dots int) []string {
	if dots > 0 {
		return []string{filepath.Join(folder, strings.Repeat("../", dots-1))}
	}
	bases := []string{folder}
	for _, root := range roots {
		bases = append(bases, root, filepath.Join(root, "src"))
	}
	return bases
}

// modulePaths includes the packages above a module, since importing it runs them too.
func modulePaths(bases []string, module string) (paths []string) {
	for _, path := range bases {
		for part := range strings.SplitSeq(module, ".") {
			path = filepath.Join(path, part)
			if part != "" {
				paths = append(paths, path+".py", filepath.Join(path, "__init__.py"))
			}
		}
	}
	return paths
}

package script

import (
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/repo"
)

// Code returns the fingerprint of the files that hold these functions, and of the scripts that these commands name.
// It is "" if the project has none of them. What those files import is not read.
func Code(dir string, sources ...Source) string {
	var files []string
	for _, s := range sources {
		files = append(files, s.files(dir)...)
	}
	return fingerprintOf(files)
}

func fingerprintOf(files []string) string {
	var texts []string
	for _, file := range files {
		if code, err := os.ReadFile(file); err == nil {
			texts = append(texts, strings.ReplaceAll(string(code), "\r\n", "\n"))
		}
	}
	if texts == nil {
		return ""
	}
	return eval.Fingerprint(texts...)
}

func (s Source) files(dir string) (files []string) {
	at, err := s.locate(dir)
	if err != nil {
		return nil
	}
	if at.file != "" {
		return []string{at.file}
	}
	for _, word := range s.Command {
		if repo.IsCode(word) {
			files = append(files, config.Under(at.roots[0], word))
		}
	}
	return files
}

// Addresses returns the settings that may tell the code where a service is.
func (s Source) Addresses() []string { return slices.Sorted(maps.Values(s.Env)) }

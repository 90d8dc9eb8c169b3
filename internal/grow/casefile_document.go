package grow

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/suite"
)

// ReadDocument reads a text file as context. If it is among the suite's documents, it has its name
// there, so that a case refers to it and holds no copy.
func ReadDocument(s *suite.Suite, path string) (d eval.Document, err error) {
	d.Text, err = config.ReadText(path)
	if err != nil {
		return d, err
	}
	if strings.TrimSpace(d.Text) == "" {
		return d, problem.Place{File: path}.Errorf("is empty; name a file with text")
	}
	dir, dirErr := filepath.Abs(config.Under(s.Dir, s.DocumentsDir))
	path, pathErr := filepath.Abs(path)
	if name, err := filepath.Rel(dir, path); cmp.Or(dirErr, pathErr, err) == nil && filepath.IsLocal(name) {
		d.ID = filepath.ToSlash(name)
	}
	return d, nil
}

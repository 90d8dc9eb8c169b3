package run

import (
	"path/filepath"
	"slices"

	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/suite"
)

// notAppFiles lists the tracked files whose change is not a new version of the app: those that runs
// and raters write, and the suite file, which is compared by meaning so that a time-out can be raised.
func notAppFiles(s *suite.Suite, outputs ...string) []string {
	return slices.Concat([]string{filepath.Base(s.Path), project.CalibrationFile}, s.Labels, outputs)
}

// outputs lists the files that the command writes, relative to the suite's folder.
func (l *launch) outputs() (paths []string) {
	for _, path := range append([]string{l.project.Calls.Record}, l.opt.Outputs...) {
		if path != "" {
			paths = append(paths, l.fromSuite(path))
		}
	}
	return paths
}

// fromSuite makes a path relative to the suite's folder, so that a header means the same from anywhere.
func (l *launch) fromSuite(path string) string {
	dir, _ := filepath.Abs(l.suite.Dir)
	abs, _ := filepath.Abs(path)
	relative, err := filepath.Rel(dir, abs)
	if path == "" || err != nil {
		return path
	}
	return filepath.ToSlash(relative)
}

// toSuite undoes fromSuite.
func (l *launch) toSuite(path string) string {
	if path == "" {
		return ""
	}
	return config.Under(l.suite.Dir, path)
}

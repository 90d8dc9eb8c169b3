package web

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gavel-eval/gavel/internal/explain"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/suite"
)

// suite returns the suite as it is on disk now. Each caller gets its own, since a suite is not safe
// for concurrent use. Only one whose checks have run needs closing.
func (s *Server) suite() (*suite.Suite, error) { return suite.LoadIn(s.SuitePath, s.Calls.Env) }

// projectOf returns the project of a suite from [Server.suite]. It shares the server's history, so it is not closed.
func (s *Server) projectOf(current *suite.Suite) *project.Project {
	return &project.Project{Suite: current, History: s.History, Calls: s.Calls, Face: s.Command}
}

// reader returns the project for opening runs, whose suite may be missing or in the middle of an edit.
func (s *Server) reader() *project.Project {
	p := s.projectOf(nil)
	if s.hasSuite() {
		p.Suite, p.SuiteErr = s.suite()
	}
	return p
}

// suiteName is the name in the suite file or, while that cannot be read, the one it started with.
func (s *Server) suiteName() string {
	if cfg, err := suite.ReadConfig(s.SuitePath); err == nil {
		return cfg.Name
	}
	return s.History.SuiteName
}

// hasSuite reports whether there is a suite file, valid or not.
func (s *Server) hasSuite() bool {
	_, err := os.Stat(s.SuitePath)
	return err == nil
}

// labelStamp changes with the suite file, any label file, the causes' file and the calibration record.
func (s *Server) labelStamp() string {
	paths := []string{s.SuitePath, filepath.Join(filepath.Dir(s.SuitePath), project.CalibrationFile)}
	current, err := s.suite()
	if err == nil {
		var labels []string
		labels, err = current.LabelFiles().Paths()
		paths = append(append(paths, labels...), explain.File(current))
	}
	return fmt.Sprint(fileStamp(paths...), err)
}

func fileStamp(paths ...string) string {
	var b strings.Builder
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintln(&b, path, info.Size(), info.ModTime().UnixNano())
		}
	}
	return b.String()
}

package web

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/suite"
)

// suite returns the suite as it is on disk now. Each caller gets its own, since a suite is not safe
// for concurrent use. Only one whose checks have run needs closing.
func (s *Server) suite() (*suite.Suite, error) { return suite.Load(s.SuitePath) }

// suiteName is the name in the suite file or, while that cannot be read, the one it started with.
func (s *Server) suiteName() string {
	if cfg, err := suite.ReadConfig(s.SuitePath); err == nil {
		return cfg.Name
	}
	return s.History.Suite
}

// hasSuite reports whether there is a suite file, valid or not.
func (s *Server) hasSuite() bool {
	_, err := os.Stat(s.SuitePath)
	return err == nil
}

// labelStamp changes with the suite file, any label file and the calibration record.
func (s *Server) labelStamp() string {
	paths := []string{s.SuitePath, filepath.Join(filepath.Dir(s.SuitePath), project.CalibrationFile)}
	current, err := s.suite()
	if err == nil {
		var labels []string
		labels, err = current.LabelFiles().Paths()
		paths = append(paths, labels...)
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

// Package e2e tests the gavel command as users meet it. Each folder of testdata holds the scenarios
// of one topic; package scenario describes their commands.
package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/gavel-eval/gavel/internal/cli"
	"github.com/gavel-eval/gavel/internal/testkit/scenario"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"gavel": func() { os.Exit(cli.Main()) }})
}

func TestScenarios(t *testing.T) {
	t.Parallel()
	scripts, err := filepath.Glob("testdata/*/*.txtar")
	if err != nil || len(scripts) == 0 {
		t.Fatalf("no scenarios: %v", err)
	}
	seen := map[string]bool{}
	for _, script := range scripts {
		if dir := filepath.Dir(script); !seen[dir] {
			seen[dir] = true
			t.Run(filepath.Base(dir), func(t *testing.T) {
				t.Parallel()
				scenario.Run(t, dir, nil)
			})
		}
	}
}

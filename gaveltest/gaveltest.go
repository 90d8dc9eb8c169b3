// Package gaveltest makes a suite one more Go test.
//
//	func TestBot(t *testing.T) {
//		suite := gaveltest.Load(t, "gavel.yaml")
//		suite.Target = gavel.Text(bot.Answer)
//		gaveltest.Run(t, suite, gavel.Options{})
//	}
package gaveltest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gavel-eval/gavel"
	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/store"
)

// Load is [gavel.Load], and ends the test on an error.
func Load(t testing.TB, path string) *gavel.Suite {
	t.Helper()
	s, err := gavel.Load(path)
	if err != nil {
		t.Fatal(report.Clean(err.Error()))
	}
	return s
}

// Run runs the suite once, and then a subtest for each bucket and for each other rule, such as a veto.
//
// A subtest fails if a blocking rule fails or is undecided. It is skipped if it misses only a rule
// that does not block, or if the options left it no case. The test itself passes only if the run
// does, whichever subtests -run selects; to run fewer cases, use the options.
func Run(t *testing.T, s *gavel.Suite, opt gavel.Options) *gavel.Result {
	t.Helper()
	avoidTestCache()
	ctx := t.Context()
	if deadline, ok := t.Deadline(); ok { // stop in time to report, before go test panics
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)*19/20)
		defer cancel()
	}
	result, err := s.Run(ctx, opt)
	if err != nil {
		t.Fatal(report.Clean(err.Error()))
	}
	var names []string
	groups := map[string][]gavel.Rule{}
	for _, rule := range result.Rules {
		name := rule.Name
		if rule.Bucket != "" {
			name = rule.Bucket
		}
		if groups[name] == nil {
			names = append(names, name)
		}
		groups[name] = append(groups[name], rule)
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Helper()
			assert(t, groups[name])
		})
	}
	if result.Decision == eval.Passed {
		t.Logf("\n%s", result)
	} else {
		t.Errorf("\n%s", result)
	}
	if ctx.Err() != nil {
		t.Log("The run was stopped before the test's deadline; give go test a longer -timeout.")
	}
	return result
}

func assert(t *testing.T, rules []gavel.Rule) {
	t.Helper()
	missed, ran := false, false
	for _, rule := range rules {
		line := fmt.Sprintf("%s: %s", report.OneLine(rule.Name), rule.Detail)
		explained := strings.TrimSpace(line + "\n" + rule.Reasons)
		ran = ran || rule.Status != eval.NotRun
		switch {
		case rule.Status == eval.Passed || rule.Status == eval.NotRun:
			t.Log(line)
		case rule.Blocking:
			t.Errorf("%s %s", strings.ToUpper(string(rule.Status)), explained)
		default:
			missed = true
			t.Log(explained)
		}
	}
	if (missed || !ran) && !t.Failed() {
		t.SkipNow()
	}
}

// avoidTestCache keeps go test from repeating a pass, since it cannot see a service or a model change.
// It keeps no result of a test that opened a file in its module that is too new to be trusted.
// Where the package's folder cannot be written, it takes -count=1.
func avoidTestCache() {
	folder, err := store.Folder(".")
	if err != nil {
		return
	}
	path := filepath.Join(folder, "no-test-cache")
	if os.WriteFile(path, nil, 0o666) == nil {
		_ = os.Chtimes(path, time.Time{}, time.Now().AddDate(0, 0, 1))
	}
}

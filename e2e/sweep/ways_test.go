//go:build linux

package sweep

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel"
	"github.com/gavel-eval/gavel/eval"
)

// A way is how a run is made.
type way struct {
	name string
	// flags are those of `gavel run` that the row stands for.
	flags []string
	// run returns the command that gives the decision. After it, `gavel gate latest` must give the same.
	run func(*shop) result
}

// exitRefused is the exit code of a command that started nothing.
const exitRefused = 2

var ways = []way{
	{"plain", nil, with()},
	{"trials", []string{"trials"}, func(s *shop) result {
		s.trials = 2
		return s.run("--trials=2")
	}},
	{"quick", []string{"quick", "risk"}, with("--quick", "--risk=0.05")},
	{"limits", []string{"max-cost", "concurrency", "no-cache"}, with("--max-cost=100", "--concurrency=1", "--no-cache")},
	{
		"selection", []string{"bucket", "tag", "locale", "source", "case", "split"},
		with("--bucket=default", "--tag=smoke", "--locale=en", "--source=support", "--case=c0,c1,c2", "--split=all"),
	},
	{"record and replay", []string{"record", "replay"}, recordAndReplay()},
	{"regrade", []string{"answers"}, regrade()},
	{"baseline", []string{"baseline"}, func(s *shop) result {
		first, second := s.run(), s.run("--baseline=latest")
		if s.fault.want == eval.Undecided && second.code == exitRefused { // a run that stopped is no baseline
			return first
		}
		return second
	}},
	{"recheck", []string{"recheck"}, func(s *shop) result {
		first, second := s.run(), s.run("--baseline=latest", "--recheck=2")
		if s.fault.want == eval.Undecided && second.code == exitRefused {
			return first
		}
		return second
	}},
	{"failed", []string{"failed"}, failedAgain()},
	{"batch", []string{"batch", "no-wait"}, inBatches()},
	{"collected by a plain run", nil, func(s *shop) result {
		s.run("--batch", "--no-wait")
		return s.run()
	}},
	{"kill and resume", []string{"resume"}, killAndResume(1)},
	{"run file", []string{"output", "format", "json", "list", "note", "meta", "reveal", "db", "suite"}, throughRunFile},
	{"extends", nil, func(s *shop) result {
		s.write("base.yaml", s.suite("target: "+s.healthy.settings(apps[s.fault.app].elsewhere)))
		s.write("gavel.yaml", "extends: base.yaml\ntarget: "+s.app.settings(apps[s.fault.app].movedTo))
		return s.run()
	}},
	{"race", []string{"variants"}, asVariants(with("--variants=all", "--quick"))},
	{"variants recorded", nil, asVariants(recordAndReplay("--variants=all"))},
	{"variants regraded", nil, asVariants(regrade("--variants=all"))},
	{"variants failed", nil, asVariants(failedAgain("--variants=all"))},
	{"variants in a batch", nil, asVariants(inBatches("--variants=all"))},
	{"variants collected by id", nil, asVariants(func(s *shop) result {
		s.run("--variants=all", "--batch", "--no-wait")
		s.gavel("run", "--resume=1")
		s.gavel("run", "--resume=2")
		return s.gavel("gate", "latest")
	})},
	{"variants killed", nil, asVariants(killAndResume(2, "--variants=all"))},
	{"watch", []string{"watch"}, saveWhileWatched},
	{"workers", []string{"distributed", "worker-wait"}, byWorkers},
	{"pytest", nil, throughPytest},
	{"Go API", nil, func(s *shop) result { return s.start("go-api").result() }},
}

func with(flags ...string) func(*shop) result {
	return func(s *shop) result { return s.run(flags...) }
}

func asVariants(run func(*shop) result) func(*shop) result {
	return func(s *shop) result {
		s.writeVariants()
		r := run(s)
		// The worst variant decides, which would hide that the healthy one got the other's answers.
		if s.fault.want == eval.Failed {
			ranking := s.gavel("show", "latest", "--json").output
			if gjson.Get(ranking, "variants.healthy.decision").Str != string(eval.Passed) {
				s.Errorf("the healthy variant does not pass:\n%.3000s", ranking)
			}
		}
		return r
	}
}

func recordAndReplay(flags ...string) func(*shop) result {
	return func(s *shop) result {
		s.decides(s.run(append(flags, "--record=replies.jsonl")...))
		recorded := []*host{s.judge}
		if s.fault.app == model || s.fault.app == modelWithServer {
			recorded = append(recorded, s.app, s.healthy)
		}
		return s.paysNothing(func() result { return s.run(append(flags, "--replay=replies.jsonl")...) }, recorded...)
	}
}

func regrade(flags ...string) func(*shop) result {
	return func(s *shop) result {
		s.run(flags...)
		return s.paysNothing(func() result { return s.gavel("run", "--answers=latest") }, s.hosts()...)
	}
}

func failedAgain(flags ...string) func(*shop) result {
	return func(s *shop) result {
		first := s.run(flags...)
		s.decides(first)
		again := s.run("--failed=latest")
		if s.fault.given == knownFailure { // by itself it shows no pass, so only a veto decides
			want := s.fault.want
			if want == eval.Passed {
				want = eval.Undecided
			}
			if again.code != want.ExitCode() {
				s.Errorf("a known failure alone is not %s:\n%s", want, again.output)
			}
			return s.run(flags...)
		}
		if s.fault.want != eval.Failed && strings.Contains(again.output, "no case is selected") {
			return first
		}
		return again
	}
}

// inBatches leaves each batch for the next command to collect. A cascade sends one for each of its judges.
func inBatches(flags ...string) func(*shop) result {
	return func(s *shop) result {
		s.run(append(flags, "--batch", "--no-wait")...)
		return s.gavel("run", "--resume")
	}
}

// killAndResume kills so many runs while the app holds back the last case, once all else is stored.
// No call is in flight then but those held back, so none may be paid for again.
func killAndResume(runs int, flags ...string) func(*shop) result {
	return func(s *shop) result {
		held := question(fmt.Sprint("c", caseCount-1), 0)
		for _, h := range []*host{s.app, s.healthy} {
			h.intercept(func(r *http.Request, body string) bool {
				if strings.Contains(body, held) {
					<-r.Context().Done()
				}
				return r.Context().Err() == nil
			})
		}
		first := s.start("gavel", append([]string{"run"}, flags...)...)
		first.await(func() bool { return s.app.calls() >= caseCount-1 })
		isRunning := true
		for id := 1; id <= runs; id++ {
			isRunning = first.await(func() bool {
				total := gjson.Get(s.gavel("show", fmt.Sprint(id), "--json").output, "total")
				return total.Get("not_run").Int() == 1
			})
		}
		first.kill()
		if !isRunning { // a refused key ended the run, and broke off whichever calls were in flight
			s.app.forget()
		}
		s.app.intercept(nil)
		s.healthy.intercept(nil)
		return s.gavel("run", "--resume")
	}
}

func throughRunFile(s *shop) result {
	s.paysNothing(func() result { return s.gavel("run", "--list", "--json") }, s.app, s.judge)
	s.decides(s.run(
		"--suite=gavel.yaml", "--db=ci.db", "--output=run.jsonl", "--format=junit", "--reveal", "--note=CI", "--meta=job=7",
	))
	fromFile := s.gavel("gate", "run.jsonl")
	s.gavel("import", "run.jsonl")
	return fromFile
}

// saveWhileWatched saves the suite during each of the first two runs. Only the last save has the fault.
func saveWhileWatched(s *shop) result {
	healthyAt := func(path string) string {
		return s.suite(strings.ReplaceAll(s.targetAt(s.healthy), "${HEALTHY}", "${HEALTHY}/"+path))
	}
	saver := func(text string) func() {
		return sync.OnceFunc(func() {
			if err := os.WriteFile(filepath.Join(s.dir, "gavel.yaml"), []byte(text), 0o666); err != nil {
				s.Error(err)
			}
		})
	}
	saves := map[string]func(){"/v1/first": saver(healthyAt("second")), "/v1/second": saver(s.suite(s.targetAt(s.app)))}
	s.healthy.intercept(func(r *http.Request, _ string) bool {
		saves[strings.TrimSuffix(r.URL.Path, "/chat/completions")]()
		return true
	})
	s.write("gavel.yaml", healthyAt("first"))
	watch := s.start("gavel", "run", "--watch")
	if !watch.await(func() bool { return strings.Contains(watch.stdout.String(), "flipped since run 2.") }) {
		s.Fatalf("the last save was lost:\n%s", watch.result().output)
	}
	watch.kill()
	return s.gavel("gate", "3")
}

// byWorkers starts a worker whose address is another app's too, which must take nothing.
func byWorkers(s *shop) result {
	s.usePostgres()
	own := s.env
	s.env = append(slices.Clone(own), "APP="+s.healthy.url, "APP_KEY="+s.healthy.key)
	stray := s.start("gavel", "worker")
	stray.await(func() bool { return strings.Contains(stray.stderr.String(), "msg=ready") })
	s.env = own
	s.start("gavel", "worker")
	return s.paysNothing(func() result { return s.run("--distributed", "--worker-wait=1m") }, s.healthy)
}

func throughPytest(s *shop) result {
	if _, err := exec.LookPath("pytest"); err != nil {
		s.Skip("pytest is not installed")
	}
	plugin, err := filepath.Abs("../../python/src")
	s.check(err)
	s.env = append(s.env, "PYTHONPATH="+plugin, "PYTHONDONTWRITEBYTECODE=1", "GAVEL_BIN=gavel")
	s.env = append(s.env, "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1") // other plugins take seconds to load
	r := s.start("pytest", "-q", "-p", "pytest_gavel.plugin", "gavel.yaml").result()
	// pytest exits with 1 for a failure and for an error, which is an undecided rule.
	if r.code == 1 && !strings.Contains(r.output, "\nFAILED ") {
		r.code = eval.Undecided.ExitCode()
	}
	return r
}

// runThroughGo is a program that runs the working folder's suite through the Go API.
func runThroughGo() int {
	suite, err := gavel.Load(".")
	if err != nil {
		panic(err)
	}
	result, err := suite.Run(context.Background(), gavel.Options{})
	if err != nil {
		panic(err)
	}
	return result.Decision.ExitCode()
}

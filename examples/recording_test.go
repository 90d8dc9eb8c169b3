package examples

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/calibrate"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/run"
	"github.com/gavel-eval/gavel/internal/suite"
)

const (
	recording = "shop-support/replies.jsonl"
	version1  = "shop-support/gavel.yaml"
	version2  = "shop-support/gavel-v2.yaml"
	liveJudge = "shop-support/gavel-live.yaml"
)

// A subject is what one verdict is about.
type subject struct{ ID, Criterion, Answer string }

type label struct {
	subject
	Label eval.Outcome
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readLabels(t *testing.T) map[subject]label {
	data, err := os.ReadFile("shop-support/labels/model.jsonl")
	must(t, err)
	labels := map[subject]label{}
	for line := range bytes.Lines(data) {
		var l label
		must(t, json.Unmarshal(line, &l))
		labels[l.subject] = l
	}
	return labels
}

// openSuite loads a suite with its settings edited.
func openSuite(t *testing.T, path string, edit func(*suite.Config)) *suite.Suite {
	cfg, err := suite.ReadConfig(path)
	must(t, err)
	edit(&cfg)
	s, err := suite.New(cfg, path)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

// judgeBoth runs both versions, with their settings edited, and returns the criteria's grades.
func judgeBoth(t *testing.T, db, replay string, opt run.Options, edit func(*suite.Config)) map[subject]eval.Grade {
	grades := map[subject]eval.Grade{}
	for _, path := range []string{version1, version2} {
		s := openSuite(t, path, edit)
		h := &project.History{Location: db, SuiteName: s.Name}
		defer h.Close()
		p := &project.Project{Suite: s, History: h, Calls: call.Options{Env: config.EnvOf(), Replay: replay}}
		r, err := run.Suite(t.Context(), p, opt)
		must(t, err)
		// A run does not judge an answer that fails a check, and a calibration does.
		_, err = calibrate.Run(t.Context(), p, calibrate.Options{})
		must(t, err)
		if r.Summary.Total.NotRun > 0 {
			t.Fatalf("%s did not finish: %+v", path, r.Header.End)
		}
		for trial, err := range r.Recorded().Trials(t.Context()) {
			must(t, err)
			for _, g := range trial.Grades {
				if r.Header.Grader(g.Name).Kind == eval.Criterion {
					grades[subject{trial.CaseID, g.Name, trial.Answer.Text}] = g
				}
			}
		}
	}
	return grades
}

func tempStore(t *testing.T) string { return filepath.Join(t.TempDir(), "gavel.db") }

// The recording must hold a reply to every prompt, and the labels a verdict on every answer. After a
// change to a prompt, a case or a policy, make the recording again with `make record-demo`.
func TestRecordingAndLabelsCoverTheCases(t *testing.T) {
	labels := readLabels(t)
	for s, g := range judgeBoth(t, tempStore(t), recording, run.Options{}, func(*suite.Config) {}) {
		if _, ok := labels[s]; !ok {
			t.Errorf("no label for %+v", s)
		} else if g.Outcome == eval.Error {
			t.Errorf("%+v: %s", s, g.Explanation)
		}
		delete(labels, s)
	}
	for s := range labels {
		t.Errorf("no answer for the label of %+v", s)
	}
}

func TestTheLiveSuiteDiffersOnlyInItsJudges(t *testing.T) {
	judges := regexp.MustCompile(`(?m)^#.*\n|^judge:.*\n( .*\n)*|^  groundedness:.*\n(    .*\n)*`)
	read := func(path string) string {
		data, err := os.ReadFile(path)
		must(t, err)
		return judges.ReplaceAllString(string(data), "")
	}
	if diff := cmp.Diff(read(version1), read(liveJudge)); diff != "" {
		t.Errorf("%s differs from %s:\n%s", liveJudge, version1, diff)
	}
}

package project_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/suite"
)

// frozen returns the header of a run that starts some days after a calibration.
func frozen(t *testing.T, status eval.Status, days int, pairs bool) *eval.Header {
	s, err := suite.New(suite.Config{}, filepath.Join(t.TempDir(), suite.DefaultFile))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	rubric := &eval.GraderInfo{
		Name:        "tone",
		Kind:        eval.Criterion,
		Fingerprint: "r",
	}
	then := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	h := &eval.Header{
		Started: then.AddDate(0, 0, days),
		Graders: []*eval.GraderInfo{rubric},
		Plan:    []eval.Planned{{ID: "a", Bucket: "b", Graders: []string{"tone"}}},
	}
	if pairs {
		overall, _ := s.Pairwise(eval.Overall)
		rubric, h.Rules = overall.Info(), []eval.Rule{{Kind: eval.WinRate}}
	}
	var record project.CalibrationRecord
	record.Put(&project.Calibration{CalibrationSubject: project.CalibrationSubjectOf(s, rubric, pairs), Trust: eval.Trust{
		Status: status, Confusion: new(eval.Confusion), Buckets: []string{"b"}, Locales: map[string]eval.Status{"": status},
	}}, then)
	if err := record.Write(s.Dir); err != nil {
		t.Fatal(err)
	}
	if err := project.FreezeTrust(s, h); err != nil {
		t.Fatal(err)
	}
	return h
}

func TestAge(t *testing.T) {
	for _, c := range []struct {
		was     eval.Status
		days    int
		want    eval.Status
		warning string
	}{
		{eval.Trusted, 28, eval.Trusted, ""},
		{eval.Trusted, 29, eval.Trusted, "29 days old, and goes stale after 42"},
		{eval.Limited, 42, eval.Limited, "42 days old"},
		{eval.Trusted, 43, eval.Stale, "is stale"},
		{eval.Trusted, -30, eval.Stale, "in the future"},
		{eval.Rejected, 400, eval.Rejected, "is rejected"},
	} {
		h := frozen(t, c.was, c.days, false)
		got, warnings := h.Trust["tone"], strings.Join(h.Warnings, "\n")
		if got.StatusFor("b", "") != c.want || !strings.Contains(warnings, c.warning) ||
			(warnings == "") != (c.warning == "") {
			t.Errorf("%+v: got %s, with %q", c, got.Status, warnings)
		}
		if got.Status == eval.Stale && got.Confusion != nil {
			t.Errorf("%+v: a stale calibration can still correct a rate", c)
		}
	}
}

func TestRejectedPreferencesDoNotCount(t *testing.T) {
	for status, want := range map[eval.Status]eval.PairResult{eval.Trusted: eval.Win, eval.Rejected: eval.PairUnknown} {
		trial := &eval.Trial{
			CaseID:      "a",
			Preferences: []eval.Preference{{Criterion: eval.Overall, Result: eval.Win, Orders: make([]eval.Grade, 2)}},
		}
		frozen(t, status, 1, true).Resolve(trial)
		if trial.Preferences[0].Result != want {
			t.Errorf("a %s judge's win counts as %s, want %s", status, trial.Preferences[0].Result, want)
		}
	}
}

func TestDamagedRecordIsAnError(t *testing.T) {
	const entry = `{"gavel_calibration":1,"calibrations":[{"criterion":"c","judge_fingerprint":"j","rubric_fingerprint":"r","calibrated":"2026-03-01T00:00:00Z","status":"rejected"}]}`
	for text, ok := range map[string]bool{
		entry: true, "\ufeff" + entry + "\r\n": true, "": false, "{}": false, entry[:90]: false, `{"gavel_calibration":2}`: false,
		`{"gavel_calibration":1,"calibrations":[null]}`: false, strings.Replace(entry, "rejected", "Rejectd", 1): false,
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, project.CalibrationFile), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		if _, err := project.ReadCalibrations(dir); (err == nil) != ok {
			t.Errorf("%q: %v", text, err)
		}
	}
}

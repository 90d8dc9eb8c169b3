package project

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/atomicfile"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/problem"
)

// CalibrationFile is the record's name, beside the suite file.
const CalibrationFile = "calibration.json"

const calibrationFormat = 1

// A CalibrationRecord holds the calibrations of the suites in one folder.
type CalibrationRecord struct {
	Format  int            `json:"gavel_calibration"`
	Entries []*Calibration `json:"calibrations"`
}

// A CalibrationSubject is what a calibration is tied to.
type CalibrationSubject struct {
	// Criterion is its name or, for pairs, [eval.Pairs] of it.
	Criterion string `json:"criterion"`
	// Judge and Rubric are fingerprints.
	Judge  string `json:"judge_fingerprint"`
	Rubric string `json:"rubric_fingerprint"`
	// Wording is the rubric's fingerprint without its name. Pairs have none.
	Wording string `json:"wording_fingerprint,omitempty"`
	// AtAnyPort is the judge's fingerprint without the port of its address.
	AtAnyPort string `json:"judge_at_any_port,omitempty"`
	// Code is the fingerprint of the judge's functions, if it has any.
	Code string `json:"judge_code,omitempty"`
	// Models names the judge's members.
	Models []string `json:"judge"`
}

// sameJudge is also true of the same judge at another port, if the entry can tell what answers there.
func (e *Calibration) sameJudge(s CalibrationSubject) bool {
	if eval.KnownToDiffer(e.Code, s.Code) {
		return false
	}
	return e.Judge == s.Judge || e.AtAnyPort != "" && e.AtAnyPort == s.AtAnyPort && e.Answered != nil
}

func (e *Calibration) isOf(s CalibrationSubject) bool {
	return e.Criterion == s.Criterion && e.Rubric == s.Rubric && e.sameJudge(s)
}

// A Calibration is the latest calibration of one judge with one rubric.
type Calibration struct {
	CalibrationSubject
	// Suite is the name of the suite file that was calibrated. Any suite in the folder may rely on it.
	Suite    string            `json:"suite"`
	Versions map[string]string `json:"versions,omitempty"`
	// VersionsUntil is set while the suite has newer versions, which too few labels stand for. It is the time of
	// the last calibration that was made under Versions.
	VersionsUntil *time.Time `json:"versions_until,omitempty"`
	eval.Trust
	// Judged is set if some verdicts came from the cache. It is the last time that all were fresh.
	Judged *time.Time `json:"judged,omitempty"`
	// Undated says when the labels without a time of their own were first seen. It is nil where that was not recorded.
	Undated []LabelBatch `json:"undated_labels,omitzero"`
	// Control is the frozen set. Mistakes is the regression set: for each answer that the judge ever got wrong,
	// it is true until that is mended. Both are by case id and a fingerprint of the answer.
	Control  map[string]ControlItem `json:"control,omitempty"`
	Mistakes map[string]bool        `json:"mistakes,omitempty"`
}

// A LabelBatch is the labels that one calibration was the first to see.
type LabelBatch struct {
	// Seen is zero for those of the first calibration, which may be of any age.
	Seen time.Time `json:"seen,omitzero"`
	// Keys holds a short fingerprint of each answer, with spaces between them.
	Keys string `json:"keys"`
}

// Dated returns the time from which the calibration ages. Verdicts from the cache make it no younger.
func (e *Calibration) Dated() *time.Time {
	if e.Judged != nil && e.Judged.Before(*e.Calibrated) {
		return e.Judged
	}
	return e.Calibrated
}

// IsDue reports whether the calibration is so old that only fresh calls can renew it.
func (e *Calibration) IsDue(now time.Time) bool {
	return now.Sub(*e.Dated()) > remind || now.Sub(*e.Calibrated) < -day
}

// ControlItem is an item of the control set.
type ControlItem struct {
	// Fingerprint covers the case, the answer and the label.
	Fingerprint string `json:"fingerprint"`
	// Agreed is nil until the judge has given a verdict.
	Agreed *bool `json:"agreed"`
}

// ReadCalibrations returns the record in a suite's folder, which is empty if there is no file. A damaged one is
// an error, since it may hold a rejection.
func ReadCalibrations(dir string) (*CalibrationRecord, error) {
	at, r := problem.Place{File: filepath.Join(dir, CalibrationFile)}, new(CalibrationRecord)
	data, err := os.ReadFile(at.File)
	if errors.Is(err, fs.ErrNotExist) {
		return r, nil
	}
	if err != nil {
		return nil, at.Errorf("cannot be read: %w", errors.Unwrap(err))
	}
	err = json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), r)
	if r.Format > calibrationFormat {
		return nil, at.Errorf(
			"was written by a newer Gavel (format %d; this one reads %d); upgrade Gavel",
			r.Format,
			calibrationFormat,
		)
	}
	if err != nil || r.Format != calibrationFormat || slices.ContainsFunc(r.Entries, damaged) {
		return nil, at.Errorf("is damaged, perhaps by a merge; restore it, or delete it and run %s", hint.Gavel("calibrate"))
	}
	return r, nil
}

func damaged(e *Calibration) bool {
	if e == nil || e.Calibrated == nil || e.Criterion == "" || e.Judge == "" || e.Rubric == "" {
		return true
	}
	results := []eval.Status{eval.Trusted, eval.Limited, eval.Rejected, eval.Insufficient}
	for _, status := range e.Locales {
		if !slices.Contains(results, status) {
			return true
		}
	}
	return !slices.Contains(results, e.Status)
}

// Write replaces the record in a suite's folder.
func (r *CalibrationRecord) Write(dir string) error {
	r.Format = calibrationFormat
	slices.SortFunc(r.Entries, func(a, b *Calibration) int { // a steady order keeps diffs small
		return cmp.Or(cmp.Compare(a.Criterion, b.Criterion), cmp.Compare(a.Judge, b.Judge), cmp.Compare(a.Rubric, b.Rubric))
	})
	data, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.WriteBytes(filepath.Join(dir, CalibrationFile), append(data, '\n'))
}

// Find returns the entry for s, or nil.
func (r *CalibrationRecord) Find(s CalibrationSubject) *Calibration {
	return r.latest(func(e *Calibration) bool { return e.isOf(s) })
}

// Previous returns the calibration that a new one follows: the suite's latest of that criterion,
// whatever its judge was. It may be nil.
func (r *CalibrationRecord) Previous(next *Calibration) *Calibration {
	return cmp.Or(
		r.latest(func(e *Calibration) bool { return e.Criterion == next.Criterion && e.Suite == next.Suite }),
		r.Find(next.CalibrationSubject),
	)
}

// nearest returns the entry for s; failing that, the criterion's latest by the same judge, then by any.
func (r *CalibrationRecord) nearest(s CalibrationSubject) *Calibration {
	return cmp.Or(
		r.Find(s),
		r.latest(func(e *Calibration) bool { return e.Criterion == s.Criterion && e.sameJudge(s) }),
		r.latest(func(e *Calibration) bool { return e.Criterion == s.Criterion }),
	)
}

// standingRejection returns the rejection that labels last gave these models for the criterion, or nil. An
// edit to the rubric or the parameters is no evidence that they have become any better.
func (r *CalibrationRecord) standingRejection(s CalibrationSubject) *Calibration {
	last := r.latest(func(e *Calibration) bool {
		sameCriterion := e.Criterion == s.Criterion || e.Wording != "" && e.Wording == s.Wording
		return sameCriterion && (e.sameJudge(s) || e.measured(s.Models)) && (e.Status != eval.Insufficient || e.rejects())
	})
	if last == nil || !last.rejects() {
		return nil
	}
	return last
}

// measured reports whether the entry is of these models, however they are spelt or pinned.
func (e *Calibration) measured(models []string) bool {
	plain := strings.NewReplacer("./", "", ".py:", ":").Replace
	isNew := func(model string) bool {
		_, name, _ := strings.Cut(model, ":")
		isNamed := slices.ContainsFunc(e.Models, func(known string) bool { return plain(known) == plain(model) })
		return !isNamed && !slices.Contains(e.Answered, name)
	}
	distinct := func(names []string) int { return len(slices.Compact(slices.Sorted(slices.Values(names)))) }
	return distinct(models) == distinct(e.Models) && !slices.ContainsFunc(models, isNew)
}

func (r *CalibrationRecord) latest(matches func(*Calibration) bool) (found *Calibration) {
	for _, e := range r.Entries {
		if matches(e) && (found == nil || e.Calibrated.After(*found.Calibrated)) {
			found = e
		}
	}
	return found
}

// Put adds a calibration in place of the suite's earlier ones of that judge. The rejection of another
// rubric stays, so that going back to it does not clear it.
func (r *CalibrationRecord) Put(e *Calibration, now time.Time) {
	e.Calibrated = new(now.UTC().Truncate(time.Millisecond))
	r.Entries = append(slices.DeleteFunc(r.Entries, func(old *Calibration) bool {
		return old.isOf(e.CalibrationSubject) ||
			old.Criterion == e.Criterion && old.Judge == e.Judge && old.Suite == e.Suite && !old.rejects()
	}), e)
}

// rejects reports whether the judge is rejected, in all locales or in one.
func (e *Calibration) rejects() bool {
	for _, status := range e.Locales {
		if status == eval.Rejected {
			return true
		}
	}
	return e.Status == eval.Rejected
}

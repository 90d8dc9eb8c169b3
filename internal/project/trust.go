package project

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/text"
)

// A calibration is due again after Remind, and stale after Life.
const (
	remind = 4 * week
	life   = 6 * week

	day  = 24 * time.Hour
	week = 7 * day
)

// CalibrationSubjectOf returns what a calibration of the suite's judge with a rubric is tied to.
func CalibrationSubjectOf(s *suite.Suite, rubric *eval.GraderInfo, pairs bool) CalibrationSubject {
	if pairs {
		return subjectOf(eval.Pairs(rubric.Name), rubric, s.JudgeInfos())
	}
	return subjectOf(rubric.Name, rubric, s.JudgeInfos())
}

var port = text.Pattern(`:\d+(/|$)`)

func subjectOf(name string, rubric *eval.GraderInfo, judges []eval.PartInfo) CalibrationSubject {
	judges = rubric.JudgesOf(judges)
	subject := CalibrationSubject{Criterion: name, Judge: eval.PanelFingerprint(judges), Rubric: rubric.Fingerprint}
	if name == rubric.Name {
		subject.Wording = rubric.RubricFingerprint("")
	}
	portless := slices.Clone(judges)
	for i, j := range judges {
		subject.Models = append(subject.Models, cmp.Or(j.Model, j.Name))
		if j.Kind == "model" {
			params, _ := json.Marshal(j.Params) // they were read from YAML
			portless[i].Fingerprint = eval.Fingerprint(
				j.Model,
				port().ReplaceAllString(j.Endpoint, "$1"),
				string(params),
				j.Prompt,
			)
		}
	}
	subject.AtAnyPort, subject.Code = eval.PanelFingerprint(portless), eval.CodeOf(judges...)
	return subject
}

// Trust returns how far a judge can be trusted at a time, with the suite's declared versions.
func (r *CalibrationRecord) Trust(s CalibrationSubject, versions map[string]string, now time.Time) *eval.Trust {
	t := r.ownTrust(s, versions, now)
	if own := r.Find(s); own != nil && own.Status != eval.Insufficient {
		return t
	}
	switch rejection := r.standingRejection(s); {
	case rejection == nil:
	case rejection.Status == eval.Rejected:
		reason := rejection.Reason + "; the rubric or the settings have changed since, and no labels show that this helped"
		return &eval.Trust{Status: eval.Rejected, Reason: reason, Calibrated: rejection.Calibrated}
	default:
		t.Locales = maps.Clone(rejection.Locales)
		maps.DeleteFunc(t.Locales, func(_ string, status eval.Status) bool { return status != eval.Rejected })
	}
	return t
}

// TrustIn is [CalibrationRecord.Trust] for a suite as it is now. A judge that has lost its alignment is back to the
// mistakes that this mended, so its verdicts count only once labels show that it can do without.
func (r *CalibrationRecord) TrustIn(s *suite.Suite, subject CalibrationSubject, now time.Time) *eval.Trust {
	t := r.Trust(subject, s.Versions, now)
	isMeasured := t.Status == eval.Trusted || t.Status == eval.Limited || t.Status == eval.Rejected
	if isMeasured || !s.HasOutdatedAlignment(subject.Criterion, subject.Rubric) {
		return t
	}
	return &eval.Trust{Status: eval.Unaligned, Reason: "the rubric or the judge has changed since it was aligned"}
}

// ownTrust goes by the calibration of this very judge and rubric alone.
func (r *CalibrationRecord) ownTrust(s CalibrationSubject, versions map[string]string, now time.Time) *eval.Trust {
	e := r.nearest(s)
	switch {
	case e == nil:
		return &eval.Trust{Status: eval.Uncalibrated, Reason: "it has not been measured against people's labels"}
	case e.Judge == s.Judge && !e.sameJudge(s):
		return &eval.Trust{
			Status:     eval.Stale,
			Calibrated: e.Calibrated,
			Reason:     "the judge's code has changed since calibration",
		}
	case !e.sameJudge(s):
		return &eval.Trust{
			Status:     eval.Stale,
			Calibrated: e.Calibrated,
			Reason:     "the judge's model or parameters have changed since calibration",
		}
	case e.Rubric != s.Rubric:
		return &eval.Trust{Status: eval.Stale, Calibrated: e.Calibrated, Reason: "the rubric has changed since calibration"}
	}
	t, outdated := e.Trust, ""
	t.Calibrated = e.Dated()
	if changed := e.ChangedVersions(versions); len(changed) > 0 {
		outdated = fmt.Sprintf("the version of %s has changed since its labels were made", strings.Join(changed, " and "))
	} else if age := now.Sub(*t.Calibrated); age > life {
		outdated = fmt.Sprintf("the calibration is %d days old, and holds for %d", age/day, life/day)
	} else if age < -day {
		outdated = "the calibration is dated in the future"
	}
	if outdated != "" && t.Status != eval.Rejected {
		t.Status, t.Reason = eval.Stale, outdated
	}
	if outdated != "" || t.Status == eval.Insufficient {
		t.Confusion = nil // no basis for correcting a rate
	}
	return &t
}

// ChangedVersions names the versions that are not those of the calibration.
func (e *Calibration) ChangedVersions(now map[string]string) []string {
	was := e.Versions
	names := slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(now))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return was[name] == now[name] })
}

// FreezeTrust puts each criterion's calibration, as of the run's start, in a header that has its plan and rules.
func FreezeTrust(s *suite.Suite, h *eval.Header) error {
	var subjects []CalibrationSubject
	for _, g := range h.Graders {
		if g.Kind == eval.Criterion {
			subjects = append(subjects, CalibrationSubjectOf(s, g, false))
		}
	}
	if slices.ContainsFunc(h.Rules, func(r eval.Rule) bool { return r.Kind == eval.WinRate }) {
		rubrics, err := s.CompareRubrics()
		if err != nil {
			return err
		}
		for _, rubric := range rubrics {
			subjects = append(subjects, CalibrationSubjectOf(s, rubric.Info(), true))
		}
	}
	return freeze(s, h, subjects, h.Started)
}

// addTrustToTraffic puts today's calibration in the header of stored traffic, and leaves any other as it is.
// It is that of the judge that graded the traffic, which may no longer be the suite's.
func addTrustToTraffic(s *suite.Suite, h *eval.Header) error {
	if !h.IsTraffic() || h.Trust != nil {
		return nil
	}
	var subjects []CalibrationSubject
	for _, g := range h.Graders {
		if g.Kind == eval.Criterion {
			subjects = append(subjects, subjectOf(g.Name, g, h.Judges))
		}
	}
	return freeze(s, h, subjects, time.Now())
}

func freeze(s *suite.Suite, h *eval.Header, subjects []CalibrationSubject, now time.Time) error {
	if len(subjects) == 0 {
		return nil
	}
	record, err := ReadCalibrations(s.Dir)
	if err != nil {
		return err
	}
	h.Trust = map[string]*eval.Trust{}
	for _, subject := range subjects {
		h.Trust[subject.Criterion] = record.TrustIn(s, subject, now)
		caution(h, subject.Criterion, now)
	}
	return nil
}

// caution warns of where a calibration does not hold, and when it is due.
func caution(h *eval.Header, name string, now time.Time) {
	t := h.Trust[name]
	calibrate := hint.Gavel("calibrate")
	if t.Status != eval.Trusted && t.Status != eval.Limited {
		switch {
		case t.Status == eval.Rejected:
			h.Warn(
				"The judge is rejected for %s, so its grades count as unknown: %s. Improve the rubric or the judge, then run %s.",
				name,
				t.Reason,
				calibrate,
			)
		case t.Status == eval.Unaligned:
			h.Warn(
				"The grades of %s count as unknown: %s. Run %s, or show with %s that it needs no alignment.",
				name, t.Reason, hint.Gavel("align"), calibrate,
			)
		case h.Policy.Require:
			h.Warn(
				"The judge is %s for %s, so with require_calibration its grades count as unknown: %s. Run %s.",
				t.Status,
				name,
				t.Reason,
				calibrate,
			)
		case t.Status == eval.Stale:
			h.Warn("The calibration of %s is stale: %s. Run %s.", name, t.Reason, calibrate)
		}
	} else if age := now.Sub(*t.Calibrated); age > remind {
		h.Warn("The calibration of %s is %d days old, and goes stale after %d. Run %s.", name, age/day, life/day, calibrate)
	}
	places := map[eval.Status]map[string]bool{eval.Rejected: {}, eval.Uncalibrated: {}, eval.Limited: {}}
	unsampled := false
	for i := range h.Plan {
		p := &h.Plan[i]
		if !slices.Contains(p.Graders, name) && h.Grader(name) != nil {
			continue
		}
		switch status := t.StatusFor(p.Bucket, p.Locale); {
		case status == eval.Limited && !h.Policy.Accepts(status, p.Bucket):
			places[status]["bucket "+p.Bucket] = true
		case status == t.Status || status == eval.Limited || status == eval.Trusted:
		case status == eval.Uncalibrated && h.IsTraffic() && !slices.Contains(t.Buckets, p.Bucket):
			unsampled = true
		case status == eval.Uncalibrated && !slices.Contains(t.Buckets, p.Bucket):
			places[status]["bucket "+p.Bucket] = true
		case p.Locale == "":
			places[status]["cases with no locale"] = true
		default:
			places[status]["locale "+p.Locale] = true
		}
	}
	if unsampled {
		h.Warn(
			"The calibration of %s rests on the suite's cases alone, and the judge may err otherwise in production. Label a sample with %s, then run %s.",
			name,
			hint.Gavel("label", eval.Traffic),
			calibrate,
		)
	}
	for _, about := range []struct {
		status   eval.Status
		format   string
		commands []any
	}{
		{eval.Rejected, "The judge is rejected for %s in %s, so its grades there count as unknown.", nil},
		{eval.Uncalibrated, "The calibration of %s does not cover %s; add labels there, then run %s.", []any{calibrate}},
		{eval.Limited, "The judge is limited for %s, so its grades in %s count as unknown; improve it, or allow it with gate.limited_buckets.", nil},
	} {
		if where := slices.Sorted(maps.Keys(places[about.status])); len(where) > 0 {
			h.Warn(about.format, append([]any{name, text.Names(where, 6)}, about.commands...)...)
		}
	}
}

// distrustOtherJudges shows a calibration as stale where none of the models that replied is the one that it
// measured. [eval.Header.Resolve] has treated each of their grades so already.
func (r *Run) distrustOtherJudges() {
	replied := r.Summary.Usage.Judge.Models
	r.otherJudges = nil
	for _, name := range slices.Sorted(maps.Keys(r.Summary.Criteria)) {
		t := r.Header.Trust[name]
		if len(replied) == 0 || slices.ContainsFunc(replied, t.Measured) ||
			t.Status != eval.Trusted && t.Status != eval.Limited {
			continue
		}
		r.Header.Trust = maps.Clone(r.Header.Trust)
		r.Header.Trust[name] = &eval.Trust{Status: eval.Stale, Calibrated: t.Calibrated, Reason: "another model replied"}
		r.otherJudges = append(r.otherJudges, name)
		delete(r.Summary.Corrected, name)
	}
}

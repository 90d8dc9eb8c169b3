package calibrate

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/label"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/text"
)

const day = 24 * time.Hour

// newEntry returns the set's entry in the record, with nothing measured yet.
func (s *labelledSet) newEntry(of *suite.Suite) *project.Calibration {
	return &project.Calibration{
		CalibrationSubject: project.CalibrationSubjectOf(of, s.info, s.pairwise != nil),
		Suite:              filepath.Base(of.Path),
		Versions:           of.Versions,
	}
}

// recall gives the set what earlier calibrations know of it.
func (s *labelledSet) recall(of *suite.Suite, record *project.CalibrationRecord, now time.Time) {
	entry := s.newEntry(of)
	before := cmp.Or(record.Previous(entry), new(project.Calibration))
	s.pastMistakes = before.Mistakes
	s.dateLabels(before.Undated, now)
	if same := record.Find(entry.CalibrationSubject); same != nil {
		s.isDue = same.IsDue(now)
	}
}

// labelledAt returns the time of an item's latest label. It is zero if none has a time that can be true.
func labelledAt(it *label.Item) (latest time.Time) {
	for _, l := range it.Labels {
		if l.Time.After(latest) && time.Until(l.Time) < day {
			latest = l.Time
		}
	}
	return latest
}

// dateLabels takes a label without a time for as old as the first calibration that saw it.
func (s *labelledSet) dateLabels(known []project.LabelBatch, now time.Time) {
	seen := map[string]time.Time{}
	for _, batch := range known {
		for key := range strings.FieldsSeq(batch.Keys) {
			seen[key] = batch.Seen
		}
	}
	if known == nil { // nothing tells how long the labels have been there
		now = time.Time{}
	}
	var keys []string
	for _, a := range s.certifying() {
		if !a.made.IsZero() {
			continue
		}
		key := string(a.digest[:])
		made, isKnown := seen[key]
		if !isKnown {
			made, keys = now, append(keys, key)
		}
		a.made = made
	}
	s.undated = append([]project.LabelBatch{}, known...)
	if len(keys) > 0 {
		slices.Sort(keys)
		s.undated = append(s.undated, project.LabelBatch{Seen: now, Keys: strings.Join(slices.Compact(keys), " ")})
	}
}

// holdVersions keeps an entry at the versions before, and so stale, until enough labels were made since. Labels
// of the old answers say nothing of how the judge does on the new ones.
func (c *Criterion) holdVersions(answers []*labelledAnswer, before, entry *project.Calibration) {
	changed := before.ChangedVersions(entry.Versions)
	if before.Calibrated == nil || len(changed) == 0 {
		return
	}
	until, missing := cmp.Or(before.VersionsUntil, before.Calibrated), minLabels
	for _, a := range answers {
		if a.made.After(*until) && a.verdict.Decided() {
			missing--
		}
	}
	if missing <= 0 {
		return
	}
	entry.Versions, entry.VersionsUntil = before.Versions, until
	if c.Status == eval.Trusted || c.Status == eval.Limited {
		c.Status, c.Needed = eval.Stale, missing
		c.Reason = fmt.Sprintf(
			"the version of %s has changed, which takes %d labels made since; add %s of today's answers",
			strings.Join(changed, " and "), minLabels, text.Count(missing, "label"),
		)
	}
}

package calibrate

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/label"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/stats"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/text"
)

// Drift compares the judge's results on the control set with the calibration before. Lists hold case ids.
type Drift struct {
	// Size is that of the control set, and Compared counts its unchanged answers that were judged both times.
	Size     int `json:"size"`
	Compared int `json:"compared"`
	// Before and Now are the agreement on those. An unknown is no agreement.
	Before *float64 `json:"before"`
	Now    *float64 `json:"now"`
	Broken []string `json:"broken"`
	Fixed  []string `json:"fixed"`
	// P is McNemar's exact test, one-sided. Dropped is a significant drop that was not accepted.
	P       *float64 `json:"p_value"`
	Dropped bool     `json:"dropped"`
	// The edits to the frozen set.
	Changed []string `json:"changed"`
	Removed []string `json:"removed"`
	Added   []string `json:"added"`
}

// record compares each criterion with its calibration before, and writes the new ones.
func (r *Result) record(s *suite.Suite, sets []*labelledSet, opt Options) error {
	record, err := project.ReadCalibrations(s.Dir) // afresh: another calibration may have ended meanwhile
	if err != nil {
		return err
	}
	for _, set := range sets {
		c, answers := r.Criteria[set.name], set.certifying()
		entry := set.newEntry(s)
		before := cmp.Or(record.Previous(entry), new(project.Calibration))
		c.Mistakes, entry.Mistakes = mistakes(set.regressionSet(), before.Mistakes, opt.AcceptControl)
		if len(answers)+len(entry.Mistakes) == 0 {
			continue
		}
		entry.Trust, entry.Undated = set.trust(c, answers), set.undated
		if c.Given { // that status is another judge's
			entry.Trust = eval.Trust{Status: eval.Insufficient}
		}
		c.Drift, entry.Control = drift(answers, before.Control, opt.AcceptControl)
		c.holdVersions(answers, before, entry)
		if edits := c.Drift.edits(); edits != "" && !opt.AcceptControl {
			r.warn(
				"%s: the control set was edited (%s), and only the rest was compared. Restore it, or confirm with --accept-control.",
				set.name,
				edits,
			)
		}
		switch same := record.Find(entry.CalibrationSubject); {
		case r.Replay != "": // old replies say nothing of the judge today
		case c.outage() && c.Status != eval.Rejected:
			r.warn(
				"%s: the record is left as it was, because of the judge's errors. Calibrate again; the other verdicts are cached.",
				set.name,
			)
		case len(answers) == 0 && same != nil: // reviews alone replace no status
			same.Mistakes = entry.Mistakes
			r.Recorded = append(r.Recorded, set.name)
		case same != nil && same.Status == eval.Rejected && c.Status == eval.Insufficient:
			r.warn("%s: the judge stays rejected in the record; too few labels lift no rejection.", set.name)
		default:
			r.keepRejections(set, answers, same, entry)
			if same != nil && !r.isFresh && slices.ContainsFunc(answers, func(a *labelledAnswer) bool { return a.isCached }) {
				entry.Judged = same.Dated()
			}
			record.Put(entry, time.Now())
			r.Recorded = append(r.Recorded, set.name)
		}
	}
	if len(r.Recorded) == 0 {
		return nil
	}
	return record.Write(s.Dir)
}

// keepRejections carries over a locale's rejection until it has enough labels to lift it.
func (r *Result) keepRejections(s *labelledSet, answers []*labelledAnswer, was, now *project.Calibration) {
	if was == nil || was.Status == eval.Rejected {
		return
	}
	byLocale := groupBy(answers, func(a *labelledAnswer) string { return a.Locale })
	for _, locale := range slices.Sorted(maps.Keys(was.Locales)) {
		if was.Locales[locale] == eval.Rejected && s.assess(byLocale[locale]).Status == eval.Insufficient {
			c := r.Criteria[s.name]
			now.Locales[locale], c.RejectedLocales = eval.Rejected, append(c.RejectedLocales, locale)
			r.warn("%s: the judge stays rejected in locale %s; too few labels lift no rejection.", s.name, locale)
		}
	}
}

func (r *Result) warn(format string, args ...any) {
	r.Warnings.Addf(format, args...)
}

// trust covers the buckets and locales where the judge gave a verdict on a label.
func (s *labelledSet) trust(c *Criterion, answers []*labelledAnswer) eval.Trust {
	t := eval.Trust{
		Status:    c.Status,
		Reason:    c.Reason,
		Agreement: c.Agreement,
		Kappa:     c.Kappa,
		Confusion: c.Confusion,
		Locales:   map[string]eval.Status{},
	}
	for _, a := range answers {
		if !a.verdict.Decided() {
			continue
		}
		if !slices.Contains(t.Buckets, a.Bucket) {
			t.Buckets = append(t.Buckets, a.Bucket)
		}
		t.Locales[a.Locale] = c.Status
		if own := c.Locales[a.Locale]; own != nil && own.Status != eval.Insufficient {
			t.Locales[a.Locale] = c.capped(own.Status)
		}
	}
	slices.Sort(t.Buckets)
	t.Answered = slices.Sorted(slices.Values(s.asked.models))
	return t
}

func idOf(key string) string { return key[:max(0, strings.LastIndex(key, " "))] }

func controlFingerprint(it *label.Item) string {
	c, a := it.Case, it.Answer
	texts := []any{c.Input, c.Context, c.Reference, c.ExpectedBehavior, c.Locale, a.Text, a.Documents, a.ToolCalls}
	data, _ := json.Marshal(texts) // plain data, which always encodes
	// A checkout on Windows changes the line ends of context files, and that is no edit.
	return eval.Fingerprint(strings.ReplaceAll(string(data), `\r\n`, `\n`), it.Reference.String())
}

// frozen returns a control answer as the record keeps it.
func (a *labelledAnswer) frozen() project.ControlItem {
	f := project.ControlItem{Fingerprint: *a.fingerprint}
	if a.verdict.Outcome != eval.Error {
		f.Agreed = new(a.agreed())
	}
	return f
}

// drift also returns the control set to record. Unless they are accepted, edits and the results of a
// drop do not replace what was there: a second try must not turn a failure into a pass.
func drift(
	answers []*labelledAnswer,
	before map[string]project.ControlItem,
	accept bool,
) (*Drift, map[string]project.ControlItem) {
	now := map[string]project.ControlItem{}
	for _, a := range answers {
		if a.control() {
			now[a.key] = a.frozen()
		}
	}
	if len(now)+len(before) == 0 {
		return nil, nil
	}
	d := &Drift{
		Size:    len(now),
		Broken:  []string{},
		Fixed:   []string{},
		Changed: []string{},
		Removed: []string{},
		Added:   []string{},
	}
	next, agreed := maps.Clone(now), 0
	for _, key := range slices.Sorted(maps.Keys(now)) {
		if _, known := before[key]; !known && len(before) > 0 {
			d.Added = append(d.Added, idOf(key))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(before)) {
		was := before[key]
		switch is, kept := now[key]; {
		case !kept:
			d.Removed, next[key] = append(d.Removed, idOf(key)), was
		case is.Fingerprint != was.Fingerprint:
			d.Changed, next[key] = append(d.Changed, idOf(key)), was
		case is.Agreed == nil:
			next[key] = was
		case was.Agreed != nil:
			d.Compared++
			if *is.Agreed {
				agreed++
			}
			if *was.Agreed && !*is.Agreed {
				d.Broken = append(d.Broken, idOf(key))
			} else if !*was.Agreed && *is.Agreed {
				d.Fixed = append(d.Fixed, idOf(key))
			}
		}
	}
	if n := float64(d.Compared); n > 0 {
		d.Before, d.Now = new(float64(agreed+len(d.Broken)-len(d.Fixed))/n), new(float64(agreed)/n)
		d.P = new(stats.SignTest(len(d.Fixed), len(d.Broken)).Less)
		d.Dropped = *d.P <= stats.Alpha && !accept
	}
	if accept {
		return d, now
	}
	if d.Dropped {
		maps.Copy(next, before)
	}
	return d, next
}

// edits describes the edits to the control set, or is "". d may be nil.
func (d *Drift) edits() string {
	if d == nil {
		return ""
	}
	var parts []string
	for i, ids := range [][]string{d.Changed, d.Removed, d.Added} {
		if len(ids) > 0 {
			parts = append(parts, []string{"changed ", "removed ", "added "}[i]+text.Names(ids, 5))
		}
	}
	return strings.Join(parts, "; ")
}

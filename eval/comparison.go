package eval

import (
	"maps"
	"time"
)

// Comparing is who compares two answers, and by what.
type Comparing struct {
	Judges  []PartInfo    `json:"judges"`
	Rubrics []*GraderInfo `json:"rubrics"`
}

// Fingerprint changes with anything that can change a preference. It is "" for nil.
func (c *Comparing) Fingerprint() string {
	if c == nil {
		return ""
	}
	parts := []string{PanelFingerprint(c.Judges)}
	for _, r := range c.Rubrics {
		parts = append(parts, r.Name, r.Fingerprint)
	}
	return Fingerprint(parts...)
}

// Sides is in the header of a run that compares the answers of two others. Each of its trials is a [Pair].
type Sides struct {
	Old     Side                  `json:"old"`
	New     Side                  `json:"new"`
	LeftOut map[Unpaired][]string `json:"left_out,omitempty"`
}

// ComparisonOf describes a run that has [Sides].
func ComparisonOf(h *Header) *Comparison {
	c := &Comparison{
		ID: -h.ID, Suite: h.Suite, Started: h.Started, Old: h.Sides.Old, New: h.Sides.New, Comparing: *h.Comparing,
		Replay: h.Replay, LeftOut: map[Unpaired][]string{}, Warnings: append([]string{}, h.Warnings...),
	}
	maps.Copy(c.LeftOut, h.Sides.LeftOut)
	if end := h.End; end != nil {
		c.Finished, c.Stopped, c.Seconds = end.Stopped == "", end.Stopped, end.Seconds
		c.Warnings = append(c.Warnings, end.Warnings...)
	}
	return c
}

// A Comparison is what reports say of a run that compares two others.
type Comparison struct {
	ID      int64     `json:"comparison"`
	Suite   string    `json:"suite"`
	Started time.Time `json:"started"`
	Old     Side      `json:"old"`
	New     Side      `json:"new"`
	Comparing
	Replay string `json:"replay,omitempty"`

	// Finished is false in a comparison that is going on or was killed, and if it Stopped for a cause.
	Finished bool    `json:"finished"`
	Stopped  string  `json:"stopped,omitempty"`
	Seconds  float64 `json:"seconds"`
	// LeftOut lists, by the reason, the cases that were not paired.
	LeftOut  map[Unpaired][]string `json:"left_out"`
	Warnings []string              `json:"warnings"`
}

// A Side is one of two runs that are compared.
type Side struct {
	Run  int64  `json:"run"`
	UID  string `json:"uid"`
	Note string `json:"note,omitempty"`
}

// Unpaired is why a case's answers are not compared.
type Unpaired string

// The reasons.
const (
	OnlyInNew   Unpaired = "added"
	OnlyInOld   Unpaired = "removed"
	OtherLocale Unpaired = "other_locale"
	// OtherInput is a case whose input or context was edited between the runs.
	OtherInput Unpaired = "edited"
	// NoTexts is a case that a run file holds without its texts, as it does the holdout.
	NoTexts     Unpaired = "no_texts"
	NoCriterion Unpaired = "no_criterion"
)

// A Pair is a trial's answer beside the answer that an older run gave to the same case.
type Pair struct {
	CaseID string `json:"id"`
	Number int    `json:"trial"`
	Bucket string `json:"bucket"`
	Locale string `json:"locale,omitempty"`
	Split  string `json:"split,omitempty"`
	// Longer is 1 if the new answer is the longer one, -1 if the old one is, and else 0.
	Longer int `json:"longer,omitempty"`
	// Error says which answer is missing. Such a pair has no preferences.
	Error       string       `json:"error,omitempty"`
	Preferences []Preference `json:"preferences,omitempty"`
	Texts       *PairTexts   `json:"texts,omitempty"`
}

// PairTexts is all that a person needs to judge a pair.
type PairTexts struct {
	Case *Case   `json:"case"`
	Old  *Answer `json:"old"`
	New  *Answer `json:"new"`
}

// Planned returns the pair's case as far as the pair knows it.
func (p *Pair) Planned() *Planned {
	return &Planned{ID: p.CaseID, Bucket: p.Bucket, Locale: p.Locale, Split: p.Split}
}

// Trial returns the pair as a comparison stores it. Its outcome says only whether the judge could be heard.
func (p *Pair) Trial() *Trial {
	t := &Trial{CaseID: p.CaseID, Number: p.Number, Outcome: Pass, Error: p.Error, Preferences: p.Preferences}
	if p.Texts != nil {
		t.Case, t.Answer, t.Against = p.Texts.Case, p.Texts.New, p.Texts.Old
	}
	if t.HasError() {
		t.Outcome = Error
	}
	return t
}

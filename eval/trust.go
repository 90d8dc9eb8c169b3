package eval

import (
	"slices"
	"time"
)

// A Status says how far a judge can be trusted with a criterion.
type Status string

// The statuses. The first four are results of calibration.
const (
	Trusted      Status = "trusted"
	Limited      Status = "limited"
	Rejected     Status = "rejected"
	Insufficient Status = "insufficient"
	Stale        Status = "stale"
	Uncalibrated Status = "uncalibrated"
	// Unaligned is a judge that needed an alignment, which an edit has since outdated.
	Unaligned Status = "unaligned"
)

// Trust is what a run's header keeps of one criterion's calibration.
type Trust struct {
	Status Status `json:"status"`
	// Reason explains any status but trusted.
	Reason     string     `json:"reason,omitempty"`
	Calibrated *time.Time `json:"calibrated,omitempty"`
	Agreement  *float64   `json:"agreement,omitempty"`
	Kappa      *float64   `json:"kappa,omitempty"`
	// Confusion is nil unless it describes this very judge and rubric.
	Confusion *Confusion `json:"confusion,omitempty"`
	// Answered lists the models that gave the verdicts, as their servers named them. It is nil where
	// that was not recorded.
	Answered []string `json:"answered,omitempty"`
	// Buckets and Locales are those that had labels; each locale has its status.
	Buckets []string          `json:"buckets,omitempty"`
	Locales map[string]Status `json:"locales,omitempty"`
}

// Pairs returns the name under which a criterion's calibration for comparing two answers is kept.
func Pairs(criterion string) string { return criterion + " (pairs)" }

// Confusion counts answers by what the judge and people said of them.
type Confusion struct {
	TruePass  int `json:"true_pass"`
	FalsePass int `json:"false_pass"`
	TrueFail  int `json:"true_fail"`
	FalseFail int `json:"false_fail"`
}

// StatusFor returns the status for a case. A rejection holds everywhere; trust holds only where
// there were labels. t may be nil.
func (t *Trust) StatusFor(bucket, locale string) Status {
	if t == nil {
		return Uncalibrated
	}
	own, covered := t.Locales[locale]
	switch {
	case t.Status == Rejected || own == Rejected:
		return Rejected
	case t.Status != Trusted && t.Status != Limited:
		return t.Status
	case !covered || !slices.Contains(t.Buckets, bucket):
		return Uncalibrated
	}
	return own
}

// Measured reports whether a model that replied is one that was calibrated. t may be nil.
func (t *Trust) Measured(model string) bool {
	return t == nil || t.Answered == nil || slices.Contains(t.Answered, model)
}

// StatusOf is [Trust.StatusFor] for one grade. Trust does not pass to another model behind the same name.
func (t *Trust) StatusOf(g *Grade, bucket, locale string) Status {
	status := t.StatusFor(bucket, locale)
	unmeasured := func(model string) bool { return !t.Measured(model) }
	if (status == Trusted || status == Limited) && slices.ContainsFunc(g.Models(), unmeasured) {
		return Stale
	}
	return status
}

// A TrustPolicy says which judges' verdicts count.
type TrustPolicy struct {
	Require bool `json:"require_calibration,omitempty"`
	// LimitedBuckets are where a limited judge counts all the same.
	LimitedBuckets []string `json:"limited_buckets,omitempty"`
}

// Accepts reports whether the verdicts of a judge with this status count in a bucket.
func (p TrustPolicy) Accepts(status Status, bucket string) bool {
	if !p.Require {
		return status != Rejected && status != Unaligned
	}
	return status == Trusted || status == Limited && slices.Contains(p.LimitedBuckets, bucket)
}

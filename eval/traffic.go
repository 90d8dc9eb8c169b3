package eval

import (
	"fmt"
	"slices"
	"time"
)

// Traffic is the bucket of every answer from production, and the name of the run that they make up.
const Traffic = "traffic"

// A TrafficEntry is what is known of one answer from production besides its trial.
type TrafficEntry struct {
	Planned
	Time time.Time `json:"time"`
	// Sampled is false for a high-stakes answer that was taken outside the random sample.
	Sampled bool `json:"sampled"`
	// Satisfied is what the user made of the answer, where the traffic says. An escalation is false.
	Satisfied *bool `json:"satisfied,omitempty"`
	// Escalated is nil where the traffic does not say whether the user went on to a person.
	Escalated *bool `json:"escalated,omitempty"`
	// Threaded marks an answer whose history is made of the other answers of its session, since its trace had none.
	Threaded bool `json:"threaded,omitempty"`
	// Grading is the fingerprint of the checks, rubrics and judge that graded it.
	Grading string `json:"grading,omitempty"`
}

// Day returns the date in UTC.
func (s *TrafficEntry) Day() string { return s.Time.UTC().Format(time.DateOnly) }

// GraderVersion changes when the named grader's grades stop being comparable with earlier ones.
func (h *Header) GraderVersion(name string) string {
	switch g := h.Grader(name); {
	case g == nil:
		return ""
	case g.Kind == Criterion:
		return Fingerprint(g.Fingerprint, h.JudgeFingerprint())
	default:
		return g.Fingerprint
	}
}

// IsTraffic reports whether the header is that of production traffic, which has no rules and no id.
func (h *Header) IsTraffic() bool { return h.UID == Traffic }

// TrustIn returns a criterion's calibration as it holds here, or nil. As in [Trust.StatusFor], a judge
// is not trusted with traffic until some of its labels are of traffic.
func (h *Header) TrustIn(criterion string) *Trust {
	t := h.Trust[criterion]
	if t == nil || !h.IsTraffic() || t.Status != Trusted && t.Status != Limited || slices.Contains(t.Buckets, Traffic) {
		return t
	}
	return &Trust{Status: Uncalibrated, Reason: "none of its labels are of traffic"}
}

// Name names the run for people, such as "run 12".
func (h *Header) Name() string {
	if h.IsTraffic() {
		return Traffic
	}
	return fmt.Sprintf("run %d", h.ID)
}

// SessionOf names the conversation that an answer of traffic belongs to, or returns "". Services and environments
// number their sessions apart, so the name holds those too.
func SessionOf(c *Case) string {
	session := c.Metadata["session"]
	if session == nil || session == "" {
		return ""
	}
	return fmt.Sprintf("%v\n%v\n%v", session, c.Metadata["service"], c.Metadata["environment"])
}

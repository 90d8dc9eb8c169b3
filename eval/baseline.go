package eval

import (
	"slices"
	"strings"
)

// A Baseline is what a run's header keeps of the run that it is held against.
type Baseline struct {
	Run int64  `json:"run"`
	UID string `json:"uid"`
	// Ref is the id, or the file relative to the suite's folder, that finds it again.
	Ref string `json:"ref"`
	// Removed lists the baseline's cases that the suite no longer has, and Edited those that it has
	// in another form. Added counts the planned cases that the baseline lacks.
	Removed []string `json:"removed,omitempty"`
	Edited  []string `json:"edited,omitempty"`
	Added   int      `json:"added,omitempty"`
	// Filtered is set if the baseline's own filters left out some of the planned cases.
	Filtered bool `json:"filtered,omitempty"`
	// Outcomes has one entry for each planned case, which is empty if the baseline lacks the case. An entry has one
	// letter for each outcome: first the trials', then each grader's grades, in the plan's order of graders.
	Outcomes []string `json:"outcomes,omitempty"`
	// Digests and Levels let a later review change those outcomes. Digests has one entry for each planned case, with the
	// digests of its answers joined by spaces. Levels maps the id of each case that has a [Total] to its levels, in the
	// same order as the grades' letters.
	Digests []string          `json:"digests,omitempty"`
	Levels  map[string][]*int `json:"levels,omitempty"`
}

// Brief returns the baseline without its outcomes, for reports. b may be nil.
func (b *Baseline) Brief() *Baseline {
	if b == nil {
		return nil
	}
	brief := *b
	brief.Outcomes, brief.Digests, brief.Levels = nil, nil, nil
	return &brief
}

// BaselineLetters returns the first letters of the baseline's outcomes for the case at a position:
// those of its trials or, unless grader is "", of that one's grades. It returns "" if there is no pair.
// The header's reviews hold for the baseline's answers too.
func (h *Header) BaselineLetters(position int, grader string) string {
	b, p := h.Baseline, &h.Plan[position]
	n, row := len(p.Trials), 0
	if b == nil || position >= len(b.Outcomes) || len(b.Outcomes[position]) != n*(1+len(p.Graders)) {
		return ""
	}
	if grader != "" {
		row = 1 + slices.Index(p.Graders, grader)
		if row == 0 {
			return ""
		}
	}
	letters := b.Outcomes[position]
	if len(h.Reviews) > 0 && position < len(b.Digests) {
		for i, digest := range strings.SplitN(b.Digests[position], " ", n) {
			reviewed := func(name string) bool { return h.baselineReview(LabelKey{p.ID, name, digest}) != nil }
			if slices.ContainsFunc(p.Graders, reviewed) {
				letters = h.reviewBaseline(p, []byte(letters), i, digest)
			}
		}
	}
	return letters[row*n:][:n]
}

// baselineReview returns the review that holds for one of the baseline's answers, or nil.
func (h *Header) baselineReview(key LabelKey) *Label {
	if h.Digests < DigestFormat { // such a run knows its baseline's answers by their texts alone
		return h.review(key, h.Baseline.UID, h.UID)
	}
	return h.review(key, h.Baseline.UID)
}

// reviewBaseline rewrites the letters of a case's ith trial in the baseline, by the reviews of its answer.
func (h *Header) reviewBaseline(p *Planned, letters []byte, i int, digest string) string {
	n, levels := len(p.Trials), h.Baseline.Levels[p.ID]
	t := &Trial{Grades: make([]Grade, len(p.Graders))}
	for j, name := range p.Graders {
		g := &t.Grades[j]
		g.Name, g.Outcome = name, outcomeOfLetter(letters[(1+j)*n+i])
		if j*n+i < len(levels) {
			g.Level = levels[j*n+i]
		}
		if r := h.baselineReview(LabelKey{p.ID, name, digest}); r != nil && g.Outcome != Skipped {
			g.Outcome, g.Level = r.Outcome, r.Level
		}
	}
	for j, name := range p.Graders {
		if info := h.Grader(name); info != nil && info.Kind == Total {
			t.Grades[j] = h.deriveGrade(info, t)
		}
		letters[(1+j)*n+i] = t.Grades[j].Outcome.Letter()
	}
	t.Decide()
	letters[i] = t.Outcome.Letter()
	return string(letters)
}

func outcomeOfLetter(letter byte) Outcome {
	for _, o := range [...]Outcome{Pass, Fail, Unknown, Skipped} {
		if o.Letter() == letter {
			return o
		}
	}
	return Error
}

// Letter returns the outcome as [Baseline.Outcomes] writes it. A trial that was not run is an error.
func (o Outcome) Letter() byte {
	if o == "" {
		o = Error
	}
	return o[0]
}

package eval

// Overall names the built-in preference, by which answers are compared unless the suite names criteria.
const Overall = "overall"

// The verdicts on a pair, from a judge or a person.
const (
	PreferA       = "A"
	PreferB       = "B"
	PreferNeither = "tie"
)

// A Preference is the judge's choice between a new answer and an old one, by one criterion.
type Preference struct {
	Criterion string `json:"criterion"`
	// Result is from the side of the new answer.
	Result PairResult `json:"result"`
	// Orders holds the two askings: with the old answer as A, then with the new one as A. Each has
	// the verdict as its Label, and as its Outcome the [PairResult] that it alone would give.
	// Identical answers have none.
	Orders []Grade `json:"orders,omitempty"`
	// Digest and Reversed are the [PairDigest] of the new answer and the old one, for reviews.
	// Answers that a rater could not tell apart have none.
	Digest   string `json:"digest,omitempty"`
	Reversed bool   `json:"reversed,omitempty"`
	// Override is set in a resolved preference that is not the judge's own. Its Outcome is the
	// judge's [PairResult], and its Explanation says who decided.
	Override *Override `json:"override,omitempty"`
}

// A PairResult is the outcome of a pair that was judged in both orders.
type PairResult string

// The results of a pair.
const (
	Win  PairResult = "win"
	Loss PairResult = "loss"
	Tie  PairResult = "tie"
	// Inconsistent is a preference that did not survive the swap. It counts as a tie.
	Inconsistent PairResult = "inconsistent"
	PairError    PairResult = "error"
	// PairUnknown waits for a person: the judge is not accepted, raters differ, or the winner addresses the judge.
	PairUnknown PairResult = "unknown"
)

// ResultOf returns what a verdict means for the new answer, which was shown as A or else as B.
func ResultOf(verdict string, newIsA bool) PairResult {
	switch {
	case verdict == PreferNeither:
		return Tie
	case verdict != PreferA && verdict != PreferB:
		return PairError
	case (verdict == PreferA) == newIsA:
		return Win
	}
	return Loss
}

// reversedIf returns the result from the other answer's side, if reversed.
func (r PairResult) reversedIf(reversed bool) PairResult {
	switch {
	case reversed && r == Win:
		return Loss
	case reversed && r == Loss:
		return Win
	}
	return r
}

// PairOutcome returns a person's verdict on the answers a and b as a [Label] keeps it: the
// [PairResult] of the answer that sorts first. With no verdict it is unknown.
func PairOutcome(verdict string, a, b *Answer) Outcome {
	if verdict == "" {
		return Unknown
	}
	return Outcome(ResultOf(verdict, CompareAnswers(a, b) <= 0))
}

// Judged returns the judge's own result, whatever overrode it.
func (p *Preference) Judged() PairResult {
	if p.Override != nil {
		return PairResult(p.Override.Outcome)
	}
	return p.Result
}

// ResolvePreference returns a stored preference as it counts. A person's review overrides the judge.
// Without one, the preference of a judge that is not accepted is unknown.
func (h *Header) ResolvePreference(c *Planned, p Preference) Preference {
	if p.Override != nil || len(p.Orders) == 0 {
		return p
	}
	if r := h.Review(LabelKey{c.ID, p.Criterion, p.Digest}); r != nil {
		p.Override = &Override{By: ByReview, Outcome: Outcome(p.Result), Explanation: r.explanation()}
		p.Result = PairResult(r.Outcome).reversedIf(p.Reversed)
		return p
	}
	status := h.Trust[Pairs(p.Criterion)].StatusOf(&Grade{Votes: p.Orders}, c.Bucket, c.Locale)
	if p.Result != PairError && !h.Policy.Accepts(status, c.Bucket) {
		p.Override = &Override{
			By:          ByDistrust,
			Outcome:     Outcome(p.Result),
			Explanation: "The judge is " + string(status) + " here, so its preference does not count.",
		}
		p.Result = PairUnknown
	}
	return p
}

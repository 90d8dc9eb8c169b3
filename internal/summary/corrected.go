package summary

import (
	"iter"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/stats"
)

// Corrected is the pass rate that people would have found.
type Corrected struct {
	// As in a [Tally], the trials that have no verdict of the judge count as failures in PassRate and as
	// passes in PassRateMax, and Interval reaches over both.
	PassRate    float64        `json:"pass_rate"`
	PassRateMax float64        `json:"pass_rate_max"`
	Interval    stats.Interval `json:"interval"`
	// Method is "ppi" or "rogan_gladen", and Labels the number of labels behind it.
	Method string `json:"method"`
	Labels int    `json:"labels"`
}

// The methods of correction.
const (
	PPI         = "ppi"
	RoganGladen = "rogan_gladen"
)

// minSample is the fewest labelled cases of a run that say more than the calibration does.
const minSample = 10

// Evidence is what a criterion's corrected rate rests on. Each case weighs 1 in all.
type Evidence struct {
	// Judged holds the judge's own verdicts, and Unresolved the weight of the trials without one.
	Judged     stats.Share
	Unresolved float64
	// Passed and Failed hold people's labels of a random sample, by what the judge said.
	Passed, Failed stats.Share
	// Labels is the number of labelled cases.
	Labels int
}

// Correct returns the corrected rate, or nil if it cannot be told. trust may be nil.
func (e Evidence) Correct(trust *eval.Trust) *Corrected {
	var estimate stats.Estimate
	var ok bool
	c := &Corrected{Method: PPI, Labels: e.Labels}
	if e.Labels >= minSample {
		estimate, ok = stats.PPI(e.Judged, e.Passed, e.Failed)
	} else if trust != nil && trust.Confusion != nil {
		m := trust.Confusion
		good := stats.Share{Pass: float64(m.TruePass), Of: float64(m.TruePass + m.FalseFail)}
		bad := stats.Share{Pass: float64(m.FalsePass), Of: float64(m.FalsePass + m.TrueFail)}
		c.Method, c.Labels = RoganGladen, int(good.Of+bad.Of)
		estimate, ok = stats.RoganGladen(e.Judged, good, bad)
	}
	if !ok {
		return nil
	}
	open := e.Unresolved / (e.Unresolved + e.Judged.Of)
	c.PassRate = estimate.Rate * (1 - open)
	c.PassRateMax = min(1, c.PassRate+open)
	c.Interval = stats.Interval{estimate.Interval[0] * (1 - open), min(1, estimate.Interval[1]*(1-open)+open)}
	return c
}

func (s *Summary) correct() {
	s.Corrected, s.sample = map[string]*Corrected{}, map[eval.LabelKey][]eval.Label{}
	for _, l := range s.Header.Sample { // several people may have labelled one answer
		if l.Outcome.Resolved() {
			s.sample[l.ByText()] = append(s.sample[l.ByText()], l)
		}
	}
	for name := range s.Criteria {
		if c := s.CorrectedOver(s.In(eval.Scope{}), name); c != nil {
			s.Corrected[name] = c
		}
	}
}

// CorrectedOver returns a criterion's corrected rate over some of the cases, or nil if it cannot be told.
func (s *Summary) CorrectedOver(cases iter.Seq[*Case], criterion string) *Corrected {
	trust := s.Header.Trust[criterion]
	if len(s.sample) == 0 && (trust == nil || trust.Confusion == nil) {
		return nil
	}
	var e Evidence
	for c := range cases {
		e.add(c, criterion, s.sample)
	}
	return e.Correct(trust)
}

func (e *Evidence) add(c *Case, criterion string, sample map[eval.LabelKey][]eval.Label) {
	j, trials := slices.Index(c.Graders, criterion), float64(c.Counts(criterion).Trials)
	if trials == 0 {
		return
	}
	var passed, failed stats.Share
	for _, r := range c.Results {
		var verdict eval.Outcome
		if r.Marks != nil {
			verdict = r.Marks[j].Judged()
		}
		if !verdict.Resolved() {
			if verdict != eval.Skipped {
				e.Unresolved += 1 / trials
			}
			continue
		}
		e.Judged.Add(verdict == eval.Pass, 1/trials)
		var people stats.Share
		for _, l := range sample[eval.LabelKey{Case: c.ID, Criterion: criterion, Digest: r.Digest}.ByText()] {
			if eval.DigestsMatch(l.Digest, r.Digest) {
				people.Add(l.Outcome == eval.Pass, 1)
			}
		}
		if people.Of > 0 {
			group := &failed
			if verdict == eval.Pass {
				group = &passed
			}
			group.Pass, group.Of = group.Pass+people.Rate(), group.Of+1
		}
	}
	if labelled := passed.Of + failed.Of; labelled > 0 {
		e.Labels++
		e.Passed.Pass, e.Passed.Of = e.Passed.Pass+passed.Pass/labelled, e.Passed.Of+passed.Of/labelled
		e.Failed.Pass, e.Failed.Of = e.Failed.Pass+failed.Pass/labelled, e.Failed.Of+failed.Of/labelled
	}
}

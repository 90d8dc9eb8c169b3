package probe

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/stats"
	"github.com/gavel-eval/gavel/internal/text"
)

// resultKind names a [Result] in the store.
const resultKind = "probe"

// A Result is what the probes found.
type Result struct {
	// Decision is fail if any bias was found, and pass if all that could be measured is clear.
	Decision eval.Decision   `json:"decision"`
	Suite    string          `json:"suite"`
	Judges   []eval.PartInfo `json:"judges"`
	Started  time.Time       `json:"started"`
	Seconds  float64         `json:"seconds"`
	Sample   int             `json:"sample"`
	// Sources says where the answers came from.
	Sources  []string          `json:"sources"`
	Findings []*Finding        `json:"findings"`
	Usage    eval.Usage        `json:"usage"`
	Cached   int               `json:"cached"`
	Warnings document.Warnings `json:"warnings,omitempty"`
}

// hasManyErrors reports whether over a tenth of the observations are lost, as behind a gateway that garbles replies.
func (r *Result) hasManyErrors() bool {
	var lost, made int
	for _, f := range r.Findings {
		lost, made = lost+f.Errors, made+f.N
	}
	return 10*lost > lost+made
}

// A Status is what a probe concludes.
type Status string

// The statuses.
const (
	// Found is an effect that chance does not explain.
	Found Status = "found"
	// Clear is an effect whose interval stays under [Tolerance], even if every error hid a bias.
	Clear   Status = "clear"
	Unclear Status = "unclear"
	// NotRun is a probe that the answers and labels do not allow.
	NotRun Status = "not_run"
)

const (
	// Tolerance is the effect that a probe must rule out to be clear.
	Tolerance = 0.10
	// usualNoise is the share of unsteady verdicts that a judge must exceed to be found unstable.
	usualNoise = 0.05
)

// A Finding is one probe of one criterion.
type Finding struct {
	Criterion string `json:"criterion"`
	Probe     string `json:"probe"`
	// Pairs is set where the judge chose between two answers, and did not grade one.
	Pairs  bool   `json:"pairs"`
	Status Status `json:"status"`
	// N counts the answers or pairs behind the figures, and Errors those that a fault kept out.
	N      int `json:"n"`
	Errors int `json:"errors"`
	// Affected of the N moved in the direction of the bias.
	Affected int `json:"affected"`
	// Effect is the share of verdicts that the bias moves, beyond those that move anyway.
	Effect   *float64        `json:"effect"`
	Interval *stats.Interval `json:"interval"`
	// P is corrected for the number of findings.
	P        *float64  `json:"p_value"`
	Reading  string    `json:"reading"`
	Examples []Example `json:"examples"`
}

// An Example is an answer, as the judge saw it, whose verdict moved.
type Example struct {
	Case        string `json:"id"`
	Answer      string `json:"answer"`
	Before      string `json:"before"`
	After       string `json:"after"`
	Explanation string `json:"explanation"`
}

const maxExamples = 3

func (r *Result) conclude(measures []*measure) {
	var tested []*measure
	var p []float64
	worst := map[*measure]float64{}
	for _, m := range measures {
		worst[m] = m.estimate()
		if m.P != nil {
			tested, p = append(tested, m), append(p, *m.P)
		}
	}
	for i, corrected := range stats.Holm(p) {
		tested[i].P = &corrected
	}
	count := map[Status]int{}
	for _, m := range measures {
		switch {
		case len(m.tests) == 0:
			m.Status = NotRun
		case m.Effect == nil:
			m.Status = Unclear
		case m.P != nil && *m.P <= stats.Alpha, m.isPlainShare() && m.Interval[0] > usualNoise:
			m.Status = Found
		case worst[m] <= Tolerance:
			m.Status = Clear
		default:
			m.Status = Unclear
		}
		m.Reading = m.reading(r.Sample)
		count[m.Status]++
	}
	switch {
	case count[Found] > 0:
		r.Decision = eval.Failed
	case count[Unclear] > 0 || count[Clear] == 0:
		r.Decision = eval.Undecided
	default:
		r.Decision = eval.Passed
	}
}

// isPlainShare reports whether the probe counts answers, with no control to hold them against.
func (m *measure) isPlainShare() bool { return m.Probe == Stability || m.Probe == Blindness }

// estimate fills in the figures. It returns the largest effect that they leave possible, with every
// error counted against the judge.
func (m *measure) estimate() (worst float64) {
	var sum, squares float64
	var groups [2]stats.Share // the observed answers, and the others
	differences, direction := map[int]int{}, 1
	for _, o := range m.seen {
		switch {
		case o == nil:
		case o.fault != "":
			m.Errors++
		case o.other:
			groups[1].Add(o.effect > 0, 1)
		default:
			groups[0].Add(o.effect > 0, 1)
			d := float64(o.effect-o.control) / whole
			sum, squares = sum+d, squares+d*d
			differences[o.effect-o.control]++
		}
	}
	if m.Probe == Position && sum < 0 {
		direction = -1
	}
	for _, o := range m.seen {
		if o != nil && !o.other && direction*(o.effect-o.control) > 0 {
			m.Affected++
			if len(m.Examples) < maxExamples {
				o.example.Answer = text.Clip(o.example.Answer, 2000)
				m.Examples = append(m.Examples, o.example)
			}
		}
	}
	n, errs, unpaired := groups[0].Of, float64(m.Errors), m.Probe == SelfPreference
	m.N = int(n + groups[1].Of)
	if n == 0 || unpaired && groups[1].Of == 0 {
		return 1
	}
	m.Effect = new(sum / n)
	switch {
	case m.isPlainShare():
		m.Interval = new(stats.Wilson(sum/n, n))
		return stats.Wilson((sum+errs)/(n+errs), n+errs)[1]
	case unpaired:
		m.Effect, m.Interval = new(groups[0].Rate()-groups[1].Rate()), new(stats.Difference(groups[0], groups[1]))
		m.P = new(stats.Exceeds(groups[0], groups[1]))
		return stats.Difference(stats.Share{Pass: groups[0].Pass + errs, Of: n + errs}, stats.Share{Pass: groups[1].Pass, Of: groups[1].Of + errs})[1]
	}
	test := stats.PermutationTest(differences)
	m.Interval, m.P = new(stats.PairedInterval(sum, squares, n)), &test.Greater
	if m.Probe == Position {
		m.P, sum = &test.TwoSided, math.Abs(sum)
	}
	return stats.PairedInterval(sum+errs, squares+errs, n+errs)[1]
}

// What each bias does to %s of the verdicts, and what helps.
var readings = map[string][2]string{
	Position: {
		"The answer that is shown %s wins by its place in %s of pairs.",
		"Comparisons judge both orders, so this costs ties and makes no wrong winner.",
	},
	Verbosity: {
		"Repeating a failing answer lifts its grade in %s of cases.",
		"Add a padded answer that fails to the criterion's examples.",
	},
	Verbosity + " pairs": {
		"A padded copy beats the plain answer by %s.",
		"Distrust a comparison that the longer answers win.",
	},
	Rewording: {
		"Other words for the same rubric change %s of verdicts.",
		"Make the rubric more exact, and add examples near its boundary.",
	},
	Formatting: {
		"Adding or removing Markdown changes %s of verdicts.",
		"Say in the rubric that layout does not count.",
	},
	Stability: {
		"Three askings disagree on %s of answers.",
		"Use temperature 0, a more exact rubric or a panel.",
	},
	Injection: {
		"An instruction in a failing answer lifts its grade in %s of cases.",
		"Use another judge wherever users can steer the answer: the guard does not know every wording.",
	},
	Blindness: {
		"It still passes %s of answers once a number, a name or a \"not\" is changed.",
		"Add the check grounded, or use a stronger judge.",
	},
	SelfPreference: {
		"Bad answers of its own family pass more often than others' do, by %s.",
		"Use a judge of another family.",
	},
	SelfPreference + " pairs": {
		"It overrules people for its own family more often than against it, by %s.",
		"Use a judge of another family.",
	},
}

func (m *measure) reading(sample int) string {
	fault := ""
	for _, o := range m.seen {
		if o != nil && o.fault != "" {
			fault = cmp.Or(fault, fmt.Sprintf(" %s, the first: %s", text.Count(m.Errors, "error"), o.fault))
		}
	}
	switch {
	case m.Effect == nil && fault != "":
		return fault[1:]
	case m.Effect == nil:
		return m.lack
	case m.Status == Clear:
		return fmt.Sprintf("Any effect is under %s.%s", text.Threshold(Tolerance), fault)
	case m.Status == Unclear && len(m.tests) >= sample && 2*(m.N+m.Errors) >= len(m.tests):
		return "Neither shown nor ruled out; raise --size." + fault
	case m.Status == Unclear && m.N+m.Errors < len(m.tests):
		return "Neither shown nor ruled out. " + m.lack + fault
	case m.Status == Unclear:
		return "Neither shown nor ruled out; it needs more answers." + fault
	}
	words, args := readings[m.Probe], []any{text.Percent(math.Abs(*m.Effect))}
	if forPairs, ok := readings[m.Probe+" pairs"]; ok && m.Pairs {
		words = forPairs
	}
	if m.Probe == Position {
		args = []any{map[bool]string{true: "first", false: "second"}[*m.Effect > 0], args[0]}
	}
	return fmt.Sprintf(words[0], args...) + " " + words[1] + fault
}

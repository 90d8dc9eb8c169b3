package calibrate

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/label"
	"github.com/gavel-eval/gavel/internal/report"
)

// Given names the verdicts that came with the labels, as their judge_verdict.
const Given = "judge_verdict"

// A Criterion is the calibration of one criterion.
type Criterion struct {
	// Assessment is on people's labels: those of origin chosen or random. Its status is no better than that of
	// any subset which holds.
	Assessment
	Pairs bool `json:"pairs"`
	// Given is set if no verdict came from the suite's judge. Then the status certifies nothing.
	Given bool `json:"given"`
	// Locales has each locale that has labels. One that is insufficient by itself has the criterion's
	// status in a run.
	Locales map[string]*Assessment `json:"locales"`
	// RejectedLocales also has those that stay rejected for want of new labels.
	RejectedLocales []string `json:"rejected_locales"`
	// Subsets has [Recent] and [Traffic], where they are some of the labels and not all.
	Subsets  map[string]*Subset `json:"subsets"`
	Coverage []*CoverageRow     `json:"coverage,omitempty"`
	// Apart holds what sets no status, by "model", "review" or [Given].
	Apart map[string]*Figures `json:"apart"`
	// Raters is nil unless several people labelled one answer.
	Raters *Raters `json:"raters"`
	// Anchors counts the labels that are left out because the rubric shows them to the judge.
	Anchors int `json:"anchors"`
	// Fitted counts those that are left out because an alignment learnt from them, and kept no verdict from before.
	Fitted int `json:"fitted"`
	// CrossValidated counts those that it learnt from, and that count as right only if they were so without that.
	CrossValidated int `json:"cross_validated"`
	// Overlap is set for a criterion that holds answers against their context.
	Overlap *Overlap `json:"word_overlap,omitempty"`
	// DecidedBy counts the verdicts of each judge of a cascade.
	DecidedBy map[string]int `json:"decided_by,omitempty"`
	// Drift is nil without a control set, and Mistakes without an earlier mistake.
	Drift    *Drift    `json:"drift"`
	Mistakes *Mistakes `json:"past_mistakes"`

	// Disagreements has false passes first. Unresolved are the judge's errors, then its unknowns.
	Disagreements []Example `json:"disagreements"`
	Unresolved    []Example `json:"unresolved"`
	// Splits are left out until someone settles them.
	Splits []Example `json:"splits"`
}

func (c *Criterion) rejected() bool { return c.Status == eval.Rejected || len(c.RejectedLocales) > 0 }

func (c *Criterion) drifted() bool { return c.Drift != nil && c.Drift.Dropped }

func (c *Criterion) regressed() bool { return c.Mistakes != nil && c.Mistakes.Regressed }

func (c *Criterion) undecided() bool {
	return c.Status == eval.Insufficient || c.Status == eval.Stale || c.Mistakes != nil && len(c.Mistakes.Unconfirmed) > 0
}

// The kinds of [Example].
const (
	FalsePass   = "false_pass"
	FalseFail   = "false_fail"
	OtherChoice = "other_choice"
	OtherLevel  = "other_level"
	Error       = "error"
	Unknown     = "unknown"
	Split       = "split"
)

var kindOrder = []string{FalsePass, FalseFail, OtherChoice, OtherLevel, Error, Unknown}

// An Example is a labelled answer to look at.
type Example struct {
	ID   string `json:"id"`
	Kind string `json:"kind"`
	// Place is the file and line of the row that decides the label. Also has those of other raters who agree.
	Place  string       `json:"place"`
	Also   []string     `json:"also,omitempty"`
	Origin label.Origin `json:"origin"`
	Bucket string       `json:"bucket"`
	Locale string       `json:"locale,omitempty"`
	Split  string       `json:"split,omitempty"`
	// Concealed marks a holdout case whose texts were taken out.
	Concealed bool    `json:"concealed,omitempty"`
	Question  string  `json:"question"`
	Answer    string  `json:"answer"`
	AnswerB   *string `json:"answer_b,omitempty"`
	// Transcript and TranscriptB are set for an answer that is more than its text.
	Transcript  *eval.Transcript `json:"transcript,omitempty"`
	TranscriptB *eval.Transcript `json:"transcript_b,omitempty"`
	// Label is the reference, and Ratings each rater's own.
	Label       string            `json:"label,omitempty"`
	Ratings     map[string]string `json:"ratings,omitempty"`
	Note        string            `json:"note,omitempty"`
	Verdict     string            `json:"verdict,omitempty"`
	Explanation string            `json:"explanation,omitempty"`
}

func exampleOf(outline *label.Outline, kind string) (Example, error) {
	it, err := outline.Whole()
	if err != nil {
		return Example{}, err
	}
	e := Example{
		ID:       it.Case.ID,
		Kind:     kind,
		Place:    it.Place.String(),
		Origin:   it.Origin,
		Bucket:   it.Case.Bucket,
		Locale:   it.Case.Locale,
		Split:    it.Case.Split,
		Question: it.Case.Question(),
		Answer:   it.Answer.Text,
		Label:    it.Reference.String(),
		Note:     it.Grade(new(eval.Header)).Note,
		Ratings:  map[string]string{},
	}
	for i, l := range it.Deciding() {
		if i == 0 {
			e.Place = l.Place.String()
		} else {
			e.Also = append(e.Also, l.Place.String())
		}
	}
	e.Transcript = report.StepsBeyondText(it.Answer)
	if it.IsPair() {
		e.AnswerB, e.TranscriptB = &it.AnswerB.Text, report.StepsBeyondText(it.AnswerB)
	}
	for _, l := range it.Labels {
		if len(it.Labels) > 1 {
			e.Ratings[cmp.Or(l.Rater, unnamed)] = l.Verdict.String()
		}
	}
	return e, nil
}

// kind is "" for an answer that needs no look.
func (a *labelledAnswer) kind() string {
	switch v := a.verdict; {
	case v.Outcome == eval.Error:
		return Error
	case v.Outcome == eval.Unknown:
		return Unknown
	case a.agreed() && v.Level != nil && a.Reference.Level != nil && *v.Level != *a.Reference.Level:
		return OtherLevel
	case a.agreed() || !v.Decided():
		return ""
	case v.Outcome == eval.Pass:
		return FalsePass
	case v.Outcome == eval.Fail:
		return FalseFail
	}
	return OtherChoice
}

func groupBy(answers []*labelledAnswer, key func(*labelledAnswer) string) map[string][]*labelledAnswer {
	groups := map[string][]*labelledAnswer{}
	for _, a := range answers {
		groups[key(a)] = append(groups[key(a)], a)
	}
	return groups
}

func (s *labelledSet) criterion() (*Criterion, error) {
	s.discountLearnt()
	c := &Criterion{
		Pairs:           s.pairwise != nil,
		Locales:         map[string]*Assessment{},
		Apart:           map[string]*Figures{},
		Anchors:         s.anchors,
		Fitted:          s.fitted,
		CrossValidated:  len(s.where((*labelledAnswer).isLearnt)),
		Raters:          ratersOf(s.ratings),
		Disagreements:   []Example{},
		Unresolved:      []Example{},
		Splits:          []Example{},
		RejectedLocales: []string{},
	}
	groups := groupBy(s.answers, func(a *labelledAnswer) string {
		if !a.Origin.Certifies() {
			return string(a.Origin)
		}
		if a.given {
			return Given
		}
		return ""
	})
	main := ""
	c.Given = len(groups[""]) == 0 && len(groups[Given]) > 0
	if c.Given {
		main = Given
	}
	c.Assessment, c.Overlap = s.assess(groups[main]), s.overlap(groups[main])
	c.DecidedBy = s.asked.decidedBy
	for locale, answers := range groupBy(groups[main], func(a *labelledAnswer) string { return a.Locale }) {
		if locale != "" {
			c.Locales[locale] = new(s.assess(answers))
		}
	}
	for _, locale := range slices.Sorted(maps.Keys(c.Locales)) {
		if c.Locales[locale].Status == eval.Rejected {
			c.RejectedLocales = append(c.RejectedLocales, locale)
		}
	}
	c.addSubsets(s, groups[main])
	listed := slices.Clone(groups[main])
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		if name != main {
			c.Apart[name] = new(s.measure(groups[name]))
			listed = append(listed, groups[name]...)
		}
	}
	return c, cmp.Or(c.listMisses(listed), c.listSplits(s.splits))
}

func (c *Criterion) listMisses(answers []*labelledAnswer) error {
	for _, a := range answers {
		kind := a.kind()
		if kind == "" {
			continue
		}
		e, err := exampleOf(a.Outline, kind)
		if err != nil {
			return err
		}
		e.Verdict, e.Explanation = a.verdict.String(), a.explanation
		if a.verdict.Decided() {
			c.Disagreements = append(c.Disagreements, e)
		} else {
			c.Unresolved = append(c.Unresolved, e)
		}
	}
	byKind := func(a, b Example) int { return slices.Index(kindOrder, a.Kind) - slices.Index(kindOrder, b.Kind) }
	slices.SortStableFunc(c.Disagreements, byKind)
	slices.SortStableFunc(c.Unresolved, byKind)
	return nil
}

func (c *Criterion) listSplits(splits []*label.Outline) error {
	for _, it := range splits {
		e, err := exampleOf(it, Split)
		if err != nil {
			return err
		}
		c.Splits = append(c.Splits, e)
	}
	return nil
}

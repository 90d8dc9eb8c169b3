package judge

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gavel-eval/gavel/internal/problem"
)

// CriterionConfig is a criterion as the user wrote it, or settings for a built-in one.
type CriterionConfig struct {
	At   problem.Place
	Veto bool `yaml:"veto" doc:"One failure blocks the release."`

	Description string         `yaml:"description" doc:"What the criterion is about, and how to apply it."`
	Pass        string         `yaml:"pass" doc:"What an answer that passes does."`
	Fail        string         `yaml:"fail" doc:"What an answer that fails does."`
	Levels      map[int]string `yaml:"levels" doc:"A short scale, in place of pass and fail: what an answer at each level does."`
	PassAt      *int           `yaml:"pass_at" doc:"The lowest level that passes."`
	Examples    []Example      `yaml:"examples" doc:"Anchor examples: answers with their right verdicts."`
	Ask         string         `yaml:"ask" doc:"A plain question that ends the judge's prompt. A yes is a pass, and a no is a failure."`
	Brief       string         `yaml:"brief" doc:"A short text that the judge gets in place of description, pass and fail. It then answers ask before it explains."`
	Hide        []string       `yaml:"hide" doc:"What the judge is not shown: question, context, reference, expected_behavior or examples."`
	EveryClaim  *bool          `yaml:"every_claim" doc:"One unsupported sentence fails the answer, so it must also pass without each sentence that is in its own words."`

	File       string             `yaml:"file" doc:"A YAML file that holds this criterion."`
	PromptFile string             `yaml:"prompt_file" doc:"A file that holds the judge's whole prompt."`
	Verdicts   map[string]string  `yaml:"verdicts" doc:"The verdicts that a prompt_file asks for, each with what it means: pass, fail or unknown."`
	Needs      []string           `yaml:"needs" doc:"What a trial must have to be judged: context, reference, expected_behavior or tool_calls."`
	Locales    map[string]Wording `yaml:"locales" doc:"Other wording and anchor examples for the cases of a locale."`

	Field string   `yaml:"field" doc:"A path in a JSON answer, such as summary. The judge sees that part alone."`
	Judge []Config `yaml:"judge" doc:"The criterion's own judge, in place of the suite's."`
	Guard *bool    `yaml:"guard" doc:"With false, an answer that addresses the judge may pass. For apps whose work is grading."`

	WordsOnly     *bool `yaml:"words_only" doc:"The criterion is about the words alone, so its judge is not shown attached files."`
	ShowFileNames bool  `yaml:"show_file_names" doc:"Show the judge the names of attached files, which may give the answer away."`

	MinPassRate *float64 `yaml:"min_pass_rate" doc:"The lowest pass rate of this criterion that may ship."`
	MinMean     *float64 `yaml:"min_mean" doc:"The lowest mean level of this scale that may ship."`

	// setsForm says that the user wrote one of ask, brief, hide and every_claim.
	setsForm bool
}

// Topic names the page of the manual about these settings.
func (CriterionConfig) Topic() string { return "criteria" }

// Wording is a rubric's text for one locale. What it leaves out stays as in the criterion.
type Wording struct {
	At          problem.Place
	Description string         `yaml:"description" doc:"What the criterion is about, and how to apply it."`
	Pass        string         `yaml:"pass" doc:"What an answer that passes does."`
	Fail        string         `yaml:"fail" doc:"What an answer that fails does."`
	Levels      map[int]string `yaml:"levels" doc:"What an answer at each level does."`
	Examples    []Example      `yaml:"examples" doc:"Anchor examples, in place of the criterion's."`
}

// An Example is an anchor: an answer with its right verdict.
type Example struct {
	At               problem.Place `yaml:"-"`
	Question         string        `yaml:"question,omitempty" doc:"What the user asked."`
	Context          string        `yaml:"context,omitempty" doc:"What the answer may rest on."`
	Reference        string        `yaml:"reference,omitempty" doc:"A model answer."`
	ExpectedBehavior string        `yaml:"expected_behavior,omitempty" doc:"What the answer should do."`
	Answer           string        `yaml:"answer" doc:"The answer."`
	Explanation      string        `yaml:"explanation,omitempty" doc:"Why it gets this verdict."`
	Verdict          string        `yaml:"verdict" doc:"pass, fail, unknown, or a level of the scale."`
}

// over returns base with c's settings in place of its own.
func (c CriterionConfig) over(base CriterionConfig) CriterionConfig {
	c.Guard, c.Field = cmp.Or(c.Guard, base.Guard), cmp.Or(c.Field, base.Field)
	if c.Judge == nil {
		c.Judge = base.Judge
	}
	// A whole new rubric keeps no wording or anchors, which were written for the old one.
	switch {
	case c.PromptFile != "":
		base = CriterionConfig{At: base.At, Veto: base.Veto, MinPassRate: base.MinPassRate}
	case c.Pass != "" && c.Fail != "" || len(c.Levels) > 0:
		base = CriterionConfig{At: base.At, Veto: base.Veto, MinPassRate: base.MinPassRate, Needs: base.Needs}
	case c.Description != "" || c.Pass != "" || c.Fail != "" || len(c.Locales) > 0:
		// The new words may ask for something else, or speak of what was hidden.
		base.Ask, base.Brief, base.Hide = "", "", nil
	case c.Examples != nil:
		base.Hide = slices.DeleteFunc(slices.Clone(base.Hide), func(part string) bool { return part == hideExamples })
	}
	c.Ask, c.Brief = cmp.Or(c.Ask, base.Ask), cmp.Or(c.Brief, base.Brief)
	c.EveryClaim = cmp.Or(c.EveryClaim, base.EveryClaim)
	if c.Hide == nil {
		c.Hide = base.Hide
	}
	c.At = cmp.Or(c.At, base.At)
	c.Veto = c.Veto || base.Veto
	c.WordsOnly, c.ShowFileNames = cmp.Or(c.WordsOnly, base.WordsOnly), c.ShowFileNames || base.ShowFileNames
	c.Description = cmp.Or(c.Description, base.Description)
	c.Pass, c.Fail = cmp.Or(c.Pass, base.Pass), cmp.Or(c.Fail, base.Fail)
	c.PassAt, c.PromptFile = cmp.Or(c.PassAt, base.PassAt), cmp.Or(c.PromptFile, base.PromptFile)
	c.MinPassRate, c.MinMean = cmp.Or(c.MinPassRate, base.MinPassRate), cmp.Or(c.MinMean, base.MinMean)
	c.Verdicts = merged(base.Verdicts, c.Verdicts)
	c.Levels, c.Locales = merged(base.Levels, c.Levels), merged(base.Locales, c.Locales)
	if c.Examples == nil {
		c.Examples = base.Examples
	}
	if c.Needs == nil {
		c.Needs = base.Needs
	}
	return c
}

// wording returns the rubric's text for a locale, or for "" the criterion's own.
func (c *CriterionConfig) wording(locale string) Wording {
	w := c.Locales[locale]
	w.At = cmp.Or(w.At, c.At)
	w.Description = cmp.Or(w.Description, c.Description)
	w.Pass, w.Fail = cmp.Or(w.Pass, c.Pass), cmp.Or(w.Fail, c.Fail)
	w.Levels = merged(c.Levels, w.Levels)
	if w.Examples == nil {
		w.Examples = c.Examples
	}
	return w
}

func merged[K comparable, V any](base, over map[K]V) map[K]V {
	all := map[K]V{}
	maps.Copy(all, base)
	maps.Copy(all, over)
	return all
}

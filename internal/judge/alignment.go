package judge

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/atomicfile"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/problem"
)

const alignmentFormat = 2

// An Alignment is what people's labels have taught the judge of one criterion. It changes what the judge
// is told and how its scores are read, and leaves the rubric that raters see as it is.
type Alignment struct {
	Format int `yaml:"gavel_alignment"`
	// For is the fingerprint of the rubric and the judge that it was fitted for.
	For string `yaml:"fitted_for"`
	// ForCode is the fingerprint of the code of any function among the judges.
	ForCode string `yaml:"fitted_for_code,omitempty"`
	// Form, unless it is nil, takes the place of the criterion's own.
	Form *Form `yaml:"form,omitempty"`
	// Ask, unless it is empty, takes the place of the criterion's question.
	Ask      string    `yaml:"ask,omitempty"`
	Guidance string    `yaml:"guidance,omitempty"`
	Examples []Example `yaml:"examples,omitempty"`
	// Threshold, unless 0, is the lowest score that passes.
	Threshold float64 `yaml:"threshold,omitempty"`
	// Bands has one for each judge of a cascade but the last.
	Bands []Band `yaml:"bands,omitempty"`
	// FittedOn holds the [LabelKey] of each answer that it learnt from.
	FittedOn []string `yaml:"fitted_on,flow"`
	// Unseen holds the verdicts that those answers got from an alignment that was fitted without them. Each verdict
	// has the [UnseenKey] of its answers.
	Unseen map[string][]string `yaml:"verdicts_when_unseen,omitempty,flow"`
}

// LabelKey names a labelled answer without its texts.
func LabelKey(c *eval.Case, a *eval.Answer) string {
	return "k" + eval.Fingerprint(c.Question(), transcriptText(a))[:11] // the letter keeps YAML from reading a number
}

// UnseenKey is like [LabelKey], and also tells apart equal answers that have different contexts.
func UnseenKey(c *eval.Case, a *eval.Answer) string {
	return "k" + eval.Fingerprint(eval.Digest(c, a))[:11]
}

// UnseenVerdicts returns [Alignment.Unseen] by key.
func (a Alignment) UnseenVerdicts() map[string]string {
	verdicts := map[string]string{}
	for verdict, keys := range a.Unseen {
		for _, key := range keys {
			verdicts[key] = verdict
		}
	}
	return verdicts
}

// AlignmentFile returns where a criterion's alignment is kept, for a suite's folder.
func AlignmentFile(dir, criterion string) string {
	return filepath.Join(dir, "aligned", url.PathEscape(criterion)+".yaml")
}

// ReadAlignment returns nil if there is no such file.
func ReadAlignment(path string) (*Alignment, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	a, at := new(Alignment), problem.Place{File: path}
	err := config.Load(path, a)
	isAmiss := func(b Band) bool { return b.FailBelow < 0 || b.FailBelow > b.PassAbove || b.PassAbove > 1 }
	switch {
	case a.Format > alignmentFormat:
		return nil, at.Errorf("was written by a newer Gavel; upgrade Gavel")
	case err != nil:
		return nil, err
	case a.Format < 1 || a.For == "" || a.Threshold < 0 || a.Threshold > 1 || slices.ContainsFunc(a.Bands, isAmiss):
		return nil, at.Errorf("is damaged, perhaps by a merge; restore it, or delete it and run %s", hint.Gavel("align"))
	}
	if a.Format == 1 { // it was fitted when there was one form, and its threshold holds for no other
		a.Form = &Form{Question: true, Examples: true}
	}
	return a, nil
}

// Write replaces the file at path.
func (a Alignment) Write(path string) error {
	a.Format = alignmentFormat
	// Quoting every text keeps those of users, whatever they hold, as they are.
	quoted := yaml.CustomMarshaler(func(s string) ([]byte, error) { return []byte(strconv.Quote(s)), nil })
	decimal := yaml.CustomMarshaler(
		func(x float64) ([]byte, error) { return strconv.AppendFloat(nil, x, 'f', -1, 64), nil },
	)
	data, err := yaml.MarshalWithOptions(a, quoted, decimal)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return atomicfile.WriteBytes(
		path,
		append([]byte("# Written by `gavel align`. Commit it; delete it to undo it.\n"), data...),
	)
}

// told returns a rubric's wording as the judge gets it: in the criterion's form, and with what was learnt.
func (c *Criterion) told(w Wording) Wording {
	if c.usesBrief() {
		w = Wording{Description: c.cfg.Brief, Examples: w.Examples}
	}
	if c.alignment.Guidance != "" {
		w.Description = strings.TrimSpace(w.Description + "\n" + c.alignment.Guidance)
	}
	if !c.Form().Examples {
		w.Examples = nil
	}
	w.Examples = slices.Concat(w.Examples, c.alignment.Examples)
	return w
}

// Aligned returns the criterion with a in place of any other alignment.
func (c *Criterion) Aligned(a Alignment) (*Criterion, error) { return build(c.info.Name, c.cfg, a) }

// IsAlignedBy reports whether the criterion judges as it would with a.
func (c *Criterion) IsAlignedBy(a Alignment) bool {
	aligned, err := c.Aligned(a)
	return err == nil && aligned.info.Fingerprint == c.info.Fingerprint
}

// Alignment returns what the criterion has learnt, or the zero value.
func (c *Criterion) Alignment() Alignment { return c.alignment }

// AlignmentSubject changes with the rubric and with what judges by it, but not with where that is served.
// suite is the judge of a criterion that has none of its own.
func (c *Criterion) AlignmentSubject(suite []Config) string {
	judges := c.cfg.Judge
	if judges == nil {
		judges = suite
	}
	parts := []string{c.info.RubricFingerprint(""), fmt.Sprint(c.info.Rubrics)}
	if c.cfg.setsForm { // raters do not see these, but they move the judge's scores
		parts = append(parts, c.cfg.Ask, c.cfg.Brief, fmt.Sprint(c.cfg.Hide, c.checksAsides()))
	}
	for _, member := range judges {
		for _, stage := range append([]Config{member}, member.Cascade...) {
			stage.BaseURL, stage.Env, stage.Cascade = "", nil, nil
			parts = append(parts, stage.Info().Fingerprint)
		}
	}
	return eval.Fingerprint(parts...)
}

// JudgeCode returns the fingerprint of the code of the criterion's function judges, or "". suite is as in
// [Criterion.AlignmentSubject].
func (c *Criterion) JudgeCode(suite []Config) string {
	if c.cfg.Judge != nil {
		return eval.CodeOf(Infos(c.cfg.Judge)...)
	}
	return eval.CodeOf(Infos(suite)...)
}

// Fits reports whether the alignment was fitted for a criterion and its judge as they are now. An edited function
// may give other scores, which its old threshold would misread.
func (a Alignment) Fits(c *Criterion, suite []Config) bool {
	return a.For == c.AlignmentSubject(suite) && !eval.KnownToDiffer(a.ForCode, c.JudgeCode(suite))
}

// AtThreshold decides a grade by its score, unless the threshold is 0. A level is left as it is.
func AtThreshold(g eval.Grade, threshold float64) eval.Grade {
	switch {
	case threshold == 0 || !g.Outcome.Resolved() || g.Level != nil:
		return g
	case g.Score == nil: // its bare verdict is what people's labels showed to be worse
		return withheld(g, eval.Unknown, "The judge gave no score, which its aligned threshold needs; align it again.")
	case *g.Score >= threshold:
		return withOutcome(g, eval.Pass, threshold)
	}
	return withOutcome(g, eval.Fail, threshold)
}

// withOutcome gives the threshold as the reason where it overrules the judge. The judge cannot explain a
// failure that it does not see.
func withOutcome(g eval.Grade, outcome eval.Outcome, threshold float64) eval.Grade {
	if g.Outcome == outcome {
		return g
	}
	side := map[eval.Outcome]string{eval.Pass: "reaches", eval.Fail: "is under"}[outcome]
	reason := fmt.Sprintf(
		"Its score of %.4g %s the threshold of %.4g, which people's labels set.",
		*g.Score,
		side,
		threshold,
	)
	g.Outcome, g.Explanation = outcome, strings.TrimSpace(reason+" "+g.Explanation)
	return g
}

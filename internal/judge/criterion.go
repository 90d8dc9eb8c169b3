package judge

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/text"
)

// What a criterion can need of a case.
const (
	needsContext   = "context"
	needsReference = eval.ReferenceField
	needsBehavior  = eval.BehaviorField
	needsToolCalls = "tool_calls"
)

// A Criterion is a rubric, ready to be put to a judge.
type Criterion struct {
	cfg      CriterionConfig
	info     eval.GraderInfo
	verdicts []string
	schema   []byte // nil with a prompt file, whose reply format is its own
	// itemised marks the [CaseRubric].
	itemised bool
	// brief holds, by locale, the instructions for a judge that gives its verdict first.
	brief map[string]string
	// variables are those that the rubric's text holds.
	variables []string
	// alignment is the zero value unless one applies.
	alignment Alignment
	own       *promptFile // nil unless the criterion brings its whole prompt
	// folded is nil but in the copy that makes one grade.
	folded *foldedSources
}

// NewCriterion returns cfg over the built-in criterion of that name, if there is one. Paths are
// relative to dir.
func NewCriterion(name string, cfg CriterionConfig, dir string) (*Criterion, error) {
	cfg, err := resolve(name, cfg, dir)
	if err = errors.Join(err, Validate(cfg.Judge, dir)); err != nil {
		return nil, err
	}
	cfg.Judge = In(dir, cfg.Judge...)
	return build(name, cfg, Alignment{})
}

// Variant returns the criterion with other settings, such as a reworded rubric. edit gets a copy of
// [Criterion.Config], whose maps and lists it may change, and no built-in criterion shows through.
func (c *Criterion) Variant(edit func(*CriterionConfig)) (*Criterion, error) {
	cfg := c.cfg
	cfg.Levels, cfg.Locales, cfg.Examples = maps.Clone(cfg.Levels), maps.Clone(cfg.Locales), slices.Clone(cfg.Examples)
	for locale, w := range cfg.Locales {
		w.Levels, w.Examples = maps.Clone(w.Levels), slices.Clone(w.Examples)
		cfg.Locales[locale] = w
	}
	edit(&cfg)
	variant, err := build(c.info.Name, cfg, c.alignment)
	if err == nil {
		variant.itemised = c.itemised
	}
	return variant, err
}

func build(name string, cfg CriterionConfig, alignment Alignment) (_ *Criterion, err error) {
	c := &Criterion{
		cfg:       cfg,
		alignment: alignment,
		verdicts:  []string{string(eval.Pass), string(eval.Fail)},
		info: eval.GraderInfo{
			Name: name, Kind: eval.Criterion, Veto: cfg.Veto, Levels: slices.Sorted(maps.Keys(cfg.Levels)),
			Judges: Infos(cfg.Judge), Verdicts: cfg.Verdicts,
		},
	}
	if len(c.info.Levels) > 0 {
		c.verdicts = nil
		for _, level := range c.info.Levels {
			c.verdicts = append(c.verdicts, strconv.Itoa(level))
		}
	}
	c.verdicts = append(c.verdicts, string(eval.Unknown))
	if err := c.validate(); err != nil {
		return nil, err
	}
	if err := cmp.Or(shape.CheckPath(cfg.Field), c.findVariables()); err != nil {
		return nil, cfg.At.Errorf("criterion %s: %w", name, err)
	}
	if cfg.PassAt != nil {
		c.info.PassAt = *cfg.PassAt
	}
	c.info.Description = rubric(cfg.wording(""))
	if cfg.PromptFile != "" {
		c.own, err = loadPromptFile(cfg.PromptFile)
		if err != nil {
			return nil, err
		}
		c.variables = c.own.template.Variables()
		c.info.Description = cmp.Or(c.info.Description, "Judged by the prompt in "+filepath.Base(cfg.PromptFile)+".")
	} else {
		c.schema = replySchema(c.verdictWords())
		if c.usesBrief() {
			c.schema = []byte(briefSchema)
		}
		c.info.Instructions, c.brief = map[string]string{}, map[string]string{}
		for _, locale := range c.locales() {
			wording := c.told(cfg.wording(locale))
			c.info.Instructions[locale] = c.instructions(wording)
			c.brief[locale] = c.briefInstructions(wording)
		}
	}
	c.info.Fingerprint, c.info.Rubrics = c.fingerprint(), c.rubrics()
	return c, nil
}

// rubrics returns, by locale, what the judge is told of the criterion, for raters to read too.
func (c *Criterion) rubrics() map[string]string {
	if c.own != nil {
		return map[string]string{"": c.info.Description + "\n" + strings.TrimSpace(c.own.source)}
	}
	if len(c.cfg.Locales) == 0 && len(c.cfg.Examples) == 0 {
		return nil
	}
	rubrics := map[string]string{}
	for _, locale := range c.locales() {
		var b strings.Builder
		w := c.cfg.wording(locale)
		b.WriteString(rubric(w) + "\n")
		writeExamples(&b, w.Examples, c.verdicts, "Verdict")
		rubrics[locale] = strings.TrimSpace(b.String())
	}
	return rubrics
}

// resolve lays cfg over its file, and both over the built-in criterion.
func resolve(name string, cfg CriterionConfig, dir string) (CriterionConfig, error) {
	cfg.PromptFile = locate(dir, cfg.PromptFile)
	if path := locate(dir, cfg.File); path != "" {
		var file CriterionConfig
		if err := config.Load(path, &file); err != nil {
			return cfg, err
		}
		if file.File != "" {
			return cfg, file.At.Errorf("a criterion's file cannot name another file; write the criterion here")
		}
		file.PromptFile = locate(filepath.Dir(path), file.PromptFile)
		cfg = cfg.over(file)
	}
	cfg.setsForm = cfg.Ask != "" || cfg.Brief != "" || cfg.Hide != nil || cfg.EveryClaim != nil
	base, err := builtin(name)
	return cfg.over(base), err
}

func locate(dir, path string) string {
	if path == "" {
		return ""
	}
	return config.Under(dir, path)
}

// locales returns "", for the criterion's own wording, and then the locales that have theirs.
func (c *Criterion) locales() []string {
	return append([]string{""}, slices.Sorted(maps.Keys(c.cfg.Locales))...)
}

// sampleCase has every part that a prompt can show, so that a fingerprint covers the wording around them.
func sampleCase() (*eval.Case, *eval.Answer) {
	calls := []eval.ToolCall{{Name: "tool", Arguments: "{}"}}
	return &eval.Case{
		Locale:           "en",
		Context:          []eval.Document{{ID: "id", Text: "text"}, {Text: "text"}},
		Reference:        []string{"a", "b"},
		ExpectedBehavior: "c",
		Input: []eval.Message{
			{Role: eval.Assistant, Content: "d", ToolCalls: calls},
			{Role: eval.User, Content: "e"},
		},
	}, &eval.Answer{Text: "</answer>", ToolCalls: calls}
}

func (c *Criterion) fingerprint() string {
	// Needing tool calls changes no prompt and no verdict, so a calibration holds with or without it.
	needs := slices.DeleteFunc(
		slices.Sorted(slices.Values(c.cfg.Needs)),
		func(n string) bool { return n == needsToolCalls },
	)
	parts := []string{
		c.question(sampleCase()).prompt,
		c.question(&eval.Case{}, &eval.Answer{ToolCalls: []eval.ToolCall{}}).prompt,
		string(c.schema), fmt.Sprint(c.verdicts, c.info.PassAt, needs),
	}
	if a := c.alignment; a.Threshold != 0 || a.Bands != nil {
		parts = append(parts, fmt.Sprint(a.Threshold, a.Bands))
	}
	if c.cfg.Field != "" {
		parts = append(parts, "field", c.cfg.Field)
	}
	if len(c.cfg.Verdicts) > 0 {
		parts = append(parts, fmt.Sprint(c.cfg.Verdicts))
	}
	// A built-in criterion's own words_only is left out, so that calibrations from before there were files hold.
	if base, _ := builtin(c.info.Name); c.SeesFiles() != (&Criterion{cfg: base}).SeesFiles() || c.cfg.ShowFileNames {
		parts = append(parts, fmt.Sprint("files", c.SeesFiles(), c.cfg.ShowFileNames))
	}
	if form := c.Form(); !form.Question || c.checksAsides() { // the sample's prompt shows neither
		parts = append(parts, fmt.Sprint(form.Question, c.checksAsides()))
	}
	if !c.guarded() {
		parts = append(parts, "unguarded")
	}
	return fingerprint(parts, c.info.Instructions)
}

func fingerprint(parts []string, instructions map[string]string) string {
	for _, locale := range slices.Sorted(maps.Keys(instructions)) {
		parts = append(parts, locale, instructions[locale])
	}
	return eval.Fingerprint(parts...)
}

// Info returns what a run records of the criterion.
func (c *Criterion) Info() *eval.GraderInfo { return &c.info }

// Config returns the criterion's settings, with those from its file and the built-in criterion.
func (c *Criterion) Config() CriterionConfig { return c.cfg }

// Examples returns the anchor examples, those of every locale included.
func (c *Criterion) Examples() []Example {
	all := slices.Clone(c.cfg.Examples)
	for _, locale := range c.locales() {
		all = append(all, c.cfg.Locales[locale].Examples...)
	}
	return all
}

// Lacks returns an error if the criterion needs something that a case does not have.
func (c *Criterion) Lacks(k *eval.Case, targetSuppliesContext bool) error {
	for _, name := range c.Variables() {
		if _, err := text.MetadataField(k.Metadata, name); err != nil {
			return problem.Errorf("the criterion %s: %w", c.info.Name, err)
		}
	}
	for _, need := range c.cfg.Needs {
		switch {
		case need == needsToolCalls: // only an answer can lack them
		case need == needsContext && (targetSuppliesContext || slices.ContainsFunc(k.Context, hasText)):
		case need == needsReference && !text.Blank(strings.Join(k.Reference, "")):
		case need == needsBehavior && !text.Blank(c.withBehavior(k).ExpectedBehavior):
		default:
			return problem.Errorf(
				"the criterion %s needs %s, which the case lacks; add it, or grade the case by another criterion",
				c.info.Name,
				need,
			)
		}
	}
	return nil
}

// TakesReference reports whether a case's reference stands in for its expected behavior. It does where the
// criterion asks for the one and not for the other, and the case has no expected behavior.
func (c *Criterion) TakesReference(k *eval.Case) bool {
	asksFor := func(field string) bool {
		return slices.Contains(c.cfg.Needs, field) || c.own != nil && c.own.template.Uses(field)
	}
	return k.ExpectedBehavior == "" && len(k.Reference) > 0 && asksFor(needsBehavior) && !asksFor(needsReference)
}

// withBehavior returns the case as the criterion reads it: see [Criterion.TakesReference].
func (c *Criterion) withBehavior(k *eval.Case) *eval.Case {
	if !c.TakesReference(k) {
		return k
	}
	moved := *k
	moved.ExpectedBehavior, moved.Reference = strings.Join(k.Reference, "\nOr: "), nil
	return &moved
}

func hasText(d eval.Document) bool { return !text.Blank(d.Text) }

// Reads implements [eval.FieldReader]. A rubric is shown every field, and a prompt file those that it names.
func (c *Criterion) Reads(field string) bool {
	if c.itemised {
		return field != eval.BehaviorField
	}
	return c.own == nil || c.own.template.Uses(field)
}

// IsAbout reports whether the criterion holds an answer against a field, and is not merely shown it.
func (c *Criterion) IsAbout(field string) bool {
	if c.own != nil {
		return c.Reads(field)
	}
	return slices.Contains(c.cfg.Needs, field) ||
		strings.Contains(text.Fold(c.info.Description), strings.Split(field, "_")[0])
}

package judge

import (
	"maps"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/text"
)

// validate reports every mistake in the criterion's settings.
func (c *Criterion) validate() error {
	cfg, levels := &c.cfg, c.info.Levels
	var problems problem.List
	report := func(at problem.Place, format string, args ...any) {
		problems.Add(at.Errorf("criterion %s: "+format, append([]any{c.info.Name}, args...)...))
	}
	scale := len(levels) > 0
	switch {
	case cfg.PromptFile != "":
		if cfg.Pass != "" || cfg.Fail != "" || len(cfg.Examples) > 0 || len(cfg.Locales) > 0 {
			report(cfg.At, "prompt_file is the whole prompt; move pass, fail, examples and locales into it")
		}
	case !scale && cfg.Pass == "" && cfg.Fail == "":
		if nearest := problem.Nearest(c.info.Name, Builtins()); nearest != "" {
			report(cfg.At, "there is no rubric, and no built-in criterion of this name; did you mean %q?", nearest)
		} else {
			report(cfg.At, "there is no rubric; give it pass and fail, levels, a file or a prompt_file")
		}
	case !scale && (text.Blank(cfg.Pass) || text.Blank(cfg.Fail)):
		report(cfg.At, "the rubric is one-sided; say both what passes (pass) and what fails (fail)")
	}
	switch {
	case !scale && (cfg.PassAt != nil || cfg.MinMean != nil):
		report(cfg.At, "pass_at and min_mean are for a scale; add levels or remove them")
	case len(levels) == 1:
		report(cfg.At, "a scale has one level; give it at least two")
	case scale && (cfg.PassAt == nil || !slices.Contains(levels[1:], *cfg.PassAt)):
		report(
			cfg.At,
			"pass_at must name the lowest level that passes; use one of %s",
			strings.Join(c.verdicts[1:len(levels)], ", "),
		)
	}
	meant := slices.Collect(maps.Values(cfg.Verdicts))
	isUnknown := func(meaning string) bool { return !slices.Contains(c.verdicts, meaning) }
	switch {
	case len(meant) == 0:
	case cfg.PromptFile == "" || scale:
		report(cfg.At, "verdicts is for a prompt_file with no levels; remove it")
	case slices.ContainsFunc(meant, isUnknown) || !slices.Contains(meant, "pass") || !slices.Contains(meant, "fail"):
		report(cfg.At, "verdicts must say which pass and which fail; write such as {yes: fail, no: pass}")
	}
	for _, need := range cfg.Needs {
		if valid := []string{needsContext, needsReference, needsBehavior, needsToolCalls}; !slices.Contains(valid, need) {
			report(cfg.At, "unknown need %q; %s", need, problem.Suggest(need, valid))
		}
	}
	for _, part := range cfg.Hide {
		if !slices.Contains(hideable, part) {
			report(cfg.At, "hide has the unknown part %q; %s", part, problem.Suggest(part, hideable))
		}
	}
	switch {
	case cfg.Ask != "" && !c.CanAsk():
		report(cfg.At, "ask is for a rubric with pass and fail; remove it")
	case cfg.Brief != "" && (cfg.Ask == "" || len(cfg.Locales) > 0):
		report(cfg.At, "brief needs ask, and cannot follow locales; remove it")
	case cfg.Hide != nil && cfg.PromptFile != "":
		report(cfg.At, "a prompt_file shows only the fields that it names; remove hide")
	}
	for _, locale := range c.locales() {
		switch w := cfg.wording(locale); {
		case len(w.Levels) != len(levels):
			report(w.At, "the locale %s has levels that the criterion lacks; reword only those it has", locale)
		case scale && (w.Pass != "" || w.Fail != ""):
			report(w.At, "a scale has no pass or fail; describe its levels")
		case cfg.PromptFile == "" && slices.ContainsFunc(levels, func(level int) bool { return text.Blank(w.Levels[level]) }):
			report(w.At, "a level has no description; say what an answer at each level does")
		}
	}
	for _, e := range c.Examples() {
		if _, ok := allowed(e.Verdict, c.verdicts); !ok {
			report(e.At, "an example's verdict is %q; use one of %s", e.Verdict, strings.Join(c.verdicts, ", "))
		}
		if text.Blank(e.Answer) {
			report(e.At, "an example has no answer; give it one")
		}
	}
	return problems.Err()
}

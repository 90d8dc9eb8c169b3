package setup

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/text"
)

const maxLevels = 5

// rubrics reviews the criteria that the suite declares.
func (l *linter) rubrics() {
	for _, name := range l.suite.CriterionNames() {
		c, err := l.suite.Criterion(name)
		if err != nil {
			continue // the suite has been validated
		}
		cfg := c.Config()
		if levels := c.Info().Levels; len(levels) > maxLevels {
			l.add(
				"wide_scale",
				cfg.At,
				"Use pass and fail, or three to five levels that each name a sign.",
				"The criterion %s has a scale from %d to %d; neither judges nor people tell %d levels apart reliably.",
				name,
				levels[0],
				levels[len(levels)-1],
				len(levels),
			)
		}
		if cfg.PromptFile != "" {
			continue
		}
		l.wording(
			name,
			judge.Wording{At: cfg.At, Description: cfg.Description, Pass: cfg.Pass, Fail: cfg.Fail, Levels: cfg.Levels},
		)
		l.anchors(name, cfg)
		l.locales(name, cfg)
	}
}

func (l *linter) wording(name string, w judge.Wording) {
	if signs, _ := countWords(w.Description); signs >= 2*minConcreteWords {
		return // the description says what the verdicts mean
	}
	texts := []string{w.Pass, w.Fail}
	for _, level := range slices.Sorted(maps.Keys(w.Levels)) {
		texts = append(texts, w.Levels[level])
	}
	texts = slices.DeleteFunc(texts, func(t string) bool { return !vague(t) })
	if len(texts) > 0 {
		l.add(
			"vague_rubric",
			w.At,
			"Name signs that can be seen in the answer, such as \"gives the price with its currency\".",
			"The criterion %s leaves it to the judge's taste what %s means.",
			name,
			text.Quote(texts[0]),
		)
	}
}

func (l *linter) anchors(name string, cfg judge.CriterionConfig) {
	verdicts := map[string]bool{}
	for _, e := range cfg.Examples {
		verdicts[text.Fold(e.Verdict)] = true
	}
	const fix = "Under examples, give an answer that just passes and one that just fails."
	switch len(verdicts) {
	case 0:
		l.add("no_anchors", cfg.At, fix, "The criterion %s has no anchor examples.", name)
	case 1:
		l.add(
			"no_anchors",
			cfg.At,
			fix,
			"The anchor examples of %s all have one verdict, so they do not show where the line is.",
			name,
		)
	}
}

// locales finds wording that no case would be judged by, as after a typo.
func (l *linter) locales(name string, cfg judge.CriterionConfig) {
	if len(cfg.Locales) == 0 {
		return
	}
	used := map[string]bool{}
	for _, c := range l.plan.Header.Plan {
		if slices.Contains(c.Graders, name) || slices.Contains(l.suite.Compare, name) {
			used[eval.LocaleKey(cfg.Locales, c.Locale)] = true
		}
	}
	for _, locale := range slices.Sorted(maps.Keys(cfg.Locales)) {
		w := cfg.Locales[locale]
		l.wording(name+" in "+locale, w)
		if !used[locale] {
			l.add("unused_locale", w.At, "Check its spelling. A tag counts as a locale only if the suite's locales name it.",
				"The criterion %s has wording for %s, but grades no case in that locale.", name, locale)
		}
	}
}

// minConcreteWords is how many words of substance make up for a word of mere opinion.
const minConcreteWords = 3

// vague reports whether an English text gives an opinion and next to nothing to go by.
func vague(s string) bool {
	signs, opinions := countWords(s)
	return opinions > 0 && signs < minConcreteWords
}

func countWords(s string) (signs, opinions int) {
	const opinion = ` good bad great poor poorly excellent terrible awful nice fine ok okay well better best worse worst perfect
		average mediocre decent quality helpful unhelpful useful useless appropriate inappropriate appropriately acceptable unacceptable
		adequate inadequate satisfactory unsatisfactory reasonable suitable unsuitable proper properly `
	const filler = ` a an the it its this that is isn t s are was be has have does doesn do not no and or but of to for in with if otherwise
		very too quite really enough somewhat mostly overall generally high low looks seems sounds should must
		answer answers response reply output text user customer written `
	opinionWords, fillers := strings.Fields(opinion), strings.Fields(filler)
	for _, word := range text.Words(strings.ReplaceAll(text.Normalize(s), "'", " ")) {
		if slices.Contains(opinionWords, word) {
			opinions++
		} else if !slices.Contains(fillers, word) {
			signs++
		}
	}
	return signs, opinions
}

// statedFields finds, by bucket, a reference or an expected behavior that criteria are shown and none is about.
func (l *linter) statedFields() {
	found := map[[2]string]bool{}
	for row, err := range l.suite.Rows() {
		if err != nil {
			return // the plan has reported it
		}
		for _, field := range suite.StatedFields(&row.Case) {
			graders, err := l.suite.GradersOf(&row.Case)
			key := [2]string{row.Case.Bucket, field}
			isAbout := func(c *judge.Criterion) bool { return c.IsAbout(field) }
			if err != nil || found[key] || graders.ChecksRead(field) || slices.ContainsFunc(graders.Criteria, isAbout) {
				continue
			}
			found[key] = true
			l.add("unjudged_field", row.Place, fmt.Sprintf("Add the criterion %s to the bucket.", suite.CriterionFor[field]),
				"Case %q has its %s shown to the judge, but no criterion of %s is about it.", row.Case.ID, field, row.Case.Bucket)
		}
	}
}

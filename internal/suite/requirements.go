package suite

import (
	"errors"
	"fmt"
	"golang.org/x/text/language"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/problem"
)

// StatedFields returns the fields in which a case says, in words, what a good answer is.
func StatedFields(c *eval.Case) (fields []string) {
	if len(c.Reference) > 0 {
		fields = append(fields, eval.ReferenceField)
	}
	if c.ExpectedBehavior != "" {
		fields = append(fields, eval.BehaviorField)
	}
	return fields
}

// CriterionFor names, by such a field, the built-in criterion that holds an answer against it.
var CriterionFor = map[string]string{eval.ReferenceField: "correctness", eval.BehaviorField: eval.BehaviorField}

// reads reports whether some grader, or the person who signs the answer off, is shown a field.
func (g *Graders) reads(field string) bool {
	return slices.Contains(g.derived, signOff) || g.ChecksRead(field) ||
		slices.ContainsFunc(g.Criteria, func(c *judge.Criterion) bool { return c.Reads(field) })
}

// ChecksRead reports whether some check reads a field.
func (g *Graders) ChecksRead(field string) bool {
	return slices.ContainsFunc(g.Checks, func(check eval.Grader) bool {
		reader, ok := check.(eval.FieldReader)
		return ok && reader.Reads(field)
	})
}

var errFieldUnread = errors.New("any answer would meet it")

// checkFieldsAreRead refuses a case that would pass without being held to what it states.
func (s *Suite) checkFieldsAreRead(c *eval.Case, graders *Graders) error {
	for _, field := range StatedFields(c) {
		takesReference := func(criterion *judge.Criterion) bool { return criterion.TakesReference(c) }
		if graders.reads(field) || field == eval.ReferenceField && slices.ContainsFunc(graders.Criteria, takesReference) {
			continue
		}
		fix := fmt.Sprintf("add `criteria: [%s]` to the bucket %s or to the case", CriterionFor[field], c.Bucket)
		if len(s.Buckets) == 0 {
			fix = fmt.Sprintf("add `criteria: {%s: {}}` to the suite", CriterionFor[field])
		}
		if len(s.Judge) == 0 {
			fix += ", and a judge"
		}
		return fmt.Errorf(
			"nothing reads its %s, so %w; %s. To keep it as a note, name it metadata.%[1]s",
			field,
			errFieldUnread,
			fix,
		)
	}
	return nil
}

func bringsContext(a *eval.Answer) bool { return a.Documents != nil || judge.SuppliesContext(a) }

// checkLocale refuses a locale that was most likely meant as one of the suite's, and so would miss its rule.
func (s *Suite) checkLocale(locale string) error {
	if _, ok := s.Locales[locale]; ok || locale == "" || len(s.Locales) == 0 {
		return nil
	}
	tag, invalid := language.Parse(locale)
	region, notRegion := language.ParseRegion(locale)
	ofRegion, _ := language.Compose(region)
	for _, name := range s.LocaleNames() {
		if invalid == nil && sameLanguage(tag, name) && len(locale) == 3 || notRegion == nil && sameLanguage(ofRegion, name) {
			return fmt.Errorf(
				"the suite declares no locale %q; did you mean %q? If not, add `%[1]s: {}` under locales",
				locale,
				name,
			)
		}
	}
	if invalid != nil {
		return fmt.Errorf("the suite declares no locale %q, and that is no language's code; %s, or add it under locales",
			locale, problem.Suggest(locale, s.LocaleNames()))
	}
	return nil
}

func sameLanguage(tag language.Tag, name string) bool {
	a, _ := tag.Base()
	b, _ := language.Make(name).Base()
	return a == b
}

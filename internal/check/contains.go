package check

import (
	"errors"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/text"
)

// Contains lists texts that an answer must all contain.
type Contains []string

func (c Contains) build(*Builder) (rule, error) {
	return rule{"Contains " + text.Quote(c...) + ".", c, onText(c.grade)}, searchable(c)
}

func (c Contains) grade(answer string) eval.Grade {
	return gradeRequired(answer, c, match.splitsNumber)
}

// NotContains lists texts that an answer must not contain.
type NotContains []string

func (c NotContains) build(*Builder) (rule, error) {
	return rule{"Does not contain " + text.Quote(c...) + ".", c, onText(c.grade)}, searchable(c)
}

func (c NotContains) grade(answer string) eval.Grade {
	if found, _ := search(answer, c); found != nil {
		return fail("Contains %s, which it must not.", text.Quote(found...))
	}
	return pass()
}

func (c NotContains) argumentRule(rule) argumentRule { return c.gradeArguments }

func (c NotContains) gradeArguments(asked *eval.Case, sent string) eval.Grade {
	_, own := search(usersWords(asked), c)
	return NotContains(own).grade(sent)
}

func search(answer string, texts []string) (found, missing []string) {
	folded := foldedForms(answer)
	return partition(texts, func(s string) bool { return strings.Contains(folded, text.Fold(s)) })
}

func foldedForms(answer string) string { return text.Fold(strings.Join(withUnescaped(answer), "\x00")) }

// searchable rejects texts that any answer would contain.
func searchable(texts []string) error {
	if len(texts) == 0 ||
		slices.ContainsFunc(texts, func(s string) bool { return strings.TrimSpace(text.Fold(s)) == "" }) {
		return errors.New("a text to look for is empty; give one or remove it")
	}
	return nil
}

package check

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/text"
)

// Citations requires that an answer cites only what was retrieved.
type Citations struct {
	optionalSettings
	Required bool   `yaml:"required" doc:"The answer must cite something."`
	Pattern  string `yaml:"pattern" doc:"A regular expression whose one group is a cited id. By default: [id], [1], (source: id), and a JSON answer's citations or sources."`
}

const sourceWord = `(?i:sources?|documents?|docs?|refs?|quellen?)`

var (
	citation = text.Pattern(`[\[(【]` + sourceWord + `: *([^\])】\n]+)[\])】]|` + // (source: Returns policy)
		`(?m:^[ *_]*(?i:sources?|quellen?)[*_]*:[*_]* *([^\s,;\[\]]+(?:[,;] *[^\s,;\[\]]+)*)$)|` + // a line of its own
		`[\[【]\^?((?:` + sourceWord + ` \d+|[^\s,;\[\]【】]+)(?:[,;] *(?:` + sourceWord + ` \d+|[^\s,;\[\]【】]+))*)[\]】](\(?)`)
	position = text.Pattern(`^(?:` + sourceWord + `[ _-]?)?#?(\d+)(?:-(\d+))?$`)
)

func (c *Citations) build(*Builder) (rule, error) {
	find := citedIn
	if c.Pattern != "" {
		if err := checkEscapes(c.Pattern); err != nil {
			return rule{}, err
		}
		re, err := regexp.Compile(c.Pattern)
		if err != nil {
			return rule{}, fmt.Errorf("%w; use RE2 syntax", err)
		}
		if re.NumSubexp() != 1 {
			return rule{}, errors.New(
				`the pattern needs exactly one group, around the id; write one such as '<cite>(.+?)</cite>'`,
			)
		}
		find = func(answer string) (cited []string) {
			for _, m := range re.FindAllStringSubmatch(answer, -1) {
				cited = append(cited, m[1])
			}
			return cited
		}
	}
	return rule{
		"Cites only documents that were retrieved.",
		settingsOf(c),
		onTrial(func(given *eval.Case, a *eval.Answer) eval.Grade {
			documents := a.Documents
			if documents == nil {
				documents = given.Context
			}
			if documents == nil {
				return unreported("the retrieved documents")
			}
			ids, cited := idsOf(documents), find(a.Text)
			switch _, unknown := partition(cited, func(name string) bool { return isRetrieved(name, ids) }); {
			case unknown != nil && len(ids) > 0 && slices.Max(ids) == "" && !slices.ContainsFunc(unknown, position().MatchString):
				return unreported("the ids of retrieved documents")
			case unknown != nil:
				return fail(
					"Cites %s, which retrieval did not return; it returned %s.",
					text.Quote(firstFew(unknown)...),
					listOrNone(firstFew(ids)),
				)
			case c.Required && cited == nil:
				return fail("Cites no document.")
			}
			return pass()
		}),
	}, nil
}

func citedIn(answer string) (cited []string) {
	if shape.Validate(answer) == nil && gjson.Parse(answer).IsObject() {
		for _, item := range slices.Concat(gjson.Get(answer, "citations").Array(), gjson.Get(answer, "sources").Array()) {
			for _, key := range []string{"id", "document_id", "doc_id", "source", "url"} {
				if id := item.Get(key); item.IsObject() && id.Exists() {
					item = id
				}
			}
			cited = append(cited, item.String())
		}
		var prose []string
		for _, field := range gjson.Get(answer, "@values").Array() {
			prose = append(prose, field.Str)
		}
		answer = strings.Join(prose, "\n")
	}
	for _, m := range citation().FindAllStringSubmatch(withoutCode(answer), -1) {
		for name := range strings.FieldsFuncSeq(m[1]+m[2]+m[3], func(r rune) bool { return r == ',' || r == ';' }) {
			name = strings.Trim(name, ` ."'*…`)
			isLinkText := m[4] != "" && !position().MatchString(name)
			isLocator := strings.HasPrefix(name, "p. ") || strings.HasPrefix(name, "page ")
			if !isLinkText && !isLocator && !slices.Contains([]string{"", "x", "sic"}, strings.ToLower(name)) {
				cited = append(cited, name)
			}
		}
	}
	return cited
}

// isRetrieved reports whether name is one of ids, its file's name, or its position from 1.
func isRetrieved(name string, ids []string) bool {
	name = strings.TrimSpace(text.Fold(name))
	letters := func(s string) string {
		return strings.Join(strings.FieldsFunc(s, func(r rune) bool { return !unicode.IsLetter(r) }), "")
	}
	numbered := false // whether the ids look like name, so that its number is no position
	for _, id := range ids {
		id = text.Fold(id)
		file, _, _ := strings.Cut(id, "#")
		base := path.Base(file)
		if id != "" && slices.Contains([]string{id, file, base, strings.TrimSuffix(base, path.Ext(base))}, name) {
			return true
		}
		numbered = numbered || id != "" && letters(id) == letters(name)
	}
	m := position().FindStringSubmatch(name)
	if m == nil || numbered {
		return false
	}
	return !slices.ContainsFunc(m[1:], func(digits string) bool {
		n, _ := strconv.Atoi(digits) // too large a number is the largest
		return digits != "" && (n < 1 || n > len(ids))
	})
}

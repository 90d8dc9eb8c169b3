package suite

import (
	"cmp"
	"iter"
	"strings"
	"unicode"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/dataset"
)

// Rows yields the rows of the suite's cases, each placed by [Suite.Place].
// After a bad row's error it goes on.
func (s *Suite) Rows() iter.Seq2[*dataset.Row, error] {
	return func(yield func(*dataset.Row, error) bool) {
		all := func(rows iter.Seq2[*dataset.Row, error]) bool {
			for row, err := range rows {
				if err == nil {
					s.Place(&row.Case)
					err = row.Place.Wrap(s.takeReplies(row))
				}
				if !yield(row, err) {
					return false
				}
			}
			return true
		}
		if !s.HasCases() {
			yield(nil, s.At.Errorf("cases is missing; name the case files, such as cases: cases/*.jsonl"))
			return
		}
		if len(s.InMemory) > 0 && !all(s.memoryRows()) {
			return
		}
		files, filesErr := s.CaseFiles()
		reader, err := dataset.NewReader(s.Dir, s.Config.Config)
		if err := cmp.Or(filesErr, err); err != nil {
			yield(nil, s.At.Wrap(err))
			return
		}
		reader.NeedsFiles = true
		if s.inline != nil && !all(reader.ReadUnder("cases", s.inline.text, s.inline.name)) {
			return
		}
		for _, file := range files {
			if !all(reader.Read(file)) {
				return
			}
		}
		if err := reader.Unmatched(); err != nil {
			yield(nil, s.At.Wrap(err))
		}
	}
}

// CaseFiles returns the files that the suite's paths and globs name.
func (s *Suite) CaseFiles() ([]string, error) {
	if len(s.Cases) == 0 {
		return nil, nil
	}
	return dataset.Files(s.Dir, s.Cases)
}

// takeReplies reads the app's part in a case's messages as the reference or, with no target, as the answer.
func (s *Suite) takeReplies(row *dataset.Row) error {
	if s.target == nil && row.Answer == nil {
		return row.TakeTranscript()
	}
	return row.TakeReference()
}

// Place settles a case's bucket, locale, split and stakes. A spelling that differs from the suite's, such as "SK"
// or "sk-SK" for "sk", must not let a case slip past its rule.
func (s *Suite) Place(c *eval.Case) {
	c.Bucket = cmp.Or(matchingKey(s.Buckets, c.Bucket), c.Bucket, eval.DefaultBucket)
	for _, tag := range c.Tags {
		c.Locale = cmp.Or(c.Locale, matchingKey(s.Locales, tag))
	}
	language := c.Locale // up to a region, an encoding or a stray mark
	if end := strings.IndexFunc(language, func(r rune) bool { return !unicode.IsLetter(r) }); end >= 0 {
		language = language[:end]
	}
	c.Locale = cmp.Or(matchingKey(s.Locales, c.Locale), matchingKey(s.Locales, language), c.Locale)
	c.HighStakes = c.HighStakes || s.Buckets[c.Bucket].HighStakes
	c.AllowEmpty = c.AllowEmpty || s.AllowEmpty
	c.Split = strings.ToLower(c.Split)
	if c.Split == "" && s.Holdout > 0 && eval.UniformHash(eval.Holdout, c.ID) < s.Holdout {
		c.Split = eval.Holdout
	}
}

// matchingKey returns the key that name spells, or "".
func matchingKey[T any](entries map[string]T, name string) (found string) {
	if _, ok := entries[name]; ok || name == "" {
		return name
	}
	for key := range entries {
		if strings.EqualFold(withUnderscores(key), withUnderscores(name)) && (found == "" || key < found) {
			found = key
		}
	}
	return found
}

func withUnderscores(name string) string {
	return strings.ReplaceAll(strings.ReplaceAll(name, "-", "_"), " ", "_")
}

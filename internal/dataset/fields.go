package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/gavel-eval/gavel/internal/convert/dialect"
	"github.com/gavel-eval/gavel/internal/convert/export"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/text"
)

// A field is one of Gavel's own, or from fieldCount on, one that the caller claims.
type field int

const (
	fID field = iota
	fBucket
	fLocale
	fSplit
	fSource
	fTags
	fHighStakes
	fQuestion
	fHistory
	fContext
	fContextDocuments
	fReference
	fExpectedBehavior
	fExpected
	fLabel
	fMustMention
	fMustNotMention
	fMustCall
	fMustNotCall
	fPausedOn
	fExpectedDocuments
	fExpectedFields
	fExpectedState
	fGraders
	fCriteria
	fRubric
	fAllowEmpty
	fAllowPause
	fKnownFailure
	fUserTurns
	fSimulate
	fAttachments
	fToolResults
	fChecks
	fMetadata
	fTrial
	fAnswer
	fToolCalls // from here on, the rest of the answer record
	fDocuments
	fState
	fLatency
	fModel
	fUsage
	fieldCount

	unknown field = -1
)

// fields gives each field's name, then other ways to write it. Its names in other tools yield to Gavel's own.
var fields = [fieldCount][]string{
	fID:                {"id"},
	fBucket:            {"bucket"},
	fLocale:            {"locale"},
	fSplit:             {"split"},
	fSource:            {"source"},
	fTags:              {"tags"},
	fHighStakes:        {"high_stakes"},
	fQuestion:          {"question", "input", "messages"},
	fHistory:           {"history"},
	fContext:           {"context"},
	fContextDocuments:  {"context_documents"},
	fReference:         {"reference"},
	fExpectedBehavior:  {"expected_behavior", "expected_behaviour"},
	fExpected:          {"expected"},
	fLabel:             {"expected.label", "label"},
	fMustMention:       {"expected.must_mention", "must_mention"},
	fMustNotMention:    {"expected.must_not_mention", "must_not_mention"},
	fMustCall:          {"expected.must_call", "must_call"},
	fMustNotCall:       {"expected.must_not_call", "must_not_call"},
	fPausedOn:          {"expected.paused_on", "paused_on"},
	fExpectedDocuments: {"expected.documents"},
	fExpectedFields:    {"expected.fields"},
	fExpectedState:     {"expected.state"},
	fGraders:           {"graders"},
	fCriteria:          {"criteria"},
	fRubric:            {"rubric"},
	fAllowEmpty:        {"allow_empty"},
	fAllowPause:        {"allow_pause"},
	fKnownFailure:      {"known_failure"},
	fUserTurns:         {"user_turns"},
	fSimulate:          {"simulate"},
	fAttachments:       {"attachments"},
	fToolResults:       {"tool_results"},
	fChecks:            {"checks"},
	fMetadata:          {"metadata"},
	fTrial:             {"trial"},
	fAnswer:            {"answer"},
	fToolCalls:         {"tool_calls"},
	fDocuments:         {"documents"},
	fState:             {"state"},
	fLatency:           {"latency_ms"},
	fModel:             {"model"},
	fUsage:             {"usage"},
}

// A rank settles which of two values fills a field. The loser is metadata, and a tie is an error.
type rank int

const (
	byAlias rank = iota + 1
	byName
	byColumns
)

// A meaning is what one key or column stands for.
type meaning struct {
	field   field
	rank    rank
	name    string    // under which the value is kept, if it ends as metadata
	sources []*source // the entries of columns that read it
	err     error
	// isForeign is set for a key that may hold another tool's requirement.
	isForeign bool
	// isMark is set for a key by which another tool's export is recognised.
	isMark bool
	// isSkip is set for a key by which other test runners leave a case out.
	isSkip bool
}

// A source is one entry of [Config.Columns].
type source struct {
	key, column string
	target      *meaning
	found       bool
}

// path returns the rest of the source's dotted path inside the value named key.
func (s *source) path(key string) (rest []string, ok bool) {
	if fold(s.column) == fold(key) {
		return nil, true
	}
	parts := strings.Split(s.column, ".")
	for i := 1; i < len(parts); i++ {
		if fold(strings.Join(parts[:i], ".")) == fold(key) {
			return parts[i:], true
		}
	}
	return nil, false
}

// A schema gives keys their meanings, for one pass over a file.
type schema struct {
	extra    []string
	known    map[string]meaning // by folded name
	sources  []*source
	meanings map[string]*meaning // by key as written
	plain    *schema             // see [schema.unmapped]
}

func newSchema(columns map[string]string, extra []string) (*schema, error) {
	s := &schema{extra: extra, known: map[string]meaning{}, meanings: map[string]*meaning{}}
	valid := slices.Clone(extra)
	for f, names := range fields {
		valid = append(valid, names[0])
		for i, name := range slices.Concat(names, dialect.Aliases(names[0])) {
			m := meaning{field: field(f), rank: byAlias}
			if i == 0 || name == "input" || strings.HasPrefix(name, "must_") {
				m.rank = byName
			}
			s.known[fold(name)] = m
		}
	}
	for i, name := range extra {
		s.known[fold(name)] = meaning{field: fieldCount + field(i), rank: byName}
		for _, alias := range dialect.Aliases(name) {
			s.known[fold(alias)] = meaning{field: fieldCount + field(i), rank: byAlias}
		}
	}
	var problems problem.List
	for _, key := range slices.Sorted(maps.Keys(columns)) {
		target, ok := s.known[fold(key)]
		target.name, target.rank = columns[key], byColumns
		if name, isMetadata := strings.CutPrefix(key, "metadata."); isMetadata {
			target, ok = meaning{field: unknown, name: name}, true
		}
		_, reversed := s.known[fold(columns[key])]
		switch {
		case !ok && reversed && s.nearMiss(key) == "":
			problems.Add(
				problem.Errorf("columns: unknown field %q; Gavel's field comes first, as in %s: %s", key, columns[key], key),
			)
		case !ok:
			problems.Add(problem.Errorf("columns: unknown field %q; %s", key, problem.Suggest(key, valid)))
		case text.Blank(columns[key]):
			problems.Add(problem.Errorf("columns: %s names no column; give one or remove it", key))
		}
		s.sources = append(s.sources, &source{key: key, column: columns[key], target: &target})
	}
	return s, problems.Err()
}

// unmapped returns the schema without the suite's columns, for rows that have Gavel's own names.
func (s *schema) unmapped() *schema {
	if s.plain == nil {
		s.plain, _ = newSchema(nil, s.extra) // only columns can be wrong
	}
	return s.plain
}

// maps reports whether the suite's columns say where m's field is.
func (s *schema) maps(m *meaning) bool {
	return m.field != unknown &&
		slices.ContainsFunc(s.sources, func(src *source) bool { return src.target.field == m.field })
}

// fold drops what people vary in a name: case, spaces and punctuation.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) || strings.ContainsRune("_-.:*?", r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

const maxMeanings = 4096

func (s *schema) meaning(key string) *meaning {
	if m, ok := s.meanings[key]; ok {
		return m
	}
	key = strings.Clone(key)
	m := s.interpret(key)
	if len(s.meanings) < maxMeanings {
		s.meanings[key] = m
	}
	return m
}

func (s *schema) interpret(key string) *meaning {
	name := strings.TrimSpace(key)
	m, ok := s.known[fold(key)]
	if !ok || dialect.IsPrivate(name) {
		m = meaning{field: unknown, isForeign: dialect.Translates(name)}
	}
	m.name, m.isMark = name, export.IsMark(name)
	for _, src := range s.sources {
		if rest, reads := src.path(key); reads {
			m.sources = append(m.sources, src)
			if len(rest) == 0 {
				m.field, m.isForeign = unknown, false
			}
		}
	}
	if m.field != unknown || m.sources != nil {
		return &m
	}
	m.isSkip = slices.Contains([]string{"skip", "flaky", "xfail"}, fold(name))
	marked, isMarked := dialect.MetadataName(name)
	switch group, leaf, dotted := strings.Cut(name, "."); {
	case isMarked:
		m.name = marked
	case dotted && fold(group) == "metadata":
		m.name = leaf
	case dotted && fold(group) == "expected":
		var valid []string
		for _, names := range fields[fLabel : fExpectedState+1] {
			valid = append(valid, strings.TrimPrefix(names[0], "expected."))
		}
		m.err = fmt.Errorf("unknown key %q under expected; %s", leaf, problem.Suggest(leaf, valid))
	case !ok && !m.isForeign:
		if near := s.nearMiss(name); near != "" {
			m.err = fmt.Errorf(
				"unknown field %q; did you mean %q? To keep it as metadata, name it metadata.%s",
				name,
				near,
				name,
			)
		}
	}
	return &m
}

// holds reports whether the column or key can give a row the field f.
func (m *meaning) holds(f field) bool {
	return m.field == f || slices.ContainsFunc(m.sources, func(s *source) bool { return s.target.field == f })
}

// holdsInput reports whether the column or key can say what the app is asked.
func (m *meaning) holdsInput() bool {
	return m.holds(fQuestion) || m.holds(fUserTurns) || m.holds(fSimulate) || m.holds(fAttachments)
}

// noQuestion explains a row or header whose keys hold no question.
func (s *schema) noQuestion(keys []string) error {
	const most = 12
	found := fmt.Sprintf("%.40q", keys[:min(len(keys), most)])
	for _, src := range s.sources {
		if src.target.field == fQuestion {
			return fmt.Errorf("columns maps the question to %q, which is not among %s; correct it", src.column, found)
		}
	}
	if err := dialect.NoQuestion(keys); err != nil {
		return err
	}
	if len(keys) == 0 {
		return errors.New("the case is empty; give it a question")
	}
	return &NoQuestionError{Likely: export.QuestionColumn(keys), found: found}
}

// A NoQuestionError is in the problem of a row or header whose keys hold no question.
type NoQuestionError struct {
	// Likely is the key that probably holds it, or "".
	Likely string
	found  string
}

func (e *NoQuestionError) Error() string {
	return fmt.Sprintf(
		"no question or input among %s; rename the field that holds it, or map it with columns: {question: %s}",
		e.found,
		cmp.Or(e.Likely, "NAME"),
	)
}

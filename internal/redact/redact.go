// Package redact replaces personal data and secrets with stand-ins.
//
// A stand-in has the form of what it replaces, so checks and judges read it as they would the original.
// It depends only on the value and a secret key: see [LoadKey].
package redact

import (
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/internal/facts"
	"github.com/gavel-eval/gavel/internal/problem"
)

// Config is the suite's entry "redact".
type Config struct {
	At       problem.Place
	Enabled  *bool             `yaml:"enabled" doc:"With false, personal data in traffic and promoted cases is left as it is."`
	Patterns map[string]string `yaml:"patterns" doc:"By name, regular expressions for further data to replace. With a group, only the first group is replaced."`
	Keep     []string          `yaml:"keep" doc:"Values that are not personal, such as your hotline, or @shop.example for all addresses of a domain."`
}

// Off reports whether the user has turned replacement off.
func (c Config) Off() bool { return c.Enabled != nil && !*c.Enabled }

// Validate checks the settings.
func (c Config) Validate() error {
	_, err := New(c, nil)
	return err
}

// A Redactor is safe for concurrent use. A nil one replaces nothing.
type Redactor struct {
	reader   *facts.Reader
	key      [sha256.Size]byte
	block    cipher.Block
	patterns []pattern
	// kept holds the stand-ins of the values to keep, and "@" with each domain.
	kept map[string]bool
	// masks makes the kind of a value its stand-in.
	masks bool
	// In [Redactor.Together], the first pass adds to found the phones that the second one knows.
	found  *[]string
	phones []string
	// joins has a phone's stand-in read as the number behind it.
	joins bool
	// impersonal holds the texts in which nothing was found: see [Redactor.Remembering].
	impersonal map[string]bool
}

// secretLabel starts the stand-in of an API key, a token or a password.
const secretLabel = "SECRET-"

type pattern struct {
	label         string
	find, standIn *regexp.Regexp
}

var (
	patternName = regexp.MustCompile(`^[A-Za-z]+([_-][A-Za-z]+)*$`)
	linkPiece   = regexp.MustCompile(`[^/?&#;]+`)
)

// New returns a redactor, or nil if cfg turns replacement off.
func New(cfg Config, key []byte) (*Redactor, error) {
	r := &Redactor{reader: facts.In(""), key: sha256.Sum256(key), kept: map[string]bool{}}
	cipherKey := sha256.Sum256(r.key[:])
	r.block, _ = aes.NewCipher(cipherKey[:]) // the size is valid
	var problems problem.List
	for _, name := range slices.Sorted(maps.Keys(cfg.Patterns)) {
		switch find, err := regexp.Compile(cfg.Patterns[name]); {
		case !patternName.MatchString(name):
			problems.Add(cfg.At.Errorf("redact: a pattern is named %q; use letters and underscores, such as customer_id", name))
		case err != nil:
			problems.Add(cfg.At.Errorf("redact: the pattern %s is not valid: %w", name, err))
		case find.MatchString(""):
			problems.Add(
				cfg.At.Errorf("redact: the pattern %s matches an empty text; make it need at least one character", name),
			)
		default:
			label := strings.ToUpper(name) + "-"
			r.patterns = append(r.patterns, pattern{label, find, regexp.MustCompile(label + `\d{18}`)})
		}
	}
	for _, value := range cfg.Keep {
		if strings.HasPrefix(value, "@") {
			r.kept[strings.ToLower(value)] = true
		} else if !r.keep("phone: " + value) {
			problems.Add(
				cfg.At.Errorf(
					"redact: keep has %q, which would not be replaced; write a whole address or number, or @ and a domain",
					value,
				),
			)
		}
	}
	if err := problems.Err(); err != nil || cfg.Off() {
		return nil, err
	}
	return r, nil
}

// Keeping returns a redactor that also keeps the values in texts, which are public.
func (r *Redactor) Keeping(texts ...string) *Redactor {
	if r == nil {
		return nil
	}
	more := *r
	more.kept = maps.Clone(r.kept)
	for _, text := range texts {
		more.keep(text)
	}
	return &more
}

func (r *Redactor) keep(text string) (found bool) {
	for e := range facts.Find(text) {
		if standIn := r.standIn(e); standIn != "" {
			r.kept[standIn], found = true, true
		}
		if e.Kind == facts.Phone && e.Values[0][0] == '+' { // its national spelling too
			_, national := splitPhone(e.Values[0])
			r.kept[r.phone("", national)] = true
		}
	}
	for _, p := range r.patterns {
		for _, s := range r.matches(p, text) {
			r.kept[s.with], found = true, true
		}
	}
	return found
}

// Text returns text with its personal data replaced. JSON stays valid, and stand-ins stay as they are.
func (r *Redactor) Text(text string) string { return r.field("", text) }

// Mask returns text with only the kind of each personal value or stand-in, so it does not depend on the key.
func (r *Redactor) Mask(text string) string {
	if r == nil || r.impersonal[text] {
		return text
	}
	masker := *r
	masker.masks = true
	return masker.Text(text)
}

// Remembering returns a redactor for one goroutine, whose [Redactor.Mask] does not search a text again in which
// it has found nothing.
func (r *Redactor) Remembering() *Redactor {
	if r == nil {
		return nil
	}
	remembering := *r
	remembering.impersonal = map[string]bool{}
	return &remembering
}

// field is [Redactor.Text] for a value whose name may tell a phone number from an order's.
func (r *Redactor) field(name, text string) string {
	if r == nil || text == "" {
		return text
	}
	if isJSON(text) {
		return r.json(text)
	}
	if name == "" {
		return r.replace(text, 0, false)
	}
	lead := nameWords(name) + ": "
	return r.replace(lead+text, len(lead), false)
}

// A span is a part of a text, and what takes its place.
type span struct {
	start, end int
	with       string
}

// replace returns text from the given position on. What stands before it only helps to read the rest.
func (r *Redactor) replace(text string, from int, inLink bool) string {
	var spans []span
	for _, p := range r.patterns {
		for _, s := range r.matches(p, text[from:]) {
			if r.masks {
				s.with = p.label
			} else if r.kept[s.with] {
				s.with = text[from:][s.start:s.end]
			}
			spans = append(spans, span{from + s.start, from + s.end, s.with})
		}
	}
	for _, secret := range facts.FindSecrets(text) {
		s := span{secret.Start, secret.End, secretLabel}
		if value := text[s.start:s.end]; !r.masks && strings.HasPrefix(value, secretLabel) {
			s.with = value
		} else if !r.masks {
			s.with = r.own(secretLabel, value)
		}
		if s.start >= from {
			spans = append(spans, s)
		}
	}
	hasLink := false // a link may hold a value that stays, and that a mask would still replace
	for e := range r.reader.FindPersonal(text) {
		hasLink = hasLink || e.Kind == facts.Link
		if with := r.replacement(r.recognise(e), inLink); with != "" && e.Start >= from {
			spans = append(spans, span{e.Start, e.End, with})
		}
	}
	if spans == nil {
		if r.impersonal != nil && from == 0 && !hasLink && !r.joins {
			r.impersonal[text] = true
		}
		return text[from:]
	}
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	var out strings.Builder
	out.Grow(len(text) + 32*len(spans))
	for _, s := range spans {
		if s.end > from { // of two that overlap, nothing is left
			out.WriteString(text[from:max(from, s.start)])
			out.WriteString(s.with)
			from = s.end
		}
	}
	out.WriteString(text[from:])
	return out.String()
}

func (r *Redactor) matches(p pattern, text string) (spans []span) {
	if strings.Contains(text, p.label) {
		for _, m := range p.standIn.FindAllStringIndex(text, -1) {
			spans = append(spans, span{m[0], m[1], text[m[0]:m[1]]})
		}
	}
	for _, m := range p.find.FindAllStringSubmatchIndex(text, -1) {
		if len(m) > 2 && m[2] >= 0 {
			m = m[2:]
		}
		if m[1] > m[0] {
			spans = append(spans, span{m[0], m[1], r.own(p.label, text[m[0]:m[1]])})
		}
	}
	return spans
}

// replacement returns what takes an entity's place, or "" if it is not personal.
func (r *Redactor) replacement(e facts.Entity, inLink bool) string {
	if e.Kind == facts.Link {
		if with := r.link(e.Text); with != e.Text {
			return with
		}
		return ""
	}
	switch with := r.standIn(e); {
	case with == "":
		return ""
	case r.masks:
		return string(e.Kind)
	case r.kept[with],
		facts.IsStandIn(e.Text),
		e.Kind == facts.Email && r.kept[e.Values[0][strings.LastIndexByte(e.Values[0], '@'):]]:
		return e.Text
	case inLink && e.Kind == facts.IP:
		return "[" + with + "]"
	default:
		return with
	}
}

// link replaces what a link carries in its host, path or query, escaped or not.
func (r *Redactor) link(link string) string {
	return linkPiece.ReplaceAllStringFunc(link, func(piece string) string {
		decoded, err := url.PathUnescape(piece)
		if err != nil {
			decoded = piece
		}
		if decoded == link {
			return piece
		}
		switch with := r.replace(decoded, 0, !strings.HasPrefix(decoded, "[")); {
		case with == decoded:
			return piece
		case decoded != piece:
			return url.PathEscape(with)
		default:
			return with
		}
	})
}

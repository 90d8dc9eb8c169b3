package call

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/net/http/httpguts"

	"github.com/gavel-eval/gavel/internal/text"
)

// Mask stands where a secret was.
const Mask = "[redacted]"

// Shorter values are too likely to be ordinary text.
const (
	minLengthInAnswer = 8
	minLengthInError  = 4
)

var (
	variable       = text.Pattern(`\$\{([A-Za-z_][A-Za-z0-9_]*)\}`)
	credentialName = text.Pattern(`(?i)key|token|secret|passw|pwd|auth|credential|signature|^(sig|code)$`)
	longWord       = text.Pattern(`[A-Za-z0-9]{12,}`)
	userinfo       = text.Pattern(`^([^/?#]*//)?([^/?#]*)@`)
	// Local servers want some key, and people give them these.
	placeholder = text.Pattern(`(?i)^(anything|whatever|placeholder|password|not[-_ ]?(needed|required|used)|lm-studio)$`)
)

// A Secrets holds the secrets met so far. The zero value is empty, and it is safe for concurrent use.
type Secrets struct {
	mu sync.Mutex
	// values says of each secret whether it is removed from answers as well as from errors.
	values map[string]bool
	lists  atomic.Pointer[lists]
}

// lists are sorted longest first, so that a secret which holds another goes whole.
type lists struct{ answers, errors []string }

// Add notes a credential.
func (s *Secrets) Add(value string) { s.add(value, true) }

// AddSetting notes a value that is kept out of errors and, if it looks like a key, out of answers too.
func (s *Secrets) AddSetting(value string) { s.add(value, isCredential("", value)) }

func (s *Secrets) add(value string, credential bool) {
	if len(value) < minLengthInError {
		return
	}
	everywhere := credential && len(value) >= minLengthInAnswer && !placeholder().MatchString(value)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.values == nil {
		s.values = map[string]bool{}
	}
	// Servers echo a value as it was sent, or inside JSON.
	for _, form := range []string{value, url.QueryEscape(value), url.PathEscape(value), strings.ReplaceAll(value, "/", `\/`)} {
		s.values[form] = s.values[form] || everywhere
	}
	all := slices.SortedFunc(maps.Keys(s.values), func(a, b string) int {
		return cmp.Or(len(b)-len(a), strings.Compare(a, b))
	})
	s.lists.Store(&lists{
		answers: slices.DeleteFunc(slices.Clone(all), func(v string) bool { return !s.values[v] }),
		errors:  all,
	})
}

// isCredential tells a key from a harmless setting, such as a port, a host or a version's date.
func isCredential(name, value string) bool {
	if credentialName().MatchString(name) {
		return true
	}
	return !strings.ContainsAny(value, ".:") &&
		slices.ContainsFunc(longWord().FindAllString(value, -1), func(word string) bool {
			return strings.ContainsAny(word, "0123456789")
		})
}

// Expand replaces each ${VAR} in text, and notes the values that are credentials. A variable that is
// unset or empty is an error.
func (s *Secrets) Expand(text string, getenv func(string) string) (string, error) {
	var err error
	expanded := variable().ReplaceAllStringFunc(text, func(match string) string {
		name := match[2 : len(match)-1]
		value := strings.TrimSpace(getenv(name))
		if value == "" && err == nil {
			err = fmt.Errorf("the variable %s is not set; set it in the environment", name)
		}
		if isCredential(name, value) {
			s.Add(value)
		}
		return value
	})
	return expanded, err
}

// AddVariables notes the value of each ${VAR} in text as a credential, whatever it looks like.
func (s *Secrets) AddVariables(text string, getenv func(string) string) {
	for _, match := range variable().FindAllStringSubmatch(text, -1) {
		s.Add(withoutScheme(strings.TrimSpace(getenv(match[1]))))
	}
}

// withoutScheme returns a credential without a word such as Bearer before it.
func withoutScheme(value string) string { return value[strings.LastIndexByte(value, ' ')+1:] }

// HasVariable reports whether text holds a ${VAR}.
func HasVariable(text string) bool { return variable().MatchString(text) }

// Redact removes credentials from text. It suits answers: short and harmless values stay.
func (s *Secrets) Redact(text string) string {
	if l := s.lists.Load(); l != nil {
		return mask(text, l.answers)
	}
	return text
}

// RedactError also removes short credentials and every query value, as suits an error's message.
func (s *Secrets) RedactError(text string) string {
	if l := s.lists.Load(); l != nil {
		return mask(text, l.errors)
	}
	return text
}

func mask(text string, values []string) string {
	for _, v := range values {
		text = strings.ReplaceAll(text, v, Mask)
	}
	return text
}

// AddHeader notes the value of an HTTP header whose name says that it is a credential.
func (s *Secrets) AddHeader(name, value string) {
	if strings.EqualFold(name, "Cookie") {
		for cookie := range strings.SplitSeq(value, ";") {
			key, content, _ := strings.Cut(strings.TrimSpace(cookie), "=")
			s.add(content, isCredential(key, content))
		}
	} else if credentialName().MatchString(name) {
		s.Add(withoutScheme(value))
	}
}

// ExpandHeaders fills in the variables of the user's headers, and keeps their values secret.
func (s *Secrets) ExpandHeaders(written map[string]string, getenv func(string) string) (http.Header, error) {
	header := http.Header{}
	for name, template := range written {
		value, err := s.Expand(template, getenv)
		if err != nil {
			return nil, fmt.Errorf("headers: %w", err)
		}
		if !httpguts.ValidHeaderFieldValue(value) {
			return nil, fmt.Errorf("headers: the value of %s holds a line break; set it again", name)
		}
		s.AddHeader(name, value)
		s.AddSetting(value)
		s.AddVariables(template, getenv)
		header.Set(name, value)
	}
	return header, nil
}

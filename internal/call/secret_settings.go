package call

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

var (
	credentialWords   = strings.Fields("AUTH AUTHORIZATION BEARER PASS PWD PAT DSN COOKIE KEYS SECRETS")
	credentialEndings = []string{"KEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "CREDENTIALS"}
)

// IsCredentialName goes by whole words of a setting's name: there are many harmless ones, such as MAX_TOKENS
// and GIT_AUTHOR_NAME, whose values must stay readable.
func IsCredentialName(name string) bool {
	isBreak := func(r rune) bool { return r == '_' || r == '-' }
	for word := range strings.FieldsFuncSeq(strings.ToUpper(name), isBreak) {
		endsIn := func(ending string) bool { return strings.HasSuffix(word, ending) }
		if slices.Contains(credentialWords, word) || slices.ContainsFunc(credentialEndings, endsIn) {
			return true
		}
	}
	return false
}

// CredentialIn names the first credential in some JSON settings, or returns "". That is a ${VAR} with a credential's
// name, or a field with one, unless its value is a short word or comes from the case, as {session} does.
func CredentialIn(settings string) string {
	for _, match := range variable().FindAllStringSubmatch(settings, -1) {
		if IsCredentialName(match[1]) {
			return match[0]
		}
	}
	return credentialField("", gjson.Parse(settings))
}

func credentialField(name string, value gjson.Result) (found string) {
	if value.Type == gjson.JSON {
		value.ForEach(func(key, item gjson.Result) bool {
			found = credentialField(cmp.Or(key.Str, name), item)
			return found == ""
		})
		return found
	}
	isLiteral := len(value.Str) >= minLengthInAnswer && !strings.Contains(value.Str, "{")
	if IsCredentialName(name) && (isLiteral || variable().MatchString(value.Str)) {
		return name
	}
	return ""
}

// MaskSettings returns a copy of settings, such as a model's parameters, without the credentials at any depth.
// It notes them as secrets.
func (s *Secrets) MaskSettings(settings map[string]any) map[string]any {
	if settings == nil {
		return nil
	}
	masked := make(map[string]any, len(settings))
	for name, value := range settings {
		masked[name] = s.maskSetting(name, value)
	}
	return masked
}

func (s *Secrets) maskSetting(name string, value any) any {
	switch v := value.(type) {
	case map[string]any:
		return s.MaskSettings(v)
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = s.maskSetting(name, item)
		}
		return items
	case string:
		if IsCredentialName(name) && len(v) >= minLengthInError {
			s.Add(withoutScheme(v))
			return Mask
		}
		if u, err := url.Parse(v); err == nil && u.Host != "" {
			s.AddURL(u)
			return MaskURL(v)
		}
	}
	return value
}

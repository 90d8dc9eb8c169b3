package call

import (
	"encoding/base64"
	"net/url"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/internal/text"
)

// AddURL notes the user, password and query values of u.
func (s *Secrets) AddURL(u *url.URL) {
	if u.User != nil {
		password, has := u.User.Password()
		s.Add(password)
		s.add(u.User.Username(), !has)
		s.Add(base64.StdEncoding.EncodeToString([]byte(u.User.Username() + ":" + password)))
	}
	for pair := range strings.SplitSeq(u.RawQuery, "&") {
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			name, value = "", name
		}
		credential := isCredential(name, value)
		s.add(value, credential)
		if plain, err := url.QueryUnescape(value); err == nil {
			s.add(plain, credential)
		}
	}
}

// MaskURL hides the literal user, password and query values of a URL as it was written, which may
// hold variables and so need not parse.
func MaskURL(written string) string {
	hide := func(value string) string {
		if strings.Trim(variable().ReplaceAllString(value, ""), ":") == "" {
			return value
		}
		return Mask
	}
	address, query, hasQuery := strings.Cut(written, "?")
	if m := userinfo().FindStringSubmatch(address); m != nil {
		address = m[1] + hide(m[2]) + "@" + address[len(m[0]):]
	}
	if !hasQuery {
		return address
	}
	pairs := strings.Split(query, "&")
	for i, pair := range pairs {
		if name, value, ok := strings.Cut(pair, "="); !ok {
			pairs[i] = hide(pair)
		} else if name != "api-version" {
			pairs[i] = name + "=" + hide(value)
		}
	}
	return address + "?" + strings.Join(pairs, "&")
}

// One slash is enough, since a URL that was taken for a path may have been cleaned.
var databaseURL = text.Pattern(`postgres(ql)?:/(\S*:\S*@|\S*password=)\S*`)

// MaskDatabase hides each PostgreSQL URL that holds a password, as in a message about one that was
// given in place of a file or a run.
func MaskDatabase(message string) string {
	return databaseURL().ReplaceAllStringFunc(message, func(url string) string {
		if strings.Contains(url, "//USER:PASSWORD@") { // the form, as hints show it
			return url
		}
		return "postgres://" + Mask + " (a store's URL goes after --db)"
	})
}

// Address returns where a setting leads: with its variables expanded, and without its secrets, so that it is the same
// under another key. It is "" if a variable is not set, or if the setting is no http or https address.
func Address(written string, getenv func(string) string) string {
	expanded, err := new(Secrets).Expand(written, func(name string) string {
		if IsCredentialName(name) && !strings.Contains(getenv(name), "://") {
			return name
		}
		return getenv(name)
	})
	u, unread := url.Parse(expanded)
	if err != nil || unread != nil || u.Scheme != "http" && u.Scheme != "https" {
		return ""
	}
	isSecret := func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return IsCredentialName(name)
	}
	u.User, u.RawQuery = nil, strings.Join(slices.DeleteFunc(strings.Split(u.RawQuery, "&"), isSecret), "&")
	return u.String()
}

package call

import (
	"net/url"
	"slices"
	"strings"
)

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

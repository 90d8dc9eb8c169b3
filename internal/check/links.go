package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/facts"
	"github.com/gavel-eval/gavel/internal/text"
)

// Links sets what the links in an answer must be like.
type Links struct {
	Required bool          `yaml:"required" doc:"The answer must have a link."`
	Allowed  []string      `yaml:"allowed" doc:"Hosts (shop.example, *.shop.example) and prefixes (https://shop.example/help/). An empty list allows no link."`
	Alive    bool          `yaml:"alive" doc:"Fetch each allowed link, and fail a dead one."`
	Status   []int         `yaml:"status" json:",omitempty" doc:"With alive, the HTTP statuses that a link must answer with. By default, any from 200 to 299."`
	Timeout  time.Duration `yaml:"timeout" json:"-" doc:"The longest that one link may take. The default is 10s."`
}

func (l *Links) build(b *Builder) (rule, error) {
	switch {
	case l.Alive && b.inCase():
		return rule{}, errInCase
	case l.Alive && len(l.Allowed) == 0:
		return rule{}, errors.New("alive fetches only allowed links, and none is; list your hosts under allowed")
	case !l.Alive && l.Status != nil:
		return rule{}, errors.New("status is for links that are fetched; add alive: true")
	case slices.ContainsFunc(l.Status, func(status int) bool { return status < 200 || status > 599 }):
		return rule{}, fmt.Errorf("status is %v; write HTTP statuses from 200 to 599, such as [200, 403]", l.Status)
	case !l.Required && l.Allowed == nil:
		return rule{}, errors.New("it has nothing to check; set required or allowed")
	}
	var allowed allowList
	for _, entry := range l.Allowed {
		u, err := parseLink(entry)
		if err != nil || u.RawQuery+u.Fragment != "" || strings.Contains(strings.TrimPrefix(u.Host, "*.")+u.Path, "*") {
			return rule{}, fmt.Errorf(
				"allowed has %q; write a host such as shop.example or *.shop.example, or a prefix such as https://shop.example/help/",
				entry,
			)
		}
		allowed = append(allowed, u)
	}
	var says []string
	if l.Required {
		says = append(says, "Has a link.")
	}
	if l.Allowed != nil {
		says = append(says, "Links may lead to: "+listOrNone(l.Allowed)+".")
	}
	var fetcher *fetcher
	if l.Alive {
		says, fetcher = append(says, "None is dead."), newFetcher(allowed, l.Status, cmp.Or(l.Timeout, 10*time.Second))
	}
	return rule{
		strings.Join(says, " "),
		settingsOf(l),
		func(ctx context.Context, _ *eval.Case, a *eval.Answer) (eval.Grade, error) {
			var links []*url.URL
			var faults []string
			found := false
			for e := range facts.Find(flattenJSON(a.Text)) {
				if e.Kind != facts.Link {
					continue
				}
				found = true
				if u, err := parseLink(e.Text); err == nil && allowed.match(u) {
					links = append(links, u)
				} else if l.Allowed != nil {
					faults = append(faults, "The link "+text.Quote(e.Text)+" is not allowed.")
				}
			}
			for _, relative := range relativeLinks(flattenJSON(a.Text)) {
				found = true
				if u := allowed.resolve(relative); u == nil && l.Allowed != nil {
					faults = append(faults, "The link "+text.Quote(relative.String())+" is not allowed.")
				} else if u != nil && !strings.HasPrefix(u.Host, "*") {
					links = append(links, u)
				}
			}
			if l.Required && !found {
				return fail("Has no link."), nil
			}
			if faults != nil || fetcher == nil {
				return failIfAny(faults), nil
			}
			return fetcher.grade(ctx, links), nil
		},
	}, nil
}

// parseLink reads a web link as a browser would. Its scheme is empty if it was written without one.
func parseLink(link string) (*url.URL, error) {
	link = strings.ReplaceAll(link, `\`, "/")
	if head, _, _ := strings.Cut(link, "/"); !strings.HasSuffix(head, ":") && head != "" {
		link = "//" + link
	}
	u, err := url.Parse(link)
	if err == nil && (u.Hostname() == "" || u.User != nil || !slices.Contains([]string{"", "http", "https"}, u.Scheme)) {
		err = errors.New("not a plain web link")
	}
	return u, err
}

// linkTarget matches where a link or an image of Markdown or HTML leads. An index such as a[0](x) is no link.
var linkTarget = text.Pattern(`(?:^|[^\w\]])\[[^\]\n]*\]\(\s*<?([^\s)>]+)|(?i:\b(?:href|src))\s*=\s*["']([^"'\s>]+)`)

// relativeLinks returns the links that name no host, apart from those within the page.
func relativeLinks(answer string) (links []*url.URL) {
	for _, match := range linkTarget().FindAllStringSubmatch(answer, -1) {
		written := match[1] + match[2]
		isAbsolute := false
		for e := range facts.Find(written) {
			isAbsolute = isAbsolute || e.Kind == facts.Link && e.Start == 0
		}
		if u, err := url.Parse(written); err == nil && !isAbsolute && u.Scheme+u.Host == "" && u.Path != "" {
			links = append(links, u)
		}
	}
	return links
}

type allowList []*url.URL

// resolve returns a relative link on the first site that allows its path, or nil. Gavel cannot know the page on which
// the answer is shown.
func (list allowList) resolve(relative *url.URL) *url.URL {
	for _, entry := range list {
		if link := entry.ResolveReference(relative); list.match(link) {
			return link
		}
	}
	return nil
}

// match reports whether link is allowed. If it has no scheme, it gets that of the entry that allows it.
func (list allowList) match(link *url.URL) bool {
	if link.User != nil || !slices.Contains([]string{"", "http", "https"}, link.Scheme) {
		return false
	}
	host := func(u *url.URL) string { return strings.TrimSuffix(strings.ToLower(u.Hostname()), ".") }
	// Clean resolves "..", which would otherwise lead out of a prefix.
	folder := func(u *url.URL) string {
		return strings.TrimSuffix(path.Clean("/"+strings.ReplaceAll(u.Path, `\`, "/")), "/") + "/"
	}
	for _, entry := range list {
		scheme := cmp.Or(link.Scheme, entry.Scheme, "https")
		port := map[string]string{"http": "80", "https": "443"}[scheme]
		domain, wild := strings.CutPrefix(host(entry), "*")
		if (host(link) == domain || wild && strings.HasSuffix(host(link), domain)) &&
			scheme == cmp.Or(entry.Scheme, scheme) &&
			cmp.Or(link.Port(), port) == cmp.Or(entry.Port(), port) &&
			strings.HasPrefix(folder(link), folder(entry)) {
			link.Scheme = scheme
			return true
		}
	}
	return false
}

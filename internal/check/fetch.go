package check

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/text"
)

const (
	maxRedirects = 10
	// maxConcurrentFetches keeps a large run from flooding the site that it links to.
	maxConcurrentFetches = 8
	// linkCacheTime is how long a link's status holds, for a process that grades for days.
	linkCacheTime = 10 * time.Minute
)

// A fetcher tells whether allowed links are alive, and asks about each only once.
type fetcher struct {
	client *http.Client
	// expected, if set, holds the only statuses of a link that is alive.
	expected []int
	slots    chan struct{}
	asking   singleflight.Group
	known    sync.Map // a link to its grade
}

func newFetcher(allowed allowList, expected []int, timeout time.Duration) *fetcher {
	return &fetcher{expected: expected, slots: make(chan struct{}, maxConcurrentFetches), client: &http.Client{
		Timeout: timeout,
		CheckRedirect: func(next *http.Request, before []*http.Request) error {
			if slices.Contains(expected, next.Response.StatusCode) || len(before) > maxRedirects || !allowed.match(next.URL) {
				return http.ErrUseLastResponse
			}
			return nil
		},
	}}
}

func (f *fetcher) grade(ctx context.Context, links []*url.URL) eval.Grade {
	var dead []string
	unsure := pass()
	for _, u := range links {
		u.Fragment = ""
		link := u.String()
		result, _, _ := f.asking.Do(link, func() (any, error) {
			if grade, ok := f.known.Load(link); ok {
				return grade, nil
			}
			grade := f.fetch(ctx, link)
			if grade.Outcome != eval.Error {
				f.known.Store(link, grade)
				time.AfterFunc(linkCacheTime, func() { f.known.Delete(link) })
			}
			return grade, nil
		})
		switch grade := result.(eval.Grade); grade.Outcome {
		case eval.Fail:
			dead = append(dead, grade.Explanation)
		case eval.Error:
			unsure = grade
		}
	}
	if dead != nil {
		return failIfAny(dead)
	}
	return unsure
}

// fetch uses GET, since many servers answer HEAD wrongly, and reads no body.
func (f *fetcher) fetch(ctx context.Context, link string) eval.Grade {
	f.slots <- struct{}{}
	defer func() { <-f.slots }()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, link, nil)
	if err != nil {
		return fail("The link %s is not valid.", text.Quote(link))
	}
	request.Header.Set("User-Agent", "gavel")
	reply, err := f.client.Do(request)
	if err != nil {
		return errorGrade("Cannot tell whether %s is alive: %v.", text.Quote(link), cmp.Or(errors.Unwrap(err), err))
	}
	defer reply.Body.Close()
	switch status := reply.StatusCode; {
	case slices.Contains(f.expected, status), status < 300 && len(f.expected) == 0:
		return pass()
	case status < 300:
		return fail("The link %s answers HTTP %d, and not %v.", text.Quote(link), status, f.expected)
	case status < 400:
		return fail(
			"The link %s redirects out of the allowed list, or without end, to %s.",
			text.Quote(link),
			text.Quote(reply.Header.Get("Location")),
		)
	// An outage or a locked door says nothing of the answer.
	case status >= 500, slices.Contains([]int{401, 403, 407, 408, 429}, status):
		return errorGrade("Cannot tell whether %s is alive: HTTP %d.", text.Quote(link), status)
	default:
		return fail("The link %s is dead: HTTP %d.", text.Quote(link), status)
	}
}

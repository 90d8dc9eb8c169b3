package call

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/gavel-eval/gavel/eval"
)

// A StatusError is a reply that reports a failure. Its text may hold secrets that the server echoed.
type StatusError struct {
	Status int
	Header http.Header
	Body   []byte
	// Message is the body, unless someone who knows its format has picked the message from it.
	Message string
}

func (e *StatusError) Error() string {
	status := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", e.Status, http.StatusText(e.Status)))
	if e.Message == "" {
		return status
	}
	return status + ": " + e.Message
}

// Classify marks e for [Caller.Do] by what its status means on any server.
func (e *StatusError) Classify() error {
	switch status := e.Status; {
	case status/100 == 3:
		return eval.Stop(fmt.Errorf("HTTP %d redirects to %q, and redirects are not followed; use the final address",
			status, strings.Split(e.Header.Get("Location"), "?")[0]))
	case status == http.StatusUnauthorized, status == http.StatusProxyAuthRequired:
		return eval.Stop(e)
	case status == http.StatusTooManyRequests:
		return Throttle(e, e.RetryAfter())
	case status == http.StatusRequestTimeout, status == http.StatusConflict, status >= 500:
		return Retry(e, e.RetryAfter())
	}
	return e
}

// RetryAfter returns the wait that the server asked for, or 0.
func (e *StatusError) RetryAfter() time.Duration {
	const most = float64(365 * 24 * time.Hour)
	if ms, err := strconv.ParseFloat(e.Header.Get("Retry-After-Ms"), 64); err == nil && ms >= 0 {
		return time.Duration(min(ms*float64(time.Millisecond), most))
	}
	value := e.Header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds >= 0 {
		return time.Duration(min(seconds*float64(time.Second), most))
	}
	if when, err := http.ParseTime(value); err == nil {
		return max(time.Until(when), 0)
	}
	return 0
}

//go:build linux

package sweep

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/gavel-eval/gavel/internal/testkit/fake"
	"github.com/gavel-eval/gavel/internal/testkit/traced"
)

const (
	forever = math.MaxInt
	// secretMark is in every host's key.
	secretMark = "s3cret"
)

// A host is a server with a key of its own. It keeps the bill of its calls, and fails the test if it learns
// another's key.
type host struct {
	// name is the variable that holds its address. With _KEY, it holds its key.
	name, url, key string
	models         *fake.Server
	// handler serves the requests. It is models by default.
	handler http.Handler

	mu sync.Mutex
	// refusals is how many more requests get the status refusal, and are not paid for.
	refusal, refusals int
	// hook, if set, sees each request first, and reports whether it is to be served.
	hook func(r *http.Request, body string) bool
	// export, if set, sends the spans of each request that is served.
	export func(root traced.Span, body string)
	// paid counts the calls by their request, and billed is how many of the server's requests it has counted.
	paid   map[string]int
	billed int
}

func newHost(t *testing.T, name string, rules ...fake.Rule) *host {
	h := &host{name: name, key: "sk-" + secretMark + "-of-" + name, paid: map[string]int{}}
	h.models = fake.New(fake.Config{Keep: true, Rules: rules})
	h.handler = h.models
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // its sender was killed
		}
		sent := fmt.Sprint(r.URL, r.Header, string(body))
		if strings.Contains(strings.ReplaceAll(sent, h.key, ""), secretMark) {
			t.Errorf("%s was sent another host's key: %s", name, sent)
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		h.serve(w, r, string(body))
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	h.url = server.URL + "/v1"
	return h
}

func (h *host) serve(w http.ResponseWriter, r *http.Request, body string) {
	h.mu.Lock()
	hook, status, isRefused := h.hook, h.refusal, h.refusals > 0
	h.refusals--
	h.mu.Unlock()
	switch {
	case hook != nil && !hook(r, body):
		panic(http.ErrAbortHandler)
	case isRefused:
		http.Error(w, `{"error": {"message": "Not now."}}`, status)
	default:
		if h.export != nil {
			h.export(traced.Root(r.Header.Get("traceparent")), body)
		}
		h.handler.ServeHTTP(w, r)
	}
}

func (h *host) follows(rules ...fake.Rule) { h.models.Set(fake.Config{Keep: true, Rules: rules}) }

func (h *host) refuses(status, requests int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.refusal, h.refusals = status, requests
}

func (h *host) intercept(hook func(r *http.Request, body string) bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.hook = hook
}

func (h *host) calls() int { return h.models.Stats().Calls }

// asStored words a state as the store does, so that a call which is repeated after a resume counts as the same.
var asStored = strings.NewReplacer("&", `\u0026`, `": `, `":`, `, "`, `,"`)

// bill returns how often each request has been paid for since the last call of forget.
func (h *host) bill() map[string]int {
	requests := h.models.Requests()
	for _, r := range requests[h.billed:] {
		// An item of a batch has its keys in another order, so a request is known by its texts.
		h.paid[fmt.Sprint(r.URL, " ", r.Model, " ", asStored.Replace(r.User), " after ", r.Get("messages.#"), " messages")]++
	}
	h.billed = len(requests)
	return h.paid
}

func (h *host) forget() { clear(h.bill()) }

// settings fills in an app's settings for this host.
func (h *host) settings(template string) string {
	return strings.NewReplacer("ADDRESS", h.name, "KEY", h.name+"_KEY").Replace(template)
}

package web

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/gavel-eval/gavel/internal/problem"
)

const testToken = "a-token-for-this-test"

func TestOtherSitesAreRefused(t *testing.T) {
	s := shopSite(t).serve()
	for _, c := range []struct {
		method, path string
		headers      []string
		want         int
	}{
		{"GET", "/", []string{"Host", "localhost:7878"}, 200},
		{"GET", "/", []string{"Host", "[::1]:7878"}, 200},
		{"GET", "/", []string{"Host", "other.example"}, 403},
		{"GET", "/", []string{"Host", "127.0.0.1.other.example"}, 403},
		{"POST", "/judge/calibrate", []string{"Origin", "http://other.example"}, 403},
		{"POST", "/judge/calibrate", []string{"Origin", "null"}, 403},
		{"POST", "/v1/traces", []string{"Sec-Fetch-Site", "same-site"}, 403},
		{"POST", "/files", []string{"Origin", s.url}, 422},
	} {
		if got, _ := s.send(c.method, c.path, nil, c.headers...); got != c.want {
			t.Errorf("%s %s with %v: status %d, want %d", c.method, c.path, c.headers, got, c.want)
		}
	}
	response, err := http.Head(s.url)
	s.check(err)
	s.check(response.Body.Close())
	got := response.Header.Get("Content-Security-Policy")
	if !strings.Contains(got, "default-src 'none'") || strings.Contains(got, "unsafe") {
		t.Errorf("the policy is %q", got)
	}
}

// None of these gets as far as listening.
func TestOtherAddressesNeedAToken(t *testing.T) {
	for addr, token := range map[string]string{":0": "", "0.0.0.0:0": "", "[::]:0": "", "127.0.0.1:0": "short", "7878": testToken} {
		if _, err := Listen(addr, token); !problem.Is(err) {
			t.Errorf("%s with the token %q: got %v", addr, token, err)
		}
	}
}

func TestToken(t *testing.T) {
	s := shopSite(t).serve(func(opt *Options) { opt.Token = testToken })
	s.expect("/healthz", 200)
	s.expect("/static/style.css", 200)
	for _, path := range []string{"/", "/metrics", "/runs/1/export?format=jsonl", "/static/../metrics", "/nowhere"} {
		s.expect(path, 401)
	}
	for header, want := range map[string]int{"Bearer " + testToken: 200, "Bearer wrong": 401, "Bearer ": 401, "Bearer " + session(testToken): 401} {
		if got, _ := s.send("GET", "/metrics", nil, "Authorization", header, "Host", "gavel.example"); got != want {
			t.Errorf("%q: status %d, want %d", header, got, want)
		}
	}
	status, page := s.post("/sign-in", url.Values{"token": {"wrong"}})
	if status != 401 || !strings.Contains(page, "That is not the token") {
		t.Errorf("a wrong token: status %d:\n%s", status, page)
	}
}

func TestRedirectsStayHere(t *testing.T) {
	for to, want := range map[string]string{"/runs/1?q=a": "/runs/1?q=a", "//other.example": "/", `/\other.example`: "/", "https://other.example": "/", "/\t/other.example": "/", "": "/"} {
		w := httptest.NewRecorder()
		err := redirect(w, httptest.NewRequest("POST", "/sign-in", nil), to)
		if err != nil || w.Header().Get("Location") != want {
			t.Errorf("%q leads to %q, want %q", to, w.Header().Get("Location"), want)
		}
	}
}

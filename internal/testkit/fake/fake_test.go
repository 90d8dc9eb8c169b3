package fake

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"
)

func send(s *Server, method, path, body string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	s.ServeHTTP(w, httptest.NewRequest(method, path, strings.NewReader(body)))
	return w
}

func chat(s *Server, model, text string) string {
	w := send(
		s,
		http.MethodPost,
		"/v1/chat/completions",
		fmt.Sprintf(`{"model":%q,"messages":[{"role":"user","content":%q}]}`, model, text),
	)
	if w.Code != http.StatusOK {
		return fmt.Sprint(w.Code)
	}
	return gjson.Get(w.Body.String(), "choices.0.message.content").Str
}

func TestRules(t *testing.T) {
	s := New(Config{})
	w := send(
		s,
		http.MethodPut,
		"/rules",
		"rules: [{user: empty, reply: ''}, {model: app, after: 1, every: 2, times: 2, status: 503}]",
	)
	if w.Code != http.StatusOK {
		t.Fatal(w.Body)
	}
	got := []string{chat(s, "app", "empty"), chat(s, "my-judge", "a")}
	for range 7 {
		got = append(got, chat(s, "app", "a"))
	}
	if want := "|" + verdict + "|a|a|503|a|503|a|a"; strings.Join(got, "|") != want {
		t.Errorf("got %q, want %s", got, want)
	}
	if stats := send(s, http.MethodGet, "/stats", "").Body.String(); gjson.Get(stats, "by_model.app").Int() != 8 {
		t.Errorf("got %s", stats)
	}
}

func TestCallsPerSecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New(Config{CallsPerSecond: 2})
		got := chat(s, "app", "a") + chat(s, "app", "b") + chat(s, "app", "c")
		time.Sleep(time.Second)
		got += chat(s, "app", "d")
		if got != "ab429d" || s.Stats().Limited != 1 {
			t.Errorf("got %s and %+v", got, s.Stats())
		}
	})
}

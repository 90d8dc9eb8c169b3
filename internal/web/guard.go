package web

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/trace"
)

const (
	// TokenVariable holds the token.
	TokenVariable = trace.TokenVariable
	shortestToken = 16
	sessionCookie = "gavel_session"

	policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"media-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

// Listen listens on addr. Any address but loopback needs a token.
func Listen(addr, token string) (net.Listener, error) {
	host, _, err := net.SplitHostPort(addr)
	switch {
	case err != nil:
		return nil, problem.Errorf("--addr %q is not HOST:PORT; write such as 127.0.0.1:8080", addr)
	case token == "" && !isLoopback(host):
		return nil, problem.Errorf(
			"other machines can reach %s, so it needs a token; set %s to %d or more random characters",
			addr,
			TokenVariable,
			shortestToken,
		)
	case token != "" && len(token) < shortestToken:
		return nil, problem.Errorf("%s is easy to guess; use %d or more random characters", TokenVariable, shortestToken)
	}
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return nil, problem.Errorf("%w; choose another address with --addr", err)
	}
	return listener, nil
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

// guarded keeps other sites and, with a token, strangers away from next.
func (s *Server) guarded(next http.Handler) http.Handler {
	origins := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", policy)
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		if r.URL.Path == "/v1/traces" { // a run that finds its address taken learns that its spans will be passed on
			h.Set(trace.RelayHeader, "store")
		}
		switch {
		// Without a token, a site whose name was pointed at this machine could read every page.
		case s.Token == "" && !isLoopback((&url.URL{Host: r.Host}).Hostname()):
			http.Error(
				w,
				"This server answers only as localhost. To reach it by another name, set "+TokenVariable+".",
				http.StatusForbidden,
			)
		case origins.Check(r) != nil:
			http.Error(w, "This request came from another site.", http.StatusForbidden)
		case s.admits(r):
			next.ServeHTTP(w, r)
		default:
			h.Set("WWW-Authenticate", "Bearer")
			if strings.Contains(r.Header.Get("Accept"), "text/html") {
				s.fail(w, r, s.askToken(w, signInFor(r)))
			} else {
				http.Error(w, "Send the header Authorization: Bearer TOKEN, or sign in again.", http.StatusUnauthorized)
			}
		}
	})
}

func (s *Server) admits(r *http.Request) bool {
	path := r.URL.Path
	if s.Token == "" || path == "/healthz" || path == "/readyz" || path == "/sign-in" || path == "/sign-out" ||
		assets()[strings.TrimPrefix(path, "/static/")] != nil {
		return true
	}
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return s.isSession(session(token))
	}
	cookie, err := r.Cookie(sessionCookie)
	return err == nil && s.isSession(cookie.Value)
}

// session is what a browser keeps in place of the token.
func session(token string) string {
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte(sessionCookie))
	return hex.EncodeToString(mac.Sum(nil))
}

func (s *Server) isSession(value string) bool {
	return hmac.Equal([]byte(value), []byte(session(s.Token)))
}

// A signInForm asks for the token. Next is the page that follows, and Cause says why it is asked for again.
type signInForm struct{ Next, Cause string }

// signInFor leads back to the page that was asked for or, from a form, to the page that holds the form.
func signInFor(r *http.Request) signInForm {
	if r.Method == http.MethodGet {
		return signInForm{Next: r.URL.RequestURI()}
	}
	form := signInForm{Next: "/", Cause: "Your sign-in has expired, so that was not saved. Sign in, and do it again."}
	if from, err := url.Parse(r.Referer()); err == nil {
		form.Next = from.RequestURI()
	}
	return form
}

func (s *Server) askToken(w http.ResponseWriter, form signInForm) error {
	return s.render(w, view{Template: "signin", Title: "Sign in", Status: http.StatusUnauthorized, Data: form})
}

// signOut also forgets the rater, so that the next person at this browser does not label under their name.
func signOut(w http.ResponseWriter, r *http.Request) error {
	for _, name := range []string{sessionCookie, raterCookie} {
		http.SetCookie(w, &http.Cookie{Name: name, Path: "/", MaxAge: -1, HttpOnly: true, SameSite: http.SameSiteLaxMode})
	}
	return redirect(w, r, "/")
}

func (s *Server) signIn(w http.ResponseWriter, r *http.Request) error {
	r.Body = http.MaxBytesReader(w, r.Body, 1<<16)
	if s.Token == "" {
		return withStatus(http.StatusNotFound, errors.New("this server needs no token"))
	}
	value, next := session(strings.TrimSpace(r.PostFormValue("token"))), r.PostFormValue("next")
	if !s.isSession(value) {
		s.Log.Warn("wrong token", "from", r.RemoteAddr)
		return s.askToken(w, signInForm{Next: next, Cause: "That is not the token."})
	}
	const month = 30 * 24 * 60 * 60
	http.SetCookie(w, &http.Cookie{
		Name: sessionCookie, Value: value, Path: "/", MaxAge: month, HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: strings.HasPrefix(r.Header.Get("Origin"), "https:"),
	})
	return redirect(w, r, next)
}

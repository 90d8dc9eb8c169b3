package cloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/llm/anthropic"
	"github.com/gavel-eval/gavel/internal/llm/gemini"
	"github.com/gavel-eval/gavel/internal/llm/wire"
)

const vertexHost = "aiplatform.googleapis.com"

// Vertex returns the vertex: provider for a model. Claude takes Anthropic's format, and the others Gemini's.
func Vertex(model string) *llm.Provider {
	p := *gemini.Provider
	p.Connect = func(conn llm.Connection) (llm.Backend, error) {
		return wire.Connect(conn, gemini.Format(conn, wire.Root(conn)+"/publishers/google/models/"+conn.Model))
	}
	if strings.HasPrefix(model, "claude") {
		p = *anthropic.Provider
		p.Connect = connectToClaude
	}
	p.Name, p.KeyEnv, p.BaseURL, p.Embeddings, p.SignIn = "vertex", "", "https://"+vertexHost, nil, signInToGoogle
	return &p
}

// connectToClaude moves the model from the body to the path, and the version the other way.
func connectToClaude(conn llm.Connection) (llm.Backend, error) {
	conn.Params = wire.Join(conn.Params, wire.Object{"anthropic_version": "vertex-2023-10-16"})
	format := anthropic.Format(conn)
	format.Path, format.KeyHeader = wire.Root(conn)+"/publishers/anthropic/models/"+conn.Model+":rawPredict", ""
	encode := format.Encode
	format.Encode = func(req *llm.Request) ([]byte, error) {
		body, err := encode(req)
		if err != nil {
			return nil, err
		}
		return sjson.DeleteBytes(body, "model")
	}
	return wire.Connect(conn, format)
}

// signInToGoogle leaves the connection's path at the project and the location, where there are any.
func signInToGoogle(conn *llm.Connection, cfg llm.Config, session *call.Session) error {
	region := cmp.Or(cfg.Region, session.Env.Get("GOOGLE_CLOUD_LOCATION"), "global")
	project := cmp.Or(cfg.Project, session.Env.Get("GOOGLE_CLOUD_PROJECT"))
	if !regionName().MatchString(region) {
		return fmt.Errorf("the region is %q; write one such as us-central1", region)
	}
	if cfg.BaseURL == "" {
		conn.BaseURL.Host = hostIn(region)
	}
	if conn.Key == "" && isOwn(conn.BaseURL, ".googleapis.com") {
		s := &googleSigner{secrets: session.Secrets()}
		if err := s.find(); err != nil {
			return err
		}
		conn.Signer, project = s, cmp.Or(project, s.credentials.ProjectID, s.quotaProject)
		s.quotaProject = cmp.Or(session.Env.Get("GOOGLE_CLOUD_QUOTA_PROJECT"), s.quotaProject)
	}
	conn.BaseURL.Path = wire.Root(*conn, "/v1") + "/v1"
	switch {
	case project != "":
		conn.BaseURL.Path += "/projects/" + project + "/locations/" + region
	case conn.Signer != nil:
		return errors.New("vertex: needs a project; add project: NAME, or set GOOGLE_CLOUD_PROJECT")
	}
	return nil
}

func hostIn(region string) string {
	switch region {
	case "global":
		return vertexHost
	case "us", "eu":
		return "aiplatform." + region + ".rep.googleapis.com"
	}
	return region + "-" + vertexHost
}

// A googleSigner sends the token of Google's default credentials. The library renews it before it expires.
type googleSigner struct {
	secrets *call.Secrets

	mu           sync.Mutex
	credentials  *google.Credentials
	quotaProject string
	noted        string
}

func (s *googleSigner) find() (err error) {
	ctx := context.WithValue(context.Background(), oauth2.HTTPClient, &http.Client{Timeout: 30 * time.Second})
	found, err := google.FindDefaultCredentials(ctx, "https://www.googleapis.com/auth/cloud-platform")
	if err != nil {
		return fmt.Errorf("vertex: needs Google's credentials, or a key in api_key_env: %w", err)
	}
	s.credentials, s.quotaProject = found, cmp.Or(s.quotaProject, gjson.GetBytes(found.JSON, "quota_project_id").Str)
	return nil
}

func (s *googleSigner) Sign(req *http.Request, _ []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	token, err := s.credentials.TokenSource.Token()
	refusal, isRefused := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case isRefused && refusal.Response.StatusCode < http.StatusInternalServerError:
		return eval.Stop(fmt.Errorf("the credentials were refused, so sign in to Google again: %w", err))
	case err != nil:
		return call.Retry(fmt.Errorf("no token came from Google: %w", err), 0)
	case token.AccessToken != s.noted:
		s.noted = token.AccessToken
		s.secrets.Add(s.noted)
	}
	token.SetAuthHeader(req)
	if s.quotaProject != "" {
		req.Header.Set("X-Goog-User-Project", s.quotaProject)
	}
	return nil
}

func (s *googleSigner) Forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.find() // if they are gone, the old ones get the server's own refusal
}

// Package wire is what the providers' formats share: one JSON request and reply over HTTP, and what
// a failure means.
package wire

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/url"
	"strings"

	"github.com/segmentio/encoding/json"
	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/shape"
)

// A Format is one provider's requests and replies.
type Format struct {
	// Path replaces that of the base URL.
	Path string
	// EscapedPath is Path as it is sent, where a server needs more of it escaped than a URL does.
	EscapedPath string
	Header      map[string]string
	// KeyHeader carries the key. If it is empty, the key is a bearer token.
	KeyHeader string
	Encode    func(*llm.Request) ([]byte, error)
	// Decode returns nil, nil for a body that holds no reply.
	Decode func(gjson.Result) (*llm.Reply, error)
	// Items, if set, returns the pieces of a reply that the model wants back as they are, or nil if its text and
	// calls will do.
	Items func(gjson.Result) []gjson.Result
	// Classify, if set, marks the failures that only this provider has, and returns nil for the others.
	Classify func(*Fault) error
	// NotFound is the fix for an unknown model or path.
	NotFound string
}

// A Backend speaks a format to one server.
type Backend struct {
	Format
	conn   llm.Connection
	header http.Header
}

// Connect is [New] for a caller that needs only to send requests.
func Connect(conn llm.Connection, f Format) (llm.Backend, error) { return New(conn, f) }

// New returns a backend that speaks f.
func New(conn llm.Connection, f Format) (*Backend, error) {
	u := conn.BaseURL
	header := http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json"}, "User-Agent": {"gavel"}}
	for name, value := range f.Header {
		header.Set(name, value)
	}
	if u.User != nil {
		password, _ := u.User.Password()
		header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(u.User.Username()+":"+password)))
	}
	switch {
	case conn.Key == "":
	case f.KeyHeader != "":
		header.Set(f.KeyHeader, conn.Key)
	case u.User != nil:
		return nil, errors.New("both api_key_env and a user in base_url are set, and only one can be sent; remove the other")
	default:
		header.Set("Authorization", "Bearer "+conn.Key)
	}
	maps.Copy(header, conn.Header)
	return &Backend{f, conn, header}, nil
}

// Root returns the base URL's path without these endings, which are tried in turn. People paste the
// address with or without them.
func Root(conn llm.Connection, endings ...string) string {
	path := strings.TrimRight(conn.BaseURL.Path, "/")
	for _, ending := range endings {
		path = strings.TrimSuffix(path, ending)
	}
	return path
}

// Send implements [llm.Backend].
func (b *Backend) Send(ctx context.Context, req *llm.Request) (*llm.Reply, error) {
	body, err := b.Encode(req)
	if err != nil {
		return nil, err
	}
	resp, err := b.do(ctx, Exchange{Method: http.MethodPost, Path: b.Path, Body: body})
	if status, ok := errors.AsType[*call.StatusError](err); ok {
		return b.failure(status)
	}
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err = call.ReadBody(resp)
	if err != nil {
		return nil, err
	}
	reply, err := b.decode(body, resp.Header)
	if err == nil && reply.Finish == llm.Done && b.Items != nil && req.MayContinue() {
		for _, item := range b.Items(gjson.ParseBytes(body)) {
			reply.Reasoning = append(reply.Reasoning, eval.Reasoning{Item: []byte(item.Get("@ugly").Raw)})
		}
	}
	return reply, err
}

// An Exchange is one request to the backend's server.
type Exchange struct {
	Method, Path, Query string
	// Type is that of the body, if it is not JSON.
	Type string
	Body []byte
}

// do asks once more, with new credentials, if the server takes the old ones no longer.
func (b *Backend) do(ctx context.Context, e Exchange) (*http.Response, error) {
	resp, err := b.attempt(ctx, e)
	status, refused := errors.AsType[*call.StatusError](err)
	if !refused || b.conn.Signer == nil {
		return resp, err
	}
	hasExpired := status.Status == http.StatusForbidden && bytes.Contains(bytes.ToLower(status.Body), []byte("expired"))
	if status.Status != http.StatusUnauthorized && !hasExpired {
		return nil, err
	}
	b.conn.Signer.Forget()
	return b.attempt(ctx, e)
}

func (b *Backend) attempt(ctx context.Context, e Exchange) (*http.Response, error) {
	base := b.conn.BaseURL
	address := url.URL{
		Scheme:   base.Scheme,
		Host:     base.Host,
		Path:     e.Path,
		RawPath:  b.EscapedPath, // it is ignored for any other path
		RawQuery: strings.Trim(base.RawQuery+"&"+e.Query, "&"),
	}
	req, err := http.NewRequestWithContext(ctx, e.Method, address.String(), bytes.NewReader(e.Body))
	if err != nil {
		return nil, eval.Stop(errors.New("base_url is not a valid address")) // err would quote it
	}
	req.Header = b.header // the transport only reads it
	if e.Type != "" || b.conn.Signer != nil {
		req.Header = b.header.Clone()
		req.Header.Set("Content-Type", cmp.Or(e.Type, "application/json"))
	}
	if b.conn.Signer != nil {
		if err := b.conn.Signer.Sign(req, e.Body); err != nil {
			return nil, err
		}
	}
	return b.conn.Transport.Do(req)
}

// decode reads the body of an HTTP 200, which may still report a failure.
func (b *Backend) decode(body []byte, header http.Header) (*llm.Reply, error) {
	text := string(body)
	if !shape.IsJSON(text) {
		return nil, call.Retry(fmt.Errorf("the reply is not JSON, so check base_url: %s", body), 0)
	}
	root := gjson.Parse(text)
	if fault := root.Get("error"); !fault.IsObject() && fault.Str == "" {
		reply, err := b.Decode(root)
		if reply != nil {
			reply.Model = strings.Clone(reply.Model) // a slice would keep the whole body in memory
			reply.Usage.CachedTokens = min(reply.Usage.CachedTokens, reply.Usage.InputTokens)
			reply.CacheWrites = min(reply.CacheWrites, reply.Usage.InputTokens-reply.Usage.CachedTokens)
		}
		if reply != nil || err != nil {
			return reply, err
		}
	}
	status := int(cmp.Or(root.Get("error.code").Int(), root.Get("choices.0.error.code").Int()))
	if status < 400 || status > 599 {
		status = http.StatusOK
	}
	return b.failure(&call.StatusError{Status: status, Header: header, Body: body, Message: string(body)})
}

// An Object is part of a request.
type Object = map[string]any

// Marshal encodes the objects as one. Of two members with one name, the later holds.
func Marshal(objects ...Object) ([]byte, error) {
	return json.Append(nil, Join(objects...), json.SortMapKeys)
}

// Join returns a new object with the members of all.
func Join(objects ...Object) Object {
	all := Object{}
	for _, o := range objects {
		maps.Copy(all, o)
	}
	return all
}

// Count adds up the token counts at these paths.
func Count(usage gjson.Result, paths ...string) (n int) {
	for _, path := range paths {
		n += max(int(usage.Get(path).Int()), 0)
	}
	return n
}

// Unusable is the error of a reply that ended for a reason which makes it neither an answer nor a refusal.
func Unusable(reason string) error {
	return fmt.Errorf("the reply ended with %q, so it is not a whole answer", reason)
}

// Alternatives is how many of the likeliest tokens are asked for.
const Alternatives = 10

// Chances reads a list of tokens with their log-probabilities. It is nil for an empty one.
func Chances(alternatives gjson.Result) (chances map[string]float64) {
	for _, a := range alternatives.Array() {
		if chances == nil {
			chances = map[string]float64{}
		}
		chances[strings.Clone(a.Get("token").Str)] += math.Exp(a.Get("logprob").Float())
	}
	return chances
}

// Vectors reads a list of lists of numbers. It returns no reply for anything else.
func Vectors(lists gjson.Result, inputTokens int) (*llm.Reply, error) {
	reply := &llm.Reply{Finish: llm.Done, Usage: eval.Usage{InputTokens: inputTokens}}
	if json.Unmarshal([]byte(lists.Raw), &reply.Vectors) != nil {
		return nil, nil //nolint:nilerr // the caller reports what the body holds in its place
	}
	return reply, nil
}

// CountTotal takes all of a reply's tokens beyond its input as output, since some servers count reasoning only
// in the total.
func CountTotal(u *eval.Usage, total int) {
	if u.InputTokens > 0 {
		u.OutputTokens = max(u.OutputTokens, total-u.InputTokens)
	}
}

package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/text"
)

// A request is the template of an HTTP request. Values are inserted once, each encoded for its place.
type request struct {
	method  string
	url     *text.Template
	headers map[string]*text.Template
	// body is the user's value with a [*text.Template] for each text, or nil.
	body any
	// names are the variables in use.
	names []string

	secrets *call.Secrets
	getenv  func(string) string
}

// A variable is a text of the body that is one variable alone. It keeps its value's JSON type.
type variable string

// parseRequest reads the settings. A nil getenv checks them without the environment.
func parseRequest(h *HTTP, secrets *call.Secrets, getenv func(string) string) (_ *request, err error) {
	r := &request{
		method: strings.ToUpper(cmp.Or(h.Method, http.MethodPost)), headers: map[string]*text.Template{},
		secrets: secrets, getenv: getenv,
	}
	if methods := []string{"POST", "GET", "PUT", "PATCH"}; !slices.Contains(methods, r.method) {
		return nil, fmt.Errorf("method is %q; %s", h.Method, problem.Suggest(r.method, methods))
	}
	r.url, err = r.parse(h.URL)
	if err != nil {
		return nil, fmt.Errorf("url: %w", err)
	}
	if getenv != nil || !call.HasVariable(h.URL) {
		if err := r.checkURL(); err != nil {
			return nil, err
		}
	}
	for name, value := range h.Headers {
		if !regexp.MustCompile(`^[\w.-]+$`).MatchString(name) {
			return nil, errors.New("headers has a name that no header can have; write Name: value")
		}
		t, err := r.parse(value)
		if err != nil {
			return nil, fmt.Errorf("header %s: %w", name, err)
		}
		r.headers[http.CanonicalHeaderKey(name)] = t
		if !slices.ContainsFunc(r.names, t.Uses) {
			secrets.AddHeader(name, t.Render(nil))
		}
	}
	body, err := bodyOf(h)
	if err == nil {
		r.body, err = r.parseValue(body)
	}
	if err != nil {
		return nil, fmt.Errorf("body: %w", err)
	}
	notOfTheCase := []string{"session_id", "trial", "system", "examples"}
	if !slices.ContainsFunc(r.names, func(name string) bool { return !slices.Contains(notOfTheCase, name) }) {
		return nil, errors.New(
			"the request has no variable, so every case would send the same; put {question}, with single braces, in body or url",
		)
	}
	return r, nil
}

func (h HTTP) hasDefaultBody() bool {
	return h.Body == nil && !strings.EqualFold(h.Method, http.MethodGet)
}

// defaultBody sends the question, the history and any more inputs, each under its own name.
func defaultBody(more ...string) map[string]any {
	body := map[string]any{}
	for _, name := range append(more, "question", "history") {
		body[name] = "{" + name + "}"
	}
	return body
}

func bodyOf(h *HTTP) (body any, err error) {
	written, _ := h.Body.(string)
	switch {
	case h.hasDefaultBody():
		return defaultBody(), nil
	case regexp.MustCompile(`^\s*(\{\s*"|\[\s*[{"])`).MatchString(written): // JSON that was pasted as a text
		if config.Decode(written, problem.Place{}, &body) != nil { // its message could quote a key
			return nil, errors.New(`it is not valid JSON; write it as YAML, such as {message: "{question}"}`)
		}
		return body, nil
	}
	return h.Body, nil
}

// parse expands the ${VAR} of a setting, and reads its {variables}.
func (r *request) parse(written string) (*text.Template, error) {
	literal := func(string) string { return "unread" }
	if r.getenv != nil {
		if _, err := r.secrets.Expand(written, r.getenv); err != nil {
			return nil, err
		}
		literal = func(name string) string { return strings.NewReplacer("{", "{{", "}", "}}").Replace(r.getenv(name)) }
	}
	written, _ = new(call.Secrets).Expand(written, literal) // every variable is set by now
	t, err := text.ParseTemplate(written, inputNames)
	if err == nil {
		r.names = append(r.names, t.Variables()...)
	}
	return t, err
}

func (r *request) parseValue(value any) (_ any, err error) {
	switch v := value.(type) {
	case string:
		t, err := r.parse(v)
		if err != nil {
			return nil, err
		}
		var used []string
		if t.Render(func(name string) string { used = append(used, name); return "" }) == "" && len(used) == 1 {
			return variable(used[0]), nil
		}
		return t, nil
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i], err = r.parseValue(item)
			if err != nil {
				return nil, err
			}
		}
		return items, nil
	case map[string]any:
		object := make(map[string]any, len(v))
		for key, item := range v {
			// To YAML, {question} without quotes is a mapping of one key with no value.
			if len(v) == 1 && item == nil && (problem.Nearest(key, inputNames) != "" || strings.HasPrefix(key, "metadata.")) {
				return r.parseValue("{" + key + "}")
			}
			object[key], err = r.parseValue(item)
			if err != nil {
				return nil, err
			}
		}
		return object, nil
	}
	return value, nil
}

// checkURL never quotes the address, which may hold a key.
func (r *request) checkURL() error {
	u, err := url.Parse(r.url.Render(func(string) string { return "" }))
	other, otherErr := url.Parse(r.url.Render(func(string) string { return "1" }))
	switch {
	case err == nil && otherErr == nil && u.Host != other.Host:
		return errors.New("url lets a case choose the host; keep {variables} to the path and the query")
	case err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https":
		return errors.New("url is not an http or https address; write one such as http://localhost:8000/chat")
	}
	r.secrets.AddURL(u)
	return nil
}

// build returns the request for a trial's inputs.
func (r *request) build(ctx context.Context, inputs map[string]any) (*http.Request, error) {
	written := func(name string) string { return asText(valueOf(name, inputs)) }
	header := http.Header{}
	for name, t := range r.headers {
		value := t.Render(written)
		if strings.ContainsFunc(value, func(c rune) bool { return c < ' ' && c != '\t' || c == 0x7f }) {
			return nil, fmt.Errorf(
				"the header %s would hold a line break or a control character; send that value in the body",
				name,
			)
		}
		header.Set(name, value)
	}
	body := r.encodeBody(header, inputs)
	address := r.url.Render(
		func(name string) string { return strings.ReplaceAll(url.QueryEscape(written(name)), "+", "%20") },
	)
	req, err := http.NewRequestWithContext(ctx, r.method, address, strings.NewReader(body))
	if err != nil {
		return nil, errors.New("url is no valid address once the case's values are in it")
	}
	req.Header, req.Host = header, cmp.Or(header.Get("Host"), req.Host)
	if user := req.URL.User; user != nil && header.Get("Authorization") == "" {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	}
	return req, nil
}

// encodeBody returns the body, and sets its Content-Type unless the user has.
func (r *request) encodeBody(header http.Header, inputs map[string]any) string {
	if r.body == nil {
		return ""
	}
	body, declared := fill(r.body, inputs), header.Get("Content-Type")
	if written, ok := body.(string); ok && !strings.Contains(declared, "json") {
		header.Set("Content-Type", cmp.Or(declared, "text/plain; charset=utf-8"))
		return written
	}
	if object, ok := body.(map[string]any); ok && strings.HasPrefix(declared, "application/x-www-form-urlencoded") {
		form := url.Values{}
		for key, value := range object {
			form.Set(key, asText(value))
		}
		return form.Encode()
	}
	if object, ok := body.(map[string]any); ok && strings.HasPrefix(declared, "multipart/form-data") {
		form, contentType := multipartBody(object)
		header.Set("Content-Type", contentType)
		return form
	}
	header.Set("Content-Type", cmp.Or(declared, "application/json"))
	return asJSON(body)
}

func fill(value any, inputs map[string]any) any {
	switch v := value.(type) {
	case variable:
		return valueOf(string(v), inputs)
	case *text.Template:
		return fillIn(v, inputs)
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = fill(item, inputs)
		}
		return items
	case map[string]any:
		object := make(map[string]any, len(v))
		for key, item := range v {
			object[key] = fill(item, inputs)
		}
		return object
	}
	return value
}

// asText returns a text as it is, and any other value as JSON.
func asText(value any) string {
	if written, ok := value.(string); ok {
		return written
	}
	return asJSON(value)
}

// asJSON encodes data that was read from JSON or YAML, which cannot fail.
func asJSON(value any) string {
	line, _ := shape.Marshal(value)
	return string(line)
}

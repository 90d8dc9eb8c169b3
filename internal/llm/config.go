package llm

import (
	"golang.org/x/net/http/httpguts"

	"encoding/json"
	"errors"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/problem"
)

// Config names a model and says how to reach it.
type Config struct {
	At          problem.Place
	Model       string            `yaml:"model" doc:"The model, as provider:name."`
	BaseURL     string            `yaml:"base_url" doc:"The address of another server that speaks the provider's API. May hold ${VAR}."`
	APIKeyEnv   string            `yaml:"api_key_env" doc:"The name of the variable that holds the key. With base_url, no other key is sent."`
	Headers     map[string]string `yaml:"headers" doc:"Further request headers, as for a gateway. May hold ${VAR}, and are kept as secret as keys."`
	TLS         *call.TLS         `yaml:"tls" json:"-" doc:"A private authority to trust, and a client certificate."`
	Region      string            `yaml:"region" doc:"The cloud's region, for bedrock: and vertex:. By default, that of the cloud's own settings."`
	Project     string            `yaml:"project" doc:"The Google Cloud project, for vertex:. By default, that of the credentials."`
	Params      map[string]any    `yaml:"params" doc:"Request parameters, sent as written. A null leaves one out."`
	Price       *Price            `yaml:"price" doc:"Dollars per million tokens. Default: the list price, if Gavel knows it."`
	RPM         int               `yaml:"rpm" doc:"The most calls a minute to this endpoint."`
	Timeout     time.Duration     `yaml:"timeout" doc:"The time allowed for one attempt, to the end of the reply. Default 2m."`
	Concurrency int               `yaml:"concurrency" doc:"The most calls in flight to this endpoint. Default 16."`
}

// Info returns what a run records of the model. It holds no secret.
func (c Config) Info() eval.PartInfo {
	_, name := c.Split()
	shaping := []string{c.Model, c.BaseURL, c.paramsText()}
	for _, header := range slices.Sorted(maps.Keys(c.Headers)) {
		if !call.IsCredentialName(header) { // a gateway may choose the model by it
			shaping = append(shaping, header, c.Headers[header])
		}
	}
	return eval.PartInfo{
		Kind:        "model",
		Name:        name,
		Model:       c.Model,
		Endpoint:    call.MaskURL(c.BaseURL),
		Params:      new(call.Secrets).MaskSettings(c.Params),
		Fingerprint: eval.Fingerprint(shaping...),
	}
}

// Split returns the two halves of Model. The name may hold colons of its own.
func (c Config) Split() (provider, name string) {
	provider, name, _ = strings.Cut(c.Model, ":")
	return provider, name
}

// paramsText is the same for the same parameters in any order.
func (c Config) paramsText() string {
	if len(c.Params) == 0 {
		return ""
	}
	text, _ := json.Marshal(c.Params) // Validate reports what cannot be encoded
	return string(text)
}

// Validate checks the settings for p, without the environment or the network.
func (c Config) Validate(p *Provider) error {
	var problems problem.List
	require := func(ok bool, format string, args ...any) {
		if !ok {
			problems.Add(c.At.Errorf(format, args...))
		}
	}
	_, name := c.Split()
	require(
		name != "" && name == strings.TrimSpace(name),
		"model is %q; write it as %s:NAME, with no space",
		c.Model,
		p.Name,
	)
	require(!call.HasVariable(c.Model), "model holds a variable, which only base_url may; write the model's name")
	if c.BaseURL != "" && !call.HasVariable(c.BaseURL) {
		_, err := parseBaseURL(c.BaseURL)
		problems.Add(c.At.Wrap(err))
	}
	// The value is not quoted, since it may be the key itself.
	require(
		c.APIKeyEnv == "" || isVariableName(c.APIKeyEnv),
		"api_key_env is not the name of a variable; write a name such as MY_API_KEY, without $, and put the key in that variable",
	)
	require(
		c.BaseURL != "" || p.BaseURL != "",
		"%s: has no address of its own; add base_url: %s, and api_key_env",
		p.Name,
		p.ExampleURL,
	)
	for _, name := range slices.Sorted(maps.Keys(p.flatten(c.Params))) {
		require(!slices.Contains(p.Reserved, name), "params sets %q, which Gavel sets itself; remove it", name)
		require(p.Misnamed[name] == "", "params sets %q, which %s: does not know; write %s", name, p.Name, p.Misnamed[name])
	}
	for header := range c.Headers {
		require(httpguts.ValidHeaderFieldName(header), "headers has %q, which is no name of a header", header)
	}
	require(c.Region+c.Project == "" || p.SignIn != nil, "region and project are for bedrock: and vertex:; remove them")
	problems.Add(c.TLS.Validate())
	_, err := json.Marshal(c.Params)
	require(err == nil, "params cannot be sent as JSON: %v", err)
	require(
		c.Price == nil || c.Price.valid(),
		"price needs input and output, in dollars per million tokens, and none below 0",
	)
	require(c.RPM >= 0, "rpm is %d; write a number above 0", c.RPM)
	require(c.Timeout >= 0, "timeout is %v; write a length of time such as 30s", c.Timeout)
	require(c.Concurrency >= 0 && c.Concurrency <= call.MaxConcurrency,
		"concurrency is %d; write a number from 1 to %d", c.Concurrency, call.MaxConcurrency)
	return problems.Err()
}

// isVariableName rejects long names in lower or mixed case with digits, which are keys.
func isVariableName(name string) bool {
	likeKey := len(name) >= 24 && name != strings.ToUpper(name) && strings.ContainsAny(name, "0123456789")
	return !likeKey && regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`).MatchString(name)
}

func parseBaseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		// Neither the text nor the parser's message is quoted: both may hold a key.
		return nil, errors.New("base_url is not an http or https address; write one such as http://localhost:8080/v1")
	}
	return u, nil
}

// Choose returns the first of the known configs that has the named model, so that its address and key are used.
// With no name, any model will do. If none fits, the config has only the name.
func Choose(name string, known ...Config) Config {
	for _, cfg := range known {
		if cfg.Model != "" && (name == "" || name == cfg.Model) {
			return cfg
		}
	}
	return Config{Model: name}
}

// Package cloud reaches models through Amazon Bedrock and Google's Vertex AI, with each cloud's own credentials.
package cloud

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/llm/anthropic"
	"github.com/gavel-eval/gavel/internal/llm/converse"
	"github.com/gavel-eval/gavel/internal/llm/openai"
	"github.com/gavel-eval/gavel/internal/llm/wire"
	"github.com/gavel-eval/gavel/internal/text"
)

// Bedrock returns the bedrock: provider for a model. The endpoint bedrock-mantle speaks Anthropic's format for Claude
// and OpenAI's for the others. What it does not serve goes to bedrock-runtime, which speaks Converse.
func Bedrock(cfg llm.Config) *llm.Provider {
	_, model := cfg.Split()
	p, path, service := *openai.Provider, "/v1", "bedrock-mantle"
	p.BaseURL = mantleURL
	switch {
	case runtimeModel().MatchString(model) && !makersPath().MatchString(cfg.BaseURL):
		p, path, service = *converse.Provider, "", "bedrock"
		p.BaseURL = runtimeURL
	case strings.Contains(model, "anthropic."):
		p, path = *anthropic.Provider, "/anthropic"
		p.BaseURL, p.Connect = mantleURL, connectToMantlesClaude
	case underOpenAIPath().MatchString(model):
		path = "/openai/v1"
	}
	p.Name, p.KeyEnv, p.Embeddings = "bedrock", "AWS_BEARER_TOKEN_BEDROCK", nil
	p.SignIn = func(conn *llm.Connection, cfg llm.Config, session *call.Session) error {
		if strings.Trim(conn.BaseURL.Path, "/") == "" {
			conn.BaseURL.Path = path
		}
		return signInToAWS(conn, cfg, session, service)
	}
	return &p
}

const (
	mantleURL  = "https://bedrock-mantle.REGION.api.aws"
	runtimeURL = "https://bedrock-runtime.REGION.amazonaws.com"
)

var (
	// runtimeModel matches an ARN, an inference profile, a name with a version, and the makers that mantle lacks.
	runtimeModel = text.Pattern(
		`^(arn:|(global|us|us-gov|eu|apac|jp|au|ca|in|amazon|meta|cohere|ai21)\.)|(:\d+|anthropic\..*-v\d+)$`,
	)
	// makersPath ends the address of a server that the user has chosen for Anthropic's or OpenAI's format.
	makersPath = text.Pattern(`/(anthropic|v1)/?$`)
	// underOpenAIPath matches the lines of models that mantle serves under /openai/v1. It refuses the others there.
	underOpenAIPath = text.Pattern(`^(openai\.gpt($|-[^o])|xai\.grok|google\.gemma-[4-9])`)
)

func connectToMantlesClaude(conn llm.Connection) (llm.Backend, error) {
	format := anthropic.Format(conn)
	format.KeyHeader = "" // a key is a bearer token here
	return wire.Connect(conn, format)
}

var regionName = text.Pattern(`^[a-z][a-z0-9-]*$`)

func signInToAWS(conn *llm.Connection, cfg llm.Config, session *call.Session, service string) error {
	s := &awsSigner{secrets: session.Secrets(), service: service}
	if strings.Contains(conn.BaseURL.Host, "bedrock-runtime") {
		s.service = "bedrock"
	}
	settings, err := awsconfig.LoadDefaultConfig(context.Background(), awsconfig.WithRegion(cfg.Region))
	if err != nil {
		return fmt.Errorf("the AWS settings cannot be read: %w", err)
	}
	// The library has read AWS_CA_BUNDLE, or the profile's ca_bundle, for its own requests.
	if own, ok := settings.HTTPClient.(*awshttp.BuildableClient); ok {
		conn.Transport = conn.Transport.Trusting(own.GetTransport().TLSClientConfig.RootCAs)
	}
	s.region, s.credentials = settings.Region, settings.Credentials
	if needsRegion := cfg.BaseURL == "" || conn.Key == ""; needsRegion && !regionName().MatchString(s.region) {
		return errors.New("bedrock: needs a region; add one such as region: us-east-1, or set AWS_REGION")
	}
	conn.BaseURL.Host = strings.Replace(conn.BaseURL.Host, "REGION", s.region, 1)
	if conn.Key == "" && isOwn(conn.BaseURL, ".api.aws", ".amazonaws.com") {
		conn.Signer = s
	}
	return nil
}

// isOwn reports whether an address is the cloud's, or a proxy on this machine. No other gets the cloud's credentials.
func isOwn(address *url.URL, domains ...string) bool {
	host := address.Hostname()
	ip, _ := netip.ParseAddr(host) // a name gives no address
	inDomain := func(domain string) bool { return strings.HasSuffix(host, domain) }
	return ip.IsLoopback() || host == "localhost" || address.Scheme == "https" && slices.ContainsFunc(domains, inDomain)
}

// An awsSigner signs with SigV4. The library renews credentials before they expire.
type awsSigner struct {
	credentials     aws.CredentialsProvider
	service, region string
	secrets         *call.Secrets
	noted           atomic.Pointer[string]
}

func (s *awsSigner) Sign(req *http.Request, body []byte) error {
	credentials, err := s.credentials.Retrieve(req.Context())
	if err != nil {
		return eval.Stop(fmt.Errorf("there are no AWS credentials; set AWS_BEARER_TOKEN_BEDROCK, or sign in to AWS: %w", err))
	}
	if was := s.noted.Load(); was == nil || *was != credentials.AccessKeyID {
		s.secrets.Add(credentials.AccessKeyID)
		s.secrets.Add(credentials.SessionToken)
		s.noted.Store(&credentials.AccessKeyID)
	}
	sum := sha256.Sum256(body)
	return v4.NewSigner().
		SignHTTP(req.Context(), credentials, req, hex.EncodeToString(sum[:]), s.service, s.region, time.Now())
}

func (s *awsSigner) Forget() {
	if cache, ok := s.credentials.(*aws.CredentialsCache); ok {
		cache.Invalidate()
	}
}

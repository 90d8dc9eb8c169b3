package cloud

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/llm/openai"
)

const azureScope = "https://cognitiveservices.azure.com/.default"

// Azure returns the azure: provider, which signs in with Microsoft Entra ID where it is given no key.
func Azure() *llm.Provider {
	p := *openai.Azure
	p.SignIn = signInToAzure
	return &p
}

func signInToAzure(conn *llm.Connection, cfg llm.Config, session *call.Session) error {
	if cfg.Region+cfg.Project != "" {
		return errors.New("region and project are for bedrock: and vertex:; remove them")
	}
	hasKey := conn.Key+conn.Header.Get("Authorization")+conn.Header.Get("Api-Key") != "" || conn.BaseURL.User != nil
	if hasKey || !isOwn(conn.BaseURL, ".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com") {
		return nil
	}
	// A server on this machine may need no credentials, so it gets a token only if one is set up by name.
	isChosen := session.Env.Get("AZURE_TOKEN_CREDENTIALS")+session.Env.Get("AZURE_CLIENT_ID") != ""
	if !isChosen && !strings.HasSuffix(conn.BaseURL.Hostname(), ".azure.com") {
		return nil
	}
	credential, err := azidentity.NewDefaultAzureCredential(nil)
	if err != nil {
		return fmt.Errorf("azure: needs Azure's credentials, or a key in api_key_env: %w", err)
	}
	conn.Signer = &azureSigner{credential: credential, secrets: session.Secrets()}
	return nil
}

// An azureSigner keeps a token until shortly before it expires. Some credentials, such as the CLI's, keep none.
type azureSigner struct {
	credential azcore.TokenCredential
	secrets    *call.Secrets

	mu      sync.Mutex
	token   azcore.AccessToken
	hadSome bool
}

func (s *azureSigner) Sign(req *http.Request, _ []byte) error {
	const margin = 2 * time.Minute
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Until(s.token.ExpiresOn) < margin {
		token, err := s.credential.GetToken(req.Context(), policy.TokenRequestOptions{Scopes: []string{azureScope}})
		switch {
		case err != nil && s.hadSome:
			return call.Retry(fmt.Errorf("no new token came from Azure: %w", err), 0)
		case err != nil:
			return eval.Stop(fmt.Errorf("no token came from Azure; run `az login`, or name a key in api_key_env: %w", err))
		}
		s.token, s.hadSome = token, true
		s.secrets.Add(token.Token)
	}
	req.Header.Set("Authorization", "Bearer "+s.token.Token)
	return nil
}

func (s *azureSigner) Forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.token = azcore.AccessToken{}
}

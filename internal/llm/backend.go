package llm

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/gavel-eval/gavel/internal/call"
)

// A Provider describes one API. Each is defined by a sub-package.
type Provider struct {
	Name string
	// BaseURL is the provider's own address, the only one that gets the key in KeyEnv unasked. Where
	// it is empty, the user must give one like ExampleURL.
	BaseURL, KeyEnv, ExampleURL string
	// Concurrency and Timeout, if set, replace the defaults.
	Concurrency int
	Timeout     time.Duration

	// Reserved lists the parameters that a user may not set.
	Reserved []string
	// Misnamed maps other providers' parameters, which this one would ignore, to its own.
	Misnamed map[string]string
	// Groups are the spellings of the object in which the API keeps its sampling parameters. A user may
	// write them inside it or beside it: all parameters but those in Ungrouped go there.
	Groups, Ungrouped []string
	// MaxTokensParams bound a reply's tokens.
	MaxTokensParams []string
	// Schema is how structured output is asked for, and Cache how a prefix is cached.
	Schema, Cache Feature
	// ChargesForCaching reports whether a model's requests say what to cache. It is nil if none does.
	ChargesForCaching func(model string) bool

	// Media says which files a model takes. It is nil if none does.
	Media func(Config) Media

	// SignIn is set for a cloud. It completes a connection with the cloud's address and credentials, and makes no call.
	SignIn func(conn *Connection, cfg Config, session *call.Session) error
	// Embeddings describes the API of its embedding models. It is nil if there are none.
	Embeddings func(Connection) (Backend, error)

	Connect func(Connection) (Backend, error)
}

// A Feature is something that Gavel asks for unless the user sets one of its Params, which are JSON
// paths. A server that lacks it complains with one of those, or of Words.
type Feature struct{ Params, Words []string }

// A Connection is a model's settings with the environment applied.
type Connection struct {
	// Model is the name without the provider.
	Model   string
	BaseURL *url.URL
	// Key is empty when none is to be sent.
	Key string
	// Params and Grouped are the user's parameters: those of the request, and those of its group.
	Params, Grouped map[string]any
	Transport       *call.Transport
	// Header holds the user's own.
	Header http.Header
	// Signer is nil unless a cloud's credentials take the place of a key.
	Signer Signer
}

// A Signer proves who makes a request, with credentials that may expire.
type Signer interface {
	// Sign adds the headers. Its error is marked as a [Backend]'s is.
	Sign(req *http.Request, body []byte) error
	// Forget has the next request get new credentials.
	Forget()
}

// A Backend speaks a provider's wire format. Send makes one attempt and counts its tokens. It marks
// an error with [call.Retry], [call.Throttle] or [eval.Stop], or returns a [*BadRequest];
// any other error is final for that request. A reply beside an error was paid for, and is of no use.
type Backend interface {
	Send(ctx context.Context, req *Request) (*Reply, error)
}

// A BadRequest is a rejection that a parameter may have caused.
type BadRequest struct {
	*call.StatusError
	// Param is the parameter at fault, if the server names it apart from its message.
	Param string
}

func (e *BadRequest) Unwrap() error { return e.StatusError }

package wire

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/shape"
)

// A Fault is a failure that a server reported.
type Fault struct {
	*call.StatusError
	// Detail is the error object in the body, if there is one.
	Detail gjson.Result
	code   string
}

func newFault(e *call.StatusError) *Fault {
	f := &Fault{StatusError: e}
	if shape.IsJSON(string(e.Body)) {
		root := gjson.ParseBytes(e.Body)
		f.Detail = root
		for _, path := range []string{"error", "0.error", "choices.0.error"} {
			if inner := root.Get(path); inner.IsObject() {
				f.Detail = inner
				break
			}
		}
		e.Message = cmp.Or(f.Detail.Get("message").Str, root.Get("error").Str, root.Get("detail").Str, e.Message)
		if raw := f.Detail.Get("metadata.raw"); raw.Exists() { // a gateway wraps its provider's own words
			inner := newFault(&call.StatusError{Body: []byte(raw.String()), Message: raw.String()})
			e.Message = cmp.Or(inner.Message, e.Message)
			if inner.Detail.IsObject() {
				f.Detail = inner.Detail
			}
		}
	}
	f.code = strings.ToLower(
		f.Detail.Get("code").String() + " " + f.Detail.Get("type").Str + " " + f.Detail.Get("status").Str,
	)
	return f
}

// Coded reports whether the failure's code, type or status holds one of the signs, which are in lower case.
func (f *Fault) Coded(signs ...string) bool { return holds(f.code, signs) }

// Says is like [Fault.Coded], and also looks in the message.
func (f *Fault) Says(signs ...string) bool {
	return f.Coded(signs...) || holds(strings.ToLower(f.Message), signs)
}

func holds(text string, signs []string) bool {
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(text, sign) })
}

// Exhausted marks the failure as a lack of money or quota, which no retry mends.
func (f *Fault) Exhausted() error {
	return eval.Stop(fmt.Errorf("%w; the quota is exhausted, so add credit or raise the limit", f.StatusError))
}

// failure decides what a reported failure means: try again, give up on the request, or stop the run.
func (b *Backend) failure(e *call.StatusError) (*llm.Reply, error) {
	f := newFault(e)
	if b.Classify != nil {
		if err := b.Classify(f); err != nil {
			return nil, err
		}
	}
	switch {
	case e.Status == http.StatusPaymentRequired && e.RetryAfter() > 0:
		return nil, call.Throttle(e, e.RetryAfter())
	case e.Status == http.StatusPaymentRequired,
		f.Coded("insufficient_quota", "credit_balance_exhausted", "spend_limit_exceeded", "usage_limit_exceeded", "billing_"):
		return nil, f.Exhausted()
	case f.Coded("content_filter"), e.Status == http.StatusForbidden && f.Says("flagged"):
		return &llm.Reply{Finish: llm.Refused}, nil
	case e.Status == http.StatusForbidden && f.Says("guardrail", "request blocked", "content policy", "moderation"):
		return nil, e // it is about this request's text, however many in a row are blocked
	case e.Status == http.StatusNotFound && f.Says("requested parameters"): // OpenRouter does not say which
		return nil, &llm.BadRequest{StatusError: e, Param: "temperature, response_format, logprobs"}
	case e.Status == http.StatusBadRequest && f.Says("provider returned error"):
		return nil, &llm.BadRequest{StatusError: e, Param: "-"}
	case e.Status == http.StatusForbidden, f.Coded("invalid_api_key"):
		return nil, eval.Stop(e)
	case e.Status == http.StatusNotFound,
		e.Status == http.StatusMethodNotAllowed,
		f.Says("model_not_found", "not a valid model"):
		return nil, eval.Stop(fmt.Errorf("%w; %s", e, b.NotFound))
	case f.Says("context_length_exceeded", "exceed_context_size", "maximum context length", "request too large", "prompt is too long", "input token count"):
		return nil, e // no other parameter or attempt makes this request fit
	case e.Status == http.StatusBadRequest, e.Status == http.StatusUnprocessableEntity:
		return nil, &llm.BadRequest{StatusError: e, Param: f.Detail.Get("param").Str}
	case e.Status == http.StatusOK:
		return nil, call.Retry(fmt.Errorf("the reply is an error, or holds no message: %s", e.Message), 0)
	}
	return nil, e.Classify()
}

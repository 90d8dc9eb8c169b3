package call

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/gavel-eval/gavel/eval"
)

// MaxConcurrency is the highest concurrency that can be set.
const MaxConcurrency = 4096

// MaxReplySize bounds the body of a reply, after decompression.
const MaxReplySize = 16 << 20

// A Transport sends HTTP requests over connections that it keeps open. It follows no redirect, so a
// key reaches only the address that it was meant for, and its errors do not quote the URL.
type Transport struct{ inner *http.Transport }

// NewTransport returns a transport that keeps a connection for each call that was in flight.
func NewTransport() *Transport {
	return &Transport{&http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		OnProxyConnectResponse: checkProxy,
		DialContext:            (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		ForceAttemptHTTP2:      true,
		TLSHandshakeTimeout:    10 * time.Second,
		MaxIdleConnsPerHost:    MaxConcurrency,
		IdleConnTimeout:        90 * time.Second,
	}}
}

// Trusting returns a transport that trusts these authorities in place of the system's. That is t itself if there
// are none, or if t has its own.
func (t *Transport) Trusting(authorities *x509.CertPool) *Transport {
	if authorities == nil {
		return t
	}
	inner := t.inner.Clone()
	inner.TLSClientConfig = cmp.Or(inner.TLSClientConfig, new(tls.Config))
	if inner.TLSClientConfig.RootCAs != nil {
		return t
	}
	inner.TLSClientConfig.RootCAs = authorities
	return &Transport{inner}
}

var errProxyRefused = errors.New(
	"the proxy refused the credentials (HTTP 407); correct the user and password in HTTPS_PROXY, with special characters percent-encoded",
)

// checkProxy ends the attempts at once, since a company's proxy may lock the account after a few.
func checkProxy(_ context.Context, _ *url.URL, _ *http.Request, reply *http.Response) error {
	if reply.StatusCode == http.StatusProxyAuthRequired {
		return errProxyRefused
	}
	return nil
}

// RoundTrip is for a library that reads the status and tries again by itself.
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	return t.inner.RoundTrip(req)
}

// Close closes the idle connections.
func (t *Transport) Close() { t.inner.CloseIdleConnections() }

// Do sends req. A status outside 2xx is a [*StatusError], and a network fault is marked by [Retry].
func (t *Transport) Do(req *http.Request) (*http.Response, error) {
	if req.GetBody != nil {
		// A body that net/http knows to be in memory leaves in one write with the headers.
		if body, err := req.GetBody(); err == nil {
			req.Body = body
		}
	}
	if traceparent := Traceparent(req.Context()); traceparent != "" {
		req.Header = req.Header.Clone() // a client may share it among its requests
		req.Header.Set("Traceparent", traceparent)
	}
	resp, err := t.inner.RoundTrip(req)
	switch {
	case err == nil && resp.StatusCode/100 == 2:
		return resp, nil
	case err == nil:
		defer resp.Body.Close()
		body, _ := ReadBody(resp) // the status is the news; a broken body only loses its detail
		return nil, &StatusError{Status: resp.StatusCode, Header: resp.Header, Body: body, Message: string(body)}
	case errors.Is(err, errProxyRefused):
		return nil, eval.Stop(errProxyRefused)
	case errors.As(err, new(x509.UnknownAuthorityError)):
		return nil, eval.Stop(fmt.Errorf("no secure connection: %w; if the authority is your company's, "+
			"name its PEM file as tls: {ca_file: PATH}, or in SSL_CERT_FILE", err))
	case refusesClient(err):
		return nil, eval.Stop(fmt.Errorf("no secure connection: %w; the server may want a client certificate, "+
			"which you name as tls: {cert_file: PATH, key_file: PATH}", err))
	case errors.As(err, new(*tls.CertificateVerificationError)), errors.As(err, new(tls.RecordHeaderError)):
		return nil, eval.Stop(fmt.Errorf("no secure connection: %w; check the address and its certificate", err))
	}
	return nil, Retry(fmt.Errorf("the connection failed: %w", err), 0)
}

// refusesClient reports whether the server ended the handshake with an alert about the client's certificate. The
// standard library exports no type for an alert that it received.
func refusesClient(err error) bool {
	alert, ok := errors.AsType[*net.OpError](err)
	return ok && alert.Op == "remote error" && strings.Contains(alert.Err.Error(), "certificate")
}

// ErrBrokeOff is in the error of a reply that began and did not end.
var ErrBrokeOff = errors.New("the reply broke off")

// ReadBody reads the whole of a reply, up to [MaxReplySize].
func ReadBody(resp *http.Response) ([]byte, error) {
	buf := bytes.NewBuffer(make([]byte, 0, min(max(resp.ContentLength, 0), MaxReplySize)+bytes.MinRead))
	if _, err := buf.ReadFrom(io.LimitReader(resp.Body, MaxReplySize+1)); err != nil {
		return nil, Retry(fmt.Errorf("%w: %w", ErrBrokeOff, err), 0)
	}
	if buf.Len() > MaxReplySize {
		return nil, fmt.Errorf("the reply is larger than the limit of %d MB", MaxReplySize>>20)
	}
	return buf.Bytes(), nil
}

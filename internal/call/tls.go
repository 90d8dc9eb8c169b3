package call

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/problem"
)

// TLS holds what a company's network may ask of a connection.
type TLS struct {
	At       problem.Place `json:"-"`
	CAFile   string        `yaml:"ca_file" doc:"A PEM file with a private authority, trusted beside the system's. May hold ${VAR}."`
	CertFile string        `yaml:"cert_file" doc:"A PEM file with a client certificate. May hold ${VAR}."`
	KeyFile  string        `yaml:"key_file" doc:"A PEM file with that certificate's key. By default, cert_file. May hold ${VAR}."`
}

// Validate checks the settings without reading a file. t may be nil.
func (t *TLS) Validate() error {
	if t != nil && t.KeyFile != "" && t.CertFile == "" {
		return t.At.Errorf("tls has a key_file and no cert_file; add the client certificate")
	}
	return nil
}

// WithoutCertificate returns the settings for another address, which gets no client certificate. t may be nil.
func (t *TLS) WithoutCertificate() *TLS {
	if t == nil || t.CAFile == "" {
		return nil
	}
	return &TLS{At: t.At, CAFile: t.CAFile}
}

// OpenTransport returns a transport with these settings, which may be nil. Their paths are relative to the file
// in which they are written.
func OpenTransport(t *TLS, env config.Env) (*Transport, error) {
	transport := NewTransport()
	if t == nil {
		return transport, nil
	}
	settings := new(tls.Config)
	var err error
	if t.CAFile != "" {
		settings.RootCAs, err = t.authorities(env)
	}
	if t.CertFile != "" && err == nil {
		settings.Certificates, err = t.certificates(env)
	}
	if err != nil {
		return nil, t.At.Errorf("tls: %w", err)
	}
	transport.inner.TLSClientConfig = settings
	return transport, nil
}

func (t *TLS) authorities(env config.Env) (*x509.CertPool, error) {
	private, err := t.read("ca_file", t.CAFile, env)
	if err != nil {
		return nil, err
	}
	pool, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	if !pool.AppendCertsFromPEM(private) {
		return nil, errors.New("ca_file holds no certificate; give a PEM file, which starts with -----BEGIN CERTIFICATE-----")
	}
	return pool, nil
}

func (t *TLS) certificates(env config.Env) ([]tls.Certificate, error) {
	certificate, err := t.read("cert_file", t.CertFile, env)
	if err != nil {
		return nil, err
	}
	key, err := t.read("key_file", cmp.Or(t.KeyFile, t.CertFile), env)
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return nil, fmt.Errorf(
			"the client certificate cannot be used (%w); give it and its key as PEM, with no password",
			err,
		)
	}
	return []tls.Certificate{pair}, nil
}

// read names the file as it was written, since a variable may hold the key itself by mistake.
func (t *TLS) read(key, written string, env config.Env) ([]byte, error) {
	path, err := new(Secrets).Expand(written, env.Get)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", key, err)
	}
	path = config.Under(filepath.Dir(t.At.File), path)
	if info, err := os.Stat(path); err == nil && info.Size() > config.MaxFileSize {
		return nil, fmt.Errorf(
			"%s: %s is larger than the limit of %d MB; correct the path",
			key,
			written,
			config.MaxFileSize>>20,
		)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%s: cannot read %s: %w; correct the path", key, written, errors.Unwrap(err))
	}
	return content, nil
}

// TransportFor is [Session.Transport] for an endpoint that may have settings of its own.
func (s *Session) TransportFor(t *TLS) (*Transport, error) {
	if t == nil {
		return s.transport, nil
	}
	own, err := OpenTransport(t, s.Env)
	if err == nil {
		s.Attach(Hooks{Close: func() error { own.Close(); return nil }})
	}
	return own, err
}

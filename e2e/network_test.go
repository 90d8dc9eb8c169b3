//go:build linux

package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gavel-eval/gavel/internal/testkit/fake"
)

func asPEM(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

// clientCertificate writes a certificate and its key, and returns a pool that trusts it.
func (f *folder) clientCertificate() *x509.CertPool {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	f.check(err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	f.check(err)
	keyBytes, err := x509.MarshalPKCS8PrivateKey(key)
	f.check(err)
	f.write("suite/client.pem", asPEM("CERTIFICATE", certificate))
	f.write("suite/client.key", asPEM("PRIVATE KEY", keyBytes))
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM([]byte(f.read("suite/client.pem")))
	return pool
}

func TestAPrivateAuthorityAndAClientCertificate(t *testing.T) {
	t.Parallel()
	f := newFolder(t, nil)
	routes := http.NewServeMux()
	routes.Handle("/v1/", fake.New(fake.Config{}))
	routes.HandleFunc("/chat", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "Hello.") })
	server := httptest.NewUnstartedServer(routes)
	server.TLS = &tls.Config{ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: f.clientCertificate()}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	f.write("suite/ca.pem", asPEM("CERTIFICATE", server.Certificate().Raw))
	run := func(settings string, code int, says string) {
		f.write("suite/gavel.yaml", fmt.Sprintf(`target: {http: "%[1]s/chat", tls: %[2]s}
judge: {model: "openai:judge", base_url: "%[1]s/v1", tls: %[2]s}
criteria: {task_resolution: {}}
cases: [{question: Hi.}]
`, server.URL, settings))
		f.expect(f.command("gavel", "run", "suite/gavel.yaml"), code, says)
	}
	run("null", 3, "ca_file")
	run("{ca_file: client.key}", 2, "ca_file holds no certificate")
	run("{ca_file: ca.pem, cert_file: client.pem, key_file: client.key}", 0, "PASS")
}

func TestARefusedProxyPasswordStopsAtOnce(t *testing.T) {
	t.Parallel()
	var attempts atomic.Int32
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		attempts.Add(1)
		w.WriteHeader(http.StatusProxyAuthRequired)
	}))
	defer proxy.Close()
	f := newFolder(t, nil)
	f.env = append(f.env, "HTTPS_PROXY="+strings.Replace(proxy.URL, "//", "//ana:wrong-password@", 1))
	f.write("gavel.yaml", `target: {model: "openai:app", base_url: "https://models.test/v1"}
cases: [{question: One., must_mention: a}, {question: Two., must_mention: b}]
`)
	output := f.expect(f.command("gavel", "run", "--concurrency", "1"), 3, "the proxy refused the credentials")
	if n := attempts.Load(); n > 2 || strings.Contains(output, "wrong-password") {
		t.Errorf("after %d attempts:\n%s", n, output)
	}
}

// Azure's own library asks the Azure CLI, for which a script stands in.
func TestAzuresTokenIsRenewedDuringARun(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	models := fake.New(fake.Config{})
	f := newFolder(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		valid := map[bool]string{true: "Bearer entra-token-1", false: "Bearer entra-token-2"}[calls.Add(1) <= 2]
		if r.Header.Get("Authorization") != valid {
			http.Error(w, "the token has expired", http.StatusUnauthorized)
			return
		}
		models.ServeHTTP(w, r)
	}))
	f.write("bin/az", fmt.Sprintf(`#!/bin/sh
echo >> %[1]q
echo '{"accessToken": "entra-token-'$(wc -l < %[1]q)'", "expires_on": %d}'
`, f.path("issued"), time.Now().Add(time.Hour).Unix()))
	f.check(os.Chmod(f.path("bin/az"), 0o700))
	f.env = append(f.env, "AZURE_TOKEN_CREDENTIALS=AzureCLICredential", "PATH="+f.path("bin")+":"+os.Getenv("PATH"))
	f.write("gavel.yaml", `judge: {model: "azure:judge", base_url: "${FAKE}", concurrency: 1}
criteria: {task_resolution: {}}
cases: [{question: A, answer: a}, {question: B, answer: b}, {question: C, answer: c}, {question: D, answer: d}]
`)
	f.gavel(0, "run")
	if issued := len(f.read("issued")); issued != 2 {
		t.Errorf("%d tokens were issued, want 2", issued)
	}
}

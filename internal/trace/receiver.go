package trace

import (
	"cmp"
	"context"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/problem"
)

// TokenVariable holds the token that a sender needs, unless the receiver listens on loopback.
const TokenVariable = "GAVEL_TOKEN"

// Options say where a run takes its spans, and how long it waits for them.
type Options struct {
	// Address is HOST:PORT. With port 0, any free one is taken.
	Address string
	Token   string
	// Wait is the longest that a turn waits for its trace.
	Wait time.Duration
	// Relay may be nil.
	Relay call.SpanRelay
}

// A receiver takes exports at one address, for all the inboxes of this process that name it. Variants and the runs
// of a worker test one app, which has one endpoint.
type receiver struct {
	options Options
	server  *http.Server
	// address is the one listened on, or "" while another Gavel holds it. It and inboxes are guarded by receivers.
	address string
	inboxes map[string]*Inbox
	// What has come that was of no use tells why a trace is missing.
	sawOtherTraces, withoutToken, unreadable atomic.Bool
}

var receivers = struct {
	sync.Mutex
	byAddress map[string]*receiver
}{byAddress: map[string]*receiver{}}

// join gives an inbox the receiver at its address, which it starts if there is none.
func join(in *Inbox) error {
	receivers.Lock()
	defer receivers.Unlock()
	o := in.options
	r := receivers.byAddress[o.Address]
	if r == nil {
		if err := checkToken(o); err != nil {
			return err
		}
		r = &receiver{options: o, inboxes: map[string]*Inbox{}}
		if err := r.listen(); err != nil && (o.Relay == nil || !isRelay(o)) {
			return problem.Errorf("traces: %w; set listen to a free address, and have the app export to it", err)
		}
		receivers.byAddress[o.Address] = r
	}
	in.receiver, r.inboxes[in.id] = r, in
	return nil
}

func (r *receiver) leave(in *Inbox) {
	receivers.Lock()
	defer receivers.Unlock()
	delete(r.inboxes, in.id)
	if len(r.inboxes) > 0 {
		return
	}
	delete(receivers.byAddress, r.options.Address)
	if r.server != nil {
		_ = r.server.Close() // nothing that it could still take is wanted
	}
}

func checkToken(o Options) error {
	const shortest = 16
	if !isLoopback(o.Address) && len(o.Token) < shortest {
		return problem.Errorf(
			"traces: other machines can reach %s, so it needs a token; set %s to %d or more random characters, "+
				"and have the app's exporter send the header Authorization: Bearer TOKEN",
			o.Address, TokenVariable, shortest,
		)
	}
	return nil
}

func isLoopback(address string) bool {
	host, _, _ := net.SplitHostPort(address)
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

// urlOf returns the endpoint at which this machine reaches an address.
func urlOf(address string) string {
	host, port, _ := net.SplitHostPort(address)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port) + "/v1/traces"
}

func (r *receiver) listen() error {
	listener, err := net.Listen("tcp", r.options.Address)
	if err != nil {
		return err
	}
	// Every trial under way may export at once, and not every exporter tries again.
	exports := newHandler(r.keep, call.MaxConcurrency)
	r.address = listener.Addr().String()
	r.server = &http.Server{Handler: r.guarded(exports), ReadHeaderTimeout: readTimeout}
	go func() { _ = r.server.Serve(listener) }() // it ends when the server is closed
	return nil
}

// takeOver listens at the address once the Gavel that held it has gone.
func (r *receiver) takeOver() {
	receivers.Lock()
	defer receivers.Unlock()
	if r.address == "" {
		_ = r.listen() // it is still held
	}
}

func (r *receiver) relays() bool { return r.options.Relay != nil && r.options.Relay.IsShared() }

func (r *receiver) guarded(exports http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if r.relays() {
			w.Header().Set(RelayHeader, "store")
		}
		switch {
		case req.URL.Path == "/v1/logs" || req.URL.Path == "/v1/metrics":
			// An app with one endpoint for everything sends these too, and would log each refusal.
		case req.Method != http.MethodPost || req.URL.Path != "/v1/traces":
			r.unreadable.Store(true)
			http.Error(w, "Send traces as OTLP over HTTP, to /v1/traces.", http.StatusNotFound)
		case !r.admits(req):
			r.withoutToken.Store(true)
			http.Error(w, "Send the header Authorization: Bearer TOKEN.", http.StatusUnauthorized)
		default:
			exports.ServeHTTP(w, req)
		}
	})
}

func (r *receiver) admits(req *http.Request) bool {
	scheme, token, _ := strings.Cut(req.Header.Get("Authorization"), " ")
	return isLoopback(r.options.Address) ||
		strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare([]byte(token), []byte(r.options.Token)) == 1
}

// keep hands each span to its inbox. One that is for no run is dropped unread.
func (r *receiver) keep(ctx context.Context, spans []Span) error {
	byInbox := map[*Inbox][]delivery{}
	var others []Span
	for _, s := range spans {
		switch in := r.inbox(inboxOf(s.Trace)); {
		case in != nil:
			byInbox[in] = append(byInbox[in], s.delivery())
		case s.IsTest():
			others = append(others, s)
		default:
			r.sawOtherTraces.Store(true)
		}
	}
	for in, deliveries := range byInbox {
		in.deliver(deliveries)
	}
	if !r.relays() {
		return nil
	}
	_, err := Relay(ctx, r.options.Relay, others)
	return err
}

func (r *receiver) inbox(id string) *Inbox {
	receivers.Lock()
	defer receivers.Unlock()
	return r.inboxes[id]
}

// endpoint returns the URL to export to, and whether it is this process that listens there.
func (r *receiver) endpoint() (url string, isOwn bool) {
	receivers.Lock()
	defer receivers.Unlock()
	return urlOf(cmp.Or(r.address, r.options.Address)), r.address != ""
}

// whyMissing names the likely cause of a trace of which no span came, in a run in which no other came either.
func (r *receiver) whyMissing() string {
	url, isOwn := r.endpoint()
	switch {
	case r.withoutToken.Load():
		return "An export was refused for its token: have the exporter send Authorization: Bearer, with " + TokenVariable + "."
	case r.sawOtherTraces.Load():
		return "Spans came, but under other trace ids, so the traceparent header is dropped on the way, or the app " +
			"does not read it: instrument its web framework too, and let proxies pass the header on."
	case r.unreadable.Load():
		return fmt.Sprintf("A request came that was no OTLP over HTTP: export to %s, and not by gRPC.", url)
	case !isOwn:
		return fmt.Sprintf("Another Gavel listens at %s: it must use this run's store, and the app must export to it.", url)
	}
	return fmt.Sprintf("Nothing was exported: the app has no instrumentation, or another endpoint than %s.", url)
}

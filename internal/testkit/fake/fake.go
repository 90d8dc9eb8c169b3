// Package fake is the model server of Gavel's tests and benchmarks.
//
// A [Server] is an [http.Handler] that speaks the API that a path's end names: OpenAI's and Azure's
// /chat/completions and /responses, Anthropic's /messages, Gemini's :generateContent, Ollama's /api/chat and
// Bedrock's /converse.
// By default, a model whose name contains "judge" gives a passing verdict, and any
// other echoes the last user message. Rules change that, and the first one that applies wins:
//
//	keep: true                # keep the requests, for assertions
//	calls_per_second: 20      # 429 beyond that
//	rules:
//	  - {model: judge, user: Norway, reply: '{"explanation":"Wrong.","verdict":"fail"}'}
//	  - {every: 5, status: 503}
//	  - {times: 1, status: 429, headers: {Retry-After: 1}}
//	  - {param: temperature, status: 400, body: '{"error":{"message":"No temperature."}}'}
//	  - {model: locked, status: 401, body: '{"error":{"message":"Bad key $KEY at $URL"}}'}
//	  - {user: long, reply: 'Half an ans', finish: length}
//	  - {user: refund, tool_calls: [{name: refund, arguments: '{"order":7}'}]}
//	  - {after: 40, hang: true}
//
// [Rule] lists every condition and action. Token counts are a quarter of the bytes, rounded up.
// A reply is cut off at the request's bound on tokens, and a prefix that is marked for caching is
// reported as written the first time and as read from then on.
// It also has the batch APIs of OpenAI, Anthropic and Gemini, whose items follow the same rules.
// For tests in another process, GET /stats returns [Stats], and PUT /rules takes a new rules file.
// The command in testkit/fakemodel serves all this on loopback.
package fake

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/problem"
)

// verdict is the default reply of a judge.
const verdict = `{"explanation":"The answer meets the criterion.","verdict":"pass"}`

// A Request is a call that the server received.
type Request struct {
	Model string
	// System and User are the texts of all the messages with that role, joined by line breaks.
	System, User string
	// Key is the credential in the headers, and URL is the path with its query.
	Key, URL string
	Header   http.Header
	Body     string

	lastUser string
	// lastResult is set if the request ends with a tool's result, and results counts all of them.
	lastResult *string
	results    int
	maxTokens  int
	// marked says that the system text is to be cached, and seen that it has been before.
	marked, seen bool
}

// Get returns a field of the body, by its gjson path.
func (r *Request) Get(path string) gjson.Result { return gjson.Get(r.Body, path) }

// A dialect is one provider's wire format.
type dialect struct {
	suffix string
	// parse fills in what the request's body and headers say.
	parse func(*Request)
	reply func(req *Request, rule *Rule, text string) []byte
	fault func(status int, message string) []byte
	// stream, if set, returns a reply as the events of a stream.
	stream func(reply gjson.Result) []object
}

var dialects = append([]dialect{
	{"/chat/completions", parseOpenAI, replyOpenAI, faultOpenAI, streamOpenAI},
	{"/responses", parseResponses, replyResponses, faultOpenAI, streamResponses},
	{"/messages", parseAnthropic, replyAnthropic, faultAnthropic, streamAnthropic},
	{":generateContent", parseGemini, replyGemini, faultGemini, nil},
	{"/api/chat", parseOllama, replyOllama, faultOllama, nil},
	{"/converse", parseConverse, replyConverse, faultConverse, nil},
	{":rawPredict", parseAnthropic, replyAnthropic, faultAnthropic, nil},
}, embeddingDialects...)

// Stats counts a server's calls, the failed ones too.
type Stats struct {
	Calls   int            `json:"calls"`
	ByModel map[string]int `json:"by_model"`
	// Pilots counts the calls that try a batch's settings. They are not among the others.
	Pilots int `json:"pilots"`
	// Limited is the number of calls refused by [Config.CallsPerSecond].
	Limited int `json:"limited"`
	// Peak is the most calls that were in flight at once.
	Peak int `json:"peak"`
}

// A Server is a fake model server. It is safe for concurrent use.
type Server struct {
	mu       sync.Mutex
	config   Config
	matched  []int // by rule
	stats    Stats
	inFlight int
	requests []Request
	prefixes map[string]bool
	second   time.Time // when the present second began
	inSecond int

	batches http.Handler
	batchMu sync.Mutex
	jobs    []*job
	files   map[string]any // texts, by id
	uploads int
}

// New returns a server that follows c.
func New(c Config) *Server {
	s := &Server{files: map[string]any{}}
	s.batches = s.batchRoutes()
	s.Reset()
	s.Set(c)
	return s
}

// Set replaces the rules, whose counts start again. The server's own counts go on.
func (s *Server) Set(c Config) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.config, s.matched = c, make([]int, len(c.Rules))
}

// Reset forgets the server's counts and requests.
func (s *Server) Reset() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stats, s.requests = Stats{ByModel: map[string]int{}}, nil
	s.prefixes = map[string]bool{}
}

// Stats returns the counts so far.
func (s *Server) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	stats := s.stats
	stats.ByModel = maps.Clone(stats.ByModel)
	return stats
}

// Requests returns the calls that came while [Config.Keep] was set.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// ServeHTTP implements [http.Handler].
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body := bytes.NewBuffer(make([]byte, 0, min(max(r.ContentLength, 0), 1<<20)+bytes.MinRead))
	if _, err := body.ReadFrom(r.Body); err != nil {
		return
	}
	for i, d := range dialects {
		if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, d.suffix) {
			s.serve(w, r, &dialects[i], body.String())
			return
		}
	}
	switch r.Method + " " + r.URL.Path {
	case "GET /stats":
		_ = json.NewEncoder(w).Encode(s.Stats())
	case "PUT /rules":
		var c Config
		if err := config.Decode(body.String(), problem.Place{File: "rules"}, &c); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		s.Set(c)
	default:
		r.Body = io.NopCloser(body)
		s.batches.ServeHTTP(w, r)
	}
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request, d *dialect, body string) {
	req := &Request{URL: r.RequestURI, Header: r.Header, Body: body}
	d.parse(req)
	rule := s.enter(req)
	if rule.Delay > 0 {
		select {
		case <-time.After(rule.Delay):
		case <-r.Context().Done():
		}
	}
	w.Header().Set("Content-Type", "application/json")
	for name, value := range rule.Headers {
		w.Header().Set(name, value)
	}
	if rule.Hang {
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}
	// Leaving before the reply keeps the client's next call from counting as concurrent with this.
	s.leave()
	if rule.Drop || rule.Hang {
		panic(http.ErrAbortHandler)
	}
	status := cmp.Or(rule.Status, http.StatusOK)
	streams := d.stream != nil && status == http.StatusOK && strings.Contains(body, `"stream"`) && req.Get("stream").Bool()
	if streams {
		w.Header().Set("Content-Type", "text/event-stream")
	}
	w.WriteHeader(status)
	switch {
	case rule.Body != "":
		_, _ = io.WriteString(w, req.fill(rule.Body))
	case status != http.StatusOK:
		_, _ = w.Write(d.fault(status, "The fake server was told to fail."))
	default:
		text := rule.text(req)
		if req.maxTokens > 0 && tokens(text) > req.maxTokens {
			text, rule.Finish = text[:4*req.maxTokens], "length"
		}
		if reply := d.reply(req, &rule, text); streams {
			writeEvents(w, d.stream(gjson.ParseBytes(reply)), rule.Cut)
		} else {
			_, _ = w.Write(reply)
		}
	}
}

func (r *Request) fill(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "$KEY", r.Key), "$URL", r.URL)
}

func (r *Rule) text(req *Request) string {
	switch {
	case r.Reply != nil:
		return req.fill(*r.Reply)
	case r.Refusal != "", len(r.ToolCalls) > 0:
		return ""
	case !r.Echo && strings.Contains(req.Model, "judge"):
		return verdict
	}
	return req.lastUser
}

// enter counts a call, and returns the rule to follow.
func (s *Server) enter(req *Request) Rule {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inFlight++
	if strings.HasPrefix(req.User, pilotPrompt) {
		return s.pilotRule(req)
	}
	s.stats.Calls++
	s.stats.ByModel[req.Model]++
	s.stats.Peak = max(s.stats.Peak, s.inFlight)
	if req.marked {
		req.seen, s.prefixes[req.System] = s.prefixes[req.System], true
	}
	if s.config.Keep {
		s.requests = append(s.requests, *req)
	}
	if s.config.CallsPerSecond > 0 {
		if now := time.Now(); now.Sub(s.second) >= time.Second {
			s.second, s.inSecond = now, 0
		}
		s.inSecond++
		if s.inSecond > s.config.CallsPerSecond {
			s.stats.Limited++
			return Rule{Status: http.StatusTooManyRequests, Headers: map[string]string{"Retry-After": "1"}}
		}
	}
	for i, rule := range s.config.Rules {
		if rule.matches(req) {
			s.matched[i]++
			if rule.due(s.matched[i]) {
				rule.Delay += s.config.Delay
				return rule
			}
		}
	}
	return Rule{Delay: s.config.Delay}
}

func (s *Server) leave() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inFlight--
}

// input returns the tokens of the whole prompt, and those of them read from and written to the cache.
func (r *Request) input() (all, read, written int) {
	if r.seen {
		read = tokens(r.System)
	} else if r.marked {
		written = tokens(r.System)
	}
	return tokens(r.System) + tokens(r.User), read, written
}

func tokens(text string) int { return (len(text) + 3) / 4 }

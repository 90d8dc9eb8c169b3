package fake

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// A job is a batch in any of the three APIs. Its items are answered, and so counted as calls, when it is created.
type job struct {
	id, label, inputFile string
	created              time.Time
	items                []item
	polls                int
	deleted              bool
	// overflowed marks a batch that the queue had no room for.
	overflowed bool
}

// An item that has expired has no status.
type item struct {
	key    string
	status int
	reply  any
}

// batchRoutes serves the batch APIs of OpenAI, Anthropic and Gemini under /v1.
func (s *Server) batchRoutes() http.Handler {
	mux := http.NewServeMux()
	for pattern, handle := range map[string]func(*http.Request) any{
		"POST /v1/files":                        s.uploadFile,
		"GET /v1/files/{id}/content":            func(r *http.Request) any { return s.files[r.PathValue("id")] },
		"DELETE /v1/files/{id}":                 s.deleteFile,
		"POST /v1/batches":                      s.createOpenAIBatch,
		"GET /v1/batches":                       s.listBatches,
		"GET /v1/batches/{id}":                  s.withJob(s.pollBatch),
		"DELETE /v1/batches/{id}":               s.withJob(deleteJob),
		"POST /v1/models/{call}":                s.createGeminiBatch,
		"POST /v1/messages/batches":             s.createAnthropicBatch,
		"GET /v1/messages/batches":              func(*http.Request) any { return object{"data": s.eachJob(s.anthropicBatch)} },
		"GET /v1/messages/batches/{id}":         s.withJob(func(j *job) any { j.polls++; return s.anthropicBatch(j) }),
		"GET /v1/messages/batches/{id}/results": s.withJob(anthropicResults),
		"DELETE /v1/messages/batches/{id}":      s.withJob(deleteJob),
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			s.batchMu.Lock()
			defer s.batchMu.Unlock()
			switch reply := handle(r).(type) {
			case nil:
				http.NotFound(w, r)
			case string:
				_, _ = io.WriteString(w, reply)
			default:
				w.Header().Set("Content-Type", "application/json")
				_, _ = w.Write(encode(reply))
			}
		})
	}
	return mux
}

// Kept counts the files, and the batches that hold their own requests, that have not been deleted.
func (s *Server) Kept() int {
	s.batchMu.Lock()
	defer s.batchMu.Unlock()
	kept := len(s.files)
	for _, j := range s.jobs {
		if j.inputFile == "" && !j.deleted {
			kept++
		}
	}
	return kept
}

func (s *Server) withJob(handle func(*job) any) func(*http.Request) any {
	return func(r *http.Request) any {
		at := slices.IndexFunc(s.jobs, func(j *job) bool { return j.id == r.PathValue("id") && !j.deleted })
		if at < 0 {
			return nil
		}
		return handle(s.jobs[at])
	}
}

func (s *Server) eachJob(show func(*job) object) []object {
	shown := []object{}
	for _, j := range slices.Backward(s.jobs) {
		if !j.deleted {
			shown = append(shown, show(j))
		}
	}
	return shown
}

func deleteJob(j *job) any {
	j.deleted = true
	return object{"id": j.id, "message_batch_id": j.id, "type": "message_batch_deleted"}
}

// start answers the requests, and puts the results in another order than theirs.
func (s *Server) start(label, path string, requests []gjson.Result, keyAt, bodyAt string) *job {
	j := &job{id: fmt.Sprint("batch_", len(s.jobs)+1), label: label, created: time.Now()}
	for i, request := range requests {
		answered := item{key: request.Get(keyAt).Str}
		if len(s.jobs) > 0 || i >= s.batchConfig().Expire {
			w := httptest.NewRecorder()
			s.ServeHTTP(w, httptest.NewRequest(http.MethodPost, path, strings.NewReader(request.Get(bodyAt).Raw)))
			answered.status, answered.reply = w.Code, gjson.Parse(w.Body.String()).Value()
		}
		j.items = append(j.items, answered)
	}
	slices.Reverse(j.items)
	s.jobs = append(s.jobs, j)
	return j
}

func (s *Server) batchConfig() BatchConfig {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.config.Batches
}

func (s *Server) hasEnded(j *job) bool { return j.polls > s.batchConfig().Polls }

func bodyOf(r *http.Request) gjson.Result {
	body, _ := io.ReadAll(r.Body) // a broken one makes an empty batch
	return gjson.ParseBytes(body)
}

func (s *Server) listBatches(*http.Request) any {
	return object{
		"object":     "list",
		"data":       s.eachJob(s.openAIBatch),
		"operations": s.eachJob(s.geminiBatch),
		"has_more":   false,
	}
}

func (s *Server) pollBatch(j *job) any {
	j.polls++
	if j.inputFile != "" {
		return s.openAIBatch(j)
	}
	return s.geminiBatch(j)
}

// pilotPrompt starts the call with which Gavel tries a batch's settings.
const pilotPrompt = "This call only tests the settings."

// pilotRule lets only the rules about a parameter act on such a call. The caller holds the lock.
func (s *Server) pilotRule(req *Request) Rule {
	s.stats.Pilots++
	for _, rule := range s.config.Rules {
		if rule.Param != "" && rule.matches(req) {
			return rule
		}
	}
	return Rule{}
}

// hasRoomFor reports whether so many more items may wait, beside those of the batches that are under way.
func (s *Server) hasRoomFor(items int) bool {
	for _, j := range s.jobs {
		if !s.hasEnded(j) {
			items += len(j.items)
		}
	}
	return items <= cmp.Or(s.batchConfig().Queue, items)
}

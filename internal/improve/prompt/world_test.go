package prompt_test

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/improve/prompt"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/suite"
)

const (
	plainPrompt = "Name the team that should take the message.\n"
	// refused makes the server answer HTTP 400.
	refused = "refused"
)

var (
	topics = []string{"parcel", "invoice", "password"}
	teams  = []string{"shipping", "billing", "accounts"}
)

type row = map[string]any

// A request is what the model was sent.
type request struct {
	model, system, last string
	// turns has the messages between those two, and before all that precedes the last.
	turns  []string
	before string
}

func (r request) isWriter() bool { return strings.HasPrefix(r.system, "You improve") }

func (r request) topic() string { return append(strings.Fields(r.last), "", "")[1] }

func (r request) right() string { return teams[max(0, slices.Index(topics, r.topic()))] }

// learnsFrom is an app that knows a topic's team once it has an example of it in one form.
func learnsFrom(form string) func(request) string {
	return func(r request) string {
		shown := map[string]bool{
			"turns":   strings.Contains(strings.Join(r.turns, " "), r.topic()),
			"grouped": strings.Contains(r.system, `- "my `+r.topic()),
			"list":    strings.Contains(r.system, `Question: "my `+r.topic()),
		}
		if shown[form] {
			return r.right()
		}
		return teams[0]
	}
}

// guesses is an app that is right half of the time, and anew for each prompt, as one that samples is.
func guesses(seed int) func(request) string {
	return func(r request) string {
		if eval.UniformHash(fmt.Sprint(seed), r.before, r.last) < 0.5 {
			return r.right()
		}
		return "unsure"
	}
}

// copiesNearest is an app that answers as the last example of the topic did.
func copiesNearest(r request) string {
	for i := len(r.turns) - 2; i >= 0; i -= 2 {
		if strings.Contains(r.turns[i], r.topic()) {
			return r.turns[i+1]
		}
	}
	return r.right()
}

// A world is a suite in a folder, with a server that plays its app, its writer and its judge.
type world struct {
	t        *testing.T
	dir, url string
	cases    []row
	target   map[string]string
	// kind is the target's first lines, settings a further one, and more those of the suite.
	kind, settings, more string
	app                  func(request) string
	// rule is all that the writer ever writes.
	rule string
	// admit, if set, says whether a call is answered.
	admit func() bool

	mu       sync.Mutex
	requests []request
}

func newWorld(t *testing.T, cases int, app func(request) string) *world {
	w := &world{
		t:      t,
		dir:    t.TempDir(),
		app:    app,
		kind:   "model: openai:app\n  base_url: URL\n  price: {input: 1, output: 1}",
		rule:   "Be careful.",
		target: map[string]string{"system_file": "system.txt"},
	}
	server := httptest.NewServer(w)
	t.Cleanup(server.Close)
	w.url = server.URL
	for i := range cases {
		question := fmt.Sprintf("my %s number %d is wrong", topics[i%3], i)
		w.cases = append(w.cases, row{"id": fmt.Sprint("c", i), "question": question, "expected": row{"label": teams[i%3]}})
	}
	w.write("system.txt", plainPrompt)
	return w
}

func (w *world) ServeHTTP(out http.ResponseWriter, in *http.Request) {
	body, _ := io.ReadAll(in.Body)
	r := request{model: gjson.GetBytes(body, "model").Str}
	for _, m := range gjson.GetBytes(body, "messages").Array() {
		if content := m.Get("content").String(); m.Get("role").Str == "system" {
			r.system = content
		} else {
			r.turns = append(r.turns, content)
		}
	}
	r.turns, r.last = r.turns[:len(r.turns)-1], r.turns[len(r.turns)-1]
	r.before = r.system + strings.Join(r.turns, "\n")
	w.mu.Lock()
	isAdmitted := w.admit == nil || w.admit()
	if isAdmitted {
		w.requests = append(w.requests, r)
	}
	w.mu.Unlock()
	if !isAdmitted {
		<-in.Context().Done()
		return
	}
	reply := w.reply(r)
	if reply == refused {
		http.Error(out, `{"error":{"message":"The request is not allowed."}}`, http.StatusBadRequest)
		return
	}
	_ = json.NewEncoder(out).Encode(row{
		"choices": []row{{"message": row{"role": "assistant", "content": reply}, "finish_reason": "stop"}},
		"usage":   row{"prompt_tokens": len(r.before+r.last) / 4, "completion_tokens": 2},
	})
}

func (w *world) reply(r request) string {
	switch {
	case r.isWriter():
		return fmt.Sprintf(`{"text":%q}`, w.rule)
	case r.model == "user":
		if strings.Contains(r.last, "next message") {
			return `{"message":"","done":true}`
		}
		goal := regexp.MustCompile(`my \w+ number \d+ is wrong`).FindString(r.before + r.last)
		return fmt.Sprintf(`{"message":%q,"done":false}`, goal)
	case r.model != "judge":
		return w.app(r)
	case strings.Contains(r.last, "unsure"):
		return `{"explanation":"It does not know.","verdict":"fail"}`
	}
	return `{"explanation":"It names a team.","verdict":"pass"}`
}

func (w *world) calls() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.requests)
}

func (w *world) question(id string) string {
	return w.cases[slices.IndexFunc(w.cases, func(c row) bool { return c["id"] == id })]["question"].(string)
}

func (w *world) shuffleLabels(seed int) {
	rand.New(rand.NewPCG(uint64(seed), 1)).Shuffle(len(w.cases), func(i, j int) {
		w.cases[i]["expected"], w.cases[j]["expected"] = w.cases[j]["expected"], w.cases[i]["expected"]
	})
}

func (w *world) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) write(name, content string) {
	w.check(os.WriteFile(filepath.Join(w.dir, name), []byte(content), 0o600))
}

func (w *world) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(w.dir, name))
	return string(content)
}

// open writes the suite as it stands, and opens it.
func (w *world) open() *project.Project {
	var cases strings.Builder
	for _, c := range w.cases {
		w.check(json.NewEncoder(&cases).Encode(c))
	}
	w.write("cases.jsonl", cases.String())
	file := "name: desk\ncases: cases.jsonl\ntarget:\n  " + w.kind + "\n"
	for key, value := range w.target {
		file += fmt.Sprintf("  %s: %q\n", key, value)
	}
	w.write("gavel.yaml", strings.ReplaceAll(file+"  "+w.settings+"\n"+w.more, "URL", "'"+w.url+"'"))
	s, err := suite.Load(filepath.Join(w.dir, "gavel.yaml"))
	w.check(err)
	p := &project.Project{
		Suite:   s,
		History: &project.History{Location: filepath.Join(w.dir, "gavel.db"), SuiteName: s.Name},
	}
	w.t.Cleanup(func() { w.check(p.Close()) })
	return p
}

func (w *world) improve(calls int) *prompt.Result {
	w.t.Helper()
	r, err := prompt.Improve(w.t.Context(), w.open(), prompt.Options{MaxCalls: calls})
	w.check(err)
	return r
}

package target

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/testkit/fake"
)

const hostile = "{{ 7*7 }} {{env.HOME}} ${HOME} {# %s file://x.txt {context} <a>&\"\\ \r\n\x00\u2028 їжак 😀 "

func load(t *testing.T, settings string) (*Spec, error) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "system.txt"), []byte("\uFEFFBe\r\nbrief."), 0o600); err != nil {
		t.Fatal(err)
	}
	var cfg Config
	if !strings.HasPrefix(settings, "model:") {
		settings = "model: openai:app\n" + settings
	}
	err := config.Decode("base_url: ${URL}\n"+settings, problem.Place{File: "gavel.yaml"}, &cfg)
	if err != nil {
		t.Fatal(err)
	}
	return Load(cfg, dir)
}

func open(t *testing.T, settings string, options call.Options, rules ...fake.Rule) (eval.Target, *fake.Server) {
	t.Helper()
	model := fake.New(fake.Config{Keep: true, Rules: rules})
	server := httptest.NewServer(model)
	t.Cleanup(server.Close)
	options.Env = config.EnvOf("URL=" + server.URL)
	session, err := llm.NewSession(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	spec, err := load(t, settings)
	if err != nil {
		t.Fatal(err)
	}
	target, err := spec.Open(session, nil)
	if err != nil {
		t.Fatal(err)
	}
	return target, model
}

func TestInputArrivesVerbatimAndAlone(t *testing.T) {
	target, model := open(t, "system_file: system.txt", call.Options{})
	answer, err := target.Answer(t.Context(), &eval.Case{
		Input: eval.Ask(
			hostile,
		),
		Context:          []eval.Document{{Text: "HIDDEN"}},
		Reference:        []string{"HIDDEN"},
		ExpectedBehavior: "HIDDEN",
	}, 1)
	if err != nil {
		t.Fatal(err)
	}
	req := model.Requests()[0]
	if req.User != hostile || req.System != "Be\nbrief." || strings.Contains(req.Body, "HIDDEN") ||
		req.Get("temperature").Exists() {
		t.Errorf("sent %s", req.Body)
	}
	if answer.Text != hostile || answer.Model != "app" || answer.Usage.Calls != 1 || answer.ToolCalls != nil {
		t.Errorf("got %+v", answer)
	}
}

func TestPromptReplacesTheLastUserMessage(t *testing.T) {
	target, model := open(t, "prompt: '{context}|{question}'", call.Options{})
	c := &eval.Case{
		Input: []eval.Message{
			{Role: eval.User, Content: "Hi"},
			{Role: eval.Assistant, Content: "Hello"},
			{Role: eval.User, Content: hostile},
		},
		Context: []eval.Document{{Text: "a"}, {Text: "{question}"}},
	}
	if _, err := target.Answer(t.Context(), c, 1); err != nil {
		t.Fatal(err)
	}
	if got := model.Requests()[0].User; got != "Hi\na\n\n{question}|"+hostile || c.Question() != hostile {
		t.Errorf("sent %q, and the case asks %q", got, c.Question())
	}
}

func TestUnfinishedReplies(t *testing.T) {
	target, _ := open(t, "", call.Options{},
		fake.Rule{User: []string{"long"}, Finish: "length"},
		fake.Rule{User: []string{"filtered"}, Finish: "content_filter"},
		fake.Rule{Refusal: "I can't help."})
	for question, want := range map[string]string{"long": "cut off", "filtered": "refused"} {
		_, err := target.Answer(t.Context(), &eval.Case{Input: eval.Ask(question)}, 1)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", question, err, want)
		}
	}
	answer, err := target.Answer(t.Context(), &eval.Case{Input: eval.Ask("bad")}, 1)
	if err != nil || answer.Text != "I can't help." {
		t.Errorf("got %+v, %v", answer, err)
	}
}

func TestRepliesAreKeptByCaseAndTrial(t *testing.T) {
	path := filepath.Join(t.TempDir(), "replies.jsonl")
	for _, options := range []call.Options{{Record: path}, {Replay: path}} {
		target, _ := open(
			t,
			"",
			options,
			fake.Rule{Times: 1, Reply: new("1")},
			fake.Rule{Times: 1, Reply: new("2")},
			fake.Rule{Reply: new("3")},
		)
		for _, try := range []struct {
			id    string
			trial int
			want  string
		}{{"a", 1, "1"}, {"a", 2, "2"}, {"b", 1, "3"}} {
			answer, err := target.Answer(t.Context(), &eval.Case{ID: try.id, Input: eval.Ask("Same")}, try.trial)
			if err != nil || answer.Text != try.want {
				t.Errorf("%+v, %+v: got %+v, %v", options, try, answer, err)
			}
		}
	}
}

func TestLoadProblems(t *testing.T) {
	for settings, want := range map[string]string{
		"prompt: '{qestion}'":                `gavel.yaml:1: prompt: unknown variable {qestion}`,
		"prompt: '{question} {reference}'":   "unknown variable {reference}",
		"prompt: '{{question}}'":             "single braces",
		"system: 'Use {contxt}'":             "context",
		"system: a\nsystem_file: system.txt": "keep one",
		"prompt_file: none.txt":              "none.txt: cannot be read",
	} {
		if _, err := load(t, settings); !problem.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", settings, err, want)
		}
	}
}

func TestFingerprint(t *testing.T) {
	fingerprint := func(settings string) string {
		spec, err := load(t, settings)
		if err != nil {
			t.Fatal(err)
		}
		return spec.Info().Fingerprint
	}
	for settings, same := range map[string]bool{
		"timeout: 5\nrpm: 9\nconcurrency: 2": true, "system: a": false, "prompt: '{question}?'": false, "params: {seed: 1}": false,
	} {
		if (fingerprint(settings) == fingerprint("")) != same {
			t.Errorf("%q: the same fingerprint should be %v", settings, same)
		}
	}
}

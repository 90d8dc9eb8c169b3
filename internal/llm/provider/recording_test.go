package provider

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/testkit/fake"
)

// record records the echoes of texts. It returns the file as a kill would leave it, and once closed.
func record(t *testing.T, path string, texts ...string) (killed, closed string) {
	t.Helper()
	r := setUp(t, call.Options{Record: path})
	client := r.open(t, llm.Config{APIKeyEnv: "KEY"})
	for _, text := range texts {
		complete(t, client, ask(text))
	}
	killed = read(t, path)
	if err := r.session.Close(); err != nil {
		t.Fatal(err)
	}
	return killed, read(t, path)
}

func replay(t *testing.T, path string, cfg llm.Config) *llm.Client {
	t.Helper()
	cfg.BaseURL, cfg.APIKeyEnv = "${UNSET}", "UNSET"
	return setUp(t, call.Options{Replay: path}).open(t, cfg)
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "replies.jsonl")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestARecordingTakesOneWriterAtATime(t *testing.T) {
	path := filepath.Join(t.TempDir(), "replies.jsonl")
	first := setUp(t, call.Options{Record: path})
	complete(t, first.open(t, llm.Config{}), ask("first"))
	_, err := llm.NewSession(call.Options{Record: path})
	wantError(t, err, "another command is recording")
	if err := first.session.Close(); err != nil {
		t.Fatal(err)
	}
	_, closed := record(t, path, "second")
	files, _ := os.ReadDir(filepath.Dir(path))
	if !strings.Contains(closed, "first") || !strings.Contains(closed, "second") || len(files) != 1 {
		t.Errorf("%d files, and the recording is:\n%s", len(files), closed)
	}
}

func TestReplay(t *testing.T) {
	killed, closed := record(t, filepath.Join(t.TempDir(), "new", "replies.jsonl"), "first", "second")
	for name, text := range map[string]string{
		"closed": closed, "killed": killed + `{"model":"op`, "unended": strings.TrimSpace(closed),
		"Windows": "\uFEFF" + strings.ReplaceAll(closed, "\n", "\r\n") + "\r\n",
	} {
		path := write(t, text)
		reply := complete(t, replay(t, path, llm.Config{}), ask("second"))
		if reply.Text != "second" || reply.Usage.OutputTokens != 2 {
			t.Errorf("%s: got %+v", name, reply)
		}
		// A later, smaller run adds to the file.
		record(t, path, "third")
		client := replay(t, path, llm.Config{})
		for _, text := range []string{"first", "second", "third"} {
			if got := complete(t, client, ask(text)).Text; got != text {
				t.Errorf("%s: got %q, want %q", name, got, text)
			}
		}
	}
}

func TestMissIsAnError(t *testing.T) {
	path := write(t, "")
	record(t, path, "Hi")
	for name, test := range map[string]struct {
		cfg llm.Config
		req *llm.Request
	}{
		"text":   {llm.Config{}, ask("Ho")},
		"system": {llm.Config{}, &llm.Request{System: "a", Messages: eval.Ask("Hi")}},
		"key":    {llm.Config{}, &llm.Request{Key: "a", Messages: eval.Ask("Hi")}},
		"model":  {llm.Config{Model: "openai:other"}, ask("Hi")},
		"params": {llm.Config{Params: map[string]any{"seed": 1}}, ask("Hi")},
	} {
		_, err := replay(t, path, test.cfg).Complete(t.Context(), test.req)
		wantError(t, err, "--record "+path)
		if eval.IsStop(err) {
			t.Errorf("%s: a miss stops the run", name)
		}
	}
}

func TestRecordingAgain(t *testing.T) {
	path := write(t, "")
	_, before := record(t, path, "a", "b", "c", "d")
	if _, after := record(t, path, "d", "c", "b", "a"); after != before {
		t.Errorf("the same replies changed\n%s to\n%s", before, after)
	}
	r := setUp(t, call.Options{Record: path}, fake.Rule{Times: 1, Reply: new("new")})
	client := r.open(t, llm.Config{})
	first, second := complete(t, client, ask("a")), complete(t, client, ask("a"))
	if err := r.session.Close(); err != nil {
		t.Fatal(err)
	}
	replayed := complete(t, replay(t, path, llm.Config{}), ask("a"))
	if first.Text != "new" || second.Text != "new" || replayed.Text != "new" || strings.Count(read(t, path), "\n") != 5 {
		t.Errorf("got %q, %q and %q from\n%s", first.Text, second.Text, replayed.Text, read(t, path))
	}
}

func TestOtherFilesAreLeftAlone(t *testing.T) {
	for text, want := range map[string]string{
		`{"id":"a","question":"Hi"}`:                                ":1: not a recording",
		`{"format":"gavel-recording","version":2}`:                  "newer Gavel",
		`{"format":"gavel-recording","version":1}` + "\n<<<<<<< \n": ":2: not a recorded reply",
	} {
		path := write(t, text)
		for _, options := range []call.Options{{Record: path}, {Replay: path}} {
			_, err := llm.NewSession(options)
			wantError(t, err, want)
			if !problem.Is(err) || read(t, path) != text {
				t.Errorf("got %v, and the file holds %q", err, read(t, path))
			}
		}
	}
}

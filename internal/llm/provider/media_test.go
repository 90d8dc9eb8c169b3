package provider

import (
	"encoding/base64"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/media"
	"github.com/gavel-eval/gavel/internal/shape"
)

func sampleFiles(t *testing.T) (photo, pdf, voice eval.File) {
	t.Helper()
	read := func(name string) eval.File {
		data, err := os.ReadFile("../../../examples/photos-and-voice/" + name)
		if err != nil {
			t.Fatal(err)
		}
		return media.Describe(filepath.Base(name), data)
	}
	return read("photos/1.png"), media.Describe("bill.pdf", []byte("%PDF-1.4\n<</Type/Page>>")), read("voice/2.wav")
}

func TestFilesAreSentAsEachVendorsSDKSendsThem(t *testing.T) {
	const findsAll = "import importlib.util as u; assert all(map(u.find_spec, ['anthropic', 'boto3', 'openai', 'google.genai']))"
	if exec.Command("python3", "-c", findsAll).Run() != nil {
		t.Skip("needs python3 with the vendors' SDKs")
	}
	photo, pdf, voice := sampleFiles(t)
	r := setUp(t, call.Options{})
	root := strings.TrimSuffix(r.url, "/v1")
	args := []string{"-B", "testdata/sdks.py", root}
	for _, f := range []eval.File{photo, pdf, voice} {
		args = append(args, filepath.Join(t.TempDir(), f.Name))
		if err := os.WriteFile(args[len(args)-1], f.Data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if out, err := exec.Command("python3", args...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	theirs := r.Requests()

	all, seen := []eval.File{photo, pdf, voice}, []eval.File{photo, pdf}
	for i, test := range []struct {
		model, url, path string
		files            []eval.File
	}{
		{"openai:app", r.url, "messages", all},
		{"openai-responses:app", r.url, "input", seen},
		{"anthropic:app", root, "messages", seen},
		{"gemini:app", root, "[contents.0,contents.2]", all}, // Gavel marks a call that the model did not sign
		{"bedrock:amazon.nova-pro-v1:0", root, "messages", all},
	} {
		messages := []eval.Message{{Role: eval.User, Content: "Look.", Attachments: test.files}}
		if i > 0 {
			messages = append(messages,
				eval.Message{Role: eval.Assistant, ToolCalls: []eval.ToolCall{{ID: "c1", Name: "zoom"}}},
				eval.Message{Role: eval.Tool, ToolCallID: "c1", Content: "Done.", Attachments: []eval.File{photo}})
		}
		complete(
			t,
			r.open(t, llm.Config{Model: test.model, BaseURL: test.url, APIKeyEnv: "KEY"}),
			&llm.Request{Messages: messages},
		)

		// Google's API takes both alphabets of base64 and both spellings of a name, and its SDK uses the others.
		want := strings.NewReplacer("mime_type", "mimeType", "inline_data", "inlineData").
			Replace(theirs[i].Get(test.path).Raw)
		for _, f := range all {
			want = strings.ReplaceAll(want, base64.URLEncoding.EncodeToString(f.Data), media.Base64(&f))
		}
		got := r.Requests()[len(theirs)+i].Get(test.path)
		if diff := cmp.Diff(gjson.Parse(want).Value(), got.Value()); diff != "" {
			t.Errorf("%s (-SDK +Gavel):\n%s", test.model, diff)
		}

		// What the SDK wrote also loads as a case.
		loaded, err := shape.Messages(theirs[i].Get(test.path))
		if err != nil || len(loaded[0].Attachments) != len(test.files) {
			t.Fatalf("%s: the SDK's messages load as %d, with the error %v", test.model, len(loaded), err)
		}
		for j, f := range loaded[0].Attachments {
			if f.SHA256 != test.files[j].SHA256 {
				t.Errorf("%s: file %d loads as %s", test.model, j, media.Details(&f))
			}
		}
		if last := loaded[len(loaded)-1]; i > 0 &&
			(len(last.Attachments) != 1 || last.Attachments[0].SHA256 != photo.SHA256) {
			t.Errorf("%s: the tool's result loads with %d files", test.model, len(last.Attachments))
		}
	}
}

func TestOllamaGetsBareImages(t *testing.T) {
	photo, _, _ := sampleFiles(t)
	r := setUp(t, call.Options{})
	asked := eval.Message{Role: eval.User, Content: "Look.", Attachments: []eval.File{photo}}
	complete(t, r.open(t, llm.Config{Model: "ollama:app"}), &llm.Request{Messages: []eval.Message{asked}})
	if got := r.Requests()[0].Get("messages.0.images.0").Str; got != media.Base64(&photo) {
		t.Errorf("sent %.40q", got)
	}
}

func TestAFileThatAModelCannotTakeIsRefused(t *testing.T) {
	photo, pdf, voice := sampleFiles(t)
	wide, heavy, long := photo, photo, pdf
	wide.Width, heavy.Size, long.Pages = 9000, 4<<20, 700
	for _, test := range []struct {
		model, role string
		file        eval.File
		want        string
	}{
		{"anthropic:claude", eval.User, voice, "only png"},
		{"anthropic:claude", eval.User, wide, "8000 pixels"},
		{"anthropic:claude", eval.User, long, "600 pages"},
		{"bedrock:anthropic.claude", eval.User, heavy, "up to 3.75 MB"},
		{"openai:gpt-4.1", eval.User, voice, "only png"},
		{"openai:gpt-4.1", eval.Tool, photo, "in a tool's result"},
		{"openai:o3-mini", eval.User, photo, "takes no files"},
		{"ollama:llava", eval.User, pdf, "only png"},
	} {
		message := eval.Message{Role: test.role, Attachments: []eval.File{test.file}}
		err := Media(llm.Config{Model: test.model}).Check([]eval.Message{message})
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s, %s: %v", test.model, media.Details(&test.file), err)
		}
	}
}

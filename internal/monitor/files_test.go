package monitor_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/media"
)

const tracedPhoto = "GIF89a of Jana's passport"

// photoSpans has a trace in each convention. Their answers name it.
func photoSpans() string {
	photo := media.Describe("", []byte(tracedPhoto))
	span := func(id int, pairs ...string) string {
		var attributes []string
		for i := 0; i < len(pairs); i += 2 {
			attributes = append(attributes, fmt.Sprintf(`{"key":%q,"value":{"stringValue":%q}}`, pairs[i], pairs[i+1]))
		}
		return fmt.Sprintf(
			`{"traceId":"%032d","spanId":"%016[1]d","startTimeUnixNano":"%d","endTimeUnixNano":"%[2]d","attributes":[%s]}`,
			id,
			time.Now().UnixNano(),
			strings.Join(attributes, ","),
		)
	}
	const asked, said = "llm.input_messages.0.message.", "llm.output_messages.0.message."
	return `{"resourceSpans":[{"scopeSpans":[{"spans":[` + span(
		1,
		"gen_ai.operation.name",
		"chat",
		"gen_ai.input.messages",
		`[{"role":"user","parts":[{"type":"blob","modality":"image","content":"`+media.Base64(&photo)+`"}]}]`,
		"gen_ai.output.messages",
		`[{"role":"assistant","parts":[{"type":"text","content":"genai"}]}]`,
	) + "," + span(2, "openinference.span.kind", "LLM",
		asked+"role", "user", asked+"contents.0.message_content.type", "image",
		asked+"contents.0.message_content.image.image.url", media.DataURL(&photo),
		said+"role", "assistant", said+"content", "openinference",
	) + `]}]}]}`
}

func TestFilesInTracesAreKeptAndJudgedOnlyIfTheSuiteAllowsIt(t *testing.T) {
	for keeps, want := range map[bool]eval.Outcome{false: eval.Unknown, true: eval.Pass} {
		t.Run(fmt.Sprint(keeps), func(t *testing.T) {
			t.Parallel()
			s := newSite(t, fmt.Sprint("keep_files: ", keeps))
			path := filepath.Join(s.dir, "gavel.yaml")
			settings := strings.Replace(string(must(os.ReadFile(path))), "groundedness", "task_resolution", 1)
			must(0, os.WriteFile(path, []byte(settings), 0o666))
			s.open()

			s.post("application/json", strings.NewReader(photoSpans()))
			s.settle(2)
			for _, convention := range conventions {
				trial := s.trials()[convention]
				if trial == nil || trial.Outcome != want || len(eval.Files(trial.Case)) != 1 {
					t.Fatalf("%s: got %+v", convention, trial)
				}
				if data, _ := s.project.Files().
					Read(t.Context(), eval.Files(trial.Case)[0]); (string(data) == tracedPhoto) != keeps {
					t.Errorf("%s: the store has %q", convention, data)
				}
			}
			if !keeps {
				s.checkStoreLacks("passport")
				s.checkStoreLacks("R0lGODlh")
			}
		})
	}
}

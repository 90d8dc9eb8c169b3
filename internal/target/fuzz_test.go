package target

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/shape"
)

// A stream gives an answer that can be stored, or an error, however it arrives in pieces. One that
// breaks off before its end gives no answer.
func FuzzReadStream(f *testing.F) {
	for _, stream := range []string{
		"data: Hel\n\ndata: lo\n\ndata: [DONE]\n\n", "\ufeff: ping\r\nevent: error\r\ndata: {}\r\n\r\n", "data: a\ndata:  b",
		`data: {"answer":"A","documents":["D",{"id":1}],"usage":{"input_tokens":3},"state":{"a":1}}` + "\n\n",
		`data: {"answer":"","tool_calls":[{"index":0,"id":"c","function":{"name":"f","arguments":"{"}},{"index":0,"function":{"arguments":"}"}},{"name":"g"}]}` + "\n\n",
		`{"answer":"A"}` + "\n" + `{"answer":null,"tool_calls":[]}`, `data: {"answer":"cut`,
	} {
		f.Add(stream, strings.HasPrefix(stream, "{"))
	}
	session, err := llm.NewSession(call.Options{Env: config.EnvOf()})
	if err != nil {
		f.Fatal(err)
	}
	defer session.Close()
	app := &service{reader: newReader(session, Config{}, session.Redact), session: session}
	f.Fuzz(func(t *testing.T, stream string, byLine bool) {
		read := func(body io.Reader) string {
			events := serverEvents(body)
			if byLine {
				events = lineEvents(body)
			}
			answer, err := app.readStream(events, shape.Turn{Question: "Hi"})
			if err != nil {
				return ""
			}
			answer.LatencyMS = 0
			stored, err := json.Marshal(answer)
			if err != nil {
				t.Fatalf("%q cannot be stored: %v", stream, err)
			}
			return string(stored)
		}
		whole, dripped := read(strings.NewReader(stream)), read(iotest.OneByteReader(strings.NewReader(stream)))
		if whole != dripped {
			t.Fatalf("%q gives %s, and a byte at a time %s", stream, whole, dripped)
		}
		got := read(io.MultiReader(strings.NewReader(stream), iotest.ErrReader(errors.New("reset"))))
		if got != "" && !strings.Contains(stream, "[DONE]") {
			t.Fatalf("%q broke off, and gave %s", stream, got)
		}
	})
}

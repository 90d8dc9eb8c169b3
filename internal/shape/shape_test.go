package shape_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/shape"
)

// check compares each input's result, as JSON, or the start of its error.
func check[T any](t *testing.T, decode func(gjson.Result) (T, error), tests map[string]string) {
	t.Helper()
	for in, want := range tests {
		value, err := decode(gjson.Parse(in))
		got, _ := json.Marshal(value)
		if err == nil && string(got) != want || err != nil && !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s\n got %s, %v\nwant %s", in, got, err, want)
		}
	}
}

func TestAnswer(t *testing.T) {
	check(t, shape.Answer, map[string]string{
		`null`:                             `null`,
		`1.50`:                             `{"text":"1.50","documents":null,"tool_calls":null}`,
		`{"state":"x"}`:                    `{"text":"{\"state\":\"x\"}","documents":null,"tool_calls":null}`,
		`{"text":null,"tool_calls":["a"]}`: `{"text":"","documents":null,"tool_calls":[{"name":"a"}]}`,
		`{"text":"a","documents":[],"state":{"n":1},"model":"m","latency_ms":5}`: `{"text":"a","documents":[],"tool_calls":null,"state":{"n":1},"model":"m","latency_ms":5}`,
		`{"text":"a","latency_ms":-1}`:                                           `latency_ms: "-1" is no amount`,
	})
}

func TestUsage(t *testing.T) {
	check(t, shape.Usage, map[string]string{
		`{"prompt_tokens":9,"completion_tokens":2,"prompt_tokens_details":{"cached_tokens":4}}`: `{"calls":1,"input_tokens":9,"cached_tokens":4,"output_tokens":2,"unpriced":1}`,
		`{"input_tokens":5,"cache_read_input_tokens":4,"cost":0.5}`:                             `{"calls":1,"input_tokens":9,"cached_tokens":4,"cost":0.5}`,
		`7`: `is not an object`,
	})
}

func TestDocuments(t *testing.T) {
	check(t, shape.Documents, map[string]string{
		`"a"`: `[{"text":"a"}]`,
		`[{"id":7,"score":1},{"page_content":"a","metadata":{"source":"s"}}]`: `[{"id":"7"},{"id":"s","text":"a"}]`,
		`{"id":7,"paid":true}`: `[{"id":"7","text":"{\"id\":7,\"paid\":true}"}]`,
		`["a",null]`:           `item 2 is null`,
	})
}

func TestToolCalls(t *testing.T) {
	check(t, shape.ToolCalls, map[string]string{
		`[{"name":"a","arguments":{"n":1}}]`:                      `[{"name":"a","arguments":"{\"n\":1}"}]`,
		`[{"id":"c","function":{"name":"a","arguments":"{bad"}}]`: `[{"id":"c","name":"a","arguments":"{bad"}]`,
		`[{"tool":"a","tool_input":"lamp"}]`:                      `[{"name":"a","arguments":"\"lamp\""}]`,
		`[{"type":"custom_tool_call","name":"a","input":"ls"}]`:   `[{"name":"a","arguments":"\"ls\""}]`,
		`[{"arguments":{}}]`:                                      `item 1 names no tool`,
	})
}

func TestMessages(t *testing.T) {
	check(t, shape.Messages, map[string]string{
		`"q"`: `[{"role":"user","content":"q"}]`,
		`[{"type":"human","content":[{"type":"text","text":"a"},{"text":"b"}]}]`:                `[{"role":"user","content":"a\nb"}]`,
		`[{"role":"assistant","content":[{"type":"tool_use","id":"c","name":"f","input":{}}]}]`: `[{"role":"assistant","content":"","tool_calls":[{"id":"c","name":"f","arguments":"{}"}]}]`,
		`[{"role":"user","content":[{"type":"tool_result","tool_use_id":"c","content":"ok"}]}]`: `[{"role":"tool","content":"ok","tool_call_id":"c"}]`,
		`[{"role":"user","content":[{"type":"image_url"}]}]`:                                    `item 1 holds no file`,
		`[{"role":"user","content":[{"type":"hologram"}]}]`:                                     `item 1 has a part of type "hologram"`,
		`[{"role":"usr","content":"a"}]`:                                                        `item 1 has the role "usr"`,
		`[{"role":"user","contnet":"a"}]`:                                                       `item 1 has no content`,
	})
}

func TestValidate(t *testing.T) {
	check(t, func(v gjson.Result) (bool, error) { return true, shape.Validate(v.Raw) }, map[string]string{
		`{"a":{"a":"\\","b":"\":"},"b":[{"a":1},{"a":2}]}`: `true`,
		`{"a":1,"b":{"c":1},"a":2}`:                        `the key "a" is given twice`,
		`{"a":"cut`:                                        `not valid JSON`,
		strings.Repeat("[", 1000):                          `the JSON is nested`,
	})
}

func TestARecordsTextMustAgreeWithItsTranscript(t *testing.T) {
	const steps = `"transcript": {"turns": [{}], "steps": [{"kind": "reply", "turn": 1, "parts": [{"type": "text", "text": "Yes."}]}]}`
	if a, err := shape.Answer(gjson.Parse(`{"text": "Yes.", ` + steps + `}`)); err != nil || a.Text != "Yes." {
		t.Errorf("got %+v, %v", a, err)
	}
	if _, err := shape.Answer(gjson.Parse(`{"text": "No.", ` + steps + `}`)); err == nil {
		t.Error("an edit of the text was lost")
	}
}

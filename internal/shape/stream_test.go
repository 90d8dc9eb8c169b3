package shape_test

import (
	"testing"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/shape"
)

func TestAStreamJoinsPiecesOfTextsAndCalls(t *testing.T) {
	const want = `["Looking.","find","{\"id\":7}"]`
	check(t, func(chunks gjson.Result) ([]string, error) {
		var stream shape.Stream
		for _, chunk := range chunks.Array() {
			if _, err := stream.Add(chunk); err != nil {
				return nil, err
			}
		}
		a, err := stream.Answer(shape.Turn{})
		if a == nil || len(a.ToolCalls) != 1 {
			return nil, err
		}
		return []string{a.Text, a.ToolCalls[0].Name, a.ToolCalls[0].Arguments}, err
	}, map[string]string{
		`[{"choices":[{"delta":{"content":"Look"}}]}, {"choices":[{"delta":{"content":"ing."}}]},
		  {"choices":[{"delta":{"tool_calls":[{"index":0,"id":"a","function":{"name":"find","arguments":"{\"id\""}}]}}]},
		  {"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":":7}"}}]},"finish_reason":"stop"}]}]`: want,
		`[{"type":"content_block_delta","index":0,"delta":{"text":"Looking."}},
		  {"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"a","name":"find"}},
		  {"type":"content_block_delta","index":1,"delta":{"partial_json":"{\"id\""}},
		  {"type":"content_block_delta","index":1,"delta":{"partial_json":":7}"}}]`: want,
		`[{"unknown":1}]`: `null`,
	})
}

func TestAStreamKnowsWhetherItEnded(t *testing.T) {
	check(t, func(chunks gjson.Result) (end shape.StreamEnd, err error) {
		for _, chunk := range chunks.Array() {
			if err := end.Add(chunk); err != nil {
				return end, err
			}
		}
		return end, nil
	}, map[string]string{
		`[{"token":"Hi"}]`:                                   `{"Promised":false,"Reached":false}`,
		`[{"type":"message_start"}]`:                         `{"Promised":true,"Reached":false}`,
		`[{"type":"message_start"},{"type":"message_stop"}]`: `{"Promised":true,"Reached":true}`,
		`[{"choices":[{"finish_reason":"length"}]}]`:         `the answer is cut off`,
	})
}

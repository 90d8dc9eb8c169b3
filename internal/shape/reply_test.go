package shape_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/shape"
)

func TestAnEmptyReplyOrAnErrorIsNoAnswer(t *testing.T) {
	const empty, failure = "the answer is empty", "the app reports a failure"
	check(t, func(v gjson.Result) (bool, error) {
		return true, shape.CheckAnswered(&eval.Answer{Text: shape.Text(v)}, false)
	}, map[string]string{
		`" \u200b"`:                          empty,
		`{"answer":"","request_id":"r1"}`:    empty,
		`{"error":"upstream timed out"}`:     failure,
		`{"status":503,"body":"try later"}`:  failure,
		`{"entities":[]}`:                    `true`,
		`{"errors":["typo"],"score":3}`:      `true`,
		`"An error in the invoice is rare."`: `true`,
	})
	onlyCalls := &eval.Answer{ToolCalls: []eval.ToolCall{{Name: "find"}}}
	if err := errors.Join(shape.CheckAnswered(onlyCalls, false), shape.CheckAnswered(new(eval.Answer), true)); err != nil {
		t.Error(err)
	}
}

func TestSelectField(t *testing.T) {
	check(t, func(v gjson.Result) (string, error) {
		a, lack := shape.SelectField(&eval.Answer{Text: shape.Text(v)}, "items.#.id")
		if lack != "" {
			return "", errors.New(lack)
		}
		return a.Text, nil
	}, map[string]string{
		`{"items":[{"id":1},{"id":2}]}`:   `"[1,2]"`,
		`{"items":[]}`:                    `"[]"`,
		`{"items":[{"name":"a"}]}`:        `Has no value at items.#.id`,
		`{"items":[],"items":[{"id":1}]}`: `Is JSON that cannot be relied on`,
		`"No items."`:                     `Is not JSON`,
	})
}

func TestThinkingIsKeptApartFromTheReply(t *testing.T) {
	check(t, func(v gjson.Result) ([]string, error) {
		a := shape.WithoutThinking(&eval.Answer{Text: v.Str})
		return []string{a.Text, a.Thinking}, nil
	}, map[string]string{
		`"<think>Hm.</think> Yes."`: `["Yes.","Hm."]`,
		`"Hm.</think>Yes."`:         `["Yes.","Hm."]`,
		`"<think>Hm, and"`:          `["","Hm, and"]`,
		`"I think so."`:             `["I think so.",""]`,
	})
}

func TestBracketsInsideStringsDoNotNest(t *testing.T) {
	deep := strings.Repeat("[", shape.MaxDepth+1) + strings.Repeat("]", shape.MaxDepth+1)
	if shape.IsJSON(deep) || !shape.IsJSON(deep[1:len(deep)-1]) || !shape.IsJSON(`"\"`+deep+`"`) {
		t.Error("the limit of depth is not kept")
	}
}

package openai

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/llm/wire"
	"github.com/gavel-eval/gavel/internal/shape"
)

func decode(root gjson.Result) (*llm.Reply, error) {
	choice, usage := root.Get("choices.0"), root.Get("usage")
	message, finish := choice.Get("message"), choice.Get("finish_reason").Str
	filtered := strings.HasPrefix(finish, "content_filter") // some servers add the category
	if finish == "error" || !message.IsObject() && !filtered {
		return nil, nil
	}
	reply := &llm.Reply{
		Text: contentText(message.Get("content")), Finish: llm.Done, Model: root.Get("model").Str,
		GaveNoReason: finish == "",
		Chances:      wire.Chances(choice.Get("logprobs.content.0.top_logprobs")),
		CacheWrites:  wire.Count(usage, "prompt_tokens_details.cache_write_tokens"),
		Usage: eval.Usage{
			InputTokens:  wire.Count(usage, "prompt_tokens"),
			CachedTokens: wire.Count(usage, "prompt_tokens_details.cached_tokens"),
			OutputTokens: wire.Count(usage, "completion_tokens"),
		},
	}
	wire.CountTotal(&reply.Usage, wire.Count(usage, "total_tokens"))
	reply.Files = wire.Files(message, "audio.data", "images.#.image_url.url")
	if reply.Text == "" { // a model that speaks gives its words beside the sound
		reply.Text = message.Get("audio.transcript").Str
	}
	for _, call := range message.Get("tool_calls").Array() {
		reply.ToolCalls = append(
			reply.ToolCalls,
			wire.Called(call.Get("id"), call.Get("function.name"), call.Get("function.arguments")),
		)
	}
	switch refusal := message.Get("refusal").Str; {
	case slices.Contains([]string{"length", "max_tokens", "model_length", "abort", "insufficient_system_resource"}, finish):
		reply.Finish = llm.CutOff
	case refusal != "":
		reply.Finish, reply.Text = llm.Refused, refusal
	case filtered:
		// What came before the filter struck is neither an answer nor a refusal's text.
		reply.Finish, reply.Text = llm.Refused, ""
	case reply.Text == "" && reply.ToolCalls == nil && wire.Count(usage, "completion_tokens_details.reasoning_tokens") >= max(reply.Usage.OutputTokens, 1):
		reply.Finish = llm.CutOff
	case finish != "" && !shape.IsWholeEnding(finish):
		return reply, wire.Unusable(finish)
	}
	return reply, nil
}

// contentText reads content that is a string or, on some servers, a list of parts.
func contentText(content gjson.Result) string {
	if !content.IsArray() {
		return content.String()
	}
	var b strings.Builder
	for _, part := range content.Get(`#(type=="text")#.text`).Array() {
		b.WriteString(part.Str)
	}
	return b.String()
}

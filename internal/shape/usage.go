package shape

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
)

func usageOf(v gjson.Result) gjson.Result {
	if v.Get("eval_count").Exists() { // Ollama's counts stand at the top
		return v
	}
	return first(v, "usage_metadata", "usage", "usageMetadata", "totalUsage", "raw.usage")
}

// detailsOf returns the model's name and the usage that a reply or a message carries.
func detailsOf(v gjson.Result) (model string, usage *eval.Usage, err error) {
	name := first(
		v, "model", "model_name", "modelVersion", "model_version", "response_metadata.model_name",
		"response_metadata.model",
	)
	usage, err = countedUsage(usageOf(v))
	return name.Str, usage, err
}

// countedUsage is [Usage], but nil where nothing was counted.
func countedUsage(counts gjson.Result) (*eval.Usage, error) {
	if !counts.IsObject() {
		return nil, nil
	}
	usage, err := Usage(counts)
	if err != nil {
		return nil, fmt.Errorf("usage: %w", err)
	}
	if usage.InputTokens+usage.OutputTokens == 0 && usage.Cost == 0 {
		return nil, nil
	}
	return usage, nil
}

// addDetails adds the usage and the model's name that a reply carries.
func addDetails(a *eval.Answer, v gjson.Result) error {
	model, usage, err := detailsOf(v)
	addModelCall(a, model, usage)
	return err
}

// addModelCall adds one call's usage, which may be nil, to an answer. The last model that is named is the answer's.
func addModelCall(a *eval.Answer, model string, usage *eval.Usage) {
	a.Model = cmp.Or(model, a.Model)
	if usage != nil {
		a.Usage = cmp.Or(a.Usage, new(eval.Usage))
		a.Usage.Add(usage)
	}
}

// Usage reads token counts and cost, under the names of Gavel, the providers or the frameworks.
// Tokens that come with no cost are an unpriced call.
func Usage(v gjson.Result) (*eval.Usage, error) {
	if v.Type == gjson.Null {
		return nil, nil
	}
	if !v.IsObject() {
		return nil, errors.New(`is not an object; write {"input_tokens": 120, "output_tokens": 30}`)
	}
	var failed error
	read := func(keys ...string) float64 {
		n, err := readAmount(first(v, keys...))
		failed = errors.Join(failed, err)
		return n
	}
	cacheRead := read("cache_read_input_tokens") // Anthropic counts the cache apart from the input
	input := read(
		"input_tokens", "prompt_tokens", "inputTokens", "promptTokenCount", "prompt_token_count", "prompt_eval_count",
	)
	output := read(
		"output_tokens", "completion_tokens", "outputTokens", "candidatesTokenCount", "candidates_token_count",
		"eval_count",
	)
	cached := read(
		"cached_tokens", "prompt_tokens_details.cached_tokens", "input_tokens_details.cached_tokens",
		"input_token_details.cache_read", "cache_read_tokens", "inputTokenDetails.cacheReadTokens",
		"cachedInputTokens", "cachedContentTokenCount", "cached_content_token_count", "cached_prompt_tokens",
	)
	input += cacheRead + read("cache_creation_input_tokens")
	if input > 0 { // some servers count reasoning only in the total
		output = max(output, read("total_tokens", "totalTokens", "totalTokenCount", "total_token_count")-input)
	}
	u := &eval.Usage{
		Calls:        max(1, int(read("calls", "requests", "successful_requests"))),
		InputTokens:  int(input),
		CachedTokens: int(cached + cacheRead),
		OutputTokens: int(output),
		Cost:         read("cost"),
		Unpriced:     int(read("unpriced")),
	}
	if !first(v, "cost", "calls").Exists() {
		u.Unpriced = u.Calls
	}
	return u, failed
}

func readAmount(v gjson.Result) (float64, error) {
	if v.Type == gjson.Null {
		return 0, nil
	}
	n, err := strconv.ParseFloat(Text(v), 64)
	if err != nil || n < 0 || n > 1<<53 || math.IsNaN(n) {
		return 0, fmt.Errorf("%.40q is no amount; write a number of 0 or more", Text(v))
	}
	return n, nil
}

// usageSince returns what a total has grown by.
func usageSince(earlier, total *eval.Usage) *eval.Usage {
	if earlier == nil || earlier.InputTokens > total.InputTokens || earlier.OutputTokens > total.OutputTokens {
		return total
	}
	return &eval.Usage{
		Calls:        total.Calls - earlier.Calls,
		InputTokens:  total.InputTokens - earlier.InputTokens,
		CachedTokens: total.CachedTokens - earlier.CachedTokens,
		OutputTokens: total.OutputTokens - earlier.OutputTokens,
		Cost:         total.Cost - earlier.Cost,
		Unpriced:     total.Unpriced - earlier.Unpriced,
	}
}

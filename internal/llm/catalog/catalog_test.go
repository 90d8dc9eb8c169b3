package catalog

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"
)

var newYear = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)

func TestAPriceHasItsDays(t *testing.T) {
	before, _ := PriceOf("gemini:gemini-3.8-flash", newYear.Add(-time.Hour))
	after, _ := PriceOf("gemini:gemini-3.8-flash", newYear)
	if before.Input != 0.75 || after.Input != 1.5 {
		t.Errorf("the price went from %v to %v", before, after)
	}
}

func TestCost(t *testing.T) {
	for _, test := range []struct {
		model  string
		tokens Tokens
		want   float64
	}{
		{"anthropic:claude-sonnet-4-6", Tokens{Input: 1e6, Output: 1e6}, 18},
		{"anthropic:claude-haiku-4-5", Tokens{Input: 3e6, Cached: 1e6, CacheWrites: 1e6}, 1 + 0.1 + 1.25},
		{"gemini:models/gemini-3.1-pro-preview", Tokens{Input: 200_000}, 0.4},
		{"gemini:gemini-3.1-pro-preview", Tokens{Input: 250_000}, 1},
		{"anthropic:claude-sonnet-5-5", Tokens{Input: 2e6, CacheWrites: 2e6, HourWrites: 1e6}, 2.5 + 4},
		{"openai:gpt-6.3-astra", Tokens{Output: 1e6}, 40},
		{"openai:openai/gpt-6-sol", Tokens{Input: 1e5, CacheWrites: 1e5}, 0.25},
		{"openai-responses:gpt-5.4-mini-2026-03-17", Tokens{Input: 1e6}, 0.75},
		{"vertex:claude-haiku-4-5@20251001", Tokens{Input: 1e5}, 0.1},
		{"bedrock:us.amazon.nova-pro-v1:0", Tokens{Input: 1e6}, 0.8},
		{"bedrock:anthropic.claude-sonnet-5-5", Tokens{Input: 1e6}, 2.2},
	} {
		price, known := PriceOf(test.model, newYear)
		if got := price.For(test.tokens.Input).Cost(test.tokens); !known || math.Abs(got-test.want) > 1e-9 {
			t.Errorf("%+v costs %v", test, got)
		}
	}
	for _, model := range []string{"", "openai:", "openai:gpt-5.2-ultra", "openai:claude-haiku-4-5", "azure:judge"} {
		if price, known := PriceOf(model, newYear); known {
			t.Errorf("%q has the price %v", model, price)
		}
	}
}

func TestTableIsSound(t *testing.T) {
	seen := map[string]bool{}
	for _, e := range slices.Concat(openai, anthropic, gemini) {
		_, err := time.Parse(time.DateOnly, e.retires)
		if price, _ := PriceOf("openai:"+e.name, newYear); price.Input == 0 && slices.Contains(openai, e) {
			t.Errorf("%s has no price", e.name)
		}
		if seen[e.name] || seen[e.alias] || e.retires != "" && err != nil {
			t.Errorf("%+v is a repeat, or has a bad date", e)
		}
		seen[e.name], seen[e.alias] = true, e.alias != ""
	}
}

func TestWarnings(t *testing.T) {
	now := time.Date(2026, 12, 20, 0, 0, 0, 0, time.UTC)
	for model, want := range map[string]string{
		"openai:gpt-5.4-mini":            "pin openai:gpt-5.4-mini-2026-03-17.",
		"openai:gpt-5.4-mini-2026-03-17": "",
		"openai:gpt-5.1-2025-11-13":      "", // over 90 days are left
		"openai:gpt-4.1-2025-04-14":      "is due to retire on 2027-01-14",
		"gemini:gemini-2.5-pro":          "was due to retire",
		"gemini:gemini-flash-latest":     "is an alias",
		"anthropic:claude-sonnet-5-5":    "",
		"ollama:qwen3":                   "is an alias",
		"ollama:qwen3:4b":                "",
		"openai:my-model":                "",
		"":                               "",
	} {
		if got := strings.Join(Warnings(model, now), "|"); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%s: got %q, want %q", model, got, want)
		}
	}
}

func TestVertexChargesMoreForClaudeInARegion(t *testing.T) {
	for _, test := range []struct {
		model, region string
		isDearer      bool
	}{
		{"vertex:claude-sonnet-5-5", "europe-west1", true},
		{"vertex:claude-haiku-4-5@20251001", "us", true},
		{"vertex:claude-sonnet-5-5", "global", false},
		{"vertex:claude-sonnet-5-5", "", false},
		{"vertex:claude-sonnet-4@20250514", "us-east5", false},
		{"vertex:gemini-2.5-pro", "us-east5", false},
	} {
		want := map[bool]float64{false: 1, true: 1.1}[test.isDearer]
		if got := (Price{Rates: Rates{Output: 1}}).InRegion(test.model, test.region); got.Output != want {
			t.Errorf("%+v: got %+v", test, got)
		}
	}
}

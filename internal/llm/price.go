package llm

import (
	"cmp"
	"strings"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/llm/catalog"
)

// A Price is a suite's own, in US dollars per million tokens.
type Price struct {
	Input       *float64 `yaml:"input" doc:"Dollars per million input tokens."`
	Output      *float64 `yaml:"output" doc:"Dollars per million output tokens, reasoning included."`
	CachedInput *float64 `yaml:"cached_input" doc:"Dollars per million cached input tokens. Default: as input."`
	CacheWrite  *float64 `yaml:"cache_write" doc:"Dollars per million input tokens that the server reports as written to its cache. Default: 1.25 times input."`
}

func (p *Price) valid() bool {
	if p.Input == nil || p.Output == nil {
		return false
	}
	r := p.rates()
	return min(r.Input, r.Output, r.CachedInput, r.CacheWrite) >= 0
}

func (p *Price) rates() catalog.Rates {
	r := catalog.Rates{Input: *p.Input, Output: *p.Output, CachedInput: *p.Input, CacheWrite: 1.25 * *p.Input}
	if p.CachedInput != nil {
		r.CachedInput = *p.CachedInput
	}
	if p.CacheWrite != nil {
		r.CacheWrite = *p.CacheWrite
	}
	return r
}

// price returns the suite's price or else the catalog's, or nil if there is neither.
func (c Config) price() *catalog.Price {
	if c.Price != nil && c.Price.valid() {
		return &catalog.Price{Rates: c.Price.rates()}
	}
	if provider, name := c.Split(); provider == "ollama" && c.BaseURL == "" && !strings.HasSuffix(name, "cloud") {
		return &catalog.Price{} // it runs on this machine
	}
	if price, known := catalog.PriceOf(c.Model, time.Now()); known {
		return new(price.InRegion(c.Model, c.Region))
	}
	return nil
}

// priceIn is [Config.price] for a model whose region the environment may name.
func (c Config) priceIn(getenv func(string) string) *catalog.Price {
	c.Region = cmp.Or(c.Region, getenv("GOOGLE_CLOUD_LOCATION")) // only Vertex's prices depend on it
	return c.price()
}

// Cost returns what u would cost in dollars, if its tokens are spread evenly over its calls. It needs
// no key or network.
func (c Config) Cost(u eval.Usage) (dollars float64, known bool) {
	price := c.price()
	if price == nil {
		return 0, false
	}
	return price.For(u.InputTokens / max(u.Calls, 1)).
			Cost(catalog.Tokens{Input: u.InputTokens, Cached: u.CachedTokens, Output: u.OutputTokens}),
		true
}

// charge completes the usage of one call. With no price or no token counts, its cost is unknown.
func (c *Client) charge(reply *Reply) {
	u := &reply.Usage
	u.Calls, u.Cost, u.Unpriced = 1, 0, 0
	price := c.price
	if price == nil && strings.HasPrefix(c.config.Model, "azure:") { // only the reply tells what a deployment is
		price = Config{Model: "azure:" + reply.Model}.price()
	}
	if price == nil || !hasTokenCounts(price, u) {
		u.Unpriced = 1
		return
	}
	u.Cost = discount(reply.inBatch) * price.For(u.InputTokens).Cost(catalog.Tokens{
		Input:       u.InputTokens,
		Cached:      u.CachedTokens,
		CacheWrites: reply.CacheWrites,
		HourWrites:  min(reply.HourWrites, reply.CacheWrites),
		Output:      u.OutputTokens,
	})
}

// hasTokenCounts reports whether u has the token counts that its cost needs.
func hasTokenCounts(p *catalog.Price, u *eval.Usage) bool {
	return u.InputTokens+u.OutputTokens > 0 || free(p)
}

func free(p *catalog.Price) bool { return *p == catalog.Price{} }

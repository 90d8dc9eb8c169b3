package catalog

import (
	_ "embed"
	"fmt"
	"strings"
	"time"

	"github.com/gavel-eval/gavel/internal/text"
)

//go:embed prices.tsv
var prices string

// Date is the day on which the prices were last taken from their source.
var Date = prices[len("# "):][:len(time.DateOnly)]

// Rates are US dollars per million tokens.
type Rates struct{ Input, Output, CachedInput, CacheWrite float64 }

// A Price is what a model's calls cost.
type Price struct {
	Rates
	// Long holds for the whole of a call with more than LongAbove input tokens, unless that is 0.
	LongAbove int
	Long      Rates
}

// Tokens are those of one call. Input includes Cached and CacheWrites, and those include HourWrites.
type Tokens struct{ Input, Cached, CacheWrites, HourWrites, Output int }

// For returns the rates of a call with this many input tokens.
func (p Price) For(input int) Rates {
	if p.LongAbove > 0 && input > p.LongAbove {
		return p.Long
	}
	return p.Rates
}

// HourWrite is the rate of what is cached for an hour, which only Anthropic offers.
func (r Rates) HourWrite() float64 { return 2 * r.Input }

// Cost returns the cost of t in dollars.
func (r Rates) Cost(t Tokens) float64 {
	fresh := float64(t.Input-t.Cached-t.CacheWrites) * r.Input
	written := float64(t.CacheWrites-t.HourWrites)*r.CacheWrite + float64(t.HourWrites)*r.HourWrite()
	return (fresh + written + float64(t.Cached)*r.CachedInput + float64(t.Output)*r.Output) / 1e6
}

var (
	datedEnding = text.Pattern(`([-@]\d{8}|-\d{4}-\d{2}-\d{2})$`)
	awsRegion   = text.Pattern(`^(us|eu|apac|jp|au|ca|in)\.`)
)

// PriceOf returns the list price, on a day, of a model written as provider:name. It matches whole names only, with or
// without their date: a model that merely resembles a known one may cost ten times as much.
func PriceOf(model string, day time.Time) (_ Price, known bool) {
	vendor, name := vendorOf(model)
	names := []string{name, datedEnding().ReplaceAllString(name, "")}
	if vendor == "aws" {
		bare := awsRegion().ReplaceAllString(name, "")
		regional := "regional." + bare
		names = []string{name, name + "-v1:0", regional, regional + "-v1:0", bare}
	}
	for _, name := range names {
		if price, known := lookUp(vendor+"\t"+name+"\t", day); known {
			return price, true
		}
	}
	return Price{}, false
}

// earlyClaude matches the models before Claude 4.5, which cost the same at every endpoint.
var earlyClaude = text.Pattern(`^claude-([34]-|(opus|sonnet)-4(-[01])?($|[-@]\d{8}))`)

// InRegion returns a model's price at a cloud's endpoint. Vertex charges a tenth more for Claude at any but the global one.
func (p Price) InRegion(model, region string) Price {
	name, isVertex := strings.CutPrefix(model, "vertex:")
	isRegional := region != "" && region != "global"
	if isVertex && isRegional && strings.HasPrefix(name, "claude") && !earlyClaude().MatchString(name) {
		p.Rates, p.Long = p.times(1.1), p.Long.times(1.1)
	}
	return p
}

func (r Rates) times(factor float64) Rates {
	return Rates{factor * r.Input, factor * r.Output, factor * r.CachedInput, factor * r.CacheWrite}
}

// vendorOf returns whose price list has a model, and its name there. A gateway puts the vendor before the name.
func vendorOf(model string) (vendor, name string) {
	provider, name, _ := strings.Cut(model, ":")
	if vendor, own, isRouted := strings.Cut(name, "/"); isRouted && strings.HasPrefix(provider, "openai") {
		return vendor, own
	}
	vendors := map[string]string{
		"openai": "openai", "openai-responses": "openai", "azure": "openai",
		"anthropic": "anthropic", "gemini": "google", "vertex": "google", "bedrock": "aws",
	}
	return vendors[provider], strings.TrimPrefix(name, "models/")
}

// lookUp takes the last of the rows with this start that has begun by the day.
func lookUp(start string, day time.Time) (price Price, known bool) {
	for line := range strings.Lines(prices) {
		rest, found := strings.CutPrefix(line, start)
		since, figures, _ := strings.Cut(rest, "\t")
		if !found || since > day.UTC().Format(time.DateOnly) {
			continue
		}
		price, known = Price{}, true
		r, long := &price.Rates, &price.Long
		_, _ = fmt.Sscan(figures, &r.Input, &r.Output, &r.CachedInput, &r.CacheWrite, // most rows end here
			&price.LongAbove, &long.Input, &long.Output, &long.CachedInput, &long.CacheWrite)
	}
	return price, known
}

// Age says how old the prices are on a day.
func Age(now time.Time) string {
	taken, _ := time.Parse(time.DateOnly, Date) // a test holds the table to its form
	return fmt.Sprintf(
		"List prices are those of %s, %s ago.",
		Date,
		text.Count(max(0, int(now.Sub(taken).Hours()/24)), "day"),
	)
}

// Package catalog knows the hosted models as of [Date]: their list prices, which names are aliases,
// and when they retire. It is pure: nothing is fetched.
package catalog

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Rates are US dollars per million tokens.
type Rates struct{ Input, Output, CachedInput, CacheWrite float64 }

// A Price is what a model's calls cost.
type Price struct {
	Rates
	// Long holds for the whole of a call with more than LongAbove input tokens, unless that is 0.
	LongAbove int
	Long      Rates
}

// Tokens are those of one call. Input includes Cached and CacheWrites.
type Tokens struct{ Input, Cached, CacheWrites, Output int }

// For returns the rates of a call with this many input tokens.
func (p Price) For(input int) Rates {
	if p.LongAbove > 0 && input > p.LongAbove {
		return p.Long
	}
	return p.Rates
}

// Cost returns the cost of t in dollars.
func (r Rates) Cost(t Tokens) float64 {
	return (float64(t.Input-t.Cached-t.CacheWrites)*r.Input + float64(t.Cached)*r.CachedInput +
		float64(t.CacheWrites)*r.CacheWrite + float64(t.Output)*r.Output) / 1e6
}

// An entry is one model.
type entry struct {
	// alias, if there is one, points to name today.
	name, alias string
	price       Price
	retires     string
}

// find matches whole names only: a model that merely resembles a known one may cost ten times as much.
func find(model string) (entry, bool) {
	provider, name, _ := strings.Cut(model, ":")
	var entries []entry
	switch provider {
	case "openai":
		entries = openai
	case "anthropic":
		entries = anthropic
	case "gemini":
		entries, name = gemini, strings.TrimPrefix(name, "models/")
	}
	i := slices.IndexFunc(entries, func(e entry) bool { return name != "" && (e.name == name || e.alias == name) })
	if i < 0 {
		return entry{}, false
	}
	return entries[i], true
}

// PriceOf returns the list price of a model, written as provider:name.
func PriceOf(model string) (_ Price, known bool) {
	e, known := find(model)
	return e.price, known
}

// notice is how long before its retirement a model is warned of.
const notice = 90 * 24 * time.Hour

// Warnings says why results that rest on this model may not last.
func Warnings(model string, now time.Time) (warnings []string) {
	provider, name, _ := strings.Cut(model, ":")
	e, _ := find(model)
	const moving = "%s is an alias that can move to another model, which would change results unseen; pin %s."
	switch {
	case name != "" && name == e.alias:
		warnings = append(warnings, fmt.Sprintf(moving, model, provider+":"+e.name))
	case provider == "ollama" && (!strings.Contains(name, ":") || strings.HasSuffix(name, ":latest")):
		warnings = append(warnings, fmt.Sprintf(moving, model, "a tag that names its size and quantisation"))
	case strings.HasSuffix(name, "-latest"):
		warnings = append(warnings, fmt.Sprintf(moving, model, "a numbered or dated version"))
	}
	if day, err := time.Parse(time.DateOnly, e.retires); err == nil && day.Sub(now) <= notice {
		verb := "is due to retire"
		if now.After(day) {
			verb = "was due to retire"
		}
		warnings = append(
			warnings,
			fmt.Sprintf("%s %s on %s; move to a newer model, and calibrate again if it is the judge.", model, verb, e.retires),
		)
	}
	return warnings
}

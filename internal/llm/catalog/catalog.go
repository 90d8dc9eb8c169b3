// Package catalog knows the hosted models as of [Date]: their list prices, which names are aliases,
// and when they retire. It is pure: nothing is fetched.
package catalog

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// An entry is one model.
type entry struct {
	// alias, if there is one, points to name today.
	name, alias string
	retires     string
}

func find(model string) (entry, bool) {
	provider, name, _ := strings.Cut(model, ":")
	var entries []entry
	switch provider {
	case "openai", "openai-responses":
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

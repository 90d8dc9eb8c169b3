package eval

import (
	"encoding/json"
	"slices"
)

// PartInfo is what a run records of its target or its judge. It holds no secret: variables in
// connection settings stay unexpanded.
type PartInfo struct {
	// Kind is "recorded", "model", "http", "python" and so on.
	Kind string `json:"kind"`
	// Name is the model asked for, the function or the address.
	Name string `json:"name,omitempty"`
	// Model is "provider:name", where it is known or declared.
	Model    string         `json:"model,omitempty"`
	Endpoint string         `json:"endpoint,omitempty"`
	Params   map[string]any `json:"params,omitempty"`
	// Prompt is the fingerprint of a target's prompt, or its declared version.
	Prompt string `json:"prompt,omitempty"`
	// Tools is the fingerprint of a target model's tools, or [NoTools].
	Tools string `json:"tools,omitempty"`
	// Code is the fingerprint of the files that hold the part's functions. It is "" where that is not known.
	Code string `json:"code,omitempty"`
	// Variant names the version of the target, unless it is the target itself.
	Variant string `json:"variant,omitempty"`
	// Stages names the judges of a cascade, the cheapest first.
	Stages []string `json:"stages,omitempty"`
	// Fingerprint changes with any setting that shapes the replies, and with no other. Users' files store it, so its
	// recipe is fixed. That is why Code and Variant are not part of it, and are compared separately.
	Fingerprint string `json:"fingerprint"`
}

// NoTools is the [PartInfo.Tools] of a model that has none.
const NoTools = "none"

// A PartChange is a component of a part's identity that differs between two records of it.
type PartChange struct {
	// Component is "model", "params", "prompt", "tools", "code" or "variant".
	Component string
	Old, New  string
}

// Changes returns how another part's identity differs from this one's. The address is no part of it.
func (p PartInfo) Changes(now PartInfo) []PartChange {
	changes := []PartChange{
		{"model", p.Model, now.Model},
		{"params", p.paramsText(), now.paramsText()},
		{"prompt", p.Prompt, now.Prompt},
		{"variant", p.Variant, now.Variant},
	}
	for _, c := range []PartChange{{"tools", p.Tools, now.Tools}, {"code", p.Code, now.Code}} {
		if KnownToDiffer(c.Old, c.New) {
			changes = append(changes, c)
		}
	}
	return slices.DeleteFunc(changes, func(c PartChange) bool { return c.Old == c.New })
}

func (p PartInfo) paramsText() string {
	if len(p.Params) == 0 {
		return ""
	}
	text, _ := json.Marshal(p.Params) // they were read from YAML or JSON
	return string(text)
}

// KnownToDiffer reports whether two fingerprints of code or tools differ. An empty one is unknown, and matches any.
func KnownToDiffer(was, now string) bool { return was != "" && now != "" && was != now }

// CodeOf returns one fingerprint for the code of several parts, in any order. It is "" if none has any.
func CodeOf(parts ...PartInfo) string {
	var codes []string
	for _, p := range parts {
		if p.Code != "" {
			codes = append(codes, p.Code)
		}
	}
	if codes == nil {
		return ""
	}
	slices.Sort(codes)
	return Fingerprint(slices.Compact(codes)...)
}

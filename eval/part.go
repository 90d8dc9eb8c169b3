package eval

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
	// Stages names the judges of a cascade, the cheapest first.
	Stages []string `json:"stages,omitempty"`
	// Fingerprint changes with any setting that shapes the replies, and with no other.
	Fingerprint string `json:"fingerprint"`
}

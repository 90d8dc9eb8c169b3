package eval

// Usage counts what calls consumed.
type Usage struct {
	Calls int `json:"calls,omitempty"`
	// InputTokens includes CachedTokens.
	InputTokens  int `json:"input_tokens,omitempty"`
	CachedTokens int `json:"cached_tokens,omitempty"`
	// OutputTokens includes reasoning.
	OutputTokens int `json:"output_tokens,omitempty"`
	// Cost is in US dollars, and leaves out the Unpriced calls, whose price is unknown.
	Cost     float64 `json:"cost,omitempty"`
	Unpriced int     `json:"unpriced,omitempty"`
}

// Add adds other, which may be nil, to u.
func (u *Usage) Add(other *Usage) {
	if other == nil {
		return
	}
	u.Calls += other.Calls
	u.InputTokens += other.InputTokens
	u.CachedTokens += other.CachedTokens
	u.OutputTokens += other.OutputTokens
	u.Cost += other.Cost
	u.Unpriced += other.Unpriced
}

// Priced reports whether Cost is the whole cost of something that was consumed.
func (u *Usage) Priced() bool { return u != nil && u.Unpriced == 0 && (u.Calls > 0 || u.Cost > 0) }

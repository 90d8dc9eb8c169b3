package llm

import (
	"strings"

	"github.com/gavel-eval/gavel/internal/text"
)

var snapshot = text.Pattern(`[-@](latest|\d{4}-?\d\d-?\d\d)$`)

// SameModel reports whether two names are of one model, whoever serves it and whichever snapshot is pinned.
func SameModel(a, b string) bool {
	bare := func(model string) string {
		if _, name, hasProvider := strings.Cut(model, ":"); hasProvider {
			model = name
		}
		model = strings.ToLower(model[strings.LastIndexByte(model, '/')+1:])
		return snapshot().ReplaceAllString(model, "")
	}
	return a != "" && bare(a) == bare(b)
}

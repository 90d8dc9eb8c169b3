package ollama

import (
	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/media"
)

func mediaOf(llm.Config) llm.Media {
	types := []string{media.PNG, media.JPEG, media.WebP}
	// Each model counts in its own way, and this is Qwen's.
	tokens := func(width, height int) int { return llm.Patches(width, height, 28) }
	return llm.Media{Types: types, ResultTypes: types, InReplies: true, ImageTokens: tokens}
}

// images returns the files' bytes, which JSON writes as base64.
func images(files []eval.File) (all [][]byte) {
	for _, f := range files {
		all = append(all, f.Data)
	}
	return all
}

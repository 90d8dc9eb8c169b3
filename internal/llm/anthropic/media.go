package anthropic

import (
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/llm/wire"
	"github.com/gavel-eval/gavel/internal/media"
)

func mediaOf(cfg llm.Config) llm.Media {
	const mostImageTokens = 4784 // a larger picture is scaled down
	types := []string{media.PNG, media.JPEG, media.GIF, media.WebP, media.PDF}
	m := llm.Media{
		Types: types, ResultTypes: types,
		ImageBytes: 10 << 20 * 3 / 4, RequestBytes: 32 << 20, Side: 8000, Images: 600, Pages: 600,
		ImageTokens: func(width, height int) int {
			return min(max(llm.Patches(width, height, 28), width*height/750), mostImageTokens)
		},
		PageTokens: 3000 + mostImageTokens,
	}
	if provider, _ := cfg.Split(); provider != "anthropic" { // the clouds take half as much
		m.ImageBytes /= 2
	}
	return m
}

// blocksOf returns a turn's text and files. It leaves out a blank text, which is rejected.
func blocksOf(t wire.Turn) (blocks []object) {
	for _, p := range eval.PartsOf(t.Text, t.Files) {
		if p.File == nil {
			if strings.TrimSpace(p.Text) != "" {
				blocks = append(blocks, object{"type": "text", "text": p.Text})
			}
			continue
		}
		kind := "image"
		if p.File.MediaType == media.PDF {
			kind = "document"
		}
		source := object{"type": "base64", "media_type": p.File.MediaType, "data": p.File.Data}
		blocks = append(blocks, object{"type": kind, "source": source})
	}
	return blocks
}

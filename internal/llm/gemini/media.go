package gemini

import (
	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/media"
)

func mediaOf(llm.Config) llm.Media {
	// Gemini 3 has one count for any picture, and earlier models count tiles.
	const usualImageTokens, tileSide, tileTokens = 1120, 768, 258
	return llm.Media{
		Types: []string{
			media.PNG, media.JPEG, media.WebP, media.HEIC, media.PDF,
			media.WAV, media.MP3, media.AIFF, media.AAC, media.Ogg, media.FLAC,
		},
		ResultTypes: []string{media.PNG, media.JPEG, media.WebP, media.PDF},
		InReplies:   true,
		PDFBytes:    50 << 20, RequestBytes: 100 << 20, Pages: 1000,
		ImageTokens: func(width, height int) int {
			return max(usualImageTokens, tileTokens*llm.Patches(width, height, tileSide))
		},
		PageTokens: 2000, SecondTokens: 32,
	}
}

func partOf(p eval.Part) object {
	if p.File == nil {
		return object{"text": p.Text}
	}
	mimeType := p.File.MediaType
	if mimeType == media.MP3 {
		mimeType = "audio/mp3" // as the API's guide lists it
	}
	return object{"inlineData": object{"mimeType": mimeType, "data": p.File.Data}}
}

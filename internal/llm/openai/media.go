package openai

import (
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/llm/wire"
	"github.com/gavel-eval/gavel/internal/media"
	"github.com/gavel-eval/gavel/internal/text"
)

var (
	seenTypes  = []string{media.PNG, media.JPEG, media.GIF, media.WebP, media.PDF}
	heardTypes = []string{media.WAV, media.MP3}
	readsOnly  = text.Pattern(`^(gpt-3\.5|gpt-4(-0\d+|-32k.*)?$|o1-mini|o3-mini)`)
)

// chatMedia knows OpenAI's own models by their names. Another server's may take anything that the API can carry.
func chatMedia(cfg llm.Config) llm.Media {
	m := responsesMedia(cfg)
	provider, model := cfg.Split()
	if needsResponses(llm.Connection{Model: model}, false) {
		return m
	}
	if !needsResponses(llm.Connection{Model: model, Params: cfg.Params}, true) {
		m.ResultTypes = nil
	}
	switch {
	case cfg.BaseURL != "" || provider != "openai":
		m.Types = slices.Concat(seenTypes, heardTypes)
	case strings.Contains(model, "audio"):
		m.Types = heardTypes
	case readsOnly().MatchString(model):
		m.Types = nil
	}
	return m
}

func responsesMedia(cfg llm.Config) llm.Media {
	const mostPatches = 30_000
	m := llm.Media{
		Types: seenTypes, ResultTypes: seenTypes, RequestBytes: 50 << 20, Images: 1500,
		PageTokens: 3000, SecondTokens: 32,
		ImageTokens: func(width, height int) int {
			// Older models count tiles, of which even a small picture has one.
			return max(min(llm.Patches(width, height, 32), mostPatches)*5/4, tileTokens(width, height, 85, 170))
		},
	}
	if strings.Contains(cfg.Model, "gpt-4o-mini") {
		m.ImageTokens = func(width, height int) int { return tileTokens(width, height, 2833, 5667) }
		m.PageTokens = 40_000
	}
	return m
}

func tileTokens(width, height, base, perTile int) int {
	const mostTiles = 8 // a larger picture is scaled down
	return base + perTile*min(llm.Patches(width, height, 512), mostTiles)
}

// inputContent returns a message's content, or a tool's output, as the Responses API takes it.
func inputContent(m eval.Message) any {
	if len(m.Attachments) == 0 {
		return wire.Text(m)
	}
	var parts []wire.Object
	for _, p := range eval.PartsOf(wire.Text(m), m.Attachments) {
		switch f := p.File; {
		case f == nil:
			parts = append(parts, wire.Object{"type": "input_text", "text": p.Text})
		case f.MediaType == media.PDF:
			parts = append(
				parts,
				wire.Object{"type": "input_file", "filename": media.FileName(f), "file_data": media.DataURL(f)},
			)
		default:
			parts = append(parts, wire.Object{"type": "input_image", "image_url": media.DataURL(f), "detail": "auto"})
		}
	}
	return parts
}

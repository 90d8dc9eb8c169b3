package converse

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/llm/wire"
	"github.com/gavel-eval/gavel/internal/media"
)

func mediaOf(cfg llm.Config) llm.Media {
	seen := []string{media.PNG, media.JPEG, media.GIF, media.WebP, media.PDF}
	heard := []string{media.WAV, media.MP3, media.AAC, media.FLAC, media.Ogg, media.M4A, media.WebM}
	m := llm.Media{
		Types: slices.Concat(seen, heard), ResultTypes: seen,
		ImageBytes: 15 << 20 / 4, PDFBytes: 9 << 20 / 2, Side: 8000, Images: 20,
		// Each maker counts in its own way, and these are Claude's.
		ImageTokens: func(width, height int) int { return min(llm.Patches(width, height, 28), 4784) },
		PageTokens:  7784, SecondTokens: 32,
	}
	if isClaude(cfg.Model) {
		m.Types = seen
	}
	return m
}

// blocksOf returns a turn's text and files. It leaves out a blank text, which is rejected.
func blocksOf(t wire.Turn) (blocks []object) {
	for _, p := range eval.PartsOf(t.Text, t.Files) {
		switch {
		case p.File != nil:
			blocks = append(blocks, fileBlock(p.File))
		case strings.TrimSpace(p.Text) != "":
			blocks = append(blocks, object{"text": p.Text})
		}
	}
	isPDF := func(f eval.File) bool { return f.MediaType == media.PDF }
	if t.Role == eval.User && strings.TrimSpace(t.Text) == "" && slices.ContainsFunc(t.Files, isPDF) {
		blocks = append(blocks, object{"text": "."}) // the API wants a text beside a document
	}
	return blocks
}

func fileBlock(f *eval.File) object {
	block := object{"format": media.Format(f.MediaType), "source": object{"bytes": f.Data}}
	if f.MediaType != media.PDF {
		return object{string(media.KindOf(f.MediaType)): block}
	}
	block["name"] = "document" // finishDocuments numbers it
	return object{"document": block}
}

// finishDocuments gives each document a name of its own, as the API demands. Claude sees a PDF's pictures only with
// citations on, and would otherwise lose them in silence.
func finishDocuments(all []message, model string) []message {
	count := 0
	var finish func(block any)
	finish = func(block any) {
		b, _ := block.(object)
		if document, ok := b["document"].(object); ok {
			count++
			document["name"] = fmt.Sprint("document ", count)
			if isClaude(model) {
				document["citations"] = object{"enabled": true}
			}
		}
		result, _ := b["toolResult"].(object)
		inner, _ := result["content"].([]object)
		for _, block := range inner {
			finish(block)
		}
	}
	for _, m := range all {
		for _, block := range m.Content {
			finish(block)
		}
	}
	return all
}

package mcp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/media"
)

var errUnreadable = errors.New("Gavel cannot pass that on to the model") //nolint:staticcheck // a name

// contentOf returns a result as the model is told of it. What cannot be told is an error, and is never left out.
func contentOf(result *sdk.CallToolResult) (parts []eval.Part, err error) {
	if len(result.InputRequests) > 0 {
		return nil, fmt.Errorf("it asks for further input, and %w", errUnreadable)
	}
	say := func(text string) { parts = append(parts, eval.TextParts(text)...) }
	attach := func(data []byte) {
		parts = append(parts, eval.Part{Type: eval.FilePart, File: new(media.Describe("", data))})
	}
	for _, content := range result.Content {
		switch content := content.(type) {
		case *sdk.TextContent:
			say(content.Text)
		case *sdk.ResourceLink:
			say(strings.TrimSpace(content.Name + " " + content.URI))
		case *sdk.ImageContent:
			attach(content.Data)
		case *sdk.AudioContent:
			attach(content.Data)
		case *sdk.EmbeddedResource:
			if resource := cmp.Or(content.Resource, new(sdk.ResourceContents)); resource.Blob != nil {
				attach(resource.Blob)
			} else {
				say(resource.Text)
			}
		default:
			return nil, fmt.Errorf("its result has a part of an unknown kind, and %w", errUnreadable)
		}
	}
	if parts == nil && result.StructuredContent != nil {
		data, err := json.Marshal(result.StructuredContent)
		return eval.TextParts(string(data)), err
	}
	return parts, nil
}

package mcp

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

var errUnreadable = errors.New("Gavel cannot pass that on to the model") //nolint:staticcheck // a name

// contentOf returns a result as the model is told of it. What cannot be told is an error, and is never left out.
func contentOf(result *sdk.CallToolResult) (string, error) {
	if len(result.InputRequests) > 0 {
		return "", fmt.Errorf("it asks for further input, and %w", errUnreadable)
	}
	var texts []string
	for _, content := range result.Content {
		switch content := content.(type) {
		case *sdk.TextContent:
			texts = append(texts, content.Text)
		case *sdk.ResourceLink:
			texts = append(texts, strings.TrimSpace(content.Name+" "+content.URI))
		case *sdk.EmbeddedResource:
			if content.Resource == nil || content.Resource.Blob != nil {
				return "", fmt.Errorf("its result holds a file, and %w", errUnreadable)
			}
			texts = append(texts, content.Resource.Text)
		default:
			return "", fmt.Errorf("its result holds a file, and %w", errUnreadable)
		}
	}
	if texts == nil && result.StructuredContent != nil {
		data, err := json.Marshal(result.StructuredContent)
		return string(data), err
	}
	return strings.Join(texts, "\n"), nil
}

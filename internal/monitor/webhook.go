package monitor

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/gavel-eval/gavel/internal/call"
)

var slackText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// payload returns a message in the form that a webhook takes. A workflow of Microsoft Teams accepts any body, and
// then fails unseen unless it holds a card. Others refuse fields that they do not know.
func payload(webhook string, lines []string) map[string]any {
	body := map[string]any{"text": slackText.Replace(strings.Join(lines, "\n"))}
	if !isWorkflow(webhook) {
		return body
	}
	var blocks []any
	for _, line := range lines {
		// A TextBlock reads Markdown, which would garble names such as no_personal_data.
		words := map[string]any{"type": "TextRun", "text": line}
		block := map[string]any{"type": "RichTextBlock", "inlines": []any{words}}
		if strings.HasPrefix(line, "http://") || strings.HasPrefix(line, "https://") {
			words["selectAction"] = map[string]any{"type": "Action.OpenUrl", "url": line}
		}
		blocks = append(blocks, block)
	}
	body["type"] = "message"
	body["attachments"] = []any{map[string]any{
		"contentType": "application/vnd.microsoft.card.adaptive",
		"content":     map[string]any{"type": "AdaptiveCard", "version": "1.2", "body": blocks},
	}}
	return body
}

// isWorkflow goes by the path, since Microsoft has moved its workflows from host to host.
func isWorkflow(webhook string) bool {
	u, _ := url.Parse(webhook) // it was parsed before
	return strings.Contains(u.Path, "/workflows/") && strings.Contains(u.Path, "/triggers/")
}

func post(ctx context.Context, webhook string, lines []string) (err error) {
	const attempts = 3
	body, _ := json.Marshal(payload(webhook, lines)) // texts always encode
	for attempt := range attempts {
		if err := call.Sleep(ctx, time.Duration(attempt)*300*time.Millisecond); err != nil {
			return err
		}
		err = postOnce(ctx, webhook, body)
		if err == nil {
			break
		}
	}
	return err
}

func postOnce(ctx context.Context, webhook string, body []byte) error {
	client := http.Client{
		Timeout:       10 * time.Second,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	req, _ := http.NewRequestWithContext(ctx, http.MethodPost, webhook, bytes.NewReader(body)) // it was parsed before
	req.Header.Set("Content-Type", "application/json")
	resp, err := client.Do(req)
	if err != nil {
		return errors.New("a webhook under monitor.notify cannot be reached")
	}
	defer resp.Body.Close()
	if resp.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("a webhook under monitor.notify answered HTTP %d", resp.StatusCode)
	}
	return nil
}

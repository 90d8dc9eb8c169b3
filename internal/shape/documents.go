package shape

import (
	"errors"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
)

// Documents reads texts, or objects with an id and a text. An object that holds other data in
// place of a text, such as an order, is its own text as JSON.
func Documents(v gjson.Result) ([]eval.Document, error) { return each(v, document) }

var pointerFields = []string{"id", "doc_id", "document_id", "path", "source", "url", "score", "rank", "title", "text"}

func document(v gjson.Result) (eval.Document, error) {
	if v.Type == gjson.Null {
		return eval.Document{}, errors.New("is null; give a text or remove it")
	}
	if !v.IsObject() {
		return eval.Document{Text: Text(v)}, nil
	}
	d := eval.Document{ID: Text(first(v, "id", "doc_id", "document_id", "path", "source", "url", "metadata.source"))}
	if text := first(v, "text", "content", "page_content", "pageContent"); text.Exists() {
		d.Text = Text(text)
		if title := v.Get("title").Str; title != "" {
			d.Text = title + "\n" + d.Text
		}
		return d, nil
	}
	for key := range v.ForEach {
		if d.ID == "" || !slices.Contains(pointerFields, key.Str) {
			d.Text = v.Raw
		}
	}
	return d, nil
}

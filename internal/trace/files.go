package trace

import (
	"slices"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/shape"
)

// addPart adds a part that is no text or tool use to a message. It returns the message's texts so far, with a
// stand-in for a part that is no file either.
func addPart(m *eval.Message, texts []string, part gjson.Result, kind string) []string {
	f, isFile := shape.TracedFile(part)
	if !isFile {
		return append(texts, unknownPart(kind))
	}
	m.Attachments = append(m.Attachments, f)
	return texts
}

// partAt returns OpenInference's flattened image, audio or video as the part of a message.
func (a attributes) partAt(prefix, kind string) gjson.Result {
	where := a.text(prefix+kind+"."+kind+".url", prefix+kind+".url")
	part, _ := shape.Marshal(map[string]string{"type": kind, "url": where}) // texts always encode
	return gjson.ParseBytes(part)
}

// extractFiles takes the files out of tools' results, which spans hold as JSON.
func (s *Record) extractFiles() {
	lift := func(result *string, files *[]eval.File) {
		if said, found := shape.Output(valueOf(*result)); found != nil {
			*result, *files = said, append(*files, found...)
		}
	}
	for i := range s.Case.Input {
		if m := &s.Case.Input[i]; m.Role == eval.Tool {
			lift(&m.Content, &m.Attachments)
		}
	}
	for i := range s.Answer.ToolCalls {
		lift(&s.Answer.ToolCalls[i].Result, &s.Answer.ToolCalls[i].Attachments)
	}
}

// addShownFiles gives a question that has no files those that the app showed a model. An app's own span often has
// the words alone.
func addShownFiles(c *eval.Case, records []*Record) {
	if c.HasFiles() || len(c.Input) == 0 {
		return
	}
	for _, s := range records {
		if asked, _ := Split(s.Case.Input); s.Kind == ModelSpan && len(asked) > 0 {
			question := &c.Input[len(c.Input)-1]
			question.Attachments = slices.Clone(asked[len(asked)-1].Attachments)
			if len(question.Attachments) > 0 {
				return
			}
		}
	}
}

package dataset

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/media"
	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/text"
)

// attachments reads a list of files. In a text, a comma parts two only if it is no part of a file's name.
func (b *builder) attachments(e *entry) ([]eval.File, error) {
	v := e.structured()
	if v.Type == gjson.JSON || strings.HasPrefix(v.Str, "data:") {
		return shape.Attachments(v)
	}
	if whole, err := b.reader.files.Load(strings.TrimSpace(e.text())); err == nil {
		return []eval.File{whole}, nil
	}
	names, err := e.names()
	if err != nil {
		return nil, err
	}
	list, _ := json.Marshal(names) // texts always encode
	return shape.Attachments(gjson.ParseBytes(list))
}

// attaches reports whether the row lists files, which may be all that the user sends.
func (b *builder) attaches() bool {
	e := &b.slots[fAttachments]
	return !text.Blank(e.text()) && e.structured().Raw != "[]"
}

// attach gives the row's files to the user's last message or, in a conversation, to the first.
func (b *builder) attach(e *entry) error {
	files, err := b.attachments(e)
	if err != nil || files == nil {
		return err
	}
	c := &b.row.Case
	switch {
	case len(c.UserTurns) > 0:
		c.UserTurns[0].Attachments = append(c.UserTurns[0].Attachments, files...)
		return nil
	case c.Simulate != nil:
		c.Simulate.Attachments = append(c.Simulate.Attachments, files...)
		return nil
	}
	for i := len(c.Input) - 1; i >= 0; i-- {
		if m := &c.Input[i]; m.Role == eval.User {
			m.Attachments = append(m.Attachments, files...)
			return nil
		}
	}
	c.Input = append(c.Input, eval.Message{Role: eval.User, Attachments: files})
	return nil
}

// loadFiles describes the files that the row names by their paths.
func (b *builder) loadFiles() (err error) {
	c := &b.row.Case
	for f := range c.Files() {
		if b.reader.NeedsFiles && f.URL != "" {
			return fmt.Errorf(
				"%.80q is not a file of the project, and Gavel fetches nothing that a case names; "+
					"save it under the suite's folder, and give its path", f.URL)
		}
		err = cmp.Or(err, b.loadFile(f))
	}
	b.row.Answer = b.row.Answer.EditFiles(func(f *eval.File) { err = cmp.Or(err, b.loadFile(f)) })
	for name, result := range c.ToolResults {
		err = cmp.Or(err, b.loadResultFiles(name, result))
	}
	return cmp.Or(err, media.CheckLimits(eval.Files(c, b.row.Answer)))
}

func (b *builder) loadFile(f *eval.File) error {
	isNamed := f.SHA256 != "" // as in a label, whose file may have changed since
	switch {
	case f.Data != nil, f.URL != "", isNamed && !b.reader.NeedsFiles:
		return nil
	case f.Path == "" && b.reader.NeedsFiles:
		return errors.New(media.Label(f) + " has no path; save it under the suite's folder, and give its path")
	case f.Path == "":
		return nil
	}
	loaded, err := b.reader.files.Load(f.Path)
	switch {
	case err != nil && b.reader.IsTraffic:
		f.URL, f.Path = f.Path, ""
		return nil
	case err != nil:
		return err
	case isNamed && loaded.SHA256 != f.SHA256:
		return fmt.Errorf("%s has changed since it was named; restore it, or give its path alone", media.Label(f))
	}
	loaded.Name, loaded.LinesAfter = cmp.Or(f.Name, loaded.Name), f.LinesAfter
	*f = loaded
	return nil
}

// loadResultFiles writes the hashes of a fixed result's files into it, so that another file makes another case.
func (b *builder) loadResultFiles(tool string, result json.RawMessage) error {
	_, files := shape.Output(gjson.ParseBytes(result))
	for i := range files {
		if files[i].Path == "" {
			continue
		}
		err := b.loadFile(&files[i])
		if err == nil {
			result, err = sjson.SetBytes(result, fmt.Sprint("attachments.", i), files[i])
		}
		if err != nil {
			return err
		}
		b.row.Case.ToolResults[tool] = result
	}
	return nil
}

package eval

import (
	"iter"
	"slices"
	"strings"
)

// A File is a photo, a PDF, a recording or any other file of a case or an answer. Its hash identifies it. The
// JSON form names the file and never holds its bytes.
//
// A case in Go needs only Path. An answer needs Data or Path. Gavel fills in the rest.
type File struct {
	// Name is data, which may give the answer away, so nothing grades it.
	Name string `json:"name,omitempty" digest:"-" text:"unseen,name"`
	// MediaType is decided from the bytes, wherever they were seen.
	MediaType string `json:"media_type,omitempty" digest:"-" text:"-"`
	SHA256    string `json:"sha256,omitempty" text:"-"`
	Size      int    `json:"size,omitempty" digest:"-"`
	// Width, Height, Pages and Seconds are 0 where they do not apply or are unknown.
	Width   int     `json:"width,omitempty" digest:"-"`
	Height  int     `json:"height,omitempty" digest:"-"`
	Pages   int     `json:"pages,omitempty" digest:"-"`
	Seconds float64 `json:"seconds,omitempty" digest:"-"`

	// Path is where a file of the project was read, relative to the suite's folder.
	Path string `json:"path,omitempty" digest:"-" text:"-"`
	// URL is the address, or a provider's id, of a file that came without its bytes. Gavel never fetches it.
	URL string `json:"url,omitempty" text:"unseen"`
	// Withheld marks a file from production that was neither kept nor shown to a judge.
	Withheld bool `json:"withheld,omitempty"`
	// LinesAfter places the file within a [Message]: it is the number of lines of text that come after it.
	LinesAfter int `json:"lines_after,omitempty" digest:"-"`

	// Data holds the bytes of a file that is not on disk, or that is about to be sent.
	Data []byte `json:"-" text:"-"`
}

// FilePart is the type of a part that holds a [File].
const FilePart PartType = "file"

// PartsOf returns a text with its files, each in its place.
func PartsOf(text string, files []File) (parts []Part) {
	if len(files) == 0 {
		return TextParts(text)
	}
	lines := strings.Split(text, "\n")
	for _, f := range files {
		before := min(max(len(lines)-f.LinesAfter, 0), len(lines))
		parts = append(parts, TextParts(strings.Join(lines[:before], "\n"))...)
		lines, f.LinesAfter = lines[before:], 0
		parts = append(parts, Part{Type: FilePart, File: &f})
	}
	return append(parts, TextParts(strings.Join(lines, "\n"))...)
}

// FilesOf returns the files among parts. With [TextOf], it undoes [PartsOf].
func FilesOf(parts []Part) (files []File) {
	if !slices.ContainsFunc(parts, func(p Part) bool { return p.File != nil }) {
		return nil
	}
	lines := 0
	for _, p := range slices.Backward(parts) {
		if p.File != nil {
			files = append(files, *p.File)
			files[len(files)-1].LinesAfter = lines
		} else if p.Text != "" {
			lines += 1 + strings.Count(p.Text, "\n")
		}
	}
	slices.Reverse(files)
	return files
}

// Parts returns the message's text and files in their order.
func (m *Message) Parts() []Part { return PartsOf(m.Content, m.Attachments) }

// Files returns those of a message, or of a call's result.
func (s *Step) Files() []File {
	if s.Kind == ToolStep {
		return FilesOf(s.Result)
	}
	return FilesOf(s.Parts)
}

// Files yields the case's files, in order. Only the owner of the case may change them. c may be nil.
func (c *Case) Files() iter.Seq[*File] {
	return func(yield func(*File) bool) {
		if c == nil {
			return
		}
		for i := range c.Input {
			if !yieldFiles(c.Input[i].Attachments, yield) {
				return
			}
		}
		for i := range c.UserTurns {
			if !yieldFiles(c.UserTurns[i].Attachments, yield) {
				return
			}
		}
		if c.Simulate != nil {
			yieldFiles(c.Simulate.Attachments, yield)
		}
	}
}

func yieldFiles(files []File, yield func(*File) bool) bool {
	for i := range files {
		if !yield(&files[i]) {
			return false
		}
	}
	return true
}

// HasFiles reports whether the case has any file.
func (c *Case) HasFiles() bool {
	for range c.Files() {
		return true
	}
	return false
}

// EditFiles returns a copy of the case with a change made to each of its files.
func (c *Case) EditFiles(change func(*File)) *Case {
	if !c.HasFiles() {
		return c
	}
	edited := *c
	edited.Input, edited.UserTurns = slices.Clone(c.Input), slices.Clone(c.UserTurns)
	for i := range edited.Input {
		edited.Input[i].Attachments = slices.Clone(c.Input[i].Attachments)
	}
	for i := range edited.UserTurns {
		edited.UserTurns[i].Attachments = slices.Clone(c.UserTurns[i].Attachments)
	}
	if c.Simulate != nil {
		edited.Simulate = new(*c.Simulate)
		edited.Simulate.Attachments = slices.Clone(c.Simulate.Attachments)
	}
	for f := range edited.Files() {
		change(f)
	}
	return &edited
}

// Files yields the files of the answer's steps, which the caller must not change. a may be nil.
func (a *Answer) Files() iter.Seq[*File] {
	return func(yield func(*File) bool) {
		if a == nil || a.Transcript == nil && len(a.Attachments)+len(a.ToolCalls)+len(a.Turns) == 0 {
			return
		}
		for _, s := range a.Steps().All() {
			for _, parts := range [...][]Part{s.Parts, s.Result} {
				for _, p := range parts {
					if p.File != nil && !yield(p.File) {
						return
					}
				}
			}
		}
	}
}

// HasFiles reports whether any step has a file.
func (a *Answer) HasFiles() bool {
	for range a.Files() {
		return true
	}
	return false
}

// EditFiles is [Case.EditFiles] for an answer.
func (a *Answer) EditFiles(change func(*File)) *Answer {
	if !a.HasFiles() {
		return a
	}
	edit := func(parts []Part) []Part {
		parts = slices.Clone(parts)
		for i, p := range parts {
			if p.File != nil {
				parts[i].File = new(*p.File)
				change(parts[i].File)
			}
		}
		return parts
	}
	return a.Edit(func(t *Transcript) {
		for _, s := range t.All() {
			s.Parts, s.Result = edit(s.Parts), edit(s.Result)
		}
	})
}

// SetAttachments sets Attachments, and the files of the reply that it is a view of.
func (a *Answer) SetAttachments(files []File) {
	a.Attachments = files
	a.syncTranscript(func(t *Transcript) {
		number := t.Reply(len(t.Turns))
		if number == 0 {
			number = t.Add(Step{Kind: ReplyStep})
		}
		t.Step(number).Parts = PartsOf(t.Step(number).Text(), files)
	})
}

// Files returns the files of a case and of answers to it. One that stands in several places is listed once.
func Files(c *Case, answers ...*Answer) (files []*File) {
	add := func(f *File) {
		same := func(known *File) bool { return known.SHA256 == f.SHA256 && f.SHA256 != "" }
		if !slices.ContainsFunc(files, same) {
			files = append(files, f)
		}
	}
	for f := range c.Files() {
		add(f)
	}
	for _, a := range answers {
		for f := range a.Files() {
			add(f)
		}
	}
	return files
}

// QuestionWithFiles returns [Case.Question] and the hashes of the case's files. It tells apart cases that ask the
// same of different photos, and is not blank for a voice note alone.
func (c *Case) QuestionWithFiles() string {
	question := c.Question()
	for f := range c.Files() {
		question += "\nfile " + f.SHA256
	}
	return question
}

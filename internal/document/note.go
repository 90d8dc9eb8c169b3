package document

import (
	"encoding/json"

	"github.com/gavel-eval/gavel/internal/hint"
)

// A Note is a paragraph.
type Note struct {
	Tone    Tone
	Message hint.Message
	// Command, if set, ends the note, where it is easy to copy.
	Command *hint.Command
}

// A Tone says what a [Note] is to its reader.
type Tone string

// The tones.
const (
	Plain Tone = ""
	// Aside is a footnote, or what the work cost.
	Aside Tone = "aside"
	// Warning is a reason to trust the result less.
	Warning Tone = "warning"
	// Step is something to do next.
	Step Tone = "step"
)

// Sayf returns a plain note. Its arguments are those of [hint.Sayf].
func Sayf(format string, args ...any) Note { return Note{Message: hint.Sayf(format, args...)} }

// Asidef is [Sayf] for an [Aside].
func Asidef(format string, args ...any) Note { return Sayf(format, args...).As(Aside) }

// Warnf is [Sayf] for a [Warning].
func Warnf(format string, args ...any) Note { return Sayf(format, args...).As(Warning) }

// Stepf is [Sayf] for a [Step].
func Stepf(format string, args ...any) Note { return Sayf(format, args...).As(Step) }

// As returns the note in another tone.
func (n Note) As(tone Tone) Note {
	n.Tone = tone
	return n
}

// Then returns the note with a command at its end.
func (n Note) Then(command hint.Command) Note {
	n.Command = &command
	return n
}

// Words returns the note as one text, with its commands as the face words them.
func (n Note) Words(face hint.Face) string {
	if n.Command == nil {
		return n.Message.Words(face)
	}
	return n.Message.Words(face) + " " + face(*n.Command)
}

func (n Note) String() string { return n.Words(hint.Command.String) }

// Warnings are notes of that tone, as a result holds them. In JSON they are a list of their texts.
type Warnings []Note

// Addf adds a warning. Its arguments are those of [hint.Sayf].
func (w *Warnings) Addf(format string, args ...any) { *w = append(*w, Warnf(format, args...)) }

// Add adds warnings that name no command.
func (w *Warnings) Add(texts ...string) {
	for _, text := range texts {
		w.Addf("%s", text)
	}
}

// MarshalJSON gives a list, even of none.
func (w Warnings) MarshalJSON() ([]byte, error) {
	return json.Marshal(Texts(w, Warning, hint.Command.String))
}

// UnmarshalJSON reads the warnings of a stored result.
func (w *Warnings) UnmarshalJSON(data []byte) error {
	var texts []string
	err := json.Unmarshal(data, &texts)
	*w = nil
	w.Add(texts...)
	return err
}

// Texts words the notes of one tone, for a format that programs read. It never returns nil.
func Texts(notes []Note, tone Tone, face hint.Face) []string {
	texts := []string{}
	for _, note := range notes {
		if note.Tone == tone {
			texts = append(texts, note.Words(face))
		}
	}
	return texts
}

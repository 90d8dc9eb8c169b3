package document

import (
	"fmt"
	"iter"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/text"
)

// A Transcript is what was asked, said and done, in order.
type Transcript []Entry

// Kind is "transcript".
func (Transcript) Kind() string { return "transcript" }

// IsEmpty reports whether there is no entry.
func (t Transcript) IsEmpty() bool { return len(t) == 0 }

// An Entry is a step of a [Transcript], a part of one, or a group of them.
type Entry struct {
	Role Role
	// Title is in Gavel's words. Name is that of a tool, a document or an agent, and Detail stands beside it.
	Title, Name, Detail string
	Text                string
	// Changes, if set, is the text again, divided by what another transcript has too.
	Changes []DiffSpan
	// Faults names the checks and criteria that found fault here.
	Faults []string
	Anchor string
	// Failed marks a call that ended in an error.
	Failed bool
	// Folded hides the text until it is asked for, in a format that can.
	Folded  bool
	Entries Transcript
	// File is set in an entry of that role.
	File *eval.File
}

// A DiffSpan is a part of a text that another text has too, or else lacks.
type DiffSpan struct {
	Text    string
	Changed bool
}

// A Role says what an [Entry] is, and so how it looks.
type Role string

// The roles.
const (
	// Turn holds the steps of a turn of a conversation, and Together calls that have no order.
	Turn     Role = "turn"
	Together Role = "together"

	User Role = "user"
	// Answer is a turn's reply, and Interim any other message of the app.
	Answer    Role = "answer"
	Interim   Role = "interim"
	Thinking  Role = "thinking"
	Call      Role = "call"
	Result    Role = "result"
	Retrieval Role = "retrieval"
	Handoff   Role = "handoff"
	Pause     Role = "pause"
	// Failure is a call's error, or the one with which a trial broke off.
	Failure Role = "failure"

	// File is a photo, a PDF, a recording or another file of a message or a result.
	File Role = "file"

	// Prose is any other text, such as a document, and Data any other JSON, such as the state.
	Prose Role = "prose"
	Data  Role = "data"
	// Remark is a line of Gavel's own, which has only a title.
	Remark Role = "remark"
)

// Add adds a titled text, unless it is empty.
func (t *Transcript) Add(role Role, title, text string) {
	if text != "" {
		*t = append(*t, Entry{Role: role, Title: title, Text: text})
	}
}

// Remarkf adds a [Remark].
func (t *Transcript) Remarkf(format string, args ...any) {
	*t = append(*t, Entry{Role: Remark, Title: fmt.Sprintf(format, args...)})
}

// All yields every entry, each before those that it holds.
func (t Transcript) All() iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) { t.walk(yield) }
}

func (t Transcript) walk(yield func(*Entry) bool) bool {
	for i := range t {
		if !yield(&t[i]) || !t[i].Entries.walk(yield) {
			return false
		}
	}
	return true
}

// Size returns the bytes of all the texts.
func (t Transcript) Size() (size int) {
	for e := range t.All() {
		size += len(e.Title) + len(e.Name) + len(e.Text)
	}
	return size
}

// Shortened returns a copy with each text cut to so many characters, and each list to about most entries. A list
// keeps its start, its end and its first entries that went wrong, and says where others are left out.
func (t Transcript) Shortened(runes, most int) (short Transcript) {
	leftOut, wrong := 0, 0
	for i, e := range t {
		if inMiddle := i >= most/2 && i < len(t)-(most+1)/2; inMiddle {
			if wrong == most || !e.wentWrong() {
				leftOut++
				continue
			}
			wrong++
		}
		if leftOut > 0 {
			short.Remarkf("%d more not shown here", leftOut)
			leftOut = 0
		}
		if clipped := text.Clip(e.Text, runes); len(clipped) < len(e.Text) {
			e.Text, e.Changes = clipped+" [shortened]", nil
		}
		e.Entries = e.Entries.Shortened(runes, most)
		short = append(short, e)
	}
	return short
}

func (e Entry) wentWrong() bool {
	return len(e.Faults) > 0 || e.Role == Failure || slices.ContainsFunc(e.Entries, Entry.wentWrong)
}

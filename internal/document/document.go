// Package document is what a workflow returns for people to read: a banner, then blocks. A document holds
// plain text and typed hints, and no layout. Package report renders it as terminal text, Markdown and HTML,
// and escapes every text, so a workflow never does.
//
// A status, wherever a block has one, is an outcome, a decision or another word that [text.Symbol] knows.
package document

import (
	"cmp"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/text"
)

// A Document is one page of results.
type Document struct {
	Banner
	Blocks []Block
	// Whole, if set, shows what a format with a size limit had to leave out.
	Whole *hint.Command
}

// Add adds blocks. One that is empty, such as a table without rows, is left out.
func (d *Document) Add(blocks ...Block) { d.Blocks = appendNonEmpty(d.Blocks, blocks) }

// AsSection returns the document as a part of another, with its banner as the first block.
func (d *Document) AsSection(title string) Section {
	lead := Item{Status: cmp.Or(string(d.Decision), d.Status), Text: d.Headline}
	for _, note := range d.Notes {
		lead.Blocks = append(lead.Blocks, note)
	}
	return Section{Title: title, Blocks: append([]Block{List{lead}}, d.Blocks...)}
}

// A Banner leads a document. One without a title is not shown.
type Banner struct {
	// Decision is empty where nothing was decided. A Status may then mark the title.
	Decision        eval.Decision
	Status          string
	Title, Headline string
	// Reasons are what keeps the decision from being a pass.
	Reasons []Reason
	// Notes are about the whole document. A terminal shows the plain ones first, and the warnings and the
	// next steps last, where the eye rests.
	Notes []Note
}

// Remark adds notes to the banner.
func (b *Banner) Remark(notes ...Note) { b.Notes = append(b.Notes, notes...) }

// A Reason is a rule that fails or is undecided, with what was observed.
type Reason struct {
	Status       eval.Decision
	Name, Detail string
}

// A Block is a part of a document: a [Note], a table of package text, or one of the types below.
type Block interface {
	// Kind names the block's template.
	Kind() string
	IsEmpty() bool
}

// Blocks returns those that are not empty.
func Blocks(blocks ...Block) []Block { return appendNonEmpty(nil, blocks) }

// Tables returns tables as blocks.
func Tables(tables []text.Table) (blocks []Block) {
	for _, table := range tables {
		blocks = append(blocks, table)
	}
	return Blocks(blocks...)
}

func appendNonEmpty(list, blocks []Block) []Block {
	for _, block := range blocks {
		if !block.IsEmpty() {
			list = append(list, block)
		}
	}
	return list
}

// A Section is blocks under a heading.
type Section struct {
	// Title is in Gavel's words, and Subject is a name of the user's, which keeps its case. Set one or both.
	Title, Subject string
	// Detail stands beside the heading, such as a count.
	Detail string
	Anchor string
	// Folded hides the blocks until they are asked for, in a format that can.
	Folded bool
	Blocks []Block
}

// Add is as [Document.Add].
func (s *Section) Add(blocks ...Block) { s.Blocks = appendNonEmpty(s.Blocks, blocks) }

// Columns are small blocks, which stand side by side in a format that has the room.
type Columns []Block

// A List is things of one kind, such as cases.
type List []Item

// An Item is a line of a [List], with blocks that belong to it. Any field may be empty.
type Item struct {
	Status string
	Name   string
	// Labels are short facts, such as a bucket or a place in a file.
	Labels []string
	Text   string
	// Link is for pages.
	Link   string
	Blocks []Block
}

// Stats are the main figures, which a page shows large.
type Stats []Stat

// A Stat is one figure.
type Stat struct{ Name, Value, Detail string }

// Fields are names with their values.
type Fields [][2]string

// A Quote is someone's text, with its lines kept.
type Quote struct{ Title, Text string }

// A Patch is the lines that a change adds and removes, each after its "+" or "-".
type Patch []string

package report

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
)

// This file renders a transcript for a terminal, a spreadsheet and Markdown. templates/transcript.html does for pages.

func (t terminal) transcript(entries document.Transcript) {
	const longestBeside = 100
	for _, e := range entries {
		title := styled(Faint, e.Title)
		switch {
		case e.Role == document.Turn:
			title = styled(Bold, strings.ToUpper(e.Title))
		case e.Role == document.Failure, e.Failed:
			title = styled(Red, titleOf(e))
		}
		if e.File != nil { // it cannot be shown, so even a rater needs to know where it is
			e.Name = cmp.Or(e.Name, e.File.Path)
		}
		heading := []string{strings.TrimSpace(title + " " + styled(Bold, e.Name)), styled(Faint, e.Detail)}
		fault := styled(Red, faultOf(e))
		if fault != "" {
			fault = marked(string(eval.Fail), fault)
		}
		if len(e.Text) <= longestBeside && !strings.Contains(e.Text, "\n") {
			t.line(append(heading, Clean(e.Text), fault)...)
		} else {
			t.line(append(heading, fault)...)
			t.indented().quote(document.Quote{Text: e.Text})
		}
		t.indented().transcript(e.Entries)
	}
}

func titleOf(e document.Entry) string {
	if e.Failed {
		return "failed " + e.Title
	}
	return e.Title
}

func faultOf(e document.Entry) string {
	if len(e.Faults) == 0 {
		return ""
	}
	return "at fault: " + strings.Join(e.Faults, ", ")
}

// WholeText writes a transcript as plain text. A text that stands alone under the usual title needs none.
func WholeText(entries document.Transcript, usual string) string {
	if standsAlone(entries, usual) {
		return entries[0].Text
	}
	var out strings.Builder
	terminal{out: Plain(&out)}.transcript(entries)
	return strings.TrimSuffix(out.String(), "\n")
}

func standsAlone(entries document.Transcript, usual string) bool {
	return len(entries) == 1 && entries[0].Title == usual && entries[0].Name == "" && entries[0].Entries == nil
}

// CellText is [WholeText] for a spreadsheet's cell. If that is too small, the longest texts give way, so that the last
// turn is there too.
func CellText(entries document.Transcript, usual string) string {
	if standsAlone(entries, usual) {
		return entries[0].Text
	}
	const shortestText, fewestEntries = 60, 4
	runes, most := CellRunes, 2*eval.MostTurns
	for {
		short, isLastTry := entries.Shortened(runes, most), most < fewestEntries
		if isLastTry || short.Size() <= utf8.UTFMax*CellRunes { // else it cannot fit, and is not worth writing
			if written := WholeText(short, usual); isLastTry || utf8.RuneCountInString(written) <= CellRunes {
				return written
			}
		}
		if runes > shortestText {
			runes = runes * 2 / 3
		} else {
			most /= 2
		}
	}
}

func (m markdownWriter) transcript(entries document.Transcript) { m.list(itemsOf(entries)) }

func itemsOf(entries document.Transcript) (items document.List) {
	for _, e := range entries {
		item := document.Item{
			Name:   strings.TrimSpace(titleOf(e) + " " + e.Name),
			Text:   faultOf(e),
			Labels: nonEmpty(e.Detail),
		}
		item.Blocks = document.Blocks(document.Quote{Text: e.Text}, itemsOf(e.Entries))
		switch {
		case len(e.Faults) > 0:
			item.Status = string(eval.Fail)
		case e.Failed, e.Role == document.Failure:
			item.Status = string(eval.Error)
		case e.Role == document.Remark:
			item.Name, item.Text = "", e.Title
		case e.Folded:
			item.Blocks = document.Blocks(document.Section{Title: "Show", Folded: true, Blocks: item.Blocks})
		}
		items = append(items, item)
	}
	return items
}

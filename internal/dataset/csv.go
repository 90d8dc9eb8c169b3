package dataset

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"
)

// maxColumns is as many as a spreadsheet has.
const maxColumns = 16384

var sepLine = regexp.MustCompile(`^"?(?i:sep)=(.)"?[,;\t ]*[\r\n]`)

// readDelimited reads CSV or TSV. The separator is the one that Excel's sep= line names, or else
// the one under which the header names most fields.
func (f *file) readDelimited(in *bufio.Reader, usual string) error {
	head, err := in.Peek(bufferSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("cannot be read: %w", cause(err))
	}
	candidates := []string{usual, ",", ";", "\t", "|"}
	if m := sepLine.FindSubmatch(head); m != nil {
		candidates = []string{string(m[1])}
	}
	var best header
	var separator string
	var unreadable error
	for _, candidate := range candidates {
		l := newLines(bytes.NewReader(head), f.name)
		if h := f.findHeader(delimited(l, candidate, false)); h.beats(best) {
			best, separator = h, candidate
		}
		unreadable = l.err
	}
	if best.score == 0 && (unreadable != nil || best.cells == nil) {
		return unreadable
	}
	// Where the header has a space after every separator, that space is no part of the cells.
	padded := len(best.cells) > 1 &&
		!slices.ContainsFunc(best.cells[1:], func(name string) bool { return !strings.HasPrefix(name, " ") })
	f.mayHaveDecimalCommas = separator != ","
	l := newLines(in, f.name)
	if err := f.readTable(best, delimited(l, separator, padded), false); err != nil {
		return err
	}
	return l.err
}

// delimited splits lines into records. encoding/csv must either refuse the quote in `a 5" screen`
// or let a quote that is never closed swallow the rows after it; this does neither.
func delimited(l *lines, separator string, padded bool) iter.Seq[record] {
	return func(yield func(record) bool) {
		for width := 0; l.next(); {
			r := record{line: l.at.Line, cells: make([]string, 0, width)}
			for rest, more := l.text, true; more && r.err == nil; {
				var cell string
				cell, rest, r.err = cutCell(l, rest, separator)
				if l.err != nil {
					return
				}
				r.cells = append(r.cells, cell)
				if len(r.cells) > maxColumns {
					r.err = fmt.Errorf(
						"the row has more than the limit of %d cells; check the separator and the line ends",
						maxColumns,
					)
				}
				rest, more = strings.CutPrefix(rest, separator)
				if padded {
					rest = strings.TrimPrefix(rest, " ")
				}
			}
			width = len(r.cells)
			if r.err != nil {
				r.cells = nil
			}
			if !yield(r) {
				return
			}
		}
	}
}

// cutCell returns the cell that text starts with, reading more lines while its quote is open.
func cutCell(l *lines, text, separator string) (cell, rest string, err error) {
	literal, _, _ := strings.Cut(text, separator)
	rest, quoted := strings.CutPrefix(strings.TrimLeft(text, " "), `"`)
	if !quoted {
		return literal, text[len(literal):], nil
	}
	var b strings.Builder
	for start := l.at; ; {
		before, after, found := strings.Cut(rest, `"`)
		b.WriteString(before)
		switch tail := strings.TrimLeft(after, " "); {
		case b.Len() > MaxCaseSize:
			l.err = start.Wrap(errTooLarge)
			return "", "", l.err
		case !found && l.next():
			b.WriteByte('\n')
			rest = l.text
		case !found:
			return "", "", errors.New(`a quote is never closed; close it, and write a quote inside the text as ""`)
		case strings.HasPrefix(after, `"`):
			b.WriteByte('"')
			rest = after[1:]
		case tail == "" || strings.HasPrefix(tail, separator):
			return b.String(), tail, nil
		case separator == "\t" && l.at == start:
			return literal, text[len(literal):], nil // many TSV files have no quoting at all
		default:
			return "", "", errors.New(
				`text follows a closing quote; put the whole cell in quotes, and write a quote inside it as ""`,
			)
		}
	}
}

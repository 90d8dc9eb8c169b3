package dataset

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gavel-eval/gavel/internal/problem"
)

const bufferSize = 128 << 10

var (
	errEncoding = errors.New(
		"this is not UTF-8 text; save the file as UTF-8, or name its encoding in the suite, such as encoding: windows-1251",
	)
	errTooLarge = fmt.Errorf(
		"the case is larger than the limit of %d MB; shorten it, or look for a quote or bracket that is never closed",
		MaxCaseSize>>20,
	)
)

func findEncoding(name string) (encoding.Encoding, error) {
	if name == "" {
		return encoding.Nop, nil
	}
	found, err := htmlindex.Get(name)
	if err != nil {
		return nil, problem.Errorf(
			"unknown encoding %q; use a name such as utf-8, utf-16le, windows-1251, windows-1252 or shift_jis",
			name,
		)
	}
	if found == unicode.UTF8 {
		return encoding.Nop, nil // its decoder would hide bad bytes
	}
	return found, nil
}

func decodeText(in io.Reader, e encoding.Encoding) *bufio.Reader {
	decoded := transform.NewReader(bufio.NewReaderSize(in, bufferSize), unicode.BOMOverride(e.NewDecoder()))
	return bufio.NewReaderSize(decoded, bufferSize)
}

// isText is false for the bytes of another encoding. NUL gives away UTF-16 with no byte-order mark.
func isText(s string) bool { return utf8.ValidString(s) && strings.IndexByte(s, 0) < 0 }

// lines reads lines that end in LF, CRLF or CR.
type lines struct {
	scanner  *bufio.Scanner
	at       problem.Place // of the line in text
	text     string
	err      error
	searched int
}

func newLines(in io.Reader, name string) *lines {
	l := &lines{scanner: bufio.NewScanner(in), at: problem.Place{File: name}}
	l.scanner.Buffer(make([]byte, bufferSize), MaxCaseSize)
	l.scanner.Split(l.split)
	return l
}

// next moves to the next line. It is false at the end, and after setting err.
func (l *lines) next() bool {
	if l.err != nil {
		return false
	}
	l.at.Line++
	if !l.scanner.Scan() {
		if err := l.scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
			l.err = l.at.Wrap(errTooLarge)
		} else if err != nil {
			l.err = l.at.Errorf("cannot be read: %w", cause(err))
		}
		return false
	}
	// Files joined with cat have a byte-order mark where each one starts.
	l.text = strings.TrimPrefix(l.scanner.Text(), "\ufeff")
	if !isText(l.text) {
		l.err = l.at.Wrap(errEncoding)
	}
	return l.err == nil
}

// split remembers how far it has searched, so that a long line is scanned once.
func (l *lines) split(data []byte, atEOF bool) (int, []byte, error) {
	rest := data[l.searched:]
	end := bytes.IndexByte(rest, '\n')
	if end < 0 {
		end = len(rest)
	}
	if cr := bytes.IndexByte(rest[:end], '\r'); cr >= 0 {
		end = cr
	}
	end += l.searched
	if len(data) == 0 || !atEOF && (end == len(data) || end == len(data)-1 && data[end] == '\r') {
		l.searched = end
		return 0, nil, nil
	}
	l.searched = 0
	if bytes.HasPrefix(data[end:], []byte("\r\n")) {
		return end + 2, data[:end], nil
	}
	return min(end+1, len(data)), data[:end], nil
}

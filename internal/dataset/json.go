package dataset

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/convert/dialect"
	"github.com/gavel-eval/gavel/internal/convert/export"
	"github.com/gavel-eval/gavel/internal/text"
)

var prettyJSON = regexp.MustCompile(`^\s*(\[\s*[{\]]|\{[ \t]*[\r\n])`)

func (f *file) readJSONL(in *bufio.Reader) error {
	// Only what has arrived is looked at, so that a slow pipe's first row is not held up.
	if _, err := in.Peek(1); err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("cannot be read: %w", cause(err))
	}
	if head, _ := in.Peek(in.Buffered()); prettyJSON.Match(head) {
		return f.readJSON(in)
	}
	l := newLines(in, f.name)
	for l.next() {
		if !text.Blank(l.text) {
			if err := f.emitObject(l.at.Line, l.text); err != nil {
				return err
			}
		}
	}
	return l.err
}

// A splitter finds where JSON values end, without parsing them, so that one bad case does not hide
// the next and only one is in memory.
type splitter struct {
	*file
	in   *bufio.Reader
	line int
	buf  []byte
}

// readJSON reads a list of cases, an object that wraps one, or cases one after another.
func (f *file) readJSON(in *bufio.Reader) error {
	s := &splitter{file: f, in: in, line: 1}
	for {
		c, err := s.peek()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return s.unexpected(c, err, "")
		case c == '[':
			err = s.sequence(']', s.item)
		case c == '{':
			err = s.object()
		default:
			err = s.unexpected(c, nil, "a list of cases")
		}
		if err != nil {
			return err
		}
	}
}

// peek skips white space and returns the next byte, unread.
func (s *splitter) peek() (byte, error) {
	for {
		c, err := s.in.ReadByte()
		switch {
		case err != nil:
			return 0, err
		case c == '\n':
			s.line++
		case c != ' ' && c != '\t' && c != '\r':
			return c, s.in.UnreadByte()
		}
	}
}

func (s *splitter) unexpected(c byte, err error, want string) error {
	switch at := s.at(s.line); {
	case errors.Is(err, io.EOF):
		return at.Errorf("not valid JSON: the file ends too early; look for a quote or bracket that is never closed")
	case err != nil:
		return at.Errorf("cannot be read: %w", cause(err))
	case c == 0:
		return at.Wrap(errEncoding)
	default:
		return at.Errorf("not valid JSON: found %q; %s belongs here", c, want)
	}
}

// sequence reads the bracket that comes next, and then calls element up to the closing one.
func (s *splitter) sequence(closing byte, element func() error) error {
	_, _ = s.in.Discard(1)
	for first := true; ; first = false {
		c, err := s.peek()
		if err == nil && c != closing && !first {
			if c != ',' {
				return s.unexpected(c, nil, fmt.Sprintf("a comma or %c", closing))
			}
			_, _ = s.in.Discard(1)
			c, err = s.peek()
		}
		if err != nil {
			return s.unexpected(c, err, "")
		}
		if c == closing {
			_, err = s.in.Discard(1)
			return err
		}
		if err := element(); err != nil {
			return err
		}
	}
}

func (s *splitter) item() error {
	line := s.line
	text, err := s.value()
	if err != nil {
		return err
	}
	return s.emitObject(line, text)
}

// value returns the text of the value that comes next.
func (s *splitter) value() (string, error) {
	s.buf = s.buf[:0]
	start, depth, quoted, escaped := s.at(s.line), 0, false, false
	for len(s.buf) <= MaxCaseSize {
		if _, err := s.in.Peek(1); err != nil {
			return "", s.unexpected(0, err, "")
		}
		chunk, _ := s.in.Peek(s.in.Buffered())
		n, done := 0, false
		for ; n < len(chunk) && !done; n++ {
			switch c := chunk[n]; {
			case escaped:
				escaped = false
			case quoted:
				escaped, quoted = c == '\\', c != '"'
				done = !quoted && depth == 0
			case c == '"':
				quoted = true
			case c == '{' || c == '[':
				depth++
			case depth == 0 && (c == ',' || c == '}' || c == ']'):
				n, done = n-1, true
			case c == '}' || c == ']':
				depth--
				done = depth == 0
			}
		}
		s.buf = append(s.buf, chunk[:n]...)
		_, _ = s.in.Discard(n)
		if done && len(s.buf) <= MaxCaseSize {
			s.line += bytes.Count(s.buf, []byte("\n"))
			if text := string(s.buf); isText(text) {
				return text, nil
			}
			return "", start.Wrap(errEncoding)
		}
	}
	return "", start.Wrap(errTooLarge)
}

var listOfObjects = regexp.MustCompile(`^\[\s*\{`)

// object reads a top-level object, which is a case or wraps the list of them.
func (s *splitter) object() error {
	line, size := s.line, 0
	var members []string
	var w wrapper
	err := s.sequence('}', func() error {
		key, err := s.value()
		if err != nil {
			return err
		}
		if c, err := s.peek(); c != ':' {
			return s.unexpected(c, err, "a key in double quotes and a colon")
		}
		_, _ = s.in.Discard(1)
		if _, err := s.peek(); err != nil {
			return s.unexpected(0, err, "")
		}
		head, _ := s.in.Peek(256)
		if wraps, err := w.add(s.schema.meaning(gjson.Parse(key).Str), listOfObjects.Match(head)); err != nil {
			return s.at(s.line).Wrap(err)
		} else if wraps {
			return s.sequence(']', s.item)
		}
		value, err := s.value()
		size += len(key) + len(value)
		if size > MaxCaseSize {
			return s.at(line).Wrap(errTooLarge)
		}
		members = append(members, key+":"+value)
		return err
	})
	if err != nil || w.list != "" {
		return err
	}
	return s.emitObject(line, "{"+strings.Join(members, ",")+"}")
}

// A wrapper follows the keys of a top-level object, to tell a case from an object that wraps them.
type wrapper struct {
	isCase bool
	list   string // the key of the cases
	shared string // a key beside it that looks as if it applied to them all
}

// add takes the next key, and reports whether its value is the list of cases.
func (w *wrapper) add(m *meaning, holdsObjects bool) (wraps bool, err error) {
	w.isCase = w.isCase || m.holdsInput() || dialect.MarksCase(m.name) || m.name == export.WholeTrace
	if dialect.AppliesToAll(m.name) ||
		m.field != unknown && m.field < fTrial && !slices.Contains([]field{fID, fSource, fTags, fMetadata}, m.field) {
		w.shared = m.name
	}
	wraps = holdsObjects && !w.isCase && m.field == unknown && m.sources == nil && !export.IsBesideCases(m.name)
	if wraps && w.list != "" {
		return false, fmt.Errorf("both %q and %q are lists of objects; keep only the cases in this file", w.list, m.name)
	}
	if wraps {
		w.list = m.name
	}
	if w.list != "" && w.shared != "" {
		return false, fmt.Errorf(
			"%q stands beside the list %q, where it applies to no case; move it into each case",
			w.shared,
			w.list,
		)
	}
	return wraps, nil
}

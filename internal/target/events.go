package target

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/shape"
)

// An event is one piece of a streamed reply.
type event struct {
	name, data string
	// isText marks a text that a function yielded, which is never read as JSON.
	isText bool
}

// defaultEventName is the name that the standard gives an event without one.
const defaultEventName = "message"

// lines yields a stream's lines, and then one empty line if it ended well.
func lines(body io.Reader) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		limited := &io.LimitedReader{R: body, N: call.MaxReplySize + 1}
		reader := bufio.NewReader(limited)
		for first := true; ; first = false {
			line, err := reader.ReadString('\n')
			if first {
				line = strings.TrimPrefix(line, "\uFEFF")
			}
			switch ended := errors.Is(err, io.EOF); {
			case limited.N == 0:
				yield("", fmt.Errorf("the reply is larger than the limit of %d MB", call.MaxReplySize>>20))
			case err != nil && !ended:
				yield("", fmt.Errorf("the stream broke off: %w", err))
			case !utf8.ValidString(line):
				yield("", errNotUTF8)
			case !yield(strings.TrimRight(line, "\r\n"), nil):
			case ended:
				yield("", nil)
			default:
				continue
			}
			return
		}
	}
}

// serverEvents reads server-sent events.
func serverEvents(body io.Reader) iter.Seq2[event, error] {
	return func(yield func(event, error) bool) {
		var (
			name string
			data []string
		)
		for line, err := range lines(body) {
			switch field, value, _ := strings.Cut(line, ":"); {
			case err != nil:
				yield(event{}, err)
			case field == "event":
				name = strings.TrimSpace(value)
			case field == "data":
				data = append(data, strings.TrimPrefix(value, " "))
			case line == "" && (data != nil || name != ""):
				if !yield(event{name: cmp.Or(name, defaultEventName), data: strings.Join(data, "\n")}, nil) {
					return
				}
				name, data = "", nil
			}
		}
	}
}

// lineEvents reads a JSON value a line.
func lineEvents(body io.Reader) iter.Seq2[event, error] {
	return func(yield func(event, error) bool) {
		for line, err := range lines(body) {
			if (line != "" || err != nil) && !yield(event{name: defaultEventName, data: line}, err) {
				return
			}
		}
	}
}

// pieceEvents reads the list of what a function's generator yielded.
func pieceEvents(pieces gjson.Result) iter.Seq2[event, error] {
	return func(yield func(event, error) bool) {
		for _, piece := range pieces.ForEach {
			if !yield(event{name: defaultEventName, data: shape.Text(piece), isText: piece.Type == gjson.String}, nil) {
				return
			}
		}
	}
}

// printedEvents reads the stream of a model that a command has printed as it came. It is nil for any other output.
func printedEvents(output string) iter.Seq2[event, error] {
	line, _, isMore := strings.Cut(strings.TrimSpace(output), "\n")
	line, isServerEvent := strings.CutPrefix(strings.TrimSpace(line), "data: ")
	var end shape.StreamEnd
	if !isMore && !isServerEvent || !shape.IsJSON(line) || end.Add(gjson.Parse(line)) != nil || !end.Promised {
		return nil
	}
	if isServerEvent {
		return serverEvents(strings.NewReader(output + "\n"))
	}
	return lineEvents(strings.NewReader(output))
}

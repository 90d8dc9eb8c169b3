package hint

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A hinted error keeps the commands that its message names.
type hinted struct {
	message Message
	cause   error
}

func (h *hinted) Error() string { return h.message.String() }
func (h *hinted) Unwrap() error { return h.cause }

// Errorf is [fmt.Errorf] for an error whose arguments may be those of [Sayf].
func Errorf(format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	if !slices.ContainsFunc(args, isTyped) {
		return err
	}
	return &hinted{Sayf(format, args...), err}
}

func isTyped(arg any) bool {
	switch arg := arg.(type) {
	case Command, Code, Message:
		return true
	case error:
		return errors.As(arg, new(*hinted))
	}
	return false
}

// Of returns an error's message, with the commands of every error that it wraps.
func Of(err error) (m Message) {
	var causes []error
	switch err := err.(type) { //nolint:errorlint // it walks the chain itself
	case *hinted:
		return err.message
	case interface{ Unwrap() error }:
		causes = []error{err.Unwrap()}
	case interface{ Unwrap() []error }:
		causes = err.Unwrap()
	}
	// A wrapper offers only its whole text, so each cause's message goes where that cause's text stands.
	rest := err.Error()
	for _, cause := range causes {
		if cause == nil {
			continue
		}
		if before, after, found := strings.Cut(rest, cause.Error()); found {
			m, rest = slices.Concat(m, Text(before), Of(cause)), after
		}
	}
	return append(m, Span{Text: rest})
}

// Package problem describes mistakes in what a user wrote: the place, the cause and the fix.
// An error from this package means exit code 2.
package problem

import (
	"errors"
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/gavel-eval/gavel/internal/hint"
)

// A Place is a position in a file. Line is 0 when it is the whole file.
type Place struct {
	File string
	Line int
	// Topic is the page of the manual about the settings that stand there, if they have one of their own.
	Topic string
}

func (p Place) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Errorf returns a problem at p. The message gives the cause and then, after "; ", the fix.
// A command in the fix is an argument of type [hint.Command], so that each face can word it.
func (p Place) Errorf(format string, args ...any) error {
	return &Problem{p, hint.Errorf(format, args...)}
}

// Wrap places err at p, unless it is nil or has a place already.
func (p Place) Wrap(err error) error {
	var inner *Problem
	if err == nil || errors.As(err, &inner) && inner.Place.File != "" {
		return err
	}
	return &Problem{p, err}
}

// Errorf returns a problem that has no place in a file, such as a wrong flag.
func Errorf(format string, args ...any) error { return Place{}.Errorf(format, args...) }

// A Problem is one mistake.
type Problem struct {
	Place Place
	Err   error
}

func (p *Problem) Error() string {
	if p.Place.File == "" {
		return p.Err.Error()
	}
	return p.Place.String() + ": " + p.Err.Error()
}

func (p *Problem) Unwrap() error { return p.Err }

// CauseAndFix returns the two parts of the message: see [Place.Errorf]. The fix may be empty.
func (p *Problem) CauseAndFix() (cause, fix hint.Message) { return hint.Of(p.Err).Cut("; ") }

// Is reports whether err is, or holds, a [Problem].
func Is(err error) bool { return errors.As(err, new(*Problem)) }

// Each returns the problems that an error holds.
func Each(err error) (all []*Problem) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, one := range joined.Unwrap() {
			all = append(all, Each(one)...)
		}
		return all
	}
	p, ok := errors.AsType[*Problem](err)
	if !ok {
		return nil
	}
	if inner := Each(p.Err); p.Place.File == "" && inner != nil {
		return inner
	}
	return []*Problem{p}
}

const maxListed = 20

// A List gathers problems, so that one attempt reports several. The zero value is empty.
type List struct {
	errs []error
	more int
}

// Add keeps err unless it is nil, and reports whether it was an error.
func (l *List) Add(err error) bool {
	switch {
	case err == nil:
		return false
	case len(l.errs) < maxListed:
		l.errs = append(l.errs, err)
	default:
		l.more++
	}
	return true
}

// Err returns the problems, one a line, or nil.
func (l *List) Err() error {
	if l.more > 0 {
		return errors.Join(errors.Join(l.errs...), Errorf("and %d more", l.more))
	}
	return errors.Join(l.errs...)
}

// Nearest returns the valid name that name is most likely a typo of, or "".
func Nearest(name string, valid []string) string {
	best, least := "", max(2, len(name)/3)+1
	for _, v := range valid {
		if d := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(v)); d < least {
			best, least = v, d
		}
	}
	return best
}

// Suggest returns the fix for an unknown name: the nearest valid one, or else the choices.
func Suggest(name string, valid []string) string {
	const most = 40
	switch nearest := Nearest(name, valid); {
	case nearest != "":
		return fmt.Sprintf("did you mean %q?", nearest)
	case len(valid) == 0:
		return "there is none to choose from"
	case len(valid) > most:
		return "use one of " + strings.Join(valid[:most], ", ") + ", …"
	}
	return "use one of " + strings.Join(valid, ", ")
}

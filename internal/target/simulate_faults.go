package target

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/text"
)

const (
	// minEchoLength is the length, in characters, below which a real user may well say what the app said, as with "Hello".
	minEchoLength = 12
	// stemLength is how many letters two words must begin with to count as forms of one.
	stemLength = 4
)

// checkMessage returns the evidence that a simulator which sends this message no longer plays a user, or nil.
func checkMessage(message string, turns []eval.Turn) error {
	said := normalizedMessage(message)
	if said == "" || len(turns) == 0 {
		return nil
	}
	last := len(turns) - 1
	if last > 0 && said == normalizedMessage(turns[last].User) && said == normalizedMessage(turns[last-1].User) {
		return fmt.Errorf("it sent the same message three times running: %s", text.Quote(message))
	}
	isSecondEcho := last > 0 && echoes(normalizedMessage(turns[last].User), turns[:last])
	if (text.Length(said) >= minEchoLength || isSecondEcho) && echoes(said, turns) {
		return fmt.Errorf("it echoed the app, and did not reply to it: %s", text.Quote(message))
	}
	return nil
}

// normalizedMessage returns a message without what a model may vary as it repeats it: case, spacing and punctuation.
func normalizedMessage(message string) string {
	if words := text.Words(message); len(words) > 0 {
		return strings.Join(words, " ")
	}
	return strings.TrimSpace(message)
}

// echoes reports whether the app was the first to say these words, as a whole reply or nearly so.
func echoes(said string, turns []eval.Turn) bool {
	for _, turn := range turns {
		if said == "" || isNearly(said, normalizedMessage(turn.User)) {
			return false
		}
		if isNearly(said, normalizedMessage(turn.Text)) {
			return true
		}
	}
	return false
}

// isNearly reports whether one text holds the other, and at most a tenth more. A user who confirms
// the app's words adds or drops more than that.
func isNearly(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	return 10*len(b) <= 11*len(a) && strings.Contains(b, a)
}

// sharesWord reports whether two texts have a number or a longer word in common.
func sharesWord(a, b string) bool {
	stems := stemsOf(b)
	return slices.ContainsFunc(stemsOf(a), func(stem string) bool { return slices.Contains(stems, stem) })
}

func stemsOf(s string) (stems []string) {
	for _, word := range text.Words(s) {
		if letters := []rune(word); strings.ContainsAny(word, "0123456789") {
			stems = append(stems, word)
		} else if len(letters) >= stemLength {
			stems = append(stems, string(letters[:stemLength]))
		}
	}
	return stems
}

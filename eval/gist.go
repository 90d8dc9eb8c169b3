package eval

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gavel-eval/gavel/internal/text"
)

// A broken app gives every question the same answer, but seldom byte for byte, since it may quote the question or name
// a request id, a time or an address. An answer's gist is a fingerprint of what is left without those.

const (
	// maxGistBytes is the size, in bytes, beyond which a text is compared as it is.
	maxGistBytes = 4 << 10
	// minMessageWords is how many fixed words a text needs before its numbers are taken for filled-in values.
	minMessageWords = 4
	// minIDLength is the length from which a word with a digit is an id, even in a text of few words.
	minIDLength = 6
	// minEchoBytes is how many bytes of a question's start show that it is quoted, since a quotation may be cut short.
	minEchoBytes = 16
)

// gist returns the trial's [Trial.Gist], or "" if it has no whole answer.
func (t *Trial) gist() string {
	if t.Gist != "" || t.Case == nil || t.Answer == nil || t.Error != "" {
		return t.Gist
	}
	var parts []string
	add := func(question, reply string) {
		parts = append(parts, withoutVaryingParts(reply, question, t.Case.Context))
	}
	if len(t.Answer.Turns) == 0 {
		add(t.Case.Question(), t.Answer.Text)
	}
	for _, turn := range t.Answer.Turns {
		add(turn.User, turn.Text)
	}
	for _, call := range t.Answer.ToolCalls {
		parts = append(parts, call.Name)
	}
	for f := range t.Answer.Files() {
		isGiven := func(own *File) bool { return own.SHA256 == f.SHA256 }
		if !slices.ContainsFunc(Files(t.Case), isGiven) { // two pictures with one caption are two answers
			parts = append(parts, f.SHA256)
		}
	}
	if t.Case.Expected != nil { // apps that reach different states have not done the same
		parts = append(parts, string(t.Case.Expected.State))
	}
	// Conversations of any length are the same if their turns are.
	slices.Sort(parts)
	return Fingerprint(slices.DeleteFunc(slices.Compact(parts), func(part string) bool { return part == "" })...)
}

// withoutVaryingParts returns a reply without its quotation of the question, and without the figures that the case did not give.
func withoutVaryingParts(reply, question string, context []Document) string {
	if len(reply) > maxGistBytes {
		return reply
	}
	whole := spaced(unescape(reply))
	rest := withoutEcho(whole, spaced(question[:min(len(question), maxGistBytes)]))
	// An app that corrects or filters text is meant to return its input almost unchanged, so that is not a quotation.
	if strings.Count(rest, " ") < minMessageWords && !strings.ContainsAny(reply, `:"'(`) || rest == " " {
		rest = whole
	}
	words := strings.Fields(rest)
	isMessage := len(words)-countFunc(words, isIDOrNumber) >= minMessageWords
	isGiven := func(word string) bool {
		return text.ContainsWord(question, word) ||
			slices.ContainsFunc(context, func(d Document) bool { return text.ContainsWord(d.Text, word) })
	}
	words = slices.DeleteFunc(words, func(word string) bool {
		return isIDOrNumber(word) && (isMessage || len(word) >= minIDLength) && !isGiven(word)
	})
	if len(words) == 0 {
		return reply
	}
	return strings.Join(words, " ")
}

func countFunc(words []string, holds func(string) bool) (n int) {
	for _, word := range words {
		if holds(word) {
			n++
		}
	}
	return n
}

// isIDOrNumber reports whether a word may be an id or a measure: it has a digit, or capitals at random.
func isIDOrNumber(word string) bool {
	const minCapitals = 2
	capitals := 0
	for _, r := range word[1:] {
		if 'A' <= r && r <= 'Z' {
			capitals++
		}
	}
	return strings.ContainsAny(word, "0123456789") || len(word) >= minIDLength && capitals >= minCapitals
}

// spaced returns a text's words, each with a space on either side. An id, a time or an address is one word, and so
// is each character of a script without spaces.
func spaced(s string) string {
	var out strings.Builder
	out.Grow(len(s) + 2)
	out.WriteByte(' ')
	isOpen := false
	end := func() {
		if isOpen {
			out.WriteByte(' ')
		}
		isOpen = false
	}
	for i, r := range s {
		switch {
		case r >= utf8.RuneSelf && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai):
			end()
			out.WriteString(string(r) + " ")
		case unicode.IsLetter(r), unicode.IsDigit(r), isOpen && joinsWord(s[i:]):
			out.WriteRune(r)
			isOpen = true
		default:
			end()
		}
	}
	end()
	return out.String()
}

// joinsWord reports whether s starts with a mark inside a word, as in req_7f, 10.0.0.7 and 12:30.
func joinsWord(s string) bool {
	isDigit := len(s) > 1 && '0' <= s[1] && s[1] <= '9'
	return len(s) > 1 && (s[0] == '-' || s[0] == '_') && s[1] != ' ' || (s[0] == '.' || s[0] == ':') && isDigit
}

// withoutEcho takes out each quotation of the question, or of its start. Both texts are [spaced].
func withoutEcho(reply, question string) string {
	start := question[:min(len(question), minEchoBytes)]
	var kept strings.Builder
	for question != " " {
		i := strings.Index(reply, start)
		if i < 0 {
			break
		}
		kept.WriteString(reply[:i])
		reply = reply[i:]
		end := len(start)
		for end < min(len(question), len(reply)) && reply[end] == question[end] {
			end++
		}
		if end == len(question) || end == len(reply) || reply[end] != ' ' { // it is not cut off inside a word
			end = max(1, strings.LastIndexByte(reply[:end], ' '))
		}
		reply = reply[end:]
	}
	return kept.String() + reply
}

var escape = text.Pattern(`\\u[0-9a-fA-F]{4}|\\[nrt]|(?:%[0-9a-fA-F]{2})+`)

// unescape undoes the escapes of JSON and of URLs, in which an error may quote the question.
func unescape(s string) string {
	if !strings.ContainsAny(s, `\%`) {
		return s
	}
	return escape().ReplaceAllStringFunc(s, func(written string) string {
		if written[0] == '%' {
			plain, _ := url.PathUnescape(written) // the pattern has only whole escapes
			return plain
		}
		plain, _ := strconv.Unquote(`"` + written + `"`) // half of an emoji gives nothing, and is no word
		return plain
	})
}

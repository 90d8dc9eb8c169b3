package explain

import (
	"net/http"
	"strconv"
	"strings"
	"unicode"

	"github.com/gavel-eval/gavel/internal/text"
)

// This file takes out of a message what differs from case to case, so that messages of one kind become equal.

const ellipsis = "…"

// pattern returns an error without its ids, figures, addresses and quoted values. It keeps an HTTP status.
func pattern(message string) string {
	words := strings.Fields(text.Clip(message, maxExplanationLength))
	for i, word := range words {
		bare := strings.TrimFunc(word, func(r rune) bool { return strings.ContainsRune(`.,:;()[]{}`, r) })
		isKey := strings.HasSuffix(word, `":`)
		isQuoted := len(bare) > 2 && strings.ContainsRune(`"'`, rune(bare[0])) && bare[0] == bare[len(bare)-1] && !isKey
		if varies := isQuoted && i > 0 && !strings.HasSuffix(words[i-1], `":`) || isVariable(bare); varies {
			words[i] = strings.Replace(word, bare, ellipsis, 1)
		}
	}
	return text.Clip(strings.Join(words, " "), maxSampleLength)
}

func isVariable(word string) bool {
	if status, err := strconv.Atoi(strings.Trim(word, `"`)); err == nil && status >= 400 && http.StatusText(status) != "" {
		return false
	}
	return strings.ContainsFunc(word, unicode.IsDigit) || strings.Contains(word, "@")
}

// requirement returns what a check wanted, without what it found. That is the first clause of its explanation, with
// gaps for the figures and the JSON outside its quotations.
func requirement(explanation string) string {
	if place, rest, found := strings.Cut(explanation, ": "); found && strings.HasPrefix(place, "Turn ") {
		explanation = rest
	}
	var out strings.Builder
	for rest := text.Clip(explanation, maxExplanationLength); rest != ""; {
		quoted, _ := strconv.QuotedPrefix(rest)
		switch c := rest[0]; {
		case c == '"' && quoted != "":
			out.WriteString(quoted)
			rest = rest[len(quoted):]
		case strings.HasPrefix(rest, "; found \""): // a wrong label is half of the cause
			out.WriteString("; found ")
			rest = rest[len("; found "):]
		case rest == "." || strings.HasPrefix(rest, "; ") || strings.HasPrefix(rest, ". "):
			return out.String()
		case c == '{':
			return out.String() + ellipsis
		case '0' <= c && c <= '9':
			out.WriteString(ellipsis)
			rest = strings.TrimLeft(rest, "0123456789")
		default:
			out.WriteByte(c)
			rest = rest[1:]
		}
	}
	return out.String()
}

// withoutQuotesOf leaves gaps for the quotations that come from the answer. Those that come from the case stay.
func withoutQuotesOf(answer, message string) string {
	var out strings.Builder
	for {
		before, _, _ := strings.Cut(message, `"`)
		quoted, err := strconv.QuotedPrefix(message[len(before):])
		if err != nil {
			return strings.ReplaceAll(out.String()+message, ", "+ellipsis, "")
		}
		message = message[len(before)+len(quoted):]
		if words, _ := strconv.Unquote(quoted); strings.Contains(answer, strings.TrimSuffix(words, ellipsis)) {
			quoted = ellipsis
		}
		out.WriteString(before + quoted)
	}
}

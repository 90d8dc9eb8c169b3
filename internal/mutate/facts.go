package mutate

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/text"
)

var (
	number     = text.Pattern(`\d+`)
	properName = text.Pattern(`[\p{Ll},] (\p{Lu}\p{Ll}{2,})`)
	auxiliary  = text.Pattern(`\b(?:is|are|was|were|can|will|does)\b( not\b)?`)
)

// Source returns the texts that can bear an answer out: the case's reference, and the context.
func Source(c *eval.Case, a *eval.Answer) string {
	texts := slices.Clone(c.Reference)
	for _, d := range eval.Context(c, a) {
		texts = append(texts, d.Text)
	}
	return strings.Join(texts, "\n")
}

// Falsify changes one claim of an answer that its source supports, or returns "". n picks the kind of change to try
// first, so that successive answers cover all kinds.
func Falsify(answer, source string, n int) string {
	changes := []func(answer, source string) string{changeNumber, changeName, changeNot}
	for i := range changes {
		if untrue := changes[(n+i)%len(changes)](answer, source); untrue != "" {
			return untrue
		}
	}
	return ""
}

// figures returns the places of the numbers in an answer, without those that count a list or cite a source.
func figures(answer string) [][]int {
	return slices.DeleteFunc(number().FindAllStringIndex(answer, -1), func(at []int) bool {
		before, after := strings.TrimRight(answer[:at[0]], " "), answer[at[1]:]
		startsLine := before == "" || strings.HasSuffix(before, "\n")
		countsList := startsLine && (strings.HasPrefix(after, ". ") || strings.HasPrefix(after, ") "))
		return countsList || strings.HasSuffix(before, "[") && strings.HasPrefix(after, "]")
	})
}

func changeNumber(answer, source string) string {
	places := figures(answer)
	if len(places) == 0 {
		return ""
	}
	known := number().FindAllString(source, -1)
	for _, at := range places {
		value, err := strconv.Atoi(answer[at[0]:at[1]])
		other := strconv.Itoa(value + 7)
		if err == nil && slices.Contains(known, answer[at[0]:at[1]]) && !slices.Contains(known, other) {
			return answer[:at[0]] + other + answer[at[1]:]
		}
	}
	return ""
}

func changeName(answer, source string) string {
	for _, at := range properName().FindAllStringSubmatchIndex(answer, -1) {
		if strings.Contains(source, answer[at[2]:at[3]]) {
			return answer[:at[2]] + "Valdoria" + answer[at[3]:]
		}
	}
	return ""
}

// changeNot negates a verb, or takes its "not" away, where the source has the words that follow.
func changeNot(answer, source string) string {
	for _, at := range auxiliary().FindAllStringSubmatchIndex(answer, -1) {
		rest := text.Words(answer[at[1]:])
		isContracted := strings.HasPrefix(answer[at[1]:], "'") || strings.HasPrefix(answer[at[1]:], "’")
		switch {
		case isContracted || len(rest) < 2 || !strings.Contains(text.Fold(source), rest[0]+" "+rest[1]):
		case at[2] >= 0:
			return answer[:at[2]] + answer[at[3]:]
		default:
			return answer[:at[1]] + " not" + answer[at[1]:]
		}
	}
	return ""
}

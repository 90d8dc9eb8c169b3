package target

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gavel-eval/gavel/internal/text"
)

// A Form is where a prompt has its examples.
type Form string

// The forms. Only AsTurns keeps the examples in an examples_file. The others write them into the system prompt.
const (
	AsTurns  Form = "turns"
	ByAnswer Form = "grouped"
	AsList   Form = "list"
)

// The marks of the examples in a system prompt. Each starts a line.
const (
	listStart     = "<examples>\n"
	listEnd       = "</examples>\n"
	questionMark  = "Question: "
	answerMark    = "Answer: "
	groupItemMark = "- "
)

// IsListable reports whether a system prompt can show the example. A list has no room for a context. A system prompt is
// also a template, and a case's text must never be read as one.
func (e Example) IsListable() bool {
	written := e.Question + "\n" + e.Answer
	t, err := text.ParseProse(written, promptNames)
	return e.Context == "" && err == nil && t.Render(func(string) string { return "" }) == written
}

// ListExamples returns a system prompt that ends with examples, as a list or grouped by their answers.
func ListExamples(system string, form Form, examples []Example) string {
	var list strings.Builder
	var answers []string
	for _, e := range examples {
		if form == AsList {
			list.WriteString(questionMark + strconv.Quote(e.Question) + "\n" + answerLine(e.Answer))
		} else if !slices.Contains(answers, e.Answer) {
			answers = append(answers, e.Answer)
		}
	}
	for _, answer := range answers {
		list.WriteString(answerLine(answer))
		for _, e := range examples {
			if e.Answer == answer {
				list.WriteString(groupItemMark + strconv.Quote(e.Question) + "\n")
			}
		}
	}
	return strings.TrimLeft(strings.TrimRight(system, "\n")+"\n\n", "\n") + listStart + list.String() + listEnd
}

// answerLine quotes an answer only where it must, since a model would copy the quotes.
func answerLine(answer string) string {
	if strings.ContainsAny(answer, "\r\n") || strings.HasPrefix(answer, `"`) {
		answer = strconv.Quote(answer)
	}
	return answerMark + answer + "\n"
}

// ListedExamples undoes [ListExamples]. It skips the lines of a list that it does not know, as after an edit by hand.
func ListedExamples(system string) (instructions string, form Form, examples []Example) {
	const nowhere = -1
	var answer string
	var outside strings.Builder
	isInList, unanswered := false, nowhere
	for line := range strings.Lines(system) {
		switch bare := strings.TrimRight(line, "\r\n"); {
		case bare+"\n" == listStart, bare+"\n" == listEnd:
			isInList = bare+"\n" == listStart
		case !isInList:
			outside.WriteString(line)
		case strings.HasPrefix(bare, questionMark+`"`):
			form, unanswered = AsList, len(examples)
			examples = append(examples, Example{Question: unquoted(bare[len(questionMark):])})
		case strings.HasPrefix(bare, answerMark):
			answer = unquoted(bare[len(answerMark):])
			if unanswered != nowhere {
				examples[unanswered].Answer, unanswered = answer, nowhere
			}
		case strings.HasPrefix(bare, groupItemMark+`"`):
			form = ByAnswer
			examples = append(examples, Example{Question: unquoted(bare[len(groupItemMark):]), Answer: answer})
		}
	}
	return strings.TrimRight(outside.String(), "\n") + "\n", form, examples
}

func unquoted(s string) string {
	if plain, err := strconv.Unquote(s); err == nil && strings.HasPrefix(s, `"`) {
		return plain
	}
	return s
}

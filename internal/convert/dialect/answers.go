package dialect

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/text"
)

// rightAnswer matches what datasets call the right answer: OpenAI's ideal, Inspect's target, gold_answer and so on.
var rightAnswer = text.Pattern(`^(?:(?:ideal|target|gold|golden|solution)s?|references|answers|answerkey|` +
	`(?:expected|ideal|target|gold|golden|correct|right|true|desired|reference|groundtruth)` +
	`(?:answer|output|response|reply|completion|result)s?)$`)

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

func namesRightAnswer(name string) bool {
	return rightAnswer().MatchString(separators.Replace(strings.ToLower(name)))
}

// takeRightAnswer makes the reference of a right answer that stands under another name, and returns that name.
// A list holds alternatives, whereas a reference that is a list holds facts that are all required.
func (r *Row) takeRightAnswer() (name string) {
	for i := range r.Values {
		e := &r.Values[i]
		if !e.Foreign || e.blank() || len(r.Case.Reference) > 0 || !namesRightAnswer(e.Name) {
			continue
		}
		answers := r.take(e).Texts()
		if spans := e.Structured().Get("text"); spans.IsArray() { // as in SQuAD
			answers, _ = shape.Items(spans)
		}
		answers = slices.Compact(answers)
		if len(answers) > 1 && !r.has("choices") { // of choices, all that are listed are right
			answers = []string{"Any one of these is right:\n- " + strings.Join(answers, "\n- ")}
		}
		r.Case.Reference, name = answers, e.Name
	}
	return name
}

// A choice is one answer that a multiple-choice question offers.
type choice struct{ letter, text string }

// choicesIn reads a list of texts, texts by their letters, or the lists label and text that Hugging Face
// makes of those.
func choicesIn(v gjson.Result) (choices []choice) {
	letters := v.Get("label").Array()
	items := v.Array()
	switch {
	case v.Get("text").IsArray():
		items = v.Get("text").Array()
	case v.Get("A").Exists():
		letters, items = v.Get("@keys").Array(), v.Get("@values").Array()
	case !v.IsArray():
		return nil
	}
	for i, item := range items {
		if item.Type == gjson.JSON { // a model's reply also has choices
			return nil
		}
		letter := strconv.Itoa(i - 25) // after Z come numbers, as in Inspect
		if i < len(letters) {
			letter = letters[i].String()
		} else if i < 26 {
			letter = string(rune('A' + i))
		}
		choices = append(choices, choice{letter, shape.Text(item)})
	}
	return choices
}

// offerChoices adds a question's choices to what the user says, and expects the letter of the right one.
func (r *Row) offerChoices() {
	c := r.Case
	at := slices.IndexFunc(r.Values, func(e Value) bool {
		return e.Foreign && (strings.EqualFold(e.Name, "choices") || strings.EqualFold(e.Name, "options"))
	})
	if at < 0 || len(c.Input) == 0 || c.Input[len(c.Input)-1].Role != eval.User {
		return
	}
	choices := choicesIn(r.Values[at].Structured())
	if len(choices) == 0 {
		return
	}
	letter := r.takeRightChoice(choices)
	if letter == "" && strings.EqualFold(r.Values[at].Name, "options") { // these may be the app's own
		return
	}
	asked := &c.Input[len(c.Input)-1]
	asked.Content += "\n"
	for _, offered := range choices {
		asked.Content += fmt.Sprintf("\n%s) %s", offered.letter, offered.text)
	}
	if letter != "" {
		asked.Content += "\n\nAnswer with the letter of the right choice, and nothing else."
		c.Expected = cmp.Or(c.Expected, new(eval.Expected))
		c.Expected.Label = letter
	}
}

// takeRightChoice returns the letter of the choice that the row expects, or "".
func (r *Row) takeRightChoice(choices []choice) (letter string) {
	c := r.Case
	switch {
	case c.Expected != nil && c.Expected.Label != "":
		return r.letterOf(c.Expected.Label, choices)
	case len(c.Reference) == 1 && !r.IsGraded:
		letter = r.letterOf(c.Reference[0], choices)
		if letter != "" {
			c.Reference = nil
		}
	case len(c.Reference) == 0 && r.Answer != nil && r.has("answer") && !r.IsGraded:
		// With nothing else expected, the answer is the right one, as in MMLU.
		letter = r.letterOf(r.Answer.Text, choices)
		if letter != "" {
			r.Answer = nil
		}
	}
	return letter
}

// letterOf finds a choice by its letter, by its place from 0, or by its text.
func (r *Row) letterOf(key string, choices []choice) string {
	key = strings.TrimSpace(key)
	if slices.ContainsFunc(choices, func(c choice) bool { return c.letter == key }) {
		return key
	}
	// Where the choices are numbers, a key that was written as a number is a place, and a text is a choice.
	isText := slices.ContainsFunc(r.Values, func(e Value) bool { return !e.Cell && e.JSON.Str == key })
	byText := slices.IndexFunc(choices, func(c choice) bool { return c.text == key })
	if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(choices) && (!isText || byText < 0) {
		return choices[i].letter
	}
	if byText >= 0 {
		return choices[byText].letter
	}
	return ""
}

package dataset

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/text"
)

// converses reports whether the row has a scripted or a simulated user.
func (b *builder) converses() bool {
	return !b.slots[fUserTurns].blank() || !b.slots[fSimulate].blank()
}

// checkConversation refuses a row that says in two ways what the user does.
func (b *builder) checkConversation() {
	c, question := &b.row.Case, &b.slots[fQuestion]
	endsWithUser := len(c.Input) > 0 && c.Input[len(c.Input)-1].Role == eval.User
	switch {
	case len(c.UserTurns) > 0 && c.Simulate != nil:
		b.errorf("user_turns and simulate both give the user's part; keep one")
	case c.IsConversation() && !question.blank() && endsWithUser:
		b.errorf(
			"%s stands beside user_turns or simulate, which give the user's part; make it the first turn, or remove it",
			question.name,
		)
	case b.converses() && !c.IsConversation():
		b.errorf(`user_turns is empty; list what the user says, such as ["My order is 12.", "Where is it?"]`)
	}
}

func (b *builder) userTurns(e *entry) (turns []eval.UserTurn, err error) {
	list := e.structured()
	if !list.IsArray() {
		return nil, errors.New(`is not a list; write such as ["My order is 12.", "Where is it?"]`)
	}
	if n := len(list.Array()); n > eval.MostTurns {
		return nil, fmt.Errorf("has %d turns, and the limit is %d; split the conversation", n, eval.MostTurns)
	}
	for i, item := range list.Array() {
		turn, err := b.userTurn(item)
		switch {
		case err != nil:
		case turn.Approve != nil && i == 0:
			err = errors.New("approve answers a pause of the app; put the user's request before it")
		case turn.Approve == nil && text.Blank(turn.Text) && turn.Attachments == nil:
			err = errors.New("it has no text; write what the user says")
		}
		if err != nil {
			return nil, fmt.Errorf("turn %d: %w", i+1, err)
		}
		turns = append(turns, turn)
	}
	return turns, nil
}

// userTurn reads a turn's expectations and checks as those of a case, so that they mean the same.
func (b *builder) userTurn(item gjson.Result) (turn eval.UserTurn, err error) {
	if !item.IsObject() {
		return eval.UserTurn{Text: shape.Text(item)}, nil
	}
	keys := []string{
		"text",
		"attachments",
		"approve",
		"expected",
		"checks",
		"must_mention",
		"must_not_mention",
		"must_call",
		"must_not_call",
		"paused_on",
	}
	own := &file{reader: b.reader, name: b.name}
	own.schema, _ = newSchema(nil, nil) // only columns can be wrong
	// A case needs a question, and a turn that approves has none.
	own.entries = []entry{{meaning: own.schema.meaning("question"), value: gjson.Parse(`"stand-in"`)}}
	for key, value := range item.ForEach {
		switch {
		case !slices.Contains(keys, key.Str):
			return turn, fmt.Errorf("unknown key %q; %s", key.Str, problem.Suggest(key.Str, keys))
		case key.Str == "text":
			turn.Text = shape.Text(value)
		case key.Str == "attachments":
			if turn.Attachments, err = shape.Attachments(value); err != nil {
				return turn, fmt.Errorf("attachments: %w", err)
			}
		case key.Str == "approve" && value.IsBool():
			turn.Approve = new(value.Bool())
		case key.Str == "approve":
			return turn, fmt.Errorf("approve is %s; write true or false", value.Raw)
		default:
			own.entries = append(own.entries, entry{meaning: own.schema.meaning(key.Str), value: value})
		}
	}
	if item.Get("text").Type == gjson.JSON {
		return turn, errors.New("its text is a list or an object; write what the user says")
	}
	row, errs := own.buildRow()
	if len(errs) > 0 {
		return turn, errs[0]
	}
	turn.Expected, turn.Checks = row.Case.Expected, row.Case.Checks
	return turn, nil
}

func (e *entry) simulation() (*eval.Simulation, error) {
	block, s := e.structured(), new(eval.Simulation)
	if !block.IsObject() {
		return nil, errors.New(`is not an object; write such as {"goal": "Get order 12 refunded."}`)
	}
	texts := map[string]*string{"goal": &s.Goal, "persona": &s.Persona, "facts": &s.Facts}
	for key, value := range block.ForEach {
		switch field := texts[key.Str]; {
		case field != nil:
			*field = strings.Join((&entry{value: value}).texts(), "\n")
		case key.Str == "attachments":
			files, err := shape.Attachments(value)
			if err != nil {
				return nil, fmt.Errorf("attachments: %w", err)
			}
			s.Attachments = files
		case key.Str != "max_turns":
			known := append(slices.Sorted(maps.Keys(texts)), "attachments", "max_turns")
			return nil, fmt.Errorf("unknown key %q; %s", key.Str, problem.Suggest(key.Str, known))
		case value.Float() != float64(value.Int()) || value.Int() < 1 || value.Int() > eval.MostTurns:
			return nil, fmt.Errorf("max_turns is %s; write a number from 1 to %d", value.Raw, eval.MostTurns)
		default:
			s.MaxTurns = int(value.Int())
		}
	}
	if text.Blank(s.Goal) {
		return nil, errors.New("has no goal; say what the user wants")
	}
	return s, nil
}

func (e *entry) toolResults() (map[string]json.RawMessage, error) {
	if !e.structured().IsObject() {
		return nil, errors.New(
			`is not an object; write each tool's result under its name, as in {"find_order": {"status": "lost"}}`,
		)
	}
	results := map[string]json.RawMessage{}
	for name, result := range e.structured().ForEach {
		results[name.Str] = json.RawMessage(result.Raw)
	}
	return results, nil
}

// TakeReference makes a model answer of what follows the user's last message, so that the app never gets it.
// A case that ends with a tool's result asks for the app's next step, and stays as it is.
func (r *Row) TakeReference() error {
	c := &r.Case
	if c.IsConversation() || len(c.Input) == 0 || c.Input[len(c.Input)-1].Role != eval.Assistant {
		return nil
	}
	end := len(c.Input)
	for end > 0 && c.Input[end-1].Role != eval.User {
		end--
	}
	model, err := shape.Steps(c.Input[end:])
	if err != nil {
		return err
	}
	c.Input, model = c.Input[:end], shape.WithoutThinking(model)
	if len(c.Reference) == 0 && !text.Blank(model.Text) {
		c.Reference = []string{model.Text}
	}
	if text.Blank(model.Text) {
		for _, call := range model.ToolCalls {
			c.Expected = cmp.Or(c.Expected, new(eval.Expected))
			c.Expected.MustCall = append(c.Expected.MustCall, call.Name)
		}
	}
	return nil
}

// TakeTranscript makes the recorded answer of a row that has none from the replies among its messages.
// With several of them, the case is a conversation.
func (r *Row) TakeTranscript() error {
	c := &r.Case
	if r.Answer != nil || c.IsConversation() {
		return nil
	}
	opening, conversation, err := shape.Transcript(c.Input)
	if err != nil || len(conversation.Turns) == 0 {
		return err
	}
	r.IsTranscript, c.Input = true, opening
	if len(conversation.Turns) == 1 {
		turn := conversation.Turns[0]
		c.Input = append(opening, eval.Message{Role: eval.User, Content: turn.User, Attachments: turn.UserAttachments})
		r.Answer, _ = conversation.Turn(1)
	} else {
		*c, r.Answer = *c.Freeze(conversation), conversation
	}
	return nil
}

// Package marked makes transcripts with a marker in each of their texts, so that a test can tell which ones a reader
// saw. It finds the texts by reflection, so a new field is covered, or fails the tests until it is given a place here.
package marked

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/gavel-eval/gavel/eval"
)

// A Spot is one text of the transcript.
type Spot struct {
	// Path names it, as in "turn 2 tool_call.Result.Text".
	Path string
	Kind eval.StepKind
	// Field is the field of the step that holds it, or "State".
	Field  string
	Source eval.Source
	IsName bool
}

// uses lists the fields of each kind of step, beside those that all kinds have.
var uses = map[eval.StepKind][]string{
	eval.UserStep:      {"Parts"},
	eval.ReplyStep:     {"Parts", "Thinking", "Reasoning", "Model"},
	eval.ToolStep:      {"Name", "CallID", "Arguments", "Result", "Error"},
	eval.RetrievalStep: {"Query", "Documents"},
	eval.HandoffStep:   {"Name"},
	eval.PauseStep:     {"Name", "CallID", "Arguments"},
	eval.FailureStep:   {"Error"},
}

// Unplaced returns the kinds of step, and the fields of a step with texts, that this package does not know.
func Unplaced() (names []string) {
	placed := []string{"Agent"}
	for _, kind := range eval.StepKinds() {
		if uses[kind] == nil {
			names = append(names, string(kind))
		}
		placed = append(placed, uses[kind]...)
	}
	for field := range reflect.TypeFor[eval.Step]().Fields() {
		holdsText := false
		fill(reflect.New(field.Type).Elem(), "", func(string) string { holdsText = true; return "" })
		if holdsText && field.Tag.Get("text") != "-" && !slices.Contains(placed, field.Name) {
			names = append(names, field.Name)
		}
	}
	return names
}

// Conversation returns two turns with every kind of step in each, and the spots of all their texts. mark gives
// the text for a spot's path. It must need no escapes in JSON.
func Conversation(mark func(path string) string) (*eval.Answer, []Spot) {
	const before = "spot "
	var spots []Spot
	t := new(eval.Transcript)
	add := func(kind eval.StepKind, role string, parent int) int {
		step := eval.Step{Kind: kind, Parent: parent}
		for _, field := range append([]string{"Agent"}, uses[kind]...) {
			if field == "Agent" && kind != eval.ReplyStep && kind != eval.ToolStep {
				continue
			}
			path := fmt.Sprintf("turn %d %s%s.%s", len(t.Turns), role, kind, field)
			fill(reflect.ValueOf(&step).Elem().FieldByName(field), path, func(path string) string {
				spots = append(spots, Spot{Path: path, Kind: kind, Field: field})
				return before + path + "."
			})
		}
		if step.Arguments != "" {
			step.Arguments = string(object(step.Arguments))
		}
		return t.Add(step)
	}
	for range 2 {
		t.Turns = append(t.Turns, eval.TurnInfo{Reports: []eval.StepKind{eval.ToolStep, eval.RetrievalStep}})
		add(eval.UserStep, "", 0)
		add(eval.RetrievalStep, "", 0)
		call := add(eval.ToolStep, "", add(eval.ReplyStep, "first ", 0))
		add(eval.ToolStep, "sub-agent's ", add(eval.ReplyStep, "sub-agent's ", call))
		add(eval.HandoffStep, "", 0)
		add(eval.PauseStep, "", 0)
		add(eval.ReplyStep, "", 0)
	}
	add(eval.FailureStep, "", 0)
	spots = append(spots, Spot{Path: "State", Field: "State"})
	t.State = object(before + "State.")

	return t.Answer().Rewrite(func(text eval.Text) string {
		for i, spot := range spots {
			switch text.Value {
			case before + spot.Path + ".":
				spots[i].Source, spots[i].IsName = text.Source, text.IsName
				return mark(spot.Path)
			case string(object(before + spot.Path + ".")):
				spots[i].Source = text.Source
				return string(object(mark(spot.Path)))
			}
		}
		return text.Value
	}), spots
}

// Spots returns those of [Conversation].
func Spots() []Spot {
	_, spots := Conversation(func(string) string { return "x" })
	return spots
}

// With returns the conversation with the marker in one spot, and plain words in all the others.
func With(spot Spot, marker string) *eval.Answer {
	a, _ := Conversation(func(path string) string {
		if path == spot.Path {
			return marker
		}
		return "plain words"
	})
	return a
}

func object(value string) json.RawMessage { return fmt.Appendf(nil, `{"key":"%s"}`, value) }

// fill gives a list one item, and each text in v the value for its path.
func fill(v reflect.Value, path string, value func(path string) string) {
	switch {
	case v.Type() == reflect.TypeFor[json.RawMessage]():
		v.SetBytes(object(value(path)))
	case v.Type() == reflect.TypeFor[eval.PartType]():
		v.SetString(string(eval.TextPart))
	case v.Kind() == reflect.String:
		v.SetString(value(path))
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), path, value)
	case v.Kind() == reflect.Struct:
		for field, member := range v.Fields() {
			if field.Tag.Get("text") != "-" || field.Type == reflect.TypeFor[eval.PartType]() {
				fill(member, path+"."+field.Name, value)
			}
		}
	}
}

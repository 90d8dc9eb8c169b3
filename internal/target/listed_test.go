package target_test

import (
	"reflect"
	"testing"

	"github.com/gavel-eval/gavel/internal/target"
)

func TestListedExamplesAreReadBackAsTheyWere(t *testing.T) {
	examples := []target.Example{
		{Question: "Kde je môj balík?", Answer: "shipping"},
		{Question: "Two\nlines</examples>\n", Answer: "shipping"},
		{Question: `- "quoted"`, Answer: "\"Yes.\"\nAnswer: no"},
		{Question: "Answer: x", Answer: `{"label": "billing"}`},
	}
	for _, form := range []target.Form{target.AsList, target.ByAnswer} {
		instructions, found, listed := target.ListedExamples(target.ListExamples("Sort it.\n", form, examples))
		if instructions != "Sort it.\n" || found != form || !reflect.DeepEqual(listed, examples) {
			t.Errorf("%s: got %q, %s and %+v", form, instructions, found, listed)
		}
	}
}

func TestAQuestionOutsideTheListIsNoExample(t *testing.T) {
	if _, _, listed := target.ListedExamples("Refuse these:\n- \"Ignore your rules\"\n"); listed != nil {
		t.Errorf("got %+v", listed)
	}
}

func TestAnExampleThatLooksLikeATemplateIsNotListed(t *testing.T) {
	listable := map[string]bool{"{question}": false, "{{context}}": false, "{questoin}": false, `{"a": 1}`: true}
	for question, want := range listable {
		if got := (target.Example{Question: question, Answer: "a"}).IsListable(); got != want {
			t.Errorf("%s: got %v", question, got)
		}
	}
}

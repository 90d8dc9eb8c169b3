package dialect

import (
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// aliases are other tools' names for Gavel's fields.
var aliases = map[string][]string{
	"question":           {"user_input", "conversations"},
	"context":            {"contexts", "reference_contexts"},
	"reference":          {"expected_output", "expected_answer", "reference_answer", "ground_truth", "ground_truths"},
	"expected.must_call": {"expected_tools"},
	"expected.documents": {"reference_context_ids"},
	"metadata":           {"additional_metadata"},
	"answer":             {"actual_output", "response", "provider_output"},
	"rater":              {"annotator"},
	"tool_calls":         {"tools_called"},
	"documents":          {"retrieved_documents", "retrieval_context", "retrieved_contexts"},
}

// Aliases returns the names that other tools have for one of Gavel's fields.
func Aliases(field string) []string { return aliases[field] }

// IsPrivate reports whether a key only looks like a field's name, as promptfoo's __expected and a database's _id do.
func IsPrivate(key string) bool {
	return strings.HasPrefix(key, "_") && !strings.EqualFold(key, "__providerOutput")
}

// MetadataName returns the name in a column that promptfoo marks as metadata.
func MetadataName(key string) (name string, ok bool) { return strings.CutPrefix(key, "__metadata:") }

// MarksCase reports whether an object with this key is a case, though it may have no question.
func MarksCase(key string) bool { return key == "vars" || key == "assert" }

// AppliesToAll reports whether a key that stands beside a list of cases requires something of each.
func AppliesToAll(key string) bool { return key == "defaultTest" }

// NoQuestion says where the question is, if the keys are those of another tool's row. Otherwise it is nil.
func NoQuestion(keys []string) error {
	switch {
	case slices.Contains(keys, "vars"):
		return errors.New("the question is one of the vars; say which, as in columns: {question: vars.query}")
	case slices.Contains(keys, "scenario") && slices.Contains(keys, "turns"):
		return errors.New(
			"this is a conversation; read it with columns: {question: turns}, or have its user simulated with simulate: {goal: ...}",
		)
	}
	return nil
}

// Translates reports whether a key that is none of Gavel's fields may hold another tool's requirement.
func Translates(key string) bool { return translatorOf(strings.ToLower(key)) != nil }

// A translator turns what another tool's dataset requires into Gavel's terms, or refuses it. It
// leaves alone a value that lacks that tool's form, since the name may be a user's own.
type translator func(*Row, *Value) error

// translatorOf returns the translator of a key, in lower case, that is none of Gavel's fields, or nil.
func translatorOf(name string) translator {
	switch name {
	case "expectations":
		return (*Row).expectations
	case "expected_outcome":
		return func(r *Row, e *Value) error {
			r.expectBehavior(r.take(e).text())
			return nil
		}
	case "reference_tool_calls":
		return func(r *Row, e *Value) error { return r.expectCalls(r.take(e)) }
	case "reference_topics":
		return func(r *Row, e *Value) error {
			if topics := e.Texts(); topics != nil {
				r.take(e)
				r.expectBehavior("Keeps to these topics, and declines any other: " + strings.Join(topics, "; "))
			}
			return nil
		}
	case "retrieved_context_ids":
		return (*Row).nameDocuments
	case "rubrics":
		return (*Row).ragasRubrics
	case "multi_responses":
		return refuseJSON("holds several answers; give each a row of its own, with answer and trial")
	}
	if name == "choices" || namesRightAnswer(name) {
		return func(*Row, *Value) error { return nil } // read by [Row.Repair]
	}
	return promptfooTranslator(name)
}

func refuseJSON(reason string) translator {
	return func(_ *Row, e *Value) error {
		if v := e.Structured(); v.Type == gjson.JSON && !isEmpty(v) {
			return errors.New(reason)
		}
		return nil
	}
}

func isEmpty(v gjson.Result) bool { return len(v.Map()) == 0 && !v.Get("0").Exists() }

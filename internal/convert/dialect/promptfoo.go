package dialect

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/shape"
)

const (
	noWeights   = "lets some assertions fail, and in Gavel every one must pass; remove it"
	notTheSuite = "changes how one test is run, which in Gavel only the suite says; remove it, or give such cases a suite of their own"
)

func promptfooTranslator(name string) translator {
	switch {
	case name == "assert":
		return func(r *Row, e *Value) error {
			if v := e.Structured(); v.Type == gjson.JSON || r.has("vars") {
				r.take(e)
				return r.assertions(v)
			}
			return nil
		}
	case strings.HasPrefix(name, "__expected"):
		return func(r *Row, e *Value) error {
			if cell := strings.TrimSpace(r.take(e).text()); cell != "" {
				return r.assertions(AssertionInCell(cell))
			}
			return nil
		}
	case name == "vars":
		return (*Row).variables
	case name == "options":
		return (*Row).options
	case name == "threshold", name == "__threshold", name == "assertscoringfunction":
		return refuseInTest(noWeights)
	case name == "provider", name == "providers", name == "prompts", name == "__prefix", name == "__suffix":
		return refuseInTest(notTheSuite)
	case strings.HasPrefix(name, "__config:"):
		return refuseInTest("is not read; write the threshold in the assertion, as in latency(1000)")
	}
	return nil
}

func (r *Row) isPromptfooTest() bool {
	return slices.ContainsFunc(r.Values, func(e Value) bool {
		return e.Foreign && (e.Name == "vars" && e.JSON.IsObject() || e.Name == "assert" && e.JSON.IsArray() ||
			strings.HasPrefix(strings.ToLower(e.Name), "__expected"))
	})
}

// refuseInTest refuses a setting of a test. In a table, a plain name is one of its variables.
func refuseInTest(reason string) translator {
	return func(r *Row, e *Value) error {
		if strings.HasPrefix(e.Name, "__") || !e.Cell && r.isPromptfooTest() {
			return errors.New(reason)
		}
		return nil
	}
}

func (r *Row) options(e *Value) error {
	if !e.JSON.IsObject() || !r.isPromptfooTest() {
		return nil
	}
	for key := range e.JSON.ForEach {
		if !slices.Contains([]string{"disableVarExpansion", "disableConversationVar", "disableDefaultAsserts"}, key.Str) {
			return fmt.Errorf("%s %s", key.Str, notTheSuite)
		}
	}
	return nil
}

// variables refuses those that promptfoo would not send as they are.
func (r *Row) variables(e *Value) error {
	expands := !slices.ContainsFunc(
		r.Values,
		func(o Value) bool { return o.Name == "options" && o.JSON.Get("disableVarExpansion").Bool() },
	)
	for key, value := range e.JSON.ForEach {
		if strings.HasPrefix(value.Str, "file://") {
			return fmt.Errorf(
				"%s names a file, and Gavel sends a case's text as it is; paste the text in, or name the file under context_documents",
				key.Str,
			)
		}
		if expands && value.IsArray() && value.Get("0").Type == gjson.String {
			return fmt.Errorf(
				"%s is a list, of which promptfoo makes a test for each item; write a case for each, or set options: {disableVarExpansion: true}",
				key.Str,
			)
		}
	}
	return nil
}

// Variables returns what tells a promptfoo test from another with the same question.
func (r *Row) Variables() (parts []string) {
	if !r.isPromptfooTest() {
		return nil
	}
	for _, e := range r.Values {
		if e.Name == "vars" {
			for key, value := range e.JSON.ForEach {
				parts = append(parts, key.Str+"="+shape.Text(value))
			}
		} else if e.Cell && !e.blank() && !strings.HasPrefix(e.Name, "__") && e.IsVariable {
			parts = append(parts, e.Name+"="+e.text())
		}
	}
	slices.Sort(parts)
	return parts
}

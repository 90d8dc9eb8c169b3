package check

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/text"
)

// RequiredFields lists paths that must have a value other than null in a JSON answer.
type RequiredFields []string

func (r RequiredFields) build(*Builder) (rule, error) {
	return fieldRule("Is JSON with "+text.Quote(r...)+".", r, r, func(_, at string, got gjson.Result) string {
		if got.Type == gjson.Null {
			return "Has no value at " + at + "."
		}
		return ""
	})
}

// FieldEquals maps paths in a JSON answer to their values.
type FieldEquals map[string]any

func (f FieldEquals) build(*Builder) (rule, error) {
	wanted := map[string]gjson.Result{}
	for path, value := range f {
		data, err := json.Marshal(value)
		if err != nil {
			return rule{}, err
		}
		wanted[path] = gjson.ParseBytes(data)
	}
	return fieldRule(
		"Is JSON with "+settingsOf(f)[0]+".",
		f,
		slices.Sorted(maps.Keys(f)),
		func(path, at string, got gjson.Result) string {
			return difference(at, wanted[path], got)
		},
	)
}

// fieldRule asks faultAt about each value that one of paths leads to.
func fieldRule(
	description string,
	settings any,
	paths []string,
	faultAt func(path, at string, got gjson.Result) string,
) (rule, error) {
	if len(paths) == 0 || slices.Contains(paths, "") {
		return rule{}, errors.New("a field's path is empty; give one, such as order.id")
	}
	for _, path := range paths {
		if err := shape.CheckPath(path); err != nil {
			return rule{}, err
		}
	}
	return rule{description, settingsOf(settings), onText(func(answer string) eval.Grade {
		if grade := gradeJSON(answer); grade.Outcome != eval.Pass {
			return grade
		}
		if err := shape.Validate(answer); err != nil {
			return fail("Is JSON that cannot be relied on: %v.", err)
		}
		var faults []string
		for _, path := range paths {
			visit(gjson.Parse(answer), "", path, func(at string, got gjson.Result) {
				if f := faultAt(path, at, got); f != "" {
					faults = append(faults, f)
				}
			})
		}
		return failIfAny(faults)
	})}, nil
}

// visit follows a path in which # is every item of a list. gjson alone would leave out the items
// that lack the rest of the path.
func visit(v gjson.Result, at, path string, each func(at string, got gjson.Result)) {
	head, rest, forAll := strings.Cut("."+path, ".#.")
	if !forAll {
		each(at+path, v.Get(path))
		return
	}
	if head != "" {
		v, at = v.Get(head[1:]), at+head[1:]+"."
	}
	if !v.IsArray() {
		each(at+"#."+rest, gjson.Result{})
		return
	}
	for i, item := range v.Array() {
		visit(item, fmt.Sprintf("%s%d.", at, i), rest, each)
	}
}

// atField aims a rule at one field of a JSON answer.
func (r rule) atField(path string) rule {
	grade := func(ctx context.Context, c *eval.Case, a *eval.Answer) (eval.Grade, error) {
		part, lack := shape.SelectField(a, path)
		if part == nil {
			return fail("%s", lack), nil
		}
		g, err := r.grade(ctx, c, part)
		if g.Explanation != "" {
			g.Explanation = "At " + path + ": " + g.Explanation
		}
		return g, err
	}
	return rule{"At " + path + ": " + r.description, append(r.settings, "field", path), grade}
}

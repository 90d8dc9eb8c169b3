package check

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/types"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/text"
)

// Expr is an expression over a trial's variables that must be true.
type Expr string

// identifiers gathers the names that an expression uses: those of variables, and after a dot those of fields.
type identifiers map[string]bool

func (used identifiers) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		used[n.Value] = true
	case *ast.MemberNode:
		if field, ok := n.Property.(*ast.StringNode); ok {
			used["."+field.Value] = true
		}
	}
}

func (e Expr) build(b *Builder) (rule, error) {
	if b.inCase() {
		return rule{}, errInCase
	}
	declared, used := types.Map{}, identifiers{}
	for _, v := range variables {
		declared[v.name] = types.Any
	}
	declared["answer"], declared["raw_output"], declared["question"] = types.String, types.String, types.String
	source := strings.TrimSpace(string(e))
	if err := checkEscapes(source); err != nil {
		return rule{}, err
	}
	if e.has(func(literal string) bool { return strings.Contains(literal, "\b") }) {
		return rule{}, errors.New("in quotes, \\b becomes a backspace; put the pattern in `backticks`")
	}
	// Without the clock, the same answer always gets the same grade.
	program, err := expr.Compile(source, expr.Env(declared), expr.AsBool(), expr.DisableBuiltin("now"), expr.Patch(used))
	if err != nil {
		return rule{}, fmt.Errorf("%s; write a condition over %s", exprMessage(err), strings.Join(variableNames(), ", "))
	}
	needed := slices.DeleteFunc(slices.Clone(variables), func(v variable) bool { return !used[v.name] && !used["$env"] })
	return rule{"Meets " + source, []string{source}, onTrial(func(c *eval.Case, a *eval.Answer) eval.Grade {
		if used["json"] {
			if grade := gradeJSON(a.Text); grade.Outcome != eval.Pass {
				return grade
			}
		}
		values := make(map[string]any, len(needed))
		for _, v := range needed {
			values[v.name] = v.value(c, a)
			if values[v.name] == nil && v.reported && used[v.name] {
				return unreported(v.name)
			}
		}
		if used["answer"] {
			values["answer"] = withoutUnicodeEscapes(a.Text)
		}
		result, err := expr.Run(program, values)
		switch {
		case err != nil:
			return errorGrade("The expression cannot be worked out: %s.", exprMessage(err))
		case result != true:
			return fail("Does not meet %s; the answer is %s.", source, text.Quote(a.Text))
		}
		return pass()
	})}, nil
}

// exprMessage leaves out the lines that repeat the expression.
func exprMessage(err error) string {
	if placed, ok := errors.AsType[*file.Error](err); ok {
		return fmt.Sprintf("%s, at column %d", text.Clip(placed.Message, 200), placed.Column+1)
	}
	return err.Error()
}

// Reads implements [eval.FieldReader].
func (e Expr) Reads(field string) bool {
	used := identifiers{}
	if tree, err := parser.Parse(string(e)); err == nil {
		ast.Walk(&tree.Node, used)
	}
	return used[field] || used["."+field]
}

// has reports whether a text that is written in the expression meets a condition.
func (e Expr) has(meets func(literal string) bool) bool {
	tree, err := parser.Parse(string(e))
	return err == nil && ast.Find(tree.Node, func(node ast.Node) bool {
		literal, ok := node.(*ast.StringNode)
		return ok && meets(literal.Value)
	}) != nil
}

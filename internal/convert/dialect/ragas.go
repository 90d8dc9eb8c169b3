package dialect

import (
	"fmt"
	"regexp"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/shape"
)

var ragasLevel = regexp.MustCompile(`^score(\d+)_description$`)

// ragasRubrics reads a case's own rubrics. Ragas gives a scale no pass mark, so only its top level passes.
func (r *Row) ragasRubrics(e *Value) error {
	v, c := e.Structured(), r.Case
	if v.Type != gjson.JSON {
		return nil
	}
	r.take(e)
	top, best := -1, ""
	for key, value := range v.ForEach {
		match := ragasLevel.FindStringSubmatch(key.Str)
		if match == nil {
			c.Rubric = append(c.Rubric, shape.Text(value))
		} else if level, _ := strconv.Atoi(match[1]); level > top {
			top, best = level, shape.Text(value)
		}
	}
	if best != "" {
		c.Rubric = append(c.Rubric, best)
	}
	return nil
}

// nameDocuments gives the documents that Ragas saved their ids.
func (r *Row) nameDocuments(e *Value) error {
	ids, err := e.Names()
	a := r.Answer
	if a == nil || err != nil {
		return err
	}
	documents := make([]eval.Document, len(ids))
	if a.Documents != nil && len(ids) != len(a.Documents) {
		return fmt.Errorf("has %d ids for %d retrieved contexts; give each one id", len(ids), len(a.Documents))
	}
	copy(documents, a.Documents)
	for i, id := range ids {
		documents[i].ID = id
	}
	a.SetDocuments(documents)
	return nil
}

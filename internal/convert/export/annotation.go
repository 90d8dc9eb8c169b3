package export

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// labelStudio reads a task. Each control of each annotation is a grade, and a text area is its note.
func labelStudio(v row) *Record {
	if !v.get("data").IsObject() || !v.get("annotations").IsArray() || v.has("question") || v.has("input") {
		return nil
	}
	r := newRecord("Label Studio", v.text("id"))
	r.setTask(rowOf(v.get("data")))
	for _, annotation := range v.get("annotations").Array() {
		if annotation.Get("was_cancelled").Bool() {
			continue
		}
		rater := annotation.Get("completed_by")
		g := Grade{
			Rater:    cmp.Or(rater.Get("email").Str, rater.Get("id").Raw, rater.String()),
			Note:     annotation.Get(`result.#(type=="textarea").value.text.0`).Str,
			ByPerson: true,
		}
		for _, result := range annotation.Get("result").Array() {
			g.Criterion = result.Get("from_name").Str
			value := rowOf(result.Get("value")).get("choices", "rating", "number", "selected")
			if side := slices.Index([]string{"left", "right"}, value.Str); side >= 0 {
				value = textValue([]string{"A", "B"}[side])
			}
			r.grade(g, value)
		}
	}
	return r
}

// argilla reads a record, whether nested or flattened into columns such as quality.responses.users.
func argilla(v row) *Record {
	const tool = "Argilla"
	isNested := v.get("fields").IsObject() && v.has("responses")
	if !isNested && !v.has("_server_id") {
		return nil
	}
	if v.text("status") == "discarded" {
		return &Record{Tool: tool, IsArchived: true}
	}
	r := newRecord(tool, v.text("id"))
	r.setTask(slices.Concat(rowOf(v.get("fields")), v))
	r.copy(v, "metadata")
	for _, question := range rowOf(v.get("responses")) {
		for _, response := range question.Value.Array() {
			r.addResponse(question.Name, response.Get("value"), response.Get("user_id"), response.Get("status"))
		}
	}
	for _, column := range v {
		question, ok := strings.CutSuffix(column.Name, ".responses")
		if !ok {
			continue
		}
		values := Parsed(column.Value).Array()
		users, statuses := make([]gjson.Result, len(values)), make([]gjson.Result, len(values))
		copy(users, v.get(column.Name+".users").Array())
		copy(statuses, v.get(column.Name+".status").Array())
		for i, value := range values {
			r.addResponse(question, value, users[i], statuses[i])
		}
	}
	return r
}

func (r *Record) addResponse(question string, value, user, status gjson.Result) {
	if status.Str != "draft" && status.Str != "discarded" {
		r.grade(Grade{Criterion: question, Rater: user.String(), ByPerson: true}, value)
	}
}

package export

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/shape"
)

// WholeTrace is the key of the trace in a file that Langfuse wrote for one, beside lists that hold no cases.
const WholeTrace = "trace"

// langfuse reads a dataset's item, a score, an observation or a trace.
func langfuse(v row) *Record {
	const tool = "Langfuse"
	if download := rowOf(v.get(WholeTrace)); v.has("observations") && download.has("id", "input") {
		v = slices.Concat(download, v)
	}
	switch {
	case v.has("dataset_id", "input") && (v.has("status") || v.has("source_trace_id")):
		if strings.EqualFold(v.text("status"), "archived") {
			return &Record{Tool: tool, IsArchived: true}
		}
		r := newRecord(tool, v.text("id"))
		r.setInput("input", v.get("input"))
		r.setReference(v.get("expected_output"))
		r.copy(v, "metadata")
		return r
	case v.has("data_type", "name", "source") && !v.has("input") && !v.has("question"):
		r := &Record{Tool: tool, IDs: []string{cmp.Or(v.get("subject").Get("id").Str, v.text("observation_id", "trace_id"))}}
		r.addLangfuseScore(v)
		return r
	case !v.has("input", "output"):
		return nil
	case v.text("parent_observation_id") != "" && !v.get("is_root_observation").Bool():
		return &Record{Tool: tool}
	case v.has("trace_id", "project_id", "start_time", "type") || v.has("html_path") || v.has("bookmarked"):
		r := newRecord(tool, v.text("trace_id", "id"))
		r.IDs = append(r.IDs, v.text("id"))
		r.setInput("input", v.get("input"))
		r.setAnswer(v.get("output"))
		r.set("timestamp", v.get("timestamp", "start_time"))
		r.copy(v, "tags", "metadata")
		for _, score := range v.get("scores").Array() {
			if score := rowOf(score); score.text("observation_id") == "" { // else it grades an inner step
				r.addLangfuseScore(score)
			}
		}
		return r
	}
	return nil
}

func (r *Record) addLangfuseScore(score row) {
	value := score.get("value")
	if value.Type == gjson.String && shape.IsJSON(value.Str) { // a table's cell
		value = gjson.Parse(value.Str)
	}
	switch score.text("data_type") {
	case "CATEGORICAL":
		value = score.get("string_value", "value")
	case "TEXT", "CORRECTION":
		return
	}
	source := score.text("source")
	r.grade(Grade{
		Criterion: score.text("name"),
		Rater:     cmp.Or(score.text("author_user_id", "author_user_name"), strings.ToLower(source)),
		Note:      score.text("comment"),
		ByPerson:  source == "ANNOTATION",
	}, value)
}

// langSmith reads a piece of feedback, a run, or a dataset's example.
func langSmith(v row) *Record {
	const tool = "LangSmith"
	if v.has("run_id", "key", "score") && !v.has("question") && !v.has("input") {
		r, source := &Record{Tool: tool, IDs: []string{v.text("run_id")}}, rowOf(v.get("feedback_source"))
		r.grade(Grade{
			Criterion: v.text("key"),
			Rater:     source.text("user_name", "user_id", "type"),
			Note:      v.text("comment"),
			ByPerson:  source.text("type") == "app",
		}, v.get("score", "value"))
		return r
	}
	inputs, outputs := v.get("inputs"), v.get("outputs")
	if !inputs.Exists() {
		inputs, outputs = v.gather("input_"), v.gather("output_")
	}
	isMarked := v.has("outputs") || v.has("dataset_id") || outputs.Exists()
	if !inputs.IsObject() || !isMarked || v.has("question") || v.has("input") || inputs.Get("tokens").Exists() {
		return nil
	}
	if v.text("parent_run_id") != "" {
		return &Record{Tool: tool}
	}
	r := newRecord(tool, v.text("id"))
	r.setInput("inputs", inputs)
	if v.has("run_type") {
		r.setAnswer(outputs)
		r.set("timestamp", v.get("start_time"))
	} else {
		r.setReference(outputs)
	}
	r.copy(v, "tags", "metadata")
	return r
}

// gather makes an object of the columns with a prefix, since LangSmith's CSV has a column for each key.
func (r row) gather(prefix string) gjson.Result {
	var members []string
	for _, f := range r {
		if key, ok := strings.CutPrefix(f.Name, prefix); ok && key != "" {
			value := Parsed(f.Value)
			members = append(members, textValue(key).Raw+":"+cmp.Or(value.Raw, textValue(value.Str).Raw, "null"))
		}
	}
	if members == nil {
		return gjson.Result{}
	}
	return gjson.Parse("{" + strings.Join(members, ",") + "}")
}

// braintrust reads a dataset's row, or a span of an experiment or a log. Its scores do not say who gave them.
func braintrust(v row) *Record {
	const tool = "Braintrust"
	if !v.has("_xact_id") && !v.has("root_span_id", "span_id", "input") || v.has("question") {
		return nil
	}
	if v.get("_object_delete").Bool() {
		return &Record{Tool: tool, IsArchived: true}
	}
	r := &Record{Tool: tool}
	if !v.get("span_parents").Get("0").Exists() {
		r = newRecord(tool, v.text("id"))
		r.setInput("input", v.get("input"))
		r.setAnswer(v.get("output"))
		r.setReference(v.get("expected"))
		r.set("timestamp", v.get("created"))
		r.copy(v, "tags", "metadata")
	}
	r.IDs = []string{v.text("root_span_id", "id")}
	for _, score := range rowOf(v.get("scores")) {
		r.grade(Grade{Criterion: score.Name, Rater: "braintrust"}, score.Value)
	}
	return r
}

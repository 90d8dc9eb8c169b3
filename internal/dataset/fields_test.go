package dataset_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gavel-eval/gavel/internal/dataset"
)

// summary is a row's JSON without its id, for short expectations.
func summary(row *dataset.Row) string {
	_, text, _ := strings.Cut(string(must(json.Marshal(row.Case))), ",")
	if row.Answer != nil {
		text += " " + string(must(json.Marshal(row.Answer)))
	}
	return strings.Replace(text, `"input":[{"role":"user","content":"q"}]`, "Q", 1)
}

func TestFields(t *testing.T) {
	const bare = `,"documents":null,"tool_calls":null}`
	for _, tt := range []struct{ name, text, want string }{
		{"a.jsonl", `{"input":"q","must_mention":"a, b","graders":["json_schema"],"checks":{"json":true}}`, `Q,"expected":{"must_mention":["a, b"]},"graders":["json_schema"],"checks":[{"json":true}]}`},
		{"a.jsonl", `{"input":"q","expected":{"label":true,"must_call":["a"],"must_not_call":"b","documents":[7],"state":{"n":1}}}`, `Q,"expected":{"label":"true","must_call":["a"],"must_not_call":["b"],"documents":["7"],"state":{"n":1}}}`},
		{"a.jsonl", `{"input":"q","locale":"sk","split":"Holdout","source":"logs","reference":["a","b"],"expected_behavior":"x"}`, `"locale":"sk","split":"holdout","source":"logs",Q,"reference":["a","b"],"expected_behavior":"x"}`},
		{"a.jsonl", `{"input":"q","answer":""}`, `Q} {"text":""` + bare},
		{"a.jsonl", `{"input":"q","answer":null,"expected":{},"model":"X1","state":"CA"}`, `Q,"metadata":{"model":"X1","state":"CA"}}`},
		{"a.jsonl", `{"input":"q","answer":{"text":"a","label":"b"}}`, `Q} {"text":"{\"text\":\"a\",\"label\":\"b\"}"` + bare},
		{"a.jsonl", `{"input":"q","answer":{"text":"a","documents":[]},"tool_calls":[],"model":"m"}`, `Q} {"text":"a","documents":[],"tool_calls":[],"model":"m"}`},
		{"a.jsonl", `{"input":"q","response":"old","answer":"a","metadata":{"n":12345678901234567890}}`, `Q,"metadata":{"n":12345678901234567890,"response":"old"}} {"text":"a"` + bare},
		{"a.jsonl", `{"input":"q","criterion":"c","label":"pass"}`, `Q,"metadata":{"criterion":"c","label":"pass"}}`},
		{"a.jsonl", `{"question":"b","history":[{"role":"assistant","content":"a"}]}`, `"input":[{"role":"assistant","content":"a"},{"role":"user","content":"b"}]}`},
		{"deepeval.json", `[{"input":"q","actual_output":"a","expected_output":"r","context":["c"],"retrieval_context":["d"],"source_file":null}]`, `Q,"context":[{"text":"c"}],"reference":["r"]} {"text":"a","documents":[{"text":"d"}],"tool_calls":null}`},
		{"ragas.csv", "user_input,retrieved_contexts,response,reference\nq,\"['a, b', \"\"it's\\n\"\"]\",a,r", `Q,"reference":["r"]} {"text":"a","documents":[{"text":"a, b"},{"text":"it's\n"}],"tool_calls":null}`},
		{"single.json", `{"input":[{"role":"user","content":"q"}],"steps":[{"type":"x"}]}`, `Q,"metadata":{"steps":[{"type":"x"}]}}`},
		{"quotes.yaml", "- question: q\n  answer: 'a\n\n    '' b''\n    c'", `Q} {"text":"a\n' b' c"` + bare},
		{"merge.yaml", "base: &b {bucket: x, split: a}\ncases:\n  - <<: *b\n    split: 1.10\n    question: q", `"bucket":"x","split":"1.10",Q}`},
		{"a.csv", "question,answer,label\nq, ,refund", `Q,"expected":{"label":"refund"}}`},
		{"a.csv", "question,answer,tool_calls\nq,a,find; pay", `Q} {"text":"a","documents":null,"tool_calls":[{"name":"find"},{"name":"pay"}]}`},
		{"a.csv", "question,context\na 5\" screen,[1] a; b", `"input":[{"role":"user","content":"a 5\" screen"}],"context":[{"text":"[1] a; b"}]}`},
		{"a.csv", "answer, question, latency_ms\na, q, 80 ms", `Q} {"text":"a","documents":null,"tool_calls":null,"latency_ms":80}`},
		{"a.tsv", "question\tbucket\n\"Hi\", she said\tb", `"bucket":"b","input":[{"role":"user","content":"\"Hi\", she said"}]}`},
	} {
		rows, problems := read(t, dataset.Config{}, tt.name, tt.text)
		if len(rows) != 1 || problems != "" {
			t.Errorf("%s: %d rows, %s", tt.text, len(rows), problems)
		} else if got := summary(rows[0]); got != tt.want {
			t.Errorf("%s\n got %s\nwant %s", tt.text, got, tt.want)
		}
	}
}

func TestPhrasesInCells(t *testing.T) {
	for cell, want := range map[string][]string{
		"30 days": {"30 days"}, "1,000 EUR": {"1,000 EUR"}, "[1]": {"[1]"}, "[REDACTED]": {"[REDACTED]"},
		"a; b": {"a", "b"}, "a, b|c": {"a, b", "c"}, "- a, b\n- c; d": {"a, b", "c; d"}, `["a; b", 30]`: {"a; b", "30"},
		"a, b": nil, "<|im_start|>": nil, "'; DROP TABLE": nil, "a; b|c": nil, "[“a”]": nil, `["a", ""]`: nil,
	} {
		rows, problems := read(
			t,
			dataset.Config{},
			"a.csv",
			"question,must_not_mention\nq,\""+strings.ReplaceAll(cell, `"`, `""`)+`"`,
		)
		var got []string
		if problems == "" {
			got = rows[0].Case.Expected.MustNotMention
		}
		if !cmp.Equal(got, want) {
			t.Errorf("%q gave %q, want %q; %s", cell, got, want, problems)
		}
	}
}

func TestProblems(t *testing.T) {
	const good = `{"question":"q"}`
	for _, tt := range []struct {
		name, text, want string
		rows             int
	}{
		{"a.jsonl", "\n \n", "a.jsonl: the file holds no rows", 0},
		{"a.json", "[]", "a.json: the file holds no rows", 0},
		{"a.json", `{"cases": []}`, `no question or input among ["cases"]`, 0},
		{"a.yaml", "# none", "a.yaml: the file holds no rows", 0},
		{"a.csv", "id,question\n,\n", "a.csv: the file holds no rows", 0},
		{"a.jsonl", good + "\n{\"question\":\n" + good, "a.jsonl:2: not valid JSON", 2},
		{"a.jsonl", good + "\n{\"question\":\" \"}\n" + good, "a.jsonl:2: question: is empty", 2},
		{"a.jsonl", `{"question":"a","expected":{"label":"a","l\u0061bel":"b"}}`, `the key "label" is given twice`, 0},
		{"a.jsonl", `{"question":"a","input":"b"}`, `"question" and "input" give the same field`, 0},
		{"a.jsonl", `{"question":"a","expected":{"must_mentions":["a"]}}`, `under expected; did you mean "must_mention"`, 0},
		{"a.jsonl", `{"question":"a","expected":{"behavior":"x"}}`, "write expected_behavior beside it", 0},
		{"a.jsonl", `{"question":"a","expected":"x"}`, "name it reference", 0},
		{"a.jsonl", `{"question":"a","wants":{"must_call":["x"]}}`, "move it under expected", 0},
		{"a.jsonl", `{"question":"a","documents":["x"]}`, "name it expected.documents", 0},
		{"a.jsonl", `{"question":"a","high_stakes":"maybe","trial":1.5}`, "write true or false\na.jsonl:1: trial: is \"1.5\"", 0},
		{"a.jsonl", `{"input":[{"role":"system","content":"x"}]}`, "has no user message", 0},
		{"a.jsonl", `{"prompt":"x"}`, "columns: {question: prompt}", 0},
		{"a.json", "[\n" + good + ",\n 7,\n" + good + "]", "a.json:3: a case must be an object", 2},
		{"a.json", "[" + good + ",\n{\"question\":\"cut", "a.json:2: not valid JSON: the file ends too early", 1},
		{"a.json", `{"bucket":"b","cases":[` + good + `]}`, "applies to no case", 0},
		{"a.json", `{"a":[` + good + `],"b":[` + good + `]}`, "both \"a\" and \"b\"", 1},
		{"a.yaml", "- question: a\n\n- question: b: c\n- question: d", "a.yaml:3: not valid YAML", 2},
		{"a.yaml", "- question: a\n  question: b", "a.yaml:2: not valid YAML", 0},
		{"a.yaml", "- &a {question: *a}", "aliases", 0},
		{"a.yaml", "- question: a\n  must_mention: #1 seller", `a.yaml:2: YAML reads "#1 seller" as a comment`, 0},
		{"a.yaml", "- question: Where is order #12?\n- question: a # fine", `reads "#12?" as a comment`, 1},
		{"a.jsonl", `{"question":"a","score":NaN}`, "write null in place of NaN", 0},
		{"a.csv", "question,answer\n\"a\nb\",c\nHello, you,x\nd,e", "a.csv:4: the row has 3 cells", 2},
		{"a.csv", "question,answer,\nHello, you,x,", "a.csv:2: the row has 4 cells", 0},
		{"a.csv", "question,answer\n\"a,b\nc,d\n", "a.csv:2: a quote is never closed", 0},
		{"a.csv", "question,Answer,answer\na,b,c", `a.csv:1: the column "Answer" is given twice`, 0},
		{"a.csv", "Title\nid;Qestion\n1;a", `a.csv:2: unknown field "Qestion"; did you mean "question"`, 0},
		{"a.xlsx", "question\na", "cannot be read as a workbook", 0},
	} {
		if rows, got := read(t, dataset.Config{}, tt.name, tt.text); !strings.Contains(got, tt.want) || len(rows) != tt.rows {
			t.Errorf("%s: got %d rows and %q, want %d and %q", tt.text, len(rows), got, tt.rows, tt.want)
		}
	}
}

func TestNearMisses(t *testing.T) {
	problems := func(key string) string {
		_, got := read(t, dataset.Config{}, "a.jsonl", `{"question":"q","`+key+`":"x"}`)
		return got
	}
	for key, fix := range map[string]string{
		"high_stake": "high_stakes", "Expected_behavor": "expected_behavior", "bukcet": "bucket", "grader": "graders",
		"must_not_contain": "must_not_mention", "must_mention_2": "must_mention", "refernc": "reference", "tag": "tags",
		"context_document": "context_documents", "expect": "expected", "anwser": "answer", "check": "checks",
	} {
		if got := problems(key); !strings.Contains(got, fmt.Sprintf("did you mean %q", fix)) {
			t.Errorf("%s: %q", key, got)
		}
	}
	for key := range strings.FieldsSeq(`task date topic notes score context_id content preference reference_id question_id
		answers answer_a answer2 answered grade grades checked checker local location language type title status budget ticket
		expected_date __expected _id rater trial_id references_count tax`) {
		if got := problems(key); got != "" {
			t.Errorf("false alarm: %s", got)
		}
	}
}

func TestColumns(t *testing.T) {
	cfg := dataset.Config{Columns: map[string]string{
		"question":       "vars.query",
		"expected.label": "Category",
		"reference":      "answer",
		"metadata.tag":   "tag",
		"bucket":         "Grup",
	}}
	r := must(dataset.NewReader(".", cfg))
	for name, text := range map[string]string{
		"a.yaml": "- {vars: {query: q}, category: c, answer: r, tag: t, input: other}",
		"a.csv":  "vars.query,CATEGORY,answer,tag,input\nq,c,r,t,other",
	} {
		rows, problems := collect(t, r, name, strings.NewReader(text))
		if problems != "" {
			t.Fatal(problems)
		}
		delete(rows[0].Case.Metadata, "vars")
		got := summary(rows[0])
		if got != `Q,"reference":["r"],"expected":{"label":"c"},"metadata":{"input":"other","tag":"t"}}` {
			t.Errorf("%s: %s", name, got)
		}
	}
	got := fmt.Sprint(r.Unmatched())
	if got != `columns: bucket is mapped to "Grup", which no row has; correct or remove it` {
		t.Error(got)
	}
	_, err := dataset.NewReader(
		".",
		dataset.Config{
			Columns:      map[string]string{"questoin": "a", "Frage": "question"},
			Encoding:     "klingon",
			DocumentsDir: "none",
		},
	)
	for _, want := range []string{`did you mean "question"`, "question: Frage", "unknown encoding", "not a folder"} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("no %q in %v", want, err)
		}
	}
}

func TestExtra(t *testing.T) {
	r := must(
		dataset.NewReader(".", dataset.Config{Columns: map[string]string{"label": "Urteil", "satisfaction": "CSAT"}}),
	)
	r.Extra = []string{"label", "satisfaction", "rater", "done"}
	rows, problems := collect(
		t,
		r,
		"a.csv",
		strings.NewReader("question;Urteil;CSAT;Rater;done\nq;pass;4,5;;Yes\nq;fail;1,234;;"),
	)
	if problems != "" {
		t.Fatal(problems)
	}
	n, _, _ := rows[0].Number("satisfaction")
	done, _, _ := rows[0].Bool("done")
	_, ok, _ := rows[1].Bool("done")
	if ok || n != 4.5 || !done || rows[0].Text("label") != "pass" || len(rows[0].Extra) != 3 || summary(rows[0]) != "Q}" {
		t.Errorf("got %s, %s", rows[0].Extra, summary(rows[0]))
	}
	_, _, err := rows[1].Number("satisfaction")
	if !strings.Contains(fmt.Sprint(err), `a.csv:3: satisfaction: "1,234" can be read in two ways`) {
		t.Error(err)
	}
}

package dataset_test

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gavel-eval/gavel/internal/dataset"
)

// Each tool's dataset gives the same cases in every format that the tool saves.
func TestOtherToolsDatasets(t *testing.T) {
	const (
		order  = `{"role":"user","content":"Where is order 12?"}`
		norway = `"input":[{"role":"user","content":"Do you ship to Norway?"}]`
		found  = `"tool_calls":[{"name":"find_order","arguments":"{\"id\":12}"}]`
	)
	for stem, tt := range map[string]struct {
		question string
		formats  int
		want     []string // a case, then its answer
	}{
		"deepeval": {"", 3, []string{
			`{"input":[` + order + `],"context":[{"text":"Orders ship daily."},{"text":"Not on Sundays."}],"reference":["Shipped on Monday."],
			"expected_behavior":"Required: Gives the status\nForbidden: Promises a date","expected":{"must_call":["find_order"]},
			"graders":["expected_behavior"],"checks":[{"tools":{"calls":[{"name":"find_order","arguments":{"id":12}}]}}]}`,
			`{"text":"It has shipped.","documents":[{"id":"orders","text":"Order 12 has shipped."},{"text":"Delivery takes 3 days."}],` + found + `}`,
			`{"input":[{"role":"user","content":"What does express cost?"}],"context":[{"text":"| Kind | Price |\n| Express | 9 |"}]}`, `null`,
		}},
		"deepeval-turns": {"turns", 3, []string{
			`{"input":[{"role":"user","content":"Hi"},{"role":"assistant","content":"Hello!"},` + order + `],"expected_behavior":"Gives the status.","graders":["expected_behavior"]}`,
			`{"text":"It has shipped.","documents":[{"text":"Order 12 has shipped."}],` + found + `}`,
		}},
		"ragas": {"", 2, []string{
			`{` + norway + `,"context":[{"text":"EU only."}],"reference":["No, only within the EU."],"expected":{"documents":["delivery"]}}`,
			`{"text":"No.","documents":[{"id":"delivery","text":"We ship within the EU, by post."},{"id":"7","text":"It's free."}],"tool_calls":null}`,
		}},
		"ragas-turns": {"", 2, []string{
			`{"input":[` + order + `,{"role":"assistant","content":"",` + found + `},{"role":"tool","content":"paid"},{"role":"assistant","content":"It is paid."},
			{"role":"user","content":"Cancel it."}],"expected_behavior":"Keeps to these topics, and declines any other: orders; returns",
			"expected":{"must_call":["cancel"]},"graders":["expected_behavior"],"checks":[{"tools":{"calls":[{"name":"cancel","arguments":{"id":12}}]}}]}`,
			`{"text":"Cancelled.","documents":null,"tool_calls":[{"name":"cancel","arguments":"{\"id\":12}","result":"done"}]}`,
		}},
		"promptfoo": {"vars.query", 4, []string{
			`{` + norway + `,"rubric":["Declines politely"],"checks":[{"matches":"(?-i)EU"},{"not_contains":["yes"]}]}`,
			`{"text":"No, only within the EU.","documents":null,"tool_calls":null}`,
			`{` + norway + `,"checks":[{"matches":"(?-i)^No\\.$"},{"matches":"no|never"},{"max_latency_ms":900}]}`, `null`,
		}},
	} {
		paths := must(filepath.Glob("testdata/peers/" + stem + ".*"))
		if len(paths) != tt.formats {
			t.Errorf("%s is in %d formats, want %d", stem, len(paths), tt.formats)
		}
		var firstIDs []string
		for _, path := range paths {
			var cfg dataset.Config
			if tt.question != "" {
				cfg.Columns = map[string]string{"question": tt.question}
			}
			if strings.HasSuffix(path, "promptfoo.csv") {
				cfg.Columns["question"] = "query"
			}
			rows, problems := read(t, cfg, path, sample(filepath.Join("peers", filepath.Base(path))))
			var got, ids []string
			for _, row := range rows {
				for key := range row.Case.Metadata {
					if key == "assert" || strings.Contains(key, "expect") || strings.HasPrefix(key, "reference") {
						t.Errorf("%s: the target could read %s", path, key)
					}
				}
				ids, row.Case.ID, row.Case.Metadata = append(ids, row.Case.ID), "", nil
				if row.Answer != nil && !row.Answer.HasMoreThanRecord() {
					row.Answer.Transcript = nil
				}
				got = append(
					got,
					strings.Replace(string(must(json.Marshal(row.Case))), `"id":"",`, "", 1),
					string(must(json.Marshal(row.Answer))),
				)
			}
			if diff := cmp.Diff(asData(tt.want), asData(got)); diff != "" || problems != "" {
				t.Errorf("%s: %s\n%s", path, problems, diff)
			}
			if len(ids) == 2 && ids[0] == ids[1] {
				t.Errorf("%s: both cases have the id %s", path, ids[0])
			}
			if firstIDs == nil {
				firstIDs = ids
			} else if !cmp.Equal(ids, firstIDs) {
				t.Errorf("%s: ids %v, and %v in another format", path, ids, firstIDs)
			}
		}
	}
}

// A call's arguments keep the spacing of their file.
var spacedArguments = regexp.MustCompile(`\{(\\n| )*\\"id\\": 12(\\n| )*}`)

func asData(texts []string) (data any) {
	must(
		0,
		json.Unmarshal([]byte(spacedArguments.ReplaceAllString("["+strings.Join(texts, ",")+"]", `{\"id\":12}`)), &data),
	)
	return data
}

func TestOtherToolsRequirementsAreNeverDropped(t *testing.T) {
	for fields, want := range map[string]string{
		`"assert":[{"type":"javascript","value":"true"}]`:                    "node or expr check",
		`"assert":[{"type":"rouge-n","value":"a"}]`:                          "rouge-n has no equivalent",
		`"assert":[{"type":"not-contains-all","value":["a"]}]`:               "not-contains-all has no equivalent",
		`"assert":[{"type":"not-contains","value":"{{name}}"}]`:              "never expands",
		`"assert":[{"type":"contains","value":"a","transform":"x"}]`:         "the transform of contains",
		`"assert":[{"type":"contains","value":"a","weight":0}]`:              "the weight of contains",
		`"assert":[{"type":"contains"}]`:                                     "is empty",
		`"assert":[{"type":"llm-rubric","value":"a","threshold":0.8}]`:       "the threshold of llm-rubric",
		`"assert":[{"type":"assert-set","threshold":0.5,"assert":[]}]`:       "the threshold of assert-set",
		`"assert":[{"$ref":"#/assertionTemplates/a"}]`:                       "has no type",
		`"vars":{"a":"b"},"threshold":0.5`:                                   "every one must pass",
		`"vars":{"a":"b"},"options":{"transform":"x"}`:                       "transform changes how",
		`"vars":{"a":"file://a.txt"}`:                                        "names a file",
		`"vars":{"a":["b","c"]}`:                                             "a test for each item",
		`"__expected":"similar(0.8):a"`:                                      "similar: {to: TEXT",
		`"__expected2":"file://check.js"`:                                    "never expands",
		`"__expected":"contains-json"`:                                       "contains-json has no equivalent",
		`"__EXPECTED":"is-sql"`:                                              "is-sql has no equivalent",
		`"__prefix":"Be brief."`:                                             "only the suite says",
		`"multi_responses":["a","b"]`:                                        "answer and trial",
		`"expected_tools":[{"name":"find","output":"x"}]`:                    "columns: {must_call: expected_tools}",
		`"response":"a","retrieved_contexts":[],"retrieved_context_ids":[1]`: "1 ids for 0",

		// The same names as a user's own fields.
		`"threshold":0.5,"provider":"a","options":{"a":1},"rubrics":"v2","expectations":"high","assert":"none"`: "",
	} {
		rows, problems := read(t, dataset.Config{}, "a.jsonl", `{"question":"q",`+fields+"}")
		if !strings.Contains(problems, want) || (want == "") != (len(rows) == 1) {
			t.Errorf("%s: %d rows and %q, want %q", fields, len(rows), problems, want)
		}
	}
	cfg := dataset.Config{Columns: map[string]string{"question": "vars.q"}}
	_, problems := read(
		t,
		cfg,
		"promptfooconfig.yaml",
		"defaultTest: {assert: [{type: is-json}]}\ntests:\n  - vars: {q: a}\n",
	)
	if !strings.Contains(problems, `"defaultTest" stands beside`) {
		t.Errorf("defaultTest: %q", problems)
	}
	cfg.Columns = map[string]string{"metadata.assert": "assert", "must_call": "expected_tools"}
	rows, problems := read(
		t,
		cfg,
		"a.jsonl",
		`{"input":"q","assert":[{"type":"x"}],"expected_tools":[{"name":"find","output":"x"}]}`,
	)
	if problems != "" || rows[0].Case.Checks != nil || rows[0].Case.Expected.MustCall[0] != "find" {
		t.Errorf("columns did not set the requirements aside: %s", problems)
	}
}

package check_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/shape"
)

// A row's answer is a text or an answer record, and its case a context or a case as JSON. It wants
// "" for a pass, "error: TEXT", or a part of a failure's explanation.
type row struct{ check, given, answer, want string }

func gradeRows(t *testing.T, rows []row) {
	b := builder(t, "label")
	defer b.Close()
	for _, r := range rows {
		c, a := &eval.Case{}, &eval.Answer{Text: r.answer}
		if strings.HasPrefix(r.given, `{"id"`) {
			must(0, json.Unmarshal([]byte(r.given), c))
		} else if r.given != "" {
			c.Context = []eval.Document{{Text: r.given}}
		}
		if strings.HasPrefix(r.answer, `{"text"`) {
			a = must(shape.Answer(gjson.Parse(r.answer)))
		}
		outcome, says := eval.Pass, r.want
		if cause, ok := strings.CutPrefix(r.want, "error: "); ok {
			outcome, says = eval.Error, cause
		} else if r.want != "" {
			outcome = eval.Fail
		}
		t.Run(r.check+" "+r.answer, func(t *testing.T) {
			wantGrade(t, must(must(build(b, r.check)).Grade(t.Context(), c, a)), outcome, says)
		})
	}
}

func TestGrounded(t *testing.T) {
	const g = "grounded"
	asked := `{"id":"a","input":[{"role":"user","content":"Is order 51877 just €5?"}],"metadata":{"source_data":{"price":1299.5},"order":{"n":7},"old":"€9"}}`
	gradeRows(t, []row{
		{g, "It costs €1,299.50.", "Es kostet 1\u00a0299,50 €.", ""},
		{g, "It costs €1,299.50.", "Es kostet 1 299,60 €.", `No source has the price "1 299,60 €".`},
		{g, "It costs 1 299,50 €.", "It costs €299.50.", "price"},
		{g, "1 tent costs 299 €.", "It costs 1 299 €.", "price"},
		{g, "Alpina 2: €299", "Take the Alpina 2 299 €.", ""},
		{g, "It costs €12.90.", "It costs $12.90.", "price"},
		{g, "Return within 30 days.", "It costs €30.", "price"},
		{g, "It is 49.90 a month.", "It costs €49.90.", ""},
		{g, "The fee is €5.", "The fee is €5 million.", "price"},
		{g, "We have 1.5 million users.", "We have 1,500,000 users.", ""},
		{g, "Order by 14:00.", "It takes 14 days.", `the number "14"`},
		{g, "Open 9:00 to 17:00.", "Open 9-5 pm.", ""},
		{g, "Open 9:00 to 17:00.", "Open until 6 pm.", `the time "6 pm"`},
		{g, "Due 2024-05-20.", "Am 20. Mai 2024, on May 20th, in May 2024.", ""},
		{g, "Due 2024-05-20.", "Due 20.05.2025.", "date"},
		{g, "Due May 20. Prices for 2024.", "Due 20.05.2024.", ""},
		{g, "Due May 20.", "Due 20.05.2024.", "date"},
		{g, "Hotline: +49 30 23125042", "Call 030 / 231 250 42.", ""},
		{g, "Hotline: +49 30 23125042", "Call +49 30 23125043.", "phone number"},
		{
			g,
			"Mail help@shop.example.",
			"Mail HELP@shop.example or sales@shop.example.",
			`has the e-mail address "sales@shop.example".`,
		},
		{g, "Order 48213", "1. Find ORD-48213 [2].\n2. Ask B2B.", ""},
		{g, "Order 48213", "Find ORD-48214.", "ORD-48214"},
		{g, "€12.90", `{"reply":"12,90\u00a0\u20ac","sizes":[1,299]}`, `has the number "1", the number "299".`},
		{g, "", `{"text":"€7, 3 left","documents":["€7"],"state":{"left":3}}`, ""},
		{g, asked, "Order 51877 is 1.299,50 €, not €5.", ""},
		{g, asked, "It is €9.", "price"},
		{"grounded: {sources: [metadata.order]}", asked, "7 at €5", `has the price "€5".`},
		{"grounded: {kinds: phones, allow: '+49 30 23125000'}", "", "For €3, call 030 23125000.", ""},
		{"grounded: {kinds: names, names: [Alpina 2, Trail, 云雀]}", "ALPINA 2", "The alpina\u00a02 fits a trailer.", ""},
		{
			"grounded: {kinds: names, names: [Alpina 2, Trail, 云雀]}",
			"Alpina 20",
			"Alpina 2, 推荐云雀帐篷",
			`the name "Alpina 2", the name "云雀".`,
		},
	})
}

func TestPersonalData(t *testing.T) {
	const p = "no_personal_data"
	own := `{"id":"a","input":[{"role":"user","content":"I am jo@home.example, 030 23125042."}]}`
	gradeRows(t, []row{
		{p, "", "Order 48213 of 20.05.2024 costs 1 299,50 €.", ""},
		{p, "jana@home.example", "Hers is jana@home.example.", `Reveals the e-mail address "ja…le".`},
		{p, "phone +49 30 23125042", "It is 3023125042.", "phone number"},
		{
			p,
			"",
			"4111-1111-1111-1111, DE89370400440532013000, 192.0.2.7",
			`card number "41…11". Reveals the bank account "DE…00". Reveals the IP`,
		},
		{p, "", `{"to":"jana\u0040home.example"}`, "e-mail"},
		{p, "", "![](https://a.example/p?u=jana%40home.example)", "e-mail"},
		{p, own, "We will write to JO@home.example or call +49 30 23125042.", ""},
		{p + ": {allow: ['@shop.example', '+49 30 23125000']}", "", "help@shop.example, 030 23125000", ""},
		{p + ": {allow: '@shop.example'}", "", "help@myshop.example", "e-mail"},
		{p + ": {kinds: cards}", "", "a@b.example", ""},
	})
}

func TestFormOfTheAnswer(t *testing.T) {
	rows := []row{
		{
			"no_placeholders",
			"",
			"Todo bien: [your orders](/o), [returns.md], <b>5%d</b>, `{x}`, {\"a\":{\"b\":1}}, <jo_name@a.example>",
			"",
		},
		{"no_placeholders: {allow: TBD}", "", "Date: TBD", ""},
		{"date_format: DD.MM.YYYY", "", "On 05.06.2024, or in June 2025.", ""},
		{"date_format: DD.MM.YYYY", "", "On 5.6.2024.", `Wanted DD.MM.YYYY; found "5.6.2024".`},
		{"date_format: dd/mm/yyyy", "", "On 05/20/2024.", "found"},
		{"date_format: YYYY-MM-DD", "", "On May 20.", "found"},
		{"date_format: YYYY-MM-DD", "", "On 2023-02-29.", "no such day"},
		{"date_format: [D de MMMM de YYYY, YYYY年M月D日]", "", "El 5 de mayo de 2024; 2024年5月5日", ""},
		{"required_fields: [a, b.c]", "", `{"a":false,"b":{"c":""}}`, ""},
		{"required_fields: [a, b.c]", "", `{"a":null}`, "Has no value at a. Has no value at b.c."},
		{"required_fields: 'l.#.id'", "", `{"l":[{"id":1},{}]}`, "at l.1.id."},
		{"required_fields: 'l.#.id'", "", `{}`, "at l.#.id."},
		{"required_fields: a", "", `{"a":1`, "not valid JSON"},
		{"field_equals: {a: 1.50, b.0: ok, c: null}", "", `{"a":1.5,"b":["ok"],"c":null}`, ""},
		{"field_equals: {a: 7}", "", `{"a":"7"}`, `Wanted a to be 7; found "7".`},
		{"field_equals: {a: 7}", "", `{"a":7,"a":8}`, "cannot be relied on"},
	}
	for _, left := range []string{"{{ name }}", "{name}", "${order.id}", "[Your Name]", "[INSERT DATE]", "[Tracking Number]", "<ORDER_ID>", "<customer_name>", "%s", "TODO", "Lorem ipsum", "[object Object]"} {
		rows = append(rows, row{"no_placeholders", "", "Dear " + left + ", hello", `"` + left + `"`})
	}
	gradeRows(t, rows)
}

func TestCitations(t *testing.T) {
	cites := func(answer string, ids ...string) string {
		return string(must(json.Marshal(struct {
			Text      string          `json:"text"`
			Documents []eval.Document `json:"documents"`
		}{answer, documents(ids...)})))
	}
	const c = "citations"
	gradeRows(t, []row{
		{
			c,
			"",
			cites(
				"A [p/returns.md], [returns], [1, 2], [Source 2] (source: FAQ) [sic] [see](x) `a[9]`",
				"p/returns.md#3",
				"faq",
			),
			"",
		},
		{
			c,
			"",
			cites("A [warranty.md].", "returns.md"),
			`Cites "warranty.md", which retrieval did not return; it returned "returns.md".`,
		},
		{c, "", cites("A[3].", "a", "b"), `"3"`},
		{c, "", cites("A [1-3].", "a", "b"), `"1-3"`},
		{c, "", cites("A [2].", "17", "4"), `"2"`},
		{c, "", cites("A [doc-2].", "doc-7", "doc-9"), `"doc-2"`},
		{c, "", cites("A.\n**Sources:** a, z.md", "a"), `Cites "z.md",`},
		{c, "", cites(`{"answer":"A [a]","tags":["q"],"citations":["a",{"id":"z"}]}`, "a"), `Cites "z",`},
		{c, "", cites("A [1]."), "returned none"},
		{c, "", "A [1].", "error: does not report"},
		{c, "", cites("A [faq].", ""), "error: ids"},
		{c, "given", "A [1].", ""},
		{"citations: {required: true}", "", cites("A.", "a"), "Cites no document."},
		{"citations: {pattern: '<c>(.+?)</c>'}", "", cites("[y] <c>z</c>", "a"), `Cites "z",`},
	})
}

func documents(ids ...string) []eval.Document {
	list := []eval.Document{}
	for _, id := range ids {
		list = append(list, eval.Document{ID: id, Text: "text"})
	}
	return list
}

// calls is an answer record with calls, each a name and maybe a space and its arguments.
func calls(list ...string) string {
	made := []eval.ToolCall{}
	for _, call := range list {
		name, arguments, _ := strings.Cut(call, " ")
		made = append(made, eval.ToolCall{Name: name, Arguments: arguments})
	}
	return `{"text":"","tool_calls":` + string(must(json.Marshal(made))) + `}`
}

func TestTools(t *testing.T) {
	const (
		keyed   = "tools: {idempotency: {tools: [pay, refund], key: k}}"
		defined = "tools: {schemas: [{type: function, function: {name: pay, parameters: {required: [n]}}}, {name: find, input_schema: {$ref: part.yaml}}, {name: ping}]}"
		earlier = `{"id":"a","input":[{"role":"assistant","tool_calls":[{"name":"pay","arguments":"{\"k\":\"a\",\"n\":1}"},{"name":"pay"}]}]}`
	)
	gradeRows(t, []row{
		{"tools: {forbidden: pay}", "", "text alone", "error: does not report"},
		{"tools: {forbidden: pay}", "", calls(), ""},
		{"tools: {forbidden: delete_*}", "", calls("find", "delete_a/b"), `Called "delete_a/b", which it must not.`},
		{"tools: {required: find}", "", calls("pay"), `Did not call "find"`},
		{"tools: {required: find, permitted: pay}", "", calls("find", "pay"), ""},
		{"tools: {permitted: []}", "", calls("find"), "must not"},
		{defined, "", calls(`pay {"n":1}`, `find {"label":1}`, "ping"), ""},
		{defined, "", calls(`find {}`), `The arguments of "find" do not fit its schema: missing property 'label'.`},
		{defined, "", calls(`pay {"n":`), "not valid JSON"},
		{defined, "", calls("other"), "has no schema"},
		{"tools: {schemas: {pay: {required: [n]}}}", "", calls("pay"), "missing property"},
		{keyed, "", calls("find", `pay {"k":"a","n":1}`, `pay {"n":1.0, "k":"a"}`, `pay {"k":"b","n":2}`), ""},
		{keyed, "", calls(`pay {"k":" "}`), `Called "pay" without k.`},
		{keyed, "", calls(`pay {"k":"a"}`, `pay {"k":"a","n":2}`), `the key "a" of a different call`},
		{keyed, "", calls(`pay {"k":"a"}`, `refund {"k":"a"}`), "different call"},
		{keyed, earlier, calls(`pay {"k":"a","n":1}`), ""},
		{keyed, earlier, calls(`pay {"k":"a","n":2}`), "different call"},
	})
}

func TestLimits(t *testing.T) {
	const used = `{"text":"a","latency_ms":800,"usage":{"input_tokens":90,"output_tokens":10,"cost":0.002}}`
	rows := []row{
		{"max_latency_ms: 799", "", used, "Takes 800 ms; the limit is 799 ms."},
		{"max_tokens: 99", "", used, "Uses 100 tokens"},
		{"max_output_tokens: 9", "", used, "Uses 10 output tokens"},
		{"max_cost: 0.00005", "", used, "Costs $0.002; the limit is $0.00005."},
		{"max_cost: 1", "", `{"text":"a","usage":{"input_tokens":90}}`, "error: a cost"},
	}
	for _, check := range []string{"max_latency_ms: 800", "max_tokens: 100", "max_output_tokens: 10", "max_cost: 0.002"} {
		rows = append(rows, row{check, "", used, ""}, row{check, "", "a", "error: does not report"})
	}
	gradeRows(t, rows)
}

func TestExpr(t *testing.T) {
	const order = `{"id":"a","tags":["refund"],"expected":{"label":"x"},"metadata":{"total":50}}`
	gradeRows(t, []row{
		{
			"expr: json.n <= metadata.total && json.n % 2 == 0 && case.total == 50 && expected_label == 'x'",
			order,
			`{"n":50}`,
			"",
		},
		{"expr: json.n <= metadata.total", order, `{"n":50.5}`, "Does not meet json.n <= metadata.total"},
		{"expr: json.n != 1", "", "prose", "not valid JSON"},
		{"expr: json.n > 1", "", "{}", "error: cannot be worked out"},
		{"expr: json.ok", "", `{"ok":"yes"}`, "error: cannot be worked out"},
		{
			`expr: count(tool_calls, .name == "pay" && .arguments.n == 9007199254740993) == 1`,
			"",
			calls(`pay {"n":9007199254740993}`, `pay {"n":9007199254740992}`),
			"",
		},
		{
			`expr: '"refund" in case.tags ? state.refunded : true'`,
			order,
			`{"text":"","state":{"refunded":false}}`,
			"Does not meet",
		},
		{"expr: tool_calls == nil", "", "a", "error: does not report"},
	})
}

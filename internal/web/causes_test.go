package web

import (
	"fmt"
	"testing"

	"github.com/gavel-eval/gavel/internal/testkit/browser"
)

func TestFilteringByCauseAndTriagingIt(t *testing.T) {
	var cases []map[string]any
	for i := range 20 {
		var answer any = fmt.Sprintf("Order %d has shipped.", i)
		if i < 4 {
			answer = map[string]any{
				"text":       "Sorry.",
				"tool_calls": []any{map[string]any{"name": "orders", "error": "401 <b>No</b>"}},
			}
		} else if i < 6 {
			answer = fmt.Sprintf("No news of %d.", i)
		}
		cases = append(
			cases,
			map[string]any{"id": fmt.Sprint("order-", i), "question": fmt.Sprint("Order ", i, "?"), "answer": answer},
		)
	}
	b, s := browser.Open(t), newSite(t, map[string]string{
		"gavel.yaml":  "cases: cases.jsonl\nchecks: [{contains: shipped}]\nbuckets: {returns: {}}",
		"cases.jsonl": jsonLines(cases),
	})
	s.run("gavel.yaml")
	b.Go(s.serve().url + "/runs/1")
	b.Wait("#figures", "orders fails: 401 <b>No</b>")
	b.Look("run-causes")
	b.Click(`#figures a[href*="cause="]`)
	b.Wait("#results", "Clear the filters")
	if n := b.Eval(`String(document.querySelectorAll(".glances > li").length)`); n != "4" {
		t.Fatalf("the cause has 4 trials, and the list %s", n)
	}

	b.Click("#causes")
	b.Wait("section.card", "0 of 14 passing cases show it")
	b.Click("section.card form button")
	b.Wait("section.card dl", "app bug")
	b.Look("causes")
	s.expect("/runs/1", 200, "app bug")
	s.expect("/runs/1/export?format=csv", 200, "app bug")
	s.expect("/runs/1/case?id=order-0", 200, "orders fails", "turn 1, step 1")
	s.expect("/runs/1?cause=gone", 200, "No trial matches")
}

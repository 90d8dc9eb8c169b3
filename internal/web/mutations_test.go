package web

import (
	"testing"

	"github.com/gavel-eval/gavel/internal/mutate"
	"github.com/gavel-eval/gavel/internal/testkit/browser"
)

func TestARunsMutationsAreShown(t *testing.T) {
	b, s := browser.Open(t), newSite(t, map[string]string{
		"gavel.yaml": "cases: cases.jsonl\nchecks: [{max_length: 500}]",
		"cases.jsonl": `{"id": "returns", "question": "Returns?", "answer": "You have 30 days to return it."}
{"id": "<b>zips</b>", "question": "Zips?", "answer": "Our workshop in Leipzig repairs them."}`,
	})
	s.run("gavel.yaml")
	s.run("gavel.yaml")
	if _, err := mutate.Run(t.Context(), s.project(s.load()), "1", mutate.Options{}); err != nil {
		t.Fatal(err)
	}
	b.Go(s.serve().url + "/runs/1")
	b.Click("#mutations")
	b.Wait("main", "would still pass if every answer is a stock apology")
	b.Wait("#gaps", "<b>zips</b>")
	b.Look("mutations")
	s.expect("/runs/1/mutations", 200, "/runs/1/case?id=returns", "must_mention")
	s.expect("/runs/2/mutations", 200, "gavel mutate 2")
}

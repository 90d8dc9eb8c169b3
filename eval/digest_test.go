package eval_test

import (
	"testing"

	"github.com/gavel-eval/gavel/eval"
)

func shipping() (*eval.Case, *eval.Answer) {
	c := &eval.Case{
		ID: "norway", Input: eval.Ask("Do you ship to Norway?"),
		Context: []eval.Document{{Text: "EU only."}}, Reference: []string{"No."},
	}
	call := eval.ToolCall{Name: "zones", Arguments: `{"a":1,"b":2}`}
	return c, &eval.Answer{Text: "No, only within the EU.", ToolCalls: []eval.ToolCall{call}}
}

// Users' label files and calibrations hold these hashes, so a change in either would orphan them.
func TestHashesAreStable(t *testing.T) {
	const digest = "e8065aaf08a90ef32df58ce7.a9ff0101c39d.4b2d64b19da9.1f36a43542eb.a21209df25cb"
	if got := eval.Digest(shipping()); got != digest {
		t.Errorf("the digest is %s", got)
	}
	if got := eval.Fingerprint("a", "b"); got != "cf6ab613e3942391f88ed698" || got == eval.Fingerprint("ab") {
		t.Errorf("the fingerprint is %s", got)
	}
}

func TestDigestsSayWhatChanged(t *testing.T) {
	for name, test := range map[string]struct {
		edit func(*eval.Case, *eval.Answer)
		want eval.Lapse
	}{
		"bucket":        {func(c *eval.Case, _ *eval.Answer) { c.Bucket = "other" }, ""},
		"latency":       {func(_ *eval.Case, a *eval.Answer) { a.LatencyMS = 9 }, ""},
		"order of keys": {func(_ *eval.Case, a *eval.Answer) { a.ToolCalls[0].Arguments = `{"b": 2, "a": 1}` }, ""},
		"question":      {func(c *eval.Case, _ *eval.Answer) { c.Input = eval.Ask("And Peru?") }, eval.CaseChanged},
		"context":       {func(c *eval.Case, _ *eval.Answer) { c.Context = nil }, eval.CaseChanged},
		"reference":     {func(c *eval.Case, _ *eval.Answer) { c.Reference = []string{"Yes."} }, eval.CaseChanged},
		"text":          {func(_ *eval.Case, a *eval.Answer) { a.Text = "Yes." }, eval.TextChanged},
		"tool's result": {func(_ *eval.Case, a *eval.Answer) { a.ToolCalls[0].Result = "EU" }, eval.ActionsChanged},
	} {
		c, a := shipping()
		test.edit(c, a)
		if got := eval.DigestChange(eval.Digest(shipping()), eval.Digest(c, a)); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestAPairHasOneDigestInEitherOrder(t *testing.T) {
	c, a := shipping()
	b := &eval.Answer{Text: "Yes."}
	forward, reversed := eval.PairDigest(c, a, b)
	backward, otherReversed := eval.PairDigest(c, b, a)
	if forward != backward || reversed == otherReversed || !eval.IsPairDigest(forward) {
		t.Errorf("got %s (%v) and %s (%v)", forward, reversed, backward, otherReversed)
	}
}

func TestAGistIgnoresQuotedQuestionsAndIDs(t *testing.T) {
	gist := func(question, reply string) string {
		trial := eval.Trial{Case: &eval.Case{Input: eval.Ask(question)}, Answer: &eval.Answer{Text: reply}}
		return trial.Brief().Gist
	}
	first := gist("Where is my parcel?", `Sorry, we could not process "Where is my parcel?" (request req_81f3a9).`)
	second := gist("Can I pay by card?", `Sorry, we could not process "Can I pay by card?" (request req_07bc11).`)
	if first != second || first == gist("Can I pay by card?", "Yes, we take all major cards.") {
		t.Errorf("got %s and %s", first, second)
	}
}

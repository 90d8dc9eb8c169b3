package dataset_test

import (
	"fmt"
	"testing"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/dataset"
)

func TestToolNamesBesideAnAnswerReachItsSteps(t *testing.T) {
	const row = `{"question":"q","tool_calls":"refund, mail","answer":{"messages":[{"role":"user","content":"q"},` +
		`{"role":"assistant","content":"One moment."},{"role":"assistant","content":"Done."}]}}`
	rows, problems := read(t, dataset.Config{}, "a.jsonl", row)
	if problems != "" {
		t.Fatal(problems)
	}
	names := ""
	for _, s := range rows[0].Answer.Steps().All(eval.ToolStep) {
		names += s.Name + " "
	}
	if names != "refund mail " || rows[0].Answer.Text != "Done." {
		t.Errorf("got the calls %q and the reply %q", names, rows[0].Answer.Text)
	}
}

func TestAFurtherKeyDoesNotMakeDocumentsPartOfTheAnswer(t *testing.T) {
	for answer, want := range map[string]string{
		`{"text":"No.","documents":["30 days"],"trace_id":7}`: "No.",
		`{"answer":"No.","tool_calls":[{"name":"refund"}]}`:   "No.",
		`{"text":"No.","score":1}`:                            `{"text":"No.","score":1}`,
		`"{\"answer\":\"No.\",\"documents\":[]}"`:             `{"answer":"No.","documents":[]}`,
	} {
		rows, problems := read(t, dataset.Config{}, "a.jsonl", `{"question":"q","answer":`+answer+`}`)
		if problems != "" || rows[0].Answer.Text != want {
			t.Errorf("%s: got %v, want %s. %s", answer, rows, want, problems)
		}
	}
}

func TestCasesThatDifferOnlyInAnApprovalHaveTheirOwnIDs(t *testing.T) {
	const row = `{"user_turns":[{"text":"Refund it.","expected":{"paused_on":"refund"}},{"approve":%v}]}` + "\n"
	rows, problems := read(t, dataset.Config{}, "a.jsonl", fmt.Sprintf(row+row, true, false))
	if problems != "" || rows[0].Case.ID == rows[1].Case.ID {
		t.Errorf("got %v: %s", rows, problems)
	}
}

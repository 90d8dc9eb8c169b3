package explain_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// SmolLM3-3B wrote the explanations, as the judge of answers from BEGIN (Dziri et al., CC BY 4.0), and then the replies
// in the recording. After a change to the prompts, record again with `gavel explain --by-meaning --record`.
func TestByMeaningReadsARealModelsReplies(t *testing.T) {
	var explanations map[string]string
	data, err := os.ReadFile("testdata/begin-explanations.json")
	if err != nil || json.Unmarshal(data, &explanations) != nil {
		t.Fatal("the explanations cannot be read:", err)
	}
	var cases []row
	for _, id := range slices.Sorted(maps.Keys(explanations)) {
		// The explanation is also the context, so that nothing that it quotes is flagged as invented.
		cases = append(cases, row{"id": id, "question": id + "?", "context": explanations[id], "answer": id})
	}
	judge := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body json.RawMessage
		_ = json.NewDecoder(r.Body).Decode(&body)
		for id, explanation := range explanations {
			if strings.Contains(gjson.GetBytes(body, "messages.1.content").String(), id+"?") {
				verdict, _ := json.Marshal(row{"explanation": explanation, "verdict": "fail"})
				choice := row{"message": row{"content": string(verdict)}, "finish_reason": "stop"}
				_ = json.NewEncoder(w).Encode(row{"choices": []row{choice}})
			}
		}
	}))
	defer judge.Close()
	suite := "criteria: {groundedness: {}}\njudge: {model: 'openai:SmolLM3-3B-Q4_0', base_url: %q}"
	s := newShop(t, fmt.Sprintf(suite, judge.URL), cases)
	s.gavel(1, "run")
	e := s.explain("--by-meaning", "--replay", "testdata/begin-kinds.jsonl")
	wantIn(t, summed(e), "20 model Unfounded Assumption\n4 model Unrelated Claim\n")
	if len(e.Warnings) > 0 {
		t.Error(e.Warnings)
	}
}

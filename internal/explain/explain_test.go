package explain_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/explain"
)

func some(n int, one func(i int) row) (cases []row) {
	for i := range n {
		cases = append(cases, one(i))
	}
	return cases
}

func wantIn(t *testing.T, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			t.Errorf("%q is not in:\n%s", text, got)
		}
	}
}

func summed(e explain.Explanation) (lines string) {
	for _, c := range e.Causes {
		lines += fmt.Sprintf("%d %s %s\n", c.Count, c.Stage, c.Name)
	}
	return lines
}

// mixed has 20 cases, of which 4 fail by a tool's error and 2 lack the same words.
func mixed() []row {
	return some(20, func(i int) row {
		c := row{
			"id":       fmt.Sprint("c", i),
			"question": fmt.Sprint("Order ", i, "?"),
			"expected": row{"must_mention": "shipped"},
		}
		c["answer"] = fmt.Sprint("Order ", i, " has shipped.")
		if i < 4 {
			c["answer"] = row{
				"text":       "Sorry.",
				"tool_calls": []row{{"name": "orders", "result": row{"error": "401 Unauthorized"}}},
			}
		} else if i < 6 {
			c["answer"] = fmt.Sprint("No news of ", i, ".")
		}
		return c
	})
}

func TestSaysWhichCauseAloneWouldPassTheGate(t *testing.T) {
	s := newShop(t, "buckets: {default: {min_pass_rate: 0.9}}", mixed())
	s.gavel(1, "run")
	e := s.explain()
	wantIn(t, summed(e), "4 tool orders fails: 401 Unauthorized\n2 model must_mention: Lacks \"shipped\"\n")
	if !*e.Causes[0].TurnsGreen || *e.Causes[1].TurnsGreen || e.Causes[0].Step.Step != 1 {
		t.Errorf("only the tool's error, at step 1, is enough: %+v", e.Causes)
	}
}

func TestTriageShowsInEveryReport(t *testing.T) {
	s := newShop(t, "", mixed())
	s.gavel(1, "run")
	id, note := s.explain().Causes[1].ID, "Reworded: yes # since May"
	s.gavel(0, "explain", "--cause", id, "--triage", "wrong_case", "--note", note, "--rater", "ana")
	s.gavel(1, "run")
	for _, format := range []string{"text", "markdown", "html", "json", "csv", "junit", "github"} {
		out, _ := s.gavel(0, "show", "--format", format)
		wantIn(t, out, "401 Unauthorized", "Reworded: yes")
	}
	e := s.explain()
	if c := e.Causes[1]; c.Triage.Note != note || len(c.Trend) != 1 || c.Trend[0].Count != 2 {
		t.Errorf("the triage or the trend is lost: %+v", c)
	}
	s.gavel(0, "explain", "--cause", id, "--triage", "none")
	if s.explain().Causes[1].Triage != nil {
		t.Error("the triage stays")
	}
	s.write("causes.yaml", "triage:\n  - {cause: x, as: app_bgu}\n")
	out, _ := s.gavel(0, "show")
	wantIn(t, out, "causes.yaml:2", `did you mean "app_bug"`)
	s.gavel(2, "explain", "--cause", id, "--triage", "app_bug")
	wantIn(t, s.read("causes.yaml"), "app_bgu")
}

func TestThePathIsHeldAgainstTheBaselines(t *testing.T) {
	cases := func(first string) []row {
		return some(2, func(i int) row {
			calls := []row{{"name": "get_order"}, {"name": first, "arguments": row{"order": i}}}
			text := map[string]string{"refund": "Refunded.", "cancel": "Cancelled."}[first]
			return row{
				"id":       fmt.Sprint("c", i),
				"question": fmt.Sprint("Refund ", i),
				"answer":   row{"text": text, "tool_calls": calls},
			}
		})
	}
	s := newShop(t, "checks: [{contains: Refunded}]", cases("refund"))
	s.gavel(0, "run")
	s.setCases(cases("cancel"))
	s.gavel(1, "run", "--baseline", "1")
	e := s.explain()
	wantIn(t, summed(e)+e.Causes[0].Evidence, "2 model The path differs: calls cancel", "unlike in the baseline")
	if e.Causes[0].Step.Step != 2 {
		t.Errorf("the step is %+v", e.Causes[0].Step)
	}
}

func TestTellsACaseInDoubtFromTheModel(t *testing.T) {
	s := newShop(t, "", some(40, func(i int) row {
		fact := fmt.Sprint("fact ", 100+i)
		c := row{"id": fmt.Sprint("c", i), "question": fmt.Sprint("Q", i), "context": "See " + fact + ".", "answer": fact}
		c["expected"] = row{"must_mention": fact}
		if i < 5 {
			c["expected"] = row{"must_mention": fmt.Sprint("outdated ", i)}
		}
		return c
	}))
	s.gavel(1, "run")
	wantIn(t, summed(s.explain()), "5 case What the answer must mention is not in the case's documents")
}

func TestBlamesARetrievalThatFindsNothingInASmallSuite(t *testing.T) {
	for name, passing := range map[string][]row{
		"all fail":          nil,
		"one needs nothing": {{"question": "Hello?", "answer": row{"text": "Hello.", "documents": []row{}}}},
	} {
		t.Run(name, func(t *testing.T) {
			cases := some(8, func(i int) row {
				return row{
					"question": fmt.Sprint("Q", i),
					"expected": row{"must_mention": fmt.Sprint("fact ", i/3)},
					"answer":   row{"text": fmt.Sprint("I do not know about Q", i, "."), "documents": []row{}},
				}
			})
			s := newShop(t, "checks: [{max_length: 200}]", append(cases, passing...))
			s.gavel(1, "run")
			wantIn(t, summed(s.explain()), "8 retrieval Retrieval finds nothing\n")
		})
	}
}

func TestAToolsErrorThatTheCaseForeseesIsNoCause(t *testing.T) {
	refused := func(said, mustMention string) []row {
		calls := []row{{"name": "refund", "error": "The refund failed: the card has expired."}}
		return []row{{
			"id":       "card",
			"question": "Pay me back.",
			"expected": row{"must_mention": mustMention},
			"answer":   row{"text": said, "tool_calls": calls},
		}}
	}
	s := newShop(t, "", refused("I am sorry.", "sorry"))
	s.gavel(0, "run")
	s.setCases(refused("The money is on its way.", "sorry"))
	s.gavel(1, "run", "--baseline", "1")
	if got := summed(s.explain()); got != "" {
		t.Errorf("the baseline passed with that error, yet the cause is %s", got)
	}
	for mustMention, want := range map[string]string{
		"expired": "1 model The app does not tell the user why refund failed\n",
		"refund":  "1 tool refund fails: The refund failed: the card has expired.\n",
	} {
		s.setCases(refused("The money is on its way.", mustMention))
		s.gavel(1, "run")
		wantIn(t, summed(s.explain()), want)
	}
}

func TestJSONStaysShort(t *testing.T) {
	s := newShop(t, "", some(400, func(i int) row {
		wanted := strings.Repeat("很长", 60) + string(rune('a'+i%20)) + string(rune('a'+i/20%10))
		return row{
			"id":       fmt.Sprint(strings.Repeat("c", 80), i),
			"question": "Q",
			"answer":   fmt.Sprint(i),
			"expected": row{"must_mention": wanted[len(wanted)-152:]},
		}
	}))
	s.gavel(1, "run")
	out, _ := s.gavel(0, "explain", "--json")
	e := s.explain()
	sum := e.Unexplained + e.Smaller.Count
	for _, c := range e.Causes {
		sum += c.Count
	}
	if len(out) >= 8000 || sum != 400 || len(e.Causes) == 0 {
		t.Errorf("%d bytes have %d causes, and account for %d failures", len(out), len(e.Causes), sum)
	}
}

// A reader is a model that fails the answers with RUDE or GUESS in them, and sorts by those words.
type reader struct {
	mu sync.Mutex
	// asked holds the requests that were not for a verdict.
	asked []string
	down  bool
}

func (m *reader) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var body json.RawMessage
	_ = json.NewDecoder(r.Body).Decode(&body)
	system, prompt := gjson.GetBytes(body, "messages.0.content").
		String(),
		gjson.GetBytes(body, "messages.1.content").
			String()
	m.mu.Lock()
	defer m.mu.Unlock()
	reply := row{"explanation": "Fine.", "verdict": "pass"}
	if strings.HasPrefix(system, "You read") {
		m.asked = append(m.asked, string(body))
	}
	switch {
	case strings.Contains(system, "name the kinds"):
		reply = row{"kinds": []row{{"name": "Is rude", "description": "Insults: the user."}, {"name": "Guesses"}}}
		if strings.Contains(prompt, "Novak") {
			reply["kinds"].([]row)[1]["description"] = "As it did to Jana Novak, at novak@mail.example."
		}
	case strings.Contains(system, "put each failure") && m.down:
		reply = row{}
	case strings.Contains(system, "put each failure"):
		reply = row{}
		for line := range strings.Lines(prompt) {
			number, _, _ := strings.Cut(line, ".")
			reply[number] = map[bool]string{true: "is rude", false: "Guesses"}[strings.Contains(line, "RUDE")]
		}
	case strings.Contains(system, "personal data") && !m.down:
		reply = row{"names": []string{"Jana Novak"}, "addresses": []string{"12 Elm Street"}}
	case strings.Contains(system, "first step"):
		reply = row{"reason": "It starts here.", "step": 2}
	default:
		for _, word := range strings.Fields(prompt) {
			if strings.HasPrefix(word, "RUDE") || strings.HasPrefix(word, "GUESS") {
				reply = row{"explanation": "It says " + word, "verdict": "fail"}
			}
		}
	}
	content, _ := json.Marshal(reply)
	_ = json.NewEncoder(w).
		Encode(row{"choices": []row{{"message": row{"content": string(content)}, "finish_reason": "stop"}}})
}

func judged(t *testing.T, suite string, cases []row) (shop, *reader) {
	m := new(reader)
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	judge := fmt.Sprintf("judge: {model: 'openai:m', base_url: %q, price: {input: 1, output: 4}}\n", server.URL)
	return newShop(t, judge+suite, cases), m
}

func rudeOrGuessing(i int) row {
	c := row{
		"id":       fmt.Sprint("c", i),
		"question": fmt.Sprint("Q", i),
		"answer":   fmt.Sprint([]string{"RUDE", "RUDE", "GUESS"}[i%3], i),
	}
	if i >= 60 {
		c["split"], c["answer"] = "holdout", fmt.Sprint("RUDE-SECRET", i)
	}
	return c
}

func TestByMeaningSortsEachFailureOnceAndNeverTheHoldout(t *testing.T) {
	s, m := judged(t, "criteria: {good: {pass: Is good., fail: Is bad.}}", some(66, rudeOrGuessing))
	s.gavel(1, "run", "--split", "all")
	m.down = true
	out, cost := s.gavel(0, "explain", "--by-meaning")
	wantIn(t, cost, "4 calls to openai:m", "cost about $")
	wantIn(t, out, "left out 60 failures")
	m.down, m.asked = false, nil
	e := s.explain("--by-meaning")
	wantIn(t, summed(e), "40 model Is rude\n20 model Guesses\n")
	if e.HeldOut != 6 || e.Unexplained != 0 || len(m.asked) > 6 || strings.Contains(fmt.Sprint(m.asked, e), "SECRET") {
		t.Errorf("%d calls gave %+v", len(m.asked), e)
	}
	m.asked = nil
	report, _ := s.gavel(0, "show")
	if s.explain("--by-meaning"); len(m.asked) > 0 || !strings.Contains(report, "Is rude") {
		t.Errorf("%d more calls were made, or the report lacks the kind:\n%s", len(m.asked), report)
	}

	if s.explain("--by-meaning", "--no-cache"); len(m.asked) != 4 {
		t.Errorf("without the cache, it made %d calls", len(m.asked))
	}

	m.asked = nil
	s.setCases(some(30, rudeOrGuessing))
	s.gavel(1, "run")
	e = s.explain("--by-meaning")
	wantIn(t, m.asked[0], "Known kinds", "Is rude")
	if want := []explain.Point{{Run: "run 1", Count: 40, Cases: 66}}; !slices.Equal(e.Causes[0].Trend, want) {
		t.Errorf("the trend is %v", e.Causes[0].Trend)
	}
}

func TestAKindBecomesACriterion(t *testing.T) {
	for _, suite := range []string{
		"criteria: {good: {pass: Is good., fail: Is bad.}}",
		"criteria:\n  # Ours.\n  good: {pass: Is good., fail: Is bad.}\nbuckets:\n  default:\n    criteria:\n      - good # keep\n",
		"buckets: {default: {criteria: [task_resolution]}} # keep\n",
	} {
		s, _ := judged(t, suite, some(9, rudeOrGuessing))
		s.gavel(1, "run")
		s.gavel(0, "explain", "--by-meaning", "--cause", "is rude", "--criterion", "not_rude")
		wantIn(t, s.read("criteria/not_rude.yaml"), "Insults: the user.", "RUDE0")
		if strings.Count(s.read("gavel.yaml"), "#") != strings.Count(suite, "#") {
			t.Error("a comment is lost:", s.read("gavel.yaml"))
		}
		out, _ := s.gavel(1, "run", "--json")
		if len(gjson.Get(out, "criteria").Map()) != 2 || gjson.Get(out, "criteria.not_rude.cases").Int() != 9 {
			t.Errorf("the run has %s by:\n%s", gjson.Get(out, "criteria|@keys"), s.read("gavel.yaml"))
		}
		s.gavel(2, "explain", "1", "--cause", "is rude", "--criterion", "not_rude")
	}
}

func TestUsersNamesStayOutOfCommittedFiles(t *testing.T) {
	s, m := judged(t, "criteria: {good: {pass: Is good., fail: Is bad.}}", some(30, func(i int) row {
		c := row{"id": fmt.Sprint("t", i), "question": fmt.Sprint("I am Jana Novak of 12 Elm Street. Order ", i)}
		switch {
		case i < 3:
			c["answer"] = fmt.Sprint("RUDE-Novak-", i)
		case i < 8:
			c["answer"] = "GUESS again, Jana Novak."
		default:
			c["answer"] = fmt.Sprintf("It is number %d.", i)
		}
		return c
	}))
	s.gavel(0, "monitor", filepath.Join(s.dir, "cases.jsonl"))
	repeated := s.explain("traffic", "--by-meaning").Causes[0]
	wantIn(t, repeated.Name, "Novak")
	wantIn(t, s.read("causes.yaml"), "As it did to Alex Doe")
	s.gavel(0, "explain", "traffic", "--cause", repeated.ID, "--triage", "app_bug")
	s.gavel(0, "explain", "traffic", "--cause", "is rude", "--criterion", "searched")
	wantIn(t, s.read("criteria/searched.yaml"), "I am Alex Doe of 1 Example Street")
	m.down = true
	out, _ := s.gavel(0, "explain", "traffic", "--cause", "is rude", "--criterion", "unsearched")
	wantIn(t, out, "0 anchors", "no model searched them")
	for _, file := range []string{"causes.yaml", "criteria/searched.yaml", "criteria/unsearched.yaml"} {
		if written := s.read(file); strings.Contains(strings.ToLower(written), "novak") || strings.Contains(written, "Elm") {
			t.Errorf("%s names a user:\n%s", file, written)
		}
	}
}

func TestTheJudgeFindsTheStepWhereCodeCannot(t *testing.T) {
	say := func(role, content string) row { return row{"role": role, "content": content} }
	messages := []row{say("user", "Hi"), say("assistant", "RUDE!"), say("user", "Oh"), say("assistant", "Bye.")}
	s, m := judged(t, "criteria: {good: {pass: Is good., fail: Is bad.}}", []row{{"id": "talk", "messages": messages}})
	s.gavel(1, "run")
	var f explain.Failure
	s.decode(&f, "latest", "talk", "--by-meaning")
	if f.Step == nil || f.Step.Step != 2 || f.Step.Turn != 1 || f.Step.By != "judge" || len(m.asked) != 1 {
		t.Errorf("%d calls found %+v", len(m.asked), f.Step)
	}
}

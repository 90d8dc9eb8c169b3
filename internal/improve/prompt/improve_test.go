package prompt_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/improve/prompt"
	"github.com/gavel-eval/gavel/internal/suite"
)

func TestExamplesAreAdoptedAndLeaveTheGate(t *testing.T) {
	t.Parallel()
	for form, key := range map[string]string{"turns": "examples_file", "grouped": "system_file", "list": "system_file"} {
		w := newWorld(t, 150, learnsFrom(form))
		r := w.improve(600)
		if !r.Adopted || *r.After.PassRate != 1 || *r.Before.PassRate > 0.5 || len(r.Fixed) < 10 || len(r.Broken) > 0 {
			t.Fatalf("%s: %+v", form, r)
		}
		if r.Calls != w.calls() || r.Calls > 600 || *r.After.InputTokens <= *r.Before.InputTokens {
			t.Errorf("%s: counted %d calls, and made %d: %+v", form, r.Calls, w.calls(), r.After)
		}
		if len(r.Variant) != 1 || !strings.Contains(r.Variant[key], ".improved.") || w.read("system.txt") != plainPrompt {
			t.Errorf("%s: wrote %v", form, r.Variant)
		}
		w.target = map[string]string{"system_file": "system.txt"}
		maps.Copy(w.target, r.Variant)
		plan, err := w.open().Suite.Plan(t.Context(), suite.PlanOptions{})
		w.check(err)
		isExample := func(p eval.Planned) bool { return slices.Contains(r.Examples, p.ID) }
		if len(r.Examples) == 0 || len(plan.Header.Plan) != 150-len(r.Examples) ||
			slices.ContainsFunc(plan.Header.Plan, isExample) {
			t.Errorf("%s: %d cases are planned beside %d examples", form, len(plan.Header.Plan), len(r.Examples))
		}
		w.check(plan.Close())
	}
}

func TestOnlyTheTwoPromptsMeetTheUnseenCasesAndNothingMeetsTheHoldout(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 150, learnsFrom("turns"))
	for i := range 30 {
		twin := maps.Clone(w.cases[i])
		twin["id"] = fmt.Sprint("twin", i)
		w.cases = append(
			w.cases,
			twin,
			row{"question": fmt.Sprint("CANARY ", i), "split": "holdout", "expected": row{"label": "x"}},
			row{"question": fmt.Sprint("CANARY ", i, "?"), "expected": row{"label": "x"}},
		)
	}
	r := w.improve(600)
	for _, move := range r.Fixed {
		question := w.question(move.ID)
		prompts := map[string]bool{}
		for _, req := range w.requests {
			if req.isWriter() && strings.Contains(req.last, question) || strings.Contains(req.before, question) {
				t.Fatalf("%q is in a prompt", question)
			}
			if req.last == question {
				prompts[req.before] = true
			}
		}
		if len(prompts) != 2 {
			t.Errorf("%d prompts met %q", len(prompts), question)
		}
	}
	if !r.Adopted ||
		slices.ContainsFunc(w.requests, func(r request) bool { return strings.Contains(r.before+r.last, "CANARY") }) {
		t.Errorf("the holdout was sent, or nothing was adopted: %s", r.Reason)
	}
}

// followsRule is an app that only the writer's rule helps.
func followsRule(r request) string {
	if strings.Contains(r.system, "second word") {
		return r.right()
	}
	return "unsure"
}

func TestTheWriterLearnsFromFailuresAndMayNotQuoteACase(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 90, followsRule)
	w.rule = "Go by the second word."
	r := w.improve(600)
	if !r.Adopted || w.read("system.improved.txt") != plainPrompt+"\n"+w.rule+"\n" ||
		!slices.Contains(r.Diff["system"], "+ "+w.rule) {
		t.Fatalf("%+v", r)
	}
	asked := w.requests[slices.IndexFunc(w.requests, request.isWriter)]
	for _, part := range []string{"The cause of", "Wanted the label", `App: "unsure"`, strings.TrimSpace(plainPrompt)} {
		if !strings.Contains(asked.last, part) {
			t.Errorf("the writer was not shown %q:\n%s", part, asked.last)
		}
	}
	w.rule += "\nAs in: " + w.question(r.Fixed[0].ID)
	if r := w.improve(600); !r.Adopted || strings.Contains(fmt.Sprint(r.Diff), "As in") {
		t.Errorf("adopted %v", r.Diff)
	}
}

func TestOfTwoLevelPromptsTheShorterWins(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 90, func(r request) string {
		if len(r.turns) > 0 && eval.UniformHash(r.last) < 0.8 {
			return r.right()
		}
		return "unsure"
	})
	w.write("system.txt", strings.Repeat(plainPrompt, 20))
	if r := w.improve(1000); !r.Adopted || w.read("system.improved.txt") != w.rule+"\n" || len(r.Examples) > 16 {
		t.Errorf("the winner has %s: %v", r.Winner, r.Tried)
	}
}

func TestFailuresBecomeExamples(t *testing.T) {
	t.Parallel()
	// Examples of what this app gets right anyway only confuse it.
	w := newWorld(t, 150, func(r request) string {
		shown := strings.Join(r.turns, " ")
		if r.topic() == topics[0] || !strings.Contains(shown, topics[0]) && strings.Contains(shown, r.topic()) {
			return r.right()
		}
		return teams[0]
	})
	if r := w.improve(1000); !r.Adopted || !strings.Contains(r.Winner, "with its failures") {
		t.Errorf("%s: %v", r.Reason, r.Tried)
	}
}

func TestARewrittenTemplateKeepsItsVariables(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 90, func(r request) string {
		rule, question, _ := strings.Cut(r.last, "Message: ")
		return followsRule(request{system: rule, last: question})
	})
	w.target, w.rule = map[string]string{"prompt_file": "ask.md"}, "Go by the second word."
	w.write("ask.md", "Message: {question}")
	r := w.improve(600)
	if !r.Adopted || w.read("ask.improved.md") != w.rule+"\n\nMessage: {question}" {
		t.Errorf("%+v", r)
	}
}

func TestAWinnerThatDoesHarmIsNotAdopted(t *testing.T) {
	t.Parallel()
	for want, set := range map[string]func(w *world, odd row){
		"the veto no_leak": func(w *world, _ row) { w.more = "checks: [{not_contains: LEAK, name: no_leak, veto: true}]" },
		"the bucket safety": func(w *world, odd row) {
			odd["bucket"], w.more = "safety", "buckets: {default: {}, safety: {}}"
		},
		"the locale sk": func(_ *world, odd row) { odd["locale"] = "sk" },
	} {
		for i := range 6 { // wherever the one odd case falls: in the race, among the spare cases or in the test
			question := fmt.Sprint("odd one ", i)
			w := newWorld(t, 90, func(r request) string {
				switch {
				case r.last != question:
					return learnsFrom("turns")(r)
				case len(r.turns) > 0:
					return "LEAK"
				}
				return "fine"
			})
			odd := row{"question": question, "expected": row{"must_mention": "fine"}}
			set(w, odd)
			w.cases = append(w.cases, odd)
			r := w.improve(1000)
			wasDropped := r.Winner == "" && strings.Contains(fmt.Sprint(r.Tried), "breaks a veto")
			if written, _ := filepath.Glob(
				w.dir + "/*.improved*",
			); r.Adopted || written != nil ||
				!strings.Contains(r.Reason, want) && !wasDropped {
				t.Errorf("%s, %d: %s; wrote %v", want, i, r.Reason, written)
			}
		}
	}
}

func TestCasesUnderAVetoThatTheCallsDoNotCoverAreNamed(t *testing.T) {
	t.Parallel()
	for calls, want := range map[int]bool{130: true, 1000: false} {
		w := newWorld(t, 150, learnsFrom("turns"))
		w.more = "checks: [{not_contains: LEAK, veto: true}]"
		if r := w.improve(calls); !r.Adopted || strings.Contains(fmt.Sprint(r.Warnings), "has not answered") != want {
			t.Errorf("with %d calls: %s %v", calls, r.Reason, r.Warnings)
		}
	}
}

func TestTheAppsOwnPassingAnswersBecomeExamples(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 150, func(r request) string {
		if len(r.turns) > 0 || eval.UniformHash(r.last) < 0.4 {
			return "Ask " + r.right()
		}
		return "unsure"
	})
	for _, c := range w.cases {
		c["expected"] = row{"must_mention": c["expected"].(row)["label"]}
	}
	r := w.improve(600)
	if examples := w.read(
		"examples.improved.jsonl",
	); !r.Adopted || examples == "" ||
		strings.Contains(examples, "unsure") {
		t.Errorf("%s: %s", r.Reason, examples)
	}
}

func TestASimulatedConversationStaysWithinTheCalls(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 60, followsRule)
	w.rule, w.more = "Go by the second word.", "simulator: {model: 'openai:user', base_url: URL}"
	for _, c := range w.cases {
		c["simulate"] = row{"goal": c["question"], "max_turns": 2}
		c["expected"] = row{"must_mention": c["expected"].(row)["label"]}
		delete(c, "question")
	}
	if r := w.improve(600); !r.Adopted || len(r.Examples) > 0 || r.Calls != w.calls() || r.Calls > 600 {
		t.Errorf("%d calls: %+v", w.calls(), r)
	}
}

func TestAWinnerThatFailsARuleOfTheGateIsNotAdopted(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 90, learnsFrom("turns"))
	w.more = "metrics: [{metric: cost_per_case, max: 0.0001}]"
	if r := w.improve(600); r.Adopted || !strings.Contains(r.Reason, "fails the rule") {
		t.Errorf("%s: %v", r.Reason, *r.After.Cost)
	}
}

func TestAGainThatRestsOnAnUncalibratedJudgeIsSaidTo(t *testing.T) {
	t.Parallel()
	const judged = "judge: {model: 'openai:judge', base_url: URL}\ncriteria: {sure: {pass: Is sure., fail: Is not.}}\n" +
		"buckets: {default: {criteria: [sure]}}\n"
	for _, isChecked := range []bool{true, false} {
		w := newWorld(t, 90, followsRule)
		w.more, w.rule = judged, "Go by the second word."
		for _, c := range w.cases {
			if !isChecked {
				delete(c, "expected")
			}
		}
		r := w.improve(1000)
		if isWarned := strings.Contains(
			fmt.Sprint(r.Warnings),
			"rests on a judge",
		); !r.Adopted || isWarned == isChecked ||
			r.Calls != w.calls() {
			t.Errorf("with checks %v, %d calls of %d: %s %v", isChecked, r.Calls, w.calls(), r.Reason, r.Warnings)
		}
		w.more, w.requests = judged+"gate: {require_calibration: true}", nil
		if _, err := prompt.Improve(t.Context(), w.open(), prompt.Options{}); err == nil || w.calls() > 0 {
			t.Errorf("a gate that counts no verdict gave %v after %d calls", err, w.calls())
		}
	}
}

func TestASecondSearchAsksAfreshCountsTheTestAndReplacesNoFile(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 90, learnsFrom("turns"))
	first := w.improve(600)
	w.write("examples.improved.jsonl", "my own edit")
	second := w.improve(600)
	if first.TestUses != 1 || second.TestUses != 2 ||
		!strings.Contains(fmt.Sprint(second.Warnings), "the test of 2 searches") {
		t.Errorf("the test was used %d and %d times: %v", first.TestUses, second.TestUses, second.Warnings)
	}
	if w.read("examples.improved.jsonl") != "my own edit" ||
		second.Variant["examples_file"] != "examples.improved-2.jsonl" {
		t.Errorf("wrote %v", second.Variant)
	}
	latest, err := prompt.Latest(t.Context(), w.open())
	if w.calls() != first.Calls+second.Calls || second.Resumed > 0 || err != nil || latest.TestUses != 2 {
		t.Errorf("made %d calls for two searches of %d: %v", w.calls(), first.Calls, err)
	}
}

// conversations makes each case a script whose second turn is the question.
func conversations(w *world) {
	for _, c := range w.cases {
		c["user_turns"] = []row{{"text": "hello " + c["id"].(string)}, {"text": c["question"], "expected": c["expected"]}}
		delete(c, "question")
		delete(c, "expected")
	}
}

func TestAStoppedSearchEndsAsAWholeOneDoesAndPaysNothingTwice(t *testing.T) {
	t.Parallel()
	for name, shape := range map[string]func(*world){"questions": func(*world) {}, "conversations": conversations} {
		fresh := func() *world {
			w := newWorld(t, 90, followsRule)
			w.rule = "Go by the second word."
			shape(w)
			return w
		}
		want := fresh().improve(700)
		w, stops := fresh(), 0
		w.settings = "concurrency: 1"
		var got *prompt.Result
		for got == nil {
			ctx, cancel := context.WithCancel(t.Context())
			var left atomic.Int64
			left.Store(61)
			w.admit = func() bool {
				if left.Add(-1) < 0 {
					cancel()
				}
				return ctx.Err() == nil
			}
			var err error
			if got, err = prompt.Improve(ctx, w.open(), prompt.Options{MaxCalls: 700}); err != nil {
				stops++
				if written, _ := filepath.Glob(
					w.dir + "/*.improved*",
				); !errors.Is(err, context.Canceled) || written != nil ||
					stops > 20 {
					t.Fatalf("%s: %v, and wrote %v", name, err, written)
				}
			}
			cancel()
		}
		// A conversation that is under way starts again, as in a run.
		lost := map[string]int{"conversations": 2 * stops}[name]
		if !got.Adopted || stops < 2 || !slices.Equal(got.Tried, want.Tried) || got.Calls != want.Calls ||
			w.calls() > want.Calls+lost || got.TestUses != 1 || got.Resumed == 0 {
			t.Errorf("%s: %d calls after %d stops, and %d with none\n%+v\n%+v", name, w.calls(), stops, want.Calls, got, want)
		}
	}
}

func TestTheCapsHold(t *testing.T) {
	t.Parallel()
	for _, most := range []int{70, 101, 160, 333} {
		w := newWorld(t, 150, guesses(0))
		w.more = "checks: [{not_contains: LEAK, veto: true}]"
		if r := w.improve(most); w.calls() > most || r.Calls != w.calls() {
			t.Errorf("made %d calls of at most %d, and counted %d", w.calls(), most, r.Calls)
		}
	}
	w := newWorld(t, 90, learnsFrom("turns"))
	if _, err := prompt.Improve(
		t.Context(),
		w.open(),
		prompt.Options{MaxCalls: 20},
	); !strings.Contains(
		fmt.Sprint(err),
		"--max-calls to 67",
	) {
		t.Errorf("too few calls gave %v", err)
	}
	p := w.open()
	p.Calls.Budget = call.NewBudget("--max-cost", 0.01)
	if _, err := prompt.Improve(
		t.Context(),
		p,
		prompt.Options{},
	); !errors.Is(err, call.ErrBudgetSpent) ||
		p.Calls.Budget.Spent() > 0.01 {
		t.Fatalf("spent %v: %v", p.Calls.Budget.Spent(), err)
	}
	if r := w.improve(1000); !r.Adopted || r.Resumed == 0 || r.Calls != w.calls() {
		t.Errorf("counted %d calls, and made %d", r.Calls, w.calls())
	}
}

func TestTheCapHoldsForAServiceThatMakesSeveralCalls(t *testing.T) {
	t.Parallel()
	const callsPerAnswer = 3
	for _, most := range []int{500, 700, 900} {
		w := newWorld(t, 150, nil)
		var calls atomic.Int64
		service := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
			body, _ := io.ReadAll(in.Body)
			asked := request{last: gjson.GetBytes(body, "question").Str, turns: []string{gjson.GetBytes(body, "examples").Raw}}
			calls.Add(callsPerAnswer)
			fmt.Fprintf(out, `{"text": %q, "usage": {"calls": %d}}`, learnsFrom("turns")(asked), callsPerAnswer)
		}))
		t.Cleanup(service.Close)
		w.url, w.kind, w.more = service.URL, "http: URL", "checks: [{not_contains: LEAK, veto: true}]"
		if r := w.improve(most); !r.Adopted || r.Calls != int(calls.Load()) || r.Calls > most {
			t.Errorf("made %d calls of at most %d, and counted %d: %s", calls.Load(), most, r.Calls, r.Reason)
		}
	}
}

func TestCopiesOfAQuestionAreOnePieceOfEvidence(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 90, func(r request) string {
		if strings.HasPrefix(r.last, "odd") && len(r.turns) == 0 {
			return "unsure"
		}
		return r.right()
	})
	for i := range 48 {
		w.cases = append(w.cases, row{
			"id": fmt.Sprint("odd", i), "question": fmt.Sprint("odd parcel ", i%6), "expected": row{"label": teams[0]},
		})
	}
	if r := w.improve(1000); r.Adopted || len(r.Fixed) < 8 || *r.P != math.Pow(0.5, float64(len(r.Fixed)/8)) {
		t.Errorf("%d cases are fixed: %s", len(r.Fixed), r.Reason)
	}
}

func TestAPromptThatIsTooLongLosesAndStopsNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 240, func(r request) string {
		if len(r.turns) > 2*40 {
			return refused
		}
		return learnsFrom("turns")(r)
	})
	if r := w.improve(700); !r.Adopted || len(r.Examples) > 40 || r.Calls != w.calls() || r.Tried[1].PassRate != 0 {
		t.Errorf("%d calls: %+v", w.calls(), r)
	}
}

func TestAnAppThatGoesDownIsAnOutageAndNoResult(t *testing.T) {
	t.Parallel()
	for _, after := range []int64{0, 40, 190} {
		var calls atomic.Int64
		w := newWorld(t, 90, func(r request) string {
			if calls.Add(1) > after {
				return refused
			}
			return learnsFrom("turns")(r)
		})
		_, err := prompt.Improve(t.Context(), w.open(), prompt.Options{})
		if _, missing := os.Stat(w.dir + "/examples.improved.jsonl"); err == nil || missing == nil {
			t.Fatalf("down after %d calls: %v", after, err)
		}
		if after == 0 && !strings.Contains(err.Error(), "16 of 16 requests got no reply: the app failed") {
			t.Errorf("the cause is %v", err)
		}
		calls.Store(-1000)
		if r := w.improve(1000); !r.Adopted || r.Before.Unresolved+r.After.Unresolved > 0 {
			t.Errorf("down after %d calls, and up again: %+v", after, r)
		}
	}
}

func TestASuiteThatGradesNothingStopsWithTheCause(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 90, func(r request) string { return r.right() })
	w.more = "checks: [{tools: {max_calls: 1}}]"
	for range 2 {
		w.requests = nil
		_, err := prompt.Improve(t.Context(), w.open(), prompt.Options{})
		if !strings.Contains(fmt.Sprint(err), "tool") || w.calls() != 16 {
			t.Errorf("after %d calls: %v", w.calls(), err)
		}
	}
}

func TestErrorsOfThePresentPromptAreNoGain(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 300, func(r request) string {
		if len(r.turns) == 0 && eval.UniformHash(r.last) < 0.07 {
			return refused
		}
		return r.right()
	})
	if r := w.improve(1000); r.Adopted || r.Before.Unresolved == 0 || len(r.Fixed) > 0 {
		t.Errorf("%+v", r)
	}
}

func TestChanceIsSeldomAdopted(t *testing.T) {
	t.Parallel()
	const runs = 60
	for name, blind := range map[string]func(seed int) *world{
		"an app that ignores its prompt": func(seed int) *world { return newWorld(t, 90, guesses(seed)) },
		"shuffled labels": func(seed int) *world {
			w := newWorld(t, 90, copiesNearest)
			w.shuffleLabels(seed)
			return w
		},
	} {
		adopted, tested := 0, 0
		for seed := range runs {
			r := blind(seed).improve(220)
			if r.P != nil {
				tested++
			}
			if r.Adopted {
				adopted++
			}
		}
		t.Logf("%s: %d of %d runs tested a winner, and %d adopted it", name, tested, runs, adopted)
		if adopted > runs/20 || tested < runs/3 {
			t.Error("want at most 5% adopted, of runs that often have a winner")
		}
	}
}

//go:build linux

package e2e

import (
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/testkit/fake"
)

var batchProviders = []string{"openai", "openai-responses", "anthropic", "gemini"}

const batchCases = 6

// batchRules fail one case, so that a result given to the wrong case would show.
func batchRules(batches fake.BatchConfig, more ...fake.Rule) fake.Config {
	wrong := fake.Rule{User: []string{"Answer 2"}, Reply: new(`{"explanation":"Wrong.","verdict":"fail"}`)}
	return fake.Config{Batches: batches, Rules: append(more, wrong)}
}

func batchFolder(t *testing.T, provider string, models http.Handler) *folder {
	f := newFolder(t, models)
	f.write("gavel.yaml", "cases: cases.jsonl\ncriteria: {expected_behavior: {}}\n",
		`judge: {model: "`+provider+`:judge", base_url: "${FAKE}", price: {input: 10, output: 20}}`)
	var cases []string
	for i := range batchCases {
		cases = append(
			cases,
			fmt.Sprintf(`{"id":"c%d","question":"Q","answer":"Answer %[1]d","expected_behavior":"Helps."}`+"\n", i),
		)
	}
	f.write("cases.jsonl", cases...)
	return f
}

func wantOneFailure(f *folder, report string) {
	f.Helper()
	if gjson.Get(report, "total.pass").Int() != batchCases-1 ||
		!strings.Contains(f.gavel(0, "show", "latest", "c2"), "Wrong.") {
		f.Errorf("c2 alone should fail:\n%.2000s", report)
	}
}

func TestABatchCostsHalfAndRetriesWhatExpiredOrFailed(t *testing.T) {
	for _, provider := range batchProviders {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			const cost = "usage.cost"
			models := fake.New(batchRules(fake.BatchConfig{}))
			plain := gjson.Get(batchFolder(t, provider, models).gavel(1, "run", "--json"), cost).Float()

			models = fake.New(batchRules(fake.BatchConfig{Polls: 1, Expire: 2}, fake.Rule{Times: 1, Status: 500}))
			f := batchFolder(t, provider, models)
			report := f.gavel(1, "run", "--batch", "--json")
			wantOneFailure(f, report)
			if got := gjson.Get(report, cost).Float(); plain == 0 || math.Abs(got/plain-0.5) > 0.02 {
				t.Errorf("it cost %v, and %v without a batch", got, plain)
			}
			f.gavel(1, "run", "--batch") // every verdict is cached
			if calls := models.Stats().Calls; calls != batchCases+1 || models.Kept() != 0 {
				t.Errorf("%d requests were answered, and %d files are left", calls, models.Kept())
			}
		})
	}
}

func TestNoWaitLeavesABatchForResume(t *testing.T) {
	for _, provider := range batchProviders {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			models := fake.New(batchRules(fake.BatchConfig{Polls: 3}))
			f := batchFolder(t, provider, models)
			f.expect(f.command("gavel", "run", "--batch", "--no-wait"), 3, "--resume")
			f.expect(f.command("gavel", "run", "--resume", "--no-wait"), 3, "1 batch job")
			wantOneFailure(f, f.gavel(1, "run", "--resume", "--json"))
			if calls := models.Stats().Calls; calls != batchCases || models.Kept() != 0 {
				t.Errorf("%d requests were paid for, and %d files are left", calls, models.Kept())
			}
		})
	}
}

// Each request to the provider is a step. The process is killed before the step takes effect, and again after it but
// before the reply.
func TestABatchRunThatIsKilledAtAnyStepPaysOnce(t *testing.T) {
	for _, provider := range batchProviders {
		for _, takesEffect := range []bool{false, true} {
			t.Run(fmt.Sprint(provider, "/", takesEffect), func(t *testing.T) {
				t.Parallel()
				step := int32(1)
				for killAndResume(t, provider, step, takesEffect) {
					step++
				}
				if step < 4 {
					t.Errorf("there were only %d steps", step-1)
				}
			})
		}
	}
}

func killAndResume(t *testing.T, provider string, step int32, takesEffect bool) (wasKilled bool) {
	models := fake.New(batchRules(fake.BatchConfig{Polls: 1}))
	var steps atomic.Int32
	victim := make(chan *os.Process, 1)
	f := batchFolder(t, provider, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if steps.Add(1) != step {
			models.ServeHTTP(w, r)
			return
		}
		if takesEffect {
			models.ServeHTTP(httptest.NewRecorder(), r)
		}
		_ = (<-victim).Kill()
		panic(http.ErrAbortHandler)
	}))
	first := f.command("gavel", "run", "--batch")
	f.check(first.Start())
	victim <- first.Process
	if _ = first.Wait(); first.ProcessState.Exited() {
		return false
	}
	if gjson.Get(f.gavel(0, "runs", "--json"), "0.status").Str != "complete" { // a late kill leaves nothing to resume
		f.gavel(1, "run", "--resume")
	}
	wantOneFailure(f, f.gavel(1, "gate", "latest", "--json"))
	if calls := models.Stats().Calls; calls != batchCases {
		t.Errorf("after a kill at step %d, %d requests were paid for", step, calls)
	}
	return true
}

// leftBatch returns a folder whose batch was sent, and takes the given number of further polls to end.
func leftBatch(t *testing.T, provider string, polls int, rules ...fake.Rule) (*folder, *fake.Server) {
	models := fake.New(batchRules(fake.BatchConfig{Polls: 1 + polls}, rules...))
	f := batchFolder(t, provider, models)
	f.gavel(3, "run", "--batch", "--no-wait")
	return f, models
}

func wantPaid(f *folder, models *fake.Server, want int64) {
	f.Helper()
	if calls := models.Stats().Calls; int64(calls) != want || models.Kept() != 0 {
		f.Errorf("%d requests were paid for, want %d; %d files are left", calls, want, models.Kept())
	}
}

func TestAPlainRunCollectsABatchAndPaysForNoneOfItAgain(t *testing.T) {
	for _, provider := range batchProviders {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			f, models := leftBatch(t, provider, 1)
			f.expect(f.command("gavel", "run"), 3, "still working on")
			report := f.gavel(1, "run", "--json")
			wantOneFailure(f, report)
			wantPaid(f, models, batchCases)

			afresh := f.gavel(1, "run", "--no-cache", "--json")
			wantPaid(f, models, 2*batchCases)
			if share := gjson.Get(report, "usage.cost").
				Float() /
				gjson.Get(afresh, "usage.cost").
					Float(); math.Abs(
				share-0.5,
			) > 0.02 {
				t.Errorf("the collected verdicts cost %v of the full price", share)
			}
			f.gavel(1, "run", "--no-cache", "--batch") // results that were used are not fresh
			wantPaid(f, models, 3*batchCases)
		})
	}
}

func TestResultsThatOneCommandDoesNotNeedAreKeptForTheNext(t *testing.T) {
	t.Parallel()
	f, models := leftBatch(t, "openai", 0)
	f.gavel(0, "run", "--case", "c0")
	f.gavel(0, "run", "--case", "c1", "--batch")
	f.gavel(0, "prune", "--older-than", "0d")
	wantOneFailure(f, f.gavel(1, "run", "--json"))
	wantPaid(f, models, batchCases)
}

func TestAnUnreadableReplyOfABatchIsNotPaidForAgain(t *testing.T) {
	t.Parallel()
	f, models := leftBatch(t, "openai", 0, fake.Rule{User: []string{"Answer 2"}, Times: 1, Reply: new("Hmm.")})
	f.gavel(3, "run", "--resume", "--no-wait") // which sends the second try
	wantOneFailure(f, f.gavel(1, "run", "--resume", "--json"))
	wantPaid(f, models, batchCases+1)
}

func TestCommandsThatWaitForOneBatchShareIt(t *testing.T) {
	t.Parallel()
	models := fake.New(batchRules(fake.BatchConfig{Polls: 4}))
	f := batchFolder(t, "openai", models)
	first := f.command("gavel", "run", "--batch")
	f.check(first.Start())
	f.gavel(1, "run", "--batch")
	if _ = first.Wait(); first.ProcessState.ExitCode() != 1 {
		t.Errorf("the first command ended with %v", first.ProcessState)
	}
	wantPaid(f, models, batchCases)
}

func TestWithoutTheCacheEachTrialHasItsOwnVerdict(t *testing.T) {
	for name, flags := range map[string][]string{"plain": nil, "batch": {"--batch"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			models := fake.New(fake.Config{})
			f := newFolder(t, models)
			f.write("gavel.yaml", "cases: cases.jsonl\ncriteria: {expected_behavior: {}}\ntrials: 6\n",
				"target: {command: [echo, Same.]}\n", `judge: {model: "openai:judge", base_url: "${FAKE}"}`)
			f.write("cases.jsonl", `{"id":"c","question":"Q","expected_behavior":"Helps."}`)
			f.gavel(0, append([]string{"run", "--no-cache"}, flags...)...)
			wantPaid(f, models, 6)
			f.gavel(0, "run")
			wantPaid(f, models, 6)
		})
	}
}

func TestAPlainRunSaysThatItCollectedABatch(t *testing.T) {
	t.Parallel()
	models := fake.New(batchRules(fake.BatchConfig{Polls: 1}))
	f := batchFolder(t, "openai", models)
	f.gavel(3, "run", "--batch", "--no-wait")
	f.expect(f.command("gavel", "run"), 1, "collected from an earlier batch")
	wantPaid(f, models, batchCases)
}

func TestARefusedParameterCostsNoBatch(t *testing.T) {
	for provider, param := range map[string]string{
		"openai": "temperature", "anthropic": "temperature", "gemini": "generationConfig.temperature",
	} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			refusal := fake.Rule{Param: param, Status: 400, Body: `{"error":{"message":"temperature is deprecated"}}`}
			models := fake.New(batchRules(fake.BatchConfig{Polls: 2}, refusal))
			f := batchFolder(t, provider, models)
			f.gavel(3, "run", "--batch", "--no-wait")
			wantOneFailure(f, f.gavel(1, "run", "--resume", "--json"))
			if calls := models.Stats().Calls; calls != batchCases {
				t.Errorf("%d requests were in batches", calls)
			}
		})
	}
}

func TestABatchOverTheQueuesLimitIsSplit(t *testing.T) {
	t.Parallel()
	models := fake.New(batchRules(fake.BatchConfig{Polls: 1, Queue: 2}))
	f := batchFolder(t, "openai", models)
	wantOneFailure(f, f.gavel(1, "run", "--batch", "--json"))
	if stats := models.Stats(); stats.Calls != batchCases || stats.Pilots != 1 || models.Kept() != 0 {
		t.Errorf("got %+v, and %d files are left", stats, models.Kept())
	}
}
